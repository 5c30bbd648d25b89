"""What sets the failing calls apart from those that were right, where no experiment can tell: one feature, a shape."""

import enum
import inspect
import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from chalkgrad.diagnosis.findings import Cause, Finding
from chalkgrad.diagnosis.patterns import slice_name
from chalkgrad.explaining.arrays import has_full_rank, has_ties, scale_of
from chalkgrad.explaining.named_calls import NamedCall
from chalkgrad.explaining.seen_calls import SeenCall

# How likely it may be that a trait of no importance would fit so well.
_CHANCE = 0.03


class _Trait(enum.Enum):
    PLAIN = enum.auto()
    """A check's data may well have it in passing."""
    GIVEN = enum.auto()
    """An optional argument is there."""
    EDGE = enum.auto()
    """A check would try it on purpose."""
    ROUND_NUMBERS = enum.auto()
    """An edge that a call made up by hand may have for no reason: zeros, or equal entries."""


def _traits(request: NamedCall, with_values: bool) -> Iterator[tuple[str, _Trait]]:
    """What may set a call apart."""
    inputs = request.inputs
    counts = {label: int(array) for label, array in inputs.items() if array.dtype.kind == "i" and not array.ndim}
    for label, array in inputs.items():
        for axis in (axis for axis, length in enumerate(array.shape) if length == 1):
            yield f"`{label}` has a single {slice_name(axis, array.ndim)}", _Trait.EDGE
        if not array.size:
            yield f"`{label}` is empty", _Trait.EDGE
            continue
        if array.ndim >= 2 and array.shape[-1] != array.shape[-2]:
            yield (
                f"`{label}` is not square" if array.ndim == 2 else f"the last two axes of `{label}` differ in length",
                _Trait.PLAIN,
            )
        if array.ndim == 2 and array.shape[0] < array.shape[1]:
            yield f"`{label}` has more columns than rows", _Trait.PLAIN
        for ndim in range(1, 4):
            if array.ndim > ndim:
                yield f"`{label}` has more than {ndim} {'axes' if ndim > 1 else 'axis'}", _Trait.PLAIN
        if array.ndim == 1 and array.dtype.kind == "i" and array.min() >= 0:
            seen = len(np.unique(array))
            if seen <= array.max() or any(array.max() < count - 1 for name, count in counts.items() if "class" in name):
                yield f"some label does not occur in `{label}`", _Trait.PLAIN
        if array.ndim == 1 and len(array) > 1 and not np.ptp(array.astype(float)):
            yield f"all entries of `{label}` are equal", _Trait.EDGE
        if array.ndim == 2 and array.dtype.kind == "f" and np.isfinite(array).all() and min(array.shape) > 1:
            if not np.ptp(array, axis=0).all():
                yield f"a column of `{label}` is constant", _Trait.PLAIN
            elif not has_full_rank(array):
                yield f"`{label}` does not have full rank", _Trait.EDGE
        default = request.parameters.get(label, inspect.Parameter.empty)
        if not array.ndim and default is not inspect.Parameter.empty and array != default:
            yield f"`{label}` is not its default", _Trait.PLAIN
        if not array.ndim and (with_values or label in counts) and array in (0, 1):
            yield f"`{label}` is {array:g}", _Trait.EDGE
        if with_values and array.dtype.kind == "f":
            yield from ((f"`{label}` {what}", sort) for what, sort in _unusual_values(array))
    for first, second in itertools.combinations(counts, 2):
        if counts[first] != counts[second] and len(counts) <= 4:
            yield (
                f"`{first}` is {'less' if counts[first] < counts[second] else 'greater'} than `{second}`",
                _Trait.PLAIN,
            )
    for name, value in request.arguments.items():
        if value is not None and request.parameters[name] is None:
            yield f"`{name}` is given", _Trait.GIVEN


def _unusual_values(array: np.ndarray) -> Iterator[tuple[str, _Trait]]:
    if array.ndim and not array.all():
        yield "has a 0 in it", _Trait.ROUND_NUMBERS
    elif array.ndim and has_ties(array):
        yield "has equal entries", _Trait.ROUND_NUMBERS
    if scale_of(array) > 100:
        yield "holds large numbers", _Trait.EDGE
    if 0 < scale_of(array) < 0.01:
        yield "holds tiny numbers", _Trait.EDGE


def by_comparison(wrong: Sequence[SeenCall], right: Sequence[SeenCall]) -> Finding | None:
    """A trait of all the failing calls and of hardly any that were right."""
    # A check that works a value out from several results may have blamed the wrong call.
    if any(call.is_derived for call in wrong):
        return None
    with_values = not any(call.judged for call in wrong)
    shared = dict(_traits(wrong[0].request, with_values))
    for call in wrong[1:]:
        traits = dict(_traits(call.request, with_values))
        shared = {trait: sort for trait, sort in shared.items() if trait in traits}
    if not shared or not right:
        return None
    of_right = [dict(_traits(call.request, with_values)) for call in right]
    chances = {}
    for trait, sort in shared.items():
        is_edge = sort in (_Trait.EDGE, _Trait.ROUND_NUMBERS)
        also = sum(trait in traits for traits in of_right)
        chance = math.comb(len(wrong) + also, also) / math.comb(len(wrong) + len(right), len(wrong))
        if also <= len(wrong) // 2 and chance <= _CHANCE * (7 if is_edge and not also else 1):
            chances[trait] = chance
    best = [trait for trait, chance in chances.items() if chance == min(chances.values())]
    # Whatever else is true of an optional argument is then true only because it is there.
    best = [trait for trait in best if shared[trait] is _Trait.GIVEN] or best
    if not 0 < len(best) <= (1 if any(shared[trait] is _Trait.ROUND_NUMBERS for trait in best) else 3):
        return None
    sentence = f"Among the checks' calls, it went wrong only when {' and '.join(best[:2])}."
    return Finding.saying(Cause.CONDITION, sentence)
