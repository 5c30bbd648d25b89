"""Due dates, extensions, free late days and penalties. They depend on each other, so they are worked out afresh."""

import logging
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

import sqlalchemy as sql
from nbgrader import api, utils

from chalkgrad.course import UNKNOWN_TIME, Course
from chalkgrad.errors import CourseError
from chalkgrad.gradebook.roster import Roster
from chalkgrad.gradebook.scores import notebook_totals

DAY = timedelta(days=1).total_seconds()
_UNKNOWN = utils.parse_utc(UNKNOWN_TIME)


@dataclass(frozen=True)
class Lateness:
    """How late a submission is, after any extension."""

    seconds: float
    free_days: int = 0
    """Taken from the student's budget for the term."""

    @property
    def days(self) -> int:
        """A day that has begun counts in full."""
        return math.ceil(self.seconds / DAY)

    def __str__(self) -> str:
        free = f", {self.free_days} of them free" if self.free_days < self.days else ", paid with free late days"
        return f"{self.days} day{'s' * (self.days > 1)} late{free * bool(self.free_days)}"


def is_known(time: datetime | None) -> bool:
    return time is not None and time != _UNKNOWN


class Deadlines:
    """Each assignment's due date, and each person's extensions."""

    def __init__(self, gradebook: api.Gradebook, roster: Roster) -> None:
        self._roster = roster
        self.due: dict[str, datetime] = {each.name: each.duedate for each in gradebook.assignments if each.duedate}
        self._extensions: dict[tuple[str, str], timedelta] = {}
        submission = api.SubmittedAssignment
        query = sql.select(api.Assignment.name, submission.student_id, submission.extension).join(submission.assignment)
        for name, student, extension in gradebook.db.execute(query.where(submission.extension.is_not(None))):
            for person in roster.credited(name, student):
                self._extensions[name, person] = max(extension, self._extensions.get((name, person), extension))

    def extension(self, name: str, student: str) -> timedelta:
        """A group has the longest of its members'."""
        return max(self._extensions.get((name, each), timedelta()) for each in self._roster.credited(name, student))

    def of(self, name: str, student: str) -> datetime | None:
        return self.due[name] + self.extension(name, student) if name in self.due else None


def redate(gradebook: api.Gradebook, name: str, times: dict[str, datetime]) -> None:
    """Record when work that is already marked was handed in."""
    for submission in gradebook.assignment_submissions(name):
        if submission.student_id in times:
            submission.timestamp = utils.parse_utc(times[submission.student_id])
    gradebook.db.commit()


def _past_due() -> sql.Select[tuple[str, str, datetime]]:
    submission = api.SubmittedAssignment
    return (
        sql.select(api.Assignment.name, submission.student_id, submission.timestamp)
        .join(submission.assignment)
        .where(submission.timestamp > api.Assignment.duedate)
        .order_by(api.Assignment.duedate, api.Assignment.name, submission.student_id)
    )


def late_work(
    course: Course, gradebook: api.Gradebook, roster: Roster | None = None
) -> dict[tuple[str, str], Lateness]:
    """By assignment and student. Free days go to the earliest due first; a group has as many as its poorest member."""
    rows = gradebook.db.execute(_past_due()).all()
    if not rows:
        return {}
    roster = roster or Roster(course, gradebook)
    deadlines = Deadlines(gradebook, roster)
    spent: Counter[str] = Counter()
    late = {}
    for name, student, time in rows:
        seconds = (time - deadlines.of(name, student)).total_seconds()
        if seconds > 0 and (name, student) in roster.records:
            people = roster.credited(name, student)
            free = min(Lateness(seconds).days, *(course.settings.late_days - spent[each] for each in people))
            spent.update(dict.fromkeys(people, free))
            late[name, student] = Lateness(seconds, free)
    return late


def _penalty_rule(course: Course) -> Callable[[str, float, float], float | None]:
    """From a student, a score and the seconds that no free day covers, to the marks lost."""
    if share := course.settings.late_penalty_per_day:
        return lambda _, score, seconds: score * share * Lateness(seconds).days
    # This brings in nbconvert, so it waits until someone is late.
    from nbgrader.preprocessors import AssignLatePenalties

    owner = AssignLatePenalties(config=course.config)
    return owner.plugin_class(parent=owner, log=logging.getLogger(__name__)).late_submission_penalty  # type: ignore[no-any-return]


def refresh_penalties(
    course: Course, gradebook: api.Gradebook, name: str, student: str | None = None, roster: Roster | None = None
) -> dict[str, tuple[float, float]]:
    """Work the penalties out afresh. Returns the old and the new one for each student whose penalty changed."""
    submission, notebook = api.SubmittedAssignment, api.SubmittedNotebook
    may_have_one = sql.or_(notebook.late_submission_penalty.is_not(None), submission.timestamp > api.Assignment.duedate)
    query = gradebook.db.query(notebook, submission.student_id).join(notebook.assignment).join(submission.assignment)
    query = query.filter(api.Assignment.name == name, may_have_one)
    rows = (query.filter(submission.student_id == student) if student else query).all()
    if not rows:
        gradebook.db.commit()
        return {}
    late = late_work(course, gradebook, roster)
    totals = notebook_totals(gradebook, name) if late else {}
    sums: dict[str, tuple[float, float]] = {}
    try:
        rule = _penalty_rule(course)
        for row, owner in rows:
            lateness, score, penalty = late.get((name, owner)), totals.get(row.id, 0.0), None
            if lateness and lateness.free_days < lateness.days:
                penalty = rule(owner, score, lateness.seconds - lateness.free_days * DAY)
                penalty = None if penalty is None else min(max(penalty, 0), score)
            old, new = sums.get(owner, (0, 0))
            sums[owner] = old + (row.late_submission_penalty or 0), new + (penalty or 0)
            row.late_submission_penalty = penalty
    except sql.exc.DBAPIError:
        raise
    except Exception as error:
        raise CourseError(f"The late-penalty plug-in failed: {type(error).__name__}: {error}") from error
    gradebook.db.commit()
    # PostgreSQL may keep this column in single precision.
    return {owner: (old, new) for owner, (old, new) in sums.items() if abs(new - old) > 1e-4}
