"""Comparing a class, and the page that shows each group's answers side by side."""

import functools
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from chalkgrad.core.words import in_words
from chalkgrad.course import Assignment, Course
from chalkgrad.files import write_whole
from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.gradebook.roster import Roster
from chalkgrad.pages.report import full_name
from chalkgrad.pages.templates import template
from chalkgrad.similarity.excerpts import excerpt
from chalkgrad.similarity.leaks import Borrowed, borrowed, like_the_reference
from chalkgrad.similarity.pairs import Evidence, Group, Shared
from chalkgrad.similarity.questions import read_questions
from chalkgrad.similarity.rarity import UNLIKE
from chalkgrad.similarity.work import Work, read_class

MAX_SHOWN = 200


@dataclass(frozen=True)
class ClassComparison:
    works: list[Work]
    groups: list[Group]
    undecided: list[Group]
    too_common: int
    """For how many students even an exact copy of all their code would not be listed."""
    with_the_reference: list[tuple[Work, list[Borrowed]]]
    unread: list[str]


def compare(course: Course, assignment: Assignment) -> ClassComparison:
    works, unread = read_class(course, assignment)
    questions = read_questions(assignment)
    leaks = [(work, taken) for work in works if (taken := like_the_reference(work, questions))]
    leaks.sort(key=lambda leak: -sum(each.length for each in leak[1]))
    evidence = Evidence(works, questions)
    groups = evidence.groups()
    return ClassComparison(works, groups, evidence.undecided(groups), evidence.too_common, leaks, unread)


def _described(shared: Shared, outsiders: int) -> str:
    """What two answers have in common, and how rare that is."""
    same = "The same words" if shared.question.is_text else "The same apart from names and layout"
    if shared.respelt:
        same = f"The same computation, with {shared.respelt} of its operations written in another way"
    sentences = []
    if shared.degree < UNLIKE:
        sentences.append({0: same, 1: "Nearly the same", 2: "Nearly the same"}.get(shared.degree, "Partly the same"))
        sentences.append(f"{shared.others or 'None'} of the {outsiders} students outside this group came as close")
    if shared.has_rare_stretch:
        rare = "" if shared.others else "is rare in this class, and "
        sentences.append(f"They share a long stretch that {rare}is not in the solutions or the catalogue")
    if shared.with_the_mistake is not None:
        sentences.append(
            f"Both are wrong in the same way, like {shared.with_the_mistake or 'nobody'} outside this group"
        )
    return ". ".join([*sentences, *["On its own, that could be chance"] * shared.is_weak]) + "."


def _named(roster: Roster, assignment: Assignment, student: str) -> str:
    name = full_name(roster, assignment, student)
    return student if name in ("", student) else f"{name} ({student})"


def write_page(course: Course, assignment: Assignment, comparison: ClassComparison) -> Path:
    path = course.root / "reports" / f"{assignment.name}-similar.html"
    # How many students in the whole class have each answer of the solutions.
    questions = {each.question.item.name: each.question for _, own in comparison.with_the_reference for each in own}
    holders = Counter(
        name
        for name, question in questions.items()
        for work in comparison.works
        if borrowed(question, work.answers.get(name, ""))
    )
    with open_gradebook(course) as gradebook:
        roster = Roster(course, gradebook)
    named = functools.partial(_named, roster, assignment)
    page = template("page.html", "chalkgrad.similarity").render(
        name=assignment.name,
        found=comparison,
        most=MAX_SHOWN,
        holders=holders,
        named=named,
        excerpt=excerpt,
        listing=lambda students: in_words([named(each) for each in students]),
        described=_described,
    )
    write_whole(path, page)
    return path
