"""pandas objects as plain data and back. pandas itself is loaded only to give an answer a table."""

from __future__ import annotations

import contextlib
import datetime
import math
import sys
from typing import Any

import numpy as np


class Date(str):
    """A date or a time, as text that remembers having been one."""

    @classmethod
    def of(cls, moment: datetime.date) -> Date:
        return cls(moment if isinstance(moment, datetime.datetime) else f"{moment} 00:00:00")


class Column(np.ndarray):
    """The numbers of a Series with no labels. NaN in it is a missing value, and equals another."""


class Labelled(dict):  # type: ignore[type-arg]
    """A Series by its labels, or a DataFrame by its columns. Where an array is due, it is one."""

    is_frame = False
    has_named_rows = False
    """As after `groupby` or `set_index`. Otherwise its labels are what is left of the rows' numbers."""

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.array([np.asarray(part) for part in self.values()], dtype).T

    @classmethod
    def of(cls, pairs: Any, is_frame: bool, has_named_rows: bool) -> Labelled:
        made = cls(pairs)
        made.is_frame, made.has_named_rows = is_frame, has_named_rows
        return made


def is_from_pandas(value: Any) -> bool:
    return "pandas" in sys.modules and any(str(each.__module__).startswith("pandas") for each in type(value).__mro__)


def is_table(value: Any) -> bool:
    return is_from_pandas(value) and hasattr(value, "iloc")


def without_pandas(value: Any) -> Any:
    """For anything of pandas's but a table. What is missing becomes NaN among numbers, and otherwise None."""
    if not hasattr(value, "tolist"):
        if type(value).__name__ in ("NAType", "NaTType"):
            return math.nan
        return Date.of(value) if isinstance(value, datetime.date) else str(value)
    entries = [without_pandas(each) if is_from_pandas(each) else each for each in value.tolist()]
    if all(isinstance(each, (int, float, complex, np.number, np.bool_)) for each in entries):
        return np.array(entries, np.float32 if str(value.dtype).lower() == "float32" else None)
    return [None if isinstance(each, float) and math.isnan(each) else each for each in entries]


def table_parts(table: Any) -> list[Any]:
    """The levels of the labels along each axis, and then a Series' entries or a DataFrame's columns."""

    def part(values: Any) -> list[Any]:
        is_category = str(values.dtype) == "category"
        categories = [part(values.dtype.categories), values.dtype.ordered] if is_category else None
        entries = np.asarray(values.array.codes) if is_category else without_pandas(values.array)
        return [values.name, str(values.dtype), entries, categories]

    columns = [table] if table.ndim == 1 else [table.iloc[:, index] for index in range(table.shape[1])]
    axes = [[part(axis.get_level_values(level)) for level in range(axis.nlevels)] for axis in table.axes]
    return [axes, [part(each) for each in columns]]


def _entries(part: list[Any]) -> Any:
    _, _, entries, categories = part
    if categories is None:
        return entries
    names = _entries(categories[0])
    return (
        names[entries]
        if isinstance(names, np.ndarray) and (entries >= 0).all()
        else [[*names, None][each] for each in entries]
    )


def _labels(levels: list[Any]) -> list[Any]:
    listed = [each.tolist() if isinstance(each, np.ndarray) else each for each in map(_entries, levels)]
    return list(zip(*listed) if listed[1:] else listed[0])


def plain_table(axes: list[list[Any]], columns: list[Any]) -> Any:
    """Labels that only count from 0, or that repeat, say nothing that the order does not."""
    rows = _labels(axes[0])
    is_named = len(set(rows)) == len(rows) and (
        axes[0][0][0] is not None or not all(type(each) is int for each in rows)
    )
    is_labelled = is_named or (rows != list(range(len(rows))) and len(set(rows)) == len(rows))

    def series(entries: Any) -> Any:
        if is_labelled:
            return Labelled.of(zip(rows, entries), False, is_named)
        return entries.view(Column) if isinstance(entries, np.ndarray) else entries

    found = [series(_entries(each)) for each in columns]
    if len(axes) == 1:
        return found[0]
    names = _labels(axes[1])
    if names == list(range(len(found))) and all(isinstance(each, Column) for each in found):
        return np.array(found).T.view(Column)
    unique = [(name, names[:place].count(name)) if name in names[:place] else name for place, name in enumerate(names)]
    return Labelled.of(zip(unique, found), True, is_named)


def pandas_table(axes: list[list[Any]], columns: list[Any]) -> Any:
    import pandas as pd

    def values(part: list[Any]) -> Any:
        name, dtype, entries, categories = part
        if categories is not None:
            return pd.Index(pd.Categorical.from_codes(entries, values(categories[0]), categories[1]), name=name)
        # Intervals, and types that another package adds, arrive as text.
        with contextlib.suppress(TypeError, ValueError):
            return pd.Index(entries, dtype=dtype, name=name, tupleize_cols=False)
        return pd.Index(entries, name=name)

    def index(levels: list[Any]) -> Any:
        if levels[1:]:
            return pd.MultiIndex.from_arrays([values(each) for each in levels])
        # Only a RangeIndex tells pandas that the rows have no labels.
        is_counted = levels[0][1] == "int64" and _labels(levels) == list(range(len(levels[0][2])))
        return pd.RangeIndex(len(levels[0][2]), name=levels[0][0]) if is_counted else values(levels[0])

    rows = index(axes[0])
    found = [values(each).to_series(index=rows) for each in columns]
    if len(axes) == 1:
        return found[0]
    return (pd.concat(found, axis=1) if found else pd.DataFrame(index=rows)).set_axis(index(axes[1]), axis=1)
