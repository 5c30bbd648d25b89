"""Giving a notebook's name another, where two assignments both use it. Layout and comments stay as they are."""

import ast
import re
from collections.abc import Iterator

from chalkgrad.program.statements import DEFINITIONS, parse

_SCOPES = (*DEFINITIONS, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
# What is taken from these is no name of the notebook's.
_LIBRARIES = {"np", "math", "rng", "pytest"}

# A line from 1, the column in bytes at which the name starts, and the name.
_Place = tuple[int, int, str]


def in_text(text: str, names: dict[str, str]) -> str:
    """Prose names code in backticks."""
    return re.sub(r"(?<=`)\w+(?=[`(])", lambda found: names.get(found[0], found[0]), text)


def in_notebook(source: str, names: dict[str, str]) -> str:
    tree = parse(source)
    if isinstance(tree, SyntaxError):
        return re.sub(r"(?<![\w.])\w+", lambda found: names.get(found[0], found[0]), source)
    renamed = in_text(_replaced(source, list(_globals(tree, set(), source)), names), names)
    return re.sub(r"""(?<=with check\(["'])\w+""", lambda found: names.get(found[0], found[0]), renamed)


def in_graders(source: str, names: dict[str, str]) -> str:
    return in_text(_replaced(source, list(asked_for(ast.parse(source))), names), names)


def in_catalogue(source: str, names: dict[str, str]) -> str:
    """Entries become notebook cells, so the file's own names are the notebook's too."""
    tree = ast.parse(source)
    places = list(_globals(tree, set(), source))
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "notebook":
            places.append(_attribute(node))
        elif isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("mistake", "alternative", "harmless"):
            places += asked_for(node.args[0])
            for line in node.args[2:]:
                text = source.split("\n")[line.lineno - 1].encode()
                words = re.compile(rb"(?<![\w.])\w+").finditer(text, line.col_offset, line.end_col_offset or len(text))
                places += [(line.lineno, word.start(), word[0].decode()) for word in words]
    return in_text(_replaced(source, places, names), names)


def asked_for(tree: ast.AST) -> Iterator[_Place]:
    """Where a grader may name something of the notebook's: `student.softmax`, or "softmax"."""
    in_formats = [part for node in ast.walk(tree) if isinstance(node, ast.JoinedStr) for part in node.values]
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id not in _LIBRARIES:
            yield _attribute(node)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in in_formats:
            yield node.lineno, node.col_offset + 1, node.value


def _attribute(node: ast.Attribute) -> _Place:
    return node.end_lineno or 0, (node.end_col_offset or 0) - len(node.attr.encode()), node.attr


def _globals(node: ast.AST, local: set[str], source: str) -> Iterator[_Place]:
    if isinstance(node, ast.Name) and node.id not in local:
        yield node.lineno, node.col_offset, node.id
    if isinstance(node, ast.Module):
        for each in (each for each in node.body if isinstance(each, DEFINITIONS)):
            line = source.split("\n")[each.lineno - 1].encode()
            found = re.search(rb"(?:def|class)\s+", line)
            yield each.lineno, found.end() if found else 0, each.name
    # A method does not see the names of its class.
    inner = local | _locals(node) if isinstance(node, _SCOPES) and not isinstance(node, ast.ClassDef) else local
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST):
                yield from _globals(child, local if field in ("args", "decorator_list") else inner, source)


def _locals(scope: ast.AST) -> set[str]:
    found: set[str] = set()
    waiting = list(ast.iter_child_nodes(scope))
    for node in waiting:
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            found.add(node.id)
        elif isinstance(node, ast.arg):
            found.add(node.arg)
        elif isinstance(node, DEFINITIONS):
            found.add(node.name)
        if not isinstance(node, _SCOPES):
            waiting += ast.iter_child_nodes(node)
    return found


def _replaced(source: str, places: list[_Place], names: dict[str, str]) -> str:
    lines = [line.encode() for line in source.split("\n")]
    for number, column, name in sorted({place for place in places if place[2] in names}, reverse=True):
        before, rest = lines[number - 1][:column], lines[number - 1][column:]
        if rest.startswith(name.encode()):
            lines[number - 1] = before + names[name].encode() + rest[len(name.encode()) :]
    return b"\n".join(lines).decode()
