"""The running site's state, and the work that it does in the background."""

import asyncio
import contextlib
import functools
import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, TypeVar

from chalkgrad.course import Course
from chalkgrad.errors import ChalkgradError, described
from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.gradebook.deadlines import Dates
from chalkgrad.gradebook.lateness import LateWork
from chalkgrad.gradebook.provenance import Provenance
from chalkgrad.gradebook.scores import Scores, read_scores
from chalkgrad.site.accounts import Account, Accounts
from chalkgrad.site.attempts import Attempt, Attempts
from chalkgrad.site.counting import attempt_id_in, record
from chalkgrad.site.lti.following import Following
from chalkgrad.site.lti.tool import Tool
from chalkgrad.site.marking import Marking, files_version, sandboxed_course
from chalkgrad.site.recent import Recent
from chalkgrad.site.regrades import Regrades
from chalkgrad.site.store import log
from chalkgrad.site.upload_room import UploadRoom

if TYPE_CHECKING:
    from chalkgrad.desk.actions import Actions

Result = TypeVar("Result")
_WATCH_SECONDS = 2
_RETRY_SECONDS = 5


class Service:
    def __init__(self, course: Course, slots: int, scheduler: str | None) -> None:
        self.course, self._scheduler = course, scheduler
        self.accounts, self.attempts, self.regrades = Accounts(course), Attempts(course), Regrades(course)
        self.marking = Marking(course, self.attempts, slots, scheduler, self._to_record)
        self.term = Recent(self._read_term)
        self.lti = Tool(course)
        self.following = Following(self.lti, self.term)
        self.scores = functools.cache(lambda name: Recent(functools.partial(self._read_scores, name)))
        self.problems: dict[str, str] = {}
        self.is_ready = False
        self.turns: dict[tuple[str, str], asyncio.Lock] = defaultdict(asyncio.Lock)
        """By assignment and student, so that attempts which arrive together cannot share one of the allowance."""
        self.upload_room = UploadRoom()
        self._unrecorded: dict[str, set[str]] = {}
        self._has_news = asyncio.Event()
        self._desk_thread = ThreadPoolExecutor(1, "chalkgrad-desk")
        self._one_command = asyncio.Lock()

    def account(self, token: str) -> Account | None:
        """By the last part of a personal link, or by the pass that a launch from an LMS gave."""
        return self.accounts.find(token) or self.lti.account(token)

    def _read_term(self) -> LateWork:
        with open_gradebook(self.course) as gradebook:
            return LateWork(self.course, gradebook)

    def _read_scores(self, name: str) -> tuple[dict[str, Scores], dict[str, dict[str, float]]]:
        with open_gradebook(self.course) as gradebook:
            return read_scores(gradebook, name), LateWork(self.course, gradebook).losses(name)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._watch(tasks))
            tasks.create_task(self._keep_recording())
            tasks.create_task(self.following.run())
            self.marking.fill_slots()
            # The assignment that was last handed in is the likeliest to be handed in next.
            latest = max(self.attempts.by_id.values(), key=lambda each: each.time, default=None)
            for name in [latest.assignment] if latest else self.course.names()[:1]:
                await self.marking.use_workers(name, lambda workers: None)
            self.is_ready = True

    def _to_record(self, attempt: Attempt) -> None:
        self._unrecorded.setdefault(attempt.assignment, set()).add(attempt.folder)
        self._has_news.set()

    async def _keep_recording(self) -> None:
        while True:
            self._has_news.clear()
            # Receipts come first.
            await self.upload_room.cleared()
            for name in list(self._unrecorded):
                folders, started = self._unrecorded.pop(name), time.monotonic()
                attempts = {each: self.attempts.of(name, each) for each in folders}
                try:
                    if refused := await asyncio.to_thread(record, self.course, self.course.assignment(name), attempts):
                        raise ChalkgradError("\n".join(refused))
                    self.problems.pop(name, None)
                except Exception as error:
                    self.problems[name] = (
                        f"Some marks are not in the gradebook yet. {described(error, self.course.root)}"
                    )
                    self._unrecorded.setdefault(name, set()).update(folders)
                # In a rush, larger batches leave the processors to the marking.
                pause = 5 * (time.monotonic() - started) if self.marking.backlog else 0
                await asyncio.sleep(min(pause, _RETRY_SECONDS))
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._has_news.wait(), _RETRY_SECONDS)

    async def _watch(self, tasks: asyncio.TaskGroup) -> None:
        """Follows the config and the graders. What cannot be read, as in the middle of an edit, is tried again."""
        seen: dict[str, tuple[str, str]] = {}
        dates: dict[tuple[str, str], Dates] = {}
        while True:
            try:
                for name, graders, earlier in await asyncio.to_thread(self._changes, seen):
                    self.marking.follow(name, graders, have_changed := earlier not in ("", graders))
                    for own in self.attempts.by_folder[name].values():
                        self._to_record(own[-1])
                    if have_changed:
                        log(self.course, "the graders", f"{name}: changed, so everyone is marked again")
                        tasks.create_task(self._grade_collected(name))
                self.lti.follow(self.course)
                if self.course.settings.attempt_that_counts == "best":
                    await self._follow_dates(dates)
                self.problems.pop("The course", None)
            except Exception as error:
                self.problems["The course"] = described(error, self.course.root)
            self.marking.fill_slots()
            await asyncio.sleep(_WATCH_SECONDS)

    async def _follow_dates(self, seen: dict[tuple[str, str], Dates]) -> None:
        """An extension can make a late attempt the best."""
        deadlines = (await self.term.get()).deadlines
        for name, folders in self.attempts.by_folder.items():
            for folder in (folder for folder, own in folders.items() if own[1:]):
                if seen.get((name, folder)) != (dates := deadlines.dates(name, folder)):
                    seen[name, folder] = dates
                    self._to_record(folders[folder][-1])

    def _changes(self, seen: dict[str, tuple[str, str]]) -> list[tuple[str, str, str]]:
        """Each assignment whose files differ from those seen: the digest of its graders, now and before."""
        versions = {each.name: files_version(each) for each in self.course.assignments()}
        changed = [name for name, version in versions.items() if seen.get(name, ("", ""))[0] != version]
        if changed:
            self.course = sandboxed_course(self.course)
        now = {name: Provenance(self.course, self.course.assignment(name)).graders for name in changed}
        found = [(name, graders, seen.get(name, ("", ""))[1]) for name, graders in now.items()]
        seen |= {name: (versions[name], graders) for name, graders in now.items()}
        return found

    async def _grade_collected(self, name: str) -> None:
        """Work that came from an LMS or the exchange has no attempt to mark again."""
        with contextlib.suppress(OSError):
            folders = (self.course.folder("submitted", name, each) for each in self.course.students(name))
            if any(attempt_id_in(folder) not in self.attempts.by_id for folder in folders):
                options = [f"--scheduler={self._scheduler}"] if self._scheduler else ["--jobs=1"]
                await self.command("the graders", "grade", *options, "--", name)

    async def command(self, who: str, *arguments: str) -> tuple[int, str]:
        """Runs a chalkgrad command, in a process of its own since some fork. Returns its status and what it said."""
        async with self._one_command:
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "chalkgrad", *arguments),
                cwd=self.course.root,
                env=os.environ | {"CHALKGRAD_ACTING_FOR": who, "PYTHONIOENCODING": "utf-8"},
                stdin=asyncio.subprocess.DEVNULL,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.STDOUT,
            )
            said = (await process.communicate())[0].decode(errors="replace").strip()
        log(self.course, who, f"ran `chalkgrad {' '.join(arguments)}`: {said}")
        self.following.hurry()
        return await process.wait(), said

    async def at_the_desk(self, work: Callable[["Actions"], Result]) -> Result:
        return await asyncio.wrap_future(self._desk_thread.submit(lambda: work(self._desk)))

    @functools.cached_property
    def _desk(self) -> "Actions":
        from chalkgrad.desk.actions import Actions

        return Actions(self.course)
