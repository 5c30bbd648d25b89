"""Comparing a class, and the page that shows each pair side by side."""

from dataclasses import dataclass
from pathlib import Path

from chalkgrad.course import Assignment, Course
from chalkgrad.files import write_whole
from chalkgrad.notebooks.built import read_master
from chalkgrad.notebooks.items import items
from chalkgrad.pages.templates import template
from chalkgrad.similarity.leaks import like_the_reference
from chalkgrad.similarity.pairs import Pair, similar_pairs
from chalkgrad.similarity.work import Work, read_class

MAX_SHOWN = 200


@dataclass(frozen=True)
class ClassComparison:
    works: list[Work]
    pairs: list[Pair]
    with_the_reference: list[Pair]
    unread: list[str]


def compare(course: Course, assignment: Assignment) -> ClassComparison:
    works, unread = read_class(course, assignment)
    asked = items(read_master(assignment))
    reference = Work("the solutions", {name: item.model_answer for name, item in asked.items()}, {})
    leaks = [Pair(work, reference, shared) for work in works if (shared := like_the_reference(work, asked))]
    return ClassComparison(works, similar_pairs(works, asked), sorted(leaks, key=lambda pair: -pair.weight), unread)


def by_item(pair: Pair) -> dict[str, str]:
    """What the two share in each answer, the weightiest first."""
    weightiest = sorted(pair.shared, key=lambda each: -each.weight)
    return {
        each.item: " and ".join(other.what for other in pair.shared if other.item == each.item) for each in weightiest
    }


def write_page(course: Course, assignment: Assignment, comparison: ClassComparison) -> Path:
    path = course.root / "reports" / f"{assignment.name}-similar.html"
    layout = template("page.html", "chalkgrad.similarity")
    page = layout.render(name=assignment.name, found=comparison, by_item=by_item, most=MAX_SHOWN)
    write_whole(path, page)
    return path
