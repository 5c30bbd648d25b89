"""An LMS's zip as the uploads of each person in it: what the name of a file says about whose it is."""

import contextlib
import itertools
import math
import os
import re
import statistics
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path

from chalkgrad.errors import ChalkgradError, SubmissionError
from chalkgrad.lms.archive import Archive
from chalkgrad.lms.times import TimeReader

ATTEMPT_TIME = "%Y-%m-%d-%H-%M-%S"
_MOODLE = re.compile(
    r"(?P<prefix>(?P<name>[^/]*?)_(?:(?P<id>\d*)_)?assignsubmission_(?:file|onlinetext))(?:_?/|_)(?P<file>.+)", re.S
)
_BLACKBOARD = re.compile(
    r"(?P<prefix>(?P<name>[^/]+)_attempt_(?P<time>\d{4}(?:-\d\d){5}))(?:_(?P<file>.+)|\.txt)", re.S
)
_CANVAS_FILE = r"(?:(?P<attachment>[1-9]\d*)_(?P<file>(?s:.+))|(?P<entry>(?:text|link)\.html))"
_CANVAS = re.compile(
    r"(?P<prefix>(?:(?P<name>[^/]*?)_)??(?P<late>(?:LATE|late)_)?(?P<id>[1-9]\d*|anon_[A-Za-z0-9]+)_)" + _CANVAS_FILE
)
_CANVAS_NUMBERED_GROUP = re.compile(
    r"(?P<prefix>(?P<name>(?P<stem>[^/]+?)_(?P<number>\d{1,3}))_(?P<late>)(?P<id>[1-9]\d*)_)" + _CANVAS_FILE
)
_GROUP_WORD = re.compile(r"(?:team|group|grp|gruppe|groupe|grupo|pair|project)$", re.I)
_BRIGHTSPACE = re.compile(
    r"(?P<prefix>(?P<id>\d+)-\d+ - (?P<name>[^/]+?) - (?P<time>(?:(?! - )[^/])*\d{4}(?:(?! - )[^/])*)(?:/| - ))(?P<file>.+)",
    re.S,
)
_BLACKBOARD_STUDENT = re.compile(r"\(([^()\s]+)\)\s*$", re.MULTILINE)
_KNOWN = "Canvas, Moodle, Blackboard or Brightspace"


@dataclass(frozen=True)
class Upload:
    system: str
    id: str
    name: str
    file: str
    """Empty for what the LMS itself added, such as Blackboard's receipt."""
    prefix: str
    """What a feedback file's name must start with to go back to this student."""
    attempt: str = ""
    """Sorts in the order of handing in. For Blackboard and Brightspace it is the local time, as ATTEMPT_TIME."""
    late: bool = False


def _below_each_folder(path: str) -> list[str]:
    """A download that was unpacked and zipped again has gained a folder on top."""
    parts = path.split("/")
    return ["/".join(parts[depth:]) for depth in range(min(3, len(parts)))]


def identify(paths: list[str], receipts: dict[str, str]) -> dict[str, Upload]:
    """The uploads among `paths`, read as the system that explains most of them. `receipts` are its text files."""
    readings = [_moodle(paths), _blackboard(paths, receipts), _brightspace(paths), _canvas(paths)]
    # Canvas's pattern is the loosest, and can match the others by accident.
    uploads = max(readings, key=lambda found: len(found) * (0.5 if found is readings[-1] else 1))
    if uploads is readings[-1] or uploads is readings[-2]:
        _check_plausible(uploads, paths)
    return uploads


def _check_plausible(uploads: dict[str, Upload], paths: list[str]) -> None:
    """Any file name with two numbers in it can look like an LMS's. In a real download, each number means one thing."""
    meanings: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)
    for path, upload in uploads.items():
        meanings[upload.id,][upload.name] = path
        if upload.system == "Canvas" and int(upload.attempt):
            meanings[upload.id, upload.attempt][upload.file] = path
    for (lms_id, *_), found in meanings.items():
        if len(found) > 1:
            first, second, *_ = found.values()
            raise SubmissionError(f"{first} and {second} would both be the work of student number {lms_id}")
    notebooks = [path for path in paths if path.lower().endswith(".ipynb")]
    if len(strays := [path for path in notebooks if path not in uploads]) > len(notebooks) / 2:
        raise SubmissionError(f"most of its notebooks, such as {strays[0]}, name no student")


def _matches(pattern: re.Pattern[str], paths: list[str]) -> dict[str, re.Match[str]]:
    found = {path: next(filter(None, map(pattern.fullmatch, _below_each_folder(path))), None) for path in paths}
    return {path: match for path, match in found.items() if match}


def _moodle(paths: list[str]) -> dict[str, Upload]:
    """The default group, of those who are in no other, has no number."""
    return {
        path: Upload(
            "Moodle",
            m["id"] or m["name"],
            m["name"],
            m["file"],
            m[0].removesuffix(m["file"]).replace("onlinetext", "file"),
        )
        for path, m in _matches(_MOODLE, paths).items()
    }


def _canvas_matches(paths: list[str]) -> dict[str, re.Match[str]]:
    """`a_1_22_333_hw` is user 1's file `333_hw`, or user 22's `hw` for the group `a_1`.

    One download's attachments are numbered close together, so those of the other files usually settle it.
    """
    plain, grouped = _matches(_CANVAS, paths), _matches(_CANVAS_NUMBERED_GROUP, paths)
    grouped = {path: m for path, m in grouped.items() if path in plain and plain[path]["name"] == m["stem"]}
    clear = [math.log(int(m["attachment"])) for path, m in plain.items() if m["attachment"] and path not in grouped]
    typical = statistics.median(clear) if clear else None

    def is_group(m: re.Match[str]) -> bool:
        if _GROUP_WORD.search(m["stem"]) or not m["attachment"]:
            return True
        number, user, attachment = (int(m[key]) for key in ("number", "id", "attachment"))
        is_closer = typical is None or abs(math.log(attachment) - typical) < abs(math.log(user) - typical)
        return number < 100 <= user < attachment and is_closer

    return plain | {path: m for path, m in grouped.items() if is_group(m)}


def _canvas(paths: list[str]) -> dict[str, Upload]:
    return {
        path: Upload(
            "Canvas",
            m["id"],
            m["name"] or "",
            m["file"] or m["entry"],
            f"{m['prefix']}{m['attachment'] or 0}_",
            (m["attachment"] or "").zfill(20),
            bool(m["late"]),
        )
        for path, m in _canvas_matches(paths).items()
    }


def _brightspace(paths: list[str]) -> dict[str, Upload]:
    def attempt(text: str) -> str:
        """A file's name has no colon, so 11:59 PM is 1159 PM."""
        text = re.sub(r"(\d{4}\b.* \d\d?)[_.]?(\d\d\s*(?:[AP]M)?)$", r"\1:\2", text, flags=re.I)
        try:
            return TimeReader(UTC).read(text).strftime(ATTEMPT_TIME)
        except ValueError:
            return ""

    return {
        path: Upload("Brightspace", m["id"], m["name"], m["file"], m["prefix"], attempt(m["time"]))
        for path, m in _matches(_BRIGHTSPACE, paths).items()
    }


def _blackboard(paths: list[str], receipts: dict[str, str]) -> dict[str, Upload]:
    matches = _matches(_BLACKBOARD, paths)
    # Both the title and a username may hold underscores. A receipt gives the username, and so where the title ends.
    title = None
    for path, match in matches.items():
        named = _BLACKBOARD_STUDENT.search(receipts.get(path, "")) if not match["file"] else None
        if named and match["name"].endswith(f"_{named[1]}"):
            title = match["name"].removesuffix(named[1])
    if title is None and matches:
        shared = os.path.commonprefix([match["name"] for match in matches.values()])
        title = shared[: shared.rfind("_") + 1]
    uploads = {}
    for path, match in matches.items():
        username = match["name"].removeprefix(title or "")
        uploads[path] = Upload(
            "Blackboard", username, username, match["file"] or "", f"{match['prefix']}_", match["time"]
        )
    return uploads


def uploads_in(archive: Archive, path: Path) -> tuple[dict[str, dict[str, Upload]], list[str]]:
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
