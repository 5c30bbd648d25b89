import contextlib
import sqlite3


def snapshot(course):
    """Every file and folder, and the gradebook's contents. `.chalkgrad/` holds only locks."""
    paths = [each for each in course.root.rglob("*") if not {".chalkgrad", "gradebook.db"} & set(each.parts)]
    with contextlib.closing(sqlite3.connect(course.root / "gradebook.db")) as db:
        return {each: each.is_file() and each.read_bytes() for each in paths}, list(db.iterdump())
