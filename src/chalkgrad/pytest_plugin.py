"""The `student`, `reference` and `rng` fixtures, the `exercise` mark and `--notebook`. Public.

Under plain `pytest autograder/` the student is the reference solution, or the notebook that `--notebook` names.
pytest loads this module in every run, so the engine is imported only when a fixture is asked for.
"""

from collections.abc import Generator
from typing import Any

import pytest

FIXTURES = pytest.StashKey[dict[str, Any]]()
_STANDALONE = pytest.StashKey[Any]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("chalkgrad")
    group.addoption("--notebook", metavar="PATH", help="Run the graders on this notebook, not on the reference.")
    group.addoption("--student", metavar="ID", default="", help="Use the inputs that this student gets.")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "exercise(name, points): a hidden check of that exercise")


def _standalone(config: pytest.Config) -> Any:
    if _STANDALONE not in config.stash:
        from chalkgrad.grading.standalone import Standalone

        config.stash[_STANDALONE] = Standalone(config)
        config.add_cleanup(config.stash[_STANDALONE].close)
    return config.stash[_STANDALONE]


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if config.getoption("--notebook"):
        items[:] = _standalone(config).select(items)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    yield
    if FIXTURES in item.stash and (problem := _standalone(item.config).changed_argument()):
        pytest.fail(problem, pytrace=False)


def _fixture(request: pytest.FixtureRequest, name: str) -> Any:
    if FIXTURES not in request.node.stash:
        request.node.stash[FIXTURES] = _standalone(request.config).fixtures(request.node)
    return request.node.stash[FIXTURES][name]


@pytest.fixture
def student(request: pytest.FixtureRequest) -> Any:
    """`student.name(...)` calls an answer; `student.run(scenario, ...)` runs a scenario beside the answers."""
    return _fixture(request, "student")


@pytest.fixture
def reference(request: pytest.FixtureRequest) -> Any:
    """The reference solution, called in the same way as `student`."""
    return _fixture(request, "reference")


@pytest.fixture
def rng(request: pytest.FixtureRequest) -> Any:
    """A numpy generator, seeded by the course, the student and the check."""
    return _fixture(request, "rng")
