"""Whether the sandbox gives the instructor's own notebooks what nbgrader would. If not, it would fail students too."""

import importlib.util
import logging
import tempfile
from pathlib import Path

from chalkgrad.course import Assignment
from chalkgrad.errors import CourseError
from chalkgrad.files import digest, fill_scratch, write_whole
from chalkgrad.kinds.ordinary import STOCK_INSTEAD
from chalkgrad.kinds.ordinary.marked_notebook import MarkedCell
from chalkgrad.kinds.ordinary.outputs import failure_in, remarks_in, skipped_line
from chalkgrad.kinds.ordinary.rebuild import is_locked
from chalkgrad.marks import total
from chalkgrad.notebooks.cells import Role, mapping
from chalkgrad.settings import activate_environment

_log = logging.getLogger(__name__)


def require_stocks_marks(assignment: Assignment, masters: dict[str, list[MarkedCell]], seconds: float) -> None:
    """`masters` are the notebooks as the sandbox ran them."""
    lost: dict[tuple[str, str], MarkedCell] = {}
    hindrance = ""
    for name, cells in masters.items():
        for cell in cells:
            given = cell.slot.released
            # A test that looks at what a shell line did could pass for everyone if the line is skipped.
            if given and is_locked(given) and (line := skipped_line(cell.outputs)):
                raise CourseError(
                    f"Nothing was marked: the cell {given.name} needs a shell for `{line}`. "
                    f"Do that in Python instead. {STOCK_INSTEAD}"
                )
            hindrance = _hindrance(cell) or hindrance
            if given and given.role is Role.CHECK and cell.score != total([float(given.nbgrader.get("points", 0))]):
                if hindrance:
                    raise CourseError(
                        f"Nothing was marked: {name} itself loses marks at {given.name} here, {hindrance}"
                    )
                lost[name, given.name] = cell
    # Gradescope has no nbgrader, and its zip was tried where it was made.
    if lost and importlib.util.find_spec("nbgrader"):
        _compare_with_stock(assignment, masters, lost, seconds)


def _hindrance(cell: MarkedCell) -> str:
    """What held the cell back that is no fault of the solution, and what to do about it."""
    remarks, failure = remarks_in(cell.outputs), failure_in(cell.outputs)
    if module := remarks.get("missing"):
        return f"because there is no module `{module}`. Install it beside chalkgrad, or put it beside the notebook."
    if remarks.get("refused"):
        return (
            f"because the sandbox refused something ({failure}). Put its data beside the notebook, do without other "
            f"processes and the network, or raise Chalkgrad.memory_limit_mb. {STOCK_INSTEAD}"
        )
    if any(mapping(each).get("stopped") for each in cell.outputs or ()):
        return f"because a cell was stopped: {failure}. Look at Execute.timeout and Chalkgrad.memory_limit_mb."
    return ""


def _compare_with_stock(
    assignment: Assignment,
    masters: dict[str, list[MarkedCell]],
    lost: dict[tuple[str, str], MarkedCell],
    seconds: float,
) -> None:
    """Of all the workers, one does this, and only once for each version of the assignment."""
    from filelock import FileLock

    note = assignment.root / ".chalkgrad" / f"{assignment.name}.master"
    version = digest(*assignment.marking_files().values(), *(f"{key} {cell.score}" for key, cell in lost.items()))
    with FileLock(f"{note}.lock"):
        if note.exists() and note.read_text() == version:
            return
        stock = _stocks_scores(assignment, masters, seconds)
        for (name, test), cell in lost.items():
            why = failure_in(cell.outputs) or "a warning, or partial credit"
            if total([stock[name, test]]) > (cell.score or 0):
                raise CourseError(
                    f"Nothing was marked: {name} itself loses marks at {test} here ({why}), but not under nbgrader. "
                    f"It may need a shell line, an environment variable, or a file outside its folder. {STOCK_INSTEAD}"
                )
            _log.warning("%s itself loses marks at %s (%s), as it does under nbgrader.", name, test, why)
        write_whole(note, version)


def _stocks_scores(
    assignment: Assignment, masters: dict[str, list[MarkedCell]], seconds: float
) -> dict[tuple[str, str], float]:
    """Runs the instructor's own code, and no other, in a real kernel."""
    import nbformat
    from nbgrader.preprocessors import Execute
    from nbgrader.utils import determine_grade, setenv

    activate_environment()
    scores = {}
    # As deep in the course as a folder of `autograded/`, so that a path with `..` leads to the same place.
    with (
        tempfile.TemporaryDirectory(dir=assignment.root / ".chalkgrad") as scratch,
        setenv(NBGRADER_EXECUTION="autograde"),
    ):
        folder = Path(scratch, assignment.name)
        fill_scratch(
            folder, assignment.data_files() | {name: (assignment.source / name).read_bytes() for name in masters}
        )
        for name, cells in masters.items():
            notebook, tests = nbformat.v4.new_notebook(), {}
            for slot, source, *_ in cells:
                if (cell := slot.released or slot.student) and cell.kind == "code":
                    notebook.cells.append(nbformat.v4.new_code_cell(source, metadata=cell.saved.get("metadata", {})))
                    if slot.released and cell.role is Role.CHECK:
                        tests[cell.name] = notebook.cells[-1]
            Execute(timeout=int(seconds) + 1, kernel_name="python3").preprocess(
                notebook, {"metadata": {"path": folder}}
            )
            for test, ran in tests.items():
                try:
                    scores[name, test] = determine_grade(ran)[0] or 0.0
                except ValueError:  # Partial credit above the cell's points.
                    scores[name, test] = float(ran.metadata.nbgrader.points)
    return scores
