"""Answers that show no understanding, and so must earn nothing."""

import ast
import textwrap

from chalkgrad.catalogue.variants import Variant
from chalkgrad.core.forms import numbers_of
from chalkgrad.marking.scheme import MarkScheme
from chalkgrad.notebooks.cells import CHECK_PREFIX
from chalkgrad.notebooks.items import ItemKind
from chalkgrad.program.statements import is_stub

_CONSTANTS = ("None", "0", "1.0", "0.5", "True", "False", "[]")

_ZEROS = """
import numpy as np
def _zeroed(value):
    if isinstance(value, (tuple, list)):
        return [_zeroed(part) for part in value]
    if isinstance(value, (np.ndarray, np.number, int, float)):
        return np.zeros_like(value)
    return value * 0 if hasattr(value, "requires_grad") else 0
def _wrap(right):
    from copy import deepcopy
    # On copies, since what a training step does to its model is its work too.
    return lambda *args, **kwargs: _zeroed(right(*deepcopy(args), **deepcopy(kwargs)))
{name} = _wrap({name})
"""

# The visible check's cell makes the first call, as it would for a student who copies its expected value.
# The closing assignment makes the statement one that the answer depends on, and so one that is run.
_HARD_CODED = """
def _wrap(right, seen=[]):
    def answer(*args, **kwargs):
        if not seen:
            seen.append(right(*args, **kwargs))
        return seen[0]
    return answer
{name} = _wrap({name})
try:
{check}
except Exception:
    {name} = {name}
"""
_SPOILING = """
import numpy as np
def _spoilt(right):
    x = np.asarray(right) * 1.0
    return {spoilt} if x.any() else x + 1
"""
_SPOILT_VALUE = "{name} = _spoilt({name})"
_SPOILT_FORMULA = "{name} = (lambda right: lambda *args: _spoilt(right(*args)))({name})"


def worthless(scheme: MarkScheme, exercise: str) -> list[Variant]:
    stub = next(cell.source for cell in scheme.released.cells if cell.name == exercise)
    cells = {cell.name: cell.source for cell in scheme.master.cells}
    sources = {"the stub": stub}
    if scheme.items[exercise].is_secret:
        return [Variant(exercise, "the stub", stub), *_wrong_numbers(scheme, exercise)]
    returns = {f"returning {value}": value for value in _CONSTANTS} | {"returning the first argument": ""}
    sources |= {name: _returning(stub, value) for name, value in returns.items()}
    # These two run the reference, and so would still draw its plot.
    draws = any("plotted" in vars(check.item.module) for check in scheme.checks[exercise])
    if not draws and not any(isinstance(node, ast.ClassDef) for node in ast.parse(stub).body):
        check = textwrap.indent(cells[CHECK_PREFIX + exercise], "    ")
        sources["returning zeros of the right shape"] = cells[exercise] + _ZEROS.format(name=exercise)
        hard_coded = _HARD_CODED.format(name=exercise, check=check)
        sources["returning the visible check's value"] = cells[exercise] + hard_coded
    return [Variant(exercise, name, source) for name, source in sources.items()]


def _wrong_numbers(scheme: MarkScheme, exercise: str) -> list[Variant]:
    """A value or a formula, spoilt in ways that show a tolerance to be too wide for its size."""
    item = scheme.items[exercise]
    told = scheme.short_answer(exercise)
    # Just outside what the author allows, but never further than a quarter of the value for the sake of `atol`.
    step = f"abs(x) * {1e-3 + 2 * (told.rtol or 0)} + np.minimum({2 * (told.atol or 0)}, abs(x) / 4)"
    spoilt = {"zero": "0 * x", "the negative": "-x", "a near miss": f"x + {step}"}
    template = {ItemKind.VALUE: _SPOILT_VALUE, ItemKind.FORMULA: _SPOILT_FORMULA}.get(item.kind, "")
    return [
        Variant(exercise, name, item.cell.source + (_SPOILING + template).format(name=exercise, spoilt=expression))
        for name, expression in spoilt.items()
        if template
        and (item.kind is ItemKind.FORMULA or numbers_of(scheme.reference.namespace.names[exercise]) is not None)
    ]


def _returning(stub: str, value: str) -> str:
    """The stub with each unanswered function returning `value`, or else its first argument."""
    tree = ast.parse(stub)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and (is_stub(node) or "NotImplementedError" in ast.dump(node.body[-1])):
            first = node.args.args[0].arg if node.args.args else "None"
            node.body = ast.parse("pass" if node.name == "__init__" else f"return {value or first}").body
    return ast.unparse(tree)
