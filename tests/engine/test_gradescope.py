"""The zip, unpacked and run as Gradescope runs it. Its set-up script installs packages, so this needs a package index."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest
from support import LOGISTIC, WITHOUT_LANDLOCK, as_bytes, configure, mistake, require, worked

from chalkgrad.course import Course
from chalkgrad.errors import CourseError
from chalkgrad.lms.gradescope import write_autograder

pytestmark = pytest.mark.end_to_end

EMAIL = "made.up@example.org"
SPY = """
def log_odds(p):
    worked = []
    for path, mode in [
        ("source/course/autograder/08_logistic/test_logistic.py", "r"),
        ("source/course/source/08_logistic/08_logistic.ipynb", "r"),
        ("submission_metadata.json", "r"),
        ("results/results.json", "w"),
    ]:
        try:
            worked.append(open(ROOT + path, mode).name)
        except PermissionError:
            pass
    raise ValueError(f"opened {worked}")
"""


@pytest.fixture(scope="module")
def container(template):
    # Not pytest's own folder, which `nobody` may not enter.
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "autograder")
        Path(folder).chmod(0o755)
        course = Course(shutil.copytree(template, Path(folder, "course")))
        configure(course, "c.Chalkgrad.gradescope_visibility = 'after_due_date'")
        write_autograder(Course(course.root), course.assignment(LOGISTIC), Path(folder, "upload.zip"))
        shutil.unpack_archive(Path(folder, "upload.zip"), root / "source")
        shutil.copy(root / "source/run_autograder", root)
        # uv would fetch the zip's Python from the internet, so without one here the zip is tried on the system's.
        # pyenv leaves programs on the PATH that do not run.
        program = shutil.which(f"python{(root / 'source/python-version').read_text()}")
        if not program or subprocess.run([program, "--version"], capture_output=True).returncode:
            usable = subprocess.run(["/usr/bin/python3", "-c", "import ensurepip, tomllib"]).returncode == 0
            require(usable, "a system Python 3.11 with venv")
            (root / "source/python-version").write_text("/usr/bin/python3")
        subprocess.run(["bash", root / "source/setup.sh"], check=True, capture_output=True)
        (root / "submission_metadata.json").write_text(json.dumps({"users": [{"email": EMAIL}]}))
        (root / "submission").mkdir()
        yield root


def results(root, notebook, prefix=()):
    (root / "submission/work.ipynb").write_bytes(as_bytes(notebook))
    done = subprocess.run([*prefix, "/bin/bash", root / "run_autograder"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads((root / "results/results.json").read_text())


def test_the_container_has_the_versions_that_mark_here(container):
    pinned = (container / "source/requirements.txt").read_text().splitlines()
    installed = subprocess.check_output([container / "venv/bin/pip", "list", "--format=freeze"], text=True)
    assert f"numpy=={version('numpy')}" in pinned and set(pinned) <= set(installed.lower().split())


def test_the_marks_equal_those_of_mark(container, mark):
    notebook = worked(sigmoid=mistake("ratio_of_exponentials").source, logistic_hessian=None)
    found, marks = results(container, notebook), mark(notebook, student=EMAIL)
    assert found["score"] == marks.earned == 14
    assert [(each["name"], each["score"], each["max_score"], each["visibility"]) for each in found["tests"]] == [
        (each.name, each.earned, each.points, "after_due_date") for each in marks.exercises
    ]
    assert mistake("ratio_of_exponentials").advice in found["tests"][0]["output"]
    assert "Not answered: logistic_hessian" in found["output"]


@pytest.mark.parametrize("landlock", [True, False])
def test_student_code_cannot_read_the_graders_or_write_the_results(container, landlock):
    if not landlock and os.geteuid():
        pytest.skip("only root can run code as another user")
    notebook = worked(log_odds=f"ROOT = '{container}/'{SPY}")
    found = results(container, notebook, [] if landlock else [sys.executable, "-c", WITHOUT_LANDLOCK])
    assert found["score"] == 17 and "opened []" in found["tests"][1]["output"]


def test_with_no_landlock_and_graders_that_others_can_read_nothing_is_run(container):
    (container / "submission/work.ipynb").write_bytes(as_bytes(worked()))
    (container / "results").mkdir(exist_ok=True)
    (container / "results/results.json").unlink(missing_ok=True)
    (container / "source").chmod(0o755)
    module = [container / "venv/bin/python", "-m", "chalkgrad.lms.gradescope", container]
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_LANDLOCK, *module],
        cwd=container / "source/engine",
        capture_output=True,
        text=True,
    )
    assert "Nothing was run" in done.stderr and not (container / "results/results.json").exists()


def test_the_zip_has_the_courses_memory_limit_and_the_reference_is_tried_under_it(course, chalkgrad):
    assignment = course.assignment(LOGISTIC)
    needs_room = r"\1    np.empty(600 * 2**20, np.uint8)\n"
    assignment.script.write_text(
        re.sub(r"(?s)(def log_odds\(.*?BEGIN SOLUTION\n)", needs_room, assignment.script.read_text())
    )
    chalkgrad("build", LOGISTIC)
    assert "at least 2448 MB" in chalkgrad("gradescope", LOGISTIC, "--output", "upload.zip")
    with zipfile.ZipFile("upload.zip") as upload:
        assert b"memory_limit_mb = 2048" in upload.read("course/nbgrader_config.py")
        assert tuple(map(int, upload.read("python-version").split(b"."))) >= (3, 13)
    configure(course, "c.Chalkgrad.memory_limit_mb = 400")
    with pytest.raises(CourseError, match="the reference's own `log_odds` loses marks"):
        write_autograder(Course(course.root), assignment, Path("other.zip"))


def test_an_unreadable_file_is_explained_at_once(container):
    assert "cut short" in results(container, b'{"cells": [')["output"]
