"""An assignment's dates, and what they mean for one student. Times have a zone.

Each function reads the whole roster. For many students at once, ask one `LateWork` and its `deadlines`.
"""

import itertools
from dataclasses import asdict, replace
from datetime import datetime

from nbgrader import api

from chalkgrad.course import Course
from chalkgrad.errors import UsageError
from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.gradebook.deadlines import Dates, Deadlines, for_gradebook
from chalkgrad.gradebook.lateness import PenaltyChange, commit_with_penalties
from chalkgrad.gradebook.roster import Roster
from chalkgrad.gradebook.term_tables import DATES, put


def how_to_set_due_date(name: str) -> str:
    return f'`chalkgrad schedule {name} --due "YYYY-MM-DD 23:59"`'


def read_schedule(course: Course, student: str | None = None) -> dict[str, Dates]:
    """Every assignment's dates: the class's, or a student's own, with their extensions."""
    with open_gradebook(course) as gradebook:
        deadlines = Deadlines(course, gradebook, Roster(course, gradebook))
    return {name: deadlines.dates(name, student) for name in course.names()}


def set_dates(course: Course, name: str, **changes: datetime | None) -> list[PenaltyChange]:
    """Set any of `opens`, `due` and `closes`. None takes a date away, and those that are not named stay."""
    name = course.assignment(name).name
    with open_gradebook(course) as gradebook:
        dates = replace(Deadlines(course, gradebook, Roster(course, gradebook)).dates(name), **changes)
        given = [(label, time) for label, time in asdict(dates).items() if time]
        if any(time.tzinfo is None for _, time in given):
            raise ValueError("A date needs its zone.")
        for (first, early), (second, late) in itertools.pairwise(given):
            if early > late:
                raise UsageError(
                    f"Nothing was changed: --{first} ({course.show_time(early)}) "
                    f"would be after --{second} ({course.show_time(late)})."
                )
        entry = gradebook.db.query(api.Assignment).filter_by(name=name).one_or_none()
        gradebook.db.add(entry := entry or api.Assignment(name, course_id=gradebook.course_id))
        entry.duedate = for_gradebook(dates.due)
        put(gradebook, DATES, assignment=name, opens=for_gradebook(dates.opens), closes=for_gradebook(dates.closes))
        return commit_with_penalties(course, gradebook, course.names())
