"""Answers that are written in `.py` files: an assignment's own modules, and a notebook that was saved as a script.

A module's statements are marked as if they were the notebook's first cells. So one slip costs once, and is explained, as
in any other answer.
"""

import ast
import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from chalkgrad.notebooks.cells import Cell, Notebook, mapping, text_of
from chalkgrad.program.statements import Statement, statements_in

_CELL_MARKER = re.compile(r"(?m)^# (?:%%|In\[[ \d]*\]:).*\n?")
_COMMENTS = re.compile(r"(?m)(?:\A|(?<=\n\n))((?:#.*\n)+)(?=\n|\Z)")
_THE_NOTEBOOK = "__import__('chalkgrad.core.call', fromlist=['Answers']).Answers(globals())"


def modules_of(notebook: Notebook) -> list[str]:
    """The files in which its students write, each after those that it imports."""
    return list(notebook.own_metadata.get("modules", ()))


def as_text(data: bytes) -> str:
    return text_of(data.decode("utf-8-sig", errors="replace"))


def inlined(notebook: Notebook, modules: Collection[str] | None = None) -> Notebook:
    """With nothing imported from the modules, and with the stub that a released cell loads in that cell."""
    modules = modules_of(notebook) if modules is None else modules

    def own(cell: Cell) -> Cell:
        stub = mapping(mapping(cell.saved.get("metadata")).get("chalkgrad")).get("stub")
        source = stub if isinstance(stub, str) and cell.source.endswith('.py")') else cell.source
        return replace(cell, source=as_cell(source, modules)) if cell.kind == "code" else cell

    return replace(notebook, cells=tuple(map(own, notebook.cells))) if modules else notebook


def as_cell(source: str, modules: Collection[str], is_module: bool = False) -> str:
    """Line for line. What would be imported from the modules is already there."""
    stems, lines = {name.removesuffix(".py") for name in modules}, source.split("\n")
    for statement in statements_in(source):
        node = statement.node
        if isinstance(node, ast.ImportFrom) and node.module in stems:
            new = [f"{each.asname} = {each.name}" for each in node.names if each.asname]
        elif isinstance(node, ast.Import) and any(each.name in stems for each in node.names):
            new = [
                f"{each.asname or each.name} = {_THE_NOTEBOOK}" if each.name in stems else f"import {ast.unparse(each)}"
                for each in node.names
            ]
        elif is_module and isinstance(node, ast.If) and "__name__" in statement.reads:
            new = []
        else:
            continue
        first, count = statement.line - 1, statement.source.count("\n") + 1
        written = "\n".join(lines[first : first + count])
        instead = "; ".join(new) or "pass"
        lines[first : first + count] = written.replace(statement.source, instead + "\n" * (count - 1)).split("\n")
    return "\n".join(lines)


def module_cells(files: dict[str, bytes], released: Notebook, notebook: Notebook) -> list[Cell]:
    """A cell for each module among the student's `files`. A helper's name that is taken elsewhere is changed."""
    modules = modules_of(released)
    nearest_last = sorted(files, key=lambda path: -path.count("/"))
    sources = {path.rpartition("/")[2]: as_text(files[path]) for path in nearest_last if path.endswith(".py")}
    sources = {name: sources[name] for name in modules if name in sources}
    everything = [*sources.values(), *(cell.source for cell in notebook.cells if cell.kind == "code")]
    cells = []
    for place, (name, source) in enumerate(sources.items()):
        others = [each for text in everything[:place] + everything[place + 1 :] for each in statements_in(text)]
        for helper in sorted(_made_by(statements_in(source)) & _made_by(others) - set(released.exercises)):
            source = re.sub(rf"(?<![\w.]){helper}\b", f"{helper}_in_{name.removesuffix('.py')}", source)
        # Named, so that a line is told by its file.
        cells.append(Cell(place - len(sources), "code", as_cell(source, modules, is_module=True), file=name))
    return cells


def _made_by(statements: Collection[Statement]) -> set[str]:
    return {name for each in statements if not each.is_import for name in each.binds}


def script_as_notebook(data: bytes) -> Notebook:
    """As Jupyter, Colab or jupytext export one. A block of comments that stands alone was a text cell."""

    def parts(chunk: str) -> Iterator[tuple[str, str]]:
        for place, part in enumerate(_COMMENTS.split(chunk.strip("\n") + "\n")):
            yield ("markdown", re.sub(r"(?m)^# ?", "", part)) if place % 2 else ("code", part)

    found = [part for chunk in _CELL_MARKER.split(as_text(data)) for part in parts(chunk) if part[1].strip()]
    return Notebook(tuple(Cell(number, kind, text.strip("\n")) for number, (kind, text) in enumerate(found, 1)), {})
