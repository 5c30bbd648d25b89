"""`chalkgrad collect`: from an LMS's download to `submitted/`."""

import contextlib
import itertools
import json
import re
import shutil
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from nbgrader import api

from chalkgrad.course import LMS_RECORD, Assignment, Course, lms_record, receipts_in
from chalkgrad.errors import ChalkgradError, SubmissionError, UsageError
from chalkgrad.files import write_files
from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.gradebook.extensions import how_to_set_due_date
from chalkgrad.gradebook.lateness import Deadlines, redate, refresh_penalties
from chalkgrad.gradebook.roster import Identity, Roster
from chalkgrad.lms.archive import Archive
from chalkgrad.lms.details import Details, read_details
from chalkgrad.lms.matching import Claim
from chalkgrad.lms.names import ATTEMPT_TIME, Upload, identify
from chalkgrad.lms.students import StudentIds
from chalkgrad.lms.times import TimeReader
from chalkgrad.lms.unpack import Unpacked, unpack
from chalkgrad.notebooks.submission import Submission

_KNOWN = "Canvas, Moodle, Blackboard or Brightspace"


@dataclass(frozen=True)
class Sheets:
    times: Path | None = None
    groups: Path | None = None
    day_first: bool | None = None


@dataclass
class Collected:
    system: str
    collected: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    dated: dict[str, datetime] = field(default_factory=dict)
    groups: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    attention: list[str] = field(default_factory=list)


def collect_archive(course: Course, assignment: Assignment, path: Path, sheets: Sheets | None = None) -> Collected:
    if not path.is_file():
        raise UsageError(f"There is no file {path}.")
    try:
        archive = Archive(path)
    except SubmissionError as error:
        raise ChalkgradError(f"{path} is refused: {error}.") from error
    with contextlib.closing(archive):
        uploads, unplaced = _identify(archive, path)
        with open_gradebook(course) as gradebook:
            result = _Collector(course, assignment, archive, gradebook, uploads).run(sheets or Sheets())
    result.attention[:0] = unplaced
    return result


def _identify(archive: Archive, path: Path) -> tuple[dict[str, dict[str, Upload]], list[str]]:
    """The uploads of each id in the download, and a line about each file that is nobody's."""
    receipts = {}
    for name in itertools.islice((name for name in archive.entries if re.search(r"-\d\d\.txt$", name)), 20):
        with contextlib.suppress(SubmissionError):
            receipts[name] = archive.read(name, 1).decode(errors="replace")[:300]
    by_hand = "Put each student's files in submitted/STUDENT/NAME/ instead."
    try:
        uploads = identify(list(archive.entries), receipts)
    except SubmissionError as error:
        raise ChalkgradError(f"{path} is no download from {_KNOWN}: {error}. {by_hand}") from error
    unplaced = [f"{name} was not placed: {reason}" for name, reason in archive.refused.items()]
    if not uploads:
        raise ChalkgradError(
            " ".join([f"No file in {path} is named as {_KNOWN} names submissions.", by_hand, *unplaced[:3]])
        )
    # Brightspace adds an index of its own.
    strays = [name for name in archive.entries if name not in uploads and Path(name).name != "index.html"]
    by_person: dict[str, dict[str, Upload]] = defaultdict(dict)
    for name, upload in uploads.items():
        by_person[upload.id][name] = upload
    return by_person, unplaced + [f"{name} was not placed: its name gives no student" for name in sorted(strays)]


class _Collector:
    def __init__(
        self,
        course: Course,
        assignment: Assignment,
        archive: Archive,
        gradebook: api.Gradebook,
        uploads: dict[str, dict[str, Upload]],
    ) -> None:
        self._course, self._assignment, self._archive = course, assignment, archive
        self._gradebook, self._uploads = gradebook, uploads
        self._expected = assignment.notebook_names
        self._roster = Roster(course, gradebook)
        firsts = [next(iter(own.values())) for own in uploads.values()]
        self._people = [Identity(each.system, each.id, each.name) for each in firsts]
        self._ids = StudentIds(course, self._roster, assignment.name, self._people)
        self._result = Collected(firsts[0].system)

    def run(self, sheets: Sheets) -> Collected:
        result, name = self._result, self._assignment.name
        reader = TimeReader(self._course.settings.lms_timezone, sheets.day_first)
        claims = {who.id: Claim(who, self._ids.known_as(who)) for who in self._people}
        details = read_details(claims, sheets.times, sheets.groups, reader)
        self._ids.expect([who for each in details.values() for who in each.members.values()])
        folders: dict[str, list[Details]] = defaultdict(list)
        for own in details.values():
            try:
                folders[self._folder(own)].append(own)
            except SubmissionError as error:
                result.attention.append(f"{own.who.name or own.who.id}: not collected, because {error}")
        for student, rivals in folders.items():
            try:
                self._collect(student, rivals, reader)
            except SubmissionError as error:
                result.attention.append(f"{student}: not collected, because {error}")
            except (OSError, ValueError) as error:
                result.attention.append(f"{student}: the files could not be placed ({error})")
        redate(self._gradebook, name, {each: result.dated[each] for each in result.unchanged if each in result.dated})
        for student, (old, new) in refresh_penalties(self._course, self._gradebook, name).items():
            result.notes.append(f"{student}: late penalty {old:g} -> {new:g}")
        result.notes += reader.notes
        if sheets.times and name not in Deadlines(self._gradebook, self._roster).due:
            result.notes.append(f"{name} has no due date, so nobody is late. Set it with {how_to_set_due_date(name)}.")
        return result

    def _folder(self, own: Details) -> str:
        if earlier := self._ids.earlier_folder(own.who, own.group):
            return earlier
        if own.group:
            return self._ids.group(own.group)
        student = self._ids.student(own.who)
        if own.who.system == "Moodle" and self._ids.has_namesake(own.who) and not own.who.aliases:
            self._result.notes.append(
                f"{student}: two students have this name. Give --times the worksheet, to tell them apart over the term"
            )
        return student

    def _collect(self, student: str, rivals: list[Details], reader: TimeReader) -> None:
        """`rivals` all lead to this folder, as when Canvas has a copy of a group's work for each member."""
        result, own, limit = self._result, rivals[0], self._course.settings.size_limit_mb
        work, *others = (unpack(self._archive, self._uploads[each.who.id], self._expected, limit) for each in rivals)
        if any(each.contents != work.contents for each in others):
            names = " and ".join(f"{each.who.name} ({each.who.id})" for each in rivals)
            raise SubmissionError(f"{names} handed in different work for it. Remove all but one from the zip")
        folder = self._course.folder("submitted", self._assignment.name, student)
        earlier, newest = lms_record(folder), work.uploads[-1]
        result.attention += [f"{student}: {line}" for line in (*own.problems, *work.problems)]
        if earlier.get("system") == newest.system and earlier["attempt"] > newest.attempt:
            result.notes.append(f"{student}: a later attempt is already collected, and is kept")
            result.unchanged.append(student)
            return
        is_same = earlier.get("contents") == work.contents
        record = self._record(student, own, work, earlier, is_same)
        paperwork = {LMS_RECORD: json.dumps(record).encode()}
        time = own.time
        if newest.system != "Canvas" and newest.attempt and not record["time_from_sheet"]:
            time = reader.in_utc(datetime.strptime(newest.attempt, ATTEMPT_TIME))
        if time:
            paperwork["timestamp.txt"] = f"{time:%Y-%m-%d %H:%M:%S.%f} UTC".encode()
        if is_same:
            # The work stays as it is, with any mending by the instructor.
            write_files(folder, paperwork)
            self._has_notebook(student, folder, work)
            result.unchanged.append(student)
        elif self._place(student, folder, work, paperwork):
            result.notes += [f"{student}: {line}" for line in work.notes]
            if earlier.get("time_from_sheet") and not time:
                result.attention.append(f"{student}: the new submission has no time, so it is not late. Give --times")
        else:
            return
        result.dated |= {student: time} if time else {}
        result.groups |= {student: [each["student"] for each in record["members"]]} if "members" in record else {}
        if newest.late and not record["time_from_sheet"]:
            result.notes.append(f"{student}: Canvas flags this submission as late. Give --times to say how late")

    def _record(
        self, student: str, own: Details, work: Unpacked, earlier: dict[str, Any], is_same: bool
    ) -> dict[str, Any]:
        """What an earlier run learnt from a sheet is kept."""
        who, newest = own.who, work.uploads[-1]
        record = {"format": 1, "contents": work.contents, "system": who.system, "id": who.id, "name": who.name}
        record |= {"prefix": work.main.prefix, "file": work.main.file, "attempt": newest.attempt, "late": newest.late}
        record["time_from_sheet"] = bool(own.time or (is_same and earlier.get("time_from_sheet")))
        record["aliases"] = who.aliases or (earlier.get("aliases", ()) if earlier.get("id") == who.id else ())
        if own.group:
            record |= self._ids.enter_group(student, own.group, own.members)
        elif "members" in earlier and not own.is_alone:
            record |= {key: earlier.get(key) for key in ("group", "members")}
        else:
            self._ids.enter(student, who, own.person)
        return record

    def _place(self, student: str, folder: Path, work: Unpacked, paperwork: dict[str, bytes]) -> bool:
        staged = folder.with_name(f".{folder.name}.partial")
        shutil.rmtree(staged, ignore_errors=True)
        write_files(staged, work.files | receipts_in(staged) | paperwork)
        if not self._has_notebook(student, staged, work) and folder.exists():
            shutil.rmtree(staged)
            return False
        if folder.exists():
            self._result.notes.append(f"{student}: the earlier submission is now in {self._set_aside(student, folder)}")
        staged.rename(folder)
        self._result.collected.append(student)
        return True

    def _has_notebook(self, student: str, folder: Path, work: Unpacked) -> bool:
        """By the rule that `grade` goes by. Lists what is wrong."""
        found = Submission.from_folder(student, folder, self._course.settings.size_limit_mb)
        notebooks, listed = found.files.keys() - found.modules.keys(), ", ".join(work.files) or "there are none"
        missing = [name for name in self._expected if not (folder / name).exists()]
        if not notebooks and not found.refused:
            self._result.attention.append(f"{student}: no notebook is among the files ({listed})")
            return False
        if missing and not self._assignment.has_graders:
            self._result.attention.append(
                f"{student}: nbgrader will find no {', '.join(missing)}. If it is among the files ({listed}), rename it"
            )
        elif len(self._uploads) == 1 and len(notebooks) > len(self._expected) + 1:
            self._result.attention.append(
                f"{student}: all {len(notebooks)} notebooks went to this one student. Is the zip really from {self._result.system}?"
            )
        return True

    def _set_aside(self, student: str, folder: Path) -> Path:
        shelf = Path("superseded", student, self._assignment.name)
        target = next(shelf / str(n) for n in itertools.count(1) if not (self._course.root / shelf / str(n)).exists())
        (self._course.root / shelf).mkdir(parents=True, exist_ok=True)
        shutil.move(folder, self._course.root / target)
        marked = self._course.folder("autograded", self._assignment.name, student)
        # nbgrader marks again only what has a later time, and the time may be unknown.
        if marked.exists() and not self._assignment.has_graders:
            shutil.move(marked, self._course.root / target.with_name(f"{target.name}-autograded"))
        return target
