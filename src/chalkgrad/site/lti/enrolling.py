"""Putting the LMS's students into the gradebook, and their own due dates as extensions."""

import asyncio
import copy
import itertools
import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from chalkgrad.course import Course
from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.gradebook.deadlines import later
from chalkgrad.gradebook.extensions import grant_extensions
from chalkgrad.gradebook.lateness import LateWork
from chalkgrad.gradebook.roster import Identity, Roster
from chalkgrad.gradebook.term_tables import ALIASES, put, remove, rows
from chalkgrad.site.lti.people import Person
from chalkgrad.site.lti.tool import Tool
from chalkgrad.site.recent import Recent
from chalkgrad.site.store import log

_DAY = timedelta(days=1)


@dataclass(frozen=True)
class _Extension:
    assignment: str
    student: str
    days: float
    user: str
    granted: dict[str, float]
    """The course's record for this assignment, by user."""


class Enrolling:
    def __init__(self, tool: Tool, term: Recent[LateWork]) -> None:
        self._tool, self._term = tool, term
        self._entered: dict[str, Person] = {}

    async def catch_up(self) -> None:
        people, term = self._tool.people, await self._term.get()
        extensions = self._extensions(term)
        new = {key: each for key, each in people.by_key.items() if each.student and self._entered.get(key) != each}
        # Someone who may be a student already gets no second row in the class list, unless an extension needs one.
        doubts, extended = people.doubts(term.roster) if new else {}, {each.student for each in extensions}
        new = copy.deepcopy(
            {
                key: each
                for key, each in new.items()
                if each.student in extended or not doubts.get(key) or term.roster.is_listed(each.student)
            }
        )
        if new:
            await asyncio.to_thread(_enter_students, self._tool.course, [*new.values()])
            self._entered |= new
        if extensions:
            await self._extend(extensions)
        if new or extensions:
            await self._term.get(afresh=True)

    def _extensions(self, term: LateWork) -> list[_Extension]:
        """Where a student's due date in the LMS asks for another extension than it last did."""
        found = []
        for course, _ in self._tool.open_courses():
            students = self._tool.students(course)
            for name, dates in course.due.items():
                due, granted = term.deadlines.dates(name).due, course.granted.setdefault(name, {})
                days = {
                    each: days_to(self._tool.course, due, datetime.fromisoformat(each)) for each in {*dates.values()}
                }
                found += [
                    _Extension(name, students[user], days[own], user, granted)
                    for user, own in dates.items()
                    if user in students and days[own] != granted.get(user, 0)
                ]
        return found

    async def _extend(self, extensions: list[_Extension]) -> None:
        """One that the staff gave here is never shortened."""
        deadlines, batches = (await self._term.get(afresh=True)).deadlines, defaultdict(list)
        for each in extensions:
            now = deadlines.extension(each.assignment, each.student) / _DAY
            if each.days > now or math.isclose(now, each.granted.get(each.user, 0), abs_tol=1e-6):
                batches[each.assignment, each.days].append(each.student)
        for (name, days), students in batches.items():
            await asyncio.to_thread(grant_extensions, self._tool.course, name, students, days)
            log(self._tool.course, "the LMS", f"{name}: an extension of {days:g} days for {', '.join(students)}")
        for each in extensions:
            each.granted[each.user] = each.days
        self._tool.courses.save()


def days_to(course: Course, due: datetime | None, own_due: datetime) -> float:
    """The extension that moves the class's due date to this one. Canvas's 23:59:59 is no later than 23:59."""
    if not due or (own_due := own_due.replace(second=0, microsecond=0)) <= due:
        return 0
    tried = itertools.count(max(0, (own_due - due).days - 1))
    days = next(each for each in tried if later(due, (each + 1) * _DAY, course.zone) > own_due)
    return days + (own_due - later(due, days * _DAY, course.zone)) / _DAY


def _enter_students(course: Course, people: list[Person]) -> None:
    """With their other ids, so that a later sheet or download finds the same student."""
    owners = Counter(key for each in people for key in each.identity.keys | {each.student.casefold()})
    with open_gradebook(course) as gradebook:
        roster, stored = Roster(course, gradebook), defaultdict(set)
        for student, alias in rows(gradebook, ALIASES):
            stored[student].add(alias)
        for person in people:
            # An id that is also someone else's would make one person of the two. Only `same_as` may do that.
            keys = {key for key in person.identity.keys if owners[key] == 1 and roster.holders(key) <= {person.student}}
            aliases = [each for each in person.aliases if each.casefold() in keys]
            canvas_id = person.canvas_id if Identity("Canvas", person.canvas_id, "").keys <= keys else ""
            roster.enter(person.student, Identity("Canvas", canvas_id, "", tuple(aliases)), person.first, person.last)
            wanted = {*aliases, person.same_as} - {"", person.student}
            for alias in wanted - stored[person.student]:
                put(gradebook, ALIASES, student=person.student, alias=alias)
            for alias in stored[person.student] - wanted:
                remove(gradebook, ALIASES, student=person.student, alias=alias)
        gradebook.db.commit()
