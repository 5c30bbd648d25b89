"""Free late days and penalties. They depend on every earlier assignment, so they are worked out afresh."""

import functools
import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sql
from nbgrader import api, utils

from chalkgrad.course import UNKNOWN_TIME, Course
from chalkgrad.errors import CourseError
from chalkgrad.gradebook.deadlines import Dates, Deadlines, for_gradebook, from_gradebook, later
from chalkgrad.gradebook.roster import Roster
from chalkgrad.gradebook.scores import Scores, notebook_totals, read_scores
from chalkgrad.gradebook.term_tables import EXTENSIONS, remove, rows
from chalkgrad.marks import mark_text

_UNKNOWN = utils.parse_utc(UNKNOWN_TIME)

PenaltyChange = tuple[str, str]
"""A student or a group, and a line on how their penalty moved."""


@dataclass(frozen=True)
class Lateness:
    """How late one person's work is, after any extension."""

    days: int
    free_days: int
    """Taken from their budget for the term."""
    unpaid_seconds: float
    due: str
    """As the course shows times."""
    is_after_closing: bool

    def __str__(self) -> str:
        free = f", {self.free_days} of them free" if self.free_days < self.days else ", paid with free late days"
        closed = ", after it closed" * self.is_after_closing
        return f"{self.days} day{'s' * (self.days > 1)} late{free * bool(self.free_days)}{closed}"


def is_known(time: datetime | None) -> bool:
    return time is not None and time != _UNKNOWN


def redate(gradebook: api.Gradebook, name: str, times: Mapping[str, datetime | None]) -> None:
    """Record when work that is already marked was handed in. The caller commits."""
    for submission in gradebook.assignment_submissions(name):
        if submission.student_id in times:
            submission.timestamp = for_gradebook(times[submission.student_id])


class LateWork:
    """All the marked work that is late. Each person's free days go to what was due first, also within a group."""

    def __init__(self, course: Course, gradebook: api.Gradebook, roster: Roster | None = None) -> None:
        self._course, self._gradebook = course, gradebook
        self.roster = roster or Roster(course, gradebook)
        self.deadlines = Deadlines(course, gradebook, self.roster)
        self._late: dict[str, dict[str, Lateness]] = defaultdict(dict)
        submission = api.SubmittedAssignment
        query = sql.select(api.Assignment.name, submission.student_id, submission.timestamp).join(submission.assignment)
        past_due = gradebook.db.execute(query.where(submission.timestamp > api.Assignment.duedate)).all()
        for name, folder, time in sorted(past_due, key=lambda row: self._turn(row[0])):
            for person in self.roster.credited(name, folder) if (name, folder) in self.roster.records else ():
                if lateness := self.if_handed_in(name, person, from_gradebook(time)):
                    self._late[person][name] = lateness

    def _turn(self, name: str) -> tuple[Any, str]:
        return self.deadlines.dates(name).due, name

    def of(self, name: str, person: str) -> Lateness | None:
        return self._late[person].get(name)

    def free_days_left(self, person: str) -> int:
        return self._course.settings.late_days - sum(each.free_days for each in self._late[person].values())

    def if_handed_in(
        self, name: str, person: str, time: datetime | None, dates: Dates | None = None
    ) -> Lateness | None:
        """None if that is on time. Excused work is never late, so it uses no free day.

        `dates` are those of a group that has not handed in yet, of which the gradebook therefore knows nothing.
        """
        dates = dates or self.deadlines.dates(name, person)
        if not time or not dates.due or (name, person) in self.deadlines.excused:
            return None
        if not (days := self.deadlines.days_past(dates.due, time)):
            return None
        spent = sum(own.free_days for each, own in self._late[person].items() if self._turn(each) < self._turn(name))
        free = min(days, self._course.settings.late_days - spent)
        unpaid = time - later(dates.due, timedelta(days=free), self._course.zone) if free < days else timedelta()
        is_closed = self.deadlines.is_past(dates.closes, time)
        return Lateness(days, free, unpaid.total_seconds(), self._course.show_time(dates.due), is_closed)

    def penalty(self, student: str, lateness: Lateness | None, score: float) -> float | None:
        """The marks that work with this score loses."""
        if lateness is None or lateness.free_days == lateness.days:
            return None
        if share := self._course.settings.late_penalty_per_day:
            return min(score * share * (lateness.days - lateness.free_days), score)
        try:
            penalty = self._plugin(student, score, lateness.unpaid_seconds)
            return None if penalty is None else min(max(penalty, 0), score)
        except Exception as error:
            raise CourseError(f"The late-penalty plug-in failed: {type(error).__name__}: {error}") from error

    def share_lost(self, name: str, folder: str, lateness: Lateness | None) -> float:
        """Of its marks, by work that earns them all."""
        points = self.deadlines.points.get(name) or 1
        return (self.penalty(folder, lateness, points) or 0) / points

    @functools.cached_property
    def _plugin(self) -> Callable[[str, float, float], float | None]:
        # This brings in nbconvert, so it waits until someone is late.
        from nbgrader.preprocessors import AssignLatePenalties

        owner = AssignLatePenalties(config=self._course.config)
        return owner.plugin_class(parent=owner, log=logging.getLogger(__name__)).late_submission_penalty  # type: ignore[no-any-return]

    def is_in_doubt(self, name: str, folder: str, earliest: datetime, span: timedelta) -> bool:
        """Whether it matters when, within this span, the work was handed in."""

        def cost(person: str, time: datetime) -> tuple[int, float]:
            lateness = self.if_handed_in(name, person, time)
            return lateness.free_days if lateness else 0, self.penalty(folder, lateness, 100) or 0

        return any(cost(each, earliest) != cost(each, earliest + span) for each in self.roster.credited(name, folder))

    def penalties(self, name: str) -> Iterator[tuple[str, api.SubmittedNotebook, dict[str, float | None]]]:
        """For each notebook that may have a penalty: its folder, its row, and what each of its people loses."""
        totals = notebook_totals(self._gradebook, name)
        for row, folder in _may_have_penalty(self._gradebook, name):
            people = self.roster.credited(name, folder) if (name, folder) in self.roster.records else []
            score = totals.get(row.id, 0.0)
            yield folder, row, {each: self.penalty(folder, self.of(name, each), score) for each in people}

    def losses(self, name: str) -> dict[str, dict[str, float]]:
        """What each person loses over all the notebooks, by folder."""
        sums: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for folder, _, lost in self.penalties(name):
            for person, penalty in lost.items():
                sums[folder][person] += penalty or 0
        return sums

    def scores(self, name: str) -> dict[str, Scores]:
        """The gradebook's, with the members' own penalties, for which nbgrader has no room."""
        scores = read_scores(self._gradebook, name)
        for folder, lost in self.losses(name).items():
            counted = {each: round(lost[each], 4) for each in lost if (name, each) not in self.deadlines.excused}
            if folder in scores and len(set(counted.values())) > 1:
                scores[folder].members = [(self.roster.name(each) or each, own) for each, own in counted.items()]
        return scores

    def record_penalties(self, name: str, student: str | None = None) -> list[PenaltyChange]:
        """nbgrader has room for one penalty, so a group's is the least among its members. The caller commits."""
        sums: dict[str, tuple[float, float]] = {}
        for folder, row, lost in self.penalties(name):
            if student in (None, folder):
                counted = [value for each, value in lost.items() if (name, each) not in self.deadlines.excused]
                penalty = min(counted, key=lambda value: value or 0, default=None)
                old, new = sums.get(folder, (0, 0))
                sums[folder] = old + (row.late_submission_penalty or 0), new + (penalty or 0)
                row.late_submission_penalty = penalty
        return [
            (folder, f"late penalty {mark_text(old)} -> {mark_text(new)} ({name} is due {due})")
            for folder, (old, new) in sums.items()
            # PostgreSQL may keep this column in single precision.
            if abs(new - old) > 1e-4
            for due in [self._course.show_time(self.deadlines.dates(name, folder).due)]
        ]


def _may_have_penalty(gradebook: api.Gradebook, name: str) -> list[tuple[api.SubmittedNotebook, str]]:
    submission, notebook = api.SubmittedAssignment, api.SubmittedNotebook
    may_have_one = sql.or_(notebook.late_submission_penalty.is_not(None), submission.timestamp > api.Assignment.duedate)
    query = gradebook.db.query(notebook, submission.student_id).join(notebook.assignment).join(submission.assignment)
    return query.filter(api.Assignment.name == name, may_have_one).all()  # type: ignore[no-any-return]


def _hand_over_extensions(gradebook: api.Gradebook) -> None:
    """One that was granted in advance goes to the submission once there is one, where nbgrader's tools see it."""
    for name, student, length in rows(gradebook, EXTENSIONS):
        query = gradebook.db.query(api.SubmittedAssignment).filter_by(student_id=student).join(api.Assignment)
        if submission := query.filter(api.Assignment.name == name).one_or_none():
            submission.extension = submission.extension or length
            remove(gradebook, EXTENSIONS, assignment=name, student=student)


def commit_with_penalties(
    course: Course, gradebook: api.Gradebook, names: list[str], student: str | None = None
) -> list[PenaltyChange]:
    """Work out these assignments' penalties afresh, and commit them with whatever moved them."""
    _hand_over_extensions(gradebook)
    changes = []
    if names := [name for name in names if _may_have_penalty(gradebook, name)]:
        late = LateWork(course, gradebook)
        changes = [change for name in names for change in late.record_penalties(name, student)]
    gradebook.db.commit()
    return changes
