"""Makes nbgrader's commands, and formgrader's buttons, work as `chalkgrad build` and `chalkgrad grade` do. Public.

The plug-ins are exporters and not preprocessors, because nbgrader makes its exporter before it deletes or runs anything,
and gives preprocessors only the notebooks that nbformat could read.
"""

import fnmatch
import functools
import subprocess
import sys
from pathlib import Path
from typing import Any

from nbconvert.exporters import HTMLExporter, NotebookExporter
from nbgrader.converters import Autograde, GenerateAssignment
from nbgrader.converters.base import NbGraderException

from chalkgrad.authoring.changes import finish_changes
from chalkgrad.batch.grade import Options, grade_students
from chalkgrad.course import Assignment, Course, receipts_in
from chalkgrad.errors import ChalkgradError, SubmissionError, described
from chalkgrad.files import write_files
from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.gradebook.lateness import LateWork, commit_with_penalties
from chalkgrad.gradebook.scores import Scores
from chalkgrad.kinds.ordinary.kind import clear_solutions
from chalkgrad.kinds.protocol import kind_of
from chalkgrad.pages.feedback import feedback_page
from chalkgrad.pages.views import printable


class ReleaseExporter(NotebookExporter):
    """The package's etc/nbgrader_config.json names this for every course, so all but ours must get nbgrader's release."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)  # type: ignore[no-untyped-call]
        converter: Any = self.parent
        if isinstance(converter, GenerateAssignment):
            converter.convert_notebooks = functools.partial(_generate, converter)


def _generate(converter: GenerateAssignment) -> None:
    try:
        course = Course(Path(converter.coursedir.root), converter.config)
    except ChalkgradError as error:
        raise NbGraderException(printable(str(error))) from None
    ours = {each.source.resolve(): each.name for each in course.with_graders()}
    names = [name for path in converter.assignments if (name := ours.get(Path(path).resolve()))]
    converter.assignments = {
        path: found for path, found in converter.assignments.items() if Path(path).resolve() not in ours
    }
    theirs = {Path(path).resolve() for path in converter.assignments}
    try:
        GenerateAssignment.convert_notebooks(converter)
    finally:
        # nbgrader copies Python files whole, with their solutions.
        for each in (each for each in course.assignments() if each.source.resolve() in theirs):
            clear_solutions(course, each)
    for name in names:
        converter.run_pre_convert_hook()
        # Formgrader calls this inside the Jupyter server, which must not run the reference or keep the graders loaded.
        command = [sys.executable, "-P", "-m", "chalkgrad", "build", name]
        done = subprocess.run(command, cwd=course.root, capture_output=True, text=True, check=False)
        if done.returncode:
            converter.log.error("%s", done.stderr.strip())
            raise NbGraderException(f"`chalkgrad build {name}` failed: {done.stderr.strip()}")
        converter.log.info("%s", done.stdout.strip())
        converter.set_permissions(name, ".")
        converter.run_post_convert_hook()


class MarkingExporter(NotebookExporter):
    """nbgrader makes its exporter when it has listed the submissions, and before it touches any.

    That is where the marking is taken over. nbgrader would run students' code with no sandbox, delete a marked copy
    before it looks for a notebook, and leave rows for a submission that is not marked, which it exports as a mark of 0.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)  # type: ignore[no-untyped-call]
        converter: Any = self.parent
        if isinstance(converter, Autograde):
            converter.convert_notebooks = functools.partial(_convert, converter)


def _convert(converter: Autograde) -> None:
    wanted, unmarked = converter.coursedir, []
    seen: set[Path] = set()
    try:
        course = Course(Path(wanted.root), converter.config)
        finish_changes(course.root)
        for assignment in (each for each in course.assignments() if fnmatch.fnmatch(each.name, wanted.assignment_id)):
            students = fnmatch.filter(course.students(assignment.name), wanted.student_id)
            unmarked += _mark(converter, course, assignment, students) if students else []
            seen |= {
                course.folder("submitted", assignment.name, each).resolve() for each in (*students, *course.excluded)
            }
        strays = [path for path in converter.assignments if Path(path).resolve() not in seen]
        unmarked += [f"{path} is not marked: source/ has no such assignment." for path in strays]
    except ChalkgradError as error:
        unmarked.append(f"Nothing more is marked: {described(error, Path(wanted.root))}")
    for line in map(printable, unmarked):
        converter.log.error("%s", line)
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
            if name not in course.names() or not kind_of(course.assignment(name)).has_own_pages:
                return super().from_filename(filename, resources, **kwargs)
            if name not in self._scores:
                with open_gradebook(course) as gradebook:
                    commit_with_penalties(course, gradebook, [name])
                    self._scores[name] = LateWork(course, gradebook).scores(name)
            if student not in self._scores[name]:
                raise SubmissionError(f"the gradebook has no marks for them. Run `chalkgrad grade {name}`.")
            page = feedback_page(student, Path(filename), self._scores[name][student])
        except ChalkgradError as error:
            raise NbGraderException(printable(f"{student} gets no feedback: {error}")) from None
        write_files(course.folder("feedback", name, student), receipts_in(Path(filename).parent))
        return page, {**resources, "output_extension": ".html"}
