"""What stands behind the fixtures when an author runs `pytest autograder/`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from chalkgrad.core.call import changed_argument
from chalkgrad.course import Course
from chalkgrad.errors import ChalkgradError
from chalkgrad.marking.checker import Checker
from chalkgrad.marking.marker import Marker
from chalkgrad.marking.scheme import MarkScheme
from chalkgrad.notebooks.choose import assignment_of, choose
from chalkgrad.notebooks.submission import Submission
from chalkgrad.recording import RECORDING, Recording
from chalkgrad.running.forked import ForkedRunner
from chalkgrad.running.limits import Budget


class Standalone:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._student: str | None = config.getoption("chalkgrad_student", None)
        self._schemes: dict[Path, tuple[Course, MarkScheme]] = {}
        self._runner: ForkedRunner | None = None
        self._recording = Recording()

    def select(self, items: list[pytest.Item]) -> list[pytest.Item]:
        """Load the notebook, and keep only its own assignment's checks."""
        checks = [item for item in items if item.get_closest_marker("exercise")]
        if not checks:
            return checks
        path = self._config.invocation_params.dir / self._config.getoption("chalkgrad_notebook")
        try:
            course = Course.around(checks[0].path.parent)
            submission = Submission.from_file(self._student or "", path, course.settings.size_limit_mb)
            assignment = assignment_of(submission, course)
            marker = Marker(assignment, course.settings)
            self._config.add_cleanup(marker.close)
            choice = choose(submission, assignment.name, marker.recovery)
        except ChalkgradError as error:
            raise pytest.UsageError(str(error)) from None
        self._program = choice.recovered.program
        self._runner = ForkedRunner(replace(marker.workspace(submission, choice.name), budget=Budget()), self._program)
        self._config.add_cleanup(self._runner.close)
        return [item for item in checks if item.path.parent.name == assignment.name]

    def fixtures(self, item: pytest.Function) -> dict[str, Any]:
        folder = item.path.parent
        try:
            if folder not in self._schemes:
                course = Course.around(folder)
                self._schemes[folder] = course, MarkScheme(course.assignment(folder.name))
        except ChalkgradError as error:
            pytest.fail(str(error), pytrace=False)
        course, scheme = self._schemes[folder]
        (check,) = [
            check
            for checks in scheme.checks.values()
            for check in checks
            if (check.item.path.name, check.item.name) == (item.path.name, item.name)
        ]
        if self._runner:
            self._runner.go_to(self._program.at_check(check.exercise))
            self._runner.start_check()
        checker = Checker.of(scheme, course.settings, self._student)
        self._recording = Recording(atol=checker.atol_for(check))
        RECORDING.set(self._recording)
        item.addfinalizer(lambda: RECORDING.set(None))
        return checker.fixtures(check, (self._runner or scheme.reference).ask, self._recording)

    def changed_argument(self) -> str:
        return next((changed_argument(call.changed).text for call in self._recording.calls if call.changed), "")
