"""Small pieces of wording that the notebook's checks and the marker share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from chalkgrad.core.tables import Labelled
from chalkgrad.core.values import exact_array


def describe(value: Any) -> str:
    """A few words on what kind of thing `value` is."""
    if value is None:
        return "None"
    if isinstance(value, Labelled):
        return (
            f"a table with the columns {cut(str(list(value)), 80)}" if value.is_frame else f"a series of {len(value)}"
        )
    if isinstance(value, np.ndarray) and value.ndim:
        return f"an array of shape {value.shape}"
    if isinstance(value, (tuple, list, set, frozenset)):
        return f"a {type(value).__name__} of {len(value)}"
    return f"a value of type {type(value).__name__}" if exact_array(value) is None else "a single number"


def wrong_form(result: Any) -> str:
    return f"the result does not have the form that the stub describes (got {describe(result)})"


def in_words(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 3]}..."
