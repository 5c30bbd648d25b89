"""What a worker is sent, and what it sends back."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from chalkgrad.gradebook.entries import MarkedNotebook
from chalkgrad.marks import Marks
from chalkgrad.notebooks.submission import Submission


@dataclass(frozen=True)
class Marked:
    marks: Marks
    notebooks: dict[str, MarkedNotebook]
    """By file name."""

    @property
    def notebook(self) -> bytes:
        return next(iter(self.notebooks.values())).data


@dataclass(frozen=True)
class Job:
    submission: Submission
    stamp: dict[str, Any] = field(default_factory=dict)
    """What the marks come from. It is kept in the marked notebook's metadata."""
    rerun: bool = False
    explains: bool = True


class JobMarker(Protocol):
    points: dict[str, float]
    """What each exercise or test cell is worth."""
    out_of: float

    def run(self, job: Job) -> Marked: ...

    def marks(self, submission: Submission, alone: bool = False) -> Marks:
        """With no marked notebook. With `alone`, an assignment's other notebooks are not missed."""

    def close(self) -> None: ...
