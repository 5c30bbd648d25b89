"""Where a long answer's values part from those of the course's right answers.

A value that no right answer has may only belong to another route. So it is put in the place of a value of a right
answer: if that answer then ends with the student's wrong result, the error is already in it. From there the lines are
followed back to values that a right answer has. All of this is done in the supervisor.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from chalkgrad.core.values import part_at, parts_by_path
from chalkgrad.core.words import in_words
from chalkgrad.diagnosis.findings import Cause, Finding
from chalkgrad.diagnosis.matching import is_telling
from chalkgrad.explaining.arrays import scale_of
from chalkgrad.explaining.failed_answer import FailedAnswer
from chalkgrad.explaining.inside import file_name, line_name, shown
from chalkgrad.explaining.right_steps import RightSteps, Run, fitted
from chalkgrad.explaining.seen_calls import SeenCall
from chalkgrad.sandboxed.namespace import Step
from chalkgrad.sandboxed.noting import arrays_in

_MAX_LINES_NAMED = 3
_MIN_LINES = 3
# Expressions that the right answers may evaluate between them.
_BUDGET = 30_000


class _Note(NamedTuple):
    step: Step
    line: int
    column: int
    given: list[int]
    read: list[int]


def _is_same(ours: np.ndarray, theirs: np.ndarray) -> bool:
    same = fitted(ours, theirs.shape)
    if same is None:
        return False
    with np.errstate(invalid="ignore"):
        return bool(((same == theirs) | (abs(same - theirs) <= 1e-8 * scale_of(theirs))).all())


def _known(arrays: Sequence[np.ndarray], right: Iterable[np.ndarray]) -> set[int]:
    """Those that a right answer has too, perhaps as a divisor, and those that are only a start, such as zeros."""
    by_size: dict[int, dict[tuple[Any, bytes], np.ndarray]] = {}
    for array in right:
        by_size.setdefault(array.size, {})[array.shape, array.tobytes()] = array
    return {
        number
        for number, array in enumerate(arrays)
        if not array.any()
        or any(_is_same(array, each) or _is_same(1 / array, each) for each in by_size.get(array.size, {}).values())
    }


def _notes(answer: FailedAnswer, call: SeenCall) -> tuple[list[np.ndarray], list[_Note]]:
    steps = [step for step in answer.editable if step.source.startswith("def ") and step.source not in answer.stub]
    definitions = [(step.source, file_name(step), step.line) for step in steps]
    arrays, notes = answer.use_tool("note_values", call.request.ruled_out, call.request.encoded, definitions) or (
        (),
        (),
    )
    return [np.asarray(each, float) for each in arrays], [_Note(steps[index], *rest) for index, *rest in notes]


def _suspects(notes: Sequence[_Note], last: int, known: set[int]) -> set[tuple[Step, int]] | None:
    """The lines between known values and one note. None if a value on the way was not seen to be made."""
    lines, waiting, followed = set(), [last], set(known)
    while waiting:
        note = notes[at := waiting.pop()]
        lines.add((note.step, note.line))
        for number in set(note.read) - followed:
            followed.add(number)
            maker = next((index for index in range(at) if number in notes[index].given), None)
            if maker is None:
                return None
            waiting.append(maker)
    return lines


def _wrong_parts(call: SeenCall, right: Any) -> Iterator[tuple[Any, np.ndarray]]:
    for path, part in parts_by_path(call.reply.value):
        is_judged = any(path[: len(each.path)] == each.path for each in call.judged)
        if is_judged and isinstance(part, (float, np.ndarray)) and is_telling(part):
            for due in list(arrays_in(part_at(right, path), 0)):
                if due.shape == np.shape(part) and not np.allclose(part, due, 1e-4, 1e-6 * scale_of(due)):
                    yield path, np.asarray(part, float)


class _Trials:
    """Whether a right answer, given a student's values, ends with a wrong part of the student's result."""

    def __init__(self, answer: FailedAnswer, call: SeenCall) -> None:
        self._request, self._budget = call.request.encoded, _BUDGET
        self._right = answer.right(call.request).value
        self._wrong = list(_wrong_parts(call, self._right))
        runs = ((each, each.run(self._request)) for each in (answer.right_steps() if self._wrong else ()))
        self.runs: list[tuple[RightSteps, Run]] = [(each, run) for each, run in runs if run]

    def carry_the_error(self, values: Sequence[np.ndarray]) -> bool:
        for steps, run in self.runs:
            for site, (first, *_) in run.values.items():
                if len(first) == 1 and fitted(values[0], first[0].shape) is not None and self._budget > 0:
                    self._budget -= run.cost + 50
                    if (changed := steps.run(self._request, site, values)) and self._has_a_wrong_part(changed.result):
                        return True
        return False

    def is_unfinished(self, array: np.ndarray) -> bool:
        """Whether it is a wrong part of the student's result, and not just a right one in the wrong place."""
        is_wrong = any(np.array_equal(array, part) for _, part in self._wrong)
        return is_wrong and not any(_is_same(array, due) for due in arrays_in(self._right))

    def _has_a_wrong_part(self, result: Any) -> bool:
        return any(_is_same(each, part) for path, part in self._wrong for each in arrays_in(part_at(result, path), 0))


def first_wrong_value(answer: FailedAnswer, call: SeenCall) -> Finding | None:
    arrays, notes = _notes(answer, call) if call.judged and not call.raised else ([], [])
    lines = {(note.step, note.line) for note in notes}
    if len(lines) < _MIN_LINES or not (trials := _Trials(answer, call)).runs:
        return None
    right = (array for _, run in trials.runs for each in run.values.values() for arrays in each for array in arrays)
    given = arrays_in([call.request.args, call.request.kwargs, call.request.parameters], 5)
    known = _known(arrays, [*right, *given])
    # A right answer may pass through the student's result on its way. The line that makes that then lacks a term.
    known -= {number for number in known if trials.is_unfinished(arrays[number])}
    # In a loop, only an expression's first unknown value is untouched by the error that it makes.
    firsts: dict[tuple[Any, ...], int] = {}
    for index, note in enumerate(notes):
        if len(note.given) == 1 and note.given[0] not in known:
            firsts.setdefault(note[:3], index)
    candidates = [(found, site) for site, index in firsts.items() if (found := _suspects(notes, index, known))]
    for suspects, site in sorted(candidates, key=lambda each: len(each[0])):
        if len(suspects) > min(_MAX_LINES_NAMED, len(lines) / 2):
            break
        if trials.carry_the_error([arrays[note.given[0]] for note in notes if note[:3] == site]):
            return _finding(answer, sorted(suspects, key=lambda each: (answer.editable.index(each[0]), each[1])))
    return None


def _finding(answer: FailedAnswer, places: list[tuple[Step, int]]) -> Finding:
    names = in_words([line_name(answer, step, line) for step, line in places]).replace(" and ", " or ")
    code = [shown(step.source.split("\n")[line - step.line]) for step, line in places]
    text = "\n".join(
        [f"Your values first go wrong on {names}. Check the code there, and the variables that it reads:", *code]
    )
    return Finding(Cause.FIRST_WRONG_VALUE, text, "Its values are right up to one step.")
