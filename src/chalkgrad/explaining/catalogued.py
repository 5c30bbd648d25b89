"""Naming the misconception: finding the catalogued mistake that behaves like a failed answer on the same inputs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from chalkgrad.catalogue.variants import Variant
from chalkgrad.core.compare import RTOL
from chalkgrad.core.values import all_numbers
from chalkgrad.diagnosis.matching import alike, is_near, is_telling
from chalkgrad.recording import Ask, Exchange
from chalkgrad.sandboxed.messages import Kind, Reply

# What a guard against log(0), or float32, does to a mistake's results.
_VARIATION = 1e-3


class Observed(NamedTuple):
    """What one check asked of an answer, and whether it was satisfied."""

    passed: bool
    calls: Sequence[Exchange]


def find_mistakes(
    checks: list[Observed], mistakes: list[Variant], asking: Callable[[Variant], Ask], reference: Ask
) -> dict[int, Variant]:
    """The mistake behind each failed check, by its place. Wrong advice is worse than none, so no coincidence counts."""

    def agreeing(mistake: Variant, some: Sequence[Observed]) -> bool:
        ask = asking(mistake)
        # The last call is the one that failed, and so the likeliest to tell.
        calls = (call for check in some for call in reversed(check.calls))
        return all(_alike(call, ask(call.request), tolerances[mistake]) for call in calls)

    failed = {place: check for place, check in enumerate(checks) if check.calls and not check.passed}
    if not failed or any(call.kind in (Kind.LIBRARY, Kind.UNANSWERED) for check in checks for call in check.calls):
        return {}
    first, passed = failed[min(failed)], [check for check in checks if check.passed]
    call = first.calls[-1]
    known = {mistake: asking(mistake)(call.request) for mistake in mistakes}
    tolerances = {each: each.rtol for each in mistakes if _alike(call, known[each], min(each.rtol, RTOL))} or {
        each: max(each.rtol, _VARIATION) for each in mistakes if _has_its_error(call, known[each], reference, each.rtol)
    }
    matching = [mistake for mistake in tolerances if agreeing(mistake, [first, *passed])]
    for mistake in matching:
        if agreeing(mistake, list(failed.values())):
            return dict.fromkeys(failed, mistake)
    # A second slip may show in a later check. But a likeness in a later check alone is no evidence: on a single row or
    # on huge numbers, many mistakes give one result. And NaN or 0 could come from anything.
    if len(matching) != 1 or not is_telling(Reply.decode(call.reply).value):
        return {}
    lasts = (check.calls[-1] for check in failed.values())
    if any(_refutes(each, asking(matching[0])(each.request), reference(each.request)) for each in lasts):
        return {}
    return {place: matching[0] for place, check in failed.items() if agreeing(matching[0], [check])}


def _has_its_error(call: Exchange, data: bytes, reference: Ask, rtol: float) -> bool:
    """A tolerance alone would not do: two results that are nearly right are near each other, whatever their faults."""
    if not _alike(call, data, max(rtol, _VARIATION)):
        return False
    ours, known, right = (Reply.decode(each).value for each in (call.reply, data, reference(call.request)))
    return is_near(ours, known, right, 0.1 if rtol > RTOL else 0.01)


def _refutes(call: Exchange, known: bytes, right: bytes) -> bool:
    """Whether the answer has numbers exactly right that the mistake gets wrong. A second slip would not do that."""
    # Without their signs, which a right answer may be free to choose.
    ours, theirs, due = (abs(all_numbers(Reply.decode(data).value)) for data in (call.reply, known, right))
    if not len(ours) == len(theirs) == len(due):
        return False
    spared = due[(abs(ours - due) <= 1e-9 * due) & (abs(theirs - due) > 1e-3 * due + 1e-9)]
    return len(spared) >= 2 and is_telling(spared)


def _alike(call: Exchange, data: bytes, rtol: float) -> bool:
    if call.reply == data:
        return True
    got, known = Reply.decode(call.reply), Reply.decode(data)
    return got.kind == known.kind and alike(got.outcome, known.outcome, rtol)
