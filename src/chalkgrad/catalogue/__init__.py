"""What `mistakes.py` and `alternatives.py` import. Public.

chalkgrad reads those files and never imports them. Each entry becomes a notebook cell that takes the place of the
reference's, so it runs exactly as a student's answer would. Write the arguments below as literals.
"""

from collections.abc import Callable
from typing import Any, TypeVar

__all__ = ["alternative", "harmless", "mistake", "notebook"]

_Entry = TypeVar("_Entry")

notebook: Any = None
"""`notebook.sigmoid` in an entry stands for the name `sigmoid` in the notebook."""


def mistake(exercise: str, advice: str, *, rtol: float = 1e-6, edge: str = "") -> Callable[[_Entry], _Entry]:
    """A wrong answer. An answer whose results agree with it within `rtol` gets the advice.

    `edge` marks an answer that is right on ordinary input, and gives the words with which the stub names the case that
    it misses. For a class, write a class with only the methods that differ from the reference's.
    """
    return lambda entry: entry


def alternative(exercise: str) -> Callable[[_Entry], _Entry]:
    """A right answer by another route."""
    return lambda entry: entry


def harmless(exercise: str, reason: str, *lines: str) -> None:
    """Mutants that are still right answers, each named by its changed line as `audit --mutants` prints it."""
