"""What is left of an answer when names, layout, idle lines and the order of its statements are set aside."""

import ast
import builtins
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from dataclasses import dataclass, field

from chalkgrad.program.statements import Statement, statements_in

MAX_CHARACTERS = 20_000
_RUN = 4
_BUILT_IN = frozenset(dir(builtins))
_IDLE_CALLS = ("print", "display")

Trait = tuple[str, ...]
"""A run of four tokens of code, or of four words."""
_Token = tuple[str, int]
"""With its place: the line of code, or the number of the word."""


@dataclass(frozen=True)
class Outline:
    """An answer as it is compared. It is false if there is nothing to compare."""

    exact: frozenset[Trait] = frozenset()
    """Each whole statement as it is written, or the whole text."""
    traits: frozenset[Trait] = frozenset()
    """These outlast small edits, and moving a part of an expression to a line of its own."""
    places: dict[Trait, set[int]] = field(default_factory=dict, compare=False)

    def __bool__(self) -> bool:
        return bool(self.traits)

    def without(self, given: "Outline") -> "Outline":
        return Outline(self.exact - given.exact, self.traits - given.traits, self.places)


def words_in(text: str) -> list[re.Match[str]]:
    """A pasted picture's data is no words."""
    return [each for each in re.finditer(r"(data:\S+)|\w+", text[:MAX_CHARACTERS]) if not each[1]]


def text_outline(text: str) -> Outline:
    words = [(word[0].casefold(), number) for number, word in enumerate(words_in(text))]
    return _outline([words], [words]) if len(words) >= _RUN else Outline()


def code_outline(source: str, kept_names: Set[str] | None = frozenset()) -> Outline:
    """Names are set aside, except for Python's own and `kept_names`. None keeps them all."""
    whole: list[list[_Token]] = []
    joined: list[list[_Token]] = []
    for statement in statements_in(source[:MAX_CHARACTERS]):
        for scope in _scopes(statement.node) if statement.node else ():
            reader = _Reader(scope, statement, kept_names)
            whole += [reader.tokens(each, {}) for each in reader.working]
            joined += [reader.tokens(each, reader.used_once) for each in reader.working if not reader.is_step(each)]
    return _outline(whole, joined)


def _outline(whole: list[list[_Token]], joined: list[list[_Token]]) -> Outline:
    places: dict[Trait, set[int]] = defaultdict(set)
    for tokens in joined:
        for start in range(max(len(tokens) - _RUN, 0) + 1):
            trait, where = zip(*tokens[start : start + _RUN], strict=True)
            places[trait].update(where)
    exact = frozenset(tuple(token for token, _ in tokens) for tokens in whole)
    return Outline(exact, frozenset(places), dict(places))


def _scopes(node: ast.stmt) -> list[ast.stmt]:
    return node.body if isinstance(node, ast.ClassDef) else [node]


class _Reader:
    """Turns the statements of one function into tokens."""

    def __init__(self, scope: ast.stmt, statement: Statement, kept_names: Set[str] | None) -> None:
        assert statement.node
        first = min(each.lineno for each in (statement.node, *getattr(statement.node, "decorator_list", ())))
        self._offset, self._kept = statement.line - first, kept_names
        is_function = isinstance(scope, ast.FunctionDef)
        # An argument is known by its position, which a renaming leaves alone.
        arguments = scope.args.args if isinstance(scope, ast.FunctionDef) else []
        self._arguments = {each.arg: f"argument {number}" for number, each in enumerate(arguments)}
        self.working = list(_working_statements(scope))
        names = [node for each in self.working for node in _own_nodes(each, {}) if isinstance(node, ast.Name)]
        reads = Counter(each.id for each in names if isinstance(each.ctx, ast.Load))
        writes = Counter(each.id for each in names if isinstance(each.ctx, ast.Store)) + Counter(list(self._arguments))
        self._local = set(writes) if is_function else set()
        self.working = [each for each in self.working if (name := _assigned(each)) not in self._local or reads[name]]
        self.used_once = {
            name: each
            for each in self.working
            if isinstance(each, ast.Assign) and (name := _assigned(each)) in self._local
            if writes[name] == reads[name] == 1
        }

    def is_step(self, statement: ast.stmt) -> bool:
        """Whether it only names a value that is used once, and so is read as a part of that use."""
        return _assigned(statement) in self.used_once

    def tokens(self, statement: ast.stmt, steps: dict[str, ast.Assign]) -> list[_Token]:
        tokens, line = [], statement.lineno
        for node in _own_nodes(statement, steps):
            line = getattr(node, "lineno", line)
            if token := self._token(node):
                tokens.append((token, line + self._offset))
        return tokens

    def _token(self, node: ast.AST) -> str:
        match node:
            case ast.Name(id=name):
                is_kept = self._kept is None or (name not in self._local and (name in _BUILT_IN or name in self._kept))
                return name if is_kept else self._arguments.get(name, "name")
            case ast.Attribute(attr=label) | ast.keyword(arg=label):
                return f".{label}"
            case ast.Constant(value=int() | float() as value):
                return f"{value:.6g}" if abs(value) < 1e300 else "huge"
            case ast.Constant(value=value):
                return repr(value)
            case ast.BinOp(op=operator) | ast.UnaryOp(op=operator) | ast.AugAssign(op=operator):
                return type(operator).__name__
            case ast.expr_context() | ast.operator() | ast.unaryop():
                return ""
        return "Assign" if isinstance(node, ast.AnnAssign) else type(node).__name__


def _own_nodes(statement: ast.stmt, steps: dict[str, ast.Assign]) -> Iterator[ast.AST]:
    """Each node before its parts, with the value of a step for its name. The statements inside have their own turn."""
    waiting: list[ast.AST] = [statement]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id in steps:
            waiting.append(steps[node.id].value)
            continue
        yield node
        annotation = getattr(node, "annotation", None)
        parts = [part for part in ast.iter_child_nodes(node) if not (isinstance(part, ast.stmt) or part is annotation)]
        waiting += reversed(parts)


def _assigned(statement: ast.stmt) -> str:
    match statement:
        case ast.Assign(targets=[ast.Name(id=name)]):
            return name
    return ""


def _working_statements(scope: ast.stmt) -> Iterator[ast.stmt]:
    """Each statement at any depth, less those that compute nothing."""
    for node in ast.walk(scope):
        match node:
            case ast.Expr(value=ast.Call(func=ast.Name(id=name))) if name in _IDLE_CALLS:
                pass
            case ast.Expr(value=ast.Constant()) | ast.Pass() | ast.Raise() | ast.Assert():
                pass
            case ast.FunctionDef() | ast.ClassDef() | ast.Import() | ast.ImportFrom():
                pass
            case ast.stmt():
                yield node
