"""Marking an ordinary nbgrader assignment as nbgrader would, but in the sandbox."""

import contextlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from chalkgrad.course import Assignment
from chalkgrad.files import files_in
from chalkgrad.kinds.job import Job, Marked
from chalkgrad.kinds.ordinary.imports import imported_by
from chalkgrad.kinds.ordinary.marked_notebook import MarkedCell, ordinary_notebook
from chalkgrad.kinds.ordinary.master import require_stocks_marks
from chalkgrad.kinds.ordinary.outputs import failure_in, hindrances_in, without_warnings
from chalkgrad.kinds.ordinary.rebuild import is_answered, is_locked, match_notebooks
from chalkgrad.kinds.ordinary.scheme import Scheme
from chalkgrad.kinds.ordinary.stubs import students_copy
from chalkgrad.marking.versions import VERSIONS
from chalkgrad.marks import ExerciseMark, Marks, WrittenAnswer
from chalkgrad.notebooks.cells import Role
from chalkgrad.notebooks.recover import Slot
from chalkgrad.notebooks.submission import Submission, read_within
from chalkgrad.running.cells import run_cells
from chalkgrad.running.fork_server import ForkServer
from chalkgrad.running.process import Workspace
from chalkgrad.settings import Settings


@dataclass(frozen=True)
class OrdinaryResult:
    marks: Marks
    notebooks: dict[str, list[MarkedCell]]


class OrdinaryMarker:
    """Raises CourseError, with the reason, if the assignment's own notebooks get less here than under nbgrader."""

    def __init__(self, assignment: Assignment, settings: Settings) -> None:
        self.assignment, self._seconds = assignment, settings.cell_time_limit
        # Started first, so that it loads the libraries while the tests are compiled.
        self._server = ForkServer(settings, [assignment.root, assignment.source], kernel=imported_by(assignment))
        try:
            self._scheme = Scheme(assignment)
            self.released = self._scheme.released
            self.points = self._try_the_masters(settings)
            self.out_of = sum(self.points.values())
        except BaseException:
            self.close()
            raise

    def _try_the_masters(self, settings: Settings) -> dict[str, float]:
        paths = {name: self.assignment.source / name for name in self.released}
        masters = replace(Submission.read("", paths, settings.size_limit_mb), mentioned=self._scheme.solved_files)
        result = self.mark(masters)
        while self._scheme.allow_what_the_masters_do(result.notebooks):
            result = self.mark(masters)
        require_stocks_marks(self.assignment, result.notebooks, self._seconds)
        return {exercise.name: exercise.points for exercise in result.marks.exercises}

    def run(self, job: Job) -> Marked:
        result = self.mark(job.submission)
        notebooks = {
            name: ordinary_notebook(self.released[name], cells, result.marks, job.stamp)
            for name, cells in result.notebooks.items()
        }
        return Marked(result.marks, notebooks)

    def marks(self, submission: Submission, alone: bool = False) -> Marks:
        return self.mark(submission, alone).marks

    def mark(self, submission: Submission, alone: bool = False) -> OrdinaryResult:
        """With `alone`, the assignment's other notebooks are not missed."""
        found, problems = match_notebooks(submission, self.released)
        notebooks: dict[str, list[MarkedCell]] = {}
        exercises: list[ExerciseMark] = []
        written: list[WrittenAnswer] = []
        attention = [f"{problem}, and counts as 0." for problem in problems if not alone]
        # nbgrader runs the notebooks in one folder, so each finds what the earlier ones wrote, or misses it.
        saved: dict[str, bytes] = {}
        hindrances: list[str] = []
        for name, release in self.released.items():
            if alone and name not in found:
                continue
            slots = found[name].slots if name in found else [Slot(cell, None) for cell in release.cells]
            outputs = {}
            if name in found:
                folder = found[name].file.rpartition("/")[0] or "."
                given, lacking = self._files_beside(submission, folder)
                attention += [f"{file} was not handed in, so its answers count as blank." for file in lacking]
                outputs = self._run(name, slots, self._workspace(submission, folder, given | saved), saved)
            prefix = f"{name.removesuffix('.ipynb')}/" * (len(self.released) > 1)
            marks = _marks_of(self._scheme, name, slots, outputs, prefix, is_handed_in=name in found)
            notebooks[name] = [
                MarkedCell(slot, self._scheme.source(name, slot), outputs.get(place), _score(marks.get(place)))
                for place, slot in enumerate(slots)
            ]
            tests = [each for each in marks.values() if isinstance(each, ExerciseMark)]
            exercises += tests
            written += [each for each in marks.values() if isinstance(each, WrittenAnswer)]
            hindrances += hindrances_in(name, list(outputs.values()))
            if not all(each.passed or not each.answered for each in tests):
                attention, hindrances = attention + hindrances, []
        repairs = tuple(line for each in found.values() for line in each.repairs)
        attention = list(dict.fromkeys(attention))
        whole = Marks(self.assignment.name, tuple(exercises), tuple(written), repairs, tuple(attention), VERSIONS)
        return OrdinaryResult(whole, notebooks)

    def _files_beside(self, submission: Submission, folder: str) -> tuple[dict[str, bytes], list[str]]:
        """The assignment's files, with the student's copies of those that they were to fill in, and any that they lack."""
        handed_in = submission.mentioned | submission.files
        copies = {
            name: students_copy(name, folder, handed_in, self._scheme.file_names) for name in self._scheme.solved_files
        }
        own = {name: data for name, data in copies.items() if data is not None}
        return self._scheme.given_files | own, sorted(copies.keys() - own.keys())

    def _workspace(self, submission: Submission, folder: str, beside: dict[str, bytes]) -> Workspace:
        placed = {f"{folder}/{name}".removeprefix("./"): data for name, data in beside.items()}
        return Workspace(self._server, submission.mentioned | submission.files | placed, folder=folder)

    def _run(self, name: str, slots: list[Slot], workspace: Workspace, saved: dict[str, bytes]) -> dict[int, Any]:
        """What the notebook writes in its folder is added to `saved`."""
        # A stub that was put back would overwrite the answer in the student's own cell.
        cells = {
            place: self._scheme.request(name, slot)
            for place, slot in enumerate(slots)
            if (cell := slot.student or slot.released) and cell.kind == "code" and (slot.student or is_locked(cell))
            if "skip-execution" not in cell.tags or (slot.released and slot.released.role is Role.CHECK)
        }

        def save(root: Path) -> None:
            files, folder = workspace.files, workspace.folder
            room = sum(map(len, files.values())) + 2 * self._server.settings.size_limit_mb * 2**20
            with contextlib.suppress(OSError, RecursionError):
                for file, data in read_within(files_in(root / folder), room).items():
                    if data != files.get(f"{folder}/{file}".removeprefix("./")):
                        saved[file] = data

        outputs = run_cells(workspace, cells, self._seconds, save if len(self.released) > 1 else None)
        return {place: without_warnings(each, self._scheme.ignored_warnings) for place, each in outputs.items()}

    def close(self) -> None:
        self._server.close()


def _marks_of(
    scheme: Scheme, name: str, slots: list[Slot], outputs: dict[int, Any], prefix: str, is_handed_in: bool
) -> dict[int, ExerciseMark | WrittenAnswer]:
    """By the place of each cell that has points."""
    marks: dict[int, ExerciseMark | WrittenAnswer] = {}
    failed_above = ""
    for place, slot in enumerate(slots):
        cell = slot.released
        if cell and cell.role is Role.CHECK:
            checks = scheme.checks(name, cell, outputs.get(place))
            # Marking goes on past a cell that fails, and a test then sees only that a name is missing.
            is_missing = failed_above and failure_in(outputs.get(place)).startswith("NameError")
            note = f"A cell above it failed: {failed_above}" if is_missing else ""
            marks[place] = ExerciseMark(prefix + cell.name, checks, is_handed_in, note)
            continue
        failed_above = failure_in(outputs.get(place)) or failed_above
        if cell and (cell.nbgrader.get("grade") or cell.nbgrader.get("task")):
            # The answer of a cell that is gone may be anywhere in the notebook, so a person must look.
            is_blank = slot.student and cell.nbgrader.get("solution") and not is_answered(slot)
            points = float(cell.nbgrader.get("points", 0))
            marks[place] = WrittenAnswer(prefix + cell.name, points, is_handed_in and not is_blank)
    return marks


def _score(mark: ExerciseMark | WrittenAnswer | None) -> float | None:
    if isinstance(mark, ExerciseMark):
        return mark.earned
    return 0.0 if mark and not mark.answered else None
