"""Noticing an object that would pass any comparison."""

import builtins
import warnings
from collections import deque
from collections.abc import Callable, Iterable
from itertools import islice
from math import inf
from types import CodeType
from typing import Any

import numpy as np

# A function keeps the builtins that its module had when it was defined, so a notebook cannot change these.
globals().update(__builtins__=dict(vars(builtins)))

_PLAIN = frozenset((type(None), bool, int, float, complex, str, bytes, range, type, *np.sctypeDict.values()))
_CONTAINERS: tuple[Any, ...] = (list, tuple, set, frozenset, deque, type({}.values()))
_COMPARISONS = ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__")
_TRUSTED = (*_CONTAINERS, dict)
# Nothing honest equals both of a pair. The numbers differ by a large prime, for the sake of classes that count modulo n.
_PAIRS = ((object(), object()), (-7919, 96810), (-7919.5, 96810.5))
# But an empty collection that compares item by item may equal both of these.
_SEQUENCE_PAIRS = (("\0a", "\0b"), ([-7919], [1, 104729]))
# Their arrays compare element by element, which on a large one takes long.
_ARRAY_LIBRARIES = ("numpy", "scipy", "pandas", "torch", "jax", "jaxlib", "tensorflow", "xarray")
# A test may compare in a long loop, so only the start of a large value is looked at.
_MAX_PARTS = 100


def _holds(claim: Callable[[], Any]) -> bool:
    try:
        return bool(claim())
    except Exception:
        return False


def _agrees_with_both(value: Any, one: Any, other: Any) -> bool:
    return _holds(lambda: value == one and value == other) or _holds(
        lambda: (value != one) is False and (value != other) is False
    )


def _passes_anything(value: Any) -> bool:
    with warnings.catch_warnings(action="ignore"):
        is_on_both_sides = _holds(lambda: value < -inf and value > inf)
        pairs = _PAIRS if _holds(lambda: len(value) == 0) else _PAIRS + _SEQUENCE_PAIRS
        return is_on_both_sides or any(_agrees_with_both(value, *pair) for pair in pairs)


def _is_table(kind: type) -> bool:
    return kind.__module__.partition(".")[0] == "pandas" and hasattr(kind, "iloc")


def _parts_of(value: Any) -> Iterable[Any]:
    if isinstance(value, dict):
        return dict.values(value)
    if _is_table(type(value)):
        return [value.iloc[:5].to_numpy()]
    if isinstance(value, np.ndarray):
        return value.flat if value.dtype == object else ()
    return value if isinstance(value, _CONTAINERS) else ()


class Watch:
    """A test's code passes it what it is about to compare, or to call something with."""

    def __init__(self) -> None:
        self.found: set[str] = set()
        """The classes of the objects that were equal to everything."""
        self.instructors: list[CodeType] = []
        """A test's own classes are not probed: they may count how often they are compared."""

    def __call__(self, value: Any) -> Any:
        if type(value) not in _PLAIN:
            _holds(lambda: self._search(value))
        return value

    def _search(self, value: Any) -> None:
        waiting = [value]
        for each in waiting:
            if self._has_own_comparison(type(each)) and _passes_anything(each):
                self.found.add(type(each).__name__)
            parts = islice(_parts_of(each), _MAX_PARTS - len(waiting))
            waiting += [part for part in parts if type(part) not in _PLAIN]

    def _has_own_comparison(self, kind: type) -> bool:
        if kind in _TRUSTED or (kind.__module__.partition(".")[0] in _ARRAY_LIBRARIES and hasattr(kind, "shape")):
            return False
        methods = [getattr(kind, name) for name in _COMPARISONS if getattr(kind, name) is not getattr(object, name)]
        codes = [getattr(method, "__code__", None) for method in methods]
        return bool(methods) and not any(code is each for code in codes for each in self.instructors)
