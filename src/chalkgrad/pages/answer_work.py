"""The part of a marked notebook that one mark is given to, and which parts differ when work is handed in again."""

import itertools
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chalkgrad.files import digest
from chalkgrad.notebooks.attached import attached_in
from chalkgrad.notebooks.cells import CHECK_PREFIX, Cell, Notebook, Role
from chalkgrad.pages.cells import outputs_html, typed_text
from chalkgrad.pages.marked_notebook import NOTES, OWN_PREFIX, as_notebook, read_marked

_PASTED_PICTURE = re.compile(r'src="data:[^"]*"')


@dataclass(frozen=True)
class AnswerWork:
    cells: tuple[Cell, ...]
    """The answer, and what the student put right after it."""
    documents: tuple[str, ...]
    """The digests of the files beside the notebook that may hold some of it."""

    @property
    def fingerprint(self) -> str:
        """Goes by what was typed, since another version of ours may make other HTML of it."""
        has_outputs = bool(self.cells) and self.cells[0].role is Role.WRITTEN
        parts = list(self.documents)
        for cell in self.cells:
            parts += [typed_text(cell).strip(), *_PASTED_PICTURE.findall(cell.source)]
            parts += [outputs_html(cell)] if has_outputs else []
        return digest(*filter(None, parts))[:32]

    def to_dict(self) -> dict[str, Any]:
        return {"cells": [cell.saved | {"source": cell.source} for cell in self.cells], "documents": self.documents}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "AnswerWork":
        cells = tuple(Cell(0, each["cell_type"], each["source"], each) for each in stored["cells"])
        return cls(cells, tuple(stored["documents"]))


def answer_work(notebook: Notebook, name: str) -> AnswerWork:
    """`name` is an answer's cell, or the cell that holds its mark. The work is empty if the notebook has neither."""
    names = [cell.name for cell in notebook.cells]
    if name not in names:
        return AnswerWork((), ())
    place = names.index(name)
    if notebook.cells[place].role is Role.CHECK:
        checked = name.removeprefix(CHECK_PREFIX)
        # An ordinary assignment's test does not name the answer that it is for.
        above = (each for each in reversed(range(place)) if notebook.cells[each].role is Role.ANSWER)
        place = names.index(checked) if checked != name and checked in names else next(above, place)
    first, *rest = notebook.cells[place:]
    documents = tuple(sorted(file.digest for file in attached_in(notebook.own_metadata) if file.is_document))
    if first.nbgrader.get("task"):
        # nbgrader's tasks may be answered anywhere.
        return AnswerWork(tuple(cell for cell in notebook.cells if cell.name != NOTES), documents)
    own = itertools.takewhile(lambda cell: cell.name.startswith(OWN_PREFIX), rest)
    return AnswerWork((first, *own), documents if first.role is Role.WRITTEN else ())


def changed_answers(earlier: Path, marked: bytes, graded_cells: list[str]) -> dict[str, dict[str, Any]]:
    """The earlier work of each graded cell whose work differs in the notebook `marked`."""
    try:
        old = read_marked(earlier)
    except (OSError, ValueError, KeyError):
        # With nothing to compare, any answer may have changed.
        return dict.fromkeys(graded_cells, AnswerWork((), ()).to_dict())
    new = as_notebook(json.loads(marked))
    works = {name: answer_work(old, name) for name in graded_cells}
    return {name: was.to_dict() for name, was in works.items() if was.fingerprint != answer_work(new, name).fingerprint}
