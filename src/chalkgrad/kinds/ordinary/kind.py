"""Ordinary assignments, which have no graders in `autograder/`: what nbgrader's own commands do for them."""

import importlib.metadata
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from chalkgrad.course import Assignment, Course, receipts_in
from chalkgrad.errors import ChalkgradError, CourseError
from chalkgrad.files import write_files
from chalkgrad.kinds.job import JobMarker
from chalkgrad.kinds.ordinary.rebuild import is_locked
from chalkgrad.notebooks.cells import Notebook, mapping, read_notebook, text_of
from chalkgrad.settings import Settings, activate_environment

_EXECUTING = ("kernel_name", "extra_arguments", "timeout_func", "skip_cells_with_tag")
# Each changes what stock nbgrader does to a notebook.
_CUSTOM = {
    "Autograde": ("sanitize_preprocessors", "autograde_preprocessors", "exclude_overwriting"),
    "IgnorePattern": ("enabled",),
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
        _nbgrader(course, "generate_assignment", assignment)
        return "nbgrader's generate_assignment wrote the release"
    # Opening the gradebook would make one, and `check` changes nothing.
    for name, (points, sources) in ({} if check else _recorded_tests(course, assignment)).items():
        if (path := assignment.source / name).exists():
            master = read_notebook(path.read_bytes())
            if not _has_autotests(master) and not _is_as_recorded(master, points, sources):
                raise CourseError(f"Out of date: {_edited(assignment, name)}.")
    return "has no graders, and its release is left as it is"


def _has_autotests(master: Notebook) -> bool:
    return any("AUTOTEST" in cell.source for cell in master.cells if is_locked(cell) and cell.kind == "code")


def _is_as_recorded(master: Notebook, points: dict[str, float], sources: dict[str, str]) -> bool:
    graded = {cell.name: cell.nbgrader.get("points") for cell in master.cells if cell.nbgrader.get("grade")}
    locked = {cell.name: cell.source for cell in master.cells if is_locked(cell) and cell.kind == "code"}
    # The gradebook also has the locked cells of the header and the footer.
    return graded == points and locked.items() <= sources.items()


def _edited(assignment: Assignment, name: str) -> str:
    return (
        f"the tests of {name} are not those that are in the gradebook. For the new ones to count, run "
        f"`nbgrader generate_assignment {assignment.name} --force`"
    )


@dataclass(frozen=True)
class Ordinary:
    assignment: Assignment

    def prepare(self, course: Course) -> None:
        """Make sure that the gradebook knows the assignment. Raises where our marks might not be nbgrader's."""
        from jupyter_client.kernelspec import find_kernel_specs

        assignment = self.assignment
        if not _recorded_tests(course, assignment):
            _nbgrader(course, "generate_assignment", assignment, "--force")
        for section, names in _CUSTOM.items():
            for name in (name for name in names if course.config[section].get(name, None)):
                raise CourseError(f"Nothing was marked: the config sets {section}.{name}.")
        recorded = _recorded_tests(course, assignment)
        if sorted(recorded) != assignment.notebook_names:
            raise CourseError("Nothing was marked: source/ does not hold the notebooks that the gradebook has.")
        for name in assignment.notebook_names:
            master = read_notebook((assignment.source / name).read_bytes())
            kernel = mapping(master.metadata.get("kernelspec")).get("name", "python3")
            if kernel not in ("python", "python3") and kernel in find_kernel_specs():
                raise CourseError(f"Nothing was marked: {name} has a kernel of its own, {kernel}.")
            if not _is_as_recorded(master, *recorded[name]):
                generated = f"nbgrader generates the tests of {name} from AUTOTEST lines"
                raise CourseError(
                    f"Nothing was marked: {generated if _has_autotests(master) else _edited(assignment, name)}."
                )

    def register(self, course: Course, points: dict[str, float]) -> None:
        """nbgrader's `generate_assignment` has."""

    def marker(self, settings: Settings) -> JobMarker:
        from chalkgrad.kinds.ordinary.marker import OrdinaryMarker

        return OrdinaryMarker(self.assignment, settings)

    def packages(self) -> list[str]:
        from chalkgrad.kinds.ordinary.marker import imported_by

        installed, modules = importlib.metadata.packages_distributions(), imported_by(self.assignment, anywhere=True)
        return [name for each in modules for name in installed.get(each.partition(".")[0], ())]

    def write_feedback(
        self, course: Course, students: list[str], jobs: int | None, attention: list[tuple[str, str]] | None = None
    ) -> Iterator[int]:
        _nbgrader(
            course,
            "generate_feedback",
            self.assignment,
            *[f"--student={students[0]}"] * (len(students) == 1),
            "--force",
        )
        folders = [
            folder for each in students if (folder := course.folder("feedback", self.assignment.name, each)).is_dir()
        ]
        # `release_feedback` needs receipts, which a folder that was made by hand lacks.
        for folder in folders:
            write_files(
                folder, {name: data for name, data in receipts_in(folder).items() if not (folder / name).exists()}
            )
        yield len(folders)


def _recorded_tests(course: Course, assignment: Assignment) -> dict[str, tuple[dict[str, float], dict[str, str]]]:
    """For each notebook, the points of its graded cells and the sources of its locked ones."""
    from chalkgrad.gradebook.database import open_gradebook

    found = {}
    with open_gradebook(course) as gradebook:
        for notebook in (
            each for entry in gradebook.assignments if entry.name == assignment.name for each in entry.notebooks
        ):
            sources = {cell.name: text_of(cell.source) for cell in notebook.source_cells if cell.locked}
            found[f"{notebook.name}.ipynb"] = {cell.name: cell.max_score for cell in notebook.grade_cells}, sources
    return found
