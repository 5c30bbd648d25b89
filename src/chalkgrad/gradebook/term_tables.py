"""What a term needs and nbgrader has no place for. The due date stays in nbgrader's own table, as UTC.

Rows name assignments and students without foreign keys, so that nbgrader can delete either as ever.
"""

from collections.abc import Sequence
from typing import Any

import sqlalchemy as sql
from nbgrader import api

from chalkgrad.gradebook.schema import Schema

_TABLES, _NAME = sql.MetaData(), sql.String(128)
DATES = sql.Table(
    "chalkgrad_dates",
    _TABLES,
    sql.Column("assignment", _NAME, primary_key=True),
    sql.Column("opens", sql.DateTime),
    sql.Column("closes", sql.DateTime),
)
# nbgrader keeps an extension on a submission. These are for students who have none, or none of their own.
EXTENSIONS = sql.Table(
    "chalkgrad_extension",
    _TABLES,
    sql.Column("assignment", _NAME, primary_key=True),
    sql.Column("student", _NAME, primary_key=True),
    sql.Column("length", sql.Interval, nullable=False),
)
EXCUSES = sql.Table(
    "chalkgrad_excuse",
    _TABLES,
    sql.Column("assignment", _NAME, primary_key=True),
    sql.Column("student", _NAME, primary_key=True),
)
# Further ids that an LMS knows a student by. One that is another student's id makes one person of the two.
ALIASES = sql.Table(
    "chalkgrad_alias",
    _TABLES,
    sql.Column("student", _NAME, primary_key=True),
    sql.Column("alias", sql.Text, primary_key=True),
)
SCHEMA = Schema("term", _TABLES)


def rows(gradebook: api.Gradebook, table: sql.Table) -> Sequence[Any]:
    db = gradebook.db.connection()
    return db.execute(table.select()).all() if SCHEMA.prepare_to_read(db) else []


def remove(gradebook: api.Gradebook, table: sql.Table, **values: object) -> None:
    """Remove the row that has these values for its key. The caller commits."""
    db = gradebook.db.connection()
    SCHEMA.prepare_to_write(db)
    db.execute(table.delete().where(*(column == values[column.name] for column in table.primary_key)))


def put(gradebook: api.Gradebook, table: sql.Table, **values: object) -> None:
    """Add a row, in the place of any with the same key. The caller commits."""
    remove(gradebook, table, **values)
    gradebook.db.execute(table.insert().values(values))
