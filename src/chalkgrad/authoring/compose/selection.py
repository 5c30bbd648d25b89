"""Reading what the instructor asked for."""

import re
from dataclasses import dataclass, field

from chalkgrad.course import Assignment, Course
from chalkgrad.errors import UsageError
from chalkgrad.notebooks.built import read_master
from chalkgrad.notebooks.items import items
from chalkgrad.notebooks.modules import modules_of

_PART = re.compile(r"([^:=]+)(?::([^:=]+)(?:=(\d{1,4}(?:\.\d{1,2})?|\.\d{1,2}))?)?")


@dataclass
class Selection:
    """What is taken from one assignment."""

    assignment: Assignment
    offered: list[str]
    chosen: set[str] = field(default_factory=set)
    points: dict[str, float] = field(default_factory=dict)
    is_whole: bool = False
    """Whether its experiments and all its text come too."""


def select(course: Course, parts: list[str], without: list[str]) -> list[Selection]:
    """One selection for each assignment, in the order in which they are first named."""
    selections: dict[str, Selection] = {}
    for part in parts:
        source, name, points = _split(part)
        if source not in selections:
            assignment = _find(course, source)
            selections[source] = Selection(assignment, list(items(read_master(assignment))))
        selection = selections[source]
        selection.chosen |= {_offered(selection, name)} if name else set(selection.offered)
        selection.is_whole |= not name
        if points and selection.points.setdefault(name, float(points)) != float(points):
            raise UsageError(f"{source}:{name} is given two different numbers of points.")
    for part in without:
        source, name, points = _split(part)
        if not name or points:
            raise UsageError(f"--without takes ASSIGNMENT:EXERCISE, not {part!r}.")
        if source not in selections:
            raise UsageError(f"--without {part}: nothing is taken from {source}.")
        selections[source].chosen.discard(_offered(selections[source], name))
    if not any(selection.chosen for selection in selections.values()):
        raise UsageError("That leaves no exercise and no question.")
    return [selection for selection in selections.values() if selection.chosen]


def _split(part: str) -> tuple[str, str, str]:
    if not (match := _PART.fullmatch(part)):
        raise UsageError(
            f"{part!r} is not a part. Write ASSIGNMENT, ASSIGNMENT:EXERCISE or ASSIGNMENT:EXERCISE=POINTS, "
            "as in 09_softmax:softmax=2.5."
        )
    return match[1].rstrip("/"), match[2] or "", match[3] or ""


def _find(course: Course, name: str) -> Assignment:
    """The instructor's own copy if there is one, and otherwise the one that came with chalkgrad."""
    bundled = Course.bundled()
    assignment = (bundled if name in set(bundled.names()) - set(course.names()) else course).assignment(name)
    assignment.require_graders("it cannot be taken apart")
    if modules_of(read_master(assignment)):
        raise UsageError(f"{name} is answered in modules, so it cannot be taken apart.")
    return assignment


def _offered(selection: Selection, name: str) -> str:
    if name not in selection.offered:
        raise UsageError(f"{selection.assignment.name} has no {name!r}. It has: {', '.join(selection.offered)}.")
    return name
