"""The notebook that goes into `autograded/`, for formgrader and the feedback pages."""

import json
from pathlib import Path
from typing import Any

from chalkgrad.marks import Marks
from chalkgrad.markup import sanitise
from chalkgrad.notebooks.attached import KINDS, AttachedFile, attached_in, ending
from chalkgrad.notebooks.cells import CHECK_PREFIX, Cell, Notebook, Role, text_of
from chalkgrad.notebooks.recover import Slot
from chalkgrad.pages.figures import put_figures_back
from chalkgrad.pages.views import exercise_html, inline_html, notes_html
from chalkgrad.program.statements import MAX_CELL_CHARACTERS

NOTES, OWN_PREFIX = "chalkgrad-notes", "own-"


def marked_notebook(
    released: Notebook, slots: list[Slot], marks: Marks, stamp: dict[str, Any], rerun_outputs: dict[int, Any] | None
) -> bytes:
    """`rerun_outputs` holds fresh outputs by slot, if the notebook was run again. Otherwise the saved ones are kept."""
    exercises = {CHECK_PREFIX + exercise.name: exercise for exercise in marks.exercises}
    attached = attached_in(stamp)
    outputs, texts = sanitise.Outputs(), sanitise.Texts(attached)
    cells = notes_cells(marks, attached)
    for index, slot in enumerate(slots):
        cell: dict[str, Any] = (
            dict(slot.released.saved) if slot.released else {"id": f"{OWN_PREFIX}{index}", "metadata": {}}
        )
        if slot.student and (slot.student.source or not slot.released):
            cell |= content_of(slot.student, cell["metadata"], texts)
        elif not slot.released:
            continue
        elif slot.released.role is Role.WRITTEN and marks.answered[slot.released.name]:
            source = sanitise.as_cell_source("<p><i>Nothing is typed here. See the files that were handed in.</i></p>")
            cell |= _text(source, "", cell["metadata"])
        if cell["cell_type"] != "code":
            cell = {key: value for key, value in cell.items() if key not in ("outputs", "execution_count")}
        if slot.released and slot.released.role is Role.CHECK:
            exercise = exercises[slot.released.name]
            cell["metadata"] = {**cell["metadata"], "nbgrader": {**slot.released.nbgrader, "points": exercise.points}}
            # nbgrader reads the mark from the plain text, and gives full marks for anything but a bare number.
            data = {"text/plain": repr(float(exercise.earned)), "text/html": exercise_html(exercise)}
            cell["outputs"] = [{"output_type": "execute_result", "execution_count": None, "metadata": {}, "data": data}]
        elif cell["cell_type"] == "code" and rerun_outputs is not None:
            cell["outputs"] = outputs.keep(rerun_outputs.get(index), "run again for marking")
        elif cell["cell_type"] == "code" and slot.student:
            cell["outputs"] = outputs.keep(slot.student.saved.get("outputs"), "as saved by the student, not run again")
        cells.append(cell)
    return as_marked(released, cells, marks, stamp)


def as_marked(released: Notebook, cells: list[dict[str, Any]], marks: Marks, stamp: dict[str, Any]) -> bytes:
    """The metadata comes after the cells, so that a regrade can read the stamp without them."""
    metadata = {**released.metadata, "chalkgrad": {"assignment": marks.assignment, **stamp, "marks": marks.to_dict()}}
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}).encode()


def notes_cells(marks: Marks, attached: list[AttachedFile]) -> list[dict[str, Any]]:
    notes = notes_html(marks) + _links(attached)
    cell = {"cell_type": "markdown", "id": NOTES, "metadata": {}, "source": sanitise.as_cell_source(notes)}
    return [cell] if notes else []


def read_marked(path: Path) -> Notebook:
    document = json.loads(path.read_bytes())
    put_figures_back(document, path.parent)
    return as_notebook(document)


def as_notebook(document: dict[str, Any]) -> Notebook:
    """No limit applies: with the released cells put back, a notebook may be larger than a submission may be."""
    cells = enumerate(document["cells"], start=1)
    return Notebook(
        tuple(Cell(number, cell["cell_type"], text_of(cell["source"]), cell) for number, cell in cells),
        document["metadata"],
    )


def _links(attached: list[AttachedFile]) -> str:
    """formgrader serves the marked notebook's folder under the address of its page."""
    if not attached:
        return ""
    # JupyterLab puts formgrader in a frame from which a click can open no tab.
    hint = "In JupyterLab, right-click one and open it in a new tab."
    return f"<p><b>Files handed in beside the notebook.</b> {hint}</p><ul>{''.join(map(_link, attached))}</ul>"


def _link(file: AttachedFile) -> str:
    if not file.copy:
        return f"<li>{inline_html(f'{file.name} is only in submitted/: {file.problem}.')}</li>"
    picture = f'<details><summary>Show it here</summary><img src="{file.copy}" alt=""></details>'
    link = f'<a href="{file.copy}" target="_blank" rel="noopener">{inline_html(file.name)}</a>'
    return f"<li>{link}{picture * (ending(file.copy) in KINDS)}</li>"


def _text(source: str, typed: str | None, metadata: dict[str, Any]) -> dict[str, Any]:
    own = {} if typed is None else {"chalkgrad": {"typed": typed}}
    return {"cell_type": "markdown", "source": source, "metadata": metadata | own}


def content_of(cell: Cell, metadata: dict[str, Any], texts: sanitise.Texts) -> dict[str, Any]:
    if cell.kind != "code":
        return _text(*texts.keep(cell), metadata)
    source = sanitise.shortened(cell.source, MAX_CELL_CHARACTERS)
    return {"cell_type": "code", "source": source, "execution_count": None, "outputs": []}
