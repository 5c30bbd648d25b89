"""Naming the misconception: finding the catalogued mistake that behaves like a failed answer on the same inputs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from chalkgrad.catalogue.variants import Variant
from chalkgrad.core.values import all_numbers
from chalkgrad.diagnosis.matching import alike, is_telling
from chalkgrad.recording import Ask, Exchange
from chalkgrad.sandboxed.messages import Kind, Reply


class Observed(NamedTuple):
    """What one check asked of an answer, and whether it was satisfied."""

    passed: bool
    calls: Sequence[Exchange]


def find_mistakes(
    checks: list[Observed], mistakes: list[Variant], asking: Callable[[Variant], Ask], reference: Ask
) -> dict[int, Variant]:
    """The mistake behind each failed check, by its place. Wrong advice is worse than none, so no coincidence counts."""

    def agreeing(mistake: Variant, some: list[Observed]) -> bool:
        ask = asking(mistake)
        # The last call is the one that failed, and so the likeliest to tell.
        calls = (call for check in some for call in reversed(check.calls))
        return all(_alike(call, ask(call.request), mistake.rtol) for call in calls)

    failed = {place: check for place, check in enumerate(checks) if check.calls and not check.passed}
    if not failed or any(call.kind in (Kind.LIBRARY, Kind.UNANSWERED) for check in checks for call in check.calls):
        return {}
    for mistake in mistakes:
        if agreeing(mistake, [*failed.values(), *(check for check in checks if check.passed)]):
            return dict.fromkeys(failed, mistake)
    # With two slips, or one slip in another method, only some checks agree. NaN or 0 could come from anything there.
    found = {}
    for place, check in failed.items():
        last = check.calls[-1]
        if is_telling(Reply.decode(last.reply).value):
            matching = [mistake for mistake in mistakes if agreeing(mistake, [check])]
            if len(matching) == 1 and not _alike(last, reference(last.request), matching[0].rtol):
                found[place] = matching[0]
    lasts = [check.calls[-1] for check in checks if check.calls]
    return {
        place: mistake
        for place, mistake in found.items()
        if not any(_refutes(call, asking(mistake)(call.request), reference(call.request)) for call in lasts)
    }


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
