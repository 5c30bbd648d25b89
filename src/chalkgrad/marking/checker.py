"""Running one exercise's checks on one set of answers."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pytest

from chalkgrad.core.call import changed_argument
from chalkgrad.core.compare import ATOL, Difference, Fault
from chalkgrad.core.words import wrong_form
from chalkgrad.errors import CourseError
from chalkgrad.marking.graders import Check, seeded
from chalkgrad.marking.proxy import Proxy
from chalkgrad.marking.scheme import MarkScheme
from chalkgrad.recording import RECORDING, Ask, Exchange, Recording, Score
from chalkgrad.running.limits import Overtime, cpu_limit
from chalkgrad.sandboxed.messages import Kind, Reply
from chalkgrad.settings import Settings

# A third would only make a class with endless loops slow to mark.
MAX_RUNAWAYS = 2
GRADERS_ERRORS = (Exception, SystemExit, pytest.fail.Exception, pytest.skip.Exception, pytest.exit.Exception)
"""All that a grader may end with. Not all of pytest's outcomes derive from Exception."""


@dataclass(frozen=True)
class CheckResult:
    """One check on one answer."""

    check: Check
    passed: bool
    """Set by the supervisor alone. Nothing that a student's process sends, or leaves unsaid, stands for it."""
    reason: str = ""
    calls: list[Exchange] = field(default_factory=list)
    detail: str = ""
    """For the author: an error inside the grader or the reference."""
    fault: Fault = Fault.VALUE
    seed: str = ""
    score: Score | None = None

    @property
    def earned(self) -> float:
        share = self.score.share if self.score and self.score.share < 1 else self.passed
        return self.check.points if share == 1 else math.floor(100 * share * self.check.points) / 100

    @property
    def changed(self) -> Difference | None:
        """What to say if the answer changed an argument."""
        return next((changed_argument(call.changed) for call in self.calls if call.changed), None)

    def failing(self, found: Difference) -> "CheckResult":
        return replace(self, passed=False, reason=_as_reason(found.text), fault=found.fault, score=None)

    def ended(self, kind: Kind) -> bool:
        return any(call.kind == kind for call in self.calls)


def _as_reason(text: str) -> str:
    return " ".join(text.split()).removesuffix(".") or "the result is not so"


def earned(attempts: list[CheckResult]) -> float:
    return sum(attempt.earned for attempt in attempts)


@dataclass(frozen=True)
class Checker:
    """`seed` settles the checks' random inputs."""

    scheme: MarkScheme
    seed: str
    seconds: float

    @classmethod
    def of(cls, scheme: MarkScheme, settings: Settings, student: str | None = None) -> "Checker":
        """The inputs that give the marks are the course's, so that the same code gets the same mark whoever wrote it.

        A `student` has inputs of their own, on which a lost mark is shown. What they read there cannot be hard-coded.
        """
        seed = f"the marks of {settings.course_id}" if student is None else f"{settings.course_id}/{student}"
        # The limit is for the supervisor's own work. It is generous, and only stops a grader that loops.
        return cls(scheme, seed, 6 * settings.time_limit + 10)

    def fixtures(self, check: Check, ask: Ask, recording: Recording) -> dict[str, Any]:
        return {
            "student": Proxy(ask, recording, self.scheme.ruled_out.get(check.exercise, ())),
            "reference": Proxy(self.scheme.reference.ask),
            "rng": seeded(self.seed, self.scheme.assignment.name, check.item.name),
        }

    def attempt(self, check: Check, ask: Ask) -> CheckResult:
        result = self.run(check, ask, recording := Recording())
        if not result.passed and recording.failed_on_a_tiny_value and (atol := self.atol_for(check)):
            return self.run(check, ask, Recording(atol=atol))
        return result

    def atol_for(self, check: Check) -> float | None:
        """A tiny right value may be 0 with a rounding error. Then it moves with the last digits of the arithmetic."""
        # Other rounding can keep a loop from ending, so it gets about as long as a student's answer does.
        briefly, ask = replace(self, seconds=self.seconds / 6), self.scheme.with_other_rounding(check.exercise).ask
        return None if briefly.run(check, ask, Recording()).passed else ATOL

    def run(self, check: Check, ask: Ask, recording: Recording) -> CheckResult:
        calls, token = recording.calls, RECORDING.set(recording)
        result = CheckResult(check, True, "", calls, seed=self.seed)
        try:
            with cpu_limit(self.seconds), np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
                check.run(**self.fixtures(check, ask, recording))
        except (AssertionError, pytest.fail.Exception) as error:
            failed = result.failing(Difference(getattr(error, "fault", Fault.VALUE), str(error)))
            return replace(failed, score=recording.score)
        except Overtime:
            return result.failing(Difference(Fault.TOO_SLOW, f"judging it took over {self.seconds:g} s"))
        except CourseError:
            raise
        except GRADERS_ERRORS as error:
            # Either the grader is broken, and fails the reference too, or it tripped over a result of the wrong form.
            last = Reply.decode(calls[-1].reply).value if calls else None
            result = result.failing(Difference(Fault.NO_RESULT if last is None else Fault.SHAPE, wrong_form(last)))
            return replace(result, detail=f"{type(error).__name__}: {error}")
        finally:
            RECORDING.reset(token)
        if not calls:
            raise CourseError(f"{check.item.nodeid} passes without calling the student's code.")
        return replace(result, score=recording.score)

    def exercise(
        self, name: str, ask: Ask, before_check: Callable[[], None] = lambda: None, runaways: int = MAX_RUNAWAYS
    ) -> list[CheckResult]:
        attempts: list[CheckResult] = []
        for check in self.scheme.checks[name]:
            if sum(each.fault is Fault.TOO_SLOW for each in attempts) >= runaways:
                attempts.append(CheckResult(check, False, "not run, because earlier checks had to be stopped"))
                continue
            before_check()
            attempts.append(self.attempt(check, ask))
        for call in (call for attempt in attempts for call in attempt.calls if call.kind == Kind.LIBRARY):
            return [attempt.failing(Difference(Fault.ERROR, Reply.decode(call.reply).text)) for attempt in attempts]
        # Changing an argument is one slip, so it costs one check: the cheapest that saw it.
        changing = [(place, each) for place, each in enumerate(attempts) if each.passed and each.changed]
        for place, each in sorted(changing, key=lambda pair: pair[1].check.points)[:1]:
            attempts[place] = each.failing(each.changed)  # type: ignore[arg-type]
        return attempts
