import io
import zipfile

import pytest
from support import LOGISTIC, as_bytes, configure, gradebook_scores, nbgrader, worked, write_zip

from chalkgrad.course import lms_record
from chalkgrad.lms import archive

RIGHT, PARTIAL = as_bytes(worked()), as_bytes(worked(log_odds=None))
DOWNLOADS = {
    "Canvas": (
        {
            "exampleann_101_9001_work.ipynb": PARTIAL,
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
    assert submitted(course, "ann_1", "timestamp.txt").startswith(b"1970")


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
