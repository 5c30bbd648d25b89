"""`superseded/`, where work goes when later work takes its place."""

import itertools
from datetime import datetime
from pathlib import Path

from nbgrader import utils

from chalkgrad.course import Assignment, Course, lms_record
from chalkgrad.gradebook.deadlines import for_gradebook
from chalkgrad.lms.undo import Undoable
from chalkgrad.lms.unpack import Unpacked


def _shelf(course: Course, assignment: Assignment, student: str) -> Path:
    return course.root / "superseded" / student / assignment.name


def set_aside(course: Course, assignment: Assignment, student: str, files: Undoable) -> Path:
    """Returns where the work now is, within the course."""
    shelf = _shelf(course, assignment, student)
    target = next(shelf / str(n) for n in itertools.count(1) if not (shelf / str(n)).exists())
    files.move(course.folder("submitted", assignment.name, student), target)
    marked = course.folder("autograded", assignment.name, student)
    # nbgrader marks again only what has a later time, and the time may be unknown.
    if marked.exists() and not assignment.has_graders:
        files.move(marked, target.with_name(f"{target.name}-autograded"))
    return target.relative_to(course.root)


def reason_to_keep(course: Course, assignment: Assignment, student: str, work: Unpacked, time: datetime | None) -> str:
    """Why `work` seems older than what is collected, where the download's names do not say. Empty if it does not."""
    folder = course.folder("submitted", assignment.name, student)
    record = lms_record(folder)
    if any(lms_record(each).get("contents") == work.contents for each in _shelf(course, assignment, student).glob("*")):
        return "this work was collected before, and later work has replaced it"
    if time and record.get("time_from_sheet") and (folder / "timestamp.txt").exists():
        is_older = for_gradebook(time) < utils.parse_utc((folder / "timestamp.txt").read_text().strip())
        return "the work that is already collected was handed in later" * bool(is_older)
    is_older = work.packed < str(record.get("packed", ""))
    return "the work that is already collected came from a later download" * is_older
