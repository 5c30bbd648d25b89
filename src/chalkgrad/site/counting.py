"""Putting the attempt that counts into `submitted/` and the gradebook, as if it had been collected and graded."""

import contextlib
import json
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from chalkgrad.batch.grade import Options, grade_students
from chalkgrad.course import LMS_RECORD, RECEIPTS, Assignment, Course, lms_record
from chalkgrad.errors import SubmissionError
from chalkgrad.files import files_in, write_whole
from chalkgrad.folders import put_in_place, recover_folder, stage_folder
from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.gradebook.lateness import LateWork
from chalkgrad.gradebook.provenance import Provenance, stamp_in
from chalkgrad.kinds.job import Job, Marked
from chalkgrad.lms.folder import Folder
from chalkgrad.lms.undo import Undoable
from chalkgrad.marks import mark_text
from chalkgrad.site.attempts import Attempt
from chalkgrad.site.store import log

# What an LMS's record says of the person, and not of the work that the attempt replaces.
_IDENTITY = ("system", "id", "prefix", "attempt", "name", "aliases", "file", "group", "members")


def attempt_id_in(folder: Path) -> str:
    """If the folder in `submitted/` holds work from elsewhere, this is no attempt's id."""
    with contextlib.suppress(FileNotFoundError):
        return (folder / RECEIPTS[1]).read_text(errors="replace")
    return ""


class _AlreadyMarked:
    """A pool that answers each job with the marks that its attempt has."""

    def __init__(self, attempts: dict[str, Attempt]) -> None:
        self._attempts = attempts
        self.mended: set[str] = set()
        """The folders in `submitted/` that an instructor has altered. They are for `grade` to mark."""

    def points(self) -> dict[str, float]:
        return {each.name: each.points for each in next(iter(self._attempts.values())).marks().exercises}

    def capacity(self) -> int:
        return 1

    def submit(self, job: Job) -> Future[Marked]:
        done: Future[Marked] = Future()
        marked = self._attempts[job.submission.student].marked()
        if job.stamp.items() <= stamp_in(marked.notebook).items():
            done.set_result(marked)
        else:
            # If it is the graders that have changed, the attempt is marked and recorded again.
            self.mended.add(job.submission.student)
            done.set_exception(SubmissionError("it is not as it was handed in"))
        return done

    def close(self) -> None: ...


def record(course: Course, assignment: Assignment, attempts: dict[str, list[Attempt]]) -> list[str]:
    """`attempts` are by student or group. It can be cut short and run again. Returns why some were not recorded."""
    provenance, late = Provenance(course, assignment), None
    if course.settings.attempt_that_counts == "best":
        with open_gradebook(course) as gradebook:
            late = LateWork(course, gradebook)
    chosen, are_all_new = {}, True
    for folder, own in attempts.items():
        marked = [each for each in own if each.outcome and not each.has_failed]
        # Of equal attempts the later counts, since its written answers may be better.
        attempt = max(marked, key=lambda each: (_worth(each, late) if late else 0, each.time), default=None)
        if not (attempt and attempt.outcome and attempt.outcome.graders == provenance.graders):
            continue
        was_held = attempt_id_in(course.folder("submitted", assignment.name, folder)) == attempt.id
        if _place(course, assignment, attempt, marked[-1], own):
            are_all_new &= not was_held
            chosen[folder] = attempt
    if not chosen:
        return []
    pool = _AlreadyMarked(chosen)
    # Work that has only just been placed need not be read to see whether it is recorded.
    run = grade_students(course, assignment, [*chosen], Options(force=are_all_new), pool=pool)
    for folder, total in run.marked.items():
        attempt = chosen[folder]
        log(course, attempt.by, f"{assignment.name}: {folder} has {mark_text(total.earned)} from attempt {attempt.id}")
    return [f"{folder}: {line}" for folder, line in run.attention if folder in run.refused - pool.mended]


def _worth(attempt: Attempt, late: LateWork) -> float:
    """After the penalty. A group's is that of the member who loses most."""
    assert attempt.outcome
    earned = attempt.outcome.earned
    lateness = [
        late.if_handed_in(attempt.assignment, late.roster.person(each), attempt.time) for each in attempt.members
    ]
    return earned - max(late.penalty(attempt.folder, each, earned) or 0 for each in lateness)


def _place(course: Course, assignment: Assignment, attempt: Attempt, latest: Attempt, own: list[Attempt]) -> bool:
    """Whether `submitted/` now holds the attempt.

    Work from elsewhere stays if it was handed in after the `latest` attempt, or was put there in spite of it.
    """
    submitted, was_placed = Folder(course, assignment, attempt.folder, Undoable()), latest.path / "placed"
    folder = submitted.path
    recover_folder(folder)
    held = attempt_id_in(folder)
    is_from_elsewhere = folder.exists() and held not in {each.id for each in own}
    if is_from_elsewhere and (was_placed.exists() or (submitted.handed_in() or latest.time) > latest.time):
        return False
    if held != attempt.id:
        files = {name: path.read_bytes() for name, path in files_in(attempt.work).items()}
        if identity := _identity(attempt, lms_record(folder)):
            files[LMS_RECORD] = json.dumps(identity).encode()
        staged = stage_folder(folder, files)
        if is_from_elsewhere:
            submitted.set_aside()
        put_in_place(staged, folder)
    if not was_placed.exists():
        write_whole(was_placed, "")
    return True


def _identity(attempt: Attempt, earlier: dict[str, Any]) -> dict[str, Any]:
    """The record by which each member of a group gets its mark."""
    if earlier or attempt.members == [attempt.folder]:
        return {key: earlier[key] for key in _IDENTITY if key in earlier}
    members = [{"student": each} for each in attempt.members]
    return {
        "system": "",
        "id": "",
        "prefix": f"{attempt.folder}/",
        "attempt": "",
        "group": attempt.folder,
        "members": members,
    }
