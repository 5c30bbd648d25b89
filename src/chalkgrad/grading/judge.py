"""Running one exercise's checks on one set of answers."""

import signal
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pytest

from chalkgrad.errors import CourseError
from chalkgrad.grading.graders import Check, seeded
from chalkgrad.grading.kit import Kit
from chalkgrad.grading.proxy import Ask, Call, CallFailed, Proxy, ReferenceFailed, changed_argument
from chalkgrad.settings import Settings
from chalkgrad.student.messages import Kind, Reply
from chalkgrad.student.selfcheck import describe

# A third would only make a class with endless loops slow to mark.
MAX_RUNAWAYS = 2


class Overtime(KeyboardInterrupt):
    """Derived from KeyboardInterrupt so that it passes through the answer that it stops."""


@contextmanager
def cpu_limit(seconds: float) -> Iterator[None]:
    """A limit on this process's own work. Time spent waiting for a student's process does not count."""

    def stop(*_: object) -> None:
        raise Overtime

    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


@dataclass(frozen=True)
class Attempt:
    """One check on one answer. It passed if there is no reason why not."""

    check: Check
    reason: str = ""
    calls: list[Call] = field(default_factory=list)
    detail: str = ""
    """For the author: an error inside the grader or the reference."""
    overtime: bool = False

    @property
    def passed(self) -> bool:
        return not self.reason

    def ended(self, kind: Kind) -> bool:
        return any(call.kind == kind for call in self.calls)


def earned(attempts: list[Attempt]) -> float:
    return sum(attempt.check.points for attempt in attempts if attempt.passed)


@dataclass(frozen=True)
class Judge:
    """`seed` names the course and the student, so inputs differ between students and agree in a regrade."""

    kit: Kit
    seed: str
    seconds: float

    @classmethod
    def of(cls, kit: Kit, settings: Settings, student: str) -> "Judge":
        # The limit is for the judge's own work. It is generous, and only stops a grader that loops.
        return cls(kit, f"{settings.course_id}/{student}", 6 * settings.time_limit + 10)

    def fixtures(self, check: Check, ask: Ask, calls: list[Call]) -> dict[str, Any]:
        return {
            "student": Proxy(ask, CallFailed, calls, self.kit.ruled_out.get(check.exercise, ())),
            "reference": Proxy(self.kit.reference.ask, ReferenceFailed),
            "rng": seeded(self.seed, self.kit.assignment.name, check.item.name),
        }

    def attempt(self, check: Check, ask: Ask) -> Attempt:
        calls: list[Call] = []
        try:
            with cpu_limit(self.seconds), np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
                check.run(**self.fixtures(check, ask, calls))
        except (AssertionError, pytest.fail.Exception) as error:
            return Attempt(check, " ".join(str(error).split()).removesuffix(".") or "the result is not so", calls)
        except Overtime:
            return Attempt(check, f"judging it took over {self.seconds:g} s", calls, overtime=True)
        except CourseError:
            raise
        except (Exception, SystemExit, pytest.skip.Exception, pytest.exit.Exception) as error:
            # Either the grader is broken, which `verify` finds out, or it tripped over a result of the wrong form.
            last = describe(Reply.decode(calls[-1].reply).value) if calls else "nothing"
            reason = f"the result does not have the form that the stub describes (got {last})"
            return Attempt(check, reason, calls, f"{type(error).__name__}: {error}")
        if not calls:
            raise CourseError(f"{check.item.nodeid} passes without calling the student's code.")
        return Attempt(check, "", calls)

    def exercise(
        self, name: str, ask: Ask, before_check: Callable[[], None] = lambda: None, runaways: int = MAX_RUNAWAYS
    ) -> list[Attempt]:
        attempts: list[Attempt] = []
        for check in self.kit.checks[name]:
            if sum(each.overtime or each.ended(Kind.RUNAWAY) for each in attempts) >= runaways:
                attempts.append(Attempt(check, "not run, because earlier checks had to be stopped"))
                continue
            before_check()
            attempts.append(self.attempt(check, ask))
        for call in (call for attempt in attempts for call in attempt.calls if call.kind == Kind.LIBRARY):
            return [replace(attempt, reason=Reply.decode(call.reply).text) for attempt in attempts]
        # Changing an argument is one slip, so it costs one check: the cheapest that saw it.
        if changing := [each for each in attempts if each.passed and changed_argument(each.calls)]:
            cheapest = min(changing, key=lambda each: each.check.points)
            attempts[attempts.index(cheapest)] = replace(cheapest, reason=changed_argument(cheapest.calls))
        return attempts

    def verify(self, attempts: list[Attempt]) -> None:
        """A mark is taken only by a check that the reference passes on the same inputs."""
        for check in (attempt.check for attempt in attempts if not attempt.passed):
            own = self.attempt(check, self.kit.reference.ask)
            if not own.passed:
                raise CourseError(f"The reference fails {check.item.nodeid}: {own.detail or own.reason}")
