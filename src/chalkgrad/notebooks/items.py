"""What a notebook asks of a student: one typed item for each answer cell. Public.

Only the master notebook holds the model answers and marking guides. All else can also be read from the release.
"""

import ast
import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from chalkgrad.core.forms import Meaning, formula_problem
from chalkgrad.marks import shared_out
from chalkgrad.notebooks.cells import CHECK_PREFIX, Cell, Notebook, Role
from chalkgrad.program.statements import parse, statements_in

GUIDE = re.compile(r"^[#* ]*Marking guide[.:*]* *", re.MULTILINE | re.IGNORECASE)
HEADING = re.compile(r"^#+ (?:Exercise|Question)\b.*$", re.MULTILINE)
_BULLET, _POINTS = r"[-*] +\**", r"([-+−]?\d*\.?\d+) points?(?=\**[:.])"
_RUBRIC_ITEM = re.compile(rf"^{_BULLET}{_POINTS}\**[:.]\** *(.*(?:\n +\S.*)*)\n?", re.MULTILINE)
_OPTION = re.compile(rf"^{_BULLET}\(?([A-Z])[.)]", re.MULTILINE)
_SOLUTION_MARKER = re.compile(r"^.*(?:BEGIN|END) SOLUTION.*\n?", re.MULTILINE)
_MARK_SCHEME = re.compile(
    r"^[^\n]*BEGIN MARK SCHEME[^\n]*\n(.*?)^[^\n]*END MARK SCHEME[^\n]*", re.MULTILINE | re.DOTALL
)
_GUIDE_COMMENTS = re.compile(r"^ *#[* ]*Marking guide.*(?:\n *#.*)*", re.MULTILINE | re.IGNORECASE)


class ItemKind(Enum):
    FUNCTION = "function"
    CLASS = "class"
    FORMULA = "formula"
    VALUE = "value"
    CHOICE = "choice"
    WRITTEN = "written"
    WRITTEN_CODE = "written code"


SECRET_KINDS = (ItemKind.FORMULA, ItemKind.VALUE, ItemKind.CHOICE)
"""The result is the whole answer, so a visible check may look at its form only. Each is also its cell's tag."""


class RubricItem(NamedTuple):
    points: float
    text: str


@dataclass(frozen=True)
class Item:
    name: str
    kind: ItemKind
    cell: Cell
    question_cell: Cell | None
    points: float
    """As of the last build."""

    @property
    def by_hand(self) -> bool:
        return self.kind in (ItemKind.WRITTEN, ItemKind.WRITTEN_CODE)

    @property
    def graded_as(self) -> str:
        """The cell that holds its mark, in the notebook and in the gradebook."""
        return self.name if self.by_hand else CHECK_PREFIX + self.name

    @property
    def is_secret(self) -> bool:
        return self.kind in SECRET_KINDS

    @property
    def is_assigned(self) -> bool:
        """Whether the answer is a value given to the name, and no definition."""
        return self.kind in (ItemKind.VALUE, ItemKind.CHOICE)

    @property
    def bonus(self) -> bool:
        return "bonus" in self.cell.tags

    @property
    def set_points(self) -> float | None:
        """What the notebook says that it is worth, whatever its checks add up to."""
        stated = tagged(self.cell.tags, "points")
        return float(stated) if stated else None

    @property
    def question(self) -> str:
        """The text above the answer cell, from the last heading of an exercise or a question."""
        text = self.question_cell.source if self.question_cell else ""
        return text[max((found.start() for found in HEADING.finditer(text)), default=0) :]

    @property
    def options(self) -> str:
        """The letters of a choice."""
        return "".join(_OPTION.findall(self.question))

    @property
    def several(self) -> bool:
        """Whether a choice asks for all that apply. Only the master tells."""
        answer = getattr(statements_in(self.cell.source)[-1].node, "value", None)
        return isinstance(answer, (ast.List, ast.Tuple, ast.Set))

    @property
    def model_answer(self) -> str:
        return self._answer_and_guide()[0]

    @property
    def guide(self) -> str:
        """What the marking guide says besides its rubric items."""
        return _RUBRIC_ITEM.sub("", self._answer_and_guide()[1]).strip()

    @property
    def rubric(self) -> tuple[RubricItem, ...]:
        found = _RUBRIC_ITEM.findall(self._answer_and_guide()[1])
        return tuple(RubricItem(float(points.replace("−", "-")), " ".join(text.split())) for points, text in found)

    def objection(self, source: str, meaning_of: Callable[[str], Meaning] | None = None) -> str:
        """Why the statement `source` earns nothing as this item's answer, whatever it returns. Otherwise ""."""
        if self.kind is not ItemKind.FORMULA or not source or isinstance(parse(source), SyntaxError):
            return ""
        if statements_in(source)[-1].is_import:
            return "it is imported, and a formula has to be written in the notebook itself"
        return formula_problem(source, meaning_of or (lambda name: None))

    def _answer_and_guide(self) -> tuple[str, str]:
        source = without_markers(self.cell.source)
        # nbgrader's own way to hide a marking guide.
        schemes = "".join(_MARK_SCHEME.findall(source))
        source = _MARK_SCHEME.sub("", source)
        if self.cell.kind != "code":
            answer, *guide = GUIDE.split(source, maxsplit=1)
            return answer.strip(), "".join(guide) + schemes
        comments = "\n".join(_GUIDE_COMMENTS.findall(source))
        guide_text = textwrap.dedent(re.sub(r"(?m)^ *#", "", comments))
        return _GUIDE_COMMENTS.sub("", source).strip(), GUIDE.sub("", guide_text, count=1) + schemes


def without_markers(source: str) -> str:
    return _SOLUTION_MARKER.sub("", source)


def with_rubric_worth(item: Item, points: float) -> str:
    """The source of a written answer's cell, with its rubric items in proportion to these points."""
    earning = iter(shared_out(points, [each.points for each in item.rubric if each.points > 0] or [1]))

    def restated(found: re.Match[str]) -> str:
        old = float(found[2].replace("−", "-"))
        new = next(earning) if old > 0 else round(old * points / (item.points or 1), 2)
        return f"{found[1]}{new:g} point{'s' * (new != 1)}"

    guide = GUIDE.search(item.cell.source)
    start = guide.start() if guide and item.rubric else len(item.cell.source)
    return item.cell.source[:start] + re.sub(rf"(?m)^([# ]*{_BULLET}){_POINTS}", restated, item.cell.source[start:])


def tagged(tags: list[str], key: str) -> str:
    """The value of a tag such as `points:2`, or ""."""
    return next((tag.partition(":")[2].strip() for tag in tags if tag.startswith(f"{key}:")), "")


def items(notebook: Notebook) -> dict[str, Item]:
    """By name, in the notebook's order."""
    worth = {cell.name: float(cell.nbgrader.get("points", 0)) for cell in notebook.cells}
    found, text = {}, None
    for cell in notebook.cells:
        if cell.role is Role.TEXT:
            text = cell
        elif cell.role in (Role.ANSWER, Role.WRITTEN):
            points = worth[cell.name] if cell.role is Role.WRITTEN else worth.get(CHECK_PREFIX + cell.name, 0.0)
            found[cell.name] = Item(cell.name, _kind(cell), cell, text, points)
    return found


def _kind(cell: Cell) -> ItemKind:
    if cell.role is Role.WRITTEN:
        return ItemKind.WRITTEN_CODE if cell.kind == "code" else ItemKind.WRITTEN
    for kind in SECRET_KINDS:
        if kind.value in cell.tags:
            return kind
    is_class = any(each.is_class for each in statements_in(cell.source))
    return ItemKind.CLASS if is_class else ItemKind.FUNCTION
