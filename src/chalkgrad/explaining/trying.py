"""Other versions of the student's definitions, put into their process for a while."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from chalkgrad.core.values import NotPlainData, all_numbers
from chalkgrad.explaining.edits import Edit
from chalkgrad.explaining.failed_answer import FailedAnswer
from chalkgrad.explaining.flow import Place
from chalkgrad.explaining.inside import file_name
from chalkgrad.explaining.named_calls import NamedCall
from chalkgrad.sandboxed import codec
from chalkgrad.sandboxed.messages import Kind, Reply
from chalkgrad.sandboxed.namespace import Step


class Change(NamedTuple):
    step: Step
    line: int
    """Within the cell."""
    source: str

    @property
    def place(self) -> Place:
        return Place(self.step, self.line)


def changes_to(step: Step, edits: Sequence[Edit]) -> list[Change]:
    """An edit counts its line from the start of the statement, and a change from the start of the cell."""
    return [Change(step, step.line + edit.line - 1, edit.source) for edit in edits]


def define(answer: FailedAnswer, changes: Sequence[Change]) -> None:
    if changes:
        answer.use_tool("define", (), [(each.source, file_name(each.step), each.step.line) for each in changes])


def restore(answer: FailedAnswer, changes: Sequence[Change]) -> None:
    define(answer, [each._replace(source=each.step.source) for each in changes])


def outcomes(
    answer: FailedAnswer, request: NamedCall, source: str, changes: Sequence[Change], limit: int, so_far: str = ""
) -> Iterator[tuple[list[Change], Any, bool]]:
    """Each result that differs from that of `source`, after the changes that give it, and whether an argument changed.

    The changes are to one definition, and `limit` is in lines. There the expression `so_far` stands for the result.
    """
    if not changes:
        return
    original, sources = (source, file_name(changes[0].step), changes[0].step.line), [each.source for each in changes]
    for data, indices in (
        answer.use_tool("try_edits", request.ruled_out, request.encoded, original, sources, limit, so_far) or ()
    ):
        try:
            value, changed = codec.decode(data)
        except NotPlainData:
            # Such as an edit that returns the generator.
            continue
        yield [changes[index] for index in indices], value, changed


def result_with(answer: FailedAnswer, request: NamedCall, change: Change, limit: int, so_far: str) -> Any:
    """As in `outcomes`, for one change. None if the call then fails."""
    definition = change.source, file_name(change.step), change.step.line
    data = answer.use_tool("outcome", request.ruled_out, request.encoded, definition, limit, so_far)
    restore(answer, [change])
    return codec.decode(data)[0] if data else None


def distance(value: Any, right: Any) -> float:
    """Without the signs, which a right answer may be free to choose."""
    ours, due = all_numbers(value), all_numbers(right)
    return float(np.nan_to_num(np.sum(abs(abs(ours) - abs(due))), nan=np.inf)) if len(ours) == len(due) else np.inf


def passing_with(answer: FailedAnswer, changes: Sequence[Change], passed: Sequence[bool], due: int) -> frozenset[int]:
    """The places of the checks that pass. None, unless the one at `due` does, and so does each that `passed` before."""
    changed = False

    def ask(request: bytes) -> bytes:
        nonlocal changed
        data = answer.ask(request)
        reply = Reply.decode(data)
        changed |= bool(reply.changed) or reply.kind == Kind.LIBRARY
        return data

    define(answer, changes)
    passing: set[int] = set()
    for place in sorted(range(len(passed)), key=lambda place: (place != due, not passed[place])):
        changed = False
        if answer.run_check(place, ask) and not changed:
            passing.add(place)
        elif place == due or passed[place]:
            passing.clear()
            break
    restore(answer, changes)
    return frozenset(passing)
