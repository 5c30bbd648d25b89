"""`site-data/`, where the site keeps what nbgrader has no place for. Files, so that a locked gradebook stops no hand-in."""

import contextlib
import json
import os
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from chalkgrad.course import Course
from chalkgrad.errors import CourseError
from chalkgrad.files import replacing, write_whole

FORMAT = 1


def data_folder(course: Course) -> Path:
    folder = course.root / "site-data"
    if not folder.is_dir():
        folder.mkdir(mode=0o700, exist_ok=True)
        write_whole(folder / ".gitignore", "*\n")
    return folder


def sync(*paths: Path) -> None:
    """Returns when these files, or the names in these folders, would outlive a power cut."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def load(path: Path) -> dict[str, Any]:
    """Nothing, if there is no such file."""
    try:
        data: dict[str, Any] = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise CourseError(f"{path} is damaged. Restore it from a backup.") from error
    if data.pop("format") > FORMAT:
        raise CourseError(f"A newer chalkgrad wrote {path}. Upgrade chalkgrad.")
    return data


def _text(data: dict[str, Any]) -> str:
    """It may hold times and dataclasses."""
    return json.dumps(
        {"format": FORMAT, **data}, default=lambda each: each.isoformat() if isinstance(each, datetime) else vars(each)
    )


def save_if_changed(path: Path, data: dict[str, Any]) -> None:
    if not path.exists() or path.read_text() != _text(data):
        save(path, data)


def save(path: Path, data: dict[str, Any]) -> None:
    with replacing(path) as partial:
        partial.write_text(_text(data))
        sync(partial)


@contextlib.contextmanager
def editing(path: Path) -> Iterator[dict[str, Any]]:
    """For a file that a command and the site may change at the same time."""
    with FileLock(path.with_name(f".{path.name}.lock")):
        data = load(path)
        yield data
        save(path, data)


def log(course: Course, who: str, what: str) -> None:
    with (data_folder(course) / "changes.log").open("a") as file:
        file.write(json.dumps({"time": datetime.now(UTC).isoformat(), "who": who, "what": what}) + "\n")
