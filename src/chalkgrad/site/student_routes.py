"""Signing in, handing in and reading marks: the pages, and the same for programs."""

import asyncio
import contextlib
from datetime import UTC, datetime

from markupsafe import Markup

from chalkgrad.authoring.handout import Edition, handout_file
from chalkgrad.errors import Refused
from chalkgrad.gradebook.provenance import Provenance
from chalkgrad.marks import Marks
from chalkgrad.pages.feedback import attempt_page, feedback_page
from chalkgrad.pages.views import exercise_html, notes
from chalkgrad.site.accounts import INSTRUCTOR, ROLES, STUDENT
from chalkgrad.site.attempts import Attempt
from chalkgrad.site.handing_in import hand_in
from chalkgrad.site.handler import Handler
from chalkgrad.site.leaderboard import leaderboard
from chalkgrad.site.progress import Progress
from chalkgrad.site.regrades import MAX_CHARACTERS
from chalkgrad.site.store import log

_WAIT_SECONDS = 5
_SIGNED_IN_SECONDS = 180 * 24 * 3600


class Health(Handler):
    roles = None

    def get(self) -> None:
        self.set_status(200 if self.service.is_ready else 503)
        self.finish({"ready": self.service.is_ready})


class SignIn(Handler):
    roles = None

    def get(self, token: str) -> None:
        if not self.service.accounts.find(token):
            raise Refused(401, "This link does not work, or has been replaced. Ask your instructor for a new one.")
        self.browser.sign_in(token, _SIGNED_IN_SECONDS)
        self.redirect(self.link(), status=303)


class SignOut(Handler):
    roles = ROLES

    async def submit(self) -> None:
        self.browser.sign_in("", 0)
        self.show(
            "message.html",
            title="Signed out",
            message="Your LMS or your personal link signs you in again.",
            signed_out=True,
        )


class Home(Handler):
    roles = ROLES

    async def get(self) -> None:
        if self.account.role != STUDENT:
            return self.redirect(self.link("staff"))
        term, now = await self.service.term.get(), datetime.now(UTC)
        every = [Progress(self.service, term, each, self.account.id, now) for each in self.service.course.assignments()]
        free_days = term.free_days_left(term.roster.person(self.account.id))
        return self.show("home.html", assignments=[each for each in every if each.has_opened], free_days=free_days)


class _InAssignment(Handler):
    roles = (STUDENT,)

    async def opened(self, name: str) -> Progress:
        if not (progress := await self.progress(name)).has_opened:
            raise Refused(403, progress.why_closed)
        return progress


class AssignmentPage(_InAssignment):
    async def get(self, name: str) -> None:
        progress = await self.opened(name)
        if not progress.why_closed:
            self.service.marking.warm_up(name)
        self.show(
            "assignment.html",
            own=progress,
            scores=await progress.scores() if progress.is_published else None,
            exercises=progress.kind.questions(),
            regrades=self.service.regrades.of(name, progress.folder),
            boards=leaderboard(progress),
            max_characters=MAX_CHARACTERS,
        )


class Handout(_InAssignment):
    async def get(self, name: str) -> None:
        assignment = (await self.opened(name)).assignment
        data = await asyncio.to_thread(handout_file, self.service.course, assignment, Edition.STUDENTS, False)
        self.send_file(f"{name}.zip", "application/zip", data)


class AskForRegrade(_InAssignment):
    async def submit(self, name: str) -> None:
        progress, exercise = await self.opened(name), self.field("exercise")
        if not progress.has_work or exercise not in progress.kind.questions():
            raise Refused(400, "Choose an exercise of work that you have handed in.")
        self.service.regrades.ask(name, progress.folder, exercise, self.account.id, self.field("text"))
        self.redirect(self.link("assignments", name) + "#regrades", status=303)


class HandIn(Handler):
    """A program sends the file as the body, and a page sends a form."""

    roles, takes_files = (STUDENT, INSTRUCTOR), True

    async def submit(self, name: str) -> None:
        progress = await (self._own(name) if self.account.role == STUDENT else self._for_a_student(name))
        if self.is_form:
            uploads = {each.filename: each.body for files in self.request.files.values() for each in files}
        else:
            uploads = {self.get_query_argument("file", progress.assignment.notebook_name): self.request.body}
        attempt = await hand_in(progress, self.account.id, uploads, past_allowance=not self.is_api)
        if self.account.role == INSTRUCTOR:
            # A full disk must not deny work that is kept. The attempt itself says who handed it in.
            with contextlib.suppress(OSError):
                log(
                    self.service.course,
                    self.account.label,
                    f"handed in {name} for {progress.folder}: attempt {attempt.id}",
                )
        if self.is_api:
            self.set_status(202)
            self.finish({"id": attempt.id, "time": attempt.time.isoformat()})
        else:
            self.redirect(self.link("attempts", attempt.id), status=303)

    async def _own(self, name: str) -> Progress:
        progress = await self.progress(name)
        # An extension may have been granted a moment ago.
        if progress.why_closed and (progress := await self.progress(name, afresh=True)).why_closed:
            raise Refused(403, progress.why_closed)
        if not self.is_api and progress.could_lose_by_handing_in and not self.field("late"):
            raise Refused(
                409,
                "Nothing was handed in: it is late now, and could lower your mark. "
                "Reload the assignment's page to see what it would cost.",
            )
        return progress

    async def _for_a_student(self, name: str) -> Progress:
        text = self.given("student")
        found = (await self.service.term.get(afresh=True)).roster.called(text)
        if len(found) != 1:
            raise Refused(403 if not text else 400, "Nothing was handed in: give the id of one student of this course.")
        return await self.progress(name, found[0])


class _ShowsMarks(Handler):
    def show_marks(self, progress: Progress, marks: Marks | None, **values: object) -> None:
        """With no notebook: that of an ordinary assignment has outputs from its hidden tests."""
        exercises = [Markup(exercise_html(each)) for each in marks.exercises] if marks else []
        self.show("marks.html", own=progress, marks=marks, exercises=exercises, notes=marks and notes(marks), **values)

    def banner(self, progress: Progress, attempt: Attempt | None, marks: Marks | None = None) -> Markup:
        return Markup(self.html("banner.html", own=progress, attempt=attempt, marks=marks))


class AttemptPage(_ShowsMarks):
    roles = (STUDENT, INSTRUCTOR)

    async def get(self, attempt_id: str) -> None:
        attempt = self.service.attempts.by_id.get(attempt_id)
        progress = attempt and await self.progress(attempt.assignment, attempt.members[0])
        if not attempt or not progress or attempt not in progress.attempts:
            raise Refused(404, "There is no such attempt.")
        if not self.is_api:
            await self.service.marking.wait_for(attempt, _WAIT_SECONDS)
        state = progress.state(attempt)
        marks = await asyncio.to_thread(progress.marks, attempt) if state == "marked" else None
        if self.is_api:
            problem = {"message": attempt.outcome.problem} if attempt.outcome and attempt.has_failed else {}
            self.finish({"state": state, "marks": marks and marks.to_dict(), **problem})
            return
        banner = self.banner(progress, attempt, marks)
        if marks and progress.kind.has_own_pages:
            path = attempt.path / "marked" / progress.assignment.notebook_name
            self.finish(await asyncio.to_thread(attempt_page, ", ".join(attempt.members), path, marks, banner))
            return
        if not attempt.outcome:
            self.set_header("Refresh", "2")
        self.show_marks(progress, marks, banner=banner, scores=None)


class FinalFeedback(_ShowsMarks):
    """The gradebook's marks, on the work that counts, however it was handed in. The staff name a student."""

    roles = ROLES

    async def get(self, name: str) -> None:
        progress = await self.progress(name, self.get_query_argument("student", ""))
        if self.account.role == STUDENT and not progress.is_published:
            raise Refused(403, f"The marks of {name} are not published yet.")
        if not (scores := await progress.scores()):
            raise Refused(404, "There is no marked work.")
        course, assignment, banner = self.service.course, progress.assignment, self.banner(progress, None)
        path = course.folder("autograded", name, progress.folder) / assignment.notebook_names[0]
        if progress.kind.has_own_pages:
            self.finish(await asyncio.to_thread(feedback_page, progress.folder, path, scores, True, banner))
        else:
            saved = Provenance(course, assignment).previous(progress.folder).get("marks")
            self.show_marks(progress, saved and Marks.from_dict(saved), banner=banner, scores=scores)
