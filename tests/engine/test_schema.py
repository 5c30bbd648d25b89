from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
import sqlalchemy as sql
from test_postgres import socket_folder  # noqa: F401

from chalkgrad.errors import CourseError
from chalkgrad.gradebook.schema import Schema


@pytest.fixture(params=["SQLite", pytest.param("PostgreSQL", marks=pytest.mark.end_to_end)])
def engine(request, tmp_path):
    url = f"sqlite:///{tmp_path / 'gradebook.db'}"
    if request.param == "PostgreSQL":
        url = f"postgresql+psycopg://chalk@/postgres?host={request.getfixturevalue('socket_folder')}"
    return sql.create_engine(url, poolclass=sql.NullPool)


def tables(*columns):
    found = sql.MetaData()
    sql.Table("chalkgrad_example", found, *(sql.Column(name, sql.Text) for name in columns))
    return found


def add_note(change):
    change.add_column("chalkgrad_example", sql.Column("note", sql.Text))
    change.execute("UPDATE chalkgrad_example SET note = 'of ' || who")


def rename_who(change):
    with change.batch_alter_table("chalkgrad_example") as table:
        table.alter_column("who", new_column_name="marker")


SECOND = Schema("example", tables("who", "note"), (add_note,))
THIRD = Schema("example", tables("marker", "note"), (add_note, rename_who))


def rows(engine):
    with engine.connect() as db:
        return [row._asdict() for row in db.execute(sql.text("SELECT * FROM chalkgrad_example"))]


def test_reading_creates_nothing_and_new_tables_need_no_step(engine):
    with engine.begin() as db:
        assert not THIRD.prepare_to_read(db) and sql.inspect(db).get_table_names() == []
        THIRD.prepare_to_write(db)
        db.execute(THIRD.tables.tables["chalkgrad_example"].insert().values(marker="ann", note=""))
    with engine.begin() as db:
        assert THIRD.prepare_to_read(db) and not Schema("other", sql.MetaData()).prepare_to_read(db)
        with pytest.raises(CourseError, match="A newer chalkgrad"):
            SECOND.prepare_to_read(db)
    assert rows(engine) == [{"marker": "ann", "note": ""}]


def test_tables_with_no_version_are_adopted_and_each_step_runs_once_or_not_at_all(engine):
    with engine.begin() as db:
        tables("who").create_all(db)
        db.execute(sql.text("INSERT INTO chalkgrad_example VALUES ('ann')"))
    with pytest.raises(ZeroDivisionError), engine.begin() as db:
        Schema("example", SECOND.tables, (add_note, lambda change: 1 / 0)).prepare_to_read(db)
    assert rows(engine) == [{"who": "ann"}]

    def open_together(schema, start):
        with engine.begin() as db:
            start.wait()
            return schema.prepare_to_read(db)

    for schema in (SECOND, THIRD):
        with ThreadPoolExecutor(4) as pool:
            assert all(pool.map(open_together, [schema] * 4, [Barrier(4)] * 4))
    assert rows(engine) == [{"marker": "ann", "note": "of ann"}]
