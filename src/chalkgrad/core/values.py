"""Plain data: numbers, text, arrays, and containers of them. A result is made plain before anything judges it.

`flatten` gives tagged lists, which msgpack or JSON can hold. `restore` builds only plain data from them, so what a
student's process sends can run no code.
"""

from __future__ import annotations

import datetime
import math
import numbers
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from enum import IntEnum
from typing import Any

import numpy as np

from chalkgrad.core.tables import (
    Column,
    Date,
    Labelled,
    is_from_pandas,
    is_table,
    pandas_table,
    plain_table,
    table_parts,
    without_pandas,
)
from chalkgrad.core.tensors import TENSOR_LIBRARIES, as_tensor, tensor_library, tensor_parts

MAX_BYTES = 8 * 2**20
MAX_DEPTH = 100
_DTYPES = {name: np.dtype(name) for name in ("bool", "int64", "float16", "float32", "float64", "complex128")}
# By dtype's letter for the short floats, and otherwise by its kind.
_SHORT_FLOATS = {"e": "float16", "f": "float32"}
_WIDEST = {"b": "bool", "i": "int64", "u": "int64", "f": "float64", "c": "complex128"}
_NAMES = {dtype: name for name, dtype in _DTYPES.items()}
# Only for numbers that int64 cannot hold, so it is not among the names.
_DTYPES["uint64"] = np.dtype("uint64")
_SCALARS = frozenset({type(None), bool, int, float, str, bytes})
_AS_THEY_ARE = _SCALARS - {int}
_COLLECTIONS = (tuple, list, range, deque, set, frozenset)

ResultPath = tuple[Any, ...]
"""The keys that lead to one part of a result."""


class NotPlainData(ValueError):
    """A value is not plain data, or some bytes are no encoding of any."""


class Receiver(IntEnum):
    """Who gets a value. Each gets as the library's own what those before it do, and more."""

    ENGINE = 0
    GRADER = 1
    """Tensors."""
    ANSWER = 2
    """Tables, dates and random generators."""


class Arranged:
    """A right value, with the author's word on whether the order and the labels of its rows count."""

    def __init__(self, value: Any, order: bool | None, labels: bool | None) -> None:
        self.value, self.order, self.labels = value, order, labels


def arranged(value: Any, order: bool | None, labels: bool | None) -> Any:
    return value if order is None and labels is None else Arranged(value, order, labels)


class ShortFloat(float):
    """A number that was a float32 or a float16, and so has few digits that mean anything."""

    dtype: Any


def plain(value: Any) -> Any:
    """`value` as the graders get it."""
    return restore(flatten(value, generators=False))


def comparable(value: Any) -> Any:
    """A grader's own value, with the tensors, tables and dates in it made plain."""

    def convert(part: Any) -> Any:
        if type(part) is np.ndarray:
            return mapped(_simpler(part), convert) if _holds_dates(part) else part
        is_foreign = tensor_library(part) or is_from_pandas(part) or isinstance(part, (datetime.date, np.datetime64))
        return plain(part) if is_foreign else part

    return value if type(value) is float else mapped(value, convert, alters_keys=True)


def _holds_dates(array: np.ndarray) -> bool:
    kind = array.dtype.kind
    return kind == "M" or (kind == "O" and any(isinstance(each, datetime.date) for each in array.flat))


def flatten(value: Any, generators: bool = True, depth: int = 0) -> Any:
    """A random generator may be an argument, but is no result."""
    if depth > MAX_DEPTH:
        raise NotPlainData(f"a value nested more than {MAX_DEPTH} deep")
    # The commonest come first: an optimiser that calls a stand-in sends them thousands of times.
    if type(value) is np.ndarray and value.dtype in _NAMES:
        return ["array", _NAMES[value.dtype], value.shape, value.tobytes()]
    if isinstance(value, _COLLECTIONS):
        if len(value) > MAX_BYTES:
            raise NotPlainData(f"more than the limit of {MAX_BYTES // 2**20} MB")
        parts = [part if type(part) in _AS_THEY_ARE else flatten(part, generators, depth + 1) for part in value]
        return ["tuple" if isinstance(value, tuple) else "list", *parts]
    if type(value) is dict and not value:
        return ["dict"]
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        return ["integer", hex(value)]
    if type(value) in _SCALARS:
        return value
    if isinstance(value, (ShortFloat, np.float32, np.float16)):
        return ["short", value.dtype.name, float(value)]
    if isinstance(value, float):
        return float(value)
    if isinstance(value, np.ndarray) and value.dtype.kind in _WIDEST:
        dtype = _SHORT_FLOATS.get(value.dtype.char) or _WIDEST[value.dtype.kind]
        if value.dtype.kind == "u" and int(np.asarray(value).max(initial=0)) >= 2**63:
            dtype = "uint64"
        array = ["array", dtype, value.shape, np.asarray(value, _DTYPES[dtype]).tobytes()]
        return ["column", array] if type(value) is Column else array
    if isinstance(value, Mapping):
        # A set would arrive as a list, which cannot be a key.
        pairs = ((tuple(key) if isinstance(key, (frozenset, range)) else key, part) for key, part in value.items())
        found = ["dict", *(flatten(each, generators, depth + 1) for pair in pairs for each in pair)]
        return ["labelled", found, value.is_frame, value.has_named_rows] if isinstance(value, Labelled) else found
    if isinstance(value, Date):
        return ["date", "".join(value)]
    if isinstance(value, Arranged):
        return ["arranged", flatten(value.value, generators, depth + 1), value.order, value.labels]
    if tensor_library(value):
        return ["tensor", *map(flatten, tensor_parts(value))]
    if isinstance(value, np.random.Generator) and generators:
        return ["generator", flatten(value.bit_generator.state)]
    if is_table(value):
        return ["table", *(flatten(part, generators, depth + 1) for part in table_parts(value))]
    try:
        return flatten(_simpler(value), generators, depth + 1)
    except OverflowError as error:
        raise NotPlainData("a number that is too large for a float") from error


def _simpler(value: Any) -> Any:
    """The same in Python's or numpy's own types. Another library gets its line here."""
    if isinstance(value, (np.ndarray, np.bool_, np.datetime64)):
        return (value.astype("datetime64[us]") if value.dtype.kind == "M" else value).tolist()
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, (numbers.Real, Decimal)):
        return float(value)
    if isinstance(value, str):
        return "".join(value)
    if is_from_pandas(value):
        return without_pandas(value)
    if isinstance(value, datetime.date):
        return Date.of(value)
    if isinstance(value, numbers.Complex) or hasattr(type(value), "__array__"):
        try:
            return np.asarray(value)
        except Exception as error:
            raise NotPlainData(f"a value of type {type(value).__name__} that gives no array ({error})") from error
    raise NotPlainData(f"a value of type {type(value).__name__}, which is not made of numbers, arrays and lists")


def restore(item: Any, receiver: Receiver = Receiver.ENGINE, depth: int = 0) -> Any:
    """A malformed `item` raises one of the usual errors."""
    if type(item) in _SCALARS:
        return item
    if type(item) is not list or depth > MAX_DEPTH:
        raise ValueError("not a tagged list, or too deep")
    tag = item[0]
    if tag == "array":
        _, dtype, shape, data = item
        for length in shape:
            if type(length) is not int or length < 0:
                raise ValueError("bad shape")
        # An empty array could claim any other length, and a sum over it would allocate that much.
        if len(shape) > 64 or (not data and math.prod(filter(None, shape)) > MAX_BYTES):
            raise ValueError("bad shape")
        return np.frombuffer(data, _DTYPES[dtype]).reshape(shape).copy()
    if tag in ("list", "tuple"):
        parts = [part if type(part) in _SCALARS else restore(part, receiver, depth + 1) for part in item[1:]]
        return parts if tag == "list" else tuple(parts)
    return _restore_other(item, receiver, depth)


def _restore_other(item: list[Any], receiver: Receiver, depth: int) -> Any:
    tag, for_an_answer = item[0], receiver is Receiver.ANSWER
    if tag == "integer":
        return int(item[1], 16)
    if tag == "short" and item[1] in _SHORT_FLOATS.values():
        number = ShortFloat(item[2])
        number.dtype = _DTYPES[item[1]]
        return number.dtype.type(number) if for_an_answer else number
    if tag == "table":
        return (pandas_table if for_an_answer else plain_table)(*(restore(part, depth=depth + 1) for part in item[1:]))
    parts = [restore(part, receiver, depth + 1) for part in item[1:]]
    if tag == "dict" and len(parts) % 2 == 0:
        return dict(zip(parts[::2], parts[1::2]))
    if tag == "labelled":
        return Labelled.of(*parts)
    if tag == "column":
        return np.asarray(parts[0], parts[0].dtype).view(Column)
    if tag == "date":
        return datetime.datetime.fromisoformat(parts[0]) if for_an_answer else Date(parts[0])
    if tag == "arranged":
        return Arranged(*parts)
    if tag == "tensor" and parts[0] in TENSOR_LIBRARIES and isinstance(parts[-1], np.ndarray):
        return as_tensor(*parts) if for_an_answer or (receiver and parts[0] in sys.modules) else parts[-1]
    if tag == "generator" and for_an_answer:
        rng = np.random.default_rng(0)
        rng.bit_generator.state = parts[0]
        return rng
    raise ValueError("unknown tag")


def exact_array(value: Any) -> np.ndarray | None:
    """`value` as an array that has lost no digit, or None if it is ragged or holds anything but numbers."""
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, RuntimeError):
        return None
    if array.dtype.kind == "O":
        return array if all(isinstance(each, (numbers.Number, np.bool_)) for each in array.flat) else None
    if array.dtype.kind == "f" and isinstance(value, (list, tuple)) and (abs(array) >= 2.0**63).any():
        # numpy makes floats of a list whose integers fit no one type.
        return np.array(value, dtype=object)
    return array if array.dtype.kind in "biufc" else None


def nearest_float(number: Any) -> float | complex:
    try:
        return complex(number) if isinstance(number, (complex, np.complexfloating)) else float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def as_numbers(value: Any) -> np.ndarray | None:
    """`value` as an array of floats or complex numbers, or None if it is ragged or holds anything else."""
    array = exact_array(value)
    if array is None or array.dtype.kind == "c":
        return array
    if array.dtype.kind == "O":
        return np.array([nearest_float(each) for each in array.flat]).reshape(array.shape)
    return array.astype(float)


def real_array(value: Any) -> np.ndarray | None:
    array = as_numbers(value)
    return None if array is None or array.dtype.kind == "c" else array


def all_numbers(value: Any) -> np.ndarray:
    """All the real numbers in a result, in one row."""
    if isinstance(value, (tuple, list, dict)):
        return np.concatenate([np.empty(0), *map(all_numbers, _members(value).values())])
    array = real_array(value)
    return np.empty(0) if array is None else array.ravel()


def _members(value: Any) -> dict[Any, Any]:
    return dict(enumerate(value)) if isinstance(value, (tuple, list)) else value if isinstance(value, dict) else {}


def parts_of(value: Any) -> dict[Any, Any] | None:
    """The members of a result that is not one array, by their place or key."""
    has_parts = isinstance(value, (dict, tuple)) or (isinstance(value, list) and exact_array(value) is None)
    return _members(value) if has_parts else None


def part_at(value: Any, path: ResultPath) -> Any:
    """None if there is no such part."""
    for key in path:
        value = _members(value).get(key)
    return value


def parts_by_path(value: Any, depth: int = 3) -> Iterator[tuple[ResultPath, Any]]:
    """`value` and its members, each after the keys that lead to it."""
    yield (), value
    for key, member in _members(value).items() if depth else ():
        yield from (((key, *path), part) for path, part in parts_by_path(member, depth - 1))


def mapped(value: Any, alter: Callable[[Any], Any], alters_keys: bool = False) -> Any:
    """New containers, with all else in them altered."""
    if type(value) in (list, tuple, set, frozenset, deque):
        return type(value)([mapped(part, alter, alters_keys) for part in value])
    if type(value) is dict:
        return {
            mapped(key, alter) if alters_keys else key: mapped(part, alter, alters_keys) for key, part in value.items()
        }
    return alter(value)
