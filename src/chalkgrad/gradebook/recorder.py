"""The one writer: marks into the gradebook, and marked notebooks into `autograded/`.

nbgrader's API commits and queries once for each cell. Here a batch of submissions is one transaction, which is what
makes a killed run leave each of them recorded wholly or not at all.
"""

import itertools
import os
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from nbgrader import api, utils

from chalkgrad.course import Assignment, Course, receipts_in
from chalkgrad.errors import SubmissionError
from chalkgrad.files import files_in, fill_scratch
from chalkgrad.folders import put_in_place, stage_folder
from chalkgrad.gradebook import earlier_work
from chalkgrad.gradebook.entries import NO_RESPONSE, MarkedNotebook
from chalkgrad.gradebook.shared_files import SharedFiles
from chalkgrad.notebooks.attached import find_attached

_MAX_ID_LENGTH = 128
_EARLIER_FOLDERS = 8
# By notebook and graded cell, the earlier work of each answer that differs. None if nothing new was handed in.
Changed = dict[str, dict[str, dict[str, Any]]] | None


@dataclass(frozen=True)
class Entry:
    student: str
    timestamp: datetime | None
    notebooks: dict[str, MarkedNotebook]
    changed: Changed
    staged: Path


class Recorder:
    def __init__(self, course: Course, gradebook: api.Gradebook, assignment: Assignment) -> None:
        self._course, self._db, self._assignment = course, gradebook.db, assignment
        entry = gradebook.find_assignment(assignment.name)
        self._assignment_id = entry.id
        self._notebook_ids = {f"{each.name}.ipynb": each.id for each in entry.notebooks}
        self._grade_cells, self._comment_cells = (
            {
                (each.id, cell.name): cell.id
                for each in entry.notebooks
                for cell in (*getattr(each, kind), *each.task_cells)
            }
            for kind in ("grade_cells", "solution_cells")
        )
        # As students got them: nbgrader copies these into the feedback, and a module in source/ may hold its solution.
        released = files_in(assignment.release, links=True)
        self._data = {name: released[name].read_bytes() for name in assignment.data_files() if name in released}
        self._students = set(self._db.scalars(sql.select(api.Student.id)))
        self._spellings = {student.casefold(): student for student in self._students}
        self._db.commit()
        folders = (course.folder("autograded", assignment.name, student) for student in sorted(self._students))
        self._shared = SharedFiles(itertools.islice(filter(os.path.isdir, folders), _EARLIER_FOLDERS))

    def stage(
        self, student: str, notebooks: dict[str, MarkedNotebook], figures: dict[str, bytes], changed: Changed
    ) -> Entry:
        """Write the student's folder under a hidden name. formgrader serves it, so their files get harmless names."""
        if len(student) > _MAX_ID_LENGTH or not student.isprintable():
            raise SubmissionError(
                f"the folder's name is no student id: use up to {_MAX_ID_LENGTH} printable characters"
            )
        if student not in self._students:
            if known := self._spellings.get(student.casefold()):
                raise SubmissionError(f"the gradebook has this student as {known}; give the folder that name")
            if not self._course.config.Autograde.get("create_student", True):
                raise SubmissionError("the student is not in the gradebook, and Autograde.create_student is off")
        submitted = self._course.folder("submitted", self._assignment.name, student)
        receipts = receipts_in(submitted)
        # Formgrader takes a submission for marked only if the gradebook has the time that `submitted/` has.
        timestamp = _timestamp(receipts["timestamp.txt"]) if (submitted / "timestamp.txt").is_file() else None
        attached = find_attached(files_in(submitted), self._data, self._course.settings.size_limit_mb)
        copies = {file.copy: (submitted / file.name).read_bytes() for file in attached if file.copy}
        own = copies | receipts | {name: each.data for name, each in notebooks.items()}
        common = {name: data for name, data in (self._data | figures).items() if name not in own}
        staged = stage_folder(final := self._course.folder("autograded", self._assignment.name, student), own)
        # A group's files stay writable, so they cannot be shared.
        if self._course.config.CourseDirectory.get("groupshared", False):
            fill_scratch(staged, common)
        else:
            self._shared.add(staged, final, common)
            for name in notebooks:
                (staged / name).chmod(0o444)
        return Entry(student, timestamp, notebooks, changed, staged)

    def record(self, entries: list[Entry]) -> None:
        """The folder comes last. It holds the stamp, so a run that dies before it marks the submission again."""
        if not entries:
            return
        self._write_rows(entries)
        self._db.commit()
        for entry in entries:
            put_in_place(entry.staged, self._course.folder("autograded", self._assignment.name, entry.student))

    def _write_rows(self, entries: list[Entry]) -> None:
        self._upsert(api.Student, ("id",), [{"id": entry.student} for entry in entries])
        rows = [
            {"student_id": e.student, "assignment_id": self._assignment_id, "timestamp": e.timestamp} for e in entries
        ]
        submissions = self._upsert(api.SubmittedAssignment, ("student_id", "assignment_id"), rows)
        marked = [
            (entry, submission, self._notebook_ids[name], name)
            for entry, submission in zip(entries, submissions, strict=True)
            for name in entry.notebooks
        ]
        rows = [{"assignment_id": submission, "notebook_id": master} for _, submission, master, _ in marked]
        notebooks = self._upsert(api.SubmittedNotebook, ("assignment_id", "notebook_id"), rows)

        table = api.Grade.__table__
        query = sql.select(table).where(table.c.notebook_id.in_(notebooks), table.c.manual_score.is_not(None))
        by_hand = {(row.notebook_id, row.cell_id): row for row in self._db.execute(query)}
        grades, comments = [], []
        for (entry, _, master, file), notebook in zip(marked, notebooks, strict=True):
            cells = entry.notebooks[file]
            for name, score in cells.scores.items():
                key = {"notebook_id": notebook, "cell_id": self._grade_cells[master, name]}
                given = by_hand.get((notebook, key["cell_id"]))
                waits = score is None if given is None else given.needs_manual_grade
                # A manual mark stands, but is put up for review if it was given to another answer.
                if given is not None and entry.changed is not None:
                    if work := entry.changed[file].get(name):
                        earlier_work.keep(self._db.connection(), given.id, work, waits)
                    # The checks also notice a change to code that the answer calls.
                    waits = waits or bool(work) or score != given.auto_score
                grades.append({**key, "auto_score": score, "needs_manual_grade": waits})
            for name, answered in cells.answered.items():
                key = {"notebook_id": notebook, "cell_id": self._comment_cells[master, name]}
                comments.append({**key, "auto_comment": None if answered else NO_RESPONSE})
        self._upsert(api.Grade, ("notebook_id", "cell_id"), grades)
        self._upsert(api.Comment, ("notebook_id", "cell_id"), comments)

    def _upsert(self, model: Any, keys: tuple[str, ...], rows: list[dict[str, Any]]) -> list[str]:
        """Insert or update rows by their keys, leaving other columns alone. Returns their ids."""
        table = model.__table__
        columns = [table.c[key] for key in keys]
        query = sql.select(table.c.id.label("row"), *columns).where(columns[0].in_({row[keys[0]] for row in rows}))
        known = {tuple(found[1:]): found[0] for found in self._db.execute(query)}
        ids, new, changed = [], [], []
        for row in rows:
            if (row_id := known.get(tuple(row[key] for key in keys))) is None:
                new.append({"id": api.new_uuid(), **row})
            elif values := {name: value for name, value in row.items() if name not in keys}:
                changed.append({"row": row_id, **values})
            ids.append(row_id or new[-1]["id"])
        if new:
            self._db.execute(table.insert(), new)
        if changed:
            self._db.execute(table.update().where(table.c.id == sql.bindparam("row")), changed)
        return ids


def _timestamp(data: bytes) -> datetime | None:
    text = data.decode("utf-8-sig", errors="replace").strip()
    try:
        return utils.parse_utc(text) if text else None
    except (ValueError, OverflowError) as error:
        raise SubmissionError(f"timestamp.txt holds no time: {text[:40]!r}") from error
