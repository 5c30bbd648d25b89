"""The gradebook's final word on each student: automatic and manual marks, comments and penalties."""

from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sql
from nbgrader import api

from chalkgrad.gradebook.answers import applied_items
from chalkgrad.marks import total
from chalkgrad.notebooks.items import RubricItem


@dataclass
class Scores:
    out_of: float
    penalty: float = 0.0
    cells: dict[str, float] = field(default_factory=dict)
    comments: dict[str, str] = field(default_factory=dict)
    unmarked: list[str] = field(default_factory=list)
    """Cells that wait for a person."""
    capped: dict[str, tuple[float, float]] = field(default_factory=dict)
    """Cells whose manual mark is above their points, as after those were lowered: the mark given, and the points."""
    by_hand: list[str] = field(default_factory=list)
    """Cells whose mark a person gave."""
    extra: dict[str, float] = field(default_factory=dict)
    """The extra credit that is included in `cells`."""
    full_name: str = ""
    members: list[tuple[str, float]] = field(default_factory=list)
    """Each member's name and late penalty, where those of a group differ. `penalty` is then the least."""
    rubric: dict[str, tuple[RubricItem, ...]] = field(default_factory=dict)
    """The items that a marker applied at the desk."""

    @property
    def total(self) -> float:
        return total([*self.cells.values(), -self.penalty])

    def base(self, cell: str) -> float:
        """The mark without extra credit."""
        return total([self.cells.get(cell, 0.0), -self.extra.get(cell, 0.0)])

    def is_unmarked(self, cell: str) -> bool:
        """Whether it waits for its first mark, and not only for a second look."""
        return cell in self.unmarked and cell not in self.by_hand


def _points() -> Any:
    """What a grade is out of. nbgrader keeps questions and tasks in separate tables."""
    tables = (api.GradeCell.__table__.c, api.TaskCell.__table__.c)
    return sql.func.coalesce(
        *(sql.select(each.max_score).where(each.id == api.Grade.cell_id).scalar_subquery() for each in tables)
    )


def _score() -> Any:
    """nbgrader's score, except that a manual mark counts for no more than the cell's points."""
    manual = api.Grade.manual_score
    return api.Grade.score - sql.case((manual > _points(), manual - _points()), else_=0.0)


def notebook_totals(gradebook: api.Gradebook, name: str) -> dict[str, float]:
    """Before penalties, by the id of the submitted notebook."""
    query = sql.select(api.Grade.notebook_id, sql.func.sum(_score())).join(api.Grade.notebook)
    query = query.join(api.SubmittedNotebook.assignment).join(api.SubmittedAssignment.assignment)
    return dict(gradebook.db.execute(query.where(api.Assignment.name == name).group_by(api.Grade.notebook_id)).all())


def _by_student(gradebook: api.Gradebook, name: str, figure: Any, condition: Any) -> dict[str, Any]:
    student = api.SubmittedAssignment.student_id
    query = sql.select(student, figure).select_from(api.Grade).join(api.Grade.notebook)
    query = query.join(api.SubmittedNotebook.assignment).join(api.SubmittedAssignment.assignment)
    rows = gradebook.db.execute(query.where(api.Assignment.name == name, condition).group_by(student)).all()
    gradebook.db.commit()
    return dict(rows)


def graders_totals(gradebook: api.Gradebook, name: str) -> dict[str, float]:
    """For each student who has been marked."""
    totals = _by_student(gradebook, name, sql.func.sum(api.Grade.auto_score), api.Grade.auto_score.is_not(None))
    return {student: round(earned, 6) for student, earned in totals.items()}


def count_unmarked(gradebook: api.Gradebook, name: str) -> dict[str, int]:
    """How many of each student's cells wait for a person."""
    return _by_student(gradebook, name, sql.func.count(), api.Grade.needs_manual_grade)


def read_scores(gradebook: api.Gradebook, name: str) -> dict[str, Scores]:
    """By student, for those who have any mark. If there are several notebooks, a cell's name starts with its own."""
    db, submitted, cell = gradebook.db, api.SubmittedNotebook, api.BaseCell.__table__.c
    assignment = db.query(api.Assignment).filter_by(name=name).one_or_none()
    if assignment is None:
        return {}
    prefixes = {each.id: f"{each.name}/" * (len(assignment.notebooks) > 1) for each in assignment.notebooks}
    out_of = assignment.max_score

    def rows(model: type[api.Grade | api.Comment], *columns: Any) -> Any:
        query = (
            sql.select(api.SubmittedAssignment.student_id, submitted.notebook_id, cell.name, *columns)
            .join(submitted, submitted.assignment_id == api.SubmittedAssignment.id)
            .join(model, model.notebook_id == submitted.id)
            .join(api.BaseCell.__table__, cell.id == model.cell_id)
            .where(api.SubmittedAssignment.assignment_id == assignment.id)
        )
        return db.execute(query)

    scores: dict[str, Scores] = {}
    marked = set()
    grade = api.Grade
    has_mark = sql.or_(grade.auto_score.is_not(None), grade.manual_score.is_not(None))
    for student, notebook, cell_name, score, waits, is_marked, manual, points, extra in rows(
        grade, _score(), grade.needs_manual_grade, has_mark, grade.manual_score, _points(), grade.extra_credit
    ):
        own = scores.setdefault(student, Scores(out_of))
        own.cells[prefixes[notebook] + cell_name] = score
        if manual is not None and manual > points:
            own.capped[prefixes[notebook] + cell_name] = (manual, points)
        if manual is not None:
            own.by_hand.append(prefixes[notebook] + cell_name)
        if extra and is_marked:
            own.extra[prefixes[notebook] + cell_name] = extra
        if waits:
            own.unmarked.append(prefixes[notebook] + cell_name)
        if is_marked:
            marked.add(student)
    for student, *names in db.execute(sql.select(api.Student.id, api.Student.first_name, api.Student.last_name)):
        if student in scores:
            scores[student].full_name = " ".join(filter(None, names))
    for student, notebook, cell_name, comment in rows(api.Comment, api.Comment.comment):
        if comment and student in scores:
            scores[student].comments[prefixes[notebook] + cell_name] = comment
    for (student, cell_name), applied in applied_items(db.connection(), assignment.id).items():
        if student in scores:
            scores[student].rubric[cell_name] = applied
    penalties = sql.select(api.SubmittedAssignment.student_id, api.SubmittedAssignment.late_submission_penalty)
    for student, penalty in db.execute(penalties.where(api.SubmittedAssignment.assignment_id == assignment.id)):
        if student in scores:
            scores[student].penalty = round(penalty, 4)
    return {student: own for student, own in scores.items() if student in marked}
