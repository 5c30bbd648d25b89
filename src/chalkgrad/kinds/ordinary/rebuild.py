"""An ordinary nbgrader notebook, whose tests are its own cells: putting a submission of it back in order."""

import contextlib
import itertools
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from chalkgrad.course import Assignment, Course
from chalkgrad.errors import SubmissionError
from chalkgrad.notebooks.align import Aligner, words
from chalkgrad.notebooks.cells import Cell, Notebook, Role, read_notebook
from chalkgrad.notebooks.recover import Slot
from chalkgrad.notebooks.submission import Submission
from chalkgrad.notebooks.written import written_answers
from chalkgrad.program.statements import statements_in


def is_locked(cell: Cell) -> bool:
    """By nbgrader's rule: such a cell is always the instructor's."""
    return not cell.nbgrader.get("solution") and bool(cell.nbgrader.get("grade") or cell.nbgrader.get("locked"))


@dataclass(frozen=True)
class Rebuilt:
    file: str
    slots: list[Slot]
    """In the student's order, in which stock nbgrader runs them. Each cell that nbgrader knows is there once."""
    repairs: list[str]
    likeness: float
    """The share of the release's cells that the file has."""


def rebuild(file: str, submitted: Notebook, released: Notebook) -> Rebuilt:
    aligner = Aligner(released)
    stubs = {
        name: cell
        for cell in released.cells
        if cell.nbgrader.get("solution") and cell.kind == "code"
        for statement in statements_in(cell.source)
        for name in statement.binds
        if statement.is_definition
    }

    # The id goes before the text, which all the tests that are wholly hidden have in common.
    by_id = {
        cell.saved["id"]: cell for cell in released.cells if cell.nbgrader and isinstance(cell.saved.get("id"), str)
    }
    by_id |= {cell.name: cell for cell in released.cells if cell.nbgrader}
    alike: dict[tuple[str, ...], list[Cell]] = defaultdict(list)
    for cell in released.cells:
        if cell.role not in (Role.ANSWER, Role.WRITTEN):
            alike[cell.kind, *words(cell.source)].append(cell)
    named = {by_id.get(cell.name) for cell in submitted.cells}

    def original_of(cell: Cell) -> Cell | None:
        if cell.name in by_id:
            return by_id[cell.name]
        if same := alike.get((cell.kind, *words(cell.source))):
            # Cells that read the same are taken in turn. An empty one may well be the student's own.
            waiting = [each for each in same if each not in named]
            named.update(waiting[:1] if cell.source.strip() else ())
            return (waiting or same)[0] if cell.source.strip() else None
        found = aligner.original(cell)
        if found is None and cell.kind == "code":
            defined = (name for each in statements_in(cell.source) if each.is_definition for name in each.binds)
            return next((stubs[name] for name in defined if name in stubs), None)
        return found

    originals = {cell: original_of(cell) for cell in submitted.cells}
    copies: dict[Cell, list[Cell]] = defaultdict(list)
    for cell, original in originals.items():
        if original:
            copies[original].append(cell)
    chosen = {original: _copy_that_counts(original, found) for original, found in copies.items()}
    by_place = written_answers(released, dict(originals))
    slots, repairs = [], []
    for cell, original in originals.items():
        if original is None or chosen[original] is not cell:
            slots.append(Slot(None, cell))
            if original and original.nbgrader and cell.name == original.name:
                repairs.append(f"The cell {original.name} was there twice; the last was marked.")
        elif original.nbgrader and cell.kind != original.kind:
            slots.append(Slot(original, replace(cell, kind=original.kind)))
            repairs.append(f"The cell {original.name} was of another type, which was changed back.")
        else:
            slots.append(Slot(original, cell))
    missing = [cell for cell in released.cells if cell.nbgrader and cell not in chosen]
    for cell in missing:
        later = (place for place, slot in enumerate(slots) if slot.released and slot.released.number > cell.number)
        answer = by_place.get(cell) if cell.role is Role.WRITTEN and cell.kind != "code" else None
        slots.insert(next(later, len(slots)), Slot(cell, answer if answer and answer.source else None))
    if missing:
        repairs.append(f"Missing cells were restored from the release: {', '.join(cell.name for cell in missing)}.")
    return Rebuilt(file, slots, list(dict.fromkeys(repairs)), len(chosen) / max(len(released.cells), 1))


def _copy_that_counts(original: Cell, copies: list[Cell]) -> Cell:
    """As in nbgrader, the last with the id. Failing that, a locked cell must not take the place of the student's code."""
    with_id = [cell for cell in copies if cell.nbgrader.get("grade_id") == original.name]
    untouched = [cell for cell in copies if is_locked(original) and words(cell.source) == words(original.source)]
    return (with_id or untouched or copies)[-1]


def is_answered(slot: Slot) -> bool:
    return bool(slot.student and slot.released and words(slot.student.source) != words(slot.released.source))


def match_notebooks(submission: Submission, released: dict[str, Notebook]) -> tuple[dict[str, Rebuilt], list[str]]:
    """The student's version of each released notebook that they handed in, and what keeps any from being marked."""
    notebooks, refused = {}, dict(submission.refused)
    for file in sorted(submission.files.keys() - submission.modules.keys()):
        try:
            notebooks[file] = read_notebook(submission.files[file])
        except SubmissionError as error:
            refused[file] = str(error)
    found, problems = {}, []
    for name, release in released.items():
        if name in notebooks:
            found[name] = rebuild(name, notebooks[name], release)
            continue
        renamed = [rebuild(file, notebook, release) for file, notebook in notebooks.items() if file not in released]
        renamed = [each for each in renamed if each.likeness > 0.5 and _is_closest(each, notebooks, released)]
        worked = [each for each in renamed if any(map(is_answered, each.slots))] or renamed[:1]
        if len(worked) > 1:
            files = ", ".join(each.file for each in worked)
            raise SubmissionError(f"several notebooks look like {name} ({files}); remove all but the one to mark")
        if worked:
            found[name] = worked[0]
            worked[0].repairs.insert(0, f"The file {worked[0].file} was recognised as {name}.")
        else:
            problems.append(
                f"{name} cannot be marked: {refused[name]}" if name in refused else f"{name} was not handed in"
            )
    if not found or refused.keys() & released.keys() - found.keys():
        raise SubmissionError("; ".join(problems))
    return found, problems


def ordinary_assignment_of(submission: Submission, path: Path, course: Course) -> Assignment | None:
    """The ordinary assignment, if any, of which a lone notebook has most cells. Its path settles a tie."""
    scores: dict[Assignment, tuple[float, bool]] = {}
    for assignment in (each for each in course.assignments() if not each.has_graders):
        for name, (file, data) in itertools.product(assignment.notebook_names, submission.files.items()):
            with contextlib.suppress(OSError, SubmissionError):
                release = read_notebook((assignment.release / name).read_bytes())
                if (likeness := rebuild(file, read_notebook(data), release).likeness) > 0.5:
                    score = likeness, assignment.name in path.resolve().parts
                    scores[assignment] = max(score, scores.get(assignment, score))
    return max(scores, key=scores.__getitem__, default=None)


def _is_closest(rebuilt: Rebuilt, notebooks: dict[str, Notebook], released: dict[str, Notebook]) -> bool:
    """The notebooks of one assignment may share a header and ids."""
    likenesses = (rebuild("", notebooks[rebuilt.file], release).likeness for release in released.values())
    return rebuilt.likeness >= max(likenesses)
