import contextlib
import functools
import shutil
import sys
from dataclasses import replace

import pytest
from every_kind import write_quiz
from support import LOGISTIC, ROOT, as_bytes, fixed_course

from chalkgrad import cli
from chalkgrad.authoring.init import copy_course
from chalkgrad.course import Course
from chalkgrad.kinds.graded import GradedMarker
from chalkgrad.kinds.job import Job
from chalkgrad.notebooks.submission import Submission


@pytest.fixture(scope="session")
def markers():
    """One marker for each assignment and settings, shared because starting one takes a second."""
    with contextlib.ExitStack() as stack:

        @functools.cache
        def marker(name, /, **changes):
            course = fixed_course(name)
            started = GradedMarker(course.assignment(name), replace(course.settings, **changes))
            return stack.enter_context(contextlib.closing(started))

        yield marker


@pytest.fixture(scope="session")
def examine(markers):
    def run(notebook, name=LOGISTIC, student="s", files=None, rerun=False, **settings):
        submission = Submission(student, files or {f"{name}.ipynb": as_bytes(notebook)})
        return markers(name, **settings).run(Job(submission, rerun=rerun))

    return run


@pytest.fixture(scope="session")
def mark(examine):
    return lambda *args, **kwargs: examine(*args, **kwargs).marks


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    root = shutil.copytree(fixed_course().root, tmp_path_factory.mktemp("template"), dirs_exist_ok=True)
    return copy_course(root, [LOGISTIC]).root


@pytest.fixture
def course(template, tmp_path, monkeypatch):
    """A fresh course with 08_logistic, as the working directory."""
    shutil.copytree(template, tmp_path / "course")
    monkeypatch.chdir(tmp_path / "course")
    return Course(tmp_path / "course")


@pytest.fixture(scope="session")
def built_quiz(tmp_path_factory):
    root = tmp_path_factory.mktemp("quiz")
    shutil.copy(ROOT / "nbgrader_config.py", root)
    write_quiz(root)
    with contextlib.chdir(root):
        cli.author.build()
    return root


@pytest.fixture
def quiz(built_quiz, tmp_path, monkeypatch):
    """A fresh course with the assignment of `every_kind`, as the working directory."""
    monkeypatch.chdir(shutil.copytree(built_quiz, tmp_path / "course"))
    return Course(tmp_path / "course")


@pytest.fixture
def chalkgrad(monkeypatch, capfd):
    """Runs the command line in this process, checks its exit status, and returns what it printed."""

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["chalkgrad", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        printed = "".join(capfd.readouterr())
        assert stop.value.code == status, printed
        return printed

    return run
