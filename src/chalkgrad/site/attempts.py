"""All that was handed in on the site: one folder for each attempt, which is never changed except to hold its marks."""

import itertools
import secrets
import shutil
from collections import defaultdict
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

from chalkgrad.course import RECEIPTS, Course, timestamp
from chalkgrad.files import fill_scratch, write_files
from chalkgrad.gradebook.entries import MarkedNotebook
from chalkgrad.kinds.job import Marked
from chalkgrad.marks import Marks
from chalkgrad.site.store import data_folder, load, save, sync


@dataclass(frozen=True)
class Outcome:
    graders: str
    """The digest of what marked it."""
    seconds: float
    earned: float = 0.0
    problem: str = ""
    """Why the files cannot be marked."""
    scores: dict[str, float] | None = None
    """What each exercise with a score measured."""


@dataclass(eq=False)
class Attempt:
    path: Path
    assignment: str
    folder: str
    """Whose it is: a student's id, or a group's."""
    members: list[str]
    by: str
    time: datetime
    files: list[str]
    size: int
    outcome: Outcome | None = None

    @property
    def id(self) -> str:
        return self.path.name

    @property
    def work(self) -> Path:
        """Laid out as a folder in `submitted/` is."""
        return self.path / "work"

    @property
    def has_failed(self) -> bool:
        return bool(self.outcome and self.outcome.problem)

    def marks(self) -> Marks:
        return Marks.from_dict(load(self.path / "marks.json")["marks"])

    def marked(self) -> Marked:
        saved = load(self.path / "marks.json")
        notebooks = {
            name: MarkedNotebook((self.path / "marked" / name).read_bytes(), *cells)
            for name, cells in saved["cells"].items()
        }
        return Marked(Marks.from_dict(saved["marks"]), notebooks)

    def keep(self, outcome: Outcome, marked: Marked | None) -> None:
        """The outcome is written last. An attempt without one is marked when the site next starts."""
        if marked:
            write_files(self.path / "marked", {name: each.data for name, each in marked.notebooks.items()})
            cells = {name: (each.scores, each.answered) for name, each in marked.notebooks.items()}
            save(self.path / "marks.json", {"marks": marked.marks.to_dict(), "cells": cells})
            sync(*(self.path / "marked" / name for name in marked.notebooks))
        save(self.path / "outcome.json", asdict(outcome))
        self.outcome = outcome


def latest_usable(attempts: list[Attempt]) -> Attempt | None:
    """The latest that has not failed. It may still wait for its marks."""
    return next((each for each in reversed(attempts) if not each.has_failed), None)


class Attempts:
    def __init__(self, course: Course) -> None:
        self._root = data_folder(course) / "attempts"
        self._root.mkdir(exist_ok=True)
        self.by_id: dict[str, Attempt] = {}
        self.by_folder: dict[str, dict[str, list[Attempt]]] = defaultdict(dict)
        """By assignment and then by student or group, oldest first."""
        for path in self._root.iterdir():
            if path.suffix == ".partial":
                shutil.rmtree(path)
            elif saved := path.is_dir() and load(path / "attempt.json"):
                outcome = load(path / "outcome.json")
                saved["time"] = datetime.fromisoformat(saved["time"])
                self.add(Attempt(path, **saved, outcome=Outcome(**outcome) if outcome else None))

    def of(self, name: str, folder: str) -> list[Attempt]:
        return self.by_folder[name].get(folder, [])

    def add(self, attempt: Attempt) -> None:
        self.by_id[attempt.id] = attempt
        # A new list, since another thread may be reading the old one.
        own = [*self.of(attempt.assignment, attempt.folder), attempt]
        self.by_folder[attempt.assignment][attempt.folder] = sorted(own, key=lambda each: each.time)

    def write(
        self, name: str, folder: str, members: list[str], by: str, time: datetime, files: dict[str, bytes]
    ) -> Attempt:
        """When this returns, the attempt is on the disk for good. If it raises, there is none."""
        path, size = self._root / secrets.token_hex(16), sum(map(len, files.values()))
        described = {
            "assignment": name,
            "folder": folder,
            "members": members,
            "by": by,
            "time": time,
            "files": [*files],
            "size": size,
        }
        # The secret tells which attempt a folder in `submitted/` holds.
        receipts = dict(zip(RECEIPTS, (timestamp(time), path.name.encode()), strict=True))
        partial = path.with_suffix(".partial")
        try:
            fill_scratch(partial / "work", files | receipts)
            save(partial / "attempt.json", described)
            sync(*itertools.chain(partial.rglob("*"), [partial]))
            partial.rename(path)
            sync(self._root)
        except OSError:
            for each in (partial, path):
                shutil.rmtree(each, ignore_errors=True)
            raise
        return Attempt(path, **described)  # type: ignore[arg-type]
