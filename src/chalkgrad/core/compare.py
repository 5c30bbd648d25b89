"""Comparing a result with the right one. The notebook's checks and the hidden graders both do it here."""

from __future__ import annotations

import cmath
import math
import numbers
from decimal import Decimal
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from chalkgrad.core.rows import Rows
from chalkgrad.core.tables import Column, Date, Labelled
from chalkgrad.core.values import Arranged, as_numbers, exact_array, nearest_float, parts_of
from chalkgrad.core.words import describe

RTOL, ATOL = 1e-6, 1e-9
# The same two for a right value of float32 or float16, by its bytes.
_FOR_SHORT_FLOATS = {4: (1e-4, 1e-5), 2: (1e-2, 1e-3)}
_SETS = (set, frozenset)


class Fault(str, Enum):
    """The way in which a check failed."""

    VALUE = "value"
    SHAPE = "shape"
    NOT_FINITE = "not finite"
    NO_RESULT = "no result"
    CHANGED_ARGUMENT = "changed argument"
    ERROR = "error"
    TOO_SLOW = "too slow"


class Difference(NamedTuple):
    fault: Fault
    text: str

    def named(self, what: str, joined_by: str = ": ") -> Difference:
        return self._replace(text=f"{what}{joined_by}{self.text}") if what else self


class Comparison(NamedTuple):
    """A result and the right one. The call's `arguments`, by name, let an explanation name a factor."""

    got: Any
    expected: Any
    arguments: dict[str, Any] | None = None
    rtol: float | None = None
    atol: float | None = None

    @property
    def is_right(self) -> bool:
        return difference(self.got, self.expected, self.rtol, self.atol) is None


def difference(
    got: Any, expected: Any, rtol: float | None = None, atol: float | None = None, nan_equal: bool = False
) -> Difference | None:
    """How the plain value `got` differs from `expected`, if it does.

    Shapes must agree exactly. Lists may stand for tuples, and in any order for sets. `right_entries` has the tolerances.
    """
    if isinstance(expected, (Arranged, Labelled, Column)):
        return _table_difference(
            got, expected if isinstance(expected, Arranged) else Arranged(expected, None, None), rtol, atol
        )
    if isinstance(got, Labelled) and not got.is_frame and not isinstance(expected, dict):
        got = list(got.values())
    if isinstance(expected, Date) and type(got) is str:
        shown = "it" if got in (expected, expected[:10]) else repr(got[:60])
        return Difference(Fault.VALUE, f"expected the date {expected}, got {shown} as text")
    if isinstance(expected, np.ndarray) and exact_array(expected) is None:
        expected = expected.tolist()
    if expected is None or isinstance(expected, (str, bytes)):
        if isinstance(got, (type(None), str, bytes)) and got == expected:
            return None
        shown = repr(got[:60]) if isinstance(got, str) else describe(got)
        return Difference(Fault.VALUE, f"expected {expected!r}, got {shown}")
    if isinstance(expected, _SETS):
        return _set_difference(got, expected, rtol, atol, nan_equal)
    parts = parts_of(expected)
    if parts is None:
        return _array_difference(got, expected, rtol, atol, nan_equal)
    if isinstance(expected, dict):
        if not isinstance(got, dict) or set(got) != set(expected):
            return _other_form(f"a dict with the keys {list(expected)}", got)
    elif not _is_sequence(got) or len(got) != len(expected):
        return _other_form(describe(expected), got)
    for key, part in parts.items():
        if found := difference(got[key], part, rtol, atol, nan_equal):
            place = f"under {key!r}" if isinstance(expected, dict) else f"in part {key + 1} of {len(got)}"
            return found.named(place, ", ")
    return None


def not_finite_array(got: Any, shape: tuple[int | None, ...]) -> Difference | None:
    """How `got` falls short of finite real numbers in this shape, in which None is any length."""
    array = as_numbers(got)
    if array is None or array.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, array.shape)):
        wanted = f"an array of shape {str(shape).replace('None', 'any')}" if shape else "a single number"
        return _other_form(wanted, got if array is None else array)
    if not np.isfinite(array).all():
        return Difference(Fault.NOT_FINITE, f"expected finite numbers, got {array[~np.isfinite(array)].flat[0]}")
    if array.dtype.kind == "c" and abs(array.imag).max(initial=0) > ATOL:
        return Difference(Fault.VALUE, "expected real numbers, got complex ones")
    return None


def right_entries(
    got: Any, expected: Any, rtol: float | None = None, atol: float | None = None, nan_equal: bool = False
) -> np.ndarray:
    """Which numbers of `got` are close enough to those of `expected`, which has the same shape.

    By default `rtol` follows the right value's dtype, and `atol` also shrinks with its size, so that 0 does not pass for
    1e-12. A count is a count: next to an integer, the default `rtol` never reaches its neighbours.
    """
    ours: Any = exact_array(expected)
    theirs: Any = exact_array(got)
    typed = expected[0] if isinstance(expected, list) and expected else expected
    dtype = getattr(typed, "dtype", ours.dtype)
    usual_rtol, usual_atol = _FOR_SHORT_FLOATS.get(dtype.itemsize * (dtype.kind == "f"), (RTOL, ATOL))
    rtol = usual_rtol if rtol is None else rtol
    is_count = rtol <= RTOL and (atol or 0) < 1 and _are_integers(ours)
    if is_count and _are_integers(theirs):
        return np.asarray(ours.astype(object) == theirs.astype(object))
    right: Any = as_numbers(ours)
    result: Any = as_numbers(theirs)
    with np.errstate(all="ignore"):
        size, finite = abs(right), np.isfinite(right)
        if atol is None:
            atol = usual_atol * min(1.0, size.max(initial=0, where=finite) or 1.0)
        # Past 2**53 a float cannot hold every integer.
        relative = np.where(size < 2.0**53, np.minimum(rtol * size, 0.25), 1e-12 * size) if is_count else rtol * size
        close = np.asarray((result == right) | (finite & (abs(result - right) <= atol + relative)))
        if nan_equal:
            close |= np.isnan(result) & np.isnan(right)
    for place in (
        np.flatnonzero(np.isinf(right) | np.isinf(result)) if "O" in ours.dtype.kind + theirs.dtype.kind else ()
    ):
        # An integer beyond the range of floats.
        one, other = theirs.item(place), ours.item(place)
        both = isinstance(one, int) and isinstance(other, int)
        close.flat[place] = abs(one - other) <= Decimal(atol) + Decimal(rtol) * abs(other) if both else one == other
    return close


def _other_form(wanted: str, got: Any) -> Difference:
    if got is None:
        return Difference(Fault.NO_RESULT, f"expected {wanted}, got None (is a `return` missing?)")
    return Difference(Fault.SHAPE, f"expected {wanted}, got {describe(got)}")


def _is_sequence(value: Any) -> bool:
    return isinstance(value, (tuple, list)) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _table_difference(got: Any, arranged: Arranged, rtol: float | None, atol: float | None) -> Difference | None:
    """Rows with names are matched by name, and others by their place. Missing values equal each other."""
    right = Rows.of(arranged.value)
    if right is None:
        raise TypeError(f"{describe(arranged.value)} has no rows, so `order` and `labels` do not apply")
    ours = Rows.of(got, like=right)
    if ours is None or (None in ours.columns) != (None in right.columns):
        return _other_form(describe(arranged.value), got)
    if ours.columns.keys() != right.columns.keys():
        return Difference(Fault.SHAPE, f"expected the columns {list(right.columns)}, got {list(ours.columns)}")
    if len(ours.labels) != len(right.labels):
        return Difference(Fault.SHAPE, f"expected {len(right.labels)} rows, got {len(ours.labels)}")
    given, by_label = ours, right.are_named if arranged.labels is None else arranged.labels
    free: list[list[int]] = []
    if by_label:
        places = {label: place for place, label in enumerate(ours.labels)}
        for label in (each for each in right.labels if each not in places):
            return Difference(Fault.VALUE, f"expected a row with the label {label!r}")
        ours = ours.taken([places[label] for label in right.labels])
    elif arranged.order is False:
        free = [list(range(len(right.labels)))]
    elif arranged.order is None and any(
        _column_difference(ours.columns[name], column, rtol, atol) for name, column in right.columns.items()
    ):
        free = right.ties()
    if free:
        ours, right = (each.in_any_order(list(right.columns), free) for each in (ours, right))
    for name, column in right.columns.items():
        if row_and_difference := _column_difference(ours.columns[name], column, rtol, atol):
            row, found = row_and_difference
            place = f"in row {right.labels[row]!r}" if by_label else f"in row {row}, counting from 0"
            if free:
                place = "with the rows sorted" if arranged.order is False else f"with ties sorted, {place}"
            return found.named(place if name is None else f"{place}, column {name!r}")
    if not by_label or arranged.order is False or given.labels == right.labels:
        return None
    ranking = [] if right.is_sorted_by_label else right.sorted_by()
    is_timed = any(isinstance(each, Date) for each in right.labels)
    # Rows that tie in a ranking may come in any order.
    if (set(ranking) & set(given.sorted_by())) or not (ranking or arranged.order or is_timed):
        return None
    row = next(row for row, label in enumerate(right.labels) if label != given.labels[row])
    labels = f"expected {right.labels[row]!r} in place {row}, got {given.labels[row]!r}"
    return Difference(Fault.VALUE, f"the rows are in another order: {labels}")


def _column_difference(
    got: Any, expected: Any, rtol: float | None, atol: float | None
) -> tuple[int, Difference] | None:
    ours, theirs = exact_array(expected), exact_array(got)
    are_numbers = ours is not None and theirs is not None and ours.shape == theirs.shape and ours.ndim == 1
    suspects = np.flatnonzero(~right_entries(got, expected, rtol, atol, True)) if are_numbers else range(len(expected))
    for row in suspects:
        if found := difference(got[row], expected[row], rtol, atol, nan_equal=True):
            return int(row), found
    return None


def _set_difference(got: Any, expected: Any, *terms: Any) -> Difference | None:
    """As plain data, a set is a list."""
    if not _is_sequence(got) or len(got) != len(expected):
        return _other_form(describe(expected), got)
    spare, wanted = [], set(expected)
    for member in got:
        try:
            wanted.remove(member)
        except (KeyError, TypeError):
            spare.append(member)
    for member in sorted(wanted, key=repr):
        index = next((i for i, each in enumerate(spare) if not difference(each, member, *terms)), None)
        if index is None:
            shown = member.item() if isinstance(member, np.generic) else member
            return Difference(Fault.VALUE, f"expected a set that holds {shown!r}")
        del spare[index]
    return None


def _are_integers(array: np.ndarray) -> bool:
    if array.dtype.kind == "O":
        return all(isinstance(each, numbers.Integral) for each in array.flat)
    return array.dtype.kind in "iu"


def _array_difference(got: Any, expected: Any, *terms: Any) -> Difference | None:
    ours, theirs = exact_array(expected), exact_array(got)
    if ours is None:
        raise TypeError(f"{describe(expected)} cannot be compared; give numbers, text, or containers of them")
    if theirs is None or theirs.shape != ours.shape:
        return _other_form(describe(ours), got if theirs is None else theirs)
    # Most right answers are exactly right, and that is quick to see.
    if theirs.dtype == ours.dtype and (theirs == ours).all():
        return None
    close = right_entries(theirs, expected, *terms)
    if close.all():
        return None
    index = np.unravel_index(close.argmin(), close.shape)
    place = f" at {[int(i) for i in index]}" if index else ""
    fault = Fault.VALUE if cmath.isfinite(nearest_float(theirs[index])) else Fault.NOT_FINITE
    if ours.dtype.kind == "b":
        shown = bool(theirs[index]) if theirs[index] in (0, 1) else _with_digits(theirs[index], 15)
        return Difference(fault, f"expected {ours[index]}{place}, got {shown}")
    for digits in (30,) if _are_integers(ours) and _are_integers(theirs) else (6, 15, 30):
        right, wrong = (_with_digits(each[index], digits) for each in (ours, theirs))
        if right != wrong or right == "nan":
            break
    later = ", which differs in a later digit" if right == wrong != "nan" else ""
    return Difference(fault, f"expected {right}{place}, got {wrong}{later}")


def _with_digits(number: Any, digits: int) -> str:
    if isinstance(number, numbers.Integral) and (digits > 15 or math.isinf(abs(nearest_float(number)))):
        return f"{Decimal(int(number)):.{digits}g}"
    return f"{nearest_float(number):.{digits}g}"
