"""Putting the attempt that counts into `submitted/` and the gradebook, as if it had been collected and graded."""

import contextlib
import json
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from chalkgrad.batch.grade import Options, grade_students
from chalkgrad.course import LMS_RECORD, RECEIPTS, Assignment, Course, lms_record
from chalkgrad.files import files_in, write_whole
from chalkgrad.folders import put_in_place, recover_folder, stage_folder
from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.gradebook.lateness import LateWork
from chalkgrad.gradebook.provenance import Provenance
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

    def points(self) -> dict[str, float]:
        return {each.name: each.points for each in next(iter(self._attempts.values())).marks().exercises}

    def capacity(self) -> int:
        return 1

    def submit(self, job: Job) -> Future[Marked]:
        done: Future[Marked] = Future()
        done.set_result(self._attempts[job.submission.student].marked())
        return done

    def close(self) -> None: ...


def record(course: Course, assignment: Assignment, attempts: dict[str, list[Attempt]]) -> list[str]:
    """`attempts` are by student or group. It can be cut short and run again. Returns why some were not recorded."""
    provenance, late = Provenance(course, assignment), None
    if course.settings.attempt_that_counts == "best":
        with open_gradebook(course) as gradebook:
            late = LateWork(course, gradebook)
    chosen = {}
    for folder, own in attempts.items():
        marked = [each for each in own if each.outcome and not each.has_failed]
        # Of equal attempts the later counts, since its written answers may be better.
        attempt = max(marked, key=lambda each: (_worth(each, late) if late else 0, each.time), default=None)
        if not (attempt and attempt.outcome and attempt.outcome.graders == provenance.graders):
            continue
        if _place(course, assignment, attempt, own) and _is_unaltered(provenance, attempt):
            chosen[folder] = attempt
    if not chosen:
        return []
    run = grade_students(course, assignment, [*chosen], Options(), pool=_AlreadyMarked(chosen))
    for folder, total in run.marked.items():
        attempt = chosen[folder]
        log(course, attempt.by, f"{assignment.name}: {folder} has {mark_text(total.earned)} from attempt {attempt.id}")
    return [f"{folder}: {line}" for folder, line in run.attention if folder in run.refused]


def _worth(attempt: Attempt, late: LateWork) -> float:
    """After the penalty. A group's is that of the member who loses most."""
    assert attempt.outcome
    earned = attempt.outcome.earned
    lateness = [
        late.if_handed_in(attempt.assignment, late.roster.person(each), attempt.time) for each in attempt.members
    ]
    return earned - max(late.penalty(attempt.folder, each, earned) or 0 for each in lateness)


def _is_unaltered(provenance: Provenance, attempt: Attempt) -> bool:
    """An instructor may have mended the copy in `submitted/`, which is then for `grade` to mark."""
    return provenance.current(attempt.folder)[1] == provenance.of_folder(attempt.folder, attempt.work)[1]


def _place(course: Course, assignment: Assignment, attempt: Attempt, own: list[Attempt]) -> bool:
    """Whether `submitted/` now holds the attempt. Work that was collected after it was placed stays."""
    folder, was_placed = course.folder("submitted", assignment.name, attempt.folder), attempt.path / "placed"
    recover_folder(folder)
    held = attempt_id_in(folder)
    is_from_elsewhere = folder.exists() and held not in {each.id for each in own}
    if is_from_elsewhere and was_placed.exists():
        return False
    if held != attempt.id:
        files = {name: path.read_bytes() for name, path in files_in(attempt.work).items()}
        if identity := _identity(attempt, lms_record(folder)):
            files[LMS_RECORD] = json.dumps(identity).encode()
        staged = stage_folder(folder, files)
        if is_from_elsewhere:
            Folder(course, assignment, attempt.folder, Undoable()).set_aside()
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
