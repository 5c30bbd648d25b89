"""Finding the function that ended without a `return`, however far from there its None did harm."""

from __future__ import annotations

import dis
import linecache
import re
import sys
from types import CodeType, FrameType
from typing import Any


class ReturnWatch:
    def __init__(self, names: dict[str, Any]) -> None:
        self._names = names
        self._exits: dict[tuple[CodeType, int, int, CodeType, int], None] = {}
        """Where functions gave None, and to whom. The latest comes last."""

    def start(self) -> None:
        """A profiler that is already at work is left to it."""
        self._exits.clear()
        if sys.getprofile() is None:
            sys.setprofile(self._see)

    def stop(self) -> None:
        if sys.getprofile() == self._see:
            sys.setprofile(None)

    def _see(self, frame: FrameType, event: str, value: Any) -> None:
        if value is None and event == "return" and frame.f_globals is self._names and frame.f_back:
            key = frame.f_code, frame.f_lasti, frame.f_lineno, frame.f_back.f_code, frame.f_back.f_lasti
            self._exits[key] = self._exits.pop(key, None)

    def missing(self, none_did_harm: bool) -> tuple[str, int] | None:
        """The function and line that most recently gave None, unasked, to a caller that wanted a value."""
        for code, offset, line, caller, call in reversed(list(self._exits)):
            gives_none = _returns_none(code)
            is_written = re.search(r"\breturn +[^\s#]", linecache.getline(code.co_filename, line))
            if not gives_none.get(offset) or is_written or re.match(r"<|__(init|post_init|set|del|exit)", code.co_name):
                continue
            after_call = next((each.opname for each in dis.get_instructions(caller) if each.offset > call), "")
            # A function that has other ways out may mean its None, unless that is what went wrong.
            if after_call != "POP_TOP" and (none_did_harm or all(gives_none.values())):
                return code.co_name, line
        return None


def _returns_none(code: CodeType) -> dict[int, bool]:
    """For the offset of each way out of a function, whether it gives the constant None."""
    steps = list(dis.get_instructions(code))
    if any("YIELD" in each.opname for each in steps):
        return {}
    values = {
        step.offset: step if step.opname == "RETURN_CONST" else before
        for before, step in zip(steps, steps[1:])
        if step.opname.startswith("RETURN_")
    }
    return {offset: each.opname.endswith("_CONST") and each.argval is None for offset, each in values.items()}
