"""The notebooks of an ordinary assignment that go into `autograded/`, for formgrader and nbgrader's feedback."""

from typing import Any, NamedTuple

from chalkgrad.gradebook.entries import MarkedNotebook
from chalkgrad.kinds.ordinary.rebuild import is_answered, is_locked
from chalkgrad.marks import Marks
from chalkgrad.markup import sanitise
from chalkgrad.notebooks.attached import attached_in
from chalkgrad.notebooks.cells import Notebook
from chalkgrad.notebooks.recover import Slot
from chalkgrad.pages.marked_notebook import OWN_PREFIX, as_marked, content_of, notes_cells


class MarkedCell(NamedTuple):
    slot: Slot
    source: str
    """What was run: with its hidden tests, for a locked cell."""
    outputs: Any
    score: float | None
    """None where the cell has no points, or waits for a person."""


def ordinary_notebook(
    released: Notebook, marked: list[MarkedCell], marks: Marks, stamp: dict[str, Any]
) -> MarkedNotebook:
    outputs, texts = sanitise.Outputs(), sanitise.Texts(attached_in(stamp))
    cells = notes_cells(marks, attached_in(stamp))
    scores, answered = {}, {}
    for place, (slot, source, produced, score) in enumerate(marked):
        given, own = slot.released, slot.student
        cell: dict[str, Any] = {**(given.saved if given else {"metadata": {}}), "id": f"{OWN_PREFIX}{place}"}
        if given and is_locked(given):
            # Feedback is made from this notebook, so hidden tests stay out of it. A task's mark scheme is shown.
            cell["source"] = given.source if given.kind == "code" else source
        elif own and (not given or (own.kind, own.source) != (given.kind, given.source)):
            cell |= content_of(own, cell["metadata"], texts)
        if cell["cell_type"] == "code":
            cell.pop("attachments", None)
            cell["outputs"] = outputs.keep(produced)
        else:
            cell = {key: value for key, value in cell.items() if key not in ("outputs", "execution_count")}
        cells.append(cell)
        flags = given.nbgrader if given else {}
        if flags.get("grade") or flags.get("task"):
            scores[flags["grade_id"]] = score
        if flags.get("solution") or flags.get("task"):
            answered[flags["grade_id"]] = bool(flags.get("task")) or is_answered(slot)
    return MarkedNotebook(as_marked(released, cells, marks, stamp), scores, answered)
