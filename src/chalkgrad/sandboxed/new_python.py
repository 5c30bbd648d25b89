"""Functions for sums and loops that the standard library has gained since Python 3.11. A student's own may have them."""

import itertools
import math
import typing
from collections.abc import Iterable, Iterator
from typing import Any


def _batched(iterable: Iterable[Any], n: int, *, strict: bool = False) -> Iterator[tuple[Any, ...]]:
    if n < 1:
        raise ValueError("n must be at least one")
    items = iter(iterable)
    while batch := tuple(itertools.islice(items, n)):
        if strict and len(batch) < n:
            raise ValueError("batched(): incomplete batch")
        yield batch


def add_functions() -> None:
    vars(itertools).setdefault("batched", _batched)
    vars(math).setdefault("sumprod", lambda p, q: sum(a * b for a, b in zip(p, q, strict=True)))
    vars(math).setdefault("fma", lambda x, y, z: float(x) * y + z)
    vars(typing).setdefault("override", lambda method: method)
