"""Judging a result inside a check. A failed assertion's message is what the student reads."""

import math
from typing import Any

import numpy as np

from chalkgrad.core.compare import ATOL, Difference, difference, not_finite_array
from chalkgrad.core.values import arranged, as_numbers, comparable
from chalkgrad.errors import CourseError
from chalkgrad.recording import RECORDING, Recording, Score


class Mismatch(AssertionError):
    def __init__(self, found: Difference) -> None:
        super().__init__(found.text)
        self.fault = found.fault


def assert_close(
    got: Any,
    expected: Any,
    what: str = "",
    *,
    rtol: float | None = None,
    atol: float | None = None,
    order: bool | None = None,
    labels: bool | None = None,
) -> None:
    """Compare numbers, arrays, and tuples, lists or dicts of them. Shapes must agree, and NaN equals nothing.

    By default `rtol` is 1e-6, and `atol` is 1e-9 times the right value's size, up to 1. float32 gets 1e-4 and 1e-5.
    `order` and `labels` say whether those of a table's rows count.
    """
    __tracebackhide__ = True
    recording = RECORDING.get() or Recording()
    atol = recording.atol if atol is None else atol
    given, expected = got, arranged(comparable(expected), order, labels)
    got = list(got) if isinstance(got, (set, frozenset)) else comparable(got)
    if recording.keeps_comparisons:
        recording.add_comparison(given, got, expected, what, (rtol, atol))
    elif found := difference(got, expected, rtol, atol):
        recording.failed_on_a_tiny_value |= atol is None and not difference(got, expected, rtol, ATOL)
        raise Mismatch(found.named(what))


def as_array(got: Any, shape: tuple[int | None, ...], what: str = "the result") -> np.ndarray:
    """A result as a finite float array of this shape (None for any length), ready to be judged by an invariant."""
    __tracebackhide__ = True
    given, got = got, comparable(got)
    found = not_finite_array(got, tuple(shape))
    array = np.empty(0) if found else np.asarray(as_numbers(got)).real.astype(float)
    if (recording := RECORDING.get()) and recording.keeps_comparisons:
        recording.add_comparison(given, got, shape, what, None, array)
    if found:
        raise Mismatch(found.named(what))
    return array


def score(value: float, what: str, *, zero: float, full: float) -> None:
    """End a check with a share of its points: none at the level `zero`, all at `full`, and in proportion between."""
    __tracebackhide__ = True
    if zero == full:
        raise CourseError(f"The levels `zero` and `full` of {what} must differ.")
    recording, value = RECORDING.get() or Recording(), float(value)
    share = 0.0 if math.isnan(value) else min(max((value - zero) / (full - zero), 0.0), 1.0)
    recording.score = Score(value, share)
    if share < 1:
        raise AssertionError(f"{what} is {value:.4g}. Marks begin at {zero:g}, and are full at {full:g}")
