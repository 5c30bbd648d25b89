"""`chalkgrad collect`: from an LMS's download to `submitted/`."""

import contextlib
import itertools
import json
import re
import secrets
import shutil
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from pathlib import Path, PurePosixPath
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from chalkgrad.course import LMS_RECORD, RECEIPTS, Assignment, Course, digest, lms_record, write_files
from chalkgrad.errors import ChalkgradError, CourseError, SubmissionError, UsageError
from chalkgrad.lms.archive import MAX_INNER_ENTRIES, Archive
from chalkgrad.lms.names import Upload, identify

_RECORDED = ("system", "id", "name", "prefix", "attempt", "late")
# Canvas and Moodle give no time. nbgrader needs one, and this one is before any due date.
UNKNOWN_TIME = datetime(1970, 1, 1, tzinfo=UTC)
# Blackboard gives no zone. Read in the zone that is furthest ahead, a time is as early as it could have been.
_EARLIEST_ZONE = timezone(timedelta(hours=14))


@dataclass
class Collected:
    system: str
    collected: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unplaced: list[str] = field(default_factory=list)


def collect_archive(course: Course, assignment: Assignment, path: Path) -> Collected:
    if not path.is_file():
        raise UsageError(f"There is no file {path}.")
    try:
        archive = Archive(path)
    except SubmissionError as error:
        raise ChalkgradError(f"{path} is refused: {error}.") from error
    with contextlib.closing(archive):
        return _Collector(course, assignment, archive).run(path)


class _Collector:
    def __init__(self, course: Course, assignment: Assignment, archive: Archive) -> None:
        self._course, self._assignment, self._archive = course, assignment, archive
        self._limit = course.settings.size_limit_mb
        self._zone = _zone(course.settings.lms_timezone)
        receipts = {}
        for name in itertools.islice((name for name in archive.entries if re.search(r"-\d\d\.txt$", name)), 20):
            with contextlib.suppress(SubmissionError):
                receipts[name] = archive.read(name, 1).decode(errors="replace")[:300]
        self._uploads = identify(list(archive.entries), receipts)
        self._result = Collected(next((upload.system for upload in self._uploads.values()), ""))

    def run(self, path: Path) -> Collected:
        result = self._result
        result.unplaced += [f"{name} was not placed: {reason}" for name, reason in self._archive.refused.items()]
        if not self._uploads:
            problem = f"No file in {path} is named as Canvas, Moodle or Blackboard names submissions."
            raise ChalkgradError(" ".join([problem, *result.unplaced[:3]]))
        strays = self._archive.entries.keys() - self._uploads.keys()
        result.unplaced += [f"{name} was not placed: its name gives no student" for name in sorted(strays)]
        by_person: dict[str, dict[str, Upload]] = defaultdict(dict)
        for name, upload in self._uploads.items():
            by_person[upload.id][name] = upload
        for person, student in self._student_ids(by_person).items():
            try:
                self._collect(student, _latest(by_person[person]))
            except (OSError, ValueError) as error:
                result.unplaced.append(f"{student}: the files could not be placed ({error})")
        if result.system == "Blackboard" and not self._course.settings.lms_timezone:
            result.notes.append("Blackboard's times are read as early as they could be. Set Chalkgrad.lms_timezone.")
        return result

    def _student_ids(self, by_person: dict[str, dict[str, Upload]]) -> dict[str, str]:
        """A folder name for each person: the one that they had before, and never another person's."""
        name = self._assignment.name
        records = {
            each: lms_record(self._course.folder("submitted", name, each)) for each in self._course.students(name)
        }
        ids = {each["id"]: student for student, each in records.items() if each.get("system") == self._result.system}
        wanted = {}
        for person, uploads in by_person.items():
            upload = next(iter(uploads.values()))
            wanted[person] = _safe(f"{upload.name}_{upload.id}" if upload.system == "Canvas" else upload.name)
        # Letter case is ignored, as some file systems ignore it.
        claims = Counter(student.casefold() for student in (wanted | ids).values())
        for person in sorted(by_person.keys() - ids.keys()):
            suffix = person if person.isdigit() else digest(person)[:6]
            ids[person] = wanted[person] if claims[wanted[person].casefold()] == 1 else f"{wanted[person]}_{suffix}"
        return {person: ids[person] for person in by_person}

    def _collect(self, student: str, uploads: dict[str, Upload]) -> None:
        result, newest = self._result, max(uploads.values(), key=lambda upload: upload.attempt)
        files = self._files(student, uploads)
        folder = self._course.folder("submitted", self._assignment.name, student)
        earlier = lms_record(folder)
        contents = digest(*sorted(files), *(files[name] for name in sorted(files)))
        if earlier.get("system") == newest.system and earlier["attempt"] > newest.attempt:
            result.notes.append(f"{student}: a later attempt is already collected, and is kept")
            result.unchanged.append(student)
            return
        if not any(".ipynb" in name.lower() for name in files):
            result.unplaced.append(
                f"{student}: no notebook is among the files ({', '.join(files) or 'there are none'})"
            )
            if folder.exists():
                return
        if newest.late:
            result.notes.append(f"{student}: Canvas flags this submission as late")
        record = {"format": 1, "contents": contents, **{key: getattr(newest, key) for key in _RECORDED}}
        time = UNKNOWN_TIME
        if newest.system == "Blackboard":
            time = datetime.strptime(newest.attempt, "%Y-%m-%d-%H-%M-%S").replace(tzinfo=self._zone).astimezone(UTC)
        paperwork = {
            LMS_RECORD: json.dumps(record).encode(),
            "timestamp.txt": f"{time:%Y-%m-%d %H:%M:%S.%f} UTC".encode(),
        }
        if earlier.get("contents") == contents:
            # The work stays as it is, with any mending by the instructor; the flag or the time zone may have changed.
            write_files(folder, paperwork)
            result.unchanged.append(student)
            return
        staged = folder.with_name(f".{folder.name}.partial")
        shutil.rmtree(staged, ignore_errors=True)
        write_files(staged, files | paperwork | {"submission_secret.txt": secrets.token_hex(32).encode()})
        if folder.exists():
            result.notes.append(f"{student}: the earlier submission is now in {self._set_aside(student, folder)}")
        staged.rename(folder)
        result.collected.append(student)

    def _files(self, student: str, uploads: dict[str, Upload]) -> dict[str, bytes]:
        files: dict[str, bytes] = {}
        for name, upload in uploads.items():
            try:
                if upload.file.lower().endswith(".zip"):
                    found = self._unzipped(student, self._archive.read(name, self._limit))
                else:
                    found = {upload.file: self._archive.read(name, self._limit)} if upload.file else {}
            except SubmissionError as error:
                self._result.unplaced.append(f"{student}: {upload.file} was not placed: {error}")
                continue
            for file, data in found.items():
                # A student's own timestamp.txt must not pass for ours.
                while file.partition("/")[0].lower() in (*RECEIPTS, LMS_RECORD) or files.get(file, data) != data:
                    file = f"also_{file}"
                files[file] = data
        # nbgrader looks for one name. If there is a choice, `grade` makes it by content.
        notebooks = [name for name in files if name.lower().endswith(".ipynb")]
        expected = [path.name for path in self._assignment.source.glob("*.ipynb")]
        if len(notebooks) == len(expected) == 1:
            files[expected[0]] = files.pop(notebooks[0])
        return files

    def _unzipped(self, student: str, data: bytes) -> dict[str, bytes]:
        with contextlib.closing(Archive(data, MAX_INNER_ENTRIES, 2 * self._limit * 2**20)) as inner:
            self._result.unplaced += [f"{student}: {name} was not placed: {why}" for name, why in inner.refused.items()]
            files = {name: inner.read(name, self._limit) for name in inner.entries}
        while len({name.partition("/")[0] for name in files}) == 1 and all("/" in name for name in files):
            files = {name.partition("/")[2]: data for name, data in files.items()}
        return files

    def _set_aside(self, student: str, folder: Path) -> Path:
        shelf = Path("superseded", student, self._assignment.name)
        target = next(shelf / str(n) for n in itertools.count(1) if not (self._course.root / shelf / str(n)).exists())
        (self._course.root / shelf).mkdir(parents=True, exist_ok=True)
        shutil.move(folder, self._course.root / target)
        return target


def _latest(uploads: dict[str, Upload]) -> dict[str, Upload]:
    """Blackboard dates each attempt. Canvas numbers each file, and adds -1, -2 to a name that comes again."""
    ordered = sorted(uploads.items(), key=lambda item: item[1].attempt)
    if ordered[0][1].system == "Blackboard":
        return {name: upload for name, upload in ordered if upload.attempt == ordered[-1][1].attempt}
    if ordered[0][1].system == "Moodle":
        return uploads
    files = {name: PurePosixPath(upload.file or "text") for name, upload in ordered}
    return dict(
        {(re.sub(r"-\d+$", "", files[name].stem), files[name].suffix): (name, each) for name, each in ordered}.values()
    )


def _safe(name: str) -> str:
    """nbgrader puts ids into glob patterns and URLs."""
    return re.sub(r"[^\w.@-]+", "_", unicodedata.normalize("NFC", name)).strip("._-")[:60] or "student"


def _zone(name: str) -> tzinfo:
    try:
        return ZoneInfo(name) if name else _EARLIEST_ZONE
    except (ZoneInfoNotFoundError, ValueError) as error:
        raise CourseError(
            f"Chalkgrad.lms_timezone is {name!r}, which is no time zone such as Europe/London."
        ) from error
