"""Telling which released cell each submitted cell once was."""

import ast
import re
from dataclasses import replace

from chalkgrad.notebooks.cells import CHECK_LINE, CHECK_PREFIX, Cell, Notebook, Role
from chalkgrad.program.statements import MAX_CELL_CHARACTERS, as_python, parse, statements_in

_FENCE = re.compile(r"^```\w*$", re.MULTILINE)
_DEFINITION = re.compile(r"^(?:def|class) +(\w+)", re.MULTILINE)
_OPENS_DEFINITION = re.compile(r"^(?:def |class |@)", re.MULTILINE)
_MAX_PARTS = 6


def words(source: str) -> list[str]:
    return source[:MAX_CELL_CHARACTERS].split()


class Aligner:
    def __init__(self, released: Notebook) -> None:
        self._exercises = set(released.exercises)
        self._by_name = {cell.name: cell for cell in released.cells if cell.nbgrader}
        # Stubs of written answers are all alike, so their text identifies none of them.
        given = [cell for cell in released.cells if cell.role not in (Role.WRITTEN, Role.ANSWER)]
        self._by_text = {(cell.kind, *words(cell.source)): cell for cell in given}
        self._phrases = {cell: _phrases(cell.source) for cell in given}

    def with_text_of(self, cell: Cell) -> Cell | None:
        return self._by_text.get((cell.kind, *words(cell.source)))

    def original(self, cell: Cell) -> Cell | None:
        """The released cell that `cell` is a copy of, perhaps an edited one."""
        found, named = self.with_text_of(cell), self._by_name.get(cell.name)
        # A release may have the same text twice, as when it is composed of parts with the same set-up.
        if found or named:
            return named if named and found in (None, self.with_text_of(named)) else found
        if cell.kind == "code":
            if defined := [name for name in _DEFINITION.findall(cell.source) if name in self._exercises]:
                return self._by_name[defined[0]]
            if (check := CHECK_LINE.search(cell.source)) and CHECK_PREFIX + check[1] in self._by_name:
                return self._by_name[CHECK_PREFIX + check[1]]
        phrases = _phrases(cell.source)
        shares = {each: len(phrases & own) / len(own) for each, own in self._phrases.items() if own}
        shares = {each: share for each, share in shares.items() if share > 0.6 and each.kind == cell.kind}
        return max(shares, key=shares.__getitem__, default=None)

    def reworded(self, cell: Cell) -> Cell:
        """A text cell of an earlier edition in today's words, so that the old ones do not pass for the student's."""
        original = self.original(cell)
        if cell.kind != "markdown" or original is None or original.role is not Role.TEXT:
            return cell
        lines = [(line, _phrases(line)) for line in cell.source.split("\n") if line.strip()]
        own = [line for line, phrases in lines if 2 * len(phrases & self._phrases[original]) < max(len(phrases), 1)]
        own = [line for line in own if line not in original.source]
        return replace(cell, source="\n".join([original.source, "", *own]).strip())

    def mend(self, cells: tuple[Cell, ...], repairs: list[str]) -> list[Cell]:
        """Turn answers back into code cells, and join the parts of a cell that was split in mid-statement."""
        mended: list[Cell] = []
        rest = [self._as_code(cell) for cell in cells]
        while rest:
            cell = rest.pop(0)
            while cell.kind == "code" and (count := _continuations(cell, rest)):
                repairs.append(f"Cell {cell.number} was split; its parts were joined.")
                cell = replace(cell, source="\n".join(part.source for part in (cell, *rest[:count])))
                del rest[:count]
            mended.append(cell)
        return mended

    def _as_code(self, cell: Cell) -> Cell:
        if cell.kind == "code" or len(cell.source) > MAX_CELL_CHARACTERS:
            return cell
        source = _FENCE.sub("", cell.source)
        if cell.name in self._exercises and _DEFINITION.search(source):
            return replace(cell, kind="code", source=source)
        defines_exercise = self._exercises.intersection(_DEFINITION.findall(source))
        if defines_exercise and (cell.kind, *words(cell.source)) not in self._by_text:
            statements = statements_in(source)
            if sum(len(each.source) for each in statements if each.error) < len(source) / 2:
                return replace(cell, kind="code", source=source)
        return cell


def _phrases(source: str) -> set[tuple[str, str]]:
    tokens = words(source)
    return set(zip(tokens, tokens[1:], strict=False))


def _is_indented(source: str) -> bool:
    first_code = re.search(r"^([ \t]*)[^\s#]", source, re.MULTILINE)
    return bool(first_code and first_code[1])


def _continuations(cell: Cell, following: list[Cell]) -> int:
    """How many of the following cells belong to the statement with which `cell` ends."""
    if not _OPENS_DEFINITION.search(cell.source):
        return 0
    is_unfinished = any(statement.error for statement in statements_in(cell.source))
    joined = cell.source
    for count, part in enumerate(following[:_MAX_PARTS], start=1):
        joined += "\n" + part.source
        if part.kind != "code" or len(joined) > MAX_CELL_CHARACTERS:
            break
        if is_unfinished or _is_indented(part.source):
            if isinstance(parse(as_python(joined)), ast.Module):
                return count
        elif statements_in(part.source):
            break
    return 0
