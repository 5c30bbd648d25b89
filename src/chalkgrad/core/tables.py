"""pandas objects as plain data. pandas itself is loaded only to give an answer a table."""

from __future__ import annotations

import math
import sys
from typing import Any

import numpy as np


class Labelled(dict):  # type: ignore[type-arg]
    """A Series by its labels, or a DataFrame by its columns. Where an array is due, it is one."""

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.array([np.asarray(part) for part in self.values()], dtype).T


def is_from_pandas(value: Any) -> bool:
    return "pandas" in sys.modules and any(str(each.__module__).startswith("pandas") for each in type(value).__mro__)


def is_table(value: Any) -> bool:
    return is_from_pandas(value) and hasattr(value, "iloc")


def table_parts(table: Any) -> list[Any]:
    """The labels along each axis, and then a Series' entries or a DataFrame's columns."""
    columns = [table] if table.ndim == 1 else [table.iloc[:, index] for index in range(table.shape[1])]
    return [
        [without_pandas(axis, as_list=True) for axis in table.axes],
        [without_pandas(each.array) for each in columns],
    ]


def plain_table(axes: list[list[Any]], columns: list[Any]) -> Any:
    """Labels that only count from 0, or that repeat, say nothing that the order does not."""

    def by_label(labels: list[Any], parts: Any) -> Any:
        is_telling = labels != list(range(len(labels))) and len(set(labels)) == len(labels)
        return Labelled(zip(labels, parts)) if is_telling else parts  # noqa: B905

    plain_columns = [by_label(axes[0], column) for column in columns]
    if len(axes) == 1:
        return plain_columns[0]
    if all(isinstance(column, np.ndarray) for column in plain_columns) and axes[1] == list(range(len(columns))):
        return np.array(plain_columns).T
    return by_label(axes[1], plain_columns)


def without_pandas(value: Any, as_list: bool = False) -> Any:
    """What is missing becomes NaN, and a date or a category's name text. Anything not from pandas stays as it is."""
    if not is_from_pandas(value):
        return value
    if is_table(value):
        return plain_table(*table_parts(value))
    if not hasattr(value, "tolist"):
        return math.nan if type(value).__name__ in ("NAType", "NaTType") else str(value)
    entries = [without_pandas(each) for each in value.tolist()]
    are_numbers = all(isinstance(each, (int, float, complex, np.number, np.bool_)) for each in entries)
    return np.array(entries) if are_numbers and not as_list else entries


def pandas_table(axes: list[list[Any]], columns: list[Any]) -> Any:
    import pandas as pd

    # Only a RangeIndex tells pandas that the rows have no labels.
    rows = pd.RangeIndex(len(axes[0])) if axes[0] == list(range(len(axes[0]))) else pd.Index(axes[0])
    if len(axes) == 1:
        return pd.Series(columns[0], rows)
    return pd.DataFrame(dict(enumerate(columns)), rows).set_axis(pd.Index(axes[1]), axis=1)
