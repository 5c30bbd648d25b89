"""When each assignment opens, is due and closes for each student, and who is excused from it.

Times have a zone here, and none in the gradebook, where they are UTC. A day is a calendar day in the course's zone.
"""

import itertools
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

import sqlalchemy as sql
from nbgrader import api

from chalkgrad.course import Course
from chalkgrad.gradebook.roster import Roster
from chalkgrad.gradebook.term_tables import DATES, EXCUSES, EXTENSIONS, rows


@dataclass(frozen=True)
class Dates:
    opens: datetime | None = None
    due: datetime | None = None
    closes: datetime | None = None


def from_gradebook(time: datetime | None) -> datetime | None:
    return time.replace(tzinfo=UTC) if time else None


def for_gradebook(time: datetime | None) -> datetime | None:
    return time.astimezone(UTC).replace(tzinfo=None) if time else None


def later(time: datetime, length: timedelta, zone: tzinfo) -> datetime:
    """Whole days keep the time on the clock. Where the clocks skip or repeat that time, it is the later reading."""
    if length.days:
        local = time.astimezone(zone) + timedelta(days=length.days)
        time = max(local.replace(fold=fold).astimezone(UTC) for fold in (0, 1))
    return time + length % timedelta(days=1)


class Deadlines:
    """As the gradebook stood when this was made. A `student` may also be a group's folder."""

    def __init__(self, course: Course, gradebook: api.Gradebook, roster: Roster) -> None:
        self._course, self._roster = course, roster
        ours = {row.assignment: (row.opens, row.closes) for row in rows(gradebook, DATES)}
        self._dates: dict[str, Dates] = {}
        self.points: dict[str, float] = {}
        for each in gradebook.assignments:
            opens, closes = ours.get(each.name, (None, None))
            self._dates[each.name] = Dates(*map(from_gradebook, (opens, each.duedate, closes)))
            self.points[each.name] = each.max_score
        self.excused = {(name, roster.person(student)) for name, student in rows(gradebook, EXCUSES)}
        """Pairs of an assignment and a person."""
        self._extensions: dict[tuple[str, str], timedelta] = {}
        submission = api.SubmittedAssignment
        query = sql.select(api.Assignment.name, submission.student_id, submission.extension).join(submission.assignment)
        granted = gradebook.db.execute(query.where(submission.extension.is_not(None))).all()
        for name, student, extension in (*granted, *rows(gradebook, EXTENSIONS)):
            for person in roster.credited(name, student):
                self._extensions[name, person] = max(extension, self._extensions.get((name, person), extension))

    def extension(self, name: str, student: str) -> timedelta:
        """A group has the longest of its members'."""
        people = self._roster.credited(name, self._roster.folder(name, student))
        return max(self._extensions.get((name, each), timedelta()) for each in people)

    def dates(self, name: str, student: str | None = None) -> Dates:
        """The class's, or a student's own. An extension moves both the due and the closing time."""
        dates = self._dates.get(name, Dates())
        if student is None or not (extension := self.extension(name, student)):
            return dates
        moved = (each and later(each, extension, self._course.zone) for each in (dates.due, dates.closes))
        return Dates(dates.opens, *moved)

    def is_past(self, deadline: datetime | None, time: datetime) -> bool:
        """A deadline includes its own minute, and then the minutes of grace."""
        allowed = timedelta(minutes=1 + self._course.settings.grace_minutes)
        return deadline is not None and time >= deadline.replace(second=0, microsecond=0) + allowed

    def days_past(self, due: datetime, time: datetime) -> int:
        """By how many days the deadline would have to move. A day that has begun counts in full."""
        too_few = (time - due - timedelta(minutes=self._course.settings.grace_minutes)).days - 1
        tried = itertools.count(max(0, too_few))
        return next(n for n in tried if not self.is_past(later(due, timedelta(days=n), self._course.zone), time))
