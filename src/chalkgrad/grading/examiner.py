"""Marking submissions to one assignment, one after another."""

import contextlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from chalkgrad.course import Assignment
from chalkgrad.grading.forks import ForkServer
from chalkgrad.grading.judge import Judge
from chalkgrad.grading.kit import Kit
from chalkgrad.grading.rerun import rerun
from chalkgrad.grading.session import Workspace
from chalkgrad.grading.sitting import Sitting
from chalkgrad.marks import Marks, WrittenAnswer
from chalkgrad.notebooks.cells import Role
from chalkgrad.notebooks.choose import Submission, choose
from chalkgrad.notebooks.marked import marked_notebook
from chalkgrad.notebooks.recover import Recovery
from chalkgrad.settings import Settings


@dataclass(frozen=True)
class Marked:
    marks: Marks
    notebook: bytes


class Examiner:
    def __init__(self, assignment: Assignment, settings: Settings) -> None:
        self.assignment, self.settings = assignment, settings
        self._hidden: list[Path] = [assignment.root, assignment.source]
        self._servers = contextlib.ExitStack()
        # Started first, so that it loads numpy while pytest collects.
        self.server = self._start_server(plots=False)
        try:
            self.kit = Kit(assignment)
            self.recovery = Recovery(self.kit.released, self.kit.roots)
            files = assignment.data_files().items()
            self._data = {name: data for name, data in files if not name.startswith("selfcheck.")}
            self.server.wait_until_ready()
        except BaseException:
            self.close()
            raise

    def _start_server(self, plots: bool) -> ForkServer:
        return self._servers.enter_context(contextlib.closing(ForkServer(self.settings, self._hidden, plots)))

    @cached_property
    def _plotting_server(self) -> ForkServer:
        return self._start_server(plots=True)

    def workspace(self, modules: dict[str, bytes] | None = None) -> Workspace:
        return Workspace(self.server, (modules or {}) | self._data, self.kit.watched)

    def examine(self, submission: Submission, stamp: dict[str, str] | None = None, redraw: bool = False) -> Marked:
        """`stamp` is kept in the marked notebook's metadata."""
        choice = choose(submission, self.assignment.name, self.recovery)
        recovered = choice.recovered
        workspace = self.workspace(submission.modules)
        judge = Judge.of(self.kit, self.settings, submission.student)
        with contextlib.closing(Sitting(judge, recovered, workspace, self.workspace())) as sitting:
            exercises = tuple(sitting.mark(name) for name in self.kit.checks)
        written = tuple(
            WrittenAnswer(cell.name, float(cell.nbgrader["points"]), cell.name in recovered.answers)
            for cell in self.kit.released.having(Role.WRITTEN)
        )
        repairs = (*choice.repairs, *(f"The statement in {why}." for why in sitting.session.stopped.values()))
        marks = Marks(self.assignment.name, exercises, written, repairs, choice.attention)
        outputs = rerun(Workspace(self._plotting_server, workspace.files), recovered) if redraw else None
        return Marked(marks, marked_notebook(self.kit.released, recovered.slots, marks, stamp or {}, outputs))

    def close(self) -> None:
        self._servers.close()
