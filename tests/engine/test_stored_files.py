"""What students have in common lies in `autograded/` once, and nobody sees less for it."""

import base64
import errno
import json
import os
import shutil

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbconvert import HTMLExporter
from support import LOGISTIC, cell, code, configure, with_cells, worked

from chalkgrad.authoring.sample import hand_in
from chalkgrad.gradebook.standing import standings
from chalkgrad.lms.feedback import _notebook
from chalkgrad.pages.answer_work import changed_answers
from chalkgrad.pages.figures import figures_apart, put_figures_back

COMMON, OWN = b"\x89PNG everyone's", b"\x89PNG one student's"


def bundle(picture):
    return {"image/png": base64.b64encode(picture).decode()}


def drawing(*pictures):
    outputs = [{"output_type": "display_data", "data": bundle(each), "metadata": {}} for each in pictures]
    return with_cells(worked(), code("plot()", outputs=outputs), after="heavy_penalty")


def stored(course, student):
    folder = course.folder("autograded", LOGISTIC, student)
    return {str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}


def shared(course, *students):
    one, other = (stored(course, each) for each in students)
    return {name: one[name].read_bytes() for name in one.keys() & other.keys() if one[name].samefile(other[name])}


@pytest.fixture
def pair(course):
    hand_in(course, LOGISTIC, "a", drawing(COMMON, OWN))
    hand_in(course, LOGISTIC, "b", drawing(COMMON))
    return course


def test_data_and_equal_figures_are_kept_once_and_shown_everywhere(pair, chalkgrad):
    chalkgrad("grade", LOGISTIC, "--feedback")
    hand_in(pair, LOGISTIC, "late", drawing(COMMON))
    chalkgrad("grade", LOGISTIC)
    for other in ("b", "late"):
        common = shared(pair, "a", other)
        assert "selfcheck.py" in common and COMMON in common.values() and OWN not in common.values()
    files = stored(pair, "a")
    assert not files["selfcheck.py"].stat().st_mode & 0o222
    assert not files["selfcheck.py"].samefile(pair.assignment(LOGISTIC).release / "selfcheck.py")

    notebook = nbformat.read(files[f"{LOGISTIC}.ipynb"], as_version=4)
    nbformat.validate(notebook)
    # formgrader's page is nbconvert's, with the folder served below it.
    page = BeautifulSoup(HTMLExporter(template_name="basic").from_notebook_node(notebook)[0], "html.parser")
    assert [files[each["src"]].read_bytes() for each in page("img")][-2:] == [COMMON, OWN]
    feedback = (pair.folder("feedback", LOGISTIC, "a") / f"{LOGISTIC}.html").read_text()
    assert all(bundle(each)["image/png"] in feedback for each in (COMMON, OWN))

    (for_canvas,) = (each for each in standings(pair, pair.assignment(LOGISTIC)) if each.student == "a")
    returned = json.dumps(_notebook(pair, pair.assignment(LOGISTIC), for_canvas, for_canvas.scores))
    assert bundle(OWN)["image/png"] in returned and "figures/" not in returned

    shutil.rmtree(pair.root / "autograded/a")
    (lost,) = (path for path in stored(pair, "b").values() if path.read_bytes() == COMMON)
    lost.unlink()
    chalkgrad("grade", LOGISTIC, "--feedback")
    assert f"{lost.name} is missing" in (pair.folder("feedback", LOGISTIC, "b") / f"{LOGISTIC}.html").read_text()


def test_a_copy_that_was_changed_is_not_passed_on(pair, chalkgrad):
    chalkgrad("grade", LOGISTIC, "--student", "a")
    changed = stored(pair, "a")["selfcheck.py"]
    right = changed.read_bytes()
    changed.unlink()
    changed.write_text("edited")
    changed.chmod(0o444)
    chalkgrad("grade", LOGISTIC, "--student", "b")
    assert stored(pair, "b")["selfcheck.py"].read_bytes() == right


@pytest.mark.parametrize("cause", ["no links", "groupshared"])
def test_each_student_gets_copies_where_files_cannot_be_shared(pair, chalkgrad, monkeypatch, cause):
    def refuse(*_):
        raise OSError(errno.EPERM, os.strerror(errno.EPERM))

    if cause == "groupshared":
        configure(pair, "c.CourseDirectory.groupshared = True")
    else:
        monkeypatch.setattr(os, "link", refuse)
    chalkgrad("grade", LOGISTIC)
    assert not shared(pair, "a", "b")
    assert COMMON in [path.read_bytes() for path in stored(pair, "b").values()]


def test_a_notebook_reads_back_as_it_was_marked(examine, tmp_path):
    whole = json.loads(examine(drawing(COMMON, OWN)).notebook)
    text = next(each for each in whole["cells"] if each["cell_type"] == "markdown")
    text["source"] = '![one](attachment:a.png) ![twin](attachment:b.png) <img src="attachment:c.png">'
    text["attachments"] = {"a.png": bundle(b"one"), "b.png": bundle(b"one"), "c.png": bundle(b"other")}
    data, files = figures_apart(json.dumps(whole).encode())
    assert sorted(files.values()) == sorted([b"one", COMMON, OWN])
    (tmp_path / "figures").mkdir()
    for name, picture in {**files, "marked.ipynb": data}.items():
        (tmp_path / name).write_bytes(picture)
    document = json.loads(data)
    assert "(attachment:a.png)" not in cell(document, text["id"])["source"]
    put_figures_back(document, tmp_path)
    assert document == whole
    assert not changed_answers(tmp_path / "marked.ipynb", json.dumps(whole).encode(), ["heavy_penalty"])
