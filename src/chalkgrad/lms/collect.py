"""`chalkgrad collect`: from an LMS's download to `submitted/`."""

import contextlib
import errno
import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from nbgrader import api

from chalkgrad.course import Assignment, Course, lms_record
from chalkgrad.errors import ChalkgradError, SubmissionError, UsageError
from chalkgrad.files import files_in
from chalkgrad.gradebook.lateness import LateWork, redate
from chalkgrad.gradebook.roster import Identity, Roster
from chalkgrad.gradebook.schedule import how_to_set_due_date
from chalkgrad.gradebook.standing import TIME_IN_DOUBT
from chalkgrad.kinds.protocol import kind_of
from chalkgrad.lms.archive import Archive
from chalkgrad.lms.details import Details, read_details
from chalkgrad.lms.folder import Folder
from chalkgrad.lms.learn import remember_excuses
from chalkgrad.lms.matching import Claim
from chalkgrad.lms.names import ATTEMPT_TIME, Upload, uploads_in
from chalkgrad.lms.students import StudentIds
from chalkgrad.lms.times import TimeReader, reader_for
from chalkgrad.lms.undo import Undoable, all_or_nothing
from chalkgrad.lms.unpack import Unpacked, unpack
from chalkgrad.notebooks.submission import Submission

_ONE_STUDENTS_FAULT = (
    errno.EACCES,
    errno.EPERM,
    errno.ENAMETOOLONG,
    errno.EINVAL,
    errno.EILSEQ,
    errno.EEXIST,
    errno.ENOTDIR,
)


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


def collect_archive(
    course: Course, assignment: Assignment, path: Path, sheets: Sheets | None = None, replace: bool = False
) -> Collected:
    """`replace` takes the download's work even where what is already collected seems newer."""
    if not path.is_file():
        raise UsageError(f"There is no file {path}.")
    try:
        archive = Archive(path)
    except SubmissionError as error:
        raise ChalkgradError(f"{path} is refused: {error}.") from error
    with contextlib.closing(archive):
        uploads, unplaced = uploads_in(archive, path)
        with all_or_nothing(course) as (gradebook, files):
            result = _Collector(course, assignment, archive, gradebook, uploads, replace).run(sheets or Sheets(), files)
    result.attention[:0] = unplaced
    return result


class _Collector:
    def __init__(
        self,
        course: Course,
        assignment: Assignment,
        archive: Archive,
        gradebook: api.Gradebook,
        uploads: dict[str, dict[str, Upload]],
        replace: bool,
    ) -> None:
        self._course, self._assignment, self._archive = course, assignment, archive
        self._gradebook, self._uploads, self._replace = gradebook, uploads, replace
        self._times: dict[str, datetime | None] = {}
        """For the gradebook, where no marking will bring it up to date."""
        self._expected = assignment.notebook_names
        self._roster = Roster(course, gradebook)
        firsts = [next(iter(own.values())) for own in uploads.values()]
        self._people = [Identity(each.system, each.id, each.name) for each in firsts]
        self._ids = StudentIds(course, self._roster, assignment.name, self._people)
        self._result = Collected(firsts[0].system)

    def run(self, sheets: Sheets, files: Undoable) -> Collected:
        result, name = self._result, self._assignment.name
        reader = reader_for(self._course, sheets.day_first)
        claims = {who.id: Claim(who, self._ids.known_as(who)) for who in self._people}
        details, read = read_details(claims, sheets.times, sheets.groups, reader)
        self._ids.expect([who for each in details.values() for who in each.members.values()])
        folders: dict[str, list[Details]] = defaultdict(list)
        for own in details.values():
            try:
                folders[self._folder(own)].append(own)
            except SubmissionError as error:
                result.attention.append(f"{own.who.name or own.who.id}: not collected, because {error}")
        for student, rivals in folders.items():
            try:
                with Undoable() as theirs:
                    self._collect(student, rivals, reader, theirs)
                    files.push(theirs.pop_all())
            except SubmissionError as error:
                result.attention.append(f"{student}: not collected, because {error}")
            except OSError as error:
                if error.errno not in _ONE_STUDENTS_FAULT:
                    raise
                result.attention.append(f"{student}: the files could not be placed ({error})")
        for matcher, columns in read:
            result.notes += remember_excuses(self._course, self._gradebook, matcher, name, columns)
        self._apply_times(reader, bool(sheets.times))
        return result

    def _apply_times(self, reader: TimeReader, has_sheet: bool) -> None:
        result, name = self._result, self._assignment.name
        redate(self._gradebook, name, self._times)
        late = LateWork(self._course, self._gradebook)
        for student, time in result.dated.items():
            if reader.spans[time] and late.is_in_doubt(name, student, time, reader.spans[time]):
                raise ChalkgradError(f"Nothing was collected. For {student}, {TIME_IN_DOUBT}.")
        result.notes += map(": ".join, late.record_penalties(name))
        result.notes += reader.notes
        if due := late.deadlines.dates(name).due:
            result.notes += [f"{name} is due {self._course.show_time(due)}."] * bool(result.dated)
        elif has_sheet:
            result.notes.append(f"{name} has no due date, so nobody is late. Set it with {how_to_set_due_date(name)}.")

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

    def _collect(self, student: str, rivals: list[Details], reader: TimeReader, files: Undoable) -> None:
        """`rivals` all lead to this folder, as when Canvas has a copy of a group's work for each member."""
        result, own, limit = self._result, rivals[0], self._course.settings.size_limit_mb
        work, *others = (unpack(self._archive, self._uploads[each.who.id], self._expected, limit) for each in rivals)
        if any(each.contents != work.contents for each in others):
            names = " and ".join(f"{each.who.name} ({each.who.id})" for each in rivals)
            raise SubmissionError(f"{names} handed in different work for it. Remove all but one from the zip")
        folder = Folder(self._course, self._assignment, student, files)
        earlier, newest = lms_record(folder.path), work.uploads[-1]
        result.attention += [f"{student}: {line}" for line in (*own.problems, *work.problems)]
        is_same = earlier.get("contents") == work.contents
        # When work came that `collect` did not bring, such as an attempt on the site.
        rival = None if self._replace or "contents" in earlier else folder.handed_in()
        if not (self._replace or rival) and earlier.get("system") == newest.system:
            if earlier["attempt"] > newest.attempt:
                result.notes.append(f"{student}: a later attempt is already collected, and is kept")
                result.unchanged.append(student)
                return
            is_unordered = earlier["attempt"] == newest.attempt == "" and not is_same
            if is_unordered and (reason := folder.reason_to_keep(work, own.time)):
                raise SubmissionError(f"{reason}. Add --replace to take it all the same")
        record = self._record(student, own, work, earlier, is_same)
        time = own.time
        if newest.system != "Canvas" and newest.attempt and not record["time_from_sheet"]:
            time = reader.in_utc(datetime.strptime(newest.attempt, ATTEMPT_TIME))
        if rival and not (time and rival <= time):
            other = f"the work that was handed in by another way on {self._course.show_time(rival)}"
            if not time or rival < time + reader.spans[time]:
                raise SubmissionError(f"{other} may be later. Give --times, or add --replace to take this all the same")
            result.notes.append(f"{student}: {other} is later, and is kept")
            result.unchanged.append(student)
            return
        if time:
            record["time_within"] = reader.spans[time].total_seconds()
        if is_same:
            folder.renew_paperwork(record, time)
            if time or not folder.time():
                self._times[student] = time
            self._has_notebook(student, folder.path, work)
            result.unchanged.append(student)
        elif self._has_notebook(student, folder.stage(work, record, time), work) or not folder.path.exists():
            if shelf := folder.take_staged():
                result.notes.append(f"{student}: the earlier submission is now in {shelf}")
            result.collected.append(student)
            if not time and kind_of(self._assignment).goes_by_names_and_times:
                self._times[student] = None
            result.notes += [f"{student}: {line}" for line in work.notes]
            if earlier.get("time_from_sheet") and not time:
                result.attention.append(f"{student}: the new submission has no time, so it is not late. Give --times")
        else:
            folder.discard_staged()
            return
        result.dated |= {student: time} if time else {}
        result.groups |= {student: [each["student"] for each in record["members"]]} if "members" in record else {}
        if record.get("draft") and not record.get("draft_counts"):
            result.attention.append(
                f"{student}: Moodle has this as a draft, so its mark is exported only with --drafts"
            )
        if (
            newest.system == "Canvas"
            and "members" not in record
            and not own.is_alone
            and re.search(r"\D\d+$", newest.name)
        ):
            result.notes.append(f"{student}: {newest.name} may be a group. If it is, collect again with --groups")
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
        record["packed"] = max(work.packed, earlier.get("packed", "") if is_same else "")
        record |= {key: earlier[key] for key in ("time_within", "draft", "draft_counts") if is_same and key in earlier}
        record |= {} if own.is_draft is None else {"draft": own.is_draft}
        record["aliases"] = who.aliases or (earlier.get("aliases", ()) if earlier.get("id") == who.id else ())
        if own.group:
            record |= self._ids.enter_group(student, own.group, own.members)
        elif "members" in earlier and not own.is_alone:
            record |= {key: earlier.get(key) for key in ("group", "members")}
        else:
            self._ids.enter(student, who, own.person)
        return record

    def _has_notebook(self, student: str, folder: Path, work: Unpacked) -> bool:
        """By the rule that `grade` goes by. Lists what is wrong."""
        found = Submission.read(student, files_in(folder), self._course.settings.size_limit_mb)
        notebooks, listed = found.files.keys() - found.modules.keys(), ", ".join(work.files) or "there are none"
        missing = [name for name in self._expected if not (folder / name).exists()]
        if not notebooks and not found.refused:
            self._result.attention.append(f"{student}: no notebook is among the files ({listed})")
            return False
        if missing and kind_of(self._assignment).goes_by_names_and_times:
            self._result.attention.append(
                f"{student}: nbgrader will find no {', '.join(missing)}. If it is among the files ({listed}), rename it"
            )
        elif len(self._uploads) == 1 and len(notebooks) > len(self._expected) + 1:
            self._result.attention.append(
                f"{student}: all {len(notebooks)} notebooks went to this one student. Is the zip really from {self._result.system}?"
            )
        return True
