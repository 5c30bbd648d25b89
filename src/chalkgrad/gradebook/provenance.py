"""What a marked notebook remembers of what it was marked from, so that only what changed is marked again."""

import contextlib
import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from chalkgrad import __version__
from chalkgrad.course import RECEIPTS, Assignment, Course
from chalkgrad.errors import ChalkgradError, CourseError
from chalkgrad.files import digest, files_in
from chalkgrad.gradebook.entries import UNEXPLAINED
from chalkgrad.notebooks.attached import attached_in, find_attached
from chalkgrad.notebooks.submission import Submission

_AFFECT_RESULTS = (
    "course_id",
    "time_limit",
    "submission_time_limit",
    "cell_time_limit",
    "memory_limit_mb",
    "scratch_limit_mb",
    "size_limit_mb",
    "packages",
    "show_failing_call",
)
_OTHER_FILES = "other files"


class EarlierMarks(NamedTuple):
    earned: float
    attention: list[str]


def is_other_work(stamp: dict[str, Any], previous: dict[str, Any]) -> bool:
    """Whether the student's files differ from those that were marked. A stamp may predate the list of attached files."""
    return previous.get("submission") != stamp["submission"] or (
        "attached" in previous and _documents(previous) != _documents(stamp)
    )


def _documents(stamp: dict[str, Any]) -> set[tuple[str, str]]:
    return {(file.name, file.digest) for file in attached_in(stamp) if file.is_document}


class Provenance:
    def __init__(self, course: Course, assignment: Assignment) -> None:
        self._course, self._assignment = course, assignment
        settings = [repr(asdict(course.settings)[name]) for name in _AFFECT_RESULTS]
        self._first_notebook = next(iter(assignment.notebook_names), "")
        self._released = files_in(assignment.source, links=True)
        filled_in = course.config.Autograde.get("exclude_overwriting", {}).get(assignment.name, ())
        self._overwritten = {name.rpartition("/")[2] for name in self._released.keys() - filled_in}
        files = assignment.marking_files()
        self.graders = digest(__version__, *settings, *files, *files.values())

    def current(self, student: str, rerun: bool = False) -> tuple[Submission, dict[str, Any]]:
        """What the student has handed in, and the stamp that marking it now would leave."""
        return self.of_folder(student, self._course.folder("submitted", self._assignment.name, student), rerun)

    def of_folder(self, student: str, folder: Path, rerun: bool = False) -> tuple[Submission, dict[str, Any]]:
        if not os.access(folder, os.R_OK | os.X_OK):
            raise CourseError(f"{os.path.relpath(folder, self._course.root)} cannot be read; look at its permissions")
        paths, size_limit_mb = files_in(folder), self._course.settings.size_limit_mb
        submission = Submission.answering(self._assignment, student, paths, size_limit_mb)
        receipts = [paths[name].read_bytes() for name in RECEIPTS if name in paths]
        attached = find_attached(paths, self._released, size_limit_mb)
        stamp = {
            "submission": submission.fingerprint,
            "attached": [asdict(file) for file in attached],
            "receipt": digest(*receipts),
            "graders": self.graders,
        }
        # The code can also read files that are not listed as attached, such as a given one that students fill in.
        listed = {file.name for file in attached if file.digest}
        others = {
            name: data
            for name, data in sorted(submission.mentioned.items())
            if name not in listed and name.rpartition("/")[2] not in self._overwritten
        }
        if others:
            stamp[_OTHER_FILES] = digest(*others, *others.values())
        return submission, stamp | ({"rerun": True} if rerun else {})

    def previous(self, student: str) -> dict[str, Any]:
        """The stamp of the student's marked notebook, with its marks, or nothing."""
        path = self._course.folder("autograded", self._assignment.name, student) / self._first_notebook
        try:
            return stamp_in(path.read_bytes())
        except (OSError, ValueError, KeyError):
            return {}

    def still_current(self, students: list[str], rerun: bool, explained: bool) -> dict[str, EarlierMarks]:
        """Those whose marked notebook was made from what is there now."""
        found = {}
        for student in students:
            # A folder that cannot be read is reported when it comes to be marked.
            with contextlib.suppress(ChalkgradError, OSError):
                previous = self.previous(student)
                if not previous or (explained and previous.get(UNEXPLAINED)):
                    continue
                stamp = self.current(student, rerun)[1]
                if stamp.items() <= previous.items() and (_OTHER_FILES in stamp) == (_OTHER_FILES in previous):
                    found[student] = EarlierMarks(previous["marks"]["earned"], previous["marks"]["attention"])
        return found


def stamp_in(notebook: bytes) -> dict[str, Any]:
    """As we write a notebook, its metadata follows its cells, which need not be parsed. Any other is parsed whole."""
    _, found, rest = notebook.rpartition(b'}], "metadata": ')
    return dict(json.loads(b'{"metadata": ' + rest if found else rest)["metadata"]["chalkgrad"])
