"""Noticing a definition that lives on in the kernel although its cell was edited and no longer gives it."""

from __future__ import annotations

import re
from typing import Any

from chalkgrad.selfcheck.session import Session

_DEFINES = re.compile(r"^(?: {0,3}(?:def|class) +(\w+)|(\w+) *=(?!=))", re.MULTILINE)


class Definitions:
    def __init__(self) -> None:
        self._by_cell: dict[str, dict[str, Any]] = {}
        self._before: dict[str, Any] = {}

    def before_cell(self, session: Session) -> None:
        self._before = _definitions_in(session)

    def after_cell(self, session: Session, cell: str | None, source: str, error: BaseException | None) -> None:
        """Not every editor says which cell it runs."""
        now = _definitions_in(session)
        made = {
            name: value for name, value in now.items() if name not in self._before or self._before[name] is not value
        }
        written = {defined or assigned for defined, assigned in _DEFINES.findall(source)} & now.keys()
        earlier = {name: value for name, value in self._by_cell.get(cell or "", {}).items() if now.get(name) is value}
        for name in written | earlier.keys() | made.keys():
            if name in made or (name in written and error is None):
                session.stale.pop(name, None)
                session.sources[name] = source
            else:
                line = f" in line {error.lineno}" if isinstance(error, SyntaxError) else ""
                session.stale[name] = now[name], "" if error is None else type(error).__name__ + line
        if cell:
            # An import gives the same object each time, which would look like no definition at all.
            self._by_cell[cell] = {**earlier, **{name: made[name] for name in made.keys() & written}}


def _definitions_in(session: Session) -> dict[str, Any]:
    exercises = session.exercises
    return {
        name: value
        for name, value in list(session.names.items())
        if name in exercises
        or (
            callable(value)
            and getattr(value, "__module__", "") == "__main__"
            and getattr(value, "__name__", "") == name
        )
    }
