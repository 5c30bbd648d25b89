"""Looking inside a failed answer, once its marks are settled: the lines that it runs, and what small edits do to it.

`FailedAnswer.use_tool` reaches these through a scenario. Work is bounded by counting lines, so a regrade sees the same.
"""

import __future__

import contextlib
import itertools
import random
import re
import sys
import traceback
from collections.abc import Iterator
from types import FrameType
from typing import Any

import numpy as np

from chalkgrad.core.call import ArgumentWatch, Call, own_frames
from chalkgrad.core.tensors import seeded_torch
from chalkgrad.diagnosis.exceptions import explain_error
from chalkgrad.sandboxed import codec
from chalkgrad.sandboxed.noting import note_values as note_values
from chalkgrad.sandboxed.stand_in import ask_reference

_MAX_OUTCOME_BYTES = 2**21
_MAX_LINES_FOLLOWED = 2000
# It crosses two sockets, which takes as long as this many lines.
_LINES_FOR_A_STAND_IN = 40

# A statement's source, file name and first line.
_Definition = tuple[str, str, int]


class _TooLong(BaseException):
    """Passes through an answer's `except Exception`."""


class _Lines:
    """Counts the lines that the notebook's own code runs, and stops it at a limit."""

    def __init__(self, names: dict[str, Any], limit: int) -> None:
        self._names, self._limit = names, limit
        self.count = 0
        self.seen: set[tuple[str, int]] = set()
        self.stopped_in: list[tuple[str, int]] = []

    def _trace(self, frame: FrameType, event: str, _: Any) -> Any:
        if frame.f_globals is not self._names:
            self.count += _LINES_FOR_A_STAND_IN * (frame.f_code is ask_reference.__code__)
            return None
        self.count += 1
        self.seen.add((frame.f_code.co_filename, frame.f_lineno))
        if self.count > self._limit:
            self.stopped_in = [(each.f_code.co_filename, each.f_lineno) for each in _own_frames(frame, self._names)]
            raise _TooLong
        return self._trace

    @contextlib.contextmanager
    def counting(self) -> Iterator[None]:
        sys.settrace(self._trace)
        try:
            yield
        finally:
            sys.settrace(None)


def _own_frames(frame: FrameType, names: dict[str, Any]) -> Iterator[FrameType]:
    """From the innermost outwards."""
    return (each for each, _ in traceback.walk_stack(frame) if each.f_globals is names)


class _Rounds(_Lines):
    """Stops at the start of a round of the outer loop if it can, where no array is half filled."""

    def __init__(self, names: dict[str, Any], limit: int, source: str, first: int) -> None:
        super().__init__(names, limit)
        self._starts = {n for n, line in enumerate(source.split("\n"), first) if re.match(" {2,4}(for|while) ", line)}

    def _trace(self, frame: FrameType, event: str, _: Any) -> Any:
        if 2 * self.count > self._limit and frame.f_globals is self._names and frame.f_lineno in self._starts:
            raise _TooLong
        return super()._trace(frame, event, _)


class _Arguments(_Lines):
    """Also notes the line during which the arguments first change."""

    def __init__(self, names: dict[str, Any], limit: int, call: Call) -> None:
        super().__init__(names, limit)
        self._watch = ArgumentWatch(call.args, call.kwargs)
        self._running: tuple[str, int] | None = None
        self.changed_at: tuple[str, int] | None = None

    def _trace(self, frame: FrameType, event: str, _: Any) -> Any:
        if frame.f_globals is self._names and not self.changed_at and self.count < _MAX_LINES_FOLLOWED:
            if self._watch.changed():
                self.changed_at = self._running
            running = frame.f_back if event == "return" and frame.f_back else frame
            self._running = running.f_code.co_filename, running.f_lineno
        return super()._trace(frame, event, _)


def watch(
    names: dict[str, Any], request: bytes, sources: dict[str, str], limit: int, follow_arguments: bool
) -> dict[str, Any]:
    """Make the call, and report its lines, its error, and each place where it first made an inf or a NaN."""
    call = codec.decode_call(request)
    lines = _Arguments(names, limit, call) if follow_arguments else _Lines(names, limit)
    not_finite: dict[str, Any] = {}
    report: dict[str, Any] = {}

    def note(kind: str, _: int) -> None:
        for frame in itertools.islice(_own_frames(sys._getframe(1), names), int(kind not in not_finite)):
            position = list(frame.f_code.co_positions())[frame.f_lasti // 2]
            not_finite[kind] = (kind, frame.f_code.co_filename, *position)

    try:
        with np.errstate(all="call", under="ignore", call=note), seeded_torch(), lines.counting():
            call.function(names)(*call.args, **call.kwargs)
    except _TooLong:
        pass
    except Exception as error:
        finding = explain_error(error, names, lambda filename: sources.get(filename, ""))
        report["error"] = finding and (finding.text, finding.group)
    report["changed_at"] = getattr(lines, "changed_at", None)
    found = {"count": lines.count, "seen": sorted(lines.seen), "stopped_in": lines.stopped_in[-50:]}
    return {**report, **found, "not_finite": list(not_finite.values())}


def reseed(_: dict[str, Any]) -> None:
    """A generator that is made with no seed takes one from `random`."""
    random.seed(0)
    np.random.seed(0)


def define(names: dict[str, Any], definitions: list[_Definition]) -> None:
    for source, filename, line in definitions:
        exec(compile("\n" * (line - 1) + source, filename, "exec", __future__.annotations.compiler_flag), names)


def try_edits(
    names: dict[str, Any], request: bytes, original: _Definition, sources: list[str], limit: int, so_far: str
) -> list[tuple[bytes, list[int]]]:
    """Each new outcome that these versions of one definition give, with the versions that give it.

    An outcome is the result, and whether the arguments were changed. `limit` is in lines, and 0 for none. For a
    call that is stopped there, the expression `so_far` in the outermost function stands for the result.
    """

    def outcome(source: str) -> bytes | None:
        call = codec.decode_call(request)
        arguments = ArgumentWatch(call.args, call.kwargs)
        try:
            define(names, [(source, *original[1:])])
            function = call.function(names)
            reseed(names)
            try:
                lines = _Rounds(names, limit, source, original[2]) if so_far else _Lines(names, limit)
                with seeded_torch(), lines.counting() if limit else contextlib.nullcontext():
                    result = function(*call.args, **call.kwargs)
            except _TooLong as stop:
                outermost, _ = own_frames(stop, names)[0]
                result = eval(so_far, {**names, **outermost.f_locals})
            return codec.encode((result, bool(arguments.changed())))
        except BaseException:
            return None

    found: dict[bytes | None, list[int]] = {}
    room = _MAX_OUTCOME_BYTES
    for index, source in enumerate(sources):
        data = outcome(source)
        if data in found or (data and len(data) <= room):
            room -= 0 if data in found else len(data or b"")
            found.setdefault(data, []).append(index)
    unedited = outcome(original[0])
    return [(data, indices) for data, indices in found.items() if data and data != unedited]
