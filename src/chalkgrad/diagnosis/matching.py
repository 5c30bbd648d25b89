"""Whether an answer behaves as a catalogued mistake does. The notebook's checks and the marker both ask here."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from chalkgrad.core.compare import difference
from chalkgrad.core.trial import Outcome
from chalkgrad.core.values import all_numbers, real_array

_LISTED_IN_FULL = 12


def alike(ours: Outcome, known: Outcome, rtol: float) -> bool:
    if ours.raised != known.raised or ours.changed != known.changed:
        return False
    if ours.raised:
        return _gist(ours.value) == _gist(known.value)
    return difference(ours.value, known.value, rtol, rtol * 1e-3, nan_equal=True) is None


def _gist(error: Any) -> list[str]:
    """An error's message, whichever operand came first and wherever the recursion ran out."""
    return sorted(re.findall(r"\w+", re.sub(r"(?<=depth exceeded).*", "", str(error))))


def is_near(ours: Any, known: Any, right: Any, share: float) -> bool:
    """Whether a result is the mistake's, but for this share of the mistake's own error."""
    first, second, due = all_numbers(ours), all_numbers(known), all_numbers(right)
    if len(first) != len(second) or not np.isfinite(second).all():
        return False
    error = abs(second - due).max(initial=0) if len(second) == len(due) else abs(second).max(initial=0) * share
    if not error:
        # The mistake's fault, if it shows here, is in its text or its form.
        return not difference(ours, known)
    return bool(abs(first - second).max() <= share * error)


def is_telling(value: Any) -> bool:
    """Whether agreeing on this result is more than chance. NaN, 0 or 0.5 could come from anything."""
    if isinstance(value, (list, tuple, dict)):
        return any(map(is_telling, value.values() if isinstance(value, dict) else value))
    if not isinstance(value, (float, np.ndarray)) or np.iscomplexobj(value):
        return False
    finite = np.asarray(value, float)[np.isfinite(value)]
    is_pattern = np.size(value) >= 8 and len(np.unique(finite)) > 1 and finite.size == np.size(value)
    return is_pattern or bool((abs(finite - finite.round(1)) > 1e-6).any())


def in_brief(outcomes: list[Outcome]) -> list[Outcome]:
    """Short enough to record, and rounded so as to be the same on every machine."""
    return [each._replace(value=_brief(each.value)) for each in outcomes]


def _brief(value: Any) -> Any:
    array = real_array(value)
    if array is not None and array.size > _LISTED_IN_FULL:
        # Sums with uneven weights change with any entry.
        weights = 2 + np.sin(np.outer([1, 2, 3], np.arange(1, array.size + 1)))
        return [str(array.shape), *map(_brief, (weights @ array.ravel()).tolist())]
    if isinstance(value, np.ndarray):
        return _brief(value.tolist())
    if isinstance(value, (tuple, list)):
        return [_brief(part) for part in value]
    if isinstance(value, dict):
        return {str(key): _brief(part) for key, part in value.items()}
    if isinstance(value, float):
        return float(f"{round(value, 11):.8g}") + 0.0
    return value if value is None or isinstance(value, (int, str)) else type(value).__name__


def advice_for(outcomes: list[Outcome], mistakes: list[dict[str, Any]]) -> list[str]:
    """That of each recorded mistake which has these outcomes."""
    ours = in_brief(outcomes)
    return [
        each["advice"]
        for each in mistakes
        if len(each["outcomes"]) == len(ours)
        and all(alike(one, Outcome(*known), 1e-5) for one, known in zip(ours, each["outcomes"]))
    ]
