"""A question's rubric: the marking guide's items, and what the markers made of them.

Functions that are given a connection run inside `Database.writing`.
"""

import difflib
from typing import Any

import sqlalchemy as sql
from nbgrader import api

from chalkgrad.course import Assignment, Course
from chalkgrad.errors import UsageError
from chalkgrad.gradebook.answers import read_answers, read_rubric
from chalkgrad.gradebook.desk_tables import RUBRIC, SCHEMA, Conflict, Database, Question, questions_of
from chalkgrad.gradebook.hand_marks import rescore
from chalkgrad.notebooks.cells import read_notebook
from chalkgrad.notebooks.items import RubricItem, items

MAX_TEXT = 1_000
# How alike an item's old and new words must be for it to be the same item, reworded.
_REWORDED = 0.75


def follow_guides(course: Course, assignment: Assignment) -> int:
    """`follow_guide` for each question of the assignment that the desk has opened."""
    if not assignment.master.is_file():
        return 0
    try:
        database = Database(course)
    except UsageError:
        # With no gradebook, there are no marks.
        return 0
    with database.reading() as db:
        if not SCHEMA.prepare_to_read(db):
            return 0
        questions = questions_of(db, assignment.name, items(read_notebook(assignment.master.read_bytes())))
        opened = set(db.scalars(sql.select(RUBRIC.c.cell_id)))
    moved = 0
    for question in (each for each in questions.values() if each.cell_id in opened):
        with database.writing(question) as db:
            moved += follow_guide(db, question)
    return moved


def follow_guide(db: sql.Connection, question: Question) -> int:
    """Takes over what has changed in the marking guide, but for the desk's own edits. Returns how many marks moved."""
    if not question.item.by_hand:
        return 0
    guide = question.item.rubric or (RubricItem(question.points, "A full answer."),)
    known = list(guide_items(db, question).values())
    kept = {item.text for item in guide}
    has_new_points = False
    for item in guide:
        texts = [row.guide_text for row in known if row.guide_text == item.text or row.guide_text not in kept]
        same = difflib.get_close_matches(item.text, texts, 1, _REWORDED)
        if not same:
            _insert(db, question, api.new_uuid(), item, guide_points=item.points, guide_text=item.text)
            continue
        row = known.pop([row.guide_text for row in known].index(same[0]))
        if row.guide_text != item.text:
            _update(db, question, row.id, text=item.text, guide_text=item.text)
        if row.guide_points != item.points:
            _update(db, question, row.id, points=item.points, guide_points=item.points)
            has_new_points = True
    if known:
        # An item that has left the guide stays while marks rest on it, for a person to remove.
        used = {each for answer in read_answers(db, question).values() for each in answer.mark.applied}
        for row in known:
            is_removed = row.is_removed or row.id not in used
            _update(db, question, row.id, guide_points=None, guide_text=None, is_removed=is_removed)
    return rescore(db, question) if has_new_points else 0


def guide_items(db: sql.Connection, question: Question) -> dict[str, Any]:
    """The rows that came from the marking guide, by id."""
    query = sql.select(RUBRIC).where(RUBRIC.c.cell_id == question.cell_id, RUBRIC.c.guide_text.is_not(None))
    return {row.id: row for row in db.execute(query.order_by(RUBRIC.c.position))}


def change_item(
    db: sql.Connection, question: Question, key: str, old: RubricItem | None, new: RubricItem | None
) -> int:
    """Adds, changes or removes one. `old` is what the marker saw. Returns the number of marks that moved."""
    if not question.item.by_hand:
        raise UsageError("Only a question that a person marks has a rubric.")
    if new and not 0 < len(new.text) <= MAX_TEXT:
        raise UsageError(f"Describe the item, in up to {MAX_TEXT:,} characters.")
    if new and not abs(new.points) <= question.points:
        raise UsageError(f"An item's points must be from -{question.points:g} to {question.points:g}.")
    current = read_rubric(db, question.cell_id).get(key)
    if current == new:
        return 0
    if current != old:
        now = f"changed this item to {current.points:g}: {current.text}" if current else "removed this item."
        raise Conflict(f"Someone has just {now}")
    if new is None:
        _update(db, question, key, is_removed=True)
    elif old is None:
        _insert(db, question, key, new)
    else:
        _update(db, question, key, **new._asdict())
    return rescore(db, question)


def _insert(db: sql.Connection, question: Question, key: str, item: RubricItem, **guide: Any) -> None:
    """At the end, so that the other items keep their keys."""
    position = db.scalar(sql.select(sql.func.count()).where(RUBRIC.c.cell_id == question.cell_id))
    db.execute(RUBRIC.insert().values(cell_id=question.cell_id, id=key, position=position, **item._asdict(), **guide))


def _update(db: sql.Connection, question: Question, key: str, **values: Any) -> None:
    db.execute(RUBRIC.update().where(RUBRIC.c.cell_id == question.cell_id, RUBRIC.c.id == key).values(**values))
