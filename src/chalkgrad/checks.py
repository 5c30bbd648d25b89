"""What graders import. Public.

A failed assertion's message is what the student reads, so say what was expected and what came.
"""

import ast
import builtins
import inspect
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pytest

from chalkgrad.core import forms
from chalkgrad.core.compare import ATOL, Difference, difference, not_finite_array
from chalkgrad.core.tables import without_pandas
from chalkgrad.core.values import as_numbers
from chalkgrad.errors import CourseError
from chalkgrad.notebooks.items import ItemKind
from chalkgrad.program.statements import statements_in
from chalkgrad.recording import RECORDING, Recording

__all__ = ["as_array", "assert_close", "choice", "formula", "scenario", "value"]

_FORMULA_POINTS = 12


class Mismatch(AssertionError):
    def __init__(self, found: Difference) -> None:
        super().__init__(found.text)
        self.fault = found.fault


def assert_close(
    got: Any, expected: Any, what: str = "", *, rtol: float | None = None, atol: float | None = None
) -> None:
    """Compare numbers, arrays, and tuples, lists or dicts of them. Shapes must agree, and NaN equals nothing.

    By default `rtol` is 1e-6, and `atol` is 1e-9 times the right value's size, up to 1. float32 gets 1e-4 and 1e-5.
    """
    __tracebackhide__ = True
    recording = RECORDING.get() or Recording()
    atol = recording.atol if atol is None else atol
    got = list(got) if isinstance(got, (set, frozenset)) else without_pandas(got)
    if recording.keeps_comparisons:
        recording.add_comparison(got, expected, what, (rtol, atol))
    elif found := difference(got, expected, rtol, atol):
        recording.failed_on_a_tiny_value |= atol is None and not difference(got, expected, rtol, ATOL)
        raise Mismatch(found.named(what))


def as_array(got: Any, shape: tuple[int | None, ...], what: str = "the result") -> np.ndarray:
    """A result as a finite float array of this shape (None for any length), ready to be judged by an invariant."""
    __tracebackhide__ = True
    found = not_finite_array(got, tuple(shape))
    array = np.empty(0) if found else np.asarray(as_numbers(got)).real.astype(float)
    if (recording := RECORDING.get()) and recording.keeps_comparisons:
        recording.add_comparison(got, shape, what, None, array)
    if found:
        raise Mismatch(found.named(what))
    return array


class scenario:
    """Marks a function that `student.run(function, *args)` runs in the student's process, for classes and callbacks.

    Its first parameter receives the notebook, with the answers as attributes, and it returns plain data. The student
    can read its source, so it may use only its arguments, `np`, `math` and other scenarios of the same file.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.name = function.__name__

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._function(*args, **kwargs)

    @cached_property
    def _own_source(self) -> str:
        (definition,) = ast.parse(textwrap.dedent(inspect.getsource(self._function))).body
        assert isinstance(definition, ast.FunctionDef)
        # Annotations would need their names in the student's process.
        definition.decorator_list, definition.returns = [], None
        for node in ast.walk(definition.args):
            if isinstance(node, ast.arg):
                node.annotation = None
        return ast.unparse(definition)

    @cached_property
    def source(self) -> str:
        needed = [self]
        for each in needed:
            for name in sorted(statements_in(each._own_source)[0].reads - {"np", "math", *dir(builtins)}):
                other = each._function.__globals__.get(name)
                if not isinstance(other, scenario):
                    raise CourseError(f"The scenario {each.name} uses `{name}`. Pass it in, or make it a @scenario.")
                if other not in needed:
                    needed.append(other)
        return "\n\n".join(each._own_source for each in reversed(needed))


@dataclass(frozen=True)
class ShortAnswer:
    """What `formula`, `value` or `choice` was told. The test keeps it as its `short_answer`."""

    kind: ItemKind
    symbols: tuple[str, ...] = ()
    draw: Callable[[np.random.Generator], Sequence[Any]] | None = None
    wrong: Sequence[tuple[Any, str]] = ()
    rtol: float | None = None
    atol: float | None = None


def _as_test(test: Callable[..., None], name: str, points: float, description: str, told: ShortAnswer) -> Any:
    test.__doc__, test.short_answer = description, told  # type: ignore[attr-defined]
    return pytest.mark.exercise(name, points=points)(test)


def formula(
    name: str,
    /,
    *,
    points: float,
    draw: Callable[[np.random.Generator], Sequence[Any]] | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    **symbols: Any,
) -> Any:
    """The test of a formula, which compares it with the reference at seeded points. Assign it to `test_NAME`.

    Each symbol is a pair (low, high), a range or list to pick from, or a function of a generator.
    For symbols that depend on each other, `draw(rng)` gives all the arguments.
    """

    def one(allowed: Any, rng: np.random.Generator) -> Any:
        if isinstance(allowed, tuple):
            low, high = allowed
            return float(f"{rng.uniform(low, high):.5g}")
        return allowed(rng) if callable(allowed) else allowed[rng.integers(len(allowed))]

    arguments = draw or (lambda rng: [one(allowed, rng) for allowed in symbols.values()])
    try:
        len(arguments(np.random.default_rng(0)))
    except Exception as error:
        ways = "(low, high), a range, a list or a function of a generator"
        raise CourseError(f"The symbols of `{name}` cannot be drawn ({error}). Each is {ways}.") from None

    def test(student: Any, reference: Any, rng: np.random.Generator) -> None:
        cases = [arguments(rng) for _ in range(_FORMULA_POINTS)]
        # Every call comes before the first verdict, so that advice rests on all of them.
        results = [getattr(student, name)(*case) for case in cases]
        for case, got in zip(cases, results, strict=True):
            shown = [f"{symbol} = {each}" for symbol, each in zip(symbols, case, strict=False) if np.ndim(each) == 0]
            where = f"at {', '.join(shown)}" if len(shown) == len(case) > 0 else ""
            assert_close(got, getattr(reference, name)(*case), where, rtol=rtol, atol=atol)

    told = ShortAnswer(ItemKind.FORMULA, tuple(symbols), arguments, rtol=rtol, atol=atol)
    return _as_test(test, name, points, "Equals the right formula wherever it is tried", told)


def value(
    name: str,
    /,
    *,
    points: float,
    wrong: Sequence[tuple[Any, str]] = (),
    rtol: float | None = None,
    atol: float | None = None,
) -> Any:
    """The test of a number or an array. `wrong` pairs likely wrong values with advice. Assign it to `test_NAME`."""

    def test(student: Any, reference: Any) -> None:
        got, expected = student.run(_given, name), np.asarray(reference.run(_given, name))
        shape = forms.shape_words(expected.shape)
        assert as_numbers(got) is not None, f"expected {shape}, got something that is no number"
        # 49! / (6! 43!) is a count, though Python's `/` makes a float of it.
        if expected.dtype == float and (abs(expected) < 2**53).all() and (expected == expected.round()).all():
            expected = expected.astype(int)
        assert_close(got, expected, rtol=rtol, atol=atol)
        # Each entry is worked out by itself, so a large one is no excuse for a small one.
        for index in np.ndindex(expected.shape) if atol is None and expected.ndim else ():
            assert_close(np.asarray(got)[index], expected[index], f"at {list(index)}", rtol=rtol)

    try:
        pairs = [(np.asarray(each, float), str(advice)) for each, advice in getattr(wrong, "items", lambda: wrong)()]
    except (TypeError, ValueError):
        raise CourseError(f'The wrong values of `{name}` must be a list of pairs, like [(12, "advice")].') from None
    told = ShortAnswer(ItemKind.VALUE, wrong=pairs, rtol=rtol, atol=atol)
    return _as_test(test, name, points, "Is the right value", told)


def choice(name: str, /, *, points: float, **advice: str) -> Any:
    """The test of a choice, with advice by letter for each wrong option. Assign it to `test_NAME`.

    Where several are right, advice for a right option is given to a student who leaves it out.
    """

    def test(student: Any, reference: Any) -> None:
        got, expected = student.run(_letters_of, name), reference.run(_letters_of, name)
        assert got != "?", "expected the letters of options, in quotes"
        assert got == expected, f"expected {', '.join(expected) or 'none'}, got {', '.join(got) or 'none'}"

    told = ShortAnswer(ItemKind.CHOICE, wrong=[(letter.upper(), text) for letter, text in advice.items()])
    return _as_test(test, name, points, "Is the right choice", told)


letters_in = scenario(forms.letters_in)


@scenario
def _given(notebook: Any, name: str) -> Any:
    if getattr(notebook, name) is ...:
        raise NotImplementedError
    return getattr(notebook, name)


@scenario
def _letters_of(notebook: Any, name: str) -> Any:
    return letters_in(_given(notebook, name))
