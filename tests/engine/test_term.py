"""Lateness and the term, on a course whose two assignments are already marked."""

import csv
import json
import re
import shutil
import zipfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from support import LOGISTIC, configure, gradebook_scores, hand_in, unpack_released_course, worked

from chalkgrad.course import RECEIPTS, Course
from chalkgrad.errors import CourseError
from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.gradebook.lateness import redate
from chalkgrad.gradebook.term import Term, TermStudent, Work, read_term
from chalkgrad.marks import CheckMark, ExerciseMark, Marks
from chalkgrad.pages.persistence import persistent_mistakes

AUTODIFF, STUDENT = "14_autodiff", "made_up_1"
DUE = {LOGISTIC: datetime(2020, 2, 1, tzinfo=UTC), AUTODIFF: datetime(2020, 3, 1, tzinfo=UTC)}


@pytest.fixture
def marked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    course = unpack_released_course(tmp_path)
    with open_gradebook(course) as book:
        for name, due in DUE.items():
            book.update_or_create_assignment(name, duedate=due)
            redate(book, name, dict.fromkeys(course.students(name), due))
        book.db.commit()
    return course


def make_late(course, name, student, **lateness):
    with open_gradebook(course) as book:
        redate(book, name, {student: DUE[name] + timedelta(**lateness)})
        book.db.commit()


def read_csv(path):
    return csv.DictReader(Path(path).read_text("utf-8-sig").splitlines())


def row_of(course, student=STUDENT):
    return next(each for each in read_term(Course(course.root)).students if each.id == student)


def test_free_days_go_to_the_earliest_work_and_an_extension_gives_them_back(marked, chalkgrad):
    configure(marked, "c.Chalkgrad.late_days = 3", "c.Chalkgrad.late_penalty_per_day = 0.1")
    first, second = (gradebook_scores(marked, name)[STUDENT] for name in DUE)
    make_late(marked, LOGISTIC, STUDENT, days=1, minutes=1)
    make_late(marked, AUTODIFF, STUDENT, days=3)
    row = row_of(marked)
    assert [work.mark for work in row.work.values()] == pytest.approx([first, 0.8 * second])
    assert (row.late_days, row.free_days_left) == (5, 0)
    printed = chalkgrad("extend", LOGISTIC, STUDENT.upper(), "--days", 2)
    assert "due on 2020-02-03" in printed and f"penalty {0.2 * second:g} -> 0 ({AUTODIFF}" in printed
    assert row_of(marked).total == first + second
    chalkgrad("extend", LOGISTIC, STUDENT, "--days", 0)
    assert row_of(marked).total == pytest.approx(first + 0.8 * second)


def test_a_group_has_its_longest_extension_and_each_member_their_own_free_days(marked, chalkgrad):
    configure(marked, "c.Chalkgrad.late_days = 2", "c.LateSubmissionPlugin.penalty_method = 'zero'")
    record = {"system": "Canvas", "id": "1", "prefix": "", "attempt": "", "group": "A"}
    record["members"] = [{"student": STUDENT}, {"student": "partner"}]
    (marked.folder("submitted", AUTODIFF, STUDENT) / "lms.json").write_text(json.dumps(record))
    make_late(marked, LOGISTIC, STUDENT, days=2)
    make_late(marked, AUTODIFF, STUDENT, days=1)
    full, partner = gradebook_scores(marked, AUTODIFF)[STUDENT], row_of(marked, "partner")
    assert (row_of(marked).work[AUTODIFF].mark, partner.work[AUTODIFF].mark, partner.free_days_left) == (0, full, 1)
    chalkgrad("export", AUTODIFF, "--output", "marks.csv", status=1)
    totals = {row["student"]: float(row["total"]) for row in read_csv("marks.csv")}
    assert (totals[STUDENT], totals["partner"]) == (0, full)
    chalkgrad("export", AUTODIFF, "--output", "marks.csv", "--feedback", "f.zip", status=1)
    with zipfile.ZipFile("f.zip") as packed:
        text = packed.read(f"{AUTODIFF}.ipynb").decode()
    assert "before each member's late penalty" in text and f"for {STUDENT}, whose score is 0" in text
    page = (marked.folder("feedback", AUTODIFF, STUDENT) / f"{AUTODIFF}.html").read_text()
    assert f"partner: <b>{full:g}</b>, with no penalty" in page and "<b>0</b>, after" in page
    chalkgrad("extend", AUTODIFF, "partner", "--days", 1)
    assert row_of(marked).work[AUTODIFF].mark == full > 0


def test_an_extension_before_hand_made_work_arrives(course, chalkgrad):
    configure(course, "c.LateSubmissionPlugin.penalty_method = 'zero'")
    assert "no due date" in chalkgrad("extend", LOGISTIC, "ann", "--days", 2, status=1)
    with open_gradebook(course) as book:
        book.update_or_create_assignment(LOGISTIC, duedate="2025-12-31 00:00:00 UTC")
        book.add_student("ann")
        book.add_student("BoRoe")
    assert "Did you mean ann?" in chalkgrad("extend", LOGISTIC, "BoRoe", "anne", "--days", 2, status=2)
    chalkgrad("extend", LOGISTIC, "ann", "--days", 2)
    assert gradebook_scores(course) == {}, "formgrader would show an empty submission as work to mark"
    for student in ("ann", "boroe", "cy", "di"):
        hand_in(course, LOGISTIC, student, worked())
    for name in RECEIPTS:
        (course.folder("submitted", LOGISTIC, "di") / name).unlink()
    assert "the gradebook has this student as BoRoe" in chalkgrad("grade", LOGISTIC, status=1)
    marks = {each.id: each.work[LOGISTIC].mark for each in read_term(Course(course.root)).students}
    assert marks == {"ann": 18, "BoRoe": None, "cy": 0, "di": 18}
    assert all((course.folder("autograded", LOGISTIC, "di") / name).exists() for name in RECEIPTS)
    with open_gradebook(course) as book:
        assert book.find_submission(LOGISTIC, "ann").extension == timedelta(days=2)


def test_the_term_adds_up_by_points_or_by_weights(marked, chalkgrad):
    first, second = (gradebook_scores(marked, name)[STUDENT] for name in DUE)
    with open_gradebook(marked) as book:
        points = [book.find_assignment(name).max_score for name in DUE]
    assert row_of(marked).share == pytest.approx((first + second) / sum(points))
    configure(marked, "c.Chalkgrad.weights = {'08_logistic': 1}")
    with pytest.raises(CourseError, match="lacks 14_autodiff"):
        row_of(marked)
    configure(marked, "c.Chalkgrad.weights = {'08_logistic': 1, '14_autodiff': 3}")
    shutil.rmtree(marked.folder("submitted", AUTODIFF, "made_up_0"))
    chalkgrad("export", "--output", "term.csv", status=1)
    rows = {row["student"]: row for row in read_csv("term.csv")}
    assert float(rows[STUDENT]["percent"]) == pytest.approx(25 * first / points[0] + 75 * second / points[1], abs=0.005)
    assert rows["made_up_0"][AUTODIFF] == "0" and "behind: did not hand in 14_autodiff" in rows["made_up_0"]["notes"]


def test_the_terms_report_keeps_names_as_text(marked, chalkgrad):
    with open_gradebook(marked) as book:
        book.add_student("absent", first_name="<script>", last_name="Roe")
        redate(book, LOGISTIC, {STUDENT: datetime(1970, 1, 1, tzinfo=UTC)})
        book.db.commit()
    chalkgrad("report")
    page = Path("reports/term.html").read_text()
    assert "&lt;script&gt; Roe" in page and "<script>" not in page and "1970" not in page
    assert "Did not hand in 08_logistic, 14_autodiff" in page


def test_the_terms_report_leads_to_the_work_and_shows_what_does_not_count(marked, chalkgrad):
    configure(marked, "c.Chalkgrad.lms_timezone = 'Asia/Tokyo'", "c.Chalkgrad.drop_lowest = 1")
    chalkgrad("excuse", AUTODIFF, STUDENT)
    chalkgrad("report", "--output", "elsewhere/term.html")
    page = Path("elsewhere/term.html").read_text()
    links = re.findall(r'href="([^#"]+)"', page)
    assert f"../reports/{LOGISTIC}_students/{STUDENT}.html" in links
    assert all(Path("elsewhere", each).exists() for each in links)
    assert "due 2020-02-01 09:00 JST" in page and ">excused<" in page and ">dropped<" in page


def test_a_mistake_persists_if_the_same_student_makes_it_again():
    def student(name, *faults):
        checks = [CheckMark("Works", 1, False, fault=fault) for fault in faults]
        work = {
            f"hw{n}": Work(0, "marked", marks=Marks("", (ExerciseMark("f", (check,)),)))
            for n, check in enumerate(checks)
        }
        return TermStudent(name, "", work, 0, 0)

    shape, nan = "shape", "not finite"
    (found,) = persistent_mistakes(
        Term([], [student("ann", shape, shape), student("bo", shape, nan), student("cy", nan)], [])
    )
    assert "shape" in found.text and (found.students, found.counts) == (["ann"], {"hw0": 2, "hw1": 1})


def test_excused_work_needs_no_attention(marked, chalkgrad):
    (marked.folder("submitted", AUTODIFF, STUDENT) / f"{AUTODIFF}.ipynb").write_text("")
    assert any(f"{AUTODIFF}, {STUDENT}:" in line for line in read_term(marked).attention)
    chalkgrad("excuse", AUTODIFF, STUDENT)
    assert not any(f"{AUTODIFF}, {STUDENT}:" in line for line in read_term(marked).attention)


def test_the_class_report_does_not_wait_for_the_excused(marked, chalkgrad):
    with open_gradebook(marked) as book:
        book.add_student("was_ill")
        book.add_student("was_away")
    chalkgrad("excuse", LOGISTIC, "WAS_ILL")
    chalkgrad("excuse", AUTODIFF, "was_away")
    chalkgrad("report", LOGISTIC)
    page = Path(f"reports/{LOGISTIC}.html").read_text()
    assert "was_away" in page and "was_ill" not in page
