"""Each exercise and written answer of one student: the gradebook's mark, beside the graders' reasons."""

import re
from dataclasses import dataclass

from chalkgrad.gradebook.entries import NO_RESPONSE
from chalkgrad.gradebook.scores import Scores
from chalkgrad.marks import CheckMark, ExerciseMark, Marks, WrittenAnswer, total
from chalkgrad.notebooks.cells import CHECK_PREFIX, Notebook, Role
from chalkgrad.notebooks.items import RubricItem
from chalkgrad.pages.marked_notebook import OWN_PREFIX
from chalkgrad.pages.views import causes

_QUESTION = re.compile(r"^#+ (Question \w+)", re.MULTILINE)


@dataclass(frozen=True)
class Result:
    name: str
    title: str
    points: float
    score: float
    """The gradebook's, with any override and extra credit."""
    base: float
    """The same without extra credit."""
    is_optional: bool
    """Bonus or practice: no mark can be lost on it."""
    answered: bool
    is_unmarked: bool
    waits: bool
    """Whether a person has yet to give the mark, or to look at it again."""
    comment: str
    exercise: ExerciseMark | None
    """None for a written answer."""
    rubric: tuple[RubricItem, ...] = ()
    """The items that the marker applied to a written answer."""

    @property
    def extra(self) -> float:
        return total([self.score, -self.base])

    @property
    def is_overridden(self) -> bool:
        return self.exercise is not None and self.base != self.exercise.earned

    @property
    def fell_short(self) -> bool:
        return not (self.is_unmarked or self.is_optional) and self.base < self.points

    @property
    def causes(self) -> list[tuple[list[CheckMark], str]]:
        return causes(self.exercise) if self.exercise and self.answered else []


def results(notebook: Notebook, marks: Marks, scores: Scores) -> dict[str, Result]:
    """By name, in the order of the marked notebook."""
    exercises = {each.name: each for each in marks.exercises}
    asked: dict[str, ExerciseMark | WrittenAnswer] = {
        each.name: each for each in (*marks.written, *marks.withheld)
    } | exercises
    found, question = {}, ""
    for cell in notebook.cells:
        if cell.role is Role.TEXT and not cell.name.startswith(OWN_PREFIX):
            question = [question, *_QUESTION.findall(cell.source)][-1]
        elif cell.name in asked and cell.role in (Role.ANSWER, Role.WRITTEN):
            name, exercise = cell.name, exercises.get(cell.name)
            graded = CHECK_PREFIX + name if exercise else name
            comment = scores.comments.get(name, "")
            found[name] = Result(
                name=name,
                title=question if cell.role is Role.WRITTEN else "",
                points=asked[name].points,
                score=scores.cells.get(graded, 0.0),
                base=scores.base(graded),
                is_optional=asked[name].bonus or not asked[name].points,
                answered=asked[name].answered,
                is_unmarked=exercise is None and scores.is_unmarked(graded),
                waits=graded in scores.unmarked,
                comment="" if comment == NO_RESPONSE else comment,
                exercise=exercise,
                rubric=scores.rubric.get(name, ()),
            )
            question = ""
    return found
