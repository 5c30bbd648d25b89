"""An assignment's hidden graders, collected once by pytest and then run any number of times."""

import contextlib
import inspect
import io
import os
import sys
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from chalkgrad.checks.one_line import ShortAnswer
from chalkgrad.errors import CourseError
from chalkgrad.files import digest
from chalkgrad.marking import fixtures
from chalkgrad.marking.fixtures import FIXTURES
from chalkgrad.marks import shared_out

_OPTIONS = ["--collect-only", "--noconftest", "--assert=plain", "--import-mode=importlib", "--capture=no"]
# The last of these would collect garbage ten times over, which takes longer than all the rest.
_UNWANTED = ("cacheprovider", "faulthandler", "threadexception", "unraisableexception")
_PLUGINS = ["--disable-plugin-autoload", *(word for name in _UNWANTED for word in ("-p", f"no:{name}"))]


@dataclass(frozen=True, eq=False)
class Check:
    exercise: str
    points: float
    description: str
    item: pytest.Function
    weight: float = 0
    """The points that the grader gives it, before they are scaled to what the notebook says."""

    @property
    def short_answer(self) -> ShortAnswer | None:
        return getattr(self.item.function, "short_answer", None)

    @property
    def has_random_inputs(self) -> bool:
        return "rng" in self.item.fixturenames

    @cached_property
    def _plain_parameters(self) -> dict[str, Any] | None:
        """The test's parameters, if it needs nothing else but our fixtures. pytest's set-up would double its time."""
        item, needs = self.item, self.item._fixtureinfo
        parameters = dict(item.callspec.params) if hasattr(item, "callspec") else {}
        plain = {"student", "reference", "rng", "get_direct_param_fixture_func"}
        functions = [each[-1].func for each in needs.name2fixturedefs.values()]
        is_plain = all(each.__name__ in plain and each.__module__ != item.module.__name__ for each in functions)
        # `request` is there for our fixtures' sake.
        is_plain &= set(needs.argnames) == set(item.fixturenames) - {"request"} == needs.name2fixturedefs.keys()
        return parameters if is_plain and item.cls is None and not inspect.iscoroutinefunction(item.obj) else None

    def run(self, **values: Any) -> None:
        """Run the test with pytest's fixtures, but without its reports: their tracebacks cost more than the marking.

        pytest has no public way to run an item twice. These are the calls that its own runner makes.
        """
        item = self.item
        if (parameters := self._plain_parameters) is not None:
            item.obj(
                **{name: values[name] for name in item._fixtureinfo.argnames if name not in parameters}, **parameters
            )
            return
        item.stash[FIXTURES] = values
        item._initrequest()
        try:
            item.session._setupstate.setup(item)
            item.runtest()
        finally:
            item.session._setupstate.teardown_exact(None)


def scaled(checks: list[Check], points: float | None) -> list[Check]:
    """The checks in proportion, so that they add up to `points` in hundredths."""
    if points is None or points == sum(check.weight for check in checks):
        return checks
    shares = shared_out(points, [check.weight for check in checks])
    return [replace(check, points=share) for check, share in zip(checks, shares, strict=True)]


def seeded(*parts: str) -> np.random.Generator:
    return np.random.default_rng(int(digest(*parts), 16))


def declared(checks: list[Check], table: str) -> dict[str, list[str]]:
    """A table by exercise, such as RULED_OUT, from the top of the graders' files."""
    return {name: list(entry) for check in checks for name, entry in getattr(check.item.module, table, {}).items()}


class _Collector:
    def __init__(self) -> None:
        self.items: list[pytest.Function] = []
        self.errors: list[str] = []

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self.errors.append(f"{report.nodeid}: {report.longreprtext.strip().splitlines()[-1].removeprefix('E   ')}")

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.items = [item for item in session.items if isinstance(item, pytest.Function)]


def collect(folder: Path) -> list[Check]:
    if not folder.is_dir():
        raise CourseError(f"The graders in autograder/{folder.name} do not load: there is no such folder")
    collector = _Collector()
    where = [".", "--rootdir", ".", "-c", os.devnull, "-o", "addopts="]
    known, writes_bytecode = set(sys.modules), sys.dont_write_bytecode
    # Bytecode is checked by size and whole seconds, which can miss a quick edit.
    sys.dont_write_bytecode = True
    try:
        # In an argument, pytest would take the brackets of a folder such as `ML [2026]` for a test's parameters.
        quiet = io.StringIO()
        with contextlib.chdir(folder), contextlib.redirect_stdout(quiet), contextlib.redirect_stderr(quiet):
            pytest.main([*where, *_OPTIONS, *_PLUGINS], plugins=[collector, fixtures])
    finally:
        sys.dont_write_bytecode = writes_bytecode
    # pytest would reuse these modules for another folder's files of the same name.
    for name in set(sys.modules) - known:
        if name.startswith("test_"):
            del sys.modules[name]
    if collector.errors or not collector.items:
        problem = "; ".join(collector.errors) or "no test_*.py there has a test"
        raise CourseError(f"The graders in autograder/{folder.name} do not load: {problem}")
    cases = Counter(item.nodeid.partition("[")[0] for item in collector.items)
    return [_as_check(item, cases[item.nodeid.partition("[")[0]] > 1) for item in collector.items]


def _as_check(item: pytest.Function, has_other_cases: bool) -> Check:
    marker = item.get_closest_marker("exercise")
    points = marker.kwargs.get("points") if marker and len(marker.args) == 1 else None
    if not (marker and isinstance(points, (int, float)) and 0 <= points < float("inf")):
        raise CourseError(f'{item.nodeid} needs @pytest.mark.exercise("name", points=N), with N at least 0.')
    description = " ".join((inspect.getdoc(item.function) or "").split("\n\n")[0].split()).removesuffix(".")
    if not description:
        raise CourseError(f"{item.nodeid} needs a docstring: it is what the student reads.")
    if any(item.get_closest_marker(name) for name in ("skip", "skipif", "xfail")):
        raise CourseError(f"{item.nodeid} is marked to be skipped or to fail, so its points cannot be earned.")
    case = f" ({item.callspec.id})" if has_other_cases else ""
    return Check(marker.args[0], float(points), description + case, item, float(points))
