"""What nbgrader's gradebook and config say about marking an assignment, where its folder alone would not tell.

Workers, a cluster and Gradescope have only the assignment's files. So the difference is kept among them, as a notebook
in a subfolder of `source/NAME`: that is the one kind of file there that nbgrader never gives to students.
"""

import contextlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from chalkgrad.course import Assignment, Course
from chalkgrad.errors import CourseError, SubmissionError
from chalkgrad.files import digest, write_whole
from chalkgrad.kinds.ordinary.rebuild import is_locked
from chalkgrad.kinds.ordinary.stubs import Regions
from chalkgrad.notebooks.cells import Cell, Notebook, read_notebook, text_of
from chalkgrad.settings import CONFIG_FILE

_FILE = Path(".chalkgrad", "recorded.ipynb")
Cells = tuple[dict[str, float], dict[str, str]]
"""The points of a notebook's graded cells, and the sources of its locked ones."""


@dataclass(frozen=True)
class Recorded:
    tests: dict[str, dict[str, str]] = field(default_factory=dict)
    """The locked cells of each notebook whose master has others: it was edited, or has AUTOTEST lines."""
    students_files: list[str] = field(default_factory=list)
    """`Autograde.exclude_overwriting`."""
    ignored_warnings: str = ""
    """`IgnorePattern.pattern`."""
    regions: Regions = field(default_factory=Regions)


def read_step(assignment: Assignment, step: str) -> dict[str, Notebook]:
    """The notebooks in `source` or in `release`."""
    found = {}
    for name in assignment.notebook_names:
        try:
            found[name] = read_notebook((getattr(assignment, step) / name).read_bytes())
        except (OSError, SubmissionError) as error:
            advice = f" Run `chalkgrad build {assignment.name}`." * (not assignment.release.exists())
            raise CourseError(f"{step}/{assignment.name}/{name} cannot be read.{advice}") from error
    return found


def locked_sources(master: Notebook, release: Notebook) -> dict[str, str]:
    """Only the release has the cells of nbgrader's header and footer."""
    return {cell.name: cell.source for each in (release, master) for cell in each.cells if is_locked(cell)}


def has_autotests(cell: Cell) -> bool:
    return any(line.lstrip().startswith("#") and "AUTOTEST" in line for line in cell.source.splitlines())


def points_in(notebook: Notebook) -> dict[str, float]:
    return {cell.name: cell.nbgrader.get("points", 0) for cell in notebook.cells if cell.nbgrader.get("grade")}


def in_gradebook(course: Course, assignment: Assignment) -> dict[str, Cells]:
    """By notebook. Opening a gradebook would make one."""
    if not _has_gradebook(course):
        return {}
    from chalkgrad.gradebook.database import open_gradebook

    found = {}
    with open_gradebook(course) as gradebook:
        for notebook in (
            each for entry in gradebook.assignments if entry.name == assignment.name for each in entry.notebooks
        ):
            sources = {cell.name: text_of(cell.source) for cell in notebook.source_cells if cell.locked}
            found[f"{notebook.name}.ipynb"] = {cell.name: cell.max_score for cell in notebook.grade_cells}, sources
    return found


def _has_gradebook(course: Course) -> bool:
    return bool(course.config.CourseDirectory.get("db_url", None)) or (course.root / "gradebook.db").exists()


def renew(course: Course, assignment: Assignment, cells: dict[str, Cells]) -> Recorded:
    """`cells` are from `in_gradebook`. Where nothing differs, no file is left."""
    masters, releases = read_step(assignment, "source"), read_step(assignment, "release")
    tests = {
        name: cells[name][1]
        for name in sorted(cells.keys() & masters.keys())
        if locked_sources(masters[name], releases[name]) != cells[name][1]
        or not points_in(masters[name]).items() <= cells[name][0].items()
    }
    ignoring = course.config.IgnorePattern
    recorded = Recorded(
        tests,
        list(course.config.Autograde.get("exclude_overwriting", {}).get(assignment.name, [])),
        ignoring.get("pattern", "") if ignoring.get("enabled", False) else "",
        Regions.of(course.config),
    )
    path = assignment.source / _FILE
    if recorded == Recorded():
        with contextlib.suppress(FileNotFoundError):
            path.unlink()
            path.parent.rmdir()
    elif recorded != _read(assignment):
        metadata = {"chalkgrad": asdict(recorded)}
        write_whole(path, json.dumps({"cells": [], "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}, indent=1))
    with contextlib.suppress(OSError):
        write_whole(_stamp(assignment), _state(assignment))
    return recorded


def current(assignment: Assignment) -> Recorded:
    """The gradebook is opened only if something has been written since `renew`, which spares a worker that."""
    with contextlib.suppress(OSError):
        if _stamp(assignment).read_text() == _state(assignment):
            return _read(assignment)
    course = Course(assignment.root)
    # A cluster's copy and Gradescope's have no gradebook, and go by what came with them.
    if not _has_gradebook(course):
        return _read(assignment)
    return renew(course, assignment, in_gradebook(course, assignment))


def _stamp(assignment: Assignment) -> Path:
    return assignment.root / ".chalkgrad" / f"{assignment.name}.recorded"


def _state(assignment: Assignment) -> str:
    """`generate_assignment` always writes the release, even where only a hidden test has changed."""
    paths = [folder / name for folder in (assignment.source, assignment.release) for name in assignment.notebook_names]
    paths += [assignment.source / _FILE, assignment.root / CONFIG_FILE]
    return digest(*(str(path.exists() and path.stat().st_mtime_ns) for path in paths))


def _read(assignment: Assignment) -> Recorded:
    try:
        kept = read_notebook((assignment.source / _FILE).read_bytes()).own_metadata
        return Recorded(regions=Regions(*kept.pop("regions")), **kept)
    except (FileNotFoundError, SubmissionError, KeyError, TypeError):
        return Recorded()
