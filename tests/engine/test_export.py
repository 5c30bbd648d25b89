import csv
import json
import re
import shutil
import zipfile
from pathlib import Path

import nbformat
import openpyxl
import pytest
from lms_support import snapshot
from nbgrader.api import Gradebook
from support import LOGISTIC, as_bytes, cell, configure, worked, write_zip

from chalkgrad.authoring.sample import hand_in
from chalkgrad.batch.grade import Options, grade_class
from chalkgrad.course import Course
from chalkgrad.files import write_files
from chalkgrad.gradebook.database import open_gradebook, register
from chalkgrad.gradebook.term import read_term
from chalkgrad.lms.collect import collect_archive

NAMES = {
    "Canvas": "{name}_{id}_9{id}_work.ipynb",
    "Moodle": "{name}_{id}_assignsubmission_file_/work.ipynb",
    "Blackboard": "HW 8_{name}_attempt_2026-03-01-09-00-00_work.ipynb",
    "Brightspace": "{id}-77 - {full_name} - Mar 1, 2026 900 AM/work.ipynb",
}
# Ann has 20 of 22 with her written answers marked, Bo has 17, Cy's file is unreadable, and Di handed nothing in.
SHEETS = {
    "Canvas": (
        "Student,ID,SIS User ID,SIS Login ID,Section,Quiz 1 (7),08 Logistic (8),Current Score\n"
        "    Points Possible,,,,,10.00,44.00,(read only)\n"
        '"Example, Ann",101,007,ann,A,9.5,{ann},95\n'
        '"Sample, Bö",102,008,bo,A,EX,{bo},\n'
        '"Sample, Cy",103,009,cy,A,"3",,30\n'
        '"Sample, Di",104,010,di,A,,5,\n'
    ),
    "Moodle": (
        "Identifier,Full name,Status,Grade,Maximum Grade,Grade can be changed,Last modified (grade)\n"
        'Participant 101,Ann Example,"Submitted, on time",{ann},44.00,Yes,-\n'
        "Participant 102,Bö Sample,Submitted,{bo},44.00,Yes,-\n"
        "Participant 103,Cy Sample,Submitted,,44.00,Yes,-\n"
        "Participant 104,Di Sample,No submission,5,44.00,Yes,-\n"
    ),
    "Blackboard": (
        "Last Name,First Name,Username,Student ID,Quiz [Total Pts: 10 Score] |7,Logistic [Total Pts: 44 Score] |8\n"
        "Example,Ann,ann,007,9.5,{ann}\nSample,Bö,bo,008,,{bo}\nSample,Cy,cy,009,3,\nSample,Di,di,010,,5\n"
    ),
    "Brightspace": (
        "OrgDefinedId,Last Name,First Name,08 Logistic Points Grade <Numeric MaxPoints:44 Weight:5>,End-of-Line Indicator\n"
        "#102,Example,Ann,{ann},#\n#008,Sample,Bö,{bo},#\n#009,Sample,Cy,,#\n#010,Sample,Di,5,#\n"
    ),
}
# An upload has no other assignment's marks, which would be stale.
UPLOADS = SHEETS | {
    "Canvas": (
        "Student,ID,SIS User ID,SIS Login ID,Section,08 Logistic (8)\n    Points Possible,,,,,44.00\n"
        '"Example, Ann",101,007,ann,A,{ann}\n"Sample, Bö",102,008,bo,A,{bo}\n'
        '"Sample, Cy",103,009,cy,A,\n"Sample, Di",104,010,di,A,5\n'
    ),
    "Blackboard": (
        "Last Name,First Name,Username,Student ID,Logistic [Total Pts: 44 Score] |8\n"
        "Example,Ann,ann,007,{ann}\nSample,Bö,bo,008,{bo}\nSample,Cy,cy,009,\nSample,Di,di,010,5\n"
    ),
}


def with_separator(separator):
    return lambda text: re.sub(r'("[^"]*")|,', lambda match: match[1] or separator, text).encode()


SAVED_AS = {
    "as exported": str.encode,
    "on Windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "with a byte-order mark": lambda text: text.encode("utf-8-sig"),
    "as Unicode text": lambda text: with_separator("\t")(text).decode().encode("utf-16"),
    "with semicolons": with_separator(";"),
    "under a title, with empty rows": lambda text: ("Marks, term 2\n\n" + text.replace("\n", "\n,,,\n")).encode(),
    "with numbers formatted": lambda text: re.sub(r",(10\d),", r",\1.00,", text).replace("44.00", "4.40E+01").encode(),
    "in capitals": lambda text: text.upper().encode(),
}


@pytest.fixture(scope="module")
def marked_courses(template, tmp_path_factory):
    courses = {}
    for system, pattern in NAMES.items():
        course = Course(shutil.copytree(template, tmp_path_factory.mktemp(system), dirs_exist_ok=True))
        partial = worked(log_odds=None, why_weights_diverge=None)
        work = {("ann", 101): as_bytes(worked()), ("bo", 102): as_bytes(partial), ("cy", 103): b"{"}
        full = {"ann": "Ann Example", "bo": "Bö Sample", "cy": "Cy Sample"}
        files = {
            pattern.format(name=name, id=number, full_name=full[name]): data for (name, number), data in work.items()
        }
        collect_archive(course, course.assignment(LOGISTIC), write_zip(course.root / "download.zip", files))
        grade_class(course, course.assignment(LOGISTIC), Options())
        with Gradebook(f"sqlite:///{course.root}/gradebook.db") as book:
            for name in ("why_weights_diverge", "heavy_penalty"):
                grade = book.find_grade(name, LOGISTIC, LOGISTIC, course.students(LOGISTIC)[0])
                grade.manual_score, grade.needs_manual_grade = 1, False
            book.db.commit()
        courses[system] = course
    return courses


@pytest.fixture
def export(marked_courses, chalkgrad, monkeypatch, tmp_path):
    def run(system, sheet, *options):
        monkeypatch.chdir(marked_courses[system].root)
        (tmp_path / "in.csv").write_bytes(sheet)
        output = tmp_path / "out.csv"
        printed = chalkgrad("export", LOGISTIC, "--into", tmp_path / "in.csv", "--output", output, *options, status=1)
        return printed, output.read_bytes() if output.exists() else None

    return run


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize("system", SHEETS)
def test_only_the_marks_change(export, system, saved):
    printed, sheet = export(system, SAVED_AS[saved](SHEETS[system].format(ann="", bo="1")))
    assert sheet == SAVED_AS[saved](UPLOADS[system].format(ann="40.00", bo="34.00"))
    assert (
        "not marked: " in printed and "still to mark by hand: heavy_penalty" in printed and "No submission" in printed
    )


def test_moodle_in_another_language_with_decimal_commas(export):
    sheet = "ID;Vollständiger Name;Status;Bewertung;Bestwertung\nTeilnehmer/in101;Ann;Abgegeben;{};44,00\n"
    printed, filled = export("Moodle", sheet.format("").encode())
    assert filled == sheet.format("40,00").encode()
    assert "bo: not filled in, because the sheet has no row" in printed


def test_an_ambiguous_column_or_student_is_named_and_not_guessed(export):
    sheet = SHEETS["Canvas"].format(ann="", bo="").replace("08 Logistic", "Homework 3").replace("104", "102").encode()
    printed, filled = export("Canvas", sheet)
    assert filled is None and "--column" in printed and "'Homework 3'" in printed
    printed, filled = export("Canvas", sheet, "--column", "homework 3")
    assert (
        filled
        == UPLOADS["Canvas"]
        .format(ann="40.00", bo="")
        .replace("08 Logistic", "Homework 3")
        .replace("104", "102")
        .encode()
    )
    assert "bo_102: not filled in, because the sheet has several rows" in printed


@pytest.mark.parametrize("sheet", [b"", b"a,b\n1,2\n", b"PK\x03\x04\xff\x00" * 9])
def test_what_is_no_marks_sheet_is_refused(export, sheet):
    printed, filled = export("Canvas", sheet)
    assert filled is None and "no marks sheet" in printed


def test_feedback_is_packed_under_the_names_that_the_lms_gave(export, tmp_path):
    export("Moodle", SHEETS["Moodle"].encode().replace(b"{", b"").replace(b"}", b""), "--feedback", tmp_path / "f.zip")
    with zipfile.ZipFile(tmp_path / "f.zip") as pages:
        assert pages.namelist() == [f"{who}_assignsubmission_file_/08_logistic.html" for who in ("ann_101", "bo_102")]
        assert b">20 / 22" in pages.read(pages.namelist()[0])


def test_the_plain_table_has_penalties_and_no_formula(course, chalkgrad):
    configure(course, "c.LateSubmissionPlugin.penalty_method = 'zero'")
    hand_in(course, LOGISTIC, "=1+1", worked(log_odds=None, why_weights_diverge=None, heavy_penalty=None))
    chalkgrad("grade", LOGISTIC)
    with Gradebook(f"sqlite:///{course.root}/gradebook.db") as book:
        book.update_or_create_assignment(LOGISTIC, duedate="2020-01-01 12:00:00 UTC")
    chalkgrad("export", LOGISTIC, "--output", "marks.csv")
    (row,) = csv.DictReader(Path("marks.csv").read_text("utf-8-sig").splitlines())
    shown = ("student", "sigmoid", "log_odds", "late_penalty", "total", "out_of")
    assert [row[title] for title in shown] == ["'=1+1", "2", "0", "17", "0", "22"]


def test_a_column_with_marks_is_filled_only_if_it_is_named(export):
    sheet = "LastName,FirstName,ID,Midterm (7)\nPoints Possible,,,110\nExample,Ann,101,{}\nSample,Bo,102,N/A\n"
    printed, filled = export("Canvas", sheet.format(55).encode())
    assert filled is None and "holds marks already" in printed
    printed, filled = export("Canvas", sheet.format(55).encode(), "--column", "Midterm")
    assert filled == sheet.format("100.00").encode()
    assert (
        "1 cell changed" in printed and "55 is replaced by 100" in printed and "bo_102: the sheet has 'N/A'" in printed
    )


def test_a_thousand_points_are_a_thousand(export):
    sheet = 'Last Name,First Name,Username,"Logistic [Total Pts: 1,000 Score] |8"\nExample,Ann,ann,{}\n'
    assert export("Blackboard", sheet.format("Needs Grading").encode())[1] == sheet.format("909.09").encode()


def test_a_workbook_is_filled(marked_courses, chalkgrad, monkeypatch, tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["Student", "ID", "Logistic (8)", "Quiz (9)"],
        ["Points Possible", None, 44],
        ["Example, Ann", 101, None, 7],
    ):
        book.active.append(row)
    book.save(tmp_path / "in.xlsx")
    monkeypatch.chdir(marked_courses["Canvas"].root)
    for output in ("out.xlsx", "out.csv"):
        chalkgrad("export", LOGISTIC, "--into", tmp_path / "in.xlsx", "--output", tmp_path / output, status=1)
    assert list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)[2] == ("Example, Ann", 101, 40)
    assert '"Example, Ann",101,40.00' in (tmp_path / "out.csv").read_text()


def test_brightspaces_namesakes_are_not_guessed(export):
    header = "Username,Last Name,First Name,Logistic Points Grade <Numeric MaxPoints:44>,End-of-Line Indicator\n"
    sheet = header + "#d1,Sample,Cy,,#\n#d2,Sample,Cy,,#\n"
    printed, filled = export("Brightspace", sheet.encode())
    assert filled == sheet.encode() and "several students called Cy Sample" in printed


def test_canvas_gets_a_notebook_since_it_renames_feedback(export, tmp_path):
    export("Canvas", SHEETS["Canvas"].format(ann="", bo="").encode(), "--feedback", tmp_path / "f.zip")
    with zipfile.ZipFile(tmp_path / "f.zip") as pages:
        assert pages.namelist() == ["ann_101_9101_08_logistic.ipynb", "bo_102_9102_08_logistic.ipynb"]
        notebook = nbformat.reads(pages.read(pages.namelist()[0]).decode(), 4)
    nbformat.validate(notebook)
    assert "Score: 20 / 22" in notebook.cells[0].source
    assert [cell.source for cell in notebook.cells].count("**Mark: 1 / 2**") == 2


@pytest.fixture
def copy_of(marked_courses, tmp_path, monkeypatch):
    def copy(system):
        monkeypatch.chdir(shutil.copytree(marked_courses[system].root, tmp_path / "copy"))
        Path("in.csv").write_text(SHEETS[system].format(ann="", bo=""))
        return Course(tmp_path / "copy")

    return copy


def test_marks_from_an_old_scale_or_deleted_work_are_not_exported(copy_of, chalkgrad):
    course = copy_of("Moodle")
    shutil.rmtree(course.folder("submitted", LOGISTIC, "bo"))
    master = json.loads(Path("source/08_logistic/08_logistic.ipynb").read_bytes())
    cell(master, "heavy_penalty")["metadata"]["nbgrader"]["points"] = 0.5
    Path("source/08_logistic/08_logistic.ipynb").write_text(json.dumps(master))
    register(course, [course.assignment(LOGISTIC)])
    printed = chalkgrad("export", LOGISTIC, "--into", "in.csv", "--output", "out.csv", status=1)
    assert Path("out.csv").read_text() == SHEETS["Moodle"].format(ann=f"{19.5 / 20.5 * 44:.2f}", bo="")
    assert "manual mark of 1 out of 0.5" in printed and "bo: the submission is gone" in printed
    assert "ann: still to mark by hand: heavy_penalty" in printed


def test_a_mark_that_moodle_would_skip_is_flagged(copy_of, chalkgrad):
    with open_gradebook(copy_of("Moodle")) as book:
        book.find_grade("heavy_penalty", LOGISTIC, LOGISTIC, "ann").extra_credit = 3
        book.db.commit()
    printed = chalkgrad("export", LOGISTIC, "--into", "in.csv", "--output", "out.csv", status=1)
    assert "attention  ann: 46 is above the maximum of 44, so Moodle will skip it" in printed


def test_groups_in_moodle_and_canvas(course, chalkgrad):
    work = as_bytes(worked(why_weights_diverge=None, heavy_penalty=None))
    chalkgrad("collect", LOGISTIC, write_zip("a.zip", {"Team A_12_assignsubmission_file/w.ipynb": work}))
    Path("groups.csv").write_text(
        'name,canvas_user_id,user_id,login_id,group_name\n"Roe, Ed",5,6,ed,Team B\n"Roe, Flo",6,7,flo,Team B\nGus,7,5,gus,\n'
    )
    chalkgrad("collect", LOGISTIC, write_zip("b.zip", {"teamb_5_90_w.ipynb": work}), "--groups", "groups.csv")
    assert "2 marked" in chalkgrad("grade", LOGISTIC)

    def exported(sheet, *options):
        Path("in.csv").write_text(sheet)
        printed = chalkgrad("export", LOGISTIC, "--into", "in.csv", "--output", "out.csv", *options, status=1)
        return printed, Path("out.csv").read_text()

    moodle = (
        "Identifier,Full name,Group,Grade,Maximum Grade\nParticipant 12,Di Stranger,Team C,,22\n"
        "Participant 13,Ann Example,Team A,{0},22\nParticipant 14,Bo Sample,Team A,{0},22\n"
    )
    no_groups = moodle.format("").replace("Group", "Status")
    printed, filled = exported(no_groups)
    assert filled == no_groups and "Di Stranger under the number 12, and not Team A" in printed
    assert exported(moodle.format(""), "--feedback", "f.zip")[1] == moodle.format("18.00")
    with zipfile.ZipFile("f.zip") as pages:
        assert pages.namelist() == ["Team A_12_assignsubmission_file/08_logistic.html", "teamb_5_90_08_logistic.ipynb"]
    canvas = 'Student,ID,Logistic (8)\nPoints Possible,,22\n"Roe, Ed",5,{0}\n"Roe, Flo",6,{0}\nGus,7,\n'
    assert exported(canvas.format(""))[1] == canvas.format("18.00")
    totals = {each.id: each.total for each in read_term(course).students}
    assert totals == dict.fromkeys(["Ann_Example", "Bo_Sample", "roeed_5", "roeflo_6"], 18)


def test_times_that_come_after_marking_bring_the_penalty(copy_of, chalkgrad):
    course = copy_of("Canvas")
    configure(course, "c.Chalkgrad.lms_timezone = 'UTC'", "c.Chalkgrad.late_penalty_per_day = 0.25")
    with open_gradebook(course) as book:
        book.update_or_create_assignment(LOGISTIC, duedate="2026-03-01 12:00:00 UTC")
    write_zip("late.zip", {"ann_LATE_101_9101_work.ipynb": as_bytes(worked())})
    chalkgrad("collect", LOGISTIC, "late.zip")
    assert "its time is unknown" in chalkgrad("export", LOGISTIC, "--into", "in.csv", "--output", "out.csv", status=1)
    Path("times.csv").write_text("Login,Handed in\nann,2 March 2026 12:01\n")
    assert "late penalty 0 -> 10" in chalkgrad("collect", LOGISTIC, "late.zip", "--times", "times.csv")
    printed = chalkgrad("export", LOGISTIC, "--into", "in.csv", "--output", "out.csv", status=1)
    assert Path("out.csv").read_text() == UPLOADS["Canvas"].format(ann="20.00", bo="34.00")
    assert "ann_101: 2 days late" in printed and "no penalty" not in printed and "it will deduct again" in printed
    printed, filled = fill(chalkgrad, SHEETS["Canvas"].format(ann="", bo=""), "--before-penalties")
    assert filled == UPLOADS["Canvas"].format(ann="40.00", bo="34.00") and "deduct again" not in printed


def fill(chalkgrad, sheet, *options):
    Path("in.csv").write_text(sheet)
    Path("out.csv").unlink(missing_ok=True)
    printed = chalkgrad("export", LOGISTIC, "--into", "in.csv", "--output", "out.csv", *options, status=1)
    return printed, Path("out.csv").read_text() if Path("out.csv").exists() else None


def test_a_name_the_other_way_round_is_another_student(copy_of, chalkgrad):
    copy_of("Brightspace")
    header = "Username,Last Name,First Name,Logistic Points Grade <Numeric MaxPoints:44>,End-of-Line Indicator\n"
    printed, filled = fill(chalkgrad, header + "#d1,Ann,Example,,#\n#d2,Sample,Bö,,#\n")
    assert filled == header + "#d1,Ann,Example,,#\n#d2,Sample,Bö,34.00,#\n"
    assert "Ann_Example_101: not filled in" in printed


def test_blackboards_waiting_cells_and_displays(export):
    sheet = "Last Name,First Name,Username,Logistic [Total Pts: {}] |8\nExample,Ann,ann,{}\n"
    for entry in ("Needs Grading(85.00)", "In Progress (40.00)"):
        assert (
            export("Blackboard", sheet.format("44 Score", entry).encode())[1]
            == sheet.format("44 Score", "40.00").encode()
        )
    for display in ("20 Percentage", "20 Letter", "20 Prozentsatz"):
        assert "Primary Display to Score" in export("Blackboard", sheet.format(display, "").encode())[0]
    assert export("Blackboard", sheet.format("100 Percentage", "").encode())[1].endswith(b"90.91\n")


def test_a_group_whose_name_holds_its_representatives_is_listed(copy_of, chalkgrad):
    path = copy_of("Canvas").folder("submitted", LOGISTIC, "ann_101") / "lms.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"name": "team1"}))
    printed, _ = fill(chalkgrad, SHEETS["Canvas"].format(ann="", bo="").replace("Example, Ann", "Tea, Am"))
    assert "ann_101: only Am Tea got this mark" in printed and printed.count("--groups") == 1


def test_a_draft_is_exported_only_when_asked(copy_of, chalkgrad):
    course = copy_of("Moodle")
    sheet = SHEETS["Moodle"].replace("Bö Sample,Submitted", "Bö Sample,Draft (not submitted)")
    printed, filled = fill(chalkgrad, sheet.format(ann="", bo=""), "--feedback", "f.zip")
    assert filled == sheet.format(ann="40.00", bo="") and "bo: no mark, because Moodle has this as a draft" in printed
    with zipfile.ZipFile("f.zip") as pages:
        assert [name.partition("_")[0] for name in pages.namelist()] == ["ann"]
    assert fill(chalkgrad, sheet.format(ann="", bo=""), "--drafts")[1] == sheet.format(ann="40.00", bo="34.00")
    assert {each.id: each.total for each in read_term(course).students}["bo"] == 17


def test_ex_is_remembered_from_any_column_and_sent_to_canvas(copy_of, chalkgrad):
    course = copy_of("Canvas")
    write_files(course.folder("source", "quiz1"), {"p.ipynb": b"{}"})
    sheet = SHEETS["Canvas"].format(ann="", bo="").replace("A,,5,", "A,,ex,")
    printed, _ = fill(chalkgrad, sheet)
    assert "bo_102: excused from quiz1" in printed and f"sampledi_104: excused from {LOGISTIC}" in printed
    di = read_term(course).students[-1]
    assert (di.name, di.work[LOGISTIC].state, di.behind) == ("Di Sample", "excused", [])
    chalkgrad("excuse", LOGISTIC, "101")
    filled = fill(chalkgrad, sheet.replace(",ex,", ",,"))[1]
    assert filled == UPLOADS["Canvas"].format(ann="EX", bo="34.00").replace("A,5", "A,EX")


def test_a_failed_export_leaves_everything_as_it_was(copy_of, chalkgrad):
    course = copy_of("Canvas")
    Path("in.csv").write_text(SHEETS["Canvas"].format(ann="EX", bo=""))
    Path("out.csv").write_text("earlier")
    before = snapshot(course)
    for targets in (["--output", "source"], ["--output", "out.csv", "--feedback", "source"]):
        assert "Is a directory" in chalkgrad("export", LOGISTIC, "--into", "in.csv", *targets, status=1)
        assert snapshot(course) == before


def test_a_zero_under_review_is_a_zero(copy_of, chalkgrad):
    with open_gradebook(copy_of("Moodle")) as book:
        grade = book.find_grade("heavy_penalty", LOGISTIC, LOGISTIC, "ann")
        grade.manual_score, grade.needs_manual_grade = 0, True
        book.db.commit()
    chalkgrad("export", LOGISTIC, "--output", "marks.csv", status=1)
    rows = csv.DictReader(Path("marks.csv").read_text("utf-8-sig").splitlines())
    assert [row["heavy_penalty"] for row in rows] == ["0", "", ""]


def test_a_due_date_set_later_does_not_penalise_by_a_guess_at_the_zone(copy_of, chalkgrad):
    configure(copy_of("Blackboard"), "c.Chalkgrad.late_penalty_per_day = 0.5")
    chalkgrad("schedule", LOGISTIC, "--due", "2026-03-01 08:00Z")
    printed, filled = fill(chalkgrad, SHEETS["Blackboard"].format(ann="", bo=""))
    assert filled == UPLOADS["Blackboard"].format(ann="", bo="") and "Set Chalkgrad.lms_timezone" in printed
