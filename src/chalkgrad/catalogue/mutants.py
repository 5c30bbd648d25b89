"""Small automatic changes to a reference solution, each of which a good grader should notice."""

import ast
import copy
from collections.abc import Iterator

from chalkgrad.catalogue.variants import Variant
from chalkgrad.program.confusions import BLATANT_OPERATORS, OPPOSITE


def _others(operator: ast.AST) -> Iterator[ast.AST]:
    for symbol in BLATANT_OPERATORS.get(type(operator), ()):
        written = ast.parse(f"a {symbol} b", mode="eval").body
        yield written.ops[0] if isinstance(written, ast.Compare) else written.op  # type: ignore[attr-defined]


def _with(node: ast.AST, **fields: object) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _changes(node: ast.AST) -> Iterator[ast.AST]:
    if isinstance(node, (ast.BinOp, ast.AugAssign, ast.BoolOp)):
        yield from (_with(node, op=other) for other in _others(node.op))
    match node:
        case ast.BinOp(op=ast.Add() | ast.Sub() | ast.Mult()):
            yield from (node.left, node.right)
        case ast.BinOp(op=ast.Div()):
            yield node.left
        case ast.AugAssign():
            yield ast.copy_location(ast.Assign([node.target], node.value), node)
        case ast.UnaryOp():
            yield node.operand
        case ast.Compare():
            for i, op in enumerate(node.ops):
                for other in _others(op):
                    yield _with(node, ops=[*node.ops[:i], other, *node.ops[i + 1 :]])
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield ast.Constant(2 * value if isinstance(value, float) and value else value + 1)
        case ast.Attribute(attr="T" | "mT"):
            yield node.value
        case ast.Attribute(attr=name) if name in OPPOSITE:
            yield _with(node, attr=OPPOSITE[name])
        case ast.keyword(arg="axis", value=axis):
            yield _with(node, value=ast.Constant(1 if ast.unparse(axis) == "0" else 0))


def _solution_lines(source: str) -> set[int]:
    lines, inside = set(), False
    for number, line in enumerate(source.split("\n"), start=1):
        inside = "BEGIN SOLUTION" in line or (inside and "END SOLUTION" not in line)
        if inside:
            lines.add(number)
    return lines


def mutants(exercise: str, source: str) -> list[Variant]:
    """Each is named by the line that changed."""
    tree = ast.parse(source)
    original = ast.unparse(tree).split("\n")
    solution = _solution_lines(source)
    found: dict[str, Variant] = {}
    for parent in list(ast.walk(tree)):
        for field, value in ast.iter_fields(parent):
            children = value if isinstance(value, list) else [value]
            for index, node in enumerate(children):
                if getattr(node, "lineno", 0) not in solution or field in ("annotation", "returns"):
                    continue
                for change in _changes(node):
                    swapped = [*children[:index], change, *children[index + 1 :]]
                    setattr(parent, field, swapped if isinstance(value, list) else change)
                    text = ast.unparse(tree)
                    setattr(parent, field, value)
                    changed = [new for new, old in zip(text.split("\n"), original, strict=False) if new != old]
                    if changed:
                        found[text] = Variant(exercise, changed[0].strip(), text)
    return list(found.values())
