"""A catalogued mistake that shows through a small variation, or through a second slip."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from chalkgrad.catalogue.variants import Variant
from chalkgrad.core.compare import Comparison, difference
from chalkgrad.core.values import all_numbers, part_at, parts_of
from chalkgrad.diagnosis.findings import Cause, Finding
from chalkgrad.diagnosis.matching import is_near, is_telling
from chalkgrad.diagnosis.relations import relate
from chalkgrad.explaining.failed_answer import FailedAnswer, agrees
from chalkgrad.explaining.seen_calls import SeenCall, with_wrong_results
from chalkgrad.sandboxed.messages import Kind

# The error left over, as a share of the mistake's own.
_NEAR = 0.01
# Slips that can be told apart when they come together, by the cause of their relation.
_PLAIN_SLIPS = {
    Cause.SIGN: "sign",
    Cause.AXIS: "shape",
    Cause.TRANSPOSE: "shape",
    Cause.FACTOR: "size",
    Cause.SCALE: "size",
}


def _plain_slip(comparisons: Sequence[Comparison]) -> str | None:
    relation = relate(comparisons)
    slip = _PLAIN_SLIPS.get(relation.cause) if relation else None
    if slip == "size" and all_numbers(comparisons[0].got) @ all_numbers(comparisons[0].expected) < 0:
        return None
    return slip


def _pieces(value: Any, right: Any) -> list[Any]:
    keys = parts_of(right)
    return [part_at(value, (key,)) for key in keys] if isinstance(right, tuple) and keys else [value]


def _traces(answer: FailedAnswer, mistake: Variant, calls: Sequence[SeenCall]) -> list[tuple[Comparison, Any]] | None:
    """The student's result against the mistake's, in each piece that the mistake gets wrong, with the right piece."""
    found = []
    for call in calls:
        known, right = answer.course_reply(answer.asking(mistake), call.request), answer.right(call.request).value
        if known.kind != Kind.VALUE or (call is calls[0] and agrees(known.value, right, call.judged)):
            return None
        for yours, theirs, due in zip(
            *(_pieces(each, right) for each in (call.reply.value, known.value, right)), strict=True
        ):
            if difference(theirs, due):
                found.append((Comparison(yours, theirs, call.named_numbers, mistake.rtol), due))
    return found if any(is_telling(each.expected) for each, _ in found) else None


def _closest(answer: FailedAnswer, mistakes: list[Variant], elsewhere: Sequence[SeenCall]) -> Variant | None:
    """Mistakes that agree in one check may part in the others."""

    def distance(mistake: Variant) -> float:
        pairs = [
            (each.reply.value, answer.course_reply(answer.asking(mistake), each.request).value) for each in elsewhere
        ]
        numbers = [(abs(all_numbers(ours)), abs(all_numbers(theirs))) for ours, theirs in pairs]
        gaps = [np.mean(abs(a - b) / (a + b + 1e-9)) if len(a) == len(b) else 1 for a, b in numbers]
        return float(np.nan_to_num(gaps, nan=1).sum())

    if len(mistakes) < 2:
        return next(iter(mistakes), None)
    (least, best), (next_least, _) = sorted(((distance(each), each) for each in mistakes), key=lambda pair: pair[0])[:2]
    return best if least < next_least / 10 else None


def resembled(
    answer: FailedAnswer, wrong: Sequence[SeenCall], elsewhere: Sequence[SeenCall]
) -> tuple[Variant, Finding | None] | None:
    """The mistake that one check's failing calls show, and a note if something else is wrong too."""
    calls = with_wrong_results(wrong)
    near: list[Variant] = []
    apart: dict[str, list[Variant]] = {}
    for mistake in answer.mistakes if calls else ():
        traces = _traces(answer, mistake, calls)
        if not traces or any(not difference(each.got, due) for each, due in traces):
            continue
        if all(is_near(each.got, each.expected, due, _NEAR) for each, due in traces):
            near.append(mistake)
        elif all(difference(each.got, each.expected) and _is_multiple(each) for each, _ in traces):
            # Two factors, say, could be any other two.
            second = _plain_slip([each for each, _ in traces])
            if second and second != _plain_slip(
                [each._replace(got=each.expected, expected=due) for each, due in traces]
            ):
                apart.setdefault(second, []).append(mistake)
    if near:
        found = _closest(answer, near, elsewhere)
        return (found, None) if found else None
    for second in ("sign", "shape", "size"):
        if found := _closest(answer, apart.get(second, []), elsewhere):
            sentence = (
                f"Your result also differs in its {second} from what that alone gives, so look for a second slip."
            )
            return found, Finding.saying(Cause.SECOND_SLIP, sentence)
    return None


def _is_multiple(comparison: Comparison) -> bool:
    """In some order. It is much quicker to tell than a relation."""
    ours, theirs = (np.sort(abs(all_numbers(each))) for each in (comparison.got, comparison.expected))
    return len(ours) == len(theirs) > 0 and np.allclose(ours * theirs[-1], theirs * ours[-1])


def mistake_with_result(answer: FailedAnswer, call: SeenCall, values: Sequence[Any]) -> list[tuple[int, Variant]]:
    """Which of these results of the call are those of a catalogued mistake."""
    found = []
    for mistake in answer.mistakes if values else ():
        known = answer.course_reply(answer.asking(mistake), call.request)
        if known.kind == Kind.VALUE and is_telling(known.value):
            same = (index for index, value in enumerate(values) if agrees(value, known.value, call.judged))
            found += [(index, mistake) for index in same][:1]
    return found
