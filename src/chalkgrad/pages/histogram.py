"""The numbers behind the class report's histogram. The page draws it with its style sheet."""

import math
from collections import Counter
from typing import NamedTuple

_BARS, _LABELS = 20, 6


class Bar(NamedTuple):
    low: int
    high: int
    """The totals that round to `low` up to `high` are counted."""
    students: int
    is_labelled: bool


def histogram(totals: list[float], out_of: float) -> list[Bar]:
    width = max(1, round(out_of / _BARS))
    counts = Counter(math.floor(max(total, 0) + 0.5) // width for total in totals)
    last = max(math.floor(out_of + 0.5) // width, *counts)
    step = next(each for each in (1, 2, 5, math.ceil((last + 1) / _LABELS)) if last < each * _LABELS)
    return [Bar(at * width, (at + 1) * width - 1, counts[at], at % step == 0) for at in range(last + 1)]
