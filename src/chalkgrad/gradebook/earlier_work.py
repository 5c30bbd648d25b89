"""What an answer was when a person marked it, kept from the time that it is handed in changed."""

from typing import Any

import sqlalchemy as sql

from chalkgrad.gradebook.desk_tables import EARLIER_WORK, MARKS, SCHEMA


def keep(db: sql.Connection, grade_id: str, work: dict[str, Any], was_waiting: bool) -> None:
    """If an earlier change is still up for review, the mark was not given to `work`, but to what is kept already."""
    SCHEMA.prepare_to_write(db)
    if not (was_waiting and read(db, grade_id)):
        db.execute(EARLIER_WORK.delete().where(EARLIER_WORK.c.grade_id == grade_id))
        db.execute(EARLIER_WORK.insert().values(grade_id=grade_id, last_mark=_last_mark(grade_id), work=work))


def read(db: sql.Connection, grade_id: str) -> dict[str, Any] | None:
    """Nothing once the answer has been marked again, unless that is undone."""
    if not SCHEMA.prepare_to_read(db):
        return None
    is_latest = EARLIER_WORK.c.last_mark >= _last_mark(grade_id)
    query = sql.select(EARLIER_WORK.c.work).where(EARLIER_WORK.c.grade_id == grade_id, is_latest)
    work: dict[str, Any] | None = db.scalar(query)
    return work


def _last_mark(grade_id: str) -> Any:
    number = sql.func.coalesce(sql.func.max(MARKS.c.number), 0)
    return sql.select(number).where(MARKS.c.grade_id == grade_id, MARKS.c.undone_by.is_(None)).scalar_subquery()
