"""Whole checks in one line: of a function, a formula, a value or a choice."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest

from chalkgrad.checks.asserting import assert_close
from chalkgrad.checks.scenarios import scenario
from chalkgrad.core import forms
from chalkgrad.core.values import as_numbers, comparable
from chalkgrad.errors import CourseError
from chalkgrad.marks import shared_out
from chalkgrad.notebooks.items import ItemKind

_FORMULA_POINTS = 12
_DRAWS, _DRAWS_OF_AN_EDGE = 4, 2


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


def _drawn(allowed: Any, rng: np.random.Generator) -> Any:
    if isinstance(allowed, tuple):
        low, high = allowed
        return float(f"{rng.uniform(low, high):.5g}")
    if isinstance(allowed, (range, list)):
        return allowed[rng.integers(len(allowed))]
    return allowed(rng) if callable(allowed) else allowed


def agrees(
    name: str,
    /,
    *,
    points: float,
    draw: Callable[[np.random.Generator], Sequence[Any]] | None = None,
    edges: Mapping[str, Any] | None = None,
    through: scenario | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    **arguments: Any,
) -> Any:
    """The checks that a function agrees with the reference on drawn inputs. Assign them to `test_NAME`.

    The arguments are given as a formula's symbols are, in the function's order. Each of the `edges` is a check of its
    own: a name, and the arguments that differ there or another `draw`. A scenario `through` gets them in its place.
    `order` and `labels` are those of `assert_close` if they are True or False, and otherwise arguments like any other.
    """
    order, labels = (
        arguments.pop(each) if isinstance(arguments.get(each), bool | None) and each in arguments else None
        for each in ("order", "labels")
    )
    edges = dict(edges or {})
    if not all(callable(each) or isinstance(each, Mapping) for each in edges.values()):
        raise CourseError(
            f"Each edge of `{name}` must be a dict of the arguments that differ, or a function of a generator."
        )
    if draw and not all(map(callable, edges.values())):
        raise CourseError(f"`{name}` has a `draw`, so each of its edges must be a function of a generator too.")

    def test(student: Any, reference: Any, rng: np.random.Generator, edge: str) -> None:
        changed = edges.get(edge, draw or {})
        for _ in range(_DRAWS_OF_AN_EDGE if edge else _DRAWS):
            if callable(changed):
                args, kwargs = list(changed(rng)), {}
            else:
                kwargs = {key: _drawn(allowed, rng) for key, allowed in {**arguments, **changed}.items()}
                args = [kwargs.pop(key) for key in arguments]
            got, expected = (
                each.run(through, *args, **kwargs) if through else getattr(each, name)(*args, **kwargs)
                for each in (student, reference)
            )
            assert_close(got, expected, rtol=rtol, atol=atol, order=order, labels=labels)

    test.__doc__ = (through and through.__doc__) or "Gives the right result"
    # An answer that misses only edges keeps half.
    shares = shared_out(points, [max(len(edges), 4 - len(edges)), *[1.0] * len(edges)])
    cases = [
        pytest.param(edge, id=edge or "ordinary input", marks=pytest.mark.exercise(name, points=share))
        for edge, share in zip(["", *edges], shares, strict=True)
    ]
    return pytest.mark.parametrize("edge", cases)(test)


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

    allowed = [list(each) if isinstance(each, np.ndarray) else each for each in symbols.values()]
    arguments = draw or (lambda rng: [_drawn(each, rng) for each in allowed])
    try:
        if not all(callable(each) or isinstance(each, tuple | range | list) for each in allowed):
            raise ValueError("an answer could ignore a symbol that is fixed")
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
    return _as_test(test, name, points, "Your formula", told)


def value(
    name: str,
    /,
    *,
    points: float,
    wrong: Sequence[tuple[Any, str]] = (),
    rtol: float | None = None,
    atol: float | None = None,
    order: bool | None = None,
    labels: bool | None = None,
) -> Any:
    """The test of a variable. `wrong` pairs likely wrong values with advice. Assign it to `test_NAME`."""

    def test(student: Any, reference: Any) -> None:
        got, expected = comparable(student.run(_given, name)), comparable(reference.run(_given, name))
        if forms.numbers_of(expected) is None or order is not None:
            assert_close(got, expected, rtol=rtol, atol=atol, order=order, labels=labels)
            return
        expected = np.asarray(expected, getattr(expected, "dtype", None))
        shape = forms.shape_words(expected.shape)
        assert not isinstance(got, str), f"expected {shape}, got text; leave out the quotes"
        assert as_numbers(got) is not None, f"expected {shape}, got something that is no number"
        # 49! / (6! 43!) is a count, though Python's `/` makes a float of it.
        if expected.dtype == float and (abs(expected) < 2**53).all() and (expected == expected.round()).all():
            expected = expected.astype(int)
        assert_close(got, expected, rtol=rtol, atol=atol)
        # Each entry is worked out by itself, so a large one is no excuse for a small one.
        for index in np.ndindex(expected.shape) if atol is None and expected.ndim else ():
            assert_close(np.asarray(got)[index], expected[index], f"at {list(index)}", rtol=rtol)

    try:
        pairs = [
            (each if isinstance(each, str) else np.asarray(each).tolist(), str(advice))
            for each, advice in getattr(wrong, "items", lambda: wrong)()
        ]
    except (TypeError, ValueError):
        raise CourseError(f'The wrong values of `{name}` must be a list of pairs, like [(12, "advice")].') from None
    told = ShortAnswer(ItemKind.VALUE, wrong=pairs, rtol=rtol, atol=atol)
    return _as_test(test, name, points, "Your value", told)


def choice(name: str, /, *, points: float, **advice: str) -> Any:
    """The test of a choice, with advice by letter for each wrong option. Assign it to `test_NAME`.

    Where several are right, advice for a right option is given to a student who leaves it out.
    """

    def test(student: Any, reference: Any) -> None:
        got, expected = student.run(_letters_of, name), reference.run(_letters_of, name)
        assert got != "?", "expected the letters of options, in quotes"
        assert got == expected, f"expected {', '.join(expected) or 'none'}, got {', '.join(got) or 'none'}"

    told = ShortAnswer(ItemKind.CHOICE, wrong=[(letter.upper(), text) for letter, text in advice.items()])
    return _as_test(test, name, points, "Your choice", told)


letters_in = scenario(forms.letters_in)


@scenario
def _given(notebook: Any, name: str) -> Any:
    if getattr(notebook, name) is ...:
        raise NotImplementedError
    return getattr(notebook, name)


@scenario
def _letters_of(notebook: Any, name: str) -> Any:
    return letters_in(_given(notebook, name))
