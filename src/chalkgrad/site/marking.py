"""Marking the attempts that wait, fairly, on workers that stay warm and follow changes to the graders."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Coroutine
from typing import Any

from chalkgrad.batch.grade import start_pool
from chalkgrad.course import Assignment, Course
from chalkgrad.errors import CourseError, SubmissionError, described
from chalkgrad.files import digest, files_in
from chalkgrad.gradebook.provenance import Provenance
from chalkgrad.kinds.job import Job
from chalkgrad.kinds.protocol import kind_of
from chalkgrad.settings import CONFIG_FILE
from chalkgrad.site.attempts import Attempt, Attempts, Outcome

_WARM_ASSIGNMENTS = 3
_SLOW_SECONDS = 5
_RETRY_SECONDS = 30
_RENEW_SECONDS = 120


def files_version(assignment: Assignment) -> str:
    """Changes when any file that marking reads does. It reads none of them."""
    folders = (assignment.source, assignment.graders, assignment.release)
    paths = [assignment.root / CONFIG_FILE, *(path for each in folders for path in files_in(each, links=True).values())]
    found = []
    for path in paths:
        with contextlib.suppress(OSError):
            status = path.stat()
            found.append(f"{path} {status.st_mtime_ns} {status.st_size}")
    return digest(*found)


def sandboxed_course(course: Course) -> Course:
    """The course, with its config as it is now."""
    if not (course := Course(course.root)).settings.sandbox:
        raise CourseError(f"The site never runs code without the sandbox. Remove `sandbox = False` from {CONFIG_FILE}.")
    return course


class Workers:
    """For one version of one assignment. Its methods block."""

    def __init__(self, course: Course, name: str, size: int, scheduler: str | None) -> None:
        course = sandboxed_course(course)
        assignment = course.assignment(name)
        kind_of(assignment).prepare(course)
        self._provenance, self.started = Provenance(course, assignment), time.monotonic()
        self.pool = start_pool(course, assignment, size, scheduler)
        try:
            self.pool.points()
        except BaseException:
            self.pool.close()
            raise

    def mark(self, attempt: Attempt) -> None:
        started, graders = time.monotonic(), self._provenance.graders
        try:
            marked = self.pool.submit(Job(*self._provenance.of_folder(attempt.folder, attempt.work))).result()
        except SubmissionError as error:
            attempt.keep(Outcome(graders, time.monotonic() - started, problem=str(error)), None)
            return
        shown = (each for each in marked.marks.exercises if not each.gives_away)
        scores = {each.name: check.score for each in shown for check in each.checks if check.score is not None}
        attempt.keep(Outcome(graders, time.monotonic() - started, marked.marks.earned, scores=scores), marked)


class Marking:
    """Lives on the event loop. An attempt that the course or the machine cannot mark keeps waiting, and is never lost."""

    def __init__(
        self, course: Course, attempts: Attempts, slots: int, scheduler: str | None, done: Callable[[Attempt], None]
    ) -> None:
        self._course, self._attempts, self._slots, self._scheduler = course, attempts, slots, scheduler
        self._done = done
        self._waiting = {each: 0.0 for each in attempts.by_id.values() if not each.outcome}
        """With the time before which each is not to be tried."""
        self._running: set[Attempt] = set()
        self._overtaken: set[Attempt] = set()
        """Those whose graders changed while they were being marked."""
        self._slow: set[str] = set()
        self._workers: dict[str, tuple[str, asyncio.Task[Workers]]] = {}
        self._users: dict[asyncio.Task[Workers], int] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._finished = asyncio.Event()
        self.problems: dict[str, str] = {}
        """For the instructor, by assignment or by whose attempt it is."""

    @property
    def backlog(self) -> int:
        return len(self._waiting) + len(self._running)

    def add(self, *attempts: Attempt) -> None:
        self._waiting |= dict.fromkeys(attempts, 0.0)
        self.fill_slots()

    def follow(self, name: str, graders: str, have_changed: bool) -> None:
        """Mark again whatever other graders have marked, and try at once what had to wait."""
        self._overtaken |= {each for each in self._running if have_changed and each.assignment == name}
        own = [each for folder in self._attempts.by_folder[name].values() for each in folder]
        self.add(
            *(each for each in own if (each.outcome.graders != graders if each.outcome else each in self._waiting))
        )

    async def wait_for(self, attempt: Attempt, seconds: float) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not attempt.outcome:
                    await self._finished.wait()

    def fill_slots(self) -> None:
        """A student has one slot at most, and those whose last attempt was slow never have the last one between them."""
        while len(self._running) < self._slots:
            busy, now = {each.folder for each in self._running}, time.monotonic()
            if len(busy & self._slow) >= self._slots - 1:
                busy |= self._slow
            ready = [each for each, earliest in self._waiting.items() if earliest <= now and each.folder not in busy]
            if not ready:
                return
            # New work goes before any that is marked again.
            attempt = min(ready, key=lambda each: (each.outcome is not None, each.time))
            del self._waiting[attempt]
            self._running.add(attempt)
            self._in_background(self._mark(attempt))

    def warm_up(self, name: str) -> None:
        if name not in self._workers and len(self._workers) < _WARM_ASSIGNMENTS and name not in self.problems:
            self._in_background(self.use_workers(name, lambda workers: None))

    async def _mark(self, attempt: Attempt) -> None:
        if await self.use_workers(attempt.assignment, lambda workers: workers.mark(attempt), attempt.folder):
            assert attempt.outcome
            (self._slow.add if attempt.outcome.seconds > _SLOW_SECONDS else self._slow.discard)(attempt.folder)
            self._done(attempt)
            if attempt in self._overtaken:
                self._waiting[attempt] = 0
        else:
            self._waiting.setdefault(attempt, time.monotonic() + _RETRY_SECONDS)
        self._running.remove(attempt)
        self._overtaken.discard(attempt)
        self._finished.set()
        self._finished.clear()
        self.fill_slots()

    async def use_workers(self, name: str, work: Callable[[Workers], None], whose: str = "") -> bool:
        """Whether the work was done. If not, `problems` says why."""
        task, workers, about = None, None, f"{name}, {whose}"
        try:
            task = self._start_workers(name)
            self._users[task] += 1
            workers = await task
            self.problems.pop(name, None)
            await asyncio.to_thread(work, workers)
        except Exception as error:
            self.problems[about if workers else name] = described(error, self._course.root)
            if not workers:
                later = time.monotonic() + _RETRY_SECONDS
                self._waiting |= {each: later for each in self._waiting if each.assignment == name}
            # New workers may do better. But work that always fails must not keep everyone waiting for them to start.
            is_worn = not workers or time.monotonic() > workers.started + _RENEW_SECONDS
            if is_worn and name in self._workers and self._workers[name][1] is task:
                del self._workers[name]
            return False
        finally:
            if task:
                self._users[task] -= 1
            self._close_unused()
        self.problems.pop(about, None)
        return True

    def _start_workers(self, name: str) -> "asyncio.Task[Workers]":
        version = files_version(self._course.assignment(name))
        known, task = self._workers.pop(name, ("", None))
        if task is None or known != version:
            task = asyncio.create_task(asyncio.to_thread(Workers, self._course, name, self._slots, self._scheduler))
            self._users[task] = 0
        # The last to be used is the last to be closed.
        self._workers = dict([*self._workers.items(), (name, (version, task))][-_WARM_ASSIGNMENTS:])
        return task

    def _close_unused(self) -> None:
        wanted = {task for _, task in self._workers.values()}
        for task in [each for each, users in self._users.items() if not users and each not in wanted]:
            del self._users[task]
            if not task.exception():
                self._in_background(asyncio.to_thread(task.result().pool.close))

    def _in_background(self, work: Coroutine[Any, Any, Any]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
