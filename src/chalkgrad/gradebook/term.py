"""The whole term: each student's marks, their weighted total, and who is falling behind."""

import statistics
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime

from chalkgrad.course import Course
from chalkgrad.errors import ChalkgradError, CourseError
from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.gradebook.lateness import Deadlines, Lateness
from chalkgrad.gradebook.roster import Roster
from chalkgrad.gradebook.standing import Standing, standings
from chalkgrad.marks import Marks, total
from chalkgrad.settings import CONFIG_FILE

LOW_TOTAL = 0.5
FALL = 0.2
"""How far a student's recent work must drop, against the class's median, as a share of full marks."""


@dataclass(frozen=True)
class TermAssignment:
    name: str
    out_of: float
    share: float
    """Of the total so far."""
    due: datetime | None
    marks: list[float]
    """Of each student who has a mark for work handed in."""

    @property
    def median(self) -> float:
        return statistics.median(self.marks) / self.out_of


@dataclass(frozen=True)
class Work:
    """One student's work for one assignment."""

    mark: float | None
    state: str
    """marked, missing (a mark of 0), not due (left out of the total), or no mark (so there is no total either)."""
    note: str = ""
    lateness: Lateness | None = None
    marks: Marks | None = None
    to_mark: int = 0


@dataclass
class TermStudent:
    id: str
    name: str
    work: dict[str, Work]
    late_days: int
    free_days_left: int
    total: float = 0.0
    out_of: float = 0.0
    share: float | None = None
    """The weighted total, where 1 is full marks. None while any of their work has no mark."""
    behind: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Term:
    assignments: list[TermAssignment]
    """Those with any mark, by due date and then by name."""
    students: list[TermStudent]
    attention: list[str]


def read_term(course: Course) -> Term:
    with open_gradebook(course) as gradebook:
        roster = Roster(course, gradebook)
        deadlines = Deadlines(gradebook, roster)
    names = {name for name, _ in roster.records}
    names_in_order = sorted(names, key=lambda name: (deadlines.due[name] if names <= deadlines.due.keys() else 0, name))
    attention: list[str] = []
    handed_in: dict[str, dict[str, Work]] = {}
    points = {}
    for name in names_in_order:
        everyone = list(standings(course, course.assignment(name), roster))
        if out_of := next((each.scores.out_of for each in everyone if each.scores), None):
            points[name], handed_in[name] = out_of, _by_person(roster, name, everyone, attention)
        elif out_of is None:
            attention.append(f"{name} is left out, because nothing of it is marked; run `chalkgrad grade {name}`")
    marks = {name: [each.mark for each in own.values() if each.mark is not None] for name, own in handed_in.items()}
    if not (points := {name: out_of for name, out_of in points.items() if marks[name]}):
        raise ChalkgradError("Nothing is marked yet. Run `chalkgrad grade NAME` for an assignment that is handed in.")
    shares = _shares(course, points)
    assignments = [
        TermAssignment(name, points[name], shares[name], deadlines.due.get(name), marks[name]) for name in points
    ]
    students = []
    for person in (each for each in roster.people if each not in course.excluded):
        work = {name: handed_in[name].get(person) or _absent(deadlines.of(name, person)) for name in points}
        late = [each.lateness for each in work.values() if each.lateness]
        free_days_left = course.settings.late_days - sum(each.free_days for each in late)
        student = TermStudent(person, roster.name(person), work, sum(each.days for each in late), free_days_left)
        _add_up(student, assignments)
        students.append(student)
        attention += _doubts(roster, person)
    return Term(assignments, students, attention)


def _by_person(roster: Roster, name: str, everyone: list[Standing], attention: list[str]) -> dict[str, Work]:
    found = defaultdict(list)
    for each in everyone:
        attention += [f"{name}, {each.student}: {line}" for line in each.attention]
        for person in roster.credited(name, each.student) if (name, each.student) in roster.records else ():
            found[person].append(each)
    if waiting := sum(len(each.scores.unmarked) for each in everyone if each.scores):
        attention.append(f"{name}: {waiting} still to mark by hand, so its marks may change")
    work = {}
    for person, (own, *others) in found.items():
        if others:
            folders = " and ".join(each.student for each in (own, *others))
            attention.append(f"{name}, {person}: there is work under both {folders}; remove one from submitted/")
            work[person] = Work(None, "no mark", "handed in twice")
        elif own.scores is None:
            work[person] = Work(None, "no mark", "handed in, but not marked", own.lateness)
        else:
            notes = [f"{own.lateness}, penalty {own.scores.penalty:g}"] * bool(own.lateness)
            notes += [f"{len(own.scores.unmarked)} to mark by hand"] * bool(own.scores.unmarked)
            work[person] = Work(
                own.scores.total, "marked", ", ".join(notes), own.lateness, own.marks, len(own.scores.unmarked)
            )
    return work


def _absent(due: datetime | None) -> Work:
    if due and due > datetime.now(UTC).replace(tzinfo=None):
        return Work(None, "not due", "not due yet")
    return Work(0.0, "missing", "not handed in")


def _shares(course: Course, points: dict[str, float]) -> dict[str, float]:
    """Without weights, every point counts alike."""
    weights = course.settings.weights or points
    if unknown := sorted(weights.keys() - set(course.names())):
        raise CourseError(f"{CONFIG_FILE}: Chalkgrad.weights has {', '.join(unknown)}, which this course does not.")
    if missing := [name for name in points if name not in weights]:
        raise CourseError(f"{CONFIG_FILE}: Chalkgrad.weights lacks {', '.join(missing)}. A weight of 0 leaves one out.")
    whole = sum(weights[name] for name in points)
    return {name: weights[name] / whole if whole else 0.0 for name in points}


def _add_up(student: TermStudent, assignments: list[TermAssignment]) -> None:
    counted = [
        (each, work) for each in assignments if each.share and (work := student.work[each.name]).state != "not due"
    ]
    known = [(each, work.mark) for each, work in counted if work.mark is not None]
    if known and len(known) == len(counted):
        student.total, student.out_of = total([mark for _, mark in known]), total([each.out_of for each, _ in known])
        student.share = statistics.fmean(
            [mark / each.out_of for each, mark in known], [each.share for each, _ in known]
        )
    missed = [each.name for each, work in counted if work.state == "missing"]
    if len(missed) > 1 or (missed and missed[0] == counted[-1][0].name):
        student.behind.append(f"did not hand in {', '.join(missed)}")
    if student.share is not None and student.share < LOW_TOTAL:
        student.behind.append(f"has {student.share:.0%} so far")
    # Against the median, so that a hard assignment does not put the whole class behind.
    leads = [mark / each.out_of - each.median for each, mark in known if each.name not in missed]
    recent = 2 if len(leads) > 3 else 1
    latest = statistics.fmean(leads[-recent:]) if len(leads) > 1 else 0
    if latest < 0 and (fall := statistics.fmean(leads[:-recent]) - latest) >= FALL:
        student.behind.append(f"recent work fell by {100 * fall:.0f} percentage points against the class")


def _doubts(roster: Roster, person: str) -> list[str]:
    """Moodle's download has only names, so namesakes can be told apart only by its worksheet."""
    own = [who for who in roster.identities(person) if who.system == "Moodle"]
    if len(emails := sorted({who.email.casefold() for who in own if who.email})) > 1:
        return [f"{person} may be two students, since Moodle gave the addresses {' and '.join(emails)}"]
    if any(who.name.casefold() in roster.shared_names and not who.aliases for who in own):
        return [f"{person} has a namesake, so their work may be split over several rows; collect again with --times"]
    return []
