"""Versions and migrations of our own tables, which stand beside nbgrader's in the gradebook.

A module that owns tables describes them as they are today, and lists the steps that lead there from their first shape:

    def _add_notes(change: "Operations") -> None:
        change.add_column("chalkgrad_example", sql.Column("note", sql.Text))

    SCHEMA = Schema("example", _TABLES, steps=(_add_notes,))

A released step is never edited, and spells out its own columns, since today's tables may have moved on.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import sqlalchemy as sql

from chalkgrad.errors import CourseError

if TYPE_CHECKING:
    from alembic.operations import Operations

_VERSIONS = sql.Table(
    "chalkgrad_schema",
    sql.MetaData(),
    sql.Column("owner", sql.String(64), primary_key=True),
    sql.Column("version", sql.Integer, nullable=False),
)
# PostgreSQL's advisory locks go by number. Any will do that other programs are unlikely to choose.
_LOCK_NUMBER = int.from_bytes(b"chalk")


@dataclass(frozen=True)
class Schema:
    """One owner's tables. Both methods work in the caller's transaction, so a step that fails changes nothing."""

    owner: str
    tables: sql.MetaData
    steps: tuple[Callable[["Operations"], None], ...] = ()
    """The first takes the tables from version 1 to 2. Tables with no recorded version are at version 1."""

    @property
    def version(self) -> int:
        return len(self.steps) + 1

    def prepare_to_read(self, db: sql.Connection) -> bool:
        """Whether the gradebook has the tables. They are brought up to date, but never created."""
        stored = self._stored_version(db)
        if 0 < stored < self.version:
            self.prepare_to_write(db)
        return stored > 0

    def prepare_to_write(self, db: sql.Connection) -> None:
        """Create the tables, or bring them up to date."""
        if self._stored_version(db) == self.version:
            return
        _wait_for_other_migrations(db)
        stored = self._stored_version(db)
        if not stored:
            self.tables.create_all(db)
        elif stored < self.version:
            from alembic.operations import Operations
            from alembic.runtime.migration import MigrationContext

            for step in self.steps[stored - 1 :]:
                step(Operations(MigrationContext.configure(db)))
        db.execute(_VERSIONS.delete().where(_VERSIONS.c.owner == self.owner))
        db.execute(_VERSIONS.insert().values(owner=self.owner, version=self.version))

    def _stored_version(self, db: sql.Connection) -> int:
        """0 if there are no tables yet."""
        present = set(sql.inspect(db).get_table_names())
        query = sql.select(_VERSIONS.c.version).where(_VERSIONS.c.owner == self.owner)
        recorded: int | None = db.scalar(query) if _VERSIONS.name in present else None
        if recorded and recorded > self.version:
            raise CourseError(
                f"A newer chalkgrad has changed the gradebook's {self.owner} tables, so this one cannot use them. "
                "Upgrade chalkgrad."
            )
        return recorded or int(not present.isdisjoint(self.tables.tables))


def _wait_for_other_migrations(db: sql.Connection) -> None:
    if db.dialect.name == "postgresql":
        db.execute(sql.select(sql.func.pg_advisory_xact_lock(_LOCK_NUMBER)))
    elif db.dialect.name == "sqlite" and not db.connection.in_transaction:
        # Python's driver begins no transaction for a change of shape. One that it has begun holds the lock already.
        db.exec_driver_sql("BEGIN IMMEDIATE")
    _VERSIONS.create(db, checkfirst=True)
