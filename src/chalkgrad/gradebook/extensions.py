"""`chalkgrad extend`: more time for some students, before or after they hand in."""

import difflib
from dataclasses import dataclass
from datetime import datetime, timedelta

from nbgrader import api

from chalkgrad.course import Course
from chalkgrad.errors import ChalkgradError, UsageError
from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.gradebook.lateness import Deadlines, refresh_penalties
from chalkgrad.gradebook.roster import Identity, Roster


@dataclass(frozen=True)
class Extended:
    due: dict[str, datetime]
    """In UTC, for each student or group."""
    penalties: dict[tuple[str, str], tuple[float, float]]
    """Those that moved, by assignment and student. Free late days that come back may pay for later work."""


def how_to_set_due_date(name: str) -> str:
    return f'`nbgrader db assignment add {name} --duedate="YYYY-MM-DD 23:59:00 UTC"`'


def grant_extensions(course: Course, name: str, students: list[str], days: float) -> Extended:
    """Replaces any earlier extension. Nothing is granted unless every student is known."""
    with open_gradebook(course) as gradebook:
        roster = Roster(course, gradebook)
        due = Deadlines(gradebook, roster).due
        if name not in due:
            raise ChalkgradError(f"{name} has no due date to extend. Set it with {how_to_set_due_date(name)}.")
        if not gradebook.find_assignment(name).notebooks:
            raise ChalkgradError(f"{name} is not in the gradebook yet. Run `chalkgrad build {name}`.")
        folders = {folder: roster.credited(name, folder) for each, folder in roster.records if each == name}
        folder_of = {person: folder for folder, people in folders.items() for person in people}
        people = [each if each in folders else _person(roster, each) for each in students]
        shown = {each: each if each in folders else folder_of.get(each, each) for each in people}
        # A member's extension stays under their own id, so that it does not replace another member's.
        targets = dict.fromkeys(each if folder in roster.groups else folder for each, folder in shown.items())
        granted = {each.student_id: each for each in gradebook.assignment_submissions(name)}
        for target in targets:
            # One that was granted before the work came in may stand under another of its people's ids.
            for student, submission in granted.items():
                if roster.person(student) in roster.credited(name, target):
                    submission.extension = None
            if target not in granted and days:
                gradebook.update_or_create_student(target)
                # nbgrader adds the submission to the session last, which SQLAlchemy warns of at each flush before that.
                with gradebook.db.no_autoflush:
                    granted[target] = gradebook.add_submission(name, target)
            if target in granted:
                granted[target].extension = timedelta(days=days) or None
        gradebook.db.commit()
        deadlines = Deadlines(gradebook, roster)
        moved = {each: due[name] + deadlines.extension(name, each) for each in shown.values()}
        return Extended(moved, _refresh(course, gradebook, roster))


def _refresh(course: Course, gradebook: api.Gradebook, roster: Roster) -> dict[tuple[str, str], tuple[float, float]]:
    return {
        (name, student): change
        for name in course.names()
        for student, change in refresh_penalties(course, gradebook, name, roster=roster).items()
    }


def _person(roster: Roster, text: str) -> str:
    """By student id, or by the LMS's id, a login or an email address."""
    found = roster.find(Identity("", text, "", (text,)).keys)
    if len(found) > 1:
        raise UsageError(f"{text!r} fits several students: {', '.join(found)}. Name one of them.")
    if not found:
        close = difflib.get_close_matches(text, roster.people, cutoff=0.5)
        advice = "Grant it once their work is collected, or add them with `nbgrader db student add`."
        raise UsageError(
            f"There is no student {text!r}, so nothing was granted. "
            + (f"Did you mean {' or '.join(close)}?" if close else advice)
        )
    return found[0]
