import errno
import io
import json
import random
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from lms_support import snapshot
from support import LOGISTIC, as_bytes, configure, gradebook_scores, nbgrader, worked, write_zip

from chalkgrad.course import RECEIPTS, UNKNOWN_TIME, lms_record
from chalkgrad.files import digest, files_in, is_litter, write_files
from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.gradebook.roster import Roster
from chalkgrad.lms import archive
from chalkgrad.lms.collect import collect_archive
from chalkgrad.lms.names import identify

RIGHT, PARTIAL = as_bytes(worked()), as_bytes(worked(log_odds=None))
DOWNLOADS = {
    "Canvas": (
        {
            "exampleann_101_9007_work-1.ipynb": RIGHT,
            "samplezoë_LATE_102_9002_08_logistic (1).ipynb": PARTIAL,
        },
        {"exampleann_101": 18, "samplezoë_102": 17},
    ),
    "Moodle": (
        {
            "Ann Example_101_assignsubmission_file_/work.ipynb": RIGHT,
            "Zoë O'Sample_102_assignsubmission_file/08_logistic.ipynb": PARTIAL,
        },
        {"Ann_Example": 18, "Zoë_O_Sample": 17},
    ),
    "Moodle, flat, with one name twice": (
        {
            "Ann Example_101_assignsubmission_file_work.ipynb": RIGHT,
            "Ann Example_102_assignsubmission_file_work.ipynb": PARTIAL,
        },
        {"Ann_Example_101": 18, "Ann_Example_102": 17},
    ),
    "Brightspace": (
        {
            "101-77 - Ann Example - Mar 1, 2026 1159 PM/work.ipynb": PARTIAL,
            "101-77 - Ann Example - Mar 2, 2026 905 AM/work.ipynb": RIGHT,
            "102-77 - Bo Sample - 1 March 2026 1205 PM - work - final.ipynb": PARTIAL,
            "index.html": b"",
        },
        {"Ann_Example_101": 18, "Bo_Sample_102": 17},
    ),
    "Blackboard": (
        {
            "HW_8_a_example_attempt_2026-03-01-09-00-00_work.ipynb": PARTIAL,
            "HW_8_a_example_attempt_2026-03-02-09-00-00_work.ipynb": RIGHT,
            "HW_8_a_example_attempt_2026-03-02-09-00-00.txt": b"Name: Ann Example (a_example)\n",
            "HW_8_a_sample_attempt_2026-03-01-10-00-00_work.ipynb": PARTIAL,
        },
        {"a_example": 18, "a_sample": 17},
    ),
}


def submitted(course, student, name="08_logistic.ipynb"):
    return (course.folder("submitted", LOGISTIC, student) / name).read_bytes()


@pytest.mark.parametrize("system", DOWNLOADS)
@pytest.mark.parametrize("folder", ["", "submissions/"], ids=["as downloaded", "zipped again"])
def test_the_latest_attempt_is_collected_once(course, chalkgrad, system, folder):
    files, expected = DOWNLOADS[system]
    litter = {"__MACOSX/._x_1_2_work.ipynb": b"", ".DS_Store": b"", ".ipynb_checkpoints/x_1_2_a.ipynb": b""}
    write_zip("download.zip", {folder + name: data for name, data in (files | litter).items()})
    assert f"{system.split(',')[0]}: 2 collected" in chalkgrad("collect", LOGISTIC, "download.zip")
    assert {student: submitted(course, student) for student in course.students(LOGISTIC)} == {
        student: RIGHT if mark == 18 else PARTIAL for student, mark in expected.items()
    }
    assert "0 collected, 2 already there" in chalkgrad("collect", LOGISTIC, "download.zip")


@pytest.mark.end_to_end
def test_nbgrader_works_afterwards_and_nobody_is_made_late(course, chalkgrad, tmp_path):
    (tmp_path / "exchange").mkdir()
    configure(course, f"c.Exchange.root = {str(tmp_path / 'exchange')!r}")
    configure(course, "c.LateSubmissionPlugin.penalty_method = 'zero'")
    assert (
        nbgrader(course.root, "db", "assignment", "add", LOGISTIC, "--duedate=2020-01-01 12:00:00 UTC").returncode == 0
    )
    files, expected = DOWNLOADS["Canvas"]
    assert "samplezoë_102: Canvas flags" in chalkgrad("collect", LOGISTIC, write_zip("download.zip", files))
    assert lms_record(course.folder("submitted", LOGISTIC, "samplezoë_102"))["late"]
    assert "penalty" not in chalkgrad("grade", LOGISTIC, "--feedback")
    assert gradebook_scores(course) == expected
    assert nbgrader(course.root, "release_feedback", LOGISTIC).returncode == 0
    assert len(list((tmp_path / "exchange").rglob("*.html"))) == 2


def test_blackboards_time_is_early_unless_the_zone_is_known(course, chalkgrad):
    write_zip("download.zip", DOWNLOADS["Blackboard"][0])
    chalkgrad("collect", LOGISTIC, "download.zip")
    assert submitted(course, "a_example", "timestamp.txt").startswith(b"2026-03-01 19:00")
    configure(course, "c.Chalkgrad.lms_timezone = 'America/New_York'")
    chalkgrad("collect", LOGISTIC, "download.zip")
    assert submitted(course, "a_example", "timestamp.txt").startswith(b"2026-03-02 14:00")


def test_an_earlier_submission_is_never_destroyed(course, chalkgrad):
    chalkgrad("collect", LOGISTIC, write_zip("first.zip", {"ann_1_10_a.ipynb": PARTIAL}))
    chalkgrad("collect", LOGISTIC, write_zip("second.zip", {"ann_1_20_a.ipynb": RIGHT}))
    assert (course.root / "superseded/ann_1/08_logistic/1/08_logistic.ipynb").read_bytes() == PARTIAL
    assert "a later attempt is already collected" in chalkgrad("collect", LOGISTIC, "first.zip")
    assert "no notebook" in chalkgrad("collect", LOGISTIC, write_zip("third.zip", {"ann_1_30_a.pdf": b"x"}), status=1)
    assert submitted(course, "ann_1") == RIGHT


def test_a_students_own_zip_is_opened_and_cannot_set_the_time(course, chalkgrad):
    own = {"hw/mine.ipynb": RIGHT, "hw/timestamp.txt": b"1999", "hw/.ipynb_checkpoints/mine.ipynb": PARTIAL}
    inner = write_zip(io.BytesIO(), own).getvalue()
    chalkgrad("collect", LOGISTIC, write_zip("download.zip", {"ann_1_10_hw.zip": inner}))
    assert submitted(course, "ann_1") == RIGHT
    assert submitted(course, "ann_1", "also_timestamp.txt") == b"1999"
    assert not (course.folder("submitted", LOGISTIC, "ann_1") / "timestamp.txt").exists()


def test_what_cannot_be_placed_is_listed_and_the_rest_collected(course, chalkgrad, tmp_path):
    configure(course, "c.Chalkgrad.size_limit_mb = 1")
    bad = {
        "notes.txt": b"",
        "../escaped_2_20_a.ipynb": RIGHT,
        f"{tmp_path}/escaped_3_30_a.ipynb": RIGHT,
        "bo_4_40_x/../../../../escaped.ipynb": RIGHT,
        "cy_5_50_a.ipynb": bytes(2**20 + 1),
        "di_6_60_a.zip": write_zip(io.BytesIO(), {"..\\..\\escaped.ipynb": RIGHT}).getvalue(),
    }
    printed = chalkgrad("collect", LOGISTIC, write_zip("download.zip", bad | {"ann_1_10_a.ipynb": RIGHT}), status=1)
    assert printed.count("its path leaves the folder") == 4
    assert "notes.txt was not placed" in printed and "over the limit of 1 MB" in printed
    assert submitted(course, "ann_1") == RIGHT
    assert list(tmp_path.rglob("*escaped*")) == []


def test_an_archive_that_is_unusable_or_past_the_limits_is_refused(course, chalkgrad):
    assert "not a zip" in chalkgrad("collect", LOGISTIC, "nbgrader_config.py", status=1)
    assert "no file" in chalkgrad("collect", LOGISTIC, "missing.zip", status=2)
    assert "No file in" in chalkgrad("collect", LOGISTIC, write_zip("other.zip", {"a.ipynb": RIGHT}), status=1)
    write_zip("many.zip", {f"a_1_{number}_x": b"" for number in range(archive.MAX_ENTRIES + 1)})
    assert "limit of 50,000 files" in chalkgrad("collect", LOGISTIC, "many.zip", status=1)
    with zipfile.ZipFile("vast.zip", "w") as vast:
        vast.writestr("ann_1_10_a.ipynb", b"")
        vast.filelist[0].file_size = archive.MAX_TOTAL_BYTES + 1
    assert "unpacks to more than" in chalkgrad("collect", LOGISTIC, "vast.zip", status=1)
    assert course.students(LOGISTIC) == []


def names_in_gradebook(course):
    with open_gradebook(course) as book:
        return {each.id: (each.first_name, each.last_name) for each in book.students}


def add_ordinary(course, name, *notebooks):
    write_files(course.folder("source", name), dict.fromkeys(notebooks, b"{}"))


def files_of(course, name, student):
    return sorted(files_in(course.folder("submitted", name, student)).keys() - {*RECEIPTS, "lms.json"})


@pytest.mark.parametrize(
    "names",
    [
        ["lab_08_2026_roe.ipynb", "lab_08_2026_poe.ipynb"],
        ["lab_8_2026_roe.ipynb", "lab_8_2026_poe.ipynb"],
        ["roe_2026_11_lab.ipynb", "poe_2026_12_lab.ipynb"],
        ["roe.ipynb", "poe.ipynb", "doe_8_2026_final.ipynb"],
    ],
)
def test_a_zip_from_no_lms_is_refused(course, chalkgrad, names):
    printed = chalkgrad("collect", LOGISTIC, write_zip("other.zip", dict.fromkeys(names, RIGHT)), status=1)
    assert "submitted/STUDENT" in printed and course.students(LOGISTIC) == []


def test_a_student_stays_one_student(course, chalkgrad):
    add_ordinary(course, "ps1", "p.ipynb")
    chalkgrad("collect", "ps1", write_zip("a.zip", {"chency_1003_1_p.ipynb": RIGHT}))
    chalkgrad("collect", LOGISTIC, write_zip("b.zip", {"chenlicy_1003_2_p.ipynb": RIGHT}))
    assert course.students(LOGISTIC) == ["chency_1003"]
    with open_gradebook(course) as book:
        book.add_student("AnnRoe", first_name="Ann", last_name="Roe")
    chalkgrad("collect", "ps1", write_zip("c.zip", {"HW_annroe_attempt_2026-03-01-09-00-00_p.ipynb": RIGHT}))
    chalkgrad("collect", "ps1", write_zip("d.zip", {"Di van Sample_7_assignsubmission_file/p.ipynb": RIGHT}))
    assert course.students("ps1") == ["AnnRoe", "Di_van_Sample", "chency_1003"]
    expected = {"AnnRoe": ("Ann", "Roe"), "Di_van_Sample": ("Di van", "Sample"), "chency_1003": ("", "chency")}
    assert names_in_gradebook(course) == expected


def test_moodles_namesakes_are_told_apart_by_the_worksheet(course, chalkgrad):
    add_ordinary(course, "ps1", "p.ipynb")

    def collect(name, people):
        rows = [f"Participant {n},{who},{email}@example.org,2026-03-02 09:15" for n, (who, email) in people.items()]
        Path("w.csv").write_text("\n".join(["Identifier,Full name,Email address,Last modified (submission)", *rows]))
        files = {f"{who}_{n}_assignsubmission_file/p.ipynb": email for n, (who, email) in people.items()}
        chalkgrad("collect", name, write_zip("a.zip", files), "--times", "w.csv")

    collect("ps1", {1: ("Ann Roe", "one"), 2: ("Ann Roe", "two"), 3: ("Bo Poe", "bo")})
    collect(LOGISTIC, {11: ("Ann Roe", "two"), 12: ("Bo Doe", "bo"), 13: ("Bo Poe", "other")})
    found = {student: submitted(course, student) for student in course.students(LOGISTIC)}
    assert found == {"Ann_Roe_2": b"two", "Bo_Poe": b"bo", "Bo_Poe_13": b"other"}


@pytest.mark.parametrize(
    "expected, uploaded, placed",
    [
        (["a.ipynb"], ["w-1.ipynb", "helpers-1.py", "x-2.csv"], ["a.ipynb", "helpers.py", "x-2.csv", "x.csv"]),
        (["problem1.ipynb", "problem2.ipynb"], ["problem1-1.ipynb", "Problem2 (1)-2.ipynb"], None),
        (["hw-1.ipynb", "hw-2.ipynb"], ["hw-1.ipynb", "hw-2.ipynb"], None),
        (["hw-1.ipynb", "hw-2.ipynb"], ["hw-1-1.ipynb", "hw-2-1.ipynb"], None),
        (["hw.ipynb", "hw-1.ipynb"], ["hw.ipynb", "hw-1.ipynb"], ["hw-1.ipynb", "hw.ipynb"]),
    ],
)
def test_canvas_suffixes_are_undone(course, chalkgrad, expected, uploaded, placed):
    add_ordinary(course, "ps1", *expected)
    files = {f"ann_1_{10 + number}_{name}": name for number, name in enumerate(uploaded)}
    chalkgrad("collect", "ps1", write_zip("a.zip", files))
    assert files_of(course, "ps1", "ann_1") == (placed or expected)
    assert [(course.folder("submitted", "ps1", "ann_1") / name).read_text() for name in expected] == uploaded[
        : len(expected)
    ]


def test_whatever_grade_could_mark_is_collected_and_a_missing_notebook_is_listed(course, chalkgrad):
    files = {"ann_1_10_hw-1.ipynb": RIGHT, "ann_1_11_hw-2.ipynb": PARTIAL, "bo_2_12_work.json": RIGHT}
    chalkgrad("collect", LOGISTIC, write_zip("a.zip", files))
    assert files_of(course, LOGISTIC, "ann_1") == ["hw-1.ipynb", "hw-2.ipynb"]
    add_ordinary(course, "ps1", "hw-1.ipynb", "hw-3.ipynb")
    assert "ann_1: nbgrader will find no hw-3.ipynb" in chalkgrad("collect", "ps1", "a.zip", status=1)


def test_times_are_kept_until_the_work_changes(course, chalkgrad):
    configure(course, "c.Chalkgrad.lms_timezone = 'America/New_York'")
    write_zip("a.zip", {"ann_1_10_a.ipynb": RIGHT, "bo_2_11_a.ipynb": RIGHT})
    Path("times.csv").write_text("id,submitted\n1,02/03/2026 09:15\n")
    assert "row 2: '02/03/2026 09:15' is ambiguous" in chalkgrad(
        "collect", LOGISTIC, "a.zip", "--times", "times.csv", status=1
    )
    assert course.students(LOGISTIC) == []
    assert "bo_2: no time" in chalkgrad("collect", LOGISTIC, "a.zip", "--times", "times.csv", "--day-first", status=1)
    chalkgrad("collect", LOGISTIC, "a.zip")
    assert submitted(course, "ann_1", "timestamp.txt").startswith(b"2026-03-02 14:15")
    assert "has no time" in chalkgrad("collect", LOGISTIC, write_zip("b.zip", {"ann_1_20_a.ipynb": PARTIAL}), status=1)


def test_two_members_with_different_work_are_not_chosen_between(course, chalkgrad):
    Path("groups.csv").write_text("ID,Group\n1,A\n2,A\n3,B\n4,B\n")
    work = {"a_1_10_a.ipynb": RIGHT, "a_2_11_a.ipynb": PARTIAL, "b_3_12_a.ipynb": RIGHT, "b_4_12_a.ipynb": RIGHT}
    assert "different work" in chalkgrad(
        "collect", LOGISTIC, write_zip("a.zip", work), "--groups", "groups.csv", status=1
    )
    assert course.students(LOGISTIC) == ["B"]


def test_a_partner_keeps_one_id_when_the_list_of_groups_leaves_people_out(course, chalkgrad):
    Path("groups.csv").write_text("ID,Group\n2,A\n6,A\n")
    work = write_zip("a.zip", {"ann_1_10_a.ipynb": RIGHT, "bo_2_11_a.ipynb": RIGHT})
    chalkgrad("collect", LOGISTIC, work, "--groups", "groups.csv", status=1)
    members = [each["student"] for each in json.loads(submitted(course, "A", "lms.json"))["members"]]
    add_ordinary(course, "ps1", "p.ipynb")
    chalkgrad("collect", "ps1", write_zip("b.zip", {"fay_6_12_p.ipynb": RIGHT}))
    assert course.students("ps1") == members[1:]


def test_a_group_has_the_longest_extension_in_whatever_order_they_are_granted(course, chalkgrad):
    Path("groups.csv").write_text("ID,Group\n2,A\n6,A\n")
    chalkgrad("collect", LOGISTIC, write_zip("a.zip", {"bo_2_11_a.ipynb": RIGHT}), "--groups", "groups.csv")
    with open_gradebook(course) as book:
        book.update_or_create_assignment(LOGISTIC, duedate="2026-03-02 12:00:00 UTC")
    for who, days, due in [("6", 3, 5), ("2", 1, 5), ("6", 0, 3), ("A", 2, 4), ("A", 0, 2)]:
        assert f"A: {LOGISTIC} is due on 2026-03-0{due}" in chalkgrad("extend", LOGISTIC, who, "--days", days)


def test_what_the_released_version_collected_stays_as_it_is(course, chalkgrad):
    record = {"format": 1, "contents": digest("08_logistic.ipynb", RIGHT), "system": "Canvas", "id": "1003"}
    record |= {"name": "chenlicy", "prefix": "chenlicy_1003_9_", "attempt": "9".zfill(20), "late": False}
    add_ordinary(course, "00_first", "p.ipynb")
    for name, student in (("00_first", "chency_1003"), (LOGISTIC, "chenlicy_1003")):
        files = {"lms.json": json.dumps(record).encode(), "08_logistic.ipynb": PARTIAL}
        write_files(course.folder("submitted", name, student), files)
    assert "1 already there" in chalkgrad("collect", LOGISTIC, write_zip("a.zip", {"chenlicy_1003_9_w.ipynb": RIGHT}))
    assert submitted(course, "chenlicy_1003") == PARTIAL
    with open_gradebook(course) as book:
        assert Roster(course, book).people == ["chency_1003"]


@pytest.mark.parametrize(
    "prefix",
    [
        "ann_1_11_",
        "Ann_1_assignsubmission_file_/",
        "HW_ann_attempt_2026-03-01-09-00-00_",
        "1-7 - Ann - Mar 1, 2026 905 AM - ",
    ],
)
def test_a_path_behind_the_lmss_prefix_stays_in_its_folder(course, chalkgrad, tmp_path, prefix):
    configure(course, "c.Chalkgrad.lms_timezone = 'UTC'")
    paths = [f"{tmp_path}/escaped".replace("/", "\\"), "..\\escaped\\a.ipynb", "../escaped.ipynb", "C:\\escaped"]
    files = {prefix.replace("11", str(20 + n)) + path: PARTIAL for n, path in enumerate(paths)}
    printed = chalkgrad("collect", LOGISTIC, write_zip("a.zip", files | {f"{prefix}a.ipynb": RIGHT}), status=1)
    assert printed.count("its path leaves the folder") == 4 and list(tmp_path.rglob("*escaped*")) == []
    assert [submitted(course, each) for each in course.students(LOGISTIC)] == [RIGHT]


PREFIXES = {
    "Canvas": "s{who}_10{who}_90{n}_",
    "Moodle": "S{who}_10{who}_assignsubmission_file/",
    "Moodle, flat": "S{who}_10{who}_assignsubmission_file_",
    "Blackboard": "HW_s{who}_attempt_2026-03-01-09-00-00_",
    "Brightspace": "10{who}-7 - S{who} - Mar 1, 2026 905 AM - ",
}
PIECES = ["/", "\\", "..", ".", " ", "C:", "a", "A", "-1", "-2", ".csv", ".py", ".ipynb", "lms.json", "timestamp.txt"]


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("system", PREFIXES)
def test_any_name_is_placed_in_its_own_folder_or_listed(course, system):
    rng, files = random.Random(system), {}
    for who in range(10, 50):
        for n in range(6):
            name = "".join(rng.choices(PIECES, k=rng.randint(1, 5))) + "x" * (rng.random() < 0.1) if n else "w.ipynb"
            files[PREFIXES[system].format(who=who, n=f"{who}{n}") + name] = f"{who}:{n}".encode()
    files = {name: data for name, data in files.items() if not name.endswith(("/", "\\"))}
    write_zip("a.zip", files)
    before = files_in(course.root.parent).keys()
    result = collect_archive(course, course.assignment(LOGISTIC), Path("a.zip"))
    assert len(result.collected) == 40
    found, written = set(), set()
    for student in result.collected:
        folder = course.folder("submitted", LOGISTIC, student)
        own = {name: path for name, path in files_in(folder).items() if name not in (*RECEIPTS, "lms.json")}
        assert {path.read_text().partition(":")[0] for path in own.values()} == {student[1:3]}
        found |= {path.read_bytes() for path in own.values()}
        written |= {path.relative_to(course.root.parent).as_posix() for path in files_in(folder).values()}
    assert {name for name in files_in(course.root.parent).keys() - before - written if ".lock" not in name} == set()
    lost = [
        name for name, data in files.items() if data not in found and not is_litter(tuple(re.split(r"[/\\]", name)))
    ]
    assert len(lost) <= sum("was not placed" in line for line in result.attention) < len(files) / 2


def test_canvas_packs_one_attempt_so_every_file_is_kept(course, chalkgrad):
    names = ["w.ipynb", "w-1.ipynb", "plot.png", "plot-2.png", "data.csv", "data-2.csv"]
    chalkgrad("collect", LOGISTIC, write_zip("a.zip", {f"ann_1_1{n}_{name}": name for n, name in enumerate(names)}))
    assert {name: submitted(course, "ann_1", name).decode() for name in files_of(course, LOGISTIC, "ann_1")} == {
        name: name for name in names
    }


@pytest.mark.parametrize(
    "names, users",
    [
        (["team_1_101_9001_hw.ipynb"], ["101"]),
        (["owls_1_101_9001_hw.ipynb", "owls_2_LATE_102_9002_hw.ipynb"], ["101", "102"]),
        (["team_1_101_9001_14_autodiff.ipynb", "team_2_102_text.html"], ["101", "102"]),
        (["ann_7_9001_14_autodiff.ipynb"], ["7"]),
        (["ann_101_9001_20260302_hw.ipynb"], ["101"]),
        (["ann_7_9001_20260302_hw.ipynb", "bo_8_9002_hw.ipynb"], ["7", "8"]),
    ],
)
def test_a_number_in_a_groups_or_a_files_name_is_not_the_user(names, users):
    assert [upload.id for upload in identify(names, {}).values()] == users


def moodle_zip(name, work, day):
    with zipfile.ZipFile(name, "w") as download:
        download.writestr(zipfile.ZipInfo("Ann_1_assignsubmission_file/w.ipynb", (2026, 3, day, 0, 0, 0)), work)
    return name


def test_moodles_older_work_does_not_come_back_unasked(course, chalkgrad):
    configure(course, "c.Chalkgrad.lms_timezone = 'UTC'")

    def collect(work, day, *options, time=None, status=0):
        Path("w.csv").write_text(f"Identifier,Last modified (submission)\nParticipant 1,2026-03-0{time} 09:00\n")
        options += ("--times", "w.csv") if time else ()
        return chalkgrad("collect", LOGISTIC, moodle_zip("a.zip", work, day), *options, status=status)

    collect(b"first", 2)
    collect(b"second", 4, time=4)
    assert "later work has replaced it" in collect(b"first", 9, status=1)
    assert "came from a later download" in collect(b"between", 3, status=1)
    assert "was handed in later" in collect(b"between", 9, time=3, status=1)
    assert submitted(course, "Ann") == b"second"
    collect(b"first", 2, "--replace", time=2)
    assert submitted(course, "Ann") == b"first"


@pytest.mark.parametrize("separator", ["_", "__"])
def test_moodles_default_group_has_no_number(course, chalkgrad, separator):
    Path("w.csv").write_text(
        "Identifier,Full name,Group,Last modified (submission)\n"
        "Participant 1,Ann Roe,Default group,2026-03-02 09:00Z\nParticipant 2,Bo Poe,Default group,2026-03-02 09:00Z\n"
    )
    write_zip("a.zip", {f"Default group{separator}assignsubmission_file/w.ipynb": RIGHT})
    assert "Default_group: Ann_Roe, Bo_Poe" in chalkgrad("collect", LOGISTIC, "a.zip", "--times", "w.csv")


@pytest.mark.parametrize(
    "time, zone, is_refused",
    [
        ("2026-03-03 09:00", "", True),
        ("2026-02-27 09:00", "", False),
        ("2026-03-03 09:00 -08:00", "", False),
        ("2026-03-02", "Europe/London", True),
        ("2026-03-01", "Europe/London", False),
    ],
)
def test_a_vague_time_is_refused_where_it_would_change_a_penalty(course, chalkgrad, time, zone, is_refused):
    configure(course, "c.Chalkgrad.late_penalty_per_day = 0.1", f"c.Chalkgrad.lms_timezone = {zone!r}")
    chalkgrad("schedule", LOGISTIC, "--due", "2026-03-02 22:00Z")
    Path("t.csv").write_text(f"id,submitted\n1,{time}\n")
    write_zip("a.zip", {"ann_1_10_a.ipynb": RIGHT})
    before = snapshot(course)
    printed = chalkgrad("collect", LOGISTIC, "a.zip", "--times", "t.csv", status=int(is_refused))
    assert ("lacks its zone or its hour" in printed) == (snapshot(course) == before) == is_refused


def test_a_failed_collect_leaves_everything_as_it_was(course, chalkgrad, monkeypatch):
    chalkgrad("collect", LOGISTIC, write_zip("a.zip", {"ann_1_10_a.ipynb": PARTIAL, "bo_2_11_a.ipynb": RIGHT}))
    files = {"ann_1_20_a.ipynb": RIGHT, "bo_2_21_a.ipynb": RIGHT, "cy_3_22_a.ipynb": RIGHT, "di_4_23_a.ipynb": b"big"}
    write_zip("b.zip", files)

    def write_until_full(folder, files):
        write_files(folder, files)
        if b"big" in files.values():
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("chalkgrad.lms.folder.write_files", write_until_full)
    before = snapshot(course)
    assert "No space left" in chalkgrad("collect", LOGISTIC, "b.zip", status=1)
    assert snapshot(course) == before


def test_of_two_collects_at_once_one_waits(course):
    write_zip("a.zip", {f"s{n}_{100 + n}_{900 + n}_a.ipynb": RIGHT for n in range(20)})
    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(lambda _: collect_archive(course, course.assignment(LOGISTIC), Path("a.zip")), "ab"))
    assert sorted((len(run.collected), len(run.unchanged), run.attention) for run in runs) == [(0, 20, []), (20, 0, [])]


def test_collecting_again_takes_away_the_released_versions_1970(course, chalkgrad):
    chalkgrad("collect", LOGISTIC, write_zip("a.zip", {"ann_1_10_a.ipynb": RIGHT}))
    (stamp := course.folder("submitted", LOGISTIC, "ann_1") / "timestamp.txt").write_text(UNKNOWN_TIME)
    with open_gradebook(course) as book, book.db.no_autoflush:
        book.add_submission(LOGISTIC, "ann_1", timestamp=UNKNOWN_TIME)
    chalkgrad("collect", LOGISTIC, "a.zip")
    with open_gradebook(course) as book:
        assert book.find_submission(LOGISTIC, "ann_1").timestamp is None and not stamp.exists()


def test_a_translated_worksheet_from_excel_tells_namesakes_apart(course, chalkgrad):
    configure(course, "c.Chalkgrad.lms_timezone = 'Europe/Berlin'")
    add_ordinary(course, "ps1", "p.ipynb")
    header = "ID;Vollständiger Name;E-Mail-Adresse;Bewertung;Bestwertung;Geändert (Abgabe);Geändert (Bewertung)\n"
    for name, people in {"ps1": {1: "one", 2: "two"}, LOGISTIC: {11: "two", 12: "one"}}.items():
        row = "Teilnehmer/in{};Li Wei;{}@example.org;;30,00;Montag, 2. März 2026, 21:30;-\n"
        Path("w.csv").write_text(header + "".join(row.format(*each) for each in people.items()), "cp1252")
        files = {f"Li Wei_{n}_assignsubmission_file/p.ipynb": email for n, email in people.items()}
        chalkgrad("collect", name, write_zip("a.zip", files), "--times", "w.csv")
    found = {student: submitted(course, student) for student in course.students(LOGISTIC)}
    assert found == {"Li_Wei_1": b"one", "Li_Wei_2": b"two"}
    assert submitted(course, "Li_Wei_1", "timestamp.txt").startswith(b"2026-03-02 20:30")
    Path("w.csv").write_text("id;time\n11;2 марта 2026, 21:30\n", "cp1251")
    assert "as CSV UTF-8" in chalkgrad("collect", LOGISTIC, "a.zip", "--times", "w.csv", status=1)


def test_a_teams_name_before_a_members_makes_no_new_student(course, chalkgrad):
    add_ordinary(course, "ps1", "p.ipynb")
    chalkgrad("collect", "ps1", write_zip("a.zip", {"Ann Roe_1_assignsubmission_file/p.ipynb": RIGHT}))
    Path("w.csv").write_text("Identifier,Full name,Group,Submitted\nParticipant 7,Ann Roe,Team A,2026-03-02 09:00Z\n")
    write_zip("b.zip", {"Team A-Ann Roe_7_assignsubmission_file_/p.ipynb": RIGHT})
    chalkgrad("collect", LOGISTIC, "b.zip", "--times", "w.csv")
    assert course.students(LOGISTIC) == ["Ann_Roe"]


@pytest.mark.parametrize(
    "first, second",
    [
        ("1-7 - Ann - Mar 2, 2026 905 AM/", "1-7 - Ann - Mar 3, 2026 905 AM/"),
        ("HW_Ann_attempt_2026-03-02-09-05-00_", "HW_Ann_attempt_2026-03-03-09-05-00_"),
    ],
)
def test_a_later_attempt_with_no_notebook_does_not_cost_the_notebook(course, chalkgrad, first, second):
    configure(course, "c.Chalkgrad.lms_timezone = 'UTC'")
    write_zip("a.zip", {f"{first}w.ipynb": RIGHT, f"{second}plot.png": b"x"})
    assert "plot.png was not placed" in chalkgrad("collect", LOGISTIC, "a.zip", status=1)
    (student,) = course.students(LOGISTIC)
    assert submitted(course, student) == RIGHT
    assert submitted(course, student, "timestamp.txt").startswith(b"2026-03-02 09:05")


def test_what_was_typed_into_canvas_is_kept(course, chalkgrad):
    write_zip("a.zip", {"ann_1_link.html": b"colab", "bo_2_text.html": b"ill", "cy_3_30_w.ipynb": RIGHT})
    assert "(link.html)" in chalkgrad("collect", LOGISTIC, "a.zip", status=1)
    assert (submitted(course, "ann_1", "link.html"), submitted(course, "bo_2", "text.html")) == (b"colab", b"ill")


@pytest.mark.parametrize("time", ["02-Mar-26 21:30", "2026年03月02日 21:30"])
def test_a_column_of_dates_is_found_however_they_are_spelt(course, chalkgrad, time):
    configure(course, "c.Chalkgrad.lms_timezone = 'UTC'")
    Path("t.csv").write_text(f"id,time\n1,{time}\n", "utf-8")
    chalkgrad("collect", LOGISTIC, write_zip("a.zip", {"ann_1_10_w.ipynb": RIGHT}), "--times", "t.csv")
    assert submitted(course, "ann_1", "timestamp.txt").startswith(b"2026-03-02 21:30")


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_later_work_that_was_dated_by_hand_is_kept(course, chalkgrad, mark):
    own = {f"{LOGISTIC}.ipynb": RIGHT, "timestamp.txt": mark + b"2026-03-05 12:00:00 UTC\r\n"}
    write_files(course.folder("submitted", LOGISTIC, "ann_1"), own)
    Path("t.csv").write_text("id,time\n1,2026-03-02 21:30 UTC\n")
    printed = chalkgrad("collect", LOGISTIC, write_zip("a.zip", {"ann_1_10_w.ipynb": PARTIAL}), "--times", "t.csv")
    assert "is later, and is kept" in printed and submitted(course, "ann_1") == RIGHT
