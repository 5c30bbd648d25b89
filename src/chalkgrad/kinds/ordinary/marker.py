"""Marking an ordinary nbgrader assignment as nbgrader would, but in the sandbox."""

import ast
import contextlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chalkgrad.course import Assignment
from chalkgrad.errors import CourseError, SubmissionError
from chalkgrad.files import files_in
from chalkgrad.kinds.job import Job, Marked
from chalkgrad.kinds.ordinary.marked_notebook import MarkedCell, ordinary_notebook
from chalkgrad.kinds.ordinary.outputs import checks_of, failure_in, hindrances_in, skipped_line
from chalkgrad.kinds.ordinary.rebuild import is_answered, is_locked, match_notebooks
from chalkgrad.marking.versions import VERSIONS
from chalkgrad.marks import ExerciseMark, Marks, WrittenAnswer
from chalkgrad.notebooks.cells import Notebook, Role, mapping, read_notebook
from chalkgrad.notebooks.recover import Slot
from chalkgrad.notebooks.submission import Submission, read_within
from chalkgrad.program.statements import statements_in
from chalkgrad.running.cells import run_cells
from chalkgrad.running.fork_server import ForkServer
from chalkgrad.running.process import Workspace
from chalkgrad.settings import Settings


@dataclass(frozen=True)
class OrdinaryResult:
    marks: Marks
    notebooks: dict[str, list[MarkedCell]]


def _read_masters(assignment: Assignment) -> dict[str, Notebook]:
    return {name: _read(assignment, "source", name) for name in assignment.notebook_names}


def _read(assignment: Assignment, step: str, name: str) -> Notebook:
    try:
        return read_notebook((getattr(assignment, step) / name).read_bytes())
    except (OSError, SubmissionError) as error:
        raise CourseError(f"{step}/{assignment.name}/{name} cannot be read") from error


def imported_by(assignment: Assignment, anywhere: bool = False) -> list[str]:
    """The installed modules that its notebooks and its own modules import: at their top level, or `anywhere`."""
    own = {name: data for name, data in assignment.data_files().items() if name.endswith(".py")}
    sources = [cell.source for each in _read_masters(assignment).values() for cell in each.cells if cell.kind == "code"]
    sources += [data.decode(errors="replace") for data in own.values()]
    tops = [each.node for source in sources for each in statements_in(source) if each.node]
    nodes = [node for top in tops for node in ast.walk(top)] if anywhere else tops
    modules = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    modules |= {node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module and not node.level}
    # A module of the assignment's own goes before an installed one of the same name.
    shadowed = {name.partition("/")[0].removesuffix(".py") for name in own}
    return sorted(name for name in modules if name.partition(".")[0] not in shadowed)


class OrdinaryMarker:
    """Raises CourseError, with the reason, if the assignment's own notebooks do not get full marks here."""

    def __init__(self, assignment: Assignment, settings: Settings) -> None:
        self.assignment, self._seconds = assignment, settings.cell_time_limit
        self._masters = _read_masters(assignment)
        self.released = {name: _read(assignment, "release", name) for name in self._masters}
        self._data = assignment.data_files()
        for name, master in self._masters.items():
            language = mapping(master.metadata.get("kernelspec")).get("language", "python")
            if str(language).lower() != "python":
                raise CourseError(f"{name} is written in {language}")
            if any("AUTOTEST" in cell.source for cell in master.having(Role.CHECK)):
                raise CourseError(f"nbgrader generates the tests of {name} from AUTOTEST lines")
            if {cell.name for cell in master.cells if cell.nbgrader} - {
                cell.name for cell in self.released[name].cells
            }:
                raise CourseError(f"{name} has cells that its release lacks")
        self._server = ForkServer(settings, [assignment.root, assignment.source], kernel=imported_by(assignment))
        try:
            self.points = self._try_the_masters(settings)
            self.out_of = sum(self.points.values())
        except BaseException:
            self.close()
            raise

    def _try_the_masters(self, settings: Settings) -> dict[str, float]:
        paths = {name: self.assignment.source / name for name in self._masters}
        result = self.mark(Submission.read("", paths, settings.size_limit_mb))
        # A test that looks at what a shell line did could pass for everyone if the line is skipped.
        for cell in (cell for cells in result.notebooks.values() for cell in cells):
            if (given := cell.slot.released) and is_locked(given) and (line := skipped_line(cell.outputs)):
                raise CourseError(f"the cell {given.name} needs a shell for `{line}`")
        for lost in (exercise for exercise in result.marks.exercises if not exercise.passed):
            raise CourseError(f"the master notebook loses marks at {lost.name} here ({lost.checks[-1].reason})")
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
            sources = [self._source(name, slot) for slot in slots]
            outputs = self._run(submission, found[name].file, slots, sources, saved) if name in found else {}
            prefix = f"{name.removesuffix('.ipynb')}/" * (len(self.released) > 1)
            marks = _marks_of(slots, outputs, prefix, is_handed_in=name in found)
            notebooks[name] = [
                MarkedCell(slot, sources[place], outputs.get(place), _score(marks.get(place)))
                for place, slot in enumerate(slots)
            ]
            tests = [each for each in marks.values() if isinstance(each, ExerciseMark)]
            exercises += tests
            written += [each for each in marks.values() if isinstance(each, WrittenAnswer)]
            hindrances += hindrances_in(name, list(outputs.values()))
            if not all(each.passed or not each.answered for each in tests):
                attention, hindrances = attention + hindrances, []
        repairs = tuple(line for each in found.values() for line in each.repairs)
        whole = Marks(self.assignment.name, tuple(exercises), tuple(written), repairs, tuple(attention), VERSIONS)
        return OrdinaryResult(whole, notebooks)

    def _source(self, name: str, slot: Slot) -> str:
        if slot.released and is_locked(slot.released):
            masters = (cell for cell in self._masters[name].cells if cell.name == slot.released.name)
            return next(masters, slot.released).source
        return next((cell.source for cell in (slot.student, slot.released) if cell), "")

    def _run(
        self, submission: Submission, file: str, slots: list[Slot], sources: list[str], saved: dict[str, bytes]
    ) -> dict[int, Any]:
        """What the notebook writes in its folder is added to `saved`."""
        folder = file.rpartition("/")[0] or "."
        given = self._data | saved
        files = submission.mentioned | submission.files
        files |= {f"{folder}/{name}".removeprefix("./"): data for name, data in given.items()}
        # A stub that was put back would overwrite the answer in the student's own cell.
        cells = {
            place: source.encode()
            for place, (slot, source) in enumerate(zip(slots, sources, strict=True))
            if (cell := slot.student or slot.released) and cell.kind == "code" and (slot.student or is_locked(cell))
            if "skip-execution" not in cell.tags or (slot.released and slot.released.role is Role.CHECK)
        }

        def save(root: Path) -> None:
            room = sum(map(len, files.values())) + 2 * self._server.settings.size_limit_mb * 2**20
            with contextlib.suppress(OSError, RecursionError):
                found = read_within(files_in(root / folder), room)
                saved.update({name: data for name, data in found.items() if data != given.get(name)})

        workspace = Workspace(self._server, files, folder=folder)
        return run_cells(workspace, cells, self._seconds, save if len(self.released) > 1 else None)

    def close(self) -> None:
        self._server.close()


def _marks_of(
    slots: list[Slot], outputs: dict[int, Any], prefix: str, is_handed_in: bool
) -> dict[int, ExerciseMark | WrittenAnswer]:
    """By the place of each cell that has points."""
    marks: dict[int, ExerciseMark | WrittenAnswer] = {}
    failed_above = ""
    for place, slot in enumerate(slots):
        cell = slot.released
        if cell and cell.role is Role.CHECK:
            checks = checks_of(cell, outputs.get(place))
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
