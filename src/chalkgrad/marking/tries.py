"""The ways in which one exercise is tried, in order, and which try counts.

Nothing here runs code. The first plan is the notebook as its check cell would see it. Only if that loses marks come the
notebook's later states, and then the reference in the place of earlier answers, so that one slip costs marks once.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from chalkgrad.marking.checker import CheckResult, earned
from chalkgrad.program.program import State
from chalkgrad.sandboxed.messages import Kind


class When(Enum):
    MARKS_ARE_LOST = auto()
    IT_WAS_CUT_SHORT = auto()
    IT_RAISED = auto()


@dataclass(frozen=True)
class Plan:
    state: State
    stand_ins: tuple[str, ...] = ()
    """The earlier exercises for which the reference answers."""
    has_short_limit: bool = False
    """Whether it gets only a small share of the time limit, because a later plan is likely to do better."""
    when: When = When.MARKS_ARE_LOST


@dataclass(frozen=True)
class Dependencies:
    """The earlier functions that an exercise uses, and for which the reference may stand in."""

    failed: tuple[str, ...] = ()
    callers: tuple[str, ...] = ()
    """Those that passed, and through which it uses one that failed."""
    others: tuple[str, ...] = ()
    """The rest of those that passed."""
    others_are_inexact: bool = False
    """Whether one of those is right only to its checks' tolerance, as in float32, or gives another type."""


@dataclass(frozen=True)
class Try:
    plan: Plan
    results: list[CheckResult]

    @property
    def passed(self) -> bool:
        return all(result.passed for result in self.results)

    @property
    def score(self) -> tuple[float, int]:
        """A practice exercise has no points, so the checks are counted too."""
        return round(earned(self.results), 6), sum(result.passed for result in self.results)

    @property
    def was_cut_short(self) -> bool:
        return self.plan.has_short_limit and any(result.ended(Kind.RUNAWAY) for result in self.results)

    @property
    def raised(self) -> bool:
        return any(result.ended(Kind.ERROR) and not result.passed for result in self.results)


def plans(states: Sequence[State], uses: Dependencies) -> list[Plan]:
    # A call to the reference is slow, so one for a whole gradient beats one for each of its rows.
    for_slips = uses.failed + uses.callers
    # An optimiser that is given a wrong gradient may never stop, so it is not waited for until it has to be.
    found = [Plan(state, has_short_limit=bool(for_slips)) for state in states]
    for state in states if for_slips else ():
        found.append(Plan(state, for_slips))
        # The student's own callers may take arguments that the reference's do not.
        if uses.failed and uses.callers:
            found.append(Plan(state, uses.failed, when=When.IT_RAISED))
    found += [Plan(state, when=When.IT_WAS_CUT_SHORT) for state in states if for_slips]
    # Checks accept a list for an array, so an answer that passed can still make a right one that calls it fail.
    when = When.MARKS_ARE_LOST if uses.others_are_inexact else When.IT_RAISED
    found += [Plan(state, for_slips + uses.others, when=when) for state in states if uses.others]
    return found


def carry_out(plans: Iterable[Plan], run: Callable[[Plan], Try | None], done: Iterable[Try] = ()) -> list[Try]:
    """Try each plan whose time has come, until one earns full marks. `run` gives None for one that cannot be tried."""
    tries = list(done)
    for plan in plans:
        if any(each.passed for each in tries):
            break
        if _is_due(plan, tries) and (made := run(plan)):
            tries.append(made)
    return tries


def _is_due(plan: Plan, tries: list[Try]) -> bool:
    same_state = [each for each in tries if each.plan.state == plan.state]
    if plan.when is When.IT_WAS_CUT_SHORT:
        return any(each.was_cut_short for each in same_state)
    if plan.when is When.IT_RAISED:
        return bool(same_state) and same_state[-1].raised
    return all(each.plan != plan for each in same_state)


def best(tries: list[Try], uses: Dependencies) -> Try:
    """At equal marks, the try that shows this exercise's own faults alone, and then the earliest."""

    def rank(each: Try) -> tuple[object, ...]:
        stand_ins = set(each.plan.stand_ins)
        return each.score, not each.was_cut_short, bool(stand_ins) and stand_ins.isdisjoint(uses.others)

    return max(tries, key=rank)
