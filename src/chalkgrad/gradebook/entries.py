"""What is recorded for one notebook. Workers make these, so this module must not import nbgrader."""

from typing import NamedTuple

from chalkgrad.marks import Marks
from chalkgrad.notebooks.cells import CHECK_PREFIX

# In the stamp of a notebook whose lost marks `grade --marks-only` left unexplained.
UNEXPLAINED = "unexplained"
# nbgrader's comment on a blank.
NO_RESPONSE = "No response."


class MarkedNotebook(NamedTuple):
    data: bytes
    scores: dict[str, float | None]
    """By graded cell. None waits for a person."""
    answered: dict[str, bool]
    """By cell that takes a comment."""

    @classmethod
    def of(cls, marks: Marks, data: bytes) -> "MarkedNotebook":
        scores: dict[str, float | None] = {CHECK_PREFIX + each.name: each.earned for each in marks.exercises}
        return cls(data, scores | {each.name: None if each.answered else 0.0 for each in marks.written}, marks.answered)
