"""Marking submissions to one assignment, one after another."""

import contextlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from chalkgrad.core.compare import Fault
from chalkgrad.core.record import RECORD_FILE
from chalkgrad.core.words import in_words
from chalkgrad.course import Assignment
from chalkgrad.errors import CourseError
from chalkgrad.marking.checker import Checker
from chalkgrad.marking.exercises import ExerciseMarker
from chalkgrad.marking.packages import own_packages, to_preload
from chalkgrad.marking.scheme import MarkScheme
from chalkgrad.marking.versions import VERSIONS
from chalkgrad.marks import Marks, WrittenAnswer
from chalkgrad.notebooks.choose import choose
from chalkgrad.notebooks.modules import modules_of
from chalkgrad.notebooks.recover import Recovery, Slot
from chalkgrad.notebooks.submission import Submission
from chalkgrad.running.cells import run_cells
from chalkgrad.running.fork_server import ForkServer
from chalkgrad.running.forked import ForkedRunner
from chalkgrad.running.limits import Budget
from chalkgrad.running.process import Workspace
from chalkgrad.sandboxed.cell_request import CellRequest
from chalkgrad.settings import CONFIG_FILE, Settings

# Gradescope's default allows 300 s of processor time, for the supervisor's work too.
_SECONDS_IN_ALL = 120.0
_PYTHON_AND_NUMPY_MB = 60


@dataclass(frozen=True)
class MarkedWork:
    marks: Marks
    slots: list[Slot]
    rerun_outputs: dict[int, Any] | None
    """Fresh outputs by slot, if every cell was run again."""


class Marker:
    def __init__(self, assignment: Assignment, settings: Settings) -> None:
        self.assignment = assignment
        self.settings = replace(settings, packages=[*settings.packages, *own_packages(assignment)])
        self._hidden: list[Path] = [assignment.root, assignment.source]
        self._servers = contextlib.ExitStack()
        # Started first, so that it loads numpy while pytest collects.
        self.server = self._start_server()
        try:
            self.scheme = MarkScheme(assignment)
            self.recovery = Recovery(self.scheme.released, self.scheme.roots)
            self._checker = Checker.of(self.scheme, self.settings)
            self._data = assignment.authors_data()
            self._require_room_for_packages()
            self._try_the_reference()
        except BaseException:
            self.close()
            raise

    def _start_server(self, kernel: list[str] | None = None) -> ForkServer:
        preloaded = to_preload(self.assignment, self.settings.packages)
        return self._servers.enter_context(
            contextlib.closing(ForkServer(self.settings, self._hidden, kernel, preloaded))
        )

    @cached_property
    def _server_for_cells(self) -> ForkServer:
        return self._start_server(kernel=["numpy", "matplotlib.pyplot"])

    def workspace(self, submission: Submission | None = None, notebook: str = "") -> Workspace:
        """The student's own files, as they lie, with the assignment's data beside the notebook."""
        folder = PurePosixPath(notebook).parent
        files = {str(folder / name): data for name, data in self._data.items()}
        if submission:
            own, modules = submission.at_hand(notebook), modules_of(self.scheme.master)
            files |= {
                name: data for name, data in own.items() if name not in files or PurePosixPath(name).name in modules
            }
        seconds = self.settings.submission_time_limit or max(_SECONDS_IN_ALL, 12 * self.settings.time_limit)
        return Workspace(self.server, files, self.scheme.guarded, str(folder), Budget(seconds, len(self.scheme.checks)))

    def _require_room_for_packages(self) -> None:
        if (taken := self.server.memory_mb - _PYTHON_AND_NUMPY_MB) > self.settings.memory_limit_mb:
            raise CourseError(
                f"Nothing can be marked: loading {in_words(self.settings.packages)} takes about {taken:.0f} MB, and "
                f"Chalkgrad.memory_limit_mb is {self.settings.memory_limit_mb}. Raise it in {CONFIG_FILE}."
            )

    def _try_the_reference(self) -> None:
        """Whatever stops the reference in the sandbox would stop the students, through no fault of theirs."""
        with contextlib.closing(ForkedRunner(self.workspace(), self.scheme.program())) as runner:
            for name in self.scheme.checks:
                results = self._checker.exercise(name, runner.ask, runner.start_check)
                for lost in (result for result in results if not result.passed):
                    if not (own := self._checker.attempt(lost.check, self.scheme.reference.ask)).passed:
                        raise CourseError(f"The reference fails {lost.check.item.nodeid}: {own.detail or own.reason}")
                    raise CourseError(
                        f"Nothing can be marked here: the reference's own `{name}` loses marks in a student's process "
                        f"({lost.reason}). Look at the limits and `packages` in {CONFIG_FILE}, and at this numpy build."
                    )

    def mark(self, submission: Submission, rerun: bool = False, explains: bool = True) -> MarkedWork:
        # It loads matplotlib while the answers are marked.
        cell_server = self._server_for_cells if rerun else None
        choice = choose(submission, self.assignment.name, self.recovery)
        recovered = choice.recovered
        workspace = self.workspace(submission, choice.name)
        marker = ExerciseMarker(self._checker, recovered, workspace, self.workspace())
        exercises = marker.mark_all(Checker.of(self.scheme, self.settings, submission.student) if explains else None)
        written = tuple(
            WrittenAnswer(name, item.points, name in recovered.answers or choice.is_script, item.bonus)
            for name, item in self.scheme.items.items()
            if item.by_hand
        )
        repairs = (*choice.repairs, *(f"The statement in {why}." for why in marker.stopped.values()))
        attention = list(choice.attention)
        if not all(exercise.passed for exercise in exercises):
            # A refusal is seen at once, so it must not tell the verdict on a value or a choice that has the right form.
            lost = [(each.name, check) for each in exercises for check in each.checks if not check.passed]
            is_seen = any(not self.scheme.items[name].is_assigned or check.fault != Fault.VALUE for name, check in lost)
            attention += choice.require_syntax_is_not_the_cause(may_refuse=is_seen)
            if workspace.budget.cut_short:
                attention.append(
                    f"Some code was cut short by the notebook's time limit of {workspace.budget.seconds:g} s."
                )
        marks = Marks(self.assignment.name, exercises, written, repairs, tuple(attention), VERSIONS)
        outputs = self._run_every_cell(replace(workspace, server=cell_server), recovered.slots) if cell_server else None
        return MarkedWork(marks, recovered.slots, outputs)

    def _run_every_cell(self, workspace: Workspace, slots: list[Slot]) -> dict[int, Any]:
        """Each slot's outputs, so that the person who marks sees figures that the code really draws."""
        cells = {place: slot.student or slot.released for place, slot in enumerate(slots)}
        sources = {place: CellRequest(cell.source) for place, cell in cells.items() if cell and cell.kind == "code"}
        # With an empty record, a check runs only its examples, and passes its variables on.
        helper = {"selfcheck.py": (self.assignment.source / "selfcheck.py").read_bytes(), RECORD_FILE: b"{}"}
        helper = {str(PurePosixPath(workspace.folder, name)): data for name, data in helper.items()}
        workspace = replace(workspace, files=workspace.files | helper, budget=Budget())
        return run_cells(workspace, sources, self.settings.rerun_time_limit)

    def close(self) -> None:
        self._servers.close()
