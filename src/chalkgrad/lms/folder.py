"""One submission's folder in `submitted/`, and `superseded/`, where its work goes when later work takes its place."""

import contextlib
import itertools
import json
import shutil
from datetime import datetime
from pathlib import Path
from typing import Any

from nbgrader import utils

from chalkgrad.course import LMS_RECORD, UNKNOWN_TIME, Assignment, Course, lms_record, receipts_in, timestamp
from chalkgrad.files import write_files
from chalkgrad.gradebook.deadlines import from_gradebook
from chalkgrad.kinds.protocol import kind_of
from chalkgrad.lms.undo import Undoable
from chalkgrad.lms.unpack import Unpacked

_TIMESTAMP = "timestamp.txt"


def _paperwork(record: dict[str, Any], time: datetime | None) -> dict[str, bytes]:
    stamp = {_TIMESTAMP: timestamp(time)} if time else {}
    return stamp | {LMS_RECORD: json.dumps(record).encode()}


class Folder:
    def __init__(self, course: Course, assignment: Assignment, student: str, files: Undoable) -> None:
        self._course, self._assignment, self._student, self._files = course, assignment, student, files
        self.path = course.folder("submitted", assignment.name, student)
        self._staged = self.path.with_name(f".{self.path.name}.partial")
        self._shelf = course.root / "superseded" / student / assignment.name

    def time(self) -> str:
        """As `timestamp.txt` has it. Empty if there is none."""
        stamp = self.path / _TIMESTAMP
        return stamp.read_text("utf-8-sig", errors="replace").strip() if stamp.exists() else ""

    def handed_in(self) -> datetime | None:
        """None if that is not known."""
        with contextlib.suppress(ValueError, OverflowError):
            return None if (text := self.time()) in ("", UNKNOWN_TIME) else from_gradebook(utils.parse_utc(text))
        return None

    def renew_paperwork(self, record: dict[str, Any], time: datetime | None) -> None:
        """The work stays as it is, with any mending by the instructor."""
        for name, data in _paperwork(record, time).items():
            self._files.write(self.path / name, data)
        if self.time() == UNKNOWN_TIME:
            self._files.remove(self.path / _TIMESTAMP)

    def stage(self, work: Unpacked, record: dict[str, Any], time: datetime | None) -> Path:
        """Write new work beside the folder, where it can be looked at before it is taken or discarded."""
        self.discard_staged()
        self._files.make_folder(self._staged)
        secret = {name: data for name, data in receipts_in(self._staged).items() if name != _TIMESTAMP}
        write_files(self._staged, work.files | secret | _paperwork(record, time))
        return self._staged

    def discard_staged(self) -> None:
        shutil.rmtree(self._staged, ignore_errors=True)

    def take_staged(self) -> Path | None:
        """Returns where any earlier work now is, within the course."""
        shelved = self.set_aside() if self.path.exists() else None
        self._files.move(self._staged, self.path)
        return shelved

    def set_aside(self) -> Path:
        target = next(self._shelf / str(n) for n in itertools.count(1) if not (self._shelf / str(n)).exists())
        self._files.move(self.path, target)
        marked = self._course.folder("autograded", self._assignment.name, self._student)
        # nbgrader marks again only what has a later time, and the time may be unknown.
        if marked.exists() and kind_of(self._assignment).goes_by_names_and_times:
            self._files.move(marked, target.with_name(f"{target.name}-autograded"))
        return target.relative_to(self._course.root)

    def reason_to_keep(self, work: Unpacked, time: datetime | None) -> str:
        """Why `work` seems older than what is collected, where the download's names do not say. Empty if it does not."""
        record = lms_record(self.path)
        if any(lms_record(each).get("contents") == work.contents for each in self._shelf.glob("*")):
            return "this work was collected before, and later work has replaced it"
        if time and record.get("time_from_sheet") and (held := self.handed_in()):
            return "the work that is already collected was handed in later" * (time < held)
        is_older = work.packed < str(record.get("packed", ""))
        return "the work that is already collected came from a later download" * is_older
