"""Notebook files as lists of cells, however they were saved."""

import json
import re
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any

from chalkgrad.errors import SubmissionError
from chalkgrad.notebooks.editions import as_in_release
from chalkgrad.program.conflicts import conflict_in
from chalkgrad.program.statements import MAX_CELL_CHARACTERS

MAX_CELLS = 2_000
MAX_CODE_CHARACTERS = 1_000_000
CHECK_PREFIX = "check_"
CHECK_LINE = re.compile(r"""^with check\(\s*["'](\w+)["']""", re.MULTILINE)


class Role(Enum):
    TEXT = "text"
    SETUP = "setup"
    ANSWER = "answer"
    CHECK = "check"
    EXPERIMENT = "experiment"
    WRITTEN = "written"
    """What a person marks: text, or else code with its outputs."""


@dataclass(frozen=True, eq=False)
class Cell:
    number: int
    kind: str
    source: str
    saved: dict[str, Any] = field(default_factory=dict)
    file: str = ""
    """Of a module that is marked as a cell."""

    @property
    def label(self) -> str:
        return self.file or f"cell {self.number}"

    @cached_property
    def nbgrader(self) -> dict[str, Any]:
        return mapping(mapping(self.saved.get("metadata")).get("nbgrader"))

    @property
    def tags(self) -> list[str]:
        tags = mapping(self.saved.get("metadata")).get("tags")
        return [tag for tag in tags if isinstance(tag, str)] if isinstance(tags, list) else []

    @cached_property
    def name(self) -> str:
        """nbgrader's id, or else the notebook's own, which Colab moves into the metadata."""
        ids = (self.nbgrader.get("grade_id"), self.saved.get("id"), mapping(self.saved.get("metadata")).get("id"))
        return next((each for each in ids if each and isinstance(each, str)), "")

    @cached_property
    def role(self) -> Role:
        """Meaningful for the course's own notebooks only: a submission's metadata proves nothing."""
        if self.nbgrader.get("solution") and (self.nbgrader.get("grade") or self.kind != "code"):
            return Role.WRITTEN
        if self.kind != "code":
            return Role.TEXT
        for flag, role in (("solution", Role.ANSWER), ("grade", Role.CHECK), ("locked", Role.SETUP)):
            if self.nbgrader.get(flag):
                return role
        return Role.EXPERIMENT


@dataclass(frozen=True)
class Notebook:
    cells: tuple[Cell, ...]
    metadata: dict[str, Any]

    @property
    def own_metadata(self) -> dict[str, Any]:
        """What chalkgrad keeps in a notebook's metadata."""
        return mapping(self.metadata.get("chalkgrad"))

    def having(self, role: Role) -> list[Cell]:
        return [cell for cell in self.cells if cell.role is role]

    @property
    def exercises(self) -> list[str]:
        return [cell.name for cell in self.having(Role.ANSWER)]


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def text_of(value: Any) -> str:
    """A notebook's string or list of lines, without what could not be compiled or written back."""
    parts = value if isinstance(value, list) else [value]
    text = "".join(part for part in parts if isinstance(part, str))
    return text.encode(errors="replace").decode().replace("\r\n", "\n").replace("\r", "\n").replace("\0", "")


def read_notebook(data: bytes) -> Notebook:
    """nbformat is avoided where possible: it takes seconds to import, and rejects notebooks that can be marked."""
    text = data.decode(json.detect_encoding(data), errors="replace")
    try:
        document = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        if conflict := conflict_in(text):
            raise SubmissionError(f"it holds {conflict}") from error
        raise SubmissionError(f"it is not a notebook, or is cut short ({error})" if data else "it is empty") from error
    if "worksheets" in mapping(document):
        document = _upgraded(document)
    saved = mapping(document).get("cells")
    if not isinstance(saved, list):
        raise SubmissionError("it is not a notebook: it has no list of cells")
    if len(saved) > MAX_CELLS:
        raise SubmissionError(f"it has {len(saved)} cells, over the limit of {MAX_CELLS}")
    cells = tuple(
        Cell(number, str(cell.get("cell_type")), as_in_release(text_of(cell.get("source"))), cell)
        for number, cell in enumerate(map(mapping, saved), start=1)
    )
    # A cell that a handout added has nothing left in it.
    cells = tuple(cell for cell in cells if cell.source or cell.nbgrader or not text_of(cell.saved.get("source")))
    code = sum(min(len(cell.source), MAX_CELL_CHARACTERS) for cell in cells if cell.kind == "code")
    if code > MAX_CODE_CHARACTERS:
        raise SubmissionError(f"it has over {MAX_CODE_CHARACTERS:,} characters of code, which is the limit")
    return Notebook(cells, mapping(document.get("metadata")))


def _upgraded(document: dict[str, Any]) -> Any:
    import nbformat

    try:
        return nbformat.v4.upgrade(nbformat.v3.to_notebook_json(document), from_version=3)
    except Exception as error:
        raise SubmissionError("it is a damaged notebook of an old format") from error
