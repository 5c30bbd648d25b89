"""The machine's fault is never the student's."""

import errno
import os
import shutil
import subprocess
import sys

import psutil
import pytest
from support import FULL, LOGISTIC, configure, edit, gradebook_scores, nbgrader, reasons, scores, worked

from chalkgrad.authoring.sample import hand_in
from chalkgrad.course import Course
from chalkgrad.errors import CourseError

pytestmark = pytest.mark.end_to_end

# Root would read and write whatever the permissions say.
BOUND_BY_PERMISSIONS = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []


def test_nothing_is_marked_where_the_reference_fails_in_the_sandbox(course, chalkgrad):
    script = course.assignment(LOGISTIC).script
    edit(
        script, "    return np.log(p) - np.log1p(-p)", "    import os; os.listdir('/')\n    return np.log(p / (1 - p))"
    )
    chalkgrad("build", LOGISTIC)
    hand_in(course, LOGISTIC, "a", worked())
    for command in ("grade", "audit"):
        assert "the reference's own `log_odds` loses marks" in chalkgrad(command, LOGISTIC, status=1)
    assert gradebook_scores(course) == {}


def test_a_course_under_a_folder_with_brackets(template, tmp_path, monkeypatch, chalkgrad):
    course = Course(shutil.copytree(template, tmp_path / "ML [2026] 100% $HOME" / "course"))
    monkeypatch.chdir(course.root)
    hand_in(course, LOGISTIC, "a", worked())
    chalkgrad("build", "--check")
    assert "18 / 18" in chalkgrad("grade", LOGISTIC, "--feedback")
    chalkgrad("report", LOGISTIC)


def test_a_folder_that_cannot_be_read_or_written_is_listed_and_the_rest_are_marked(course):
    for student in ("closed", "fine", "frozen", "inner", "stuck"):
        hand_in(course, LOGISTIC, student, worked())
    course.folder("autograded", LOGISTIC, "stuck").mkdir(parents=True)
    modes = {"submitted/closed": 0, f"submitted/inner/{LOGISTIC}": 0, f"submitted/frozen/{LOGISTIC}": 0o555}
    modes[f"autograded/stuck/{LOGISTIC}"] = 0o555

    def run(*arguments):
        command = [*BOUND_BY_PERMISSIONS, sys.executable, "-m", "chalkgrad", *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    try:
        for folder, mode in modes.items():
            (course.root / folder).chmod(mode)
        graded, exported = run("grade", LOGISTIC, "--feedback"), run("export", LOGISTIC, "--output", "marks.csv")
    finally:
        for folder in modes:
            (course.root / folder).chmod(0o755)
    assert graded.returncode == 1 and graded.stderr == ""
    assert all(f"{student}: not marked through a fault" in graded.stdout for student in ("closed", "inner", "stuck"))
    assert gradebook_scores(course) == {"fine": 18, "frozen": 18}
    assert "Wrote 2 marks" in exported.stdout and "closed" in exported.stdout, exported.stderr


def test_a_bug_keeps_its_traceback_in_a_log(course, chalkgrad, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\nif sys.argv == ['-c']:\n    from chalkgrad.kinds.graded import GradedMarker as M\n    run = M.run\n"
        "    M.run = lambda marker, job: {}['planted'] if job.submission.student == 'a' else run(marker, job)"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    for student in "ab":
        hand_in(course, LOGISTIC, student, worked())
    printed = chalkgrad("grade", LOGISTIC, status=1)
    assert "a: not marked" in printed and "errors.log" in printed and "Traceback" not in printed
    assert "sitecustomize.py" in (course.root / ".chalkgrad/errors.log").read_text()
    assert gradebook_scores(course) == {"b": 18}


def test_a_full_disk_is_not_the_students_fault(mark, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    mark(worked())
    monkeypatch.setattr("chalkgrad.running.process.fill_scratch", full)
    with pytest.raises(CourseError, match="No space left"):
        mark(worked())


def test_sleep_is_charged_where_every_process_is_called_running(mark, monkeypatch):
    mark(worked(), time_limit=0.5)
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(psutil.Process, "status", lambda self: psutil.STATUS_RUNNING)
    marks = mark(worked(log_odds="import time\ndef log_odds(p): time.sleep(99)"), time_limit=0.5)
    assert scores(marks) == FULL | {"log_odds": 0} and "time limit" in reasons(marks, "log_odds")


def test_windows_is_told_in_one_line_what_needs_wsl(course, chalkgrad, monkeypatch):
    monkeypatch.setattr("chalkgrad.cli.ON_WINDOWS", True)
    (line,) = chalkgrad("grade", LOGISTIC, status=2).splitlines()
    assert "WSL" in line and "grade" in line


def test_formgraders_button_marks_a_renamed_notebook_again(course, chalkgrad):
    hand_in(course, LOGISTIC, "a", worked())
    notebook = course.folder("submitted", LOGISTIC, "a") / f"{LOGISTIC}.ipynb"
    notebook.rename(notebook.with_name("final (2).ipynb"))
    chalkgrad("grade", LOGISTIC)
    configure(course, "c.Chalkgrad.memory_limit_mb = 999")
    marked = course.folder("autograded", LOGISTIC, "a") / notebook.name
    before = marked.read_bytes()
    done = nbgrader(course.root, "autograde", LOGISTIC, "--student", "a", "--force")
    assert done.returncode == 0, done.stderr
    assert marked.read_bytes() != before and gradebook_scores(course) == {"a": 18}


@pytest.mark.parametrize("option", ["--notebook", "--student"])
def test_another_project_may_have_options_of_the_same_name(tmp_path, option):
    (tmp_path / "conftest.py").write_text(f"def pytest_addoption(parser): parser.addoption({option!r})")
    (tmp_path / "test_it.py").write_text(f"def test_it(request): assert request.config.getoption({option!r}) == 'x'")
    done = subprocess.run([sys.executable, "-m", "pytest", option, "x"], cwd=tmp_path, capture_output=True, text=True)
    assert "1 passed" in done.stdout, done.stderr
