"""When an answer goes wrong: only for integers, ties, zeros, large or tiny numbers.

The evidence is an experiment: take the one property out of a failing call, and see it come right.
"""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from chalkgrad.core.values import all_numbers, part_at
from chalkgrad.diagnosis.findings import Cause, Finding
from chalkgrad.explaining.arrays import has_ties, scale_of
from chalkgrad.explaining.failed_answer import Agreement, FailedAnswer
from chalkgrad.explaining.input_rules import InputRules
from chalkgrad.explaining.named_calls import NamedCall
from chalkgrad.explaining.seen_calls import CALLS_TRIED, SeenCall

_NOT_ZERO = 0.0737


class _Change(NamedTuple):
    sentence: str
    inputs: dict[str, np.ndarray]
    scales_up: bool = False


def _wobble(array: np.ndarray, seed: int) -> np.ndarray:
    return np.random.default_rng([seed, array.size]).uniform(0.2, 1, array.shape)


def _changes(request: NamedCall) -> Iterator[_Change]:
    """Ways to make a call more ordinary, the most particular first."""
    inputs = {label: array for label, array in request.inputs.items() if array.size and array.dtype.kind != "b"}
    whole = {label: array.astype(float) for label, array in inputs.items() if array.dtype.kind == "i"}
    for label, array in whole.items():
        holds = "holds integers" if array.ndim else "is an integer"
        yield _Change(
            f"It goes wrong when `{label}` {holds}: the same numbers as floats give the right result.", {label: array}
        )
    if len(whole) > 1:
        yield _Change("It goes wrong for integers: the same numbers as floats give the right result.", whole)
    floats = {label: array for label, array in inputs.items() if array.dtype.kind == "f"}
    yield from _changes_of_size(floats)
    for label, array in floats.items():
        if not array.all():
            has = "has a 0 in it" if array.ndim else "is 0"
            # One number for all of them, or this would also break their ties.
            filled = np.where(array == 0, _NOT_ZERO * (scale_of(array) or 1), array)
            yield _Change(
                f"It goes wrong when `{label}` {has}: with another number there, it is right.", {label: filled}
            )
    nudged = {label: array + 1e-3 * (scale_of(array) or 1) * _wobble(array, 1) for label, array in floats.items()}
    for label in (label for label, array in floats.items() if array.ndim and has_ties(array)):
        sentence = f"It goes wrong when `{label}` has equal entries: with the ties broken, it is right."
        yield _Change(sentence, {label: nudged[label]})
    if sum(not each.all() for each in floats.values()) > 1:
        filled_all = {label: np.where(array == 0, _NOT_ZERO, array) for label, array in floats.items()}
        yield _Change(
            "It goes wrong when the input has zeros in it: with other numbers there, it is right.", filled_all
        )
    if floats and all((array == array.round(12)).all() for array in floats.values()):
        sentence = "It goes wrong at an exact tie or boundary: with the input's numbers moved slightly, it is right."
        yield _Change(sentence, nudged)


def _changes_of_size(floats: dict[str, np.ndarray]) -> Iterator[_Change]:
    far = {
        label: array for label, array in floats.items() if array.size > 1 and scale_of(array) > 300 * np.ptp(array) > 0
    }
    if far:
        names, offset = " and ".join(f"`{label}`" for label in far), min(array.min() for array in far.values())
        sentence = (
            f"It goes wrong when the numbers in {names} lie far from 0: moved near to 0, they give the right result."
        )
        yield _Change(sentence, {label: array - offset + 0.1 * np.ptp(array) for label, array in far.items()})
    for how, verb, chosen in (
        ("large", "down", {label: array for label, array in floats.items() if scale_of(array) > 12}),
        ("tiny", "up", {label: array for label, array in floats.items() if 0 < scale_of(array) < 0.02}),
    ):
        for labels in dict.fromkeys([*((label,) for label in chosen), tuple(chosen)]) if chosen else ():
            names = " and ".join(f"`{label}`" for label in labels[:3])
            sentence = f"It goes wrong for {how} numbers in {names}: scaled {verb}, they give the right result."
            yield _Change(
                sentence, {label: chosen[label] * (2 / scale_of(chosen[label])) for label in labels}, how == "tiny"
            )
    for label, array in floats.items():
        is_tiny = (array != 0) & (abs(array) < 1e-4 * scale_of(array))
        if is_tiny.any() and scale_of(array) <= 12:
            sentence = f"It goes wrong when `{label}` has entries very close to 0: with larger ones there, it is right."
            yield _Change(sentence, {label: np.where(is_tiny, np.sign(array) * 0.1 * _wobble(array, 0), array)})


def by_experiment(
    answer: FailedAnswer,
    wrong: Sequence[SeenCall],
    all_wrong: Sequence[SeenCall],
    rules: InputRules,
) -> Finding | None:
    """A change that puts right the first failing call, and each of the next few to which it applies."""
    calls = [call for call in wrong if call.raised or (call.judged and call.misses)][:CALLS_TRIED]
    # Any change puts a yes or a no right half the time.
    if not calls or (isinstance(answer.right(calls[0].request).value, bool) and not calls[0].raised):
        return None
    # A change is the same change in another call if it has the same sentence.
    causes = functools.cache(lambda call: {each.sentence: each for each in _changes(call.request)})

    def holds(sentence: str) -> bool:
        def mends(call: SeenCall) -> bool | None:
            change = causes(call)[sentence]
            return _mends(answer, call, rules.varied(call.request, change.inputs), may_grow=change.scales_up)

        others = (call for call in calls[1:] if sentence in causes(call))
        return bool(mends(calls[0])) and all(mends(call) is not False for call in others)

    alike = [call for call in all_wrong if call.request.name == calls[0].request.name][:20]
    for sentence in causes(calls[0]):
        # A change can put a call right by luck, or hide its error in the tolerance. Then calls without the cause fail too.
        if all(sentence in causes(call) for call in alike) and holds(sentence):
            return Finding.saying(Cause.CONDITION, sentence)
    return None


def _mends(answer: FailedAnswer, call: SeenCall, request: NamedCall | None, may_grow: bool) -> bool | None:
    """Whether `request`, which is the call's with a change, comes right. None if it cannot tell."""
    agreement = answer.agreement(request, call.judged) if request else Agreement.UNKNOWN
    if not request or agreement != Agreement.RIGHT:
        return None if agreement == Agreement.UNKNOWN else False
    path = next((path for path, _ in call.misses if path is not None), ())
    before, after = (all_numbers(part_at(answer.right(each).value, path)) for each in (call.request, request))
    # Any answer is right where the change has left nothing to compute.
    is_trivial = (before.any() and (abs(after) < 1e-9).all()) or np.isinf(after).sum() > np.isinf(before).sum()
    # And an error is lost in a result that has become huge.
    is_swamped = not may_grow and scale_of(after) > 100 * max(scale_of(before), 1)
    return None if is_trivial or is_swamped or not answer.is_fair(request, call.judged) else True
