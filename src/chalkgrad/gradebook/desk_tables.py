"""The desk's own tables, beside nbgrader's.

They name nbgrader's rows without foreign keys, so that nbgrader can delete a student or an assignment as ever.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import sqlalchemy as sql
from nbgrader import api
from sqlalchemy.exc import DBAPIError

from chalkgrad.course import Course
from chalkgrad.errors import ChalkgradError, UsageError
from chalkgrad.gradebook.database import database_url, explained
from chalkgrad.gradebook.schema import Schema
from chalkgrad.notebooks.items import Item

if TYPE_CHECKING:
    from alembic.operations import Operations

_TABLES, _ID = sql.MetaData(), sql.String(32)
RUBRIC = sql.Table(
    "chalkgrad_rubric_item",
    _TABLES,
    sql.Column("cell_id", _ID, primary_key=True),
    sql.Column("id", _ID, primary_key=True),
    sql.Column("position", sql.Integer, nullable=False),
    sql.Column("points", sql.Float, nullable=False),
    sql.Column("text", sql.Text, nullable=False),
    sql.Column("is_removed", sql.Boolean, nullable=False, default=False),
    # What the marking guide last said of it, which tells an edit there from one at the desk. Null if it is not there.
    sql.Column("guide_points", sql.Float),
    sql.Column("guide_text", sql.Text),
)
# One row for each time that an answer was marked. The last that is not undone explains nbgrader's score.
MARKS = sql.Table(
    "chalkgrad_mark",
    _TABLES,
    sql.Column("number", sql.Integer, primary_key=True),
    sql.Column("id", _ID, nullable=False, unique=True),
    sql.Column("cell_id", _ID, nullable=False, index=True),
    sql.Column("grade_id", _ID, nullable=False, index=True),
    sql.Column("marker", sql.Text, nullable=False),
    sql.Column("time", sql.Float, nullable=False),
    sql.Column("work", sql.Text, nullable=False),
    sql.Column("applied", sql.JSON, nullable=False),
    sql.Column("adjustment", sql.Float),
    sql.Column("score", sql.Float),
    sql.Column("is_bonus", sql.Boolean, nullable=False),
    sql.Column("comment", sql.Text, nullable=False),
    sql.Column("replaced", sql.JSON, nullable=False),
    sql.Column("undone_by", sql.Text),
    sql.Column("undone_at", sql.Float),
)
CLAIMS = sql.Table(
    "chalkgrad_claim",
    _TABLES,
    sql.Column("grade_id", _ID, primary_key=True),
    sql.Column("cell_id", _ID, nullable=False),
    sql.Column("tab", _ID, nullable=False),
    sql.Column("marker", sql.Text, nullable=False),
    sql.Column("until", sql.Float, nullable=False),
)
EARLIER_WORK = sql.Table(
    "chalkgrad_earlier_work",
    _TABLES,
    sql.Column("grade_id", _ID, primary_key=True),
    # The number of the answer's last row in MARKS when the work changed, or 0.
    sql.Column("last_mark", sql.Integer, nullable=False),
    sql.Column("work", sql.JSON, nullable=False),
)
_CELLS = api.BaseCell.__table__


def _add_earlier_work(change: "Operations") -> None:
    change.create_table(
        "chalkgrad_earlier_work",
        sql.Column("grade_id", sql.String(32), primary_key=True),
        sql.Column("last_mark", sql.Integer, nullable=False),
        sql.Column("work", sql.JSON, nullable=False),
    )


SCHEMA = Schema("desk", _TABLES, steps=(_add_earlier_work,))


class Conflict(ChalkgradError):
    """Something changed after the marker last saw it, so nothing was written."""


@dataclass(frozen=True)
class Question:
    """An item of an assignment, with the gradebook's cells that hold its marks and its comments."""

    assignment: str
    item: Item
    cell_id: str
    comment_cell_id: str | None
    points: float


class Database:
    """Unlike nbgrader's `Gradebook`, it creates nothing by being opened."""

    def __init__(self, course: Course) -> None:
        self._course, self._has_tables = course, False
        url = sql.make_url(database_url(course))
        if url.get_backend_name() != "sqlite":
            self._engine = sql.create_engine(url, pool_pre_ping=True)
        elif os.path.isfile(url.database or ""):
            # No connection is kept, since it would go on writing to a file that a backup has replaced.
            self._engine = sql.create_engine(url, poolclass=sql.NullPool)
        else:
            raise UsageError("This course has no gradebook yet. Run `chalkgrad grade NAME` first.")

    @contextmanager
    def reading(self) -> Iterator[sql.Connection]:
        try:
            with self._engine.begin() as db:
                yield db
        except DBAPIError as error:
            self._has_tables = False
            raise explained(self._course, error) from error

    @contextmanager
    def writing(self, question: Question) -> Iterator[sql.Connection]:
        """A transaction that has the question to itself, among all the servers that share the gradebook."""
        with self.reading() as db:
            if not self._has_tables:
                SCHEMA.prepare_to_write(db)
            # An update that changes nothing locks the row on PostgreSQL, and the file on SQLite.
            db.execute(_CELLS.update().where(_CELLS.c.id == question.cell_id).values(type=_CELLS.c.type))
            yield db
            self._has_tables = True


def questions_of(db: sql.Connection, assignment: str, items: dict[str, Item]) -> dict[str, Question]:
    """Those of the master's items that the gradebook has."""
    worth = api.GradeCell.__table__
    query = (
        sql.select(_CELLS.c.name, _CELLS.c.id, worth.c.max_score)
        .outerjoin(worth, worth.c.id == _CELLS.c.id)
        .join(api.Notebook, api.Notebook.id == _CELLS.c.notebook_id)
        .join(api.Assignment, api.Assignment.id == api.Notebook.assignment_id)
        .where(api.Assignment.name == assignment, api.Notebook.name == assignment)
    )
    cells = db.execute(query).all()
    graded = {name: (cell, points) for name, cell, points in cells if points is not None}
    commented = {name: cell for name, cell, points in cells if points is None}
    found = {}
    for name, item in items.items():
        if item.graded_as in graded:
            cell, points = graded[item.graded_as]
            found[name] = Question(assignment, item, cell, commented.get(name), item.points if item.bonus else points)
    return found
