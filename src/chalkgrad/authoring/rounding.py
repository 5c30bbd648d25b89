"""Telling whether a further case rests on rounding, so that a right answer could fail it on another machine."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator
from typing import Any
from unittest import mock

import numpy as np

from chalkgrad.authoring.demands import scaled
from chalkgrad.core.compare import difference
from chalkgrad.core.trial import Miss, Trial
from chalkgrad.core.values import flatten, mapped, restore

_LAST_DIGIT = 2.0**-52
_SHIFTS = (2, -3, 14, -23, 62)
# Unlike arithmetic and square roots, these differ in their last digit from one library to the next.
_INEXACT = ("exp", "expm1", "log", "log1p", "log2", "log10", "sin", "cos", "tan", "sinh", "cosh", "tanh")


def rests_on_rounding(case: dict[str, Any], attempt: Callable[[dict[str, Any]], Trial]) -> bool:
    """`attempt` tries a right answer. Here the last digits of its arguments, and of elementary functions, are moved."""
    rng = np.random.default_rng(0)
    for shift in _SHIFTS:
        scale = functools.partial(scaled, factor=1 + shift * _LAST_DIGIT)
        moved = {"arguments": flatten(mapped(restore(case["arguments"], for_an_answer=True), scale))}
        with _other_library(rng):
            if any(map(_is_noise, attempt(case | moved).misses)):
                return True
    return False


@contextlib.contextmanager
def _other_library(rng: np.random.Generator) -> Iterator[None]:
    def inexact(function: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *args, **kwargs: scaled(function(*args, **kwargs), 1 + _LAST_DIGIT * int(rng.integers(-1, 2)))

    def patched(module: Any) -> Any:
        functions: dict[str, Any] = {name: inexact(getattr(module, name)) for name in _INEXACT}
        return mock.patch.multiple(module, **functions)

    with patched(np), patched(math):
        yield


def _is_noise(miss: Miss) -> bool:
    """A jump means that the case sits on a boundary by design, and a last digit that it asks for an exact copy."""
    if miss.comparison is None:
        return False
    got, expected = miss.comparison[:2]
    return bool(difference(got, expected, 1e-12, 1e-15)) and not difference(got, expected, 1e-2, 1e-6)
