"""Giving a mark and taking it back. Each function runs inside `Database.writing`."""

import time
from typing import Any

import sqlalchemy as sql
from nbgrader import api

from chalkgrad.errors import UsageError
from chalkgrad.gradebook.answers import COMMENTS, GRADES, Answer, Mark, read_answers, read_rubric
from chalkgrad.gradebook.desk_tables import MARKS, Conflict, Question

MAX_COMMENT = 10_000


def is_saved(db: sql.Connection, mark_id: str) -> bool:
    """The page chooses the id, so that a mark that is sent again after a dropped connection is saved once."""
    return db.scalar(sql.select(MARKS.c.number).where(MARKS.c.id == mark_id)) is not None


def save(
    db: sql.Connection, question: Question, answer: Answer, mark: Mark, mark_id: str, marker: str, work: str
) -> None:
    if len(mark.comment) > MAX_COMMENT:
        raise UsageError(f"A comment may have up to {MAX_COMMENT:,} characters.")
    rubric = read_rubric(db, question.cell_id)
    if set(mark.applied) - rubric.keys() - set(answer.mark.applied):
        raise Conflict("An item that you ticked has been removed from the rubric. Look at the mark again.")
    # Items alone may add up to more or less. Points that a person typed are meant as they stand.
    if mark.adjustment is not None and not 0 <= (mark.sum(rubric) or 0) <= question.points:
        raise UsageError(f"The mark must be from 0 to {question.points:g}.")
    score = mark.score(rubric, question.points)
    is_withdrawn = not question.item.by_hand and score is None and answer.score is not None
    if is_withdrawn and mark.comment == answer.mark.comment:
        mark = mark._replace(comment="")
    if score is not None and not question.item.by_hand and not mark.comment.strip():
        raise UsageError("Give the reason for changing an automatic mark. The student will read it.")
    row = {"id": mark_id, "cell_id": question.cell_id, "grade_id": answer.id, "is_bonus": question.item.bonus}
    replaced = {"mark": answer.mark, "mark_id": answer.mark_id, "score": answer.score, "waits": answer.waits}
    given = {"marker": marker, "time": time.time(), "work": work, "score": score, "replaced": replaced}
    db.execute(MARKS.insert().values(**row, **given, **mark._asdict()))
    _write_score(db, question, answer, score, for_review=False)
    _write_comment(db, question, answer, mark.comment)


def undo(db: sql.Connection, question: Question, answer: Answer, mark_id: str, marker: str, work: str) -> None:
    """Puts back what the mark replaced, be it another's mark, formgrader's or none."""
    row = db.execute(sql.select(MARKS).where(MARKS.c.id == mark_id)).one_or_none()
    if row is None or answer.mark_id != mark_id or answer.mark.comment != row.comment:
        raise Conflict("This mark has been changed since, so it cannot be undone. Mark the answer again.")
    earlier, score = Mark(*row.replaced["mark"]), row.replaced["score"]
    if earlier.applied:
        score = earlier.score(read_rubric(db, question.cell_id), question.points)
        db.execute(MARKS.update().where(MARKS.c.id == row.replaced["mark_id"]).values(score=score))
    db.execute(MARKS.update().where(MARKS.c.id == mark_id).values(undone_by=marker, undone_at=time.time()))
    # Work that changes puts its mark up for review, but not while that mark is taken off.
    is_other_work = answer.score is None and row.work != work
    _write_score(db, question, answer, score, for_review=row.replaced["waits"] or answer.waits or is_other_work)
    _write_comment(db, question, answer, earlier.comment)


def rescore(db: sql.Connection, question: Question) -> int:
    """Brings every mark in line with the rubric, and returns how many moved. Those up for review stay so."""
    rubric, moved = read_rubric(db, question.cell_id), 0
    # On PostgreSQL, this keeps formgrader from writing between the reading and the writing.
    db.execute(sql.select(GRADES.c.id).where(GRADES.c.cell_id == question.cell_id).with_for_update()).all()
    for answer in read_answers(db, question).values():
        if answer.mark.applied and (score := answer.mark.score(rubric, question.points)) != answer.score:
            db.execute(MARKS.update().where(MARKS.c.id == answer.mark_id).values(score=score))
            _write_score(db, question, answer, score, for_review=answer.waits)
            moved += 1
    return moved


def history(db: sql.Connection, answer: Answer) -> list[dict[str, Any]]:
    """The latest first."""
    columns = MARKS.c["id", "marker", "time", "score", "comment", "undone_by", "undone_at"]
    query = sql.select(*columns).where(MARKS.c.grade_id == answer.id).order_by(MARKS.c.number.desc())
    return [dict(row) for row in db.execute(query).mappings()]


def last_by(db: sql.Connection, question: Question, marker: str) -> tuple[str, str]:
    """The answer and the id of the marker's latest mark that no other has followed."""
    later = MARKS.alias()
    followed = sql.exists().where(
        later.c.grade_id == MARKS.c.grade_id, later.c.number > MARKS.c.number, later.c.undone_by.is_(None)
    )
    own = (MARKS.c.cell_id == question.cell_id, MARKS.c.marker == marker, MARKS.c.undone_by.is_(None), ~followed)
    row = db.execute(
        sql.select(MARKS.c.grade_id, MARKS.c.id).where(*own).order_by(MARKS.c.number.desc()).limit(1)
    ).first()
    if row is None:
        raise UsageError("You have no mark to undo on this question.")
    return row.grade_id, row.id


def _write_score(db: sql.Connection, question: Question, answer: Answer, score: float | None, for_review: bool) -> None:
    values: dict[str, Any] = {"manual_score": score}
    if question.item.bonus:
        values = {"manual_score": None if score is None else 0.0, "extra_credit": score}
    waits = answer.automatic is None if score is None else for_review
    db.execute(GRADES.update().where(GRADES.c.id == answer.id).values(needs_manual_grade=waits, **values))


def _write_comment(db: sql.Connection, question: Question, answer: Answer, comment: str) -> None:
    key = {"notebook_id": answer.notebook_id, "cell_id": question.comment_cell_id}
    its_row = [COMMENTS.c[column] == value for column, value in key.items()]
    if not db.execute(COMMENTS.update().where(*its_row).values(manual_comment=comment or None)).rowcount and comment:
        db.execute(COMMENTS.insert().values(id=api.new_uuid(), manual_comment=comment, **key))
