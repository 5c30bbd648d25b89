"""Each student's answer to one question, as the gradebook has it.

nbgrader's score is the mark. The desk's row says how it came about, and counts only while the two agree: once
formgrader has changed the score, the rubric items and the marker's name are no longer its explanation.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import sqlalchemy as sql
from nbgrader import api

from chalkgrad.errors import UsageError
from chalkgrad.files import digest
from chalkgrad.gradebook.desk_tables import MARKS, RUBRIC, Question
from chalkgrad.marks import total
from chalkgrad.notebooks.items import RubricItem

GRADES, COMMENTS = api.Grade.__table__, api.Comment.__table__
_NOTEBOOKS, _SUBMISSIONS = api.SubmittedNotebook.__table__, api.SubmittedAssignment.__table__
ELSEWHERE = "formgrader"


class Mark(NamedTuple):
    """What a person decides. With no items and no adjustment, there is no mark, though there may be a comment."""

    applied: list[str]
    """The ids of rubric items."""
    adjustment: float | None
    """Points on top of the items'."""
    comment: str

    def sum(self, rubric: dict[str, RubricItem]) -> float | None:
        """None also if its items have all been removed: what is left is no mark that anybody gave."""
        points = [rubric[each].points for each in self.applied if each in rubric]
        return total([*points, self.adjustment or 0.0]) if points or self.adjustment is not None else None

    def score(self, rubric: dict[str, RubricItem], out_of: float) -> float | None:
        return None if (points := self.sum(rubric)) is None else min(max(points, 0.0), out_of)


@dataclass(frozen=True)
class Answer:
    id: str
    """The grade's, which says nothing of whose it is."""
    student: str
    notebook_id: str
    automatic: float | None
    score: float | None
    """The one that a person gave."""
    extra: float
    waits: bool
    mark: Mark
    mark_id: str | None
    """The desk's row, if that explains the score."""
    marker: str

    @property
    def state(self) -> str:
        if self.waits:
            return "unmarked" if self.score is None else "review"
        return "automatic" if self.score is None else "marked"

    def version(self, work: str) -> str:
        """Changes when someone marks it or other work is handed in, but not with a regrade or an item's points."""
        return digest(self.mark_id or repr(self.score), self.mark.comment, work)[:16]


def _given(manual: float | None, extra: float | None, is_bonus: bool) -> float | None:
    """A bonus is out of 0 in the gradebook, so its points are kept as extra credit."""
    return total([manual or 0.0, extra]) if is_bonus and extra else manual


def _last_marks(*conditions: Any) -> Any:
    numbers = sql.select(sql.func.max(MARKS.c.number)).where(MARKS.c.undone_by.is_(None), *conditions)
    return MARKS.c.number.in_(numbers.group_by(MARKS.c.grade_id).correlate(None))


def _students() -> Any:
    joined = GRADES.join(_NOTEBOOKS, _NOTEBOOKS.c.id == GRADES.c.notebook_id)
    return joined.join(_SUBMISSIONS, _SUBMISSIONS.c.id == _NOTEBOOKS.c.assignment_id)


def read_answers(db: sql.Connection, question: Question, only: str | None = None) -> dict[str, Answer]:
    """By id. `only` is the id of one, which is then locked against formgrader until the transaction ends."""
    its_comment = (COMMENTS.c.notebook_id == GRADES.c.notebook_id) & (COMMENTS.c.cell_id == question.comment_cell_id)
    query = (
        sql.select(GRADES, _SUBMISSIONS.c.student_id, COMMENTS.c.manual_comment)
        .select_from(_students().outerjoin(COMMENTS, its_comment))
        .where(GRADES.c.cell_id == question.cell_id)
    )
    if only is not None:
        query = query.where(GRADES.c.id == only).with_for_update(of=GRADES)
    wanted = MARKS.c.cell_id == question.cell_id if only is None else MARKS.c.grade_id == only
    columns = MARKS.c["id", "grade_id", "score", "applied", "adjustment", "marker"]
    marks = {row.grade_id: row for row in db.execute(sql.select(*columns).where(_last_marks(wanted)))}
    found, is_bonus = {}, question.item.bonus
    for row in db.execute(query):
        score, comment = _given(row.manual_score, row.extra_credit, is_bonus), row.manual_comment or ""
        own = marks.get(row.id)
        own = own if own and own.score == score else None
        found[row.id] = Answer(
            id=row.id,
            student=row.student_id,
            notebook_id=row.notebook_id,
            automatic=row.auto_score,
            score=score,
            extra=0.0 if is_bonus else row.extra_credit or 0.0,
            waits=row.needs_manual_grade,
            mark=Mark(own.applied, own.adjustment, comment) if own else Mark([], score, comment),
            mark_id=own.id if own else None,
            marker=own.marker if own else ELSEWHERE * (score is not None),
        )
    return found


def read_answer(db: sql.Connection, question: Question, answer: str) -> Answer:
    if found := read_answers(db, question, answer).get(answer):
        return found
    raise UsageError("This answer is not in the gradebook.")


def student_of(db: sql.Connection, answer: str) -> str | None:
    return db.scalar(sql.select(_SUBMISSIONS.c.student_id).select_from(_students()).where(GRADES.c.id == answer))


def student_names(db: sql.Connection) -> dict[str, str]:
    rows = db.execute(sql.select(api.Student.id, api.Student.first_name, api.Student.last_name))
    return {each: f"{' '.join(filter(None, names))} ({each})" if any(names) else each for each, *names in rows}


def waiting_counts(db: sql.Connection) -> dict[str, int]:
    """By cell. An extension makes rows before there is work, and those have no automatic mark anywhere."""
    marked = sql.select(GRADES.c.notebook_id).where(GRADES.c.auto_score.is_not(None)).correlate(None)
    query = sql.select(GRADES.c.cell_id, sql.func.count()).where(
        GRADES.c.needs_manual_grade, GRADES.c.notebook_id.in_(marked)
    )
    return dict(db.execute(query.group_by(GRADES.c.cell_id)).all())


def read_rubric(db: sql.Connection, cell_id: str) -> dict[str, RubricItem]:
    query = sql.select(RUBRIC).where(RUBRIC.c.cell_id == cell_id, ~RUBRIC.c.is_removed).order_by(RUBRIC.c.position)
    return {row.id: RubricItem(row.points, row.text) for row in db.execute(query)}


def applied_items(db: sql.Connection, assignment_id: str) -> dict[tuple[str, str], tuple[RubricItem, ...]]:
    """What explains each mark, by student and cell name. Nothing, for a gradebook that the desk has never opened."""
    if not sql.inspect(db).has_table(MARKS.name):
        return {}
    cells = api.BaseCell.__table__
    query = (
        sql.select(MARKS, cells.c.name, _SUBMISSIONS.c.student_id, GRADES.c.manual_score, GRADES.c.extra_credit)
        .select_from(
            _students().join(MARKS, MARKS.c.grade_id == GRADES.c.id).join(cells, cells.c.id == MARKS.c.cell_id)
        )
        .where(_SUBMISSIONS.c.assignment_id == assignment_id, _last_marks())
    )
    rows = [row for row in db.execute(query) if row.score == _given(row.manual_score, row.extra_credit, row.is_bonus)]
    rubrics = {cell: read_rubric(db, cell) for cell in {row.cell_id for row in rows}}
    found = {}
    for row in rows:
        if items := [item for key, item in rubrics[row.cell_id].items() if key in row.applied]:
            # The lines that a student reads add up to the mark.
            rest = total([row.score, *(-item.points for item in items)])
            reason = (
                "Your marker's adjustment." if row.adjustment else "A mark stays between 0 and the question's points."
            )
            found[row.student_id, row.name] = (*items, RubricItem(rest, reason)) if rest else tuple(items)
    return found
