"""What the desk remembers of an assignment's notebooks. A file is read again only when it has changed."""

import functools
import os
from pathlib import Path
from typing import NamedTuple

from chalkgrad.course import Assignment, Course
from chalkgrad.desk.order import similar_together
from chalkgrad.errors import CourseError
from chalkgrad.notebooks.cells import Notebook, Role, read_notebook
from chalkgrad.notebooks.items import Item, items
from chalkgrad.pages.cells import typed_text
from chalkgrad.pages.marked_notebook import read_marked

_MAX_COMPARED = 2_000
_Version = tuple[int, int, int]


class _Texts(NamedTuple):
    version: _Version
    by_question: dict[str, str]


def _version(path: Path) -> _Version:
    status = os.stat(path)
    return status.st_ino, status.st_mtime_ns, status.st_size


@functools.lru_cache(maxsize=64)
def _items(master: Path, _: _Version) -> dict[str, Item]:
    return items(read_notebook(master.read_bytes()))


class ClassWork:
    def __init__(self, course: Course, assignment: Assignment) -> None:
        self._course, self.assignment = course, assignment
        self._paths: dict[str, Path] = {}
        self._texts: dict[str, _Texts] = {}
        self._orders: dict[str, tuple[dict[str, str], list[str]]] = {}

    def items(self) -> dict[str, Item]:
        master = self.assignment.master
        return _items(master, _version(master)) if master.is_file() else {}

    def path(self, student: str) -> Path:
        if student not in self._paths:
            folder = self._course.folder("autograded", self.assignment.name, student)
            self._paths[student] = folder / self.assignment.notebook_name
        return self._paths[student]

    def notebook(self, student: str) -> Notebook:
        try:
            return read_marked(self.path(student))
        except (OSError, ValueError, KeyError) as error:
            advice = f"If no regrade is running, run `chalkgrad grade {self.assignment.name}`."
            raise CourseError(f"The marked notebook of this answer cannot be read. {advice}") from error

    def text(self, student: str, question: str) -> str:
        return self._texts[student].by_question.get(question, "") if student in self._texts else ""

    def refresh(self, students: list[str]) -> None:
        for student in students:
            try:
                version = _version(self.path(student))
                if student not in self._texts or self._texts[student].version != version:
                    cells = (cell for cell in self.notebook(student).cells if cell.role in (Role.ANSWER, Role.WRITTEN))
                    texts = {cell.name: typed_text(cell)[:_MAX_COMPARED] for cell in cells}
                    self._texts[student] = _Texts(version, texts)
            except (FileNotFoundError, CourseError):
                self._texts.pop(student, None)

    def in_order(self, question: str, students: dict[str, str]) -> list[str]:
        """Takes the student of each answer's id, and returns the ids of those that have a marked notebook."""
        self.refresh([student for student in students.values() if student not in self._texts])
        # Sorted by the random ids, so that a place in the order says nothing of a name.
        texts = {key: self.text(students[key], question) for key in sorted(students) if students[key] in self._texts}
        if question not in self._orders or self._orders[question][0] != texts:
            keys = list(texts)
            self._orders[question] = texts, [keys[index] for index in similar_together(list(texts.values()))]
        return self._orders[question][1]
