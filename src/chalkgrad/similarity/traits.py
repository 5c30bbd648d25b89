"""What is left of an answer when names, comments, layout and the order of its statements are set aside."""

import ast
import builtins
import functools
import re
from collections.abc import Iterator

from chalkgrad.program.statements import statements_in

_CODE_RUN = 4
_WORD_RUN = 4
_MAX_CHARACTERS = 20_000
_KEPT_NAMES = frozenset(dir(builtins))
_IDLE_CALLS = ("print", "display")

Trait = tuple[str, ...]


def _working_statements(source: str) -> Iterator[ast.stmt]:
    """Each statement at any depth, less those that compute nothing."""
    for statement in statements_in(source[:_MAX_CHARACTERS]):
        for node in ast.walk(statement.node) if statement.node else ():
            if isinstance(node, ast.stmt) and not _is_idle(node):
                yield node


def _is_idle(node: ast.stmt) -> bool:
    match node:
        case ast.Expr(value=ast.Call(func=ast.Name(id=name))):
            return name in _IDLE_CALLS
        case ast.Expr(value=ast.Constant()):
            return True
    return isinstance(
        node, (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom, ast.Pass, ast.Raise, ast.Assert)
    )


def _tokens(statement: ast.stmt, with_names: bool) -> list[str]:
    """The statement's own nodes, each before its parts. The statements inside it have their own turn."""
    tokens = []
    waiting: list[ast.AST] = [statement]
    while waiting:
        node = waiting.pop()
        match node:
            case ast.Name(id=name):
                tokens.append(name if with_names or name in _KEPT_NAMES else "name")
            case ast.Attribute(attr=label) | ast.keyword(arg=label):
                tokens.append(f".{label}")
            case ast.Constant(value=value):
                tokens.append(f"{value:.6g}" if isinstance(value, (int, float)) and abs(value) < 1e300 else "constant")
            case ast.BinOp(op=operator) | ast.UnaryOp(op=operator) | ast.AugAssign(op=operator):
                tokens.append(type(operator).__name__)
            case ast.expr_context() | ast.operator() | ast.unaryop():
                pass
            case _:
                tokens.append(type(node).__name__)
        parts = [part for part in ast.iter_child_nodes(node) if not isinstance(part, ast.stmt)]
        waiting += reversed(parts)
    return tokens


@functools.lru_cache(maxsize=256)
def code_traits(source: str, with_names: bool = False) -> frozenset[Trait]:
    return frozenset(run for each in _working_statements(source) for run in _runs(_tokens(each, with_names), _CODE_RUN))


@functools.lru_cache(maxsize=256)
def text_traits(text: str) -> frozenset[Trait]:
    words = re.findall(r"\w+", re.sub(r"data:\S+", "", text)[:_MAX_CHARACTERS].casefold())
    return frozenset(_runs(words, _WORD_RUN))


def _runs(tokens: list[str], length: int) -> Iterator[Trait]:
    return (tuple(tokens[start : start + length]) for start in range(len(tokens) - length + 1))
