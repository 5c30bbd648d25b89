"""Mistakes that a student makes again in a later assignment, after feedback has explained them."""

from collections import defaultdict
from dataclasses import dataclass, field

from chalkgrad.gradebook.term import Term
from chalkgrad.marks import Marks

# The catalogue's advice belongs to one exercise. What can come back in any assignment is the way in which a check failed.
_FAULTS = {
    "shape": "Results with the wrong shape, or arrays whose shapes do not fit",
    "not finite": "Results that overflow or are undefined (`inf`, `nan`)",
    "changed argument": "Changing an argument in place",
    "too slow": "Code that is too slow, or never ends",
    "no result": "Returning nothing",
}


@dataclass
class Persistent:
    text: str
    students: list[str] = field(default_factory=list)
    """Those who made it in several assignments."""
    counts: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    """How many students made it, in each assignment."""


def _mistakes(marks: Marks | None) -> set[str]:
    failed = (
        check
        for each in (marks.exercises if marks else ())
        if each.answered
        for check in each.checks
        if not check.passed
    )
    return {text for check in failed for text in (check.misconception, _FAULTS.get(check.fault, check.finding)) if text}


def persistent_mistakes(term: Term) -> list[Persistent]:
    """Those that some student made in two assignments or more, with the most such students first."""
    found: dict[str, Persistent] = {}
    for student in term.students:
        where = defaultdict(list)
        for name, work in student.work.items():
            for text in _mistakes(work.marks):
                where[text].append(name)
        for text, names in where.items():
            entry = found.setdefault(text, Persistent(text))
            entry.students += [student.id] * (len(names) > 1)
            for name in names:
                entry.counts[name] += 1
    return sorted((each for each in found.values() if each.students), key=lambda each: (-len(each.students), each.text))


def commonest_misconceptions(term: Term) -> dict[str, tuple[str, str, int]]:
    """For each assignment: the exercise, the catalogue's advice, and how many students got it."""
    result = {}
    for assignment in term.assignments:
        students = defaultdict(set)
        for student in term.students:
            marks = student.work[assignment.name].marks
            for exercise in marks.exercises if marks else ():
                for check in (each for each in exercise.checks if each.misconception):
                    students[exercise.name, check.misconception].add(student.id)
        if students:
            top = max(students, key=lambda key: len(students[key]))
            result[assignment.name] = (*top, len(students[top]))
    return result
