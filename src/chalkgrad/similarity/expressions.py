"""An expression read as what it computes, with a note of each choice that its author made in writing it."""

import ast
import builtins
from collections.abc import Sequence, Set
from dataclasses import dataclass, field

import numpy as np

from chalkgrad.similarity.terms import Term, applied, constant

_PUBLIC = frozenset([*dir(builtins), *dir(np), "np", "numpy", "math", "scipy", "torch", "jnp"])
_FRESH = {"tuple", "each", "Dict", "dict", "set", "zeros", "ones", "empty", "full", "zeros_like", "empty_like"}
_OPERATORS = {
    **{"Add": "add", "Sub": "subtract", "Mult": "multiply", "Div": "divide", "MatMult": "matmul", "Pow": "power"},
    **{"USub": "negative", "UAdd": "positive", "Not": "not", "Invert": "not", "Eq": "equal", "NotEq": "not_equal"},
    **{"Lt": "less", "LtE": "less_equal", "Gt": "greater", "GtE": "greater_equal"},
    **{"And": "and", "BitAnd": "and", "Or": "or", "BitOr": "or"},
}


@dataclass(eq=False)
class Value:
    """One operation as it was written."""

    term: Term
    inputs: list["Value"] = field(default_factory=list)
    spelling: str = ""
    """Empty if there was nothing to choose."""
    lines: set[int] = field(default_factory=set)
    name: str = ""
    wrappers: set[str] = field(default_factory=set)
    """What was done to it that changes nothing, such as `float` or a product with 1."""
    is_imported: bool = False
    """It comes from outside the answer, as `np` does. Its attributes are known by their own names alone."""


Names = dict[str, Value]


def made(name: str, inputs: Sequence[Value], spelling: str = "", keywords: Sequence[tuple[str, Value]] = ()) -> Value:
    term = applied(name, [each.term for each in inputs], [(keyword, each.term) for keyword, each in keywords])
    for each in inputs:
        if each.term.key == term.key:
            each.wrappers.add(name)
            return each
    spelling = spelling and " ".join([name, spelling, *(keyword for keyword, _ in keywords)])
    return Value(term, [*inputs, *(each for _, each in keywords)], spelling)


def imported(name: str) -> Value:
    return Value(constant(None) if name == "newaxis" else Term(name), is_imported=True)


def operated(operator: ast.AST, inputs: Sequence[Value], spelling: str = "operator") -> Value:
    return made(_OPERATORS.get(type(operator).__name__, type(operator).__name__), inputs, spelling)


class Expressions:
    def __init__(self, kept_names: Set[str]) -> None:
        """Other global names than these, Python's and numpy's are all read as one."""
        self._kept = kept_names
        self.line_offset = 0
        self.changes: list[Value] = []
        """What is stored in something that may be seen under another name, such as an argument or a row of a table."""

    def value(self, node: ast.expr | None, names: Names) -> Value:
        if node is None:
            return Value(constant(None))
        value = self._value(node, names)
        if not isinstance(node, ast.Name):
            value.lines.add(node.lineno + self.line_offset)
        return value

    def _value(self, node: ast.expr, names: Names) -> Value:
        def each_of(*nodes: ast.expr | None) -> list[Value]:
            return [self.value(each, names) for each in nodes]

        match node:
            case ast.Constant(value=value):
                return Value(constant(value))
            case ast.Name(id=name):
                is_public = name in _PUBLIC or name in self._kept
                return names.get(name) or (imported(name) if is_public else Value(Term("name")))
            case ast.Attribute(value=ast.Name(id=variable), attr=name) if f"{variable}.{name}" in names:
                return names[f"{variable}.{name}"]
            case ast.Attribute(value=owner, attr=name):
                (of,) = each_of(owner)
                return imported(name) if of.is_imported else made(name, [of], "attribute")
            case ast.Call():
                return self.call(node, names)
            case ast.BinOp(left=left, op=operator, right=right):
                return operated(operator, each_of(left, right))
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number) | float(number))):
                return Value(constant(-number))
            case ast.UnaryOp(op=operator, operand=operand):
                return operated(operator, each_of(operand))
            case ast.BoolOp(op=operator, values=operands):
                return operated(operator, each_of(*operands))
            case ast.Compare(left=left, ops=operators, comparators=rest):
                sides = each_of(left, *rest)
                tests = [operated(operator, sides[at : at + 2]) for at, operator in enumerate(operators)]
                return made("and", tests, "chain") if tests[1:] else tests[0]
            case ast.IfExp(test=test, body=body, orelse=other):
                return made("where", each_of(test, body, other), "expression")
            case ast.Subscript(value=owner, slice=index):
                return made("index", each_of(owner, index), "brackets")
            case ast.Slice(lower=None, upper=None, step=None):
                return made(":", [])
            case ast.Slice(lower=lower, upper=upper, step=step):
                is_from_0 = isinstance(lower, ast.Constant) and lower.value == 0
                return made("slice", each_of(None if is_from_0 else lower, upper, step))
            case ast.Tuple(elts=entries) | ast.List(elts=entries):
                return made("tuple", each_of(*entries), type(node).__name__)
            case ast.NamedExpr(target=target, value=value):
                self.bind(target, self.value(value, names), names)
                return names[target.id]
            case ast.ListComp() | ast.GeneratorExp() | ast.SetComp() | ast.DictComp():
                return self._comprehension(node, dict(names))
            case ast.Lambda(args=arguments, body=body):
                return made("function", [self.value(body, names | parameters(arguments, "parameter"))], "lambda")
        inside = [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]
        return made(type(node).__name__, each_of(*inside))

    def call(self, node: ast.Call, names: Names) -> Value:
        inputs = [self.value(each, names) for each in node.args]
        keywords = [(each.arg or "**", self.value(each.value, names)) for each in node.keywords]
        if isinstance(node.func, ast.Attribute):
            owner = self.value(node.func.value, names)
            if not owner.is_imported:
                return made(node.func.attr, [owner, *inputs], "method", keywords)
            is_math = isinstance(node.func.value, ast.Name) and node.func.value.id == "math"
            return made(node.func.attr, inputs, "math" if is_math else "function", keywords)
        called = self.value(node.func, names)
        if called.is_imported:
            return made(called.term.label, inputs, "plain", keywords)
        return made("call", [called, *inputs], "plain", keywords)

    def _comprehension(self, node: ast.ListComp | ast.GeneratorExp | ast.SetComp | ast.DictComp, names: Names) -> Value:
        heads = []
        for each in node.generators:
            heads.append(self.rounds(each, names))
            heads += [self.value(test, names) for test in each.ifs]
        results = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
        return made("each", [*heads, *(self.value(each, names) for each in results)], type(node).__name__)

    def rounds(self, loop: ast.For | ast.comprehension, names: Names) -> Value:
        """Gives the loop's variable its value too."""
        entries = self.value(loop.iter, names)
        self.bind(loop.target, made("entry", [entries]), names)
        return made("rounds", [entries])

    def bind(self, target: ast.expr, value: Value, names: Names) -> None:
        """Storing into a part of a variable gives the variable a new value."""
        value.lines.add(target.lineno + self.line_offset)
        match target:
            case ast.Name(id=name):
                names[name], value.name = value, name
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                is_written_out = value.term.label == "tuple" and len(value.inputs) == len(targets)
                for at, each in enumerate(targets):
                    entry = (
                        value.inputs[at] if is_written_out else made("index", [value, Value(constant(at))], "unpacked")
                    )
                    self.bind(each, entry, names)
            case ast.Starred(value=rest):
                self.bind(rest, value, names)
            case ast.Subscript(value=owner, slice=index):
                self.change(owner, made("store", [self.value(owner, names), self.value(index, names), value]), names)
            case ast.Attribute(value=ast.Name(id=variable), attr=name):
                names[f"{variable}.{name}"] = value
                self.changes.append(made(f"store {name}", [value]))
            case ast.Attribute(value=owner, attr=name):
                self.change(owner, made(f"store {name}", [self.value(owner, names), value]), names)

    def change(self, owner: ast.expr, changed: Value, names: Names) -> None:
        """`changed` is `owner` after something was done to it in place."""
        self.bind(owner, changed, names)
        origin = changed.term
        while origin.parts and (origin is changed.term or origin.label in ("store", "carried", "append")):
            origin = origin.parts[0]
        if origin.label not in _FRESH:
            self.changes.append(changed)


def parameters(arguments: ast.arguments, label: str) -> Names:
    """Each is known by its position, which a renaming leaves alone."""
    every = [*arguments.posonlyargs, *arguments.args, arguments.vararg, *arguments.kwonlyargs, arguments.kwarg]
    return {each.arg: Value(Term(f"{label} {at}")) for at, each in enumerate(filter(None, every))}
