"""All that the commands need from an assignment, whichever kind it is. `kind_of` is the one place that chooses."""

from collections.abc import Iterator
from typing import Protocol

from chalkgrad.course import Assignment, Course
from chalkgrad.gradebook.entries import MarkedNotebook
from chalkgrad.kinds.graded import Graded
from chalkgrad.kinds.job import JobMarker, Marked
from chalkgrad.kinds.ordinary.kind import Ordinary
from chalkgrad.marks import Marks
from chalkgrad.settings import Settings


class AssignmentKind(Protocol):
    @property
    def has_own_pages(self) -> bool:
        """Whether `pages.feedback` can show its marked notebook. If not, its feedback page is nbgrader's."""

    @property
    def goes_by_names_and_times(self) -> bool:
        """Whether stock nbgrader may mark it too, which finds a notebook only by its name, and new work only by its time."""

    def prepare(self, course: Course) -> None:
        """Before a class is marked. Raises, with the cause, if it cannot be."""

    def register(self, course: Course, points: dict[str, float]) -> None:
        """Bring the gradebook's list of cells in line with what the marker awards."""

    def marker(self, settings: Settings) -> JobMarker:
        """Raises if the assignment's own solution does not get full marks with it."""

    def as_stored(self, marked: Marked) -> tuple[dict[str, MarkedNotebook], dict[str, bytes]]:
        """The notebooks for `autograded/`, and any pictures that are kept in files beside them."""

    def questions(self) -> list[str]:
        """The names of all that earns marks."""

    def titles(self) -> dict[str, str]:
        """Of the written answers whose names a student's notebook never shows."""

    def hints(self, marks: Marks) -> Marks:
        """As much of the marks as gives no key away, for a student who may still hand in."""

    def packages(self) -> list[str]:
        """The distributions that marking it needs, besides the course's."""

    def write_feedback(
        self, course: Course, students: list[str], jobs: int | None, attention: list[tuple[str, str]] | None = None
    ) -> Iterator[int]:
        """Into `feedback/`, yielding the number of pages so far. Failures go into `attention`, or else are raised."""


def kind_of(assignment: Assignment) -> AssignmentKind:
    return Graded(assignment) if assignment.has_graders else Ordinary(assignment)
