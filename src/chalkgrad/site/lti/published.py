"""The marks that an LMS should hold, read from the gradebook as `export` reads them."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime

import sqlalchemy as sql
from nbgrader import api

from chalkgrad.course import Course
from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.gradebook.deadlines import from_gradebook
from chalkgrad.gradebook.lateness import LateWork, is_known
from chalkgrad.gradebook.roster import Roster
from chalkgrad.gradebook.scores import notebook_totals
from chalkgrad.gradebook.standing import Credit, read_standings
from chalkgrad.site.switches import has_more_time


@dataclass(frozen=True)
class Mark:
    given: float
    out_of: float
    handed_in: str


@dataclass(frozen=True)
class Published:
    """One assignment's marks, by person."""

    marks: dict[str, Mark]
    held: dict[str, str]
    """Why others who have handed in get none."""
    version: object
    """While this is the same, so are the marks. Working it out costs far less."""


def read_published(course: Course, earlier: dict[str, Published | None]) -> tuple[Roster, dict[str, Published]]:
    """Of each assignment that is named."""
    with open_gradebook(course) as gradebook:
        late, now, found = LateWork(course, gradebook), datetime.now(UTC), {}
        for name, known in earlier.items():
            submission = api.SubmittedAssignment
            query = sql.select(submission.student_id, submission.timestamp).join(submission.assignment)
            times = dict(gradebook.db.execute(query.where(api.Assignment.name == name)).tuples().all())
            waiting = {each for each in late.roster.people if has_more_time(late.deadlines, name, each, now)}
            credited = {each: late.roster.credited(name, each) for each in course.students(name)}
            version = (
                *(notebook_totals(gradebook, name), late.losses(name), late.deadlines.points.get(name)),
                *(late.deadlines.excused, times, waiting, credited),
            )
            if known and known.version == version:
                found[name] = known
            elif credited:
                found[name] = Published(*_marks(course, gradebook, late, name, times, waiting), version)
        return late.roster, found


def _marks(
    course: Course, gradebook: api.Gradebook, late: LateWork, name: str, times: dict[str, datetime], waiting: set[str]
) -> tuple[dict[str, Mark], dict[str, str]]:
    marks, held, folders = (
        {},
        {},
        Counter(each for folder in course.students(name) for each in late.roster.credited(name, folder)),
    )
    for standing in read_standings(course, gradebook, course.assignment(name), late):
        time = from_gradebook(times[standing.student]) if is_known(times.get(standing.student)) else None
        for member, credit in standing.credits.items():
            person = late.roster.person(member)
            if folders[person] and (name, standing.student) not in late.roster.records:
                continue
            if folders[person] > 1:
                held[person] = "They have handed in twice, under different ids. Leave one of the two in submitted/."
            elif credit.is_excused:
                held[person] = "Excused, so what the LMS holds is left alone."
            elif person in waiting:
                held[person] = "Their extension still runs."
            elif credit.mark is None or not standing.scores or not standing.scores.out_of:
                held[person] = f"There is no mark: {'; '.join(standing.attention) or 'the assignment has no points'}."
            else:
                reported = _time_to_report(time, late.deadlines.dates(name).due, credit)
                marks[person] = Mark(round(max(credit.mark, 0), 4), standing.scores.out_of, reported)
    return marks, held


def _time_to_report(time: datetime | None, due: datetime | None, credit: Credit) -> str:
    """Lateness that was paid for or forgiven here is not reported, or the LMS's own policy could charge for it again."""
    is_left_to_the_lms = credit.lateness and not (credit.penalty or credit.lateness.free_days)
    return (time if is_left_to_the_lms else min(time, due or time)).isoformat() if time else ""
