"""The lines under a failed check: what is known about the cause, and how to see it for yourself."""

from __future__ import annotations

import contextlib
import re
from typing import Any

import numpy as np

from chalkgrad.core.call import undefined_name
from chalkgrad.core.trial import Arguments, Miss
from chalkgrad.core.words import describe, in_words
from chalkgrad.diagnosis.exceptions import explain_error
from chalkgrad.diagnosis.relations import relate
from chalkgrad.selfcheck.readiness import missing_methods
from chalkgrad.selfcheck.session import Session, functions_of, globals_read_by


def either(advice: list[str]) -> list[str]:
    """Where several mistakes give the same values, an uncatalogued one may well give them too."""
    return [f"{'Or perhaps' if i else 'Perhaps'}: {text}" for i, text in enumerate(advice)] if advice[1:] else advice


def cause_of(exercise: str, misses: list[Miss], session: Session, scope: dict[str, Any]) -> list[str]:
    """Of the first miss. The others serve as evidence. `scope` holds the check's own variables."""
    first = misses[0]
    if first.error is not None:
        if isinstance(first.error, (AttributeError, TypeError)) and (notes := missing_methods(exercise, session)):
            return notes
        if re.match(rf"{exercise}\(\) (takes|missing|got)", str(first.error)):
            return ["Keep the stub's parameters, with their names and defaults."]
    notes = []
    # Looking at the student's objects may raise anything, and the verdict stands without a note.
    with contextlib.suppress(Exception):
        finding = explain_error(first.error, session.names) if first.error is not None else _relation(misses)
        notes += [finding.text] if finding else []
    if (name := undefined_name(first.error)) in scope:
        notes.append(f"The check's own `{name}` is out of your function's sight, as it will be in marking.")
    return notes


def stray_variables(exercise: str, session: Session) -> list[str]:
    """After Run All, a misspelt argument may find a variable of an experiment's, and raise no error."""
    codes = [each.__code__ for each in functions_of(session.names.get(exercise))]
    own = {name.lower() for code in codes for name in code.co_varnames}
    read = sorted({name for code in codes for name in globals_read_by(code)})
    stray = [name for name in read if name.lower() in own or name in session.record.get("other names", ())]
    return [
        f"It uses `{name}`, which is not one of its arguments but a variable from another cell."
        for name in stray
        if isinstance(session.names.get(name), (np.ndarray, int, float, list))
    ]


def _relation(misses: list[Miss]) -> Any:
    """An example's round numbers seldom prove a relation by themselves, so a second case may bear it out."""
    first = misses[0]
    if first.comparison is None or first.comparison.got is None:
        return None
    subject = "your result" if first.part == () else "that value"
    alike = [
        each.comparison for each in misses[1:] if each.comparison and first.part is not None and each.part == first.part
    ]
    attempts = [alike, *([each] for each in alike[:3]), []]
    return next(filter(None, (relate([first.comparison, *others], subject) for others in attempts)), None)


def leaning_on(exercise: str, session: Session) -> list[str]:
    earlier = session.exercises[: session.exercises.index(exercise)] if exercise in session.exercises else []
    failing = [f"`{name}`" for name in session.failing(session.reached_from([exercise])) if name in earlier]
    return [f"It uses {in_words(failing)}, which did not pass. Start there."] if failing else []


def how_to_repeat(exercise: str, arguments: Arguments | None) -> list[str]:
    if arguments is None or not arguments.values:
        return []
    shown = [_glimpse(name, value) for name, value in arguments.values.items()]
    return [
        f"Here {in_words(shown)}. To try it in a new cell:",
        f'    {", ".join(arguments.values)} = check.case("{exercise}")',
        f"    {arguments.call}",
    ]


def _glimpse(name: str, value: Any) -> str:
    if isinstance(value, np.ndarray) and value.size <= 6:
        return f"{name} = " + " ".join(np.array2string(value, separator=", ", precision=4).split()).replace(" ,", ",")
    if isinstance(value, np.ndarray):
        return f"{name} has shape {value.shape}"
    if isinstance(value, float):
        return f"{name} = {value:.4g}"
    if value is None or (isinstance(value, (int, str, tuple)) and len(repr(value)) < 30):
        return f"{name} = {value!r}"
    return f"{name} is {'a function' if callable(value) else describe(value)}"
