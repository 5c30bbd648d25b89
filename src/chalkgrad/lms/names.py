"""What the name of a file in an LMS's download says about whose it is."""

import os
import re
from dataclasses import dataclass

_MOODLE = re.compile(
    r"(?P<prefix>(?P<name>[^/]*)_(?P<id>\d+)_assignsubmission_(?:file|onlinetext))(?:_?/|_)(?P<file>.+)", re.S
)
_BLACKBOARD = re.compile(
    r"(?P<prefix>(?P<name>[^/]+)_attempt_(?P<time>\d{4}(?:-\d\d){5}))(?:_(?P<file>.+)|\.txt)", re.S
)
_CANVAS = re.compile(
    r"(?P<prefix>(?:(?P<name>[^/]*?)_)??(?P<late>(?:LATE|late)_)?(?P<id>\d+|anon_[A-Za-z0-9]+)_)"
    r"(?:(?P<attachment>\d+)_(?P<file>.+)|(?:text|link)\.html)",
    re.S,
)
_BLACKBOARD_STUDENT = re.compile(r"\(([^()\s]+)\)\s*$", re.MULTILINE)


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
    """Sorts in the order of handing in."""
    late: bool = False


def _below_each_folder(path: str) -> list[str]:
    """A download that was unpacked and zipped again has gained a folder on top."""
    parts = path.split("/")
    return ["/".join(parts[depth:]) for depth in range(min(3, len(parts)))]


def identify(paths: list[str], receipts: dict[str, str]) -> dict[str, Upload]:
    """The uploads among `paths`, read as the system that explains most of them. `receipts` are its text files."""
    readings = [_moodle(paths), _blackboard(paths, receipts), _canvas(paths)]
    # Canvas's pattern is the loosest, and can match the other two by accident.
    return max(readings, key=lambda found: len(found) * (0.5 if found is readings[-1] else 1))


def _matches(pattern: re.Pattern[str], paths: list[str]) -> dict[str, re.Match[str]]:
    found = {path: next(filter(None, map(pattern.fullmatch, _below_each_folder(path))), None) for path in paths}
    return {path: match for path, match in found.items() if match}


def _moodle(paths: list[str]) -> dict[str, Upload]:
    return {
        path: Upload(
            "Moodle", m["id"], m["name"], m["file"], m[0].removesuffix(m["file"]).replace("onlinetext", "file")
        )
        for path, m in _matches(_MOODLE, paths).items()
    }


def _canvas(paths: list[str]) -> dict[str, Upload]:
    return {
        path: Upload(
            "Canvas",
            m["id"],
            m["name"] or "",
            m["file"] or "",
            f"{m['prefix']}{m['attachment'] or 0}_",
            (m["attachment"] or "").zfill(20),
            bool(m["late"]),
        )
        for path, m in _matches(_CANVAS, paths).items()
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
