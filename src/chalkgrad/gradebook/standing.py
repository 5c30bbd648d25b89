"""Where each student stands now, for the report and the export."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from chalkgrad.course import Assignment, Course
from chalkgrad.errors import ChalkgradError, SubmissionError
from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.gradebook.lateness import Deadlines, Lateness, is_known, late_work, refresh_penalties
from chalkgrad.gradebook.provenance import Provenance, is_other_work
from chalkgrad.gradebook.roster import Roster
from chalkgrad.gradebook.scores import Scores, read_scores
from chalkgrad.marks import Marks
from chalkgrad.notebooks.built import read_release
from chalkgrad.notebooks.choose import choose
from chalkgrad.notebooks.recover import Recovery


@dataclass(frozen=True)
class Standing:
    student: str
    scores: Scores | None
    """None if there is no mark for what is now in `submitted/`."""
    marks: Marks | None
    attention: list[str]
    lms: dict[str, Any]
    aliases: list[str]
    """Other ids that the gradebook has for the student."""
    lateness: Lateness | None = None
    is_undated: bool = False
    """Whether there is a due date, and no time of handing in to hold against it."""


def standings(course: Course, assignment: Assignment, roster: Roster | None = None) -> Iterator[Standing]:
    name = assignment.name
    with open_gradebook(course) as gradebook:
        roster = roster or Roster(course, gradebook)
        refresh_penalties(course, gradebook, name, roster=roster)
        scores, late = read_scores(gradebook, name), late_work(course, gradebook, roster)
        deadlines = Deadlines(gradebook, roster)
        dated = {each.student_id for each in gradebook.assignment_submissions(name) if is_known(each.timestamp)}
    students = sorted({*course.students(name), *scores})
    if not students:
        raise ChalkgradError(f"Nothing has been handed in for {name}.")
    provenance = Provenance(course, assignment)
    for student in students:
        own, marks, attention = _current(course, assignment, provenance, student, scores.get(student))
        lms = roster.records.get((name, student), {})
        for cell, (given, points) in own.capped.items() if own else ():
            attention.append(
                f"{cell} has a manual mark of {given:g} out of {points:g}, counted as {points:g}; mark it again"
            )
        if own and lms.get("late") and (name, student) not in late and not deadlines.extension(name, student):
            if name not in deadlines.due:
                why = "no due date is set"
            elif student not in dated:
                why = "its time is unknown; give `collect` --times"
            else:
                why = "its time is before the due date; check both, and Chalkgrad.lms_timezone"
            attention.append(f"Canvas flags this submission as late, but it has no penalty, because {why}")
        is_undated = bool(own) and name in deadlines.due and student not in dated
        yield Standing(
            student, own, marks, attention, lms, roster.aliases(student), late.get((name, student)), is_undated
        )


def _current(
    course: Course, assignment: Assignment, provenance: Provenance, student: str, scores: Scores | None
) -> tuple[Scores | None, Marks | None, list[str]]:
    """The marks, if they belong to what is now in `submitted/`, and what needs attention."""
    to_grade = f"run `chalkgrad grade {assignment.name}`"
    not_yet = [f"this submission is not marked yet; {to_grade}"]
    folder = course.folder("submitted", assignment.name, student)
    if not all(os.access(each, os.R_OK | os.X_OK) for each in (folder.parent, folder) if os.path.exists(each)):
        return None, None, ["the folder in submitted/ cannot be read; look at its permissions"]
    if not folder.is_dir():
        return None, None, ["the submission is gone from submitted/, so its earlier mark does not count"]
    previous = provenance.previous(student)
    submission, stamp = provenance.current(student)
    if not assignment.has_graders:
        # What nbgrader itself marked has no stamp, and is taken on trust.
        is_same = previous.get("submission", stamp["submission"]) == stamp["submission"]
        is_marked = is_same and scores and course.folder("autograded", assignment.name, student).is_dir()
        return (scores, None, []) if is_marked else (None, None, not_yet)
    if scores is None or is_other_work(stamp, previous):
        try:
            released = read_release(assignment)
            choose(submission, assignment.name, Recovery(released, ()))
        except SubmissionError as error:
            return None, None, [f"not marked: {error}"]
        return None, None, not_yet
    marks = Marks.from_dict(previous["marks"])
    is_stale = previous["graders"] != provenance.graders
    return scores, marks, [*marks.attention, *[f"marked before the assignment last changed; {to_grade}"] * is_stale]
