"""An answer as a graph of what its results are computed from.

A variable is replaced by its value, and a call of the student's own helper by the helper's result. So names, the order of
statements and the cutting into steps leave no trace, and whatever no result depends on is never reached.
"""

import ast
from collections.abc import Iterator, Sequence, Set

from chalkgrad.program.statements import statements_in
from chalkgrad.similarity.expressions import Expressions, Names, Value, imported, made, operated, parameters
from chalkgrad.similarity.terms import Term

# No variable can have these names. They hold what has been returned, when a loop is left, and what calls were made for effect.
_RETURN, _BREAK, _EFFECT = "return", "break", "an effect"
_IDLE_CALLS = ("print", "display")
_MOST_HELPER_CALLS = 30
_Helper = tuple[ast.FunctionDef, int]
"""With the offset of its lines."""


class Flow(Expressions):
    def __init__(self, source: str, exercises: Set[str]) -> None:
        super().__init__(exercises)
        self.updates: dict[Value, Value] = {}
        """For each variable that a loop carries, what the next round finds in it."""
        self._helpers: dict[str, _Helper] = {}
        self._calls_left = _MOST_HELPER_CALLS
        self._entered: list[ast.FunctionDef] = []
        self._followed: set[ast.FunctionDef] = set()
        self.results: list[Value] = []
        shared: Names = {}
        functions: list[_Helper] = []
        for statement in statements_in(source):
            if node := statement.node:
                first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
                self.line_offset = statement.line - first
                for each in node.body if isinstance(node, ast.ClassDef) else [node]:
                    if not isinstance(each, ast.FunctionDef):
                        self._run([each], shared)
                        continue
                    functions.append((each, self.line_offset))
                    if each is node and each.name not in exercises:
                        self._helpers[each.name] = functions[-1]
        # An answer's helpers stand before it.
        for function, self.line_offset in reversed(functions):
            if function not in self._followed:
                self.results += self._outcome(function, shared, parameters(function.args, "argument"))
        self.results = [*self.changes, *(self.results if functions else shared.values())]

    def _outcome(self, function: ast.FunctionDef, outer: Names, arguments: Names) -> list[Value]:
        """What it returns, and what it calls for effect. If it returns nothing, it may be unfinished, so all of it counts."""
        before = {name: value for name, value in outer.items() if name not in (_RETURN, _BREAK, _EFFECT)} | arguments
        names = dict(before)
        self._entered.append(function)
        self._run(function.body, names)
        self._entered.pop()
        changed = {name: value for name, value in names.items() if value is not before.get(name)}
        if _RETURN not in changed:
            return sorted((each for each in changed.values() if not each.is_imported), key=lambda each: each.term.key)
        return [changed[name] for name in (_RETURN, _EFFECT) if name in changed]

    def call(self, node: ast.Call, names: Names) -> Value:
        name = node.func.id if isinstance(node.func, ast.Name) else ""
        if name not in self._helpers or self._helpers[name][0] in self._entered or not self._calls_left:
            return super().call(node, names)
        self._calls_left -= 1
        (function, offset), own_offset = self._helpers[name], self.line_offset
        self._followed.add(function)
        arguments = parameters(function.args, "parameter")
        positional = [each.arg for each in (*function.args.posonlyargs, *function.args.args)]
        given = [
            *zip(reversed(positional), reversed(function.args.defaults), strict=False),
            *zip(positional, node.args, strict=False),
            *((each.arg, each.value) for each in node.keywords if each.arg),
        ]
        arguments |= {parameter: self.value(value, names) for parameter, value in dict(given).items()}
        self.line_offset = offset
        outcome = self._outcome(function, names, arguments)
        self.line_offset = own_offset
        return outcome[0] if len(outcome) == 1 else made("outcome", outcome)

    def _run(self, block: Sequence[ast.stmt], names: Names) -> None:
        for at, statement in enumerate(block):
            line = statement.lineno + self.line_offset
            match statement:
                case ast.Assign(targets=targets, value=node):
                    value = self.value(node, names)
                    for target in targets:
                        self.bind(target, value, names)
                case ast.AnnAssign(target=target, value=node) if node:
                    self.bind(target, self.value(node, names), names)
                case ast.AugAssign(target=target, op=operator, value=node):
                    sides = [self.value(target, names), self.value(node, names)]
                    self.bind(target, value := operated(operator, sides, "in place"), names)
                    if _is_an_entry(sides[0].term):
                        self.changes.append(value)
                case ast.Return(value=node):
                    _add(names, _RETURN, self.value(node, names), line)
                    return
                case ast.Break():
                    _add(names, _BREAK, made("break", []), line)
                    return
                case ast.Continue() | ast.Raise():
                    return
                case ast.If():
                    if self._branch(statement, block[at + 1 :], names):
                        return
                case ast.For() | ast.While():
                    self._loop(statement, names)
                case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
                    names |= {each.asname or each.name: imported(each.name) for each in aliases}
                case ast.With(body=body):
                    self._run(body, names)
                case ast.Try(body=body, orelse=after, finalbody=last):
                    self._run([*body, *after, *last], names)
                case ast.Match(cases=cases):
                    for case in cases:
                        self._run(case.body, names)
                case ast.FunctionDef(name=name):
                    self._helpers[name] = (statement, self.line_offset)
                    if self._calls_left:
                        self._calls_left -= 1
                        outcome = self._outcome(statement, names, parameters(statement.args, "parameter"))
                        names[name] = made("function", outcome, "def")
                case ast.Expr(value=ast.Call(func=ast.Name(id=name))) if name in _IDLE_CALLS:
                    pass
                case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner)) as node) if _is_own(owner, names):
                    self.change(owner, self.value(node, names), names)
                case ast.Expr(value=ast.Call() | ast.Yield() | ast.YieldFrom() as node):
                    _add(names, _EFFECT, self.value(node, names), line)

    def _branch(self, statement: ast.If, rest: Sequence[ast.stmt], names: Names) -> bool:
        """Whether the rest of the block has been read too. After a branch that leaves, it is a part of the other branch."""
        blocks = [statement.body, statement.orelse]
        leaves = [
            bool(each) and isinstance(each[-1], (ast.Return, ast.Break, ast.Continue, ast.Raise)) for each in blocks
        ]
        test, sides = self.value(statement.test, names), []
        for block, is_left in zip(blocks, leaves, strict=True):
            # A branch that raises only guards the input.
            if not (block and isinstance(block[-1], ast.Raise)):
                sides.append(dict(names))
                self._run([*block, *rest] if any(leaves) and not is_left else block, sides[-1])
        for name in dict.fromkeys(name for side in sides for name in side):
            values = [side.get(name) or made("unset", []) for side in sides]
            names[name] = values[0] if values[0] is values[-1] else made("where", [test, *values], "statement")
        return any(leaves)

    def _loop(self, loop: ast.For | ast.While, names: Names) -> None:
        changed = [name for name in dict.fromkeys(_changed_in(loop)) if name in names and not names[name].is_imported]
        carried = {name: made("carried", [names[name]]) for name in changed}
        inside = {name: value for name, value in names.items() if name not in (_RETURN, _BREAK, _EFFECT)} | carried
        before = dict(inside)
        head = (
            self.rounds(loop, inside) if isinstance(loop, ast.For) else made("while", [self.value(loop.test, inside)])
        )
        self._run(loop.body, inside)
        heads = [head, *([inside.pop(_BREAK)] if _BREAK in inside else [])]
        for name, value in inside.items():
            if value is before.get(name):
                continue
            match value.term:
                case Term(label="append", parts=[Term(label="carried", parts=[Term(label="tuple", parts=[])]), _]):
                    after = made("each", [*heads, value.inputs[-1]], "loop")
                case _:
                    after = made("loop", [*heads, value])
            after.lines |= value.lines
            if name in carried:
                self.updates[carried[name]] = value
            if name in (_RETURN, _EFFECT):
                _add(names, name, after, loop.lineno + self.line_offset)
            else:
                names[name] = after
        self._run(loop.orelse, names)


def _add(names: Names, name: str, value: Value, line: int) -> None:
    value.lines.add(line)
    names[name] = made("then", [names[name], value]) if name in names else value


def _is_own(node: ast.expr, names: Names) -> bool:
    """Whether it is a variable or a part of one, as `self.rows` is, and `np.random` is not."""
    return (name := _variable(node)) in names and not names[name].is_imported


def _is_an_entry(term: Term) -> bool:
    while term.label in ("index", "carried") and term.parts:
        term = term.parts[0]
    return term.label == "entry"


def _variable(node: ast.expr | None) -> str:
    while isinstance(node, (ast.Attribute, ast.Subscript)):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _changed_in(loop: ast.stmt) -> Iterator[str]:
    for node in ast.walk(loop):
        if (
            isinstance(node, ast.Expr)
            and isinstance(node.value, ast.Call)
            and isinstance(node.value.func, ast.Attribute)
        ):
            yield _variable(node.value.func)
        elif isinstance(node, (ast.Name, ast.Attribute, ast.Subscript)) and isinstance(node.ctx, ast.Store):
            yield _variable(node)
