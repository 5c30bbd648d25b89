import io
import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import LOGISTIC, ROOT, as_bytes, mistake, worked

from chalkgrad.authoring.sample import hand_in
from chalkgrad.settings import Chalkgrad


def test_help_imports_neither_numpy_nor_nbgrader():
    command = [sys.executable, "-X", "importtime", "-m", "chalkgrad", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and imported.isdisjoint({"numpy", "nbgrader", "nbformat", "pytest"})


@pytest.mark.parametrize(
    ("call", "status", "message"),
    [
        ("frobnicate", 2, "No such command"),
        ("grade", 2, "Missing argument"),
        ("grade 99_nothing", 2, "This course has: 08_logistic"),
        ("grade 08_logistic", 1, "Nothing has been handed in"),
        ("grade 08_logistic --student nobody", 2, "has no folder"),
        ("grade 08_logistic --jobs 0", 2, "--jobs"),
        ("audit 99_nothing", 2, "no assignment"),
        ("mark missing.ipynb", 2, "no file"),
        ("mark gradebook.db", 1, "not a notebook"),
        ("init other 99_nothing", 2, "no assignment"),
        ("init source", 2, "neither empty nor a course"),
        ("demo .", 2, "not empty"),
        ("new ../up", 2, "cannot name an assignment"),
        ("new 08_logistic", 2, "already"),
        ("report 08_logistic", 1, "Nothing has been handed in"),
        ("export 08_logistic --into a.csv --output a.csv", 2, "original is kept"),
        ("gradescope 08_logistic --output nbgrader_config.py/folder.zip", 1, "File exists"),
    ],
)
def test_a_wrong_call_gets_one_clear_message(course, chalkgrad, call, status, message):
    printed = chalkgrad(*call.split(), status=status)
    assert message in printed and "Traceback" not in printed


def test_outside_a_course_only_mark_works(chalkgrad, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "chalkgrad init" in chalkgrad("grade", LOGISTIC, status=2)
    Path("mine").write_bytes(as_bytes(worked(sigmoid=mistake("ratio_of_exponentials").source)))
    assert json.loads(chalkgrad("mark", "mine", "--json"))["earned"] == 17.5
    diagnosis = (ROOT / "README.md").read_text().split("```text\n")[1].split("```")[0]
    assert " ".join(diagnosis.split()) in " ".join(chalkgrad("mark", "mine").split())


def test_the_master_notebook_gets_full_marks_and_no_repairs(course, chalkgrad):
    marks = json.loads(chalkgrad("mark", "source/08_logistic/08_logistic.ipynb", "--json"))
    assert (marks["earned"], marks["repairs"]) == (18, [])


def test_letters_that_the_terminal_lacks_are_escaped(course, chalkgrad, monkeypatch):
    hand_in(course, LOGISTIC, "李", worked())
    monkeypatch.setattr(sys, "stdout", terminal := io.TextIOWrapper(io.BytesIO(), "latin-1", write_through=True))
    chalkgrad("grade", LOGISTIC, "--jobs=1")
    assert rb"\u674e" in terminal.buffer.getvalue()


def test_an_empty_course_takes_assignments_of_ones_own(chalkgrad, tmp_path, monkeypatch):
    folder = tmp_path / "own"
    assert "name none" in chalkgrad("init", folder, LOGISTIC, "--empty", status=2) and not folder.exists()
    assert "chalkgrad new NAME" in chalkgrad("init", folder, "--empty")
    monkeypatch.chdir(folder)
    chalkgrad("new", "first")
    assert [path.name for path in folder.glob("release/*")] == ["first"]


def test_init_adds_assignments_and_overwrites_nothing(course, chalkgrad):
    graders = course.root / "autograder/08_logistic/test_logistic.py"
    graders.write_text(mine := graders.read_text() + "# mine\n")
    chalkgrad("init", ".", "02_mle", LOGISTIC)
    assert course.names() == ["02_mle", LOGISTIC]
    assert graders.read_text() == mine


def test_every_setting_is_documented():
    page = (ROOT / "docs/reference.md").read_text()
    assert [name for name in Chalkgrad.class_trait_names(config=True) if f"`{name}`" not in page] == []
