"""Lining up the rows of a table with those of the right one."""

from __future__ import annotations

import contextlib
import itertools
from typing import Any, NamedTuple

import numpy as np

from chalkgrad.core.tables import Date, Labelled
from chalkgrad.core.values import exact_array, real_array


class Rows(NamedTuple):
    """A table by its columns. A Series has one, which is called None."""

    labels: list[Any]
    columns: dict[Any, Any]
    are_named: bool = False

    @classmethod
    def of(cls, value: Any, like: Rows | None = None) -> Rows | None:
        """A dict, a list or an array may stand for the table that it is `like`. None for what cannot be a table."""
        is_frame = getattr(value, "is_frame", isinstance(value, dict) and bool(like and None not in like.columns))
        columns = dict(value) if is_frame else {None: value}
        array = None if isinstance(value, dict) else exact_array(value)
        if array is not None and array.ndim == 2:
            columns = dict(enumerate(array.T))
        first: Any = next(iter(columns.values()), [])
        if not all(isinstance(each, (dict, list, tuple)) or np.ndim(each) == 1 for each in columns.values()):
            return None
        if any(len(each) != len(first) for each in columns.values()):
            return None
        labels = list(first if isinstance(first, dict) else range(len(first)))
        listed = {name: list(each.values()) if isinstance(each, dict) else each for name, each in columns.items()}
        return cls(labels, listed, isinstance(value, Labelled) and value.has_named_rows)

    def taken(self, places: list[int]) -> Rows:
        columns = {name: [each[place] for place in places] for name, each in self.columns.items()}
        return Rows([self.labels[place] for place in places], columns, self.are_named)

    def in_any_order(self, names: list[Any], groups: list[list[int]]) -> Rows:
        """With each group of places sorted by these columns, so that two tables with the same rows there line up."""

        def key(entry: Any) -> tuple[float, str]:
            number = real_array(entry)
            is_number = number is not None and not number.ndim and not np.isnan(number)
            return (float(f"{float(entry):.5g}"), "") if is_number else (0.0, repr(entry))

        places = np.arange(len(self.labels))
        for group in groups:
            places[group] = sorted(group, key=lambda row: [key(self.columns[each][row]) for each in names])
        return self.taken(places.tolist())

    def sorted_by(self) -> list[tuple[Any, int]]:
        """Each column of numbers that only rises or only falls, with the sign of its direction."""
        found = []
        for name, column in self.columns.items():
            numbers = real_array(column)
            steps = np.diff(numbers[~np.isnan(numbers)]) if numbers is not None and numbers.ndim == 1 else np.empty(0)
            found += [(name, sign) for sign in (1, -1) if steps.any() and (sign * steps >= 0).all()]
        return found

    def ties(self) -> list[list[int]]:
        """The places of rows that tie in the column by which the table is sorted, unless another column breaks ties."""
        ranks = np.array([self.columns[name] for name, _ in self.sorted_by()], float).T
        runs = [list(run) for _, run in itertools.groupby(range(len(ranks)), lambda row: ranks[row].tobytes())]
        ties = [run for run in runs if run[1:]]

        def orders_them(column: Any) -> bool:
            with contextlib.suppress(TypeError, ValueError):
                pairs = [(column[row], column[row + 1]) for tie in ties for row in tie[:-1]]
                return any(a < b for a, b in pairs) != any(a > b for a, b in pairs)
            return False

        # In a few ties some column is in order by chance. Their row numbers then show that they were left as they came.
        are_as_they_came = not self.is_sorted_by_label and orders_them(self.labels)
        return ties if are_as_they_came or not any(map(orders_them, self.columns.values())) else []

    @property
    def is_sorted_by_label(self) -> bool:
        """As `groupby` leaves it, for no reason of the exercise's. Dates are sorted for a reason."""
        try:
            return self.labels == sorted(self.labels) and not any(isinstance(each, Date) for each in self.labels)
        except TypeError:
            return False
