"""Plain data as bytes. Decoding builds only numbers, text, containers and arrays, so a reply can run no code."""

import math
import numbers
from collections import deque
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import msgpack
import numpy as np

from chalkgrad.selfcheck.tables import is_from_pandas, is_table, pandas_table, plain_table, table_parts, without_pandas

MAX_BYTES = 8 * 2**20
MAX_DEPTH = 100
_DTYPES = {name: np.dtype(name) for name in ("bool", "int64", "float32", "float64", "complex128")}
_WIRE_DTYPE = {"b": "bool", "i": "int64", "u": "int64", "f": "float64", "c": "complex128"}
_SCALARS = frozenset({type(None), bool, int, float, str, bytes})


class NotPlainData(ValueError):
    """A value cannot cross the boundary, or some bytes are no encoding of one."""


def encode(value: Any, *, generators: bool = True) -> bytes:
    try:
        data: bytes = msgpack.packb(_flatten(value, 0, generators), unicode_errors="replace")
    except OverflowError as error:
        raise NotPlainData("a number that is too large for a float") from error
    if len(data) > MAX_BYTES:
        raise NotPlainData(f"more than the limit of {MAX_BYTES // 2**20} MB")
    return data


def decode(data: bytes, *, generators: bool = False) -> Any:
    """The value in `data`. With `generators` it is for an answer, and may hold random generators and pandas objects."""
    if len(data) > MAX_BYTES:
        raise NotPlainData(f"more than the limit of {MAX_BYTES // 2**20} MB")
    try:
        return _restore(msgpack.unpackb(data), 0, generators)
    except (ValueError, TypeError, LookupError, OverflowError, ImportError) as error:
        raise NotPlainData("bytes that encode no value") from error


def _flatten(value: Any, depth: int, generators: bool) -> Any:
    if depth > MAX_DEPTH:
        raise NotPlainData(f"a value nested more than {MAX_DEPTH} deep")
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        return ["integer", hex(value)]
    if type(value) in _SCALARS:
        return value
    if isinstance(value, float):
        return float(value)
    if isinstance(value, np.ndarray) and value.dtype.kind in _WIRE_DTYPE:
        dtype = "float32" if value.dtype.char == "f" else _WIRE_DTYPE[value.dtype.kind]
        return ["array", dtype, value.shape, np.asarray(value, _DTYPES[dtype]).tobytes()]
    if isinstance(value, (tuple, list, range, deque, set, frozenset)):
        if len(value) > MAX_BYTES:
            raise NotPlainData(f"more than the limit of {MAX_BYTES // 2**20} MB")
        parts = [_flatten(part, depth + 1, generators) for part in value]
        return ["tuple" if isinstance(value, tuple) else "list", *parts]

    def inner(part: Any) -> Any:
        return _flatten(part, depth + 1, generators)

    if isinstance(value, np.ndarray):
        return inner(value.tolist())
    if isinstance(value, Mapping):
        # A set would arrive as a list, which cannot be a key.
        keys = (tuple(key) if isinstance(key, (frozenset, range)) else key for key in value)
        return ["dict", *(inner(part) for pair in zip(keys, value.values(), strict=True) for part in pair)]
    if isinstance(value, np.random.Generator) and generators:
        return ["generator", inner(value.bit_generator.state)]
    if isinstance(value, np.bool_):
        return bool(value)
    if isinstance(value, numbers.Integral):
        return inner(int(value))
    if isinstance(value, (numbers.Real, Decimal)):
        return float(value)
    if isinstance(value, numbers.Complex):
        return inner(np.asarray(value))
    if isinstance(value, str):
        return "".join(value)
    if is_from_pandas(value):
        return ["table", *map(inner, table_parts(value))] if is_table(value) else inner(without_pandas(value))
    raise NotPlainData(f"a value of type {type(value).__name__}, which is not made of numbers, arrays and lists")


def _restore(item: Any, depth: int, generators: bool) -> Any:
    if depth > MAX_DEPTH:
        raise ValueError("too deep")
    if type(item) in _SCALARS:
        return item
    if type(item) is not list:
        raise ValueError("not a tagged list")
    tag = item[0]
    if tag == "array":
        _, dtype, shape, data = item
        if len(shape) > 64 or any(type(length) is not int or length < 0 for length in shape):
            raise ValueError("bad shape")
        # An empty array could claim any other length, and a sum over it would allocate that much.
        if not data and math.prod(filter(None, shape)) > MAX_BYTES:
            raise ValueError("bad shape")
        return np.frombuffer(data, _DTYPES[dtype]).reshape(shape).copy()
    if tag == "integer":
        return int(item[1], 16)
    parts = [_restore(part, depth + 1, generators) for part in item[1:]]
    if tag == "list":
        return parts
    if tag == "tuple":
        return tuple(parts)
    if tag == "dict":
        return dict(zip(parts[::2], parts[1::2], strict=True))
    if tag == "table":
        return pandas_table(*parts) if generators else plain_table(*parts)
    if tag == "generator" and generators:
        rng = np.random.default_rng(0)
        rng.bit_generator.state = parts[0]
        return rng
    raise ValueError("unknown tag")
