"""What the released commits stored opens whole, with no rebuild."""

import io
import json
import zipfile
from pathlib import Path
from uuid import uuid4

import pytest
from support import ROOT, unpack_released_course

from chalkgrad.course import Course, lms_record
from chalkgrad.desk.actions import Actions
from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.marks import Marks

PROBABILITY, CALCULUS = "01_probability", "12_matrix_calculus"


def stored(course, name):
    with open_gradebook(course) as gradebook:
        notebooks = [each.notebooks[0] for each in gradebook.assignment_submissions(name)]
        grades = {
            (each.student.id, grade.name): (grade.auto_score, grade.manual_score, grade.needs_manual_grade)
            for each in notebooks
            for grade in each.grades
        }
        comments = {(each.student.id, note.name): note.comment for each in notebooks for note in each.comments}
    marks = {
        path.parts[-3]: Marks.from_dict(json.loads(path.read_bytes())["metadata"]["chalkgrad"]["marks"])
        for path in sorted(course.root.glob(f"autograded/*/{name}/{name}.ipynb"))
    }
    checks = {
        (student, exercise.name, check.description): check
        for student, own in marks.items()
        for exercise in own.exercises
        for check in exercise.checks
    }
    return grades, comments, checks, sorted(marks)


@pytest.mark.parametrize("name", ["08_logistic", "14_autodiff"])
def test_it_is_regraded_to_the_same_marks_and_comments(tmp_path, monkeypatch, chalkgrad, name):
    course = unpack_released_course(tmp_path)
    monkeypatch.chdir(tmp_path)
    grades, comments, checks, students = stored(course, name)
    assert any(check.advice for check in checks.values())

    printed = chalkgrad("grade", name, "--force", "--feedback")
    assert f"{len(students)} marked" in printed and "changed  " not in printed and "restored" not in printed
    new_grades, new_comments, new_checks, new_students = stored(course, name)
    assert (new_grades, new_comments, new_students) == (grades, comments, students)
    for key, check in checks.items():
        assert new_checks[key].passed == check.passed and new_checks[key].advice.startswith(check.advice), key
    chalkgrad("report", name)


@pytest.fixture
def desk_course(tmp_path, monkeypatch):
    """Made at a3fca03: a made-up class, collected from an LMS's zip, with marks from the desk and the sheets exported then.

    madeup2 and madeup3 were two days late, and madeup2 has an extension.
    """
    # One zip inside another, so that the many copies of a file are compressed as one.
    with zipfile.ZipFile(ROOT / "tests/engine/desk_course.zip") as outer:
        zipfile.ZipFile(io.BytesIO(outer.read("course.zip"))).extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    return Course(tmp_path)


def desk(course, action, **body):
    place = {"assignment": PROBABILITY, "question": "base_rate", "tab": "tab", "marker": "someone"}
    return Actions(course).do(action, place | body, "someone")


def hand_marks(course):
    board = desk(course, "board", names=True)
    texts = {item["id"]: item["text"] for item in board["rubric"]}
    answers = [desk(course, "look", answer=row["id"], names=True) for row in board["answers"]]
    return {
        each["name"].split()[0]: (each["score"], [texts[key] for key in each["applied"]], each["comment"])
        for each in answers
    }


def test_the_desks_marks_lateness_and_sheets_survive_a_regrade(desk_course, chalkgrad):
    marks = hand_marks(desk_course)
    assert {name: mark[0] for name, mark in marks.items()} == {"madeup1": 1, "madeup2": 0.75, "madeup3": None}
    assert "Names no assumption." in marks["madeup2"][1] and marks["madeup2"][2].startswith("A comment for madeup2")
    assert lms_record(desk_course.folder("submitted", PROBABILITY, "madeup1"))["system"] == "Blackboard"
    for name, students in ((PROBABILITY, 3), (CALCULUS, 1)):
        before = stored(desk_course, name)[:2]
        printed = chalkgrad("grade", name, "--force", "--feedback", "--jobs", 1)
        assert f"{students} marked" in printed and "changed  " not in printed and "restored" not in printed
        assert stored(desk_course, name)[:2] == before
        # Some written answers still wait.
        chalkgrad("export", name, "--output", "now.csv", status=1)
        assert Path("now.csv").read_bytes() == Path(f"exported-{name}.csv").read_bytes()
        chalkgrad("report", name)
    chalkgrad("report")
    assert hand_marks(desk_course) == marks

    board = desk(desk_course, "board", names=True)
    waiting = desk(desk_course, "open", answer=next(row["id"] for row in board["answers"] if "madeup3" in row["name"]))
    applied = [board["rubric"][0]["id"]]
    desk(desk_course, "save", id=uuid4().hex, answer=waiting["id"], version=waiting["version"], applied=applied)
    assert hand_marks(desk_course)["madeup3"][0] == 1


def test_upgrade_brings_it_forward_and_old_notebooks_are_still_marked(desk_course, chalkgrad):
    marks = hand_marks(desk_course)
    assert f"{PROBABILITY}: upgraded" in chalkgrad("upgrade", PROBABILITY)
    chalkgrad("build", PROBABILITY, "--check")
    assert "3 marked" in chalkgrad("grade", PROBABILITY, "--force", "--jobs", 1)
    checks = stored(desk_course, PROBABILITY)[2]
    old = json.loads(Path(f"submitted/madeup1/{PROBABILITY}/{PROBABILITY}.ipynb").read_bytes())
    answered = {cell["id"] for cell in old["cells"]}
    assert {check.passed for (who, name, _), check in checks.items() if who == "madeup1" and name in answered} == {True}
    assert {name: each[::2] for name, each in hand_marks(desk_course).items()} == {
        name: each[::2] for name, each in marks.items()
    }
