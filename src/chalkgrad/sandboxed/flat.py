"""A row of arrays and single values as bytes, in a third of the time that `codec` takes to look for anything else.

Most calls to a stand-in and most of its results are such rows, and an optimiser sends thousands.
"""

from collections.abc import Iterable
from typing import Any

import msgpack
import numpy as np

from chalkgrad.core.values import MAX_BYTES

_DTYPES = tuple(map(np.dtype, ("float64", "int64", "bool", "float32")))
_NUMBERS = {dtype: number for number, dtype in enumerate(_DTYPES)}
_SINGLES = frozenset({float, int, bool, str, type(None)})
_pack = msgpack.Packer().pack


def encode(values: Iterable[Any], as_arguments: bool = False) -> bytes | None:
    """None if one is of another kind. A numpy float becomes Python's, or among arguments an array with no axes."""
    row = []
    try:
        for value in values:
            if type(value) is np.ndarray:
                value = _NUMBERS[value.dtype], value.shape, value.tobytes()
            elif type(value) is np.float64:
                value = (0, (), value.tobytes()) if as_arguments else float(value)
            elif type(value) not in _SINGLES:
                return None
            row.append(value)
        data: bytes = _pack(row)
    except (KeyError, OverflowError, ValueError):
        return None
    return data if len(data) <= MAX_BYTES else None


def decode(data: bytes) -> list[Any]:
    """Bytes that are no such row raise one of the usual errors, or give msgpack's own plain values."""
    row: list[Any] = msgpack.unpackb(data)
    for place, value in enumerate(row):
        if type(value) is list:
            # With no buffer, numpy would hand over memory that the process had used before.
            number, shape, numbers = value
            row[place] = np.ndarray(shape, _DTYPES[number], bytearray(numbers))
    return row
