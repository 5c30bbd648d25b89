"""What stands behind the fixtures when an author runs `pytest autograder/`."""

import contextlib
from pathlib import Path
from typing import Any

import pytest

from chalkgrad.course import Course
from chalkgrad.errors import ChalkgradError
from chalkgrad.grading.examiner import Examiner
from chalkgrad.grading.judge import Judge
from chalkgrad.grading.kit import Kit
from chalkgrad.grading.proxy import Call, changed_argument
from chalkgrad.grading.session import Session
from chalkgrad.notebooks.choose import Submission, assignment_of, choose


class Standalone:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._student: str = config.getoption("--student")
        self._kits: dict[Path, tuple[Course, Kit]] = {}
        self._session: Session | None = None
        self._calls: list[Call] = []
        self._resources = contextlib.ExitStack()

    def select(self, items: list[pytest.Item]) -> list[pytest.Item]:
        """Load the notebook, and keep only its own assignment's checks."""
        checks = [item for item in items if item.get_closest_marker("exercise")]
        if not checks:
            return checks
        path = self._config.invocation_params.dir / self._config.getoption("--notebook")
        try:
            course = Course.around(checks[0].path.parent)
            submission = Submission.from_file(self._student, path, course.settings.size_limit_mb)
            assignment = assignment_of(submission, course)
            examiner = self._resources.enter_context(contextlib.closing(Examiner(assignment, course.settings)))
            program = choose(submission, assignment.name, examiner.recovery).recovered.program
        except ChalkgradError as error:
            raise pytest.UsageError(str(error)) from None
        self._session = self._resources.enter_context(contextlib.closing(Session(examiner.workspace(), program)))
        return [item for item in checks if item.path.parent.name == assignment.name]

    def fixtures(self, item: pytest.Function) -> dict[str, Any]:
        folder = item.path.parent
        try:
            if folder not in self._kits:
                course = Course.around(folder)
                self._kits[folder] = course, Kit(course.assignment(folder.name))
        except ChalkgradError as error:
            pytest.fail(str(error), pytrace=False)
        course, kit = self._kits[folder]
        if self._session:
            self._session.start_check()
        (check,) = [
            check
            for checks in kit.checks.values()
            for check in checks
            if (check.item.path.name, check.item.name) == (item.path.name, item.name)
        ]
        self._calls = []
        judge = Judge.of(kit, course.settings, self._student)
        return judge.fixtures(check, (self._session or kit.reference).ask, self._calls)

    def changed_argument(self) -> str:
        return changed_argument(self._calls)

    def close(self) -> None:
        self._resources.close()
