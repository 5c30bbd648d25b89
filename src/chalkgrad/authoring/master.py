"""From the script's cells to nbgrader's master notebook: ids, nbgrader's flags, and the checks that are derived."""

import ast
import math
import re
from collections import Counter
from typing import Any

import nbformat
from nbformat import NotebookNode

from chalkgrad.authoring.modules import MODULE_TAG, Modules
from chalkgrad.authoring.script import GUARD, KERNEL, own_metadata
from chalkgrad.errors import CourseError
from chalkgrad.notebooks.cells import CHECK_LINE, CHECK_PREFIX, Notebook, read_notebook
from chalkgrad.notebooks.editions import SET_UP_FIRST, SUMMARY, SUMMARY_ID, needs_folder
from chalkgrad.notebooks.items import SECRET_KINDS, Item, ItemKind, tagged
from chalkgrad.notebooks.modules import inlined
from chalkgrad.program.statements import DEFINITIONS, parse

_IMPORTS_SELFCHECK = re.compile(r"^(?:from|import) selfcheck\b", re.MULTILINE)


def set_flags(cell: NotebookNode, name: str, **flags: Any) -> None:
    """nbgrader's metadata."""
    usual = {"grade": False, "locked": False, "solution": False, "task": False, "schema_version": 3}
    cell.metadata["nbgrader"] = nbformat.from_dict(usual | flags | {"grade_id": name})


def as_bytes(notebook: NotebookNode) -> bytes:
    return f"{nbformat.writes(notebook)}\n".encode()


def as_read(notebook: NotebookNode) -> Notebook:
    return inlined(read_notebook(as_bytes(notebook)))


def draft_master(written: list[NotebookNode], assignment: str, modules: Modules) -> NotebookNode:
    """Enough to load the graders, which then tell the points and what the derived checks hold."""
    cells = []
    counts: Counter[str] = Counter()
    for cell in written:
        cell.metadata = nbformat.from_dict(own_metadata(cell))
    for cell in modules.with_answer_cells(written):
        name, flags = identify(cell)
        named = [(cell, name, flags)]
        if flags == {"solution": True} and _secret_kind(cell):
            check = nbformat.v4.new_code_cell(f'with check("{name}"):\n    pass')
            named.append((check, *identify(check)))
        for each, name, flags in named:
            counts[name] += 1
            if counts[name] > 1 and (flags.get("grade") or flags.get("solution")):
                hint = " A formula, a value or a choice needs no check cell." * name.startswith(CHECK_PREFIX)
                raise CourseError(f"Two cells would both be called {name}.{hint}")
            each.id = f"{name}_{counts[name]}" if counts[name] > 1 else name
            if flags:
                set_flags(each, each.id, **flags)
            if flags.get("grade") and flags.get("locked"):
                each.source = GUARD + each.source
            cells.append(each)
    _require_pairs(cells)
    own = {"assignment": assignment, **({"modules": list(modules.worked)} if modules.worked else {})}
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}, "chalkgrad": own}
    return nbformat.v4.new_notebook(cells=cells, metadata=metadata)  # type: ignore[no-any-return]


def identify(cell: NotebookNode) -> tuple[str, dict[str, Any]]:
    """A cell's name and nbgrader flags, from its content and tags."""
    tags = cell.metadata.get("tags", [])
    if in_module := tagged(tags, MODULE_TAG):
        return in_module, {"solution": True}
    name, points = tagged(tags, "written"), tagged(tags, "points")
    has_points = re.fullmatch(r"\d*\.?\d+", points)
    is_answer = cell.cell_type == "code" and ("BEGIN SOLUTION" in cell.source or _secret_kind(cell))
    if name or (points and not is_answer):
        if not (name.isidentifier() and has_points):
            raise CourseError(f'A written answer needs tags like ["written:why_it_fails", "points:2"], not {tags}.')
        return name, {"grade": True, "solution": True, "points": float(points)}
    if cell.cell_type != "code":
        return "text", {}
    if is_answer:
        if points and not has_points:
            raise CourseError(f'An exercise\'s points are a tag like "points:2", not {tags}.')
        return _answer_name(cell.source, _secret_kind(cell)), {"solution": True}
    if check := CHECK_LINE.search(cell.source):
        return CHECK_PREFIX + check[1], {"grade": True, "locked": True, "points": 0.0}
    return ("setup", {"locked": True}) if "setup" in tags else ("experiment", {})


def _secret_kind(cell: NotebookNode) -> ItemKind | None:
    return next((kind for kind in SECRET_KINDS if kind.value in cell.metadata.get("tags", [])), None)


def _answer_name(source: str, kind: ItemKind | None) -> str:
    tree, start = parse(source), source.strip().partition("\n")[0]
    if isinstance(tree, SyntaxError):
        raise CourseError(f"An answer cell has a syntax error: {tree.msg}: {(tree.text or '').strip()}")
    markers = re.findall(r"(BEGIN|END) SOLUTION", source)
    if markers != ["BEGIN", "END"] * (len(markers) // 2):
        raise CourseError(f"BEGIN SOLUTION and END SOLUTION do not pair up in: {start}")
    if kind in (ItemKind.VALUE, ItemKind.CHOICE):
        match tree.body:
            case [*_, ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name))] if not markers:
                return name
        raise CourseError(f"A {kind.value} cell ends with `name = answer`, and has no BEGIN SOLUTION: {start}")
    names = [node.name for node in tree.body if isinstance(node, DEFINITIONS)]
    if len(names) != 1 or not all(isinstance(node, (*DEFINITIONS, ast.Import, ast.ImportFrom)) for node in tree.body):
        raise CourseError(
            f'An answer cell must hold one function or class, or be tagged "value", "choice" or "written:id". '
            f"This one does not: {start}"
        )
    if not markers:
        raise CourseError(f"A formula needs BEGIN SOLUTION and END SOLUTION around its `return`: {start}")
    return names[0]


def _require_pairs(cells: list[NotebookNode]) -> None:
    flagged = {cell.id: cell.metadata.nbgrader for cell in cells if "nbgrader" in cell.metadata}
    answers = {name for name, flags in flagged.items() if flags.solution and not flags.grade}
    checked = {name.removeprefix(CHECK_PREFIX) for name, flags in flagged.items() if flags.grade and not flags.solution}
    for name in sorted(answers ^ checked):
        raise CourseError(f'`{name}` needs both an answer cell and a cell that starts `with check("{name}"):`.')


def require_whole_rubric(item: Item) -> None:
    earnable = sum(max(each.points, 0) for each in item.rubric)
    if item.by_hand and item.rubric and not math.isclose(earnable, item.points):
        raise CourseError(f"The rubric items of {item.name} add up to {earnable:g}, but it is worth {item.points:g}.")


def add_guidance(master: NotebookNode, files: list[str]) -> None:
    """Reminders in the given cells, and a closing summary. `files` are those that the notebook needs beside it."""
    given = [
        cell
        for cell in master.cells
        if cell.cell_type == "code" and not cell.metadata.get("nbgrader", {}).get("solution")
    ]
    for cell in given:
        if found := _IMPORTS_SELFCHECK.search(cell.source):
            _insert(cell, found.start(), needs_folder(files))
            break
    checks = [(cell, found) for cell in given if (found := CHECK_LINE.search(cell.source))]
    for cell, found in checks:
        _insert(cell, found.start(), SET_UP_FIRST)
    if checks:
        master.cells.append(nbformat.v4.new_code_cell(SET_UP_FIRST + SUMMARY, id=SUMMARY_ID))


def _insert(cell: NotebookNode, place: int, lines: str) -> None:
    cell.source = cell.source[:place] + lines + cell.source[place:]
