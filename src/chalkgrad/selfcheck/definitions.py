"""Noticing a definition that lives on in the kernel although its cell no longer gives it, or that never came."""

from __future__ import annotations

import re
from typing import Any

from chalkgrad.core.call import own_frames
from chalkgrad.core.words import cut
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
        written = {defined or assigned for defined, assigned in _DEFINES.findall(source)}
        written = {name for name in written if name in now or (error and name not in session.names)}
        earlier = {name: value for name, value in self._by_cell.get(cell or "", {}).items() if now.get(name) is value}
        for name in written | earlier.keys() | made.keys():
            session.sources[name] = source
            if name in made or (error is None and (name in written or name not in now)):
                session.stale.pop(name, None)
            else:
                session.stale[name] = now.get(name), _with_its_line(error, session) if error else ""
        if cell:
            # An import gives the same object each time, which would look like no definition at all.
            self._by_cell[cell] = {**earlier, **{name: now.get(name) for name in written - (now.keys() - made.keys())}}


def _with_its_line(error: BaseException, session: Session) -> str:
    lines = [line for _, line in own_frames(error, session.names)]
    line, message = (error.lineno, error.msg) if isinstance(error, SyntaxError) else (next(iter(lines), 0), str(error))
    return f"{type(error).__name__}{f' in line {line}' if line else ''}: {cut(str(message), 120)}".rstrip(": ")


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
