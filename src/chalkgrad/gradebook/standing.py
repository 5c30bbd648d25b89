"""Where each student stands now, for the report and the export."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from nbgrader import api

from chalkgrad.course import Assignment, Course
from chalkgrad.errors import ChalkgradError, SubmissionError
from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.gradebook.deadlines import from_gradebook
from chalkgrad.gradebook.lateness import Lateness, LateWork, is_known
from chalkgrad.gradebook.provenance import Provenance, is_other_work
from chalkgrad.gradebook.roster import Roster, people_in
from chalkgrad.gradebook.scores import Scores
from chalkgrad.marks import Marks, mark_text, total
from chalkgrad.notebooks.built import read_release
from chalkgrad.notebooks.choose import choose
from chalkgrad.notebooks.recover import Recovery

TIME_IN_DOUBT = (
    "the time of handing in lacks its zone or its hour, and the late penalty depends on that. "
    "Set Chalkgrad.lms_timezone or give the time in full, and collect again"
)


@dataclass(frozen=True)
class Credit:
    """What one person gets for a folder's work. A group's members differ in their free days, and in being excused."""

    mark: float | None
    penalty: float
    lateness: Lateness | None
    is_excused: bool


@dataclass(frozen=True)
class Standing:
    student: str
    scores: Scores | None
    """None if there is no mark for what is now in `submitted/`."""
    marks: Marks | None
    attention: list[str]
    lms: dict[str, Any]
    credits: dict[str, Credit] = field(default_factory=dict)
    """By student id: of the folder's one owner, or of each member."""
    is_undated: bool = False
    """Whether there is a due date, and no time of handing in to hold against it."""


def standings(course: Course, assignment: Assignment, roster: Roster | None = None) -> list[Standing]:
    with open_gradebook(course) as gradebook:
        late = LateWork(course, gradebook, roster)
        late.record_penalties(assignment.name)
        gradebook.db.commit()
        return list(read_standings(course, gradebook, assignment, late))


def read_standings(
    course: Course, gradebook: api.Gradebook, assignment: Assignment, late: LateWork
) -> Iterator[Standing]:
    name, roster, deadlines = assignment.name, late.roster, late.deadlines
    scores = late.scores(name)
    students = sorted({*course.students(name), *scores})
    if not students:
        raise ChalkgradError(f"Nothing has been handed in for {name}.")
    times = {
        each.student_id: from_gradebook(each.timestamp)
        for each in gradebook.assignment_submissions(name)
        if is_known(each.timestamp)
    }
    losses = late.losses(name)
    provenance, due = Provenance(course, assignment), deadlines.dates(name).due
    for student in students:
        own, marks, attention = _current(course, assignment, provenance, student, scores.get(student))
        lms, time = roster.records.get((name, student), {}), times.get(student)
        span = timedelta(seconds=lms.get("time_within", 0))
        if own and lms.get("draft") and not lms.get("draft_counts"):
            own, marks = None, None
            attention.append(f"no mark, because Moodle has this as a draft; `export {name} --drafts` counts it")
        elif own and time and span and late.is_in_doubt(name, student, time, span):
            own, marks = None, None
            attention.append(f"no mark, because {TIME_IN_DOUBT}")
        for cell, (given, points) in own.capped.items() if own else ():
            attention.append(
                f"{cell} has a manual mark of {mark_text(given)} out of {mark_text(points)}, "
                f"counted as {mark_text(points)}; mark it again"
            )
        if own and lms.get("late") and not (due and time and time > due) and not deadlines.extension(name, student):
            if not due:
                why = "no due date is set"
            elif not time:
                why = "its time is unknown; give `collect` --times"
            else:
                why = (
                    f"its time is before the due date, {course.show_time(due)}; check both, and Chalkgrad.lms_timezone"
                )
            attention.append(f"Canvas flags this submission as late, but it has no penalty, because {why}")
        credits = {}
        for member in people_in(student, lms):
            person = roster.person(member)
            penalty = round(losses[student][person], 4)
            mark = total([*own.cells.values(), -penalty]) if own else None
            credits[member] = Credit(mark, penalty, late.of(name, person), (name, person) in deadlines.excused)
        if all(each.is_excused for each in credits.values()):
            attention = []
        yield Standing(student, own, marks, attention, lms, credits, bool(own and due and not time))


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
