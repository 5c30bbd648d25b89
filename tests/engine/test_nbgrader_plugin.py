"""What nbgrader's commands and formgrader's buttons do in a course that has our exporters."""

import json
import subprocess
import sys

import pytest
from every_kind import MASTER, RELEASE, SCRIPT
from support import ROOT, as_bytes, code, edit, gradebook_scores, nbgrader, worked

from chalkgrad.authoring.sample import hand_in

pytestmark = pytest.mark.end_to_end

# What the Generate button calls, with the config loaded as formgrader loads it.
BUTTON = """
from nbgrader.apps import NbGraderAPI
from nbgrader.apps.baseapp import NbGrader
app = NbGrader()
app.load_config_file()
result = NbGraderAPI(config=app.config).generate_assignment("quiz")
assert result["success"], result
"""


@pytest.fixture(autouse=True)
def installed_config(monkeypatch):
    """An editable install keeps the copy of etc/ that it was made with."""
    monkeypatch.setenv("JUPYTER_CONFIG_PATH", str(ROOT / "etc"))


def test_the_generate_button_writes_what_build_writes(quiz, chalkgrad):
    assert "GenerateAssignment" not in (quiz.root / "nbgrader_config.py").read_text()
    built = RELEASE.read_bytes()
    RELEASE.unlink()
    subprocess.run([sys.executable, "-c", BUTTON], check=True)
    assert RELEASE.read_bytes() == built and b"Replace the dots" in built
    chalkgrad("build", "--check")


def test_a_build_that_fails_keeps_the_release_and_says_why(quiz):
    built, master = RELEASE.read_bytes(), MASTER.read_bytes()
    edit(SCRIPT, "return np.mean(x**2)", "return np.mean(x**2")
    done = nbgrader(quiz.root, "generate_assignment", "quiz", "--force")
    assert done.returncode and "chalkgrad: quiz:" in done.stderr
    assert (RELEASE.read_bytes(), MASTER.read_bytes()) == (built, master)


def test_autograde_keeps_an_ordinary_assignment_in_the_sandbox(course):
    def graded(name, source, **flags):
        metadata = {"grade": False, "solution": False, "locked": False, "schema_version": 3, "grade_id": name, **flags}
        return code(source, id=name, metadata={"nbgrader": metadata})

    solution = "def double(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
    cells = [graded("double", solution, solution=True), graded("test", "assert double(3) == 6", grade=True, points=2)]
    master = course.root / "source/ps1/ps1.ipynb"
    master.parent.mkdir()
    metadata = {"kernelspec": worked()["metadata"]["kernelspec"]}
    master.write_bytes(as_bytes({**worked(), "cells": cells, "metadata": metadata}))
    assert nbgrader(course.root, "generate_assignment", "ps1").returncode == 0
    notebook = json.loads((course.root / "release/ps1/ps1.ipynb").read_text())
    writes = f"open({str(course.root / 'escaped')!r}, 'w')\n"
    for student, first in {"honest": "", "writer": writes}.items():
        notebook["cells"][0]["source"] = f"{first}def double(x): return x + x"
        hand_in(course, "ps1", student, notebook)
    hand_in(course, "gone", "writer", notebook)

    done = nbgrader(course.root, "autograde", "*")
    assert done.returncode == 1 and "source/ has no such assignment" in done.stderr
    assert gradebook_scores(course, "ps1") == {"honest": 2, "writer": 0}
    assert not (course.root / "escaped").exists()
