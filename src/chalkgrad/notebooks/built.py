"""An assignment's own two notebooks, as `build` left them."""

from pathlib import Path

from chalkgrad.course import Assignment
from chalkgrad.errors import CourseError, SubmissionError
from chalkgrad.files import digest
from chalkgrad.notebooks.cells import Notebook, read_notebook
from chalkgrad.notebooks.modules import inlined


def read_master(assignment: Assignment) -> Notebook:
    master = _read(assignment.master, assignment)
    if assignment.script.exists() and master.own_metadata.get("script") != digest(assignment.script.read_text("utf-8")):
        raise CourseError(f"solutions/{assignment.name} has changed since it was built. {_rebuild(assignment)}")
    return master


def read_release(assignment: Assignment, master: Notebook | None = None) -> Notebook:
    """It must have the cells of `master`, if that is given."""
    released = _read(assignment.release / assignment.notebook_name, assignment)
    if master and [cell.name for cell in released.cells] != [cell.name for cell in master.cells]:
        raise CourseError(f"release/{assignment.name} is out of date. {_rebuild(assignment)}")
    return released


def _rebuild(assignment: Assignment) -> str:
    return f"Run `chalkgrad build {assignment.name}`."


def _read(path: Path, assignment: Assignment) -> Notebook:
    try:
        return inlined(read_notebook(path.read_bytes()))
    except (OSError, SubmissionError) as error:
        raise CourseError(
            f"{path.parent.parent.name}/{assignment.name} is unreadable. {_rebuild(assignment)}"
        ) from error
