"""Makes `nbgrader autograde` and `generate_feedback`, and formgrader's buttons, work as `chalkgrad grade` does. Public.

The plug-in is the exporter and not a preprocessor, because preprocessors get only notebooks that nbformat could read,
and because an ordinary assignment can then keep all of nbgrader's own.
"""

import fnmatch
import functools
from pathlib import Path
from typing import Any

from nbconvert.exporters import HTMLExporter, NotebookExporter
from nbgrader.converters import Autograde
from nbgrader.converters.base import NbGraderException

from chalkgrad.batch.grade import Options, grade_students
from chalkgrad.course import Assignment, Course, receipts_in
from chalkgrad.errors import ChalkgradError, SubmissionError, described
from chalkgrad.files import write_files
from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.gradebook.lateness import refresh_penalties
from chalkgrad.gradebook.scores import Scores, read_scores
from chalkgrad.pages.feedback import feedback_page
from chalkgrad.pages.views import printable


class MarkingExporter(NotebookExporter):
    """nbgrader makes its exporter when it has listed the submissions, and before it touches any.

    That is where ours are taken off its list. It would delete a marked copy before it looks for a notebook, know a
    notebook only by its name, and leave rows for a submission that is not marked, which it exports as a mark of 0.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)  # type: ignore[no-untyped-call]
        converter: Any = self.parent
        if isinstance(converter, Autograde):
            converter.convert_notebooks = functools.partial(_convert, converter)


def _convert(converter: Autograde) -> None:
    wanted, unmarked = converter.coursedir, []
    try:
        course = Course(Path(wanted.root), converter.config)
        for assignment in (each for each in course.with_graders() if fnmatch.fnmatch(each.name, wanted.assignment_id)):
            students = fnmatch.filter(course.students(assignment.name), wanted.student_id)
            folders = {course.folder("submitted", assignment.name, student).resolve() for student in students}
            converter.assignments = {
                path: found for path, found in converter.assignments.items() if Path(path).resolve() not in folders
            }
            unmarked += _mark(converter, course, assignment, students) if students else []
    except ChalkgradError as error:
        unmarked.append(f"Nothing more is marked: {described(error, Path(wanted.root))}")
        converter.assignments = {}
    for line in map(printable, unmarked):
        converter.log.error("%s", line)
    Autograde.convert_notebooks(converter)
    if unmarked:
        raise NbGraderException(printable(" ".join(unmarked)))


def _mark(converter: Autograde, course: Course, assignment: Assignment, students: list[str]) -> list[str]:
    """Returns a line on each student who is not marked."""
    converter.run_pre_convert_hook()
    run = grade_students(course, assignment, students, Options(force=converter.force))
    for student, line in (*run.repairs, *run.changes, *run.attention):
        if student not in run.refused:
            converter.log.warning("%s: %s", student, printable(line))
    for student in run.marked:
        converter.set_permissions(assignment.name, student)
    converter.run_post_convert_hook()
    converter.log.info("%s: %d marked, %d unchanged", assignment.name, len(run.marked), run.skipped)
    return [f"{student} is {line}" for student, line in run.attention if student in run.refused]


class FeedbackExporter(HTMLExporter):
    """The package's etc/nbgrader_config.json names this for every course, so all but ours must get nbgrader's page."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)  # type: ignore[no-untyped-call]
        self._scores: dict[str, dict[str, Scores]] = {}

    def from_filename(self, filename: str, resources: Any = None, **kwargs: Any) -> tuple[Any, dict[str, Any]]:
        student, name = resources["nbgrader"]["student"], resources["nbgrader"]["assignment"]
        try:
            converter: Any = self.parent
            course = Course(Path(converter.coursedir.root), converter.config)
            if name not in course.names() or not course.assignment(name).has_graders:
                return super().from_filename(filename, resources, **kwargs)
            if name not in self._scores:
                with open_gradebook(course) as gradebook:
                    refresh_penalties(course, gradebook, name)
                    self._scores[name] = read_scores(gradebook, name)
            if student not in self._scores[name]:
                raise SubmissionError(f"the gradebook has no marks for them. Run `chalkgrad grade {name}`.")
            page = feedback_page(student, Path(filename), self._scores[name][student])
        except ChalkgradError as error:
            message = printable(f"{student} gets no feedback: {error}")
            raise NbGraderException(message) from None
        write_files(course.folder("feedback", name, student), receipts_in(Path(filename).parent))
        return page, {**resources, "output_extension": ".html"}
