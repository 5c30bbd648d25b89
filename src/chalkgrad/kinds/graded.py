"""An assignment with hidden graders. Imports come late: a worker must not load nbgrader, nor the main process pytest."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from chalkgrad.course import Assignment, Course
from chalkgrad.gradebook.entries import UNEXPLAINED, MarkedNotebook
from chalkgrad.kinds.job import Job, Marked
from chalkgrad.marks import CheckMark, ExerciseMark, Marks
from chalkgrad.notebooks.attached import attached_in, with_attached
from chalkgrad.notebooks.built import read_master
from chalkgrad.notebooks.items import Item, items
from chalkgrad.notebooks.submission import Submission
from chalkgrad.pages.figures import figures_apart
from chalkgrad.settings import Settings


class GradedMarker:
    def __init__(self, assignment: Assignment, settings: Settings) -> None:
        from chalkgrad.marking.marker import Marker

        self.marker = Marker(assignment, settings)
        self.points = self.marker.scheme.points
        self.out_of = sum(worth for name, worth in self.points.items() if not self.marker.scheme.items[name].bonus)

    def run(self, job: Job) -> Marked:
        from chalkgrad.pages.marked_notebook import marked_notebook

        marker = self.marker
        result = marker.mark(job.submission, job.rerun, job.explains)
        marks = with_attached(result.marks, attached_in(job.stamp))
        is_whole = job.explains or all(each.passed or not each.answered for each in marks.exercises)
        stamp = job.stamp | ({} if is_whole else {UNEXPLAINED: True})
        notebook = marked_notebook(marker.scheme.released, result.slots, marks, stamp, result.rerun_outputs)
        return Marked(marks, {marker.assignment.notebook_name: MarkedNotebook.of(marks, notebook)})

    def marks(self, submission: Submission, alone: bool = False) -> Marks:
        return self.marker.mark(submission).marks

    def close(self) -> None:
        self.marker.close()


def _without_values(check: CheckMark) -> CheckMark:
    """Of a formula. The catalogue's advice names a mistake, where a finding may say how far off the result is."""
    from chalkgrad.core.compare import Fault

    if check.passed or check.fault in (Fault.ERROR, Fault.TOO_SLOW):
        return check
    said = {Fault.SHAPE: "its result has the wrong shape", Fault.NO_RESULT: "it returns nothing"}
    reason = said.get(Fault(check.fault or Fault.VALUE), "it differs from the right formula, whose values come later")
    return replace(check, reason=reason, advice=check.misconception, finding="")


def _without_keys(exercise: ExerciseMark, is_formula: bool) -> ExerciseMark:
    """Code can put what a stand-in told it into any result or error, so only the course's own words are left."""
    if not exercise.gives_away:
        return replace(exercise, checks=tuple(map(_without_values, exercise.checks))) if is_formula else exercise
    keys = " and ".join(f"`{name}`" for name in exercise.gives_away)
    reason = f"the details would give away {keys}, so they come later"
    checks = (
        CheckMark(each.description, each.points, each.passed, reason * (not each.passed), each.misconception)
        for each in exercise.checks
    )
    return replace(exercise, checks=tuple(checks))


@dataclass(frozen=True)
class Graded:
    assignment: Assignment
    has_own_pages = True
    goes_by_names_and_times = False

    def prepare(self, course: Course) -> None:
        read_master(self.assignment)

    def register(self, course: Course, points: dict[str, float]) -> None:
        from chalkgrad.gradebook.database import register

        register(course, [self.assignment], points)

    def marker(self, settings: Settings) -> GradedMarker:
        return GradedMarker(self.assignment, settings)

    def as_stored(self, marked: Marked) -> tuple[dict[str, MarkedNotebook], dict[str, bytes]]:
        ((name, notebook),) = marked.notebooks.items()
        data, figures = figures_apart(notebook.data)
        return {name: notebook._replace(data=data)}, figures

    @cached_property
    def _asked(self) -> dict[str, Item]:
        return items(read_master(self.assignment))

    def questions(self) -> list[str]:
        return [*self._asked]

    def titles(self) -> dict[str, str]:
        first_lines = {name: each.question.partition("\n")[0] for name, each in self._asked.items() if each.by_hand}
        return {name: line.lstrip("# ") for name, line in first_lines.items() if line.startswith("#")}

    def hints(self, marks: Marks) -> Marks:
        """The verdict on a value or a choice is its key, after a few guesses. So is whatever has since been removed."""
        asked = self._asked
        marks = marks.withholding({name for name in marks.answered if name not in asked or asked[name].is_assigned})
        exercises = (_without_keys(each, asked[each.name].is_secret) for each in marks.exercises)
        return replace(marks, exercises=tuple(exercises))

    def packages(self) -> list[str]:
        from chalkgrad.marking.packages import own_packages

        return own_packages(self.assignment)

    def write_feedback(
        self, course: Course, students: list[str], jobs: int | None, attention: list[tuple[str, str]] | None = None
    ) -> Iterator[int]:
        from chalkgrad.pages.feedback import write_pages

        return write_pages(course, self.assignment, students, jobs, attention)
