"""The `student`, `reference` and `rng` fixtures, the `exercise` mark and `--notebook`. Public.

Under plain `pytest autograder/` the student is the reference solution, or the notebook that `--notebook` names.
pytest loads this module in every run, so the engine is imported only when a fixture is asked for.
"""

import glob
import os
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from chalkgrad.marking import fixtures
from chalkgrad.marking.fixtures import FIXTURES, SUPPLIER, reference, rng, student

__all__ = ["reference", "rng", "student"]

_STANDALONE = pytest.StashKey[Any]()


def pytest_load_initial_conftests(parser: pytest.Parser, args: list[str]) -> None:
    """Other projects have options of these names, so ours exist only where the run reaches into a course."""
    places = [Path(os.path.abspath(each.partition("::")[0])) for each in (".", *args) if not each.startswith("-")]
    if not any(_is_course(folder) for place in places for folder in (place, *place.parents)):
        return
    group = parser.getgroup("chalkgrad")
    group.addoption(
        "--notebook",
        dest="chalkgrad_notebook",
        metavar="PATH",
        help="Run the graders on this notebook.",
    )
    group.addoption(
        "--student", dest="chalkgrad_student", metavar="ID", help="Use the inputs that this student is shown."
    )


def _is_course(folder: Path) -> bool:
    return os.path.isfile(folder / "nbgrader_config.py") and bool(glob.glob("autograder/*/test_*.py", root_dir=folder))


def pytest_configure(config: pytest.Config) -> None:
    fixtures.pytest_configure(config)
    config.stash[SUPPLIER] = lambda item: _standalone(config).fixtures(item)


def _standalone(config: pytest.Config) -> Any:
    if _STANDALONE not in config.stash:
        from chalkgrad.marking.standalone import Standalone

        config.stash[_STANDALONE] = Standalone(config)
    return config.stash[_STANDALONE]


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    fixtures.pytest_collection_modifyitems(items)
    if config.getoption("chalkgrad_notebook", None):
        items[:] = _standalone(config).select(items)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    yield
    if FIXTURES in item.stash and (problem := _standalone(item.config).changed_argument()):
        pytest.fail(problem, pytrace=False)
