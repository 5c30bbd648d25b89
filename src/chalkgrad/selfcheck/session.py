"""What is known about the notebook that is being checked: what `build` recorded, and what has happened in it since."""

from __future__ import annotations

import dis
import inspect
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from chalkgrad.core.record import RECORD_FILE, read_record

_KEY = "__selfcheck__"


class Verdict(NamedTuple):
    """`problem` is empty if it passed."""

    problem: str = ""
    notes: tuple[str, ...] = ()
    is_blank: bool = False


class Session:
    """It lives among the notebook's `names`, and so lasts exactly as long as they do."""

    def __init__(self, names: dict[str, Any], record: dict[str, Any], explains: bool = True) -> None:
        self.names, self.record, self.explains = names, record, explains
        self.verdicts: dict[str, Verdict] = {}
        self.checked_with: dict[str, dict[str, Any]] = {}
        """For each verdict, what the names that the answer uses stood for."""
        self.stale: dict[str, tuple[Any, str]] = {}
        """Definitions that their cells did not give when last run, and the error that stopped the cell, if any."""
        self.private: dict[str, str] = {}
        """The exercise to whose check each name belongs."""
        self.loaded: dict[str, Any] = {}
        """For each module, the files as they were when it was last run."""
        self.sources: dict[str, str] = {}
        """The cell that last gave each definition, or tried to."""
        self.failing_calls: dict[str, Any] = {}
        names[_KEY] = self

    @classmethod
    def of(cls, names: dict[str, Any]) -> Session:
        return names.get(_KEY) or cls(names, read_record(Path(__file__).with_name(RECORD_FILE)))

    @property
    def exercises(self) -> list[str]:
        return list(dict.fromkeys([*self.record.get("exercises", ()), *self.verdicts]))

    def about(self, exercise: str) -> dict[str, Any]:
        return dict(self.record.get("exercises", {}).get(exercise, {}))

    def verdict(self, exercise: str) -> Verdict | None:
        """The last one, unless the answer has changed since, or something that it uses."""
        return None if self.changed_since_check(exercise) else self.verdicts.get(exercise)

    def keep(self, exercise: str, verdict: Verdict) -> None:
        self.verdicts[exercise] = verdict
        # A class holds the methods of its later steps too, which are no part of this answer.
        later = self.exercises[self.exercises.index(exercise) + 1 :]
        used = (
            name for name in self.reached_from([exercise]) if name not in later or not self.about(name).get("methods")
        )
        self.checked_with[exercise] = {name: self.names.get(name) for name in used}

    def changed_since_check(self, exercise: str) -> list[str]:
        return [
            name
            for name, value in self.checked_with.get(exercise, {}).items()
            if value is not self.names.get(name) or (self.is_stale(name) and not self.verdicts[exercise].problem)
        ]

    def failing(self, names: Iterable[str]) -> list[str]:
        verdicts = {name: self.verdict(name) for name in self.exercises if name in names}
        return [name for name, verdict in verdicts.items() if verdict and verdict.problem]

    def is_stale(self, name: str) -> bool:
        return name in self.stale and self.names.get(name) is self.stale[name][0]

    def reached_from(self, names: Iterable[str]) -> list[str]:
        """These names, and those that the notebook's functions and classes among them use, however indirectly."""
        reached = list(dict.fromkeys(names))
        for name in reached:
            if isinstance(owner := self.names.get(name), type):
                parts = [vars(owner).get("_step_of", name), *(each.__name__ for each in vars(owner).get("_steps", ()))]
                reached += [each for each in dict.fromkeys(parts) if each not in reached]
            for function in functions_of(self.names.get(name)):
                if function.__globals__ is self.names:
                    reached += sorted(set(globals_read_by(function.__code__)).difference(reached))
        return reached


def functions_of(value: Any) -> list[FunctionType]:
    """A function itself, or a class's methods."""
    return list(filter(inspect.isfunction, vars(value).values() if isinstance(value, type) else [value]))


def globals_read_by(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from globals_read_by(constant)
