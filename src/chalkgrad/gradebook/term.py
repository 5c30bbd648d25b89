"""The whole term: each student's marks, their weighted total, and who is falling behind."""

import statistics
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from fractions import Fraction

from chalkgrad.course import Course
from chalkgrad.errors import ChalkgradError, CourseError
from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.gradebook.deadlines import Deadlines
from chalkgrad.gradebook.lateness import Lateness, LateWork
from chalkgrad.gradebook.roster import Roster
from chalkgrad.gradebook.standing import Standing, read_standings
from chalkgrad.marks import Marks, mark_text, total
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
    """marked, missing (a mark of 0), not due or excused (left out of the total), or no mark (so no total either)."""
    note: str = ""
    lateness: Lateness | None = None
    marks: Marks | None = None
    to_mark: int = 0
    folder: str = ""
    """In `submitted/`: their own, or their group's."""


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
    dropped: list[str] = field(default_factory=list)
    """The assignments that `drop_lowest` leaves out of the total."""


@dataclass(frozen=True)
class Term:
    assignments: list[TermAssignment]
    """Those with any mark, by due date."""
    students: list[TermStudent]
    attention: list[str]


def read_term(course: Course) -> Term:
    with open_gradebook(course) as gradebook:
        late = LateWork(course, gradebook)
        roster, deadlines = late.roster, late.deadlines
        names = _in_order({name for name, _ in roster.records}, deadlines)
        for name in names:
            late.record_penalties(name)
        gradebook.db.commit()
        standings = {name: list(read_standings(course, gradebook, course.assignment(name), late)) for name in names}
    attention: list[str] = []
    handed_in: dict[str, dict[str, Work]] = {}
    points = {}
    for name, everyone in standings.items():
        if out_of := next((each.scores.out_of for each in everyone if each.scores), None):
            points[name], handed_in[name] = out_of, _by_person(roster, name, everyone, attention)
        elif out_of is None:
            reason = next((line for each in everyone for line in each.attention), f"run `chalkgrad grade {name}`")
            attention.append(f"{name} is left out, because nothing of it is marked: {reason}")
    marks = {name: [each.mark for each in own.values() if each.mark is not None] for name, own in handed_in.items()}
    if not (points := {name: out_of for name, out_of in points.items() if marks[name]}):
        raise ChalkgradError("Nothing is marked yet. Run `chalkgrad grade NAME` for an assignment that is handed in.")
    shares = _shares(course, points)
    assignments = [
        TermAssignment(name, points[name], shares[name], deadlines.dates(name).due, marks[name]) for name in points
    ]
    students = []
    for person in (each for each in roster.people if each not in course.excluded):
        work = {name: handed_in[name].get(person) or _absent(deadlines, name, person) for name in points}
        late_days = sum(each.days for name in names if (each := late.of(name, person)))
        student = TermStudent(person, roster.name(person), work, late_days, late.free_days_left(person))
        _add_up(student, assignments, course.settings.drop_lowest)
        students.append(student)
        attention += _doubts(roster, person)
    return Term(assignments, students, attention)


def _in_order(names: set[str], deadlines: Deadlines) -> list[str]:
    """By due date. An assignment with none follows the one whose name comes before its own."""
    places, due = {}, datetime.min.replace(tzinfo=UTC)
    for name in sorted(names):
        places[name] = due = deadlines.dates(name).due or due
    return sorted(places, key=places.__getitem__)


def _by_person(roster: Roster, name: str, everyone: list[Standing], attention: list[str]) -> dict[str, Work]:
    found = defaultdict(list)
    for each in everyone:
        attention += [f"{name}, {each.student}: {line}" for line in each.attention]
        credits = {roster.person(member): credit for member, credit in each.credits.items()}
        for person, credit in credits.items() if (name, each.student) in roster.records else ():
            found[person].append((each, credit))
    if waiting := sum(len(each.scores.unmarked) for each in everyone if each.scores):
        attention.append(f"{name}: {waiting} still to mark by hand, so its marks may change")
    work = {}
    for person, ((own, credit), *others) in found.items():
        if credit.is_excused:
            work[person] = Work(None, "excused", "excused", folder=own.student)
        elif others:
            folders = " and ".join(each.student for each, _ in found[person])
            attention.append(f"{name}, {person}: there is work under both {folders}; remove one from submitted/")
            work[person] = Work(None, "no mark", "handed in twice")
        elif own.scores is None:
            work[person] = Work(None, "no mark", "handed in, but not marked", credit.lateness, folder=own.student)
        else:
            waiting = len(own.scores.unmarked)
            notes = [f"{credit.lateness}, penalty {mark_text(credit.penalty)}"] * bool(credit.lateness)
            notes += [f"{waiting} to mark by hand"] * bool(waiting)
            work[person] = Work(
                credit.mark, "marked", ", ".join(notes), credit.lateness, own.marks, waiting, own.student
            )
    return work


def _absent(deadlines: Deadlines, name: str, person: str) -> Work:
    if (name, person) in deadlines.excused:
        return Work(None, "excused", "excused")
    if (due := deadlines.dates(name, person).due) and not deadlines.is_past(due, datetime.now(UTC)):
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


def best_to_drop(results: dict[str, tuple[float, float]], count: int) -> list[str]:
    """From each assignment's result and weight, those whose removal leaves the highest weighted mean. One always stays.

    The lowest result is not always the one: a poor result with a large weight can cost more. Against a given mean, an
    assignment adds weight * (result - mean). Dropping those that add least gives a better mean, until it is the best.
    """
    exact = {name: (Fraction(result), Fraction(weight)) for name, (result, weight) in results.items()}
    count, mean = min(count, len(exact) - 1), None
    while count > 0:
        adds = {name: weight * (result - (mean or 0)) for name, (result, weight) in exact.items()}
        dropped = sorted(adds, key=adds.__getitem__)[:count]
        kept = [exact[name] for name in exact if name not in dropped]
        previous, mean = mean, sum(result * weight for result, weight in kept) / sum(weight for _, weight in kept)
        if mean == previous:
            return [name for name in exact if name in dropped]
    return []


def _add_up(student: TermStudent, assignments: list[TermAssignment], to_drop: int) -> None:
    counted = [
        (each, work)
        for each in assignments
        if each.share and (work := student.work[each.name]).state not in ("not due", "excused")
    ]
    known = [(each, work.mark) for each, work in counted if work.mark is not None]
    if known and len(known) == len(counted):
        student.dropped = best_to_drop({each.name: (mark / each.out_of, each.share) for each, mark in known}, to_drop)
        kept = [(each, mark) for each, mark in known if each.name not in student.dropped]
        student.total, student.out_of = total([mark for _, mark in kept]), total([each.out_of for each, _ in kept])
        student.share = statistics.fmean([mark / each.out_of for each, mark in kept], [each.share for each, _ in kept])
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
