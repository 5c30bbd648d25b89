"""`chalkgrad extend` and `excuse`: more time for some students, or no need to hand in at all."""

import difflib
from dataclasses import dataclass
from datetime import timedelta

from nbgrader import api

from chalkgrad.course import Course
from chalkgrad.errors import ChalkgradError, UsageError
from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.gradebook.deadlines import Dates, Deadlines
from chalkgrad.gradebook.lateness import PenaltyChange, commit_with_penalties
from chalkgrad.gradebook.roster import Roster
from chalkgrad.gradebook.schedule import how_to_set_due_date
from chalkgrad.gradebook.term_tables import EXCUSES, EXTENSIONS, put, remove, rows


@dataclass(frozen=True)
class Granted:
    dates: dict[str, Dates]
    """Of each student or group that it concerns."""
    penalties: list[PenaltyChange]
    """In any assignment, since free late days that come back may pay for later work."""


def grant_extensions(course: Course, name: str, students: list[str], days: float) -> Granted:
    """Replaces any earlier extension. Nothing is granted unless every student is known."""
    with open_gradebook(course) as gradebook:
        roster = Roster(course, gradebook)
        if not Deadlines(course, gradebook, roster).dates(name).due:
            raise ChalkgradError(f"{name} has no due date to extend. Set it with {how_to_set_due_date(name)}.")
        named = [_find(roster, name, each) for each in students]
        # A member's extension stays under their own id, so that it does not replace another member's.
        targets = {each if (folder := roster.folder(name, each)) in roster.groups else folder for each in named}
        _take_back(
            gradebook, roster, name, {each for target in targets for each in (target, *roster.credited(name, target))}
        )
        for target in targets if days else ():
            put(gradebook, EXTENSIONS, assignment=name, student=target, length=timedelta(days=days))
        return _commit(course, gradebook, roster, name, [roster.folder(name, each) for each in named])


def _take_back(gradebook: api.Gradebook, roster: Roster, name: str, people: set[str]) -> None:
    """An extension that was granted before the work came in may stand under another of a person's ids."""
    for assignment, student, _ in rows(gradebook, EXTENSIONS):
        if assignment == name and roster.person(student) in people:
            remove(gradebook, EXTENSIONS, assignment=name, student=student)
    for submission in gradebook.assignment_submissions(name):
        if roster.person(submission.student_id) in people:
            submission.extension = None
            if (name, submission.student_id) not in roster.records:
                _remove_if_empty(gradebook, submission)


def _remove_if_empty(gradebook: api.Gradebook, submission: api.SubmittedAssignment) -> None:
    """A submission that was made only to hold an extension shows in formgrader as work to mark."""
    grades = [each for notebook in submission.notebooks for each in notebook.grades]
    comments = [each for notebook in submission.notebooks for each in notebook.comments]
    entries = [value for each in grades for value in (each.auto_score, each.manual_score, each.extra_credit)]
    if all(value is None for value in (submission.timestamp, *entries, *(each.comment for each in comments))):
        for row in (*grades, *comments, *submission.notebooks, submission):
            gradebook.db.delete(row)


def excuse(course: Course, name: str, students: list[str], undo: bool = False) -> Granted:
    """Take an assignment out of these students' term, or put it back. A group's folder stands for all its members."""
    with open_gradebook(course) as gradebook:
        roster = Roster(course, gradebook)
        named = [_find(roster, name, each) for each in students]
        people = [
            person
            for each in named
            for person in (roster.credited(name, each) if each in roster.groups else [roster.person(each)])
        ]
        for assignment, student in rows(gradebook, EXCUSES):
            if assignment == name and roster.person(student) in people:
                remove(gradebook, EXCUSES, assignment=name, student=student)
        for person in () if undo else people:
            put(gradebook, EXCUSES, assignment=name, student=person)
        return _commit(course, gradebook, roster, name, people)


def _commit(course: Course, gradebook: api.Gradebook, roster: Roster, name: str, students: list[str]) -> Granted:
    changes = commit_with_penalties(course, gradebook, course.names())
    deadlines = Deadlines(course, gradebook, roster)
    return Granted({each: deadlines.dates(name, each) for each in students}, changes)


def _find(roster: Roster, name: str, text: str) -> str:
    """A folder of the assignment is taken at its word, since it may be a group's."""
    found = [text] if (name, text) in roster.records else roster.called(text)
    if len(found) > 1:
        raise UsageError(f"{text!r} fits several students: {', '.join(found)}. Name one of them.")
    if not found:
        close = difflib.get_close_matches(text, roster.people, cutoff=0.5)
        advice = "Wait until their work is collected, or add them with `nbgrader db student add`."
        raise UsageError(
            f"There is no student {text!r}, so nothing was changed. "
            + (f"Did you mean {' or '.join(close)}?" if close else advice)
        )
    return found[0]
