"""The tool's work in the background: it keeps the rosters, the gradebook and the LMSs' marks in step."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial

from chalkgrad.errors import described
from chalkgrad.gradebook.lateness import LateWork
from chalkgrad.gradebook.roster import Roster
from chalkgrad.site.lti.client import Client
from chalkgrad.site.lti.courses import LmsCourse
from chalkgrad.site.lti.enrolling import Enrolling
from chalkgrad.site.lti.messages import READ_RESULTS
from chalkgrad.site.lti.published import Published, read_published
from chalkgrad.site.lti.roster import read_columns, read_roster
from chalkgrad.site.lti.sending import KEPT, REFUSED, Outbox, Parcel
from chalkgrad.site.lti.tool import Tool
from chalkgrad.site.recent import Recent
from chalkgrad.site.switches import read_switches

_TICK_SECONDS, _PATIENCE_SECONDS, _RETRY_SECONDS, _ROSTER_SECONDS = 0.5, 2, 15, 3600
# Marks are worked out afresh this often, for what `Published.version` misses, such as a file changed in `submitted/`.
_AFRESH_SECONDS = 300
# So that no more than a tenth of the time goes to looking for changes.
_REST, _LONGEST_REST_SECONDS = 10, 30
_MARKS, _CLASS_LIST = "Reading the marks for the LMS", "Entering the LMS's students"


@dataclass(frozen=True)
class Line:
    """What becomes of one student's mark."""

    student: str
    parcel: Parcel | None
    why_not: str = ""


class Following:
    def __init__(self, tool: Tool, term: Recent[LateWork]) -> None:
        self._tool, self._term, self._enrolling = tool, term, Enrolling(tool, term)
        self.outbox = Outbox(tool.folder)
        self.lines: dict[str, list[Line]] = {}
        """By published assignment."""
        self.problems: dict[str, str] = {}
        self._running: dict[str, asyncio.Task[None]] = {}
        self._next: dict[str, float] = {}
        """When each job is next to run."""
        self._hurried: set[str] = set()
        self._published: dict[str, Published | None] = {}
        self._afresh_at = 0.0

    async def run(self) -> None:
        while True:
            courses = self._tool.open_courses()
            for course, client in courses:
                platform = client.platform
                self._start(
                    f"Sending marks to {platform.issuer} ({platform.client_id})", partial(self.outbox.send, client), 0
                )
                self._start(_job("columns", course), partial(self._read_columns, course, client), _ROSTER_SECONDS)
                self._start(_job("roster", course), partial(self._read_roster, course, client), _ROSTER_SECONDS)
            if courses or self.lines:
                self._start(_CLASS_LIST, self._enrolling.catch_up)
                self._start(_MARKS, self._read_marks)
            await asyncio.sleep(_TICK_SECONDS)

    def _start(self, job: str, work: Callable[[], Awaitable[None]], every: float | None = None) -> None:
        """If it is due, and is not still running. So an LMS that hangs holds up nothing else."""
        if job not in self._running and (job in self._hurried or self._next.get(job, 0) <= time.monotonic()):
            self._hurried.discard(job)
            self._running[job] = asyncio.create_task(self._run(job, work, every))

    async def _run(self, job: str, work: Callable[[], Awaitable[None]], every: float | None) -> None:
        started = time.monotonic()
        try:
            await work()
            self.problems.pop(job, None)
            rest = min(_REST * (time.monotonic() - started), _LONGEST_REST_SECONDS) if every is None else every
        except Exception as error:
            self.problems[job] = described(error, self._tool.course.root)
            rest = _RETRY_SECONDS if getattr(error, "may_pass", True) else _ROSTER_SECONDS
        self._next[job] = time.monotonic() + rest
        del self._running[job]

    def hurry(self, course: LmsCourse | None = None) -> None:
        """Something has changed here, or with a `course` in the LMS."""
        self._hurried |= {_job("columns", course), _job("roster", course)} if course else {_MARKS, _CLASS_LIST}

    async def enrol(self) -> None:
        """So that the next page shows what has changed. What a locked gradebook holds up is done later."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                # One that is already running may have missed the change.
                for _ in range(1 + (_CLASS_LIST in self._running)):
                    self.hurry()
                    self._start(_CLASS_LIST, self._enrolling.catch_up)
                    await asyncio.shield(self._running[_CLASS_LIST])

    async def needs_an_instructor(self) -> bool:
        stuck = (each for each in self.outbox.parcels.values() if self.outbox.delivery(each).state in (REFUSED, KEPT))
        doubts = self._tool.people.doubts((await self._term.get()).roster)
        return bool(doubts or self.problems or self._tool.platforms.newcomers or any(stuck))

    async def _read_columns(self, course: LmsCourse, client: Client) -> None:
        links = dict(course.links)
        await read_columns(client, course, self._tool.course.names())
        self._tool.courses.save()
        self._hurried |= {_MARKS, *([_job("roster", course)] if course.links != links else [])}

    async def _read_roster(self, course: LmsCourse, client: Client) -> None:
        if course.members_url:
            everyone, by_assignment = await read_roster(client, course, done_with=self._published.keys())
            # What is said of a link's members includes more ids, so it comes first.
            users = [each for members in (*by_assignment.values(), everyone) for each in members]
            self._tool.people.meet(client.platform.issuer, users, (await self._term.get(afresh=True)).roster)
            self._tool.people.save()
            course.note_roster(everyone, by_assignment)
            self._tool.courses.save()
            self.hurry()

    async def _read_marks(self) -> None:
        course = self._tool.course
        names = [each for each in course.names() if read_switches(course, each).is_published]
        for lms_course, _ in self._tool.open_courses() if {*names} - self._published.keys() else ():
            self.hurry(lms_course)
        # What is withheld again stops at once, even while the gradebook is locked.
        self._show({name: lines for name, lines in self.lines.items() if name in names})
        self._published = {name: self._published.get(name) for name in names}
        if self._afresh_at <= time.monotonic():
            self._afresh_at = time.monotonic() + _AFRESH_SECONDS
            self._published = {name: each and replace(each, version=None) for name, each in self._published.items()}
        if names:
            roster, found = await asyncio.to_thread(read_published, course, self._published)
            self._published |= found
            self._show({name: self._lines(name, each, roster) for name, each in found.items()})

    def _show(self, lines: dict[str, list[Line]]) -> None:
        self.lines = lines
        self.outbox.parcels = {each.parcel.key: each.parcel for own in lines.values() for each in own if each.parcel}

    def _lines(self, name: str, published: Published, roster: Roster) -> list[Line]:
        lines = []
        unknown = "Nobody in the LMS is known to be this student. See whether the page asks who is who."
        why_not = dict.fromkeys(published.marks, unknown)
        for course, _ in self._tool.open_courses():
            columns = {key: each.url for key, each in course.columns.items() if each.assignment == name}
            for user, student in self._tool.students(course).items():
                if mark := published.marks.get(student := roster.person(student)):
                    why_not[student] = f"{course.title} has no column for {name}. Add the assignment there."
                    lines += [
                        Line(student, Parcel(course.platform, key, url, user, READ_RESULTS in course.scopes, mark))
                        for key, url in columns.items()
                    ]
        sent = {each.student for each in lines}
        return lines + [Line(each, None, why) for each, why in (why_not | published.held).items() if each not in sent]


def _job(what: str, course: LmsCourse) -> str:
    return f"Reading the {what} of the LMS's course {course.context}"
