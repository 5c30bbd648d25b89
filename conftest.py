"""The graders of an assignment that needs an optional package: slow where it is installed, and left out where it is not.

Under CI they cannot go missing unnoticed, since that assignment's file in tests/course/ then fails.
"""

import functools
from pathlib import Path

import pytest


@functools.cache
def optional_graders():
    """Each such folder, and what it lacks. The import is late, since tests/conftest.py sets numpy's threads first."""
    from chalkgrad.authoring.needs import unmet_need
    from chalkgrad.course import Course

    return {each.graders: unmet_need(each) for each in Course(Path(__file__).parent).assignments() if each.packages}


def pytest_ignore_collect(collection_path):
    return bool(optional_graders().get(collection_path)) or None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent in optional_graders():
            item.add_marker(pytest.mark.end_to_end)


def pytest_terminal_summary(terminalreporter):
    for line in filter(None, optional_graders().values()):
        terminalreporter.write_line(line)
