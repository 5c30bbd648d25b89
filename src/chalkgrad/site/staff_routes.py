"""The staff's pages. What an instructor does here is done by the command of the same name."""

import json
import re
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from chalkgrad.desk import replies
from chalkgrad.errors import Refused, UsageError
from chalkgrad.files import digest, files_in
from chalkgrad.site.accounts import INSTRUCTOR, STAFF
from chalkgrad.site.handler import Handler
from chalkgrad.site.progress import Progress
from chalkgrad.site.regrades import MAX_CHARACTERS
from chalkgrad.site.store import log
from chalkgrad.site.switches import read_switches, set_switches

# By command, the fields of its form that are options with a value, and those that are flags.
_COMMANDS = {
    "schedule": (("opens", "due", "closes"), ()),
    "extend": (("days",), ()),
    "excuse": ((), ("undo",)),
    "publish": ((), ("undo", "force")),
    "export": ((), ()),
    "report": ((), ()),
    "similar": ((), ()),
}


class StaffHome(Handler):
    roles = STAFF

    async def get(self) -> None:
        service = self.service
        self.show(
            "staff.html",
            assignments={name: read_switches(service.course, name) for name in service.course.names()},
            dates=(await service.term.get()).deadlines.dates,
            handed_in=service.attempts.by_folder,
            backlog=service.marking.backlog,
            problems=[*service.marking.problems.items(), *service.problems.items()],
            lms_needs_attention=await service.following.needs_an_instructor(),
            regrades=sorted(service.regrades.by_id.values(), key=lambda each: bool(each.reply)),
            max_characters=MAX_CHARACTERS,
        )


class ReplyToRegrade(Handler):
    roles = STAFF

    async def submit(self, request_id: str) -> None:
        if not (request := self.service.regrades.by_id.get(request_id)):
            raise Refused(404, "There is no such request.")
        self.service.regrades.reply(request, self.account.label, self.field("text"))
        self.redirect(self.link("staff") + "#regrades", status=303)


class Manage(Handler):
    roles = (INSTRUCTOR,)

    async def get(self, name: str) -> None:
        latest = [each[-1] for each in self.service.attempts.by_folder[self.assignment(name).name].values()]
        self.show(
            "manage.html",
            name=name,
            dates=(await self.service.term.get(afresh=True)).deadlines.dates(name),
            switches=read_switches(self.service.course, name),
            failed=[each for each in latest if each.has_failed],
        )

    async def submit(self, name: str) -> None:
        if (order := self.field("leaderboard")) not in ("", "highest", "lowest"):
            raise UsageError("The leaderboard is off, or has the highest or the lowest first.")
        groups = await self._groups(self.assignment(name).name)
        set_switches(self.service.course, name, leaderboard=order, groups=groups)
        log(
            self.service.course, self.account.label, f"{name}: set the leaderboard to {order!r}, and groups to {groups}"
        )
        self.redirect(self.link("staff", "assignments", name), status=303)

    async def _groups(self, name: str) -> dict[str, list[str]]:
        """One on each line. Nobody may be moved away from work that has been handed in."""
        term, groups, folder_of = await self.service.term.get(afresh=True), {}, dict[str, str]()
        for ids in filter(None, map(_ids_in, self.field("groups").splitlines())):
            found = [term.roster.called(each) for each in ids]
            for unknown in (text for text, each in zip(ids, found, strict=True) if len(each) != 1):
                raise UsageError(f"Nothing was changed: {unknown!r} is not the id of one student.")
            members = sorted({each[0] for each in found})
            for twice in folder_of.keys() & members:
                raise UsageError(f"Nothing was changed: {twice} is in two groups.")
            groups[folder := f"group_{members[0][:40]}_{digest(*members)[:6]}"] = members
            folder_of |= dict.fromkeys(members, folder)
        earlier = read_switches(self.service.course, name).groups.values()
        for student in {*folder_of, *(each for members in earlier for each in members)}:
            progress = Progress(self.service, term, self.assignment(name), student, datetime.now(UTC))
            if progress.has_work and folder_of.get(student) != progress.folder:
                raise UsageError(f"Nothing was changed: {student} has handed in, and so cannot change groups.")
        return groups


def _ids_in(text: str) -> list[str]:
    return re.findall(r"[^\s,;]+", text)


class RunCommand(Handler):
    roles = (INSTRUCTOR,)

    async def submit(self, command: str) -> None:
        if command not in _COMMANDS:
            raise Refused(404, "There is no such command.")
        name = self.field("assignment") and self.assignment(self.field("assignment")).name
        valued, flags = _COMMANDS[command]
        options = [f"--{each}={self.field(each)}" for each in valued if self.field(each)]
        options += [f"--{each}" for each in flags if self.field(each)]
        with tempfile.TemporaryDirectory() as folder:
            output = Path(folder, f"{name or 'term'}.csv")
            options += [f"--output={output}"] * (command == "export")
            named = [*filter(None, [name]), *_ids_in(self.field("students"))]
            status, said = await self.service.command(self.account.label, command, *options, "--", *named)
            if output.exists():
                return self.send_file(output.name, "text/csv; charset=utf-8", output.read_bytes())
        await self.service.term.get(afresh=True)
        if command in ("report", "similar") and not status:
            page = f"{name}-similar.html" if command == "similar" else f"{name or 'term'}.html"
            return self.redirect(self.link("staff", "reports", page), status=303)
        self.set_status(409 if status else 200)
        back = self.link("staff", "assignments", name) if name else self.link("staff")
        title = "This needs your attention" if status else "Done"
        return self.show("message.html", title=title, message=said.removeprefix("chalkgrad: "), back=back)


class Report(Handler):
    roles = (INSTRUCTOR,)

    def get(self, name: str) -> None:
        path = files_in(self.service.course.root / "reports").get(name)
        if not path or path.suffix != ".html":
            raise Refused(404, "There is no such report.")
        self.finish(path.read_bytes())


class DeskPage(Handler):
    roles = STAFF

    def get(self) -> None:
        self.set_policy(replies.PAGE_POLICY)
        self.finish(replies.page(self.form_secret, self.account.label))


class DeskAsset(Handler):
    roles = STAFF

    def get(self, name: str) -> None:
        replies.send_asset(self, name)


class DeskAttachedFile(Handler):
    roles = STAFF

    async def get(self, assignment: str, answer: str, number: str) -> None:
        await replies.send_attached(self, self.service.at_the_desk, assignment, answer, number)


class DeskAction(Handler):
    roles = STAFF

    async def submit(self, name: str) -> None:
        try:
            body = json.loads(self.request.body or b"{}")
        except (ValueError, RecursionError) as error:
            raise UsageError("The request must be JSON.") from error
        await replies.send_reply(self, self.service.at_the_desk, name, body, self.account.label)
