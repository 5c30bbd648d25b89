"""What one run of a hidden check asks of an answer: its calls, and the comparisons that it makes.

Marking needs the calls. Explaining a lost mark, and choosing the notebook's further cases, need the comparisons too.
"""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from chalkgrad.core.values import ResultPath, parts_by_path

Ask = Callable[[bytes], bytes]
"""Carries out an encoded `Call`, and returns an encoded `Reply`."""


class Exchange(NamedTuple):
    """A call and its reply. They are kept as bytes, so that a grader which changes a result cannot change the record."""

    request: bytes
    reply: bytes
    kind: str
    changed: str
    """The name of an argument that the call changed."""


class Compared(NamedTuple):
    """One `assert_close`, or with no `tolerance` one `as_array`, whose `expected` is then a shape."""

    got: Any
    expected: Any
    what: str
    tolerance: tuple[float | None, float | None] | None
    calls_before: int
    source: tuple[int, ResultPath] | None
    """The call, and the part of its result, that `got` is. None if the check worked it out."""


class Score(NamedTuple):
    value: float
    share: float
    """Of the check's points."""


@dataclass
class Recording:
    keeps_comparisons: bool = False
    """If so, the check also goes on past an `assert_close` that fails."""
    atol: float | None = None
    """For the comparisons that state none."""
    failed_on_a_tiny_value: bool = False
    """Whether a comparison failed only because its right value is so near to 0."""
    score: Score | None = None
    calls: list[Exchange] = field(default_factory=list)
    comparisons: list[Compared] = field(default_factory=list)
    _parts: list[tuple[Any, tuple[int, ResultPath]]] = field(default_factory=list)

    def add_call(self, exchange: Exchange, result: Any) -> None:
        if self.keeps_comparisons:
            self._parts += reversed([(part, (len(self.calls), path)) for path, part in parts_by_path(result)])
        self.calls.append(exchange)

    def add_comparison(
        self, given: Any, got: Any, expected: Any, what: str, tolerance: Any, handed_on: Any = None
    ) -> None:
        """`got` is what the check has `given`, made plain. `handed_on` is what it goes on with in its place."""
        source = next((source for part, source in reversed(self._parts) if part is given), None)
        self.comparisons.append(Compared(got, expected, what, tolerance, len(self.calls), source))
        if source and handed_on is not None:
            self._parts.append((handed_on, source))


RECORDING: ContextVar[Recording | None] = ContextVar("recording", default=None)
"""That of the check which is running."""
