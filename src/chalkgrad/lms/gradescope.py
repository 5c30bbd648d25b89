"""Gradescope: writing the autograder's zip, and marking one submission inside it."""

import contextlib
import importlib.metadata
import json
import os
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

import chalkgrad
from chalkgrad.course import Assignment, Course
from chalkgrad.errors import CourseError, SubmissionError
from chalkgrad.files import files_in, write_whole, zipped
from chalkgrad.kinds.protocol import kind_of
from chalkgrad.marks import Marks
from chalkgrad.notebooks.submission import Submission
from chalkgrad.pages.views import exercise_text, notes, printable
from chalkgrad.running.packages import distributions
from chalkgrad.running.process import can_sandbox
from chalkgrad.settings import CONFIG_FILE, Settings

# Marking needs neither nbgrader nor JupyterLab.
_NEEDED = {"ipython", "landlock", "matplotlib", "msgpack", "numpy", "packaging", "platformdirs", "psutil", "pyseccomp"}
_NEEDED |= {"pytest", "traitlets"}
# Colab's, so that what runs there is understood.
_PYTHON = (3, 13)
# What the marker and a student's Python need, beside the memory that the student's code may take.
OVERHEAD_MB = 400


def write_autograder(course: Course, assignment: Assignment, output: Path) -> float:
    """Returns the points that the graders can award."""
    kind = kind_of(assignment)
    packages = distributions([*course.settings.packages, *kind.packages()])
    # The zip has the course's limits, and uses the sandbox where it can. A solution that needs more is found out here.
    confined = replace(course.settings, sandbox=True)
    with contextlib.closing(kind.marker(replace(confined, sandbox=can_sandbox(confined)))) as marker:
        points = marker.out_of
    settings = asdict(course.settings)
    config = [f"c.CourseDirectory.course_id = {settings.pop('course_id')!r}"]
    config += [f"c.Execute.timeout = {settings.pop('cell_time_limit')!r}"]
    config += [f"c.Chalkgrad.{name} = {value!r}" for name, value in settings.items()]

    files = {f"course/{name}": data for name, data in assignment.marking_files().items()}
    files[f"course/{CONFIG_FILE}"] = "\n".join(config).encode()
    files["python-version"] = ".".join(map(str, max(_PYTHON, sys.version_info[:2]))).encode()
    files["requirements.txt"] = "\n".join(_requirements(packages)).encode()
    for name, path in files_in(Path(chalkgrad.__file__).parent).items():
        if name.endswith(".py") and not name.startswith("bundled/"):
            files[f"engine/chalkgrad/{name}"] = path.read_bytes()
    scripts = {name: Path(__file__).with_name(name).read_bytes() for name in ("setup.sh", "run_autograder")}
    write_whole(output, zipped(scripts | files, executable=scripts))
    return points


def _requirements(packages: list[str]) -> list[str]:
    """The versions that mark here. The sandbox's are not installed off Linux, and there keep their ranges."""
    ours = {Requirement(line).name: line for line in importlib.metadata.requires("chalkgrad") or ()}
    lines = {name: ours[name] for name in sorted(_NEEDED)}
    for name in (*lines, "nbformat", *map(canonicalize_name, packages)):
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            # An index has no build such as PyTorch's +cpu.
            lines[name] = f"{name}=={Version(importlib.metadata.version(name)).public}"
    return list(lines.values())


def _results(marks: Marks, visibility: str) -> dict[str, Any]:
    tests = [
        {
            "name": exercise.name,
            "score": exercise.earned,
            "max_score": 0 if exercise.bonus else exercise.points,
            "status": "passed" if exercise.passed else "failed",
            "output": exercise_text(exercise),
            "output_format": "text",
            "visibility": visibility,
        }
        for exercise in marks.exercises
    ]
    # Shown at once, so it says only what helps to hand in properly.
    blank = [name for name, answered in marks.answered.items() if not answered]
    lines = ["Your notebook was received.", *notes(marks), *[f"Not answered: {', '.join(blank)}."] * bool(blank)]
    return {"score": marks.earned, "output": "\n".join(lines), "tests": tests}


def _confined(settings: Settings, root: Path) -> Settings:
    """A container may have no Landlock. Student code then runs as another user who is shut out, or not at all."""
    settings = replace(settings, run_as="nobody" if os.geteuid() == 0 else "", sandbox=True)
    if can_sandbox(settings):
        return settings
    private = [(root / name).stat() for name in ("source", "results")]
    if not settings.run_as or any(each.st_uid or each.st_mode & 0o077 for each in private):
        raise CourseError(
            "Nothing was run. This container has no sandbox, so run_autograder must be run as root, "
            "with source/ and results/ closed to other users."
        )
    return replace(settings, sandbox=False)


def run(root: Path) -> None:
    course = Course(root / "source" / "course")
    settings = _confined(course.settings, root)
    metadata = root / "submission_metadata.json"
    users = json.loads(metadata.read_bytes()).get("users") if metadata.exists() else None
    assignment, student = course.assignments()[0], str(users[0].get("email")) if users else ""
    submission = Submission.answering(assignment, student, files_in(root / "submission"), settings.size_limit_mb)
    try:
        with contextlib.closing(kind_of(assignment).marker(settings)) as marker:
            results = _results(marker.marks(submission), settings.gradescope_visibility)
    except SubmissionError as error:
        results = {"score": 0, "output": printable(f"Nothing was marked: {error}. Please hand in again.")}
    write_whole(root / "results" / "results.json", json.dumps({**results, "output_format": "text"}, indent=1))


if __name__ == "__main__":
    try:
        run(Path(sys.argv[1]))
    except CourseError as error:
        # With no results, Gradescope reports that the autograder failed, which is the truth.
        sys.exit(f"chalkgrad: {error}")
