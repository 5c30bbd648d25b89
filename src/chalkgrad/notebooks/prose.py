"""The words in a code cell: students type written answers as strings, comments and prints."""

import ast
import inspect
import io
import re
import tokenize
from typing import NamedTuple

from chalkgrad.program.statements import DEFINITIONS, MAX_CELL_CHARACTERS, as_python, parse, statements_in

_TEXT_MAGIC = re.compile(r"\s*%%(?:markdown|latex|html)\b.*")
_SHOWS_TEXT = {"print", "display", "Markdown", "Latex", "Math", "HTML"}
# In a string that is not raw, Python reads the start of \theta or \beta as a control character.
_EATEN = re.compile(r"[\a\b\f\v]|\r(?=[a-z])|\t(?=heta|au|imes|ext|ilde|op\b|o\b|frac)|\n(?=abla|u\b|eq\b)")
_LETTERS = dict(zip("\a\b\f\v\r\t\n", "abfvrtn", strict=True))


class Prose(NamedTuple):
    text: str
    is_whole_cell: bool
    """Whether the cell holds nothing else."""


def prose_in(source: str) -> Prose:
    if magic := _TEXT_MAGIC.match(source):
        return Prose(source[magic.end() :], True)
    if len(source) > MAX_CELL_CHARACTERS:
        return Prose(source, True)
    if isinstance(tree := parse(source), SyntaxError):
        # One line of a paragraph may happen to be Python.
        broken = [each for each in statements_in(source) if each.error]
        if 2 * sum(len(each.source) for each in broken) > len(source) and not any(each.binds for each in broken):
            return Prose(source, True)
        tree = parse(source := as_python(source))
    # The comments beside a function are about the function.
    if isinstance(tree, SyntaxError) or any(isinstance(node, DEFINITIONS) for node in tree.body):
        return Prose("", False)
    said = {node.lineno: _said(node) for node in tree.body}
    lines = sorted([*_comments(source), *((line, f"\n{each.text}\n") for line, each in said.items() if each.text)])
    return Prose("\n".join(text for _, text in lines).strip(), all(each.is_whole_cell for each in said.values()))


def _comments(source: str) -> list[tuple[int, str]]:
    try:
        tokens = list(tokenize.generate_tokens(io.StringIO(source).readline))
    except (tokenize.TokenError, SyntaxError):
        return []
    return [(each.start[0], each.string.lstrip("#").strip()) for each in tokens if each.type == tokenize.COMMENT]


def _said(node: ast.AST | None) -> Prose:
    """The strings that a statement consists of, assigns or prints."""
    match node:
        case ast.Constant(value=str(text)):
            text = text.encode(errors="replace").decode().replace("\0", "")
            return Prose(inspect.cleandoc(_EATEN.sub(lambda match: "\\" + _LETTERS[match[0]], text)), True)
        case ast.Expr(value=value) | ast.Assign(value=value) | ast.AnnAssign(value=value):
            return _said(value)
        case ast.Call(func=ast.Name(id=name), args=parts) if name in _SHOWS_TEXT:
            return _joined(parts)
        case ast.JoinedStr(values=parts) | ast.Tuple(elts=parts):
            return _joined(parts)
        case ast.BinOp() | ast.Call(func=ast.Attribute(value=ast.Constant())):
            strings = [each for each in ast.walk(node) if isinstance(each, ast.Constant)]
            strings.sort(key=lambda each: (each.lineno, each.col_offset))
            return Prose(" ".join(filter(None, (_said(each).text for each in strings))), False)
    return Prose("", False)


def _joined(parts: list[ast.expr]) -> Prose:
    said = [_said(part) for part in parts]
    if not any(each.text for each in said):
        return Prose("", all(each.is_whole_cell for each in said))
    return Prose(" ".join(each.text or "…" for each in said), all(each.is_whole_cell for each in said))
