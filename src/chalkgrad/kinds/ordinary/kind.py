"""Ordinary assignments, which have no graders in `autograder/`: what nbgrader's own commands do for them."""

import importlib.metadata
import itertools
import logging
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace

from chalkgrad.course import Assignment, Course, receipts_in
from chalkgrad.errors import ChalkgradError, CourseError
from chalkgrad.files import files_in, write_files
from chalkgrad.gradebook.entries import MarkedNotebook
from chalkgrad.kinds.job import JobMarker, Marked
from chalkgrad.kinds.ordinary import STOCK_INSTEAD
from chalkgrad.kinds.ordinary.imports import imported_by
from chalkgrad.kinds.ordinary.prompts import with_prompts
from chalkgrad.kinds.ordinary.rebuild import is_locked
from chalkgrad.kinds.ordinary.recorded import (
    Recorded,
    current,
    has_autotests,
    in_gradebook,
    locked_sources,
    points_in,
    read_step,
    renew,
)
from chalkgrad.kinds.ordinary.stubs import Regions, stubs_of
from chalkgrad.marks import CheckMark, ExerciseMark, Marks
from chalkgrad.notebooks.cells import Role, mapping
from chalkgrad.settings import Settings, activate_environment

_log = logging.getLogger(__name__)
_EXECUTING = ("kernel_name", "extra_arguments", "timeout_func", "skip_cells_with_tag")
# Each changes what stock nbgrader does to a notebook.
_CUSTOM = {
    "Autograde": ("sanitize_preprocessors", "autograde_preprocessors"),
    "Execute": _EXECUTING,
    "ExecutePreprocessor": _EXECUTING,
}


def _nbgrader(course: Course, command: str, assignment: Assignment, *options: str) -> None:
    activate_environment()
    call = [sys.executable, "-m", "nbgrader", command, assignment.name, *options]
    if subprocess.run(call, cwd=course.root, check=False).returncode:
        raise ChalkgradError(f"`nbgrader {command} {assignment.name}` failed; its messages are above.")


def generate(course: Course, assignment: Assignment, check: bool) -> str:
    """Returns what became of the release. One that exists is left alone, since nbgrader would delete it first."""
    if not assignment.release.exists():
        if check:
            raise CourseError(f"It has no release. Run `chalkgrad build {assignment.name}`.")
        _generate(course, assignment)
        return "nbgrader's generate_assignment wrote the release"
    if check:
        if solved := _stubs_needed(course, assignment):
            raise CourseError(
                f"The release holds the solution of {min(solved)}. Run `chalkgrad build {assignment.name}`."
            )
        if waiting := _prompts_needed(course, assignment):
            raise CourseError(
                f"The release of {min(waiting)} lacks its prompts. Run `chalkgrad build {assignment.name}`."
            )
        return "has no graders, and its release is left as it is"
    cleared = clear_solutions(course, assignment)
    for name in _edited(assignment, renew(course, assignment, in_gradebook(course, assignment))):
        raise CourseError(f"Out of date: {_how_to_update(assignment, name)}")
    return f"wrote stubs of {', '.join(cleared)}" if cleared else "has no graders, and its release is left as it is"


def _generate(course: Course, assignment: Assignment, *options: str) -> None:
    # Regions that do not pair up must stop it before nbgrader copies the file.
    stubs_of(assignment.data_files(), Regions.of(course.config))
    try:
        _nbgrader(course, "generate_assignment", assignment, *options)
    finally:
        clear_solutions(course, assignment)


def _stubs_needed(course: Course, assignment: Assignment) -> dict[str, bytes]:
    paths = files_in(assignment.release, links=True)
    modules = {name: path.read_bytes() for name, path in paths.items() if name.lower().endswith(".py")}
    return stubs_of(modules, Regions.of(course.config))


def _prompts_needed(course: Course, assignment: Assignment) -> dict[str, bytes]:
    paths = (path for name in assignment.notebook_names if (path := assignment.release / name).is_file())
    return {path.name: data for path in paths if (data := with_prompts(path, course.config))}


def clear_solutions(course: Course, assignment: Assignment) -> list[str]:
    """nbgrader copies Python files into the release as they are, and knows no prompts. Returns the files that changed."""
    stubs = _stubs_needed(course, assignment) | _prompts_needed(course, assignment)
    for name in stubs:
        # Writing through a link would clear the solution itself.
        if (assignment.release / name).parent.resolve() != (assignment.release.resolve() / name).parent:
            raise CourseError(f"release/{assignment.name}/{name} holds a solution, and lies behind a link.")
        (assignment.release / name).unlink()
    write_files(assignment.release, stubs)
    return list(stubs)


def _edited(assignment: Assignment, recorded: Recorded) -> list[str]:
    """The notebooks whose tests have changed since the gradebook got them. What AUTOTEST lines made cannot be compared."""
    masters = read_step(assignment, "source")
    return [
        name
        for name, tests in recorded.tests.items()
        if any(
            tests.get(cell.name) != cell.source
            for cell in masters[name].cells
            if is_locked(cell) and cell.kind == "code" and not has_autotests(cell)
        )
    ]


def _how_to_update(assignment: Assignment, name: str) -> str:
    return (
        f"the tests of {name} are not those that are in the gradebook, which are the ones that count. For the new ones "
        f"to count, run {_regenerating(assignment)}."
    )


def _regenerating(assignment: Assignment) -> str:
    return f"`nbgrader generate_assignment {assignment.name} --force` and then `chalkgrad build {assignment.name}`"


def _require_usual_kernel(course: Course, assignment: Assignment) -> None:
    from jupyter_client.kernelspec import find_kernel_specs

    for section, names in _CUSTOM.items():
        for name in (name for name in names if course.config[section].get(name, None)):
            if (name, course.config[section][name]) != ("kernel_name", "python3"):
                raise CourseError(
                    f"Nothing was marked: the config sets {section}.{name}, which the sandbox cannot follow. "
                    f"Remove that setting. {STOCK_INSTEAD}"
                )
    for name, master in read_step(assignment, "source").items():
        kernel = mapping(master.metadata.get("kernelspec")).get("name", "python3")
        if kernel not in ("python", "python3") and kernel in find_kernel_specs():
            raise CourseError(
                f"Nothing was marked: {name} has a kernel of its own, {kernel}. If that is Python, install chalkgrad in "
                f"its environment, and save the notebook with the kernel python3. {STOCK_INSTEAD}"
            )


@dataclass(frozen=True)
class Ordinary:
    assignment: Assignment
    has_own_pages = False
    goes_by_names_and_times = True

    def prepare(self, course: Course) -> None:
        """Make sure that the gradebook knows the assignment. Raises where our marks might not be nbgrader's."""
        assignment = self.assignment
        _require_usual_kernel(course, assignment)
        if not (cells := in_gradebook(course, assignment)):
            _generate(course, assignment, "--force")
            cells = in_gradebook(course, assignment)
        if odd := sorted(cells.keys() ^ {*assignment.notebook_names}):
            raise CourseError(
                f"Nothing was marked: {odd[0]} is in only one of source/{assignment.name} and the gradebook. "
                f"Put the folder back as it was, or run {_regenerating(assignment)}."
            )
        for name, release in read_step(assignment, "release").items():
            if points_in(release) != cells[name][0]:
                raise CourseError(
                    f"Nothing was marked: the release of {name} has other tests or points than the gradebook. "
                    f"Run {_regenerating(assignment)}."
                )
        for name in _edited(assignment, renew(course, assignment, cells)):
            _log.warning("%s: %s", assignment.name, _how_to_update(assignment, name))

    def register(self, course: Course, points: dict[str, float]) -> None:
        """nbgrader's `generate_assignment` has."""

    def marker(self, settings: Settings) -> JobMarker:
        from chalkgrad.kinds.ordinary.marker import OrdinaryMarker

        return OrdinaryMarker(self.assignment, settings)

    def as_stored(self, marked: Marked) -> tuple[dict[str, MarkedNotebook], dict[str, bytes]]:
        """nbgrader makes its feedback page from the notebook alone, so the pictures stay inside."""
        return marked.notebooks, {}

    def _graded_cells(self) -> Iterator[tuple[str, bool]]:
        """By their names in the marks and in the order of their running, with whether each has hidden tests."""
        masters, releases = (read_step(self.assignment, step) for step in ("source", "release"))
        recorded = current(self.assignment).tests
        for name, release in releases.items():
            tests = recorded.get(name) or locked_sources(masters[name], release)
            prefix = f"{name.removesuffix('.ipynb')}/" * (len(releases) > 1)
            for cell in (cell for cell in release.cells if cell.nbgrader.get("grade") or cell.nbgrader.get("task")):
                yield (
                    prefix + cell.name,
                    cell.role is Role.CHECK and tests.get(cell.name, "").split() != cell.source.split(),
                )

    def questions(self) -> list[str]:
        return [name for name, _ in self._graded_cells()]

    def titles(self) -> dict[str, str]:
        return {}

    def hints(self, marks: Marks) -> Marks:
        """Code that a hidden test has called could repeat its inputs in a later test's error, so those get a bare verdict."""
        cells = list(self._graded_cells())
        visible = {name for name, is_hidden in cells if not is_hidden}
        early = {name for name, _ in itertools.takewhile(lambda each: not each[1], cells)}
        marks = marks.withholding(marks.answered.keys() - visible)

        def bare(exercise: ExerciseMark) -> ExerciseMark:
            reason = "run its cell in your notebook to see why"
            checks = (
                CheckMark(each.description, each.points, each.passed, reason * (not each.passed))
                for each in exercise.checks
            )
            return replace(exercise, checks=tuple(checks), note="")

        return replace(marks, exercises=tuple(each if each.name in early else bare(each) for each in marks.exercises))

    def packages(self) -> list[str]:
        installed, modules = importlib.metadata.packages_distributions(), imported_by(self.assignment)
        return [name for each in modules for name in installed.get(each.partition(".")[0], ())]

    def write_feedback(
        self, course: Course, students: list[str], jobs: int | None, attention: list[tuple[str, str]] | None = None
    ) -> Iterator[int]:
        _nbgrader(
            course,
            "generate_feedback",
            self.assignment,
            *[f"--student={students[0]}"] * (len(students) == 1),
            "--log-level=WARN",
            "--force",
        )
        folders = [
            folder for each in students if (folder := course.folder("feedback", self.assignment.name, each)).is_dir()
        ]
        solved = stubs_of(self.assignment.data_files(), Regions.of(course.config))
        for folder in folders:
            # nbgrader copies the assignment's files along, and these hold its solution.
            for name in solved:
                (folder / name).unlink(missing_ok=True)
            # `release_feedback` needs receipts, which a folder that was made by hand lacks.
            write_files(
                folder, {name: data for name, data in receipts_in(folder).items() if not (folder / name).exists()}
            )
        yield len(folders)
