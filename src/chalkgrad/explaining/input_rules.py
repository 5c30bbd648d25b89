"""What the checks' inputs have in common. The stub may guarantee any of it, so an input of our own making keeps it all."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from chalkgrad.explaining.arrays import has_full_rank, is_square
from chalkgrad.explaining.named_calls import NamedCall

Axis = tuple[str, int]
"""An input's label, and one of its axes."""


def _is_symmetric(array: np.ndarray) -> bool:
    return is_square(array) and bool((abs(array - array.T) <= 1e-12 * abs(array).max()).all())


def _sums_to_one(axis: int | None) -> Callable[[np.ndarray], bool]:
    return lambda array: array.ndim > 0 and bool((abs(array.sum(axis) - 1) < 1e-9).all())


_SUMMED_AXES = {"rows sum to 1": -1, "columns sum to 1": 0, "sums to 1": None}
_PROPERTIES: dict[str, Callable[[np.ndarray], bool]] = {
    **{name: _sums_to_one(axis) for name, axis in _SUMMED_AXES.items()},
    "not negative": lambda array: bool((array >= 0).all()),
    "not zero": lambda array: bool(array.all()),
    "not all zero": lambda array: bool(array.any()),
    "not constant": lambda array: bool(np.ptp(array) > 0),
    "at most 1": lambda array: bool((abs(array) <= 1).all()),
    "below 1": lambda array: bool((abs(array) < 1).all()),
    "whole": lambda array: bool((array == array.round()).all()),
    "signs": lambda array: bool((abs(array) == 1).all()),
    "every label": lambda array: array.ndim == 1 and len(np.unique(array)) == array.max() + 1,
    "ascending": lambda array: array.ndim == 1 and len(array) > 3 and bool((np.diff(array) >= 0).all()),
    "symmetric": _is_symmetric,
    "semidefinite": lambda array: _is_symmetric(array) and np.linalg.eigvalsh(array)[0] >= -1e-9 * abs(array).max(),
    "orthonormal": lambda array: (
        array.ndim == 2
        and any(
            np.allclose(gram, np.eye(len(gram))) for gram in (array[:20] @ array[:20].T, array.T[:20] @ array[:, :20])
        )
    ),
    "full rank": has_full_rank,
}


def _has(name: str, array: np.ndarray) -> bool:
    is_usable = array.size > 0 and bool(np.isfinite(array).all())
    return is_usable and _PROPERTIES[name](array.astype(float))


def _counts(request: NamedCall) -> dict[Axis, int]:
    """The length of each axis, and under axis -1 each integer's value or largest entry."""
    found = {}
    for label, array in request.inputs.items():
        found.update({(label, axis): length for axis, length in enumerate(array.shape)})
        if array.dtype.kind == "i" and array.size:
            found[label, -1] = int(array.max())
    return found


class InputRules:
    def __init__(self, requests: Sequence[NamedCall]) -> None:
        self._requests = requests
        self._counts = [_counts(request) for request in requests]
        self._known: dict[tuple[str, str], bool] = {}

    def _always_has(self, label: str, name: str) -> bool:
        if (label, name) not in self._known:
            arrays = (request.inputs[label] for request in self._requests if label in request.inputs)
            self._known[label, name] = all(_has(name, array) for array in arrays)
        return self._known[label, name]

    def _always(self, first: Axis, second: Axis, holds: Callable[[int, int], bool]) -> bool:
        return all(holds(each[first], each[second]) for each in self._counts if first in each and second in each)

    def tied_axes(self, request: NamedCall) -> list[list[Axis]]:
        """The axes of the inputs, in groups whose lengths always agree."""
        groups: list[list[Axis]] = []
        for axis in (each for each in _counts(request) if each[1] >= 0):
            group = next((group for group in groups if self._always(group[0], axis, int.__eq__)), None)
            groups.append([axis]) if group is None else group.append(axis)
        return groups

    def varied(self, request: NamedCall, inputs: dict[str, np.ndarray]) -> NamedCall | None:
        """`request` with these inputs, mended where that is simple. None if a rule is broken."""
        mended = {}
        for label, array in inputs.items():
            mended[label] = array = self._mended(label, np.asarray(array))
            if any(self._always_has(label, name) and not _has(name, array) for name in _PROPERTIES):
                return None
        varied = request.replacing(mended)
        counts = _counts(varied)
        if counts != _counts(request):
            for first, second in itertools.permutations(counts, 2):
                # Which of two lengths is the greater may be chance, unless they belong to one matrix or to a count.
                is_meant = first[0] == second[0] or -1 in (first[1], second[1])
                for holds in (int.__eq__, int.__le__, int.__lt__)[: 3 if -1 in (first[1], second[1]) else 1 + is_meant]:
                    if not holds(counts[first], counts[second]) and self._always(first, second, holds):
                        return None
        return varied

    def _mended(self, label: str, array: np.ndarray) -> np.ndarray:
        if array.dtype.kind != "f" or not array.size:
            return array
        if is_square(array) and self._always_has(label, "symmetric"):
            array = np.triu(array) + np.triu(array, 1).T
        for name, axis in _SUMMED_AXES.items():
            if array.ndim and self._always_has(label, name) and not _has(name, array):
                return _normalised(array, axis)
        return array


def _normalised(array: np.ndarray, axis: int | None) -> np.ndarray:
    """Short decimals stay short: the largest entry takes up what rounding leaves over."""
    if axis is None:
        return _normalised(array.ravel(), 0).reshape(array.shape)
    shares = array / array.sum(axis, keepdims=True)
    if not (array == array.round(3)).all():
        return np.asarray(shares)
    shares = shares.round(2)
    largest = np.expand_dims(shares.argmax(axis), axis)
    np.put_along_axis(
        shares, largest, np.take_along_axis(shares, largest, axis) + 1 - shares.sum(axis, keepdims=True), axis
    )
    return np.asarray(shares.round(2))
