"""Computed values in one canonical form, in which the ways of spelling an operation come out equal.

Nothing here is run, so a rule need only hold for what students mostly mean: `np.dot` is `@`, and `*` commutes.
"""

import math
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

# Squaring again and again would double the number of factors each time.
_MOST_OPERANDS = 16
_SYNONYMS = {
    "dot": "matmul",
    "true_divide": "divide",
    "div": "divide",
    "sub": "subtract",
    "mul": "multiply",
    "pow": "power",
    "absolute": "abs",
    "fabs": "abs",
    "amax": "max",
    "amin": "min",
    "average": "mean",
    "identity": "eye",
    "flatten": "ravel",
    "T": "transpose",
    "arange": "range",
    "list": "tuple",
    "logical_and": "and",
    "logical_or": "or",
    "logical_not": "not",
    "dim": "axis",
    "keepdim": "keepdims",
}
_UNCHANGING = {"array", "asarray", "asanyarray", "copy", "float", "float64", "item", "positive"}
_COMMUTING = {"add", "multiply", "maximum", "minimum", "logaddexp", "hypot", "equal", "and", "or"}
_TAKES_AN_AXIS = {"sum", "mean", "max", "min", "prod", "std", "var", "argmax", "argmin", "cumsum", "any", "all"}
_MIRRORED = {"greater": "less", "greater_equal": "less_equal"}


@dataclass(eq=False)
class Term:
    """Two terms compute the same if their keys are equal."""

    label: str
    parts: tuple["Term", ...] = ()
    number: float | None = None
    key: int = field(init=False)

    def __post_init__(self) -> None:
        # The hash of a string changes from run to run, and the order of operands would change with it.
        self.key = hash((zlib.crc32(ascii(self.label).encode()), *(each.key for each in self.parts)))

    @property
    def commutes(self) -> bool:
        return self.label in _COMMUTING


def constant(value: object) -> Term:
    if isinstance(value, bool) or not isinstance(value, (int, float)):
        return Term(repr(value))
    return Term(f"{value + 0:.6g}", number=float(value)) if abs(value) < 1e300 else Term("huge")


def applied(name: str, parts: Sequence[Term], keywords: Iterable[tuple[str, Term]] = ()) -> Term:
    """`name` is numpy's for the operation, whether it was written as an operator, a function or a method."""
    name = _SYNONYMS.get(name, name)
    named = {_SYNONYMS.get(keyword, keyword): value for keyword, value in keywords}
    if name in _TAKES_AN_AXIS and len(parts) == 2:
        if parts[1].number is None and parts[1].label != "tuple" and not named and name in ("max", "min"):
            return applied(f"{name}imum", parts)
        parts, named["axis"] = parts[:1], parts[1]
    if "dtype" in named and named["dtype"].label in ("float", "float64"):
        del named["dtype"]
    if named:
        return Term(name, (*parts, *(Term(f"{keyword}=", (named[keyword],)) for keyword in sorted(named))))
    return _rewritten(name, parts) or Term(name, _in_order(parts) if name in _COMMUTING else tuple(parts))


def _rewritten(name: str, parts: Sequence[Term]) -> Term | None:
    match name, parts:
        case _, [x] if name in _UNCHANGING:
            return x
        case "astype", [x, Term(label="float" | "float64")]:
            return x
        case "add" | "multiply", _:
            return _gathered(name, parts)
        case "matmul", _:
            return Term(name, tuple(_flattened(name, parts)))
        case "subtract", [x, y]:
            return _gathered("add", [x, applied("negative", [y])])
        case "negative", [x]:
            return _gathered("multiply", [constant(-1), x])
        case "divide", [x, y]:
            return _gathered("multiply", [x, _reciprocal(y)])
        case ("reciprocal", [x]) | ("power", [x, Term(number=-1)]):
            return _reciprocal(x)
        case ("square", [x]) | ("power", [x, Term(number=2)]):
            return _gathered("multiply", [x, x])
        case "power", [x, Term(number=0.5)]:
            return Term("sqrt", (x,))
        case "power", [Term(label="e"), x]:
            return Term("exp", (x,))
        case "greater" | "greater_equal", [x, y]:
            return Term(_MIRRORED[name], (y, x))
        case "not_equal", [_, _]:
            return Term("not", (applied("equal", parts),))
        case "not", [Term(label="not", parts=[x])]:
            return x
        case "not", [Term(label="less" | "less_equal" as label, parts=[x, y])]:
            return Term("less" if label == "less_equal" else "less_equal", (y, x))
        case "where", [Term(label="not" | "less_equal") as test, x, y]:
            return Term(name, (applied("not", [test]), y, x))
        case "range", [Term(number=0), stop]:
            return Term(name, (stop,))
        # These are the ways of going through the rows of an array, or of several side by side.
        case "rounds", [
            Term(label="range", parts=[Term(label="len", parts=[x])]) | Term(label="zip" | "enumerate", parts=[x, *_])
        ]:
            return applied(name, [x])
        case "index", [x, Term(label="entry", parts=[Term(label="range", parts=[Term(label="len")])])]:
            return Term("entry", (x,))
        case "index", [Term(label="entry", parts=[Term(label="zip", parts=rows)]), Term(number=float(at))] if (
            at in range(len(rows))
        ):
            return Term("entry", (rows[int(at)],))
        case "index", [Term(label="entry", parts=[Term(label="enumerate", parts=[x])]), Term(number=0 | 1 as at)]:
            return Term("entry", (x if at else Term("range", (Term("len", (x,)),)),))
        case "index", [Term(label="shape", parts=[x]), Term(number=0)]:
            return Term("len", (x,))
        case "index", [Term(label="tuple", parts=entries), Term(number=float(at))] if at in range(len(entries)):
            return entries[int(at)]
        case ("index", [x, Term(label="tuple", parts=[Term(label=":"), Term(label="None")])]) | (
            ("reshape", [x, Term(number=-1), Term(number=1)])
            | ("reshape", [x, Term(label="tuple", parts=[Term(number=-1), Term(number=1)])])
        ):
            return Term("column", (x,))
    return None


def _in_order(parts: Iterable[Term]) -> tuple[Term, ...]:
    return tuple(sorted(parts, key=lambda each: each.key))


def _flattened(name: str, parts: Sequence[Term]) -> list[Term]:
    flat = [inner for each in parts for inner in (each.parts if each.label == name else [each])]
    return flat if len(flat) <= _MOST_OPERANDS else list(parts)


def _gathered(name: str, parts: Sequence[Term]) -> Term:
    """A sum or a product without its brackets, and with its numbers worked out."""
    flat = _flattened(name, parts)
    numbers, rest = [each.number for each in flat if each.number is not None], [e for e in flat if e.number is None]
    number, neutral = (sum(numbers), 0) if name == "add" else (math.prod(numbers), 1)
    if number != neutral or not rest:
        rest.append(constant(number))
    return rest[0] if len(rest) == 1 else Term(name, _in_order(rest))


def _reciprocal(term: Term) -> Term:
    def of_one(factor: Term) -> Term:
        if factor.label == "reciprocal" and factor.parts:
            return factor.parts[0]
        return constant(1 / factor.number) if factor.number else Term("reciprocal", (factor,))

    return _gathered("multiply", [of_one(each) for each in _flattened("multiply", [term])])
