import datetime
import sqlite3
import subprocess
import sys
import time

import psutil
import pytest
from nbgrader.api import Gradebook
from support import LOGISTIC, ROOT, configure, edit, gradebook_scores, hand_in_class, mistake, stored_marks, worked

from chalkgrad.authoring.sample import hand_in

GRADERS = "autograder/08_logistic/test_logistic.py"


def gradebook(course):
    return Gradebook(f"sqlite:///{course.root}/gradebook.db")


def test_a_class_with_bad_files_is_still_marked(course, chalkgrad):
    odd_name = "Zoë O'Neil [b] (2)"
    hand_in(course, LOGISTIC, odd_name, worked(sigmoid=mistake("ratio_of_exponentials").source, heavy_penalty=None))
    for student in ("cut", "huge", "none", "linked"):
        hand_in(course, LOGISTIC, student, worked())
    path = {
        student: course.folder("submitted", LOGISTIC, student) / "08_logistic.ipynb"
        for student in course.students(LOGISTIC)
    }
    path["cut"].write_bytes(path["cut"].read_bytes()[:900])
    with path["huge"].open("ab") as file:
        file.truncate(51 * 2**20)
    path["none"].unlink()
    path["linked"].unlink()
    path["linked"].symlink_to(course.root / "source/08_logistic/08_logistic.ipynb")
    before = path[odd_name].read_bytes()

    for _ in range(2):
        printed = chalkgrad("grade", LOGISTIC, status=1)
        assert all(piece in printed for piece in ("cut short", "limit of 50 MB", "no notebook", "4 not marked"))
    assert gradebook_scores(course) == {odd_name: 17}
    assert path[odd_name].read_bytes() == before
    with gradebook(course) as book:
        grades = {
            each.name: (each.auto_score, each.needs_manual_grade)
            for each in book.find_submission(LOGISTIC, odd_name).notebooks[0].grades
        }
    assert (grades["check_sigmoid"], grades["why_weights_diverge"], grades["heavy_penalty"]) == (
        (1, False),
        (None, True),
        (0, False),
    )


@pytest.mark.end_to_end
def test_marks_are_the_same_at_any_number_of_workers(course, chalkgrad):
    hand_in_class(course, 8)
    chalkgrad("grade", LOGISTIC, "--jobs", 1)
    alone = [[check for each in exercises for check in each["checks"]] for exercises in stored_marks(course).values()]
    chalkgrad("grade", LOGISTIC, "--jobs", 3, "--force")
    assert alone == [
        [check for each in exercises for check in each["checks"]] for exercises in stored_marks(course).values()
    ]


def test_only_what_changed_is_marked_again(course, chalkgrad):
    hand_in(course, LOGISTIC, "a", worked())
    hand_in(course, LOGISTIC, "b", worked(log_odds=None))
    chalkgrad("grade", LOGISTIC)
    assert "0 marked, 2 unchanged" in chalkgrad("grade", LOGISTIC)
    hand_in(course, LOGISTIC, "b", worked())
    printed = chalkgrad("grade", LOGISTIC)
    assert "1 marked, 1 unchanged" in printed and "b: 17 -> 18 (log_odds 0 -> 1)" in printed
    edit(course.root / GRADERS, '"log_odds", points=1', '"log_odds", points=2.5')
    assert "a: 18 -> 19.5" in chalkgrad("grade", LOGISTIC, "--student", "a")
    (course.root / "gradebook.db").unlink()
    assert "2 marked" in chalkgrad("grade", LOGISTIC)
    assert gradebook_scores(course) == {"a": 19.5, "b": 19.5}


def test_the_failing_call_is_taken_out_of_work_that_is_already_marked(course, chalkgrad):
    hand_in(course, LOGISTIC, "a", worked(log_odds="def log_odds(p): return 2 * p"))
    page = course.folder("feedback", LOGISTIC, "a") / f"{LOGISTIC}.html"
    chalkgrad("grade", LOGISTIC, "--feedback")
    assert "Try it" in page.read_text()
    configure(course, "c.Chalkgrad.show_failing_call = False")
    chalkgrad("grade", LOGISTIC, "--feedback")
    assert "Try it" not in page.read_text()


def test_a_regrade_with_a_new_exercise_keeps_all_manual_work(course, chalkgrad):
    """The new exercise is the one in the authors' guide."""
    hand_in(course, LOGISTIC, "a", worked())
    chalkgrad("grade", LOGISTIC)
    with gradebook(course) as book:
        grade = book.find_grade("heavy_penalty", LOGISTIC, LOGISTIC, "a")
        grade.manual_score, grade.extra_credit, grade.needs_manual_grade = 1.5, 1, False
        book.find_comment("sigmoid", LOGISTIC, LOGISTIC, "a").manual_comment = "Neat."
        book.find_submission(LOGISTIC, "a").extension = datetime.timedelta(days=2)
        book.db.commit()

    blocks = [block.split("```")[0] for block in (ROOT / "docs/authors.md").read_text().split("```python\n")[1:]]
    for path, start in {"solutions/08_logistic/08_logistic.py": "# %%", GRADERS: "from chalkgrad.checks"}.items():
        with (course.root / path).open("a") as file:
            file.write("\n\n" + next(block for block in blocks if block.startswith(start)))
    assert "chalkgrad build" in chalkgrad("grade", LOGISTIC, status=1)
    chalkgrad("build")
    assert "audit passed" in chalkgrad("audit", "--seeds", 1)
    assert "18 / 20" in chalkgrad("grade", LOGISTIC, "--feedback")

    with gradebook(course) as book:
        submission = book.find_submission(LOGISTIC, "a")
        assert (submission.score, submission.max_score, submission.extension.days) == (20.5, 24, 2)
        assert not book.find_grade("heavy_penalty", LOGISTIC, LOGISTIC, "a").needs_manual_grade
    assert "Neat." in (course.folder("feedback", LOGISTIC, "a") / "08_logistic.html").read_text()

    hand_in(course, LOGISTIC, "a", worked(heavy_penalty="Another answer."))
    chalkgrad("grade", LOGISTIC)
    with gradebook(course) as book:
        grade = book.find_grade("heavy_penalty", LOGISTIC, LOGISTIC, "a")
        assert (grade.manual_score, grade.needs_manual_grade) == (1.5, True)

    edit(course.root / "solutions/08_logistic/08_logistic.py", "written:heavy_penalty", "written:renamed")
    assert "has manual marks" in chalkgrad("build", status=1)


def test_late_penalties_are_worked_out_afresh(course, chalkgrad):
    configure(course, "c.LateSubmissionPlugin.penalty_method = 'zero'")
    hand_in(course, LOGISTIC, "a", worked())
    with gradebook(course) as book:
        book.update_or_create_assignment(LOGISTIC, duedate="2025-12-31 12:00:00 UTC")
    assert "late penalty 0 -> 18" in chalkgrad("grade", LOGISTIC)
    with gradebook(course) as book:
        book.grant_extension(LOGISTIC, "a", days=2)
    assert "late penalty 18 -> 0" in chalkgrad("grade", LOGISTIC)


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        (GRADERS, "import pytest", "import pytset", "do not load"),
        (GRADERS, "reference.log_odds(p))", "reference.log_odds(p) + 1)", "The reference fails"),
        (GRADERS, "reference.log_odds(p))", "referense.log_odds(p))", "NameError"),
        (GRADERS, "assert_close(student.log_odds(p), reference.log_odds(p))", "pass", "without calling"),
        (GRADERS, "assert_close(student.log_odds(p), reference.log_odds(p))", "pytest.skip()", "The reference fails"),
        (
            GRADERS,
            "assert_close(student.log_odds(p), reference.log_odds(p))",
            "__import__('os')._exit(0)",
            "process died",
        ),
        (GRADERS, '"log_odds", points=1', '"log_oods", points=1', "log_oods"),
        ("nbgrader_config.py", "time_limit = 10", "time_limit = = 10", "does not load"),
        ("nbgrader_config.py", "time_limit = 10", "time_limit = 'long'", "time_limit"),
        ("nbgrader_config.py", "time_limit = 10", "timelimit = 10", "no setting"),
    ],
)
def test_a_fault_of_the_course_is_reported_and_awards_nothing(course, chalkgrad, path, old, new, message):
    hand_in(course, LOGISTIC, "a", worked())
    edit(course.root / path, old, new)
    printed = chalkgrad("grade", LOGISTIC, status=1)
    assert message in printed and "Traceback" not in printed
    with gradebook(course) as book:
        assert book.assignment_submissions(LOGISTIC) == []


def test_a_locked_gradebook_gets_a_bounded_wait(course, chalkgrad):
    configure(course, "c.Chalkgrad.gradebook_wait = 0.5")
    hand_in(course, LOGISTIC, "a", worked())
    other = sqlite3.connect(course.root / "gradebook.db")
    other.execute("BEGIN IMMEDIATE")
    assert "stayed locked for 0.5 s" in chalkgrad("grade", LOGISTIC, status=1)
    other.close()
    chalkgrad("grade", LOGISTIC)
    assert gradebook_scores(course) == {"a": 18}


def start_grading(course):
    """A run in which each submission takes a while, at the moment when the first has been recorded."""
    slow = "def log_odds(p):\n    import time; time.sleep(0.1)\n    return np.log(p / (1 - p))"
    for number in range(8):
        hand_in(course, LOGISTIC, f"s{number}", worked(log_odds=slow))
    grading = subprocess.Popen(
        [sys.executable, "-m", "chalkgrad", "grade", LOGISTIC, "--jobs", "1"], stdout=subprocess.DEVNULL
    )
    while not stored_marks(course):
        assert grading.poll() is None
        time.sleep(0.01)
    return grading


@pytest.mark.end_to_end
def test_a_killed_run_records_submissions_whole_and_the_next_finishes(course, chalkgrad):
    with start_grading(course) as grading:
        grading.kill()
    assert set(gradebook_scores(course).values()) == {18}
    assert len(gradebook_scores(course)) < 8
    assert "0 unchanged" not in chalkgrad("grade", LOGISTIC)
    assert list(gradebook_scores(course).values()) == [18] * 8


def test_a_failure_in_the_middle_of_recording_leaves_nothing_behind(course, chalkgrad):
    hand_in(course, LOGISTIC, "a", worked())
    with sqlite3.connect(course.root / "gradebook.db") as db:
        db.execute("CREATE TRIGGER full BEFORE INSERT ON comment BEGIN SELECT RAISE(ABORT, 'disk full'); END")
    assert "disk full" in chalkgrad("grade", LOGISTIC, status=1)
    assert gradebook_scores(course) == stored_marks(course) == {}


@pytest.mark.parametrize("depth", [0, 1, 2], ids=["worker", "fork server", "student's process"])
@pytest.mark.end_to_end
def test_a_process_killed_from_outside_costs_no_marks(course, depth):
    with start_grading(course) as grading:
        while len(family := psutil.Process(grading.pid).children(recursive=True)) < 3:
            time.sleep(0.01)
        family[depth].kill()
    assert grading.returncode == 0
    assert list(gradebook_scores(course).values()) == [18] * 8


def test_marks_only_leaves_the_explanations_to_the_next_run(course, chalkgrad):
    slip = mistake("ratio_of_exponentials")
    hand_in(course, LOGISTIC, "right", worked())
    hand_in(course, LOGISTIC, "slip", worked(sigmoid=slip.source))
    marked = course.folder("autograded", LOGISTIC, "slip") / f"{LOGISTIC}.ipynb"
    chalkgrad("grade", LOGISTIC, "--marks-only")
    assert gradebook_scores(course) == {"right": 18, "slip": 17}
    assert slip.advice[:20] not in marked.read_text()
    assert "0 marked, 2 unchanged" in chalkgrad("grade", LOGISTIC, "--marks-only")
    assert "leave out --marks-only" in chalkgrad("grade", LOGISTIC, "--marks-only", "--feedback", status=2)
    export = ["export", LOGISTIC, "--output", "marks.csv", "--feedback", "feedback.zip"]
    assert "slip: no page was written: its lost marks are not explained yet" in chalkgrad(*export, status=1)

    assert "1 marked, 1 unchanged" in chalkgrad("grade", LOGISTIC)
    assert gradebook_scores(course) == {"right": 18, "slip": 17}
    assert slip.advice[:20] in marked.read_text()
    assert "0 marked, 2 unchanged" in chalkgrad("grade", LOGISTIC, "--marks-only")
