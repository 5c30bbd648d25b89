"""Choosing the further cases that a visible check goes on to, so that a ✓ means something.

Each hidden check gives a few small calls, and each catalogued mistake that would still pass gives one that exposes it.
"""

import contextlib
import warnings
from typing import Any

import numpy as np

from chalkgrad.authoring.demands import Demand, demanding_calls
from chalkgrad.catalogue.variants import Variant
from chalkgrad.core.call import Call
from chalkgrad.core.compare import difference
from chalkgrad.core.record import as_json
from chalkgrad.core.trial import Miss, Trial, failing_outcomes
from chalkgrad.core.values import flatten
from chalkgrad.diagnosis.matching import in_brief
from chalkgrad.errors import CourseError
from chalkgrad.marking.checker import Checker
from chalkgrad.marking.graders import Check
from chalkgrad.marking.scheme import MarkScheme
from chalkgrad.running.limits import Overtime, cpu_limit
from chalkgrad.running.local import LocalRunner
from chalkgrad.sandboxed import codec

# A student's seed has a slash in it.
_SEED = "further cases"
_SECONDS = 10
_BYTES_FOR_EACH_CHECK = 1_800
_CASES_FOR_EACH_CHECK = 3
_BYTES_FOR_A_MISTAKE = 12_000

Case = dict[str, Any]


def further_cases(
    scheme: MarkScheme, exercise: str, passing: list[Variant], scenarios: dict[str, str]
) -> dict[str, Any]:
    """The cases, and how to know in them the mistakes that are `passing` the examples. Adds to `scenarios`."""
    checker = Checker(scheme, _SEED, _SECONDS)
    sources: dict[str, str] = {}

    def tried(case: Case, answers: LocalRunner) -> Trial:
        try:
            with cpu_limit(_SECONDS), np.errstate(all="ignore"):
                return Trial(exercise, answers.namespace.names).on_case(case, sources)
        except Overtime:
            raise CourseError(f"An entry of the catalogue for `{exercise}` does not finish: {case['about']}.") from None

    def is_fair(case: Case) -> bool:
        right = [scheme.reference, *map(scheme.answers, scheme.alternatives.of(exercise))]
        passes = not any(tried(case, answers).misses for answers in right)
        return passes and not turns_on_rounding(case)

    def turns_on_rounding(case: Case) -> bool:
        """It also does if, with other rounding, a loop that runs until nothing changes never ends."""
        names = scheme.with_other_rounding(exercise).namespace.names
        with contextlib.suppress(Overtime), cpu_limit(_SECONDS / 2), np.errstate(all="ignore"):
            return any(map(_is_rounding, Trial(exercise, names).on_case(case, sources).misses))
        return True

    with warnings.catch_warnings(action="ignore"):
        offered = []
        for check in scheme.checks[exercise]:
            calls = demanding_calls(checker, check)
            sources |= {call.name: call.scenario for call, _ in calls if call.scenario}
            offered.append([_as_case(check, *each) for each in calls])
        chosen = [case for cases in offered for case in _within_budget(cases) if is_fair(case)]
        everything = [case for cases in offered for case in cases]
        by_size = sorted((case for case in everything if _size(case) <= _BYTES_FOR_A_MISTAKE), key=_size)
        for answers in map(scheme.answers, passing):
            telling = (case for case in chosen + by_size if tried(case, answers).misses and is_fair(case))
            if (found := next(telling, None)) and found not in chosen:
                chosen.append(found)
        chosen = [case for index, case in enumerate(everything) if case in chosen and case not in everything[:index]]
        trials = {each: [tried(case, scheme.answers(each)) for case in chosen] for each in passing}
    scenarios |= {case["scenario"]: sources[case["scenario"]] for case in chosen if "scenario" in case}
    caught = {each: found for each, found in trials.items() if any(trial.misses for trial in found)}
    mistakes = [
        {"advice": each.advice, "outcomes": in_brief(failing_outcomes(found))} for each, found in caught.items()
    ]
    return {"cases": chosen, "mistakes on cases": mistakes}


def _is_rounding(miss: Miss) -> bool:
    """A jump means that the case sits on a boundary by design, and a last digit that it asks for an exact copy."""
    if miss.comparison is None:
        return False
    got, expected = miss.comparison[:2]
    return bool(difference(got, expected, 1e-11, 1e-14)) and not difference(got, expected, 0.5, 1e-6)


def _within_budget(cases: list[Case]) -> list[Case]:
    """In the check's own order, since it starts with what it is chiefly about. Those that fix a value come first."""
    chosen: list[Case] = []
    for case in sorted(cases, key=lambda case: not any("expected" in demand for demand in case["demands"])):
        if len(chosen) < _CASES_FOR_EACH_CHECK and sum(map(_size, [*chosen, case])) <= _BYTES_FOR_EACH_CHECK:
            chosen.append(case)
    return chosen


def _size(case: Case) -> int:
    return len(as_json(case))


def _as_case(check: Check, call: Call, demands: list[Demand]) -> Case:
    case: Case = {"about": check.description, "arguments": flatten((call.args, call.kwargs)), "demands": []}
    for demand in dict.fromkeys(demands):
        expected = codec.decode(demand.expected)
        terms = (
            {"expected": flatten(expected), "tolerance": demand.tolerance} if demand.tolerance else {"shape": expected}
        )
        case["demands"].append({"part": flatten(list(demand.part)), "what": demand.what, **terms})
    return case | ({"scenario": call.name} if call.scenario else {})
