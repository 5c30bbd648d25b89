"""Where in the student's code a check was lost. The ways to find out are tried in turn, the surest first."""

import contextlib
from collections.abc import Collection, Sequence
from typing import NamedTuple

from chalkgrad.catalogue.variants import Variant
from chalkgrad.diagnosis.findings import Cause, Finding
from chalkgrad.explaining.breaking import lost_property
from chalkgrad.explaining.example import shorter
from chalkgrad.explaining.failed_answer import Exhausted, FailedAnswer
from chalkgrad.explaining.input_rules import InputRules
from chalkgrad.explaining.inside import Watched
from chalkgrad.explaining.parting import Parting, first_wrong_value
from chalkgrad.explaining.search import Search, pointer
from chalkgrad.explaining.seen_calls import SeenCall
from chalkgrad.explaining.settling import never_settles, stops_short
from chalkgrad.explaining.telling import WEAK
from chalkgrad.explaining.trying import Change, passing_with

# A call that runs more lines than this is cut down first.
_LONG_CALL = 200
_MAX_TRIES, _LINES_TO_SHORTEN = 30, 300_000
_MAX_REDEFINED = 3


class Located(NamedTuple):
    findings: list[Finding]
    places: Collection[int]
    """Of the checks that it accounts for."""
    is_mended: bool = False
    """Whether they were seen to pass, so that any other failed check has another cause."""
    mistake: Variant | None = None
    is_the_only_slip: bool = False
    """Whether one edit makes every check pass."""


def locate(
    answer: FailedAnswer,
    passed: Sequence[bool],
    place: int,
    probe: SeenCall,
    watched: Watched,
    rules: InputRules,
    known: Sequence[Finding],
) -> Located | None:
    """`probe` is a call that fails, in the check at `place`. `passed` tells which checks pass as the answer stands."""
    if redefined := _redefined(answer, passed, place, watched):
        return redefined
    strong = [each for each in known if each.cause not in (*WEAK, Cause.SCALE)]
    small, on_small = probe, watched
    if watched.cost > _LONG_CALL and (probe.judged or probe.raised):
        small = shorter(answer, probe, rules, min(_MAX_TRIES, _LINES_TO_SHORTEN // watched.cost))
        on_small = watched if small is probe else Watched.of(answer, small.request)
    # A solver that stops short is also right for easier numbers.
    if all(each.cause is Cause.CONDITION for each in strong) and (short := stops_short(answer, small, on_small)):
        return Located([short], [place])
    # On the shortest axes, wrong values are more often right by chance.
    tries = () if any(each.cause is Cause.NOT_FINITE for each in known) else dict.fromkeys([probe, small])
    parting = next(filter(None, (first_wrong_value(answer, call) for call in tries)), Parting())
    suspects, repairs = {*parting.lines, *parting.loops}, []
    with contextlib.suppress(Exhausted):
        repairs = Search(answer, passed, place, small, on_small, strong, suspects).best()
    agreed = [repair for repair in repairs if any(change.place in suspects for change in repair.changes)]
    is_whole = bool(repairs) and len(repairs[0].passing) == len(passed)
    is_doubtful = bool(repairs and suspects and (repairs[0].rank or repairs[0].changes[1:]) and not agreed)
    # An edit elsewhere that gains only some checks may just suit their inputs, and two can mimic almost anything.
    if not repairs or (is_doubtful and not repairs[0].mistake and (not is_whole or repairs[0].changes[1:])):
        is_placed = any(each.cause is Cause.IGNORED_ARGUMENT for each in known)
        found = parting.finding(answer, False) if suspects else None
        if answer.editable and not (found or is_placed or probe.raised):
            with contextlib.suppress(Exhausted):
                found = lost_property(answer, place, probe, watched) or never_settles(answer, probe, watched)
        return Located([found], [place]) if found and not is_placed else None
    repairs.sort(key=lambda repair: (repair not in agreed, answer.editable.index(repair.changes[0].step)))
    findings = [pointer(answer, repairs, is_whole), *([parting.finding(answer, True)] if is_doubtful else ())]
    best = repairs[0]
    return Located(findings, best.passing, True, best.mistake, is_whole and len(best.changes) == 1)


def _redefined(answer: FailedAnswer, passed: Sequence[bool], place: int, watched: Watched) -> Located | None:
    """A function that the answer uses, whose earlier definition makes the check pass."""
    functions = [step for step in answer.steps if step.source.startswith("def ") and answer.exercise not in step.binds]
    in_force = {step.binds: step for step in functions}
    pairs = [(step, last) for step in functions if (last := in_force[step.binds]).cell != step.cell]
    for earlier, last in [each for each in reversed(pairs) if watched.lines_run(each[1])][:_MAX_REDEFINED]:
        if passing := passing_with(answer, [Change(last, last.line, earlier.source)], passed, place):
            text = (
                f"`{last.binds[0]}` is defined in {earlier.cell}, and again in {last.cell}, which replaces it. "
                "With the earlier one, this check passes."
            )
            return Located([Finding(Cause.REDEFINED, text, "A later cell defines a helper again.")], passing, True)
    return None
