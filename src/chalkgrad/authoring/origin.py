"""Where a course's assignments came from: the files that their authors wrote, as the package had them."""

import contextlib
import zipfile
from dataclasses import dataclass
from pathlib import Path

from chalkgrad import __version__
from chalkgrad.course import Assignment, Course
from chalkgrad.errors import CourseError
from chalkgrad.files import digest, read_files, zipped

ORIGIN_FOLDER = ".origin"
# This release recorded no origin, so the package keeps what it handed out.
_UNRECORDED = "0.1.0"


def folders_of(assignment: Assignment) -> dict[str, Path]:
    """By their names in a course of the default layout."""
    return {
        "solutions": assignment.script.parent,
        "autograder": assignment.graders,
        "source": assignment.source,
        "release": assignment.release,
    }


def authored_files(assignment: Assignment) -> dict[str, bytes]:
    """By names such as `autograder/mistakes.py`. All else is derived from these by `build`."""
    files = read_files(assignment.script.parent, prefix="solutions/")
    files |= read_files(assignment.graders, prefix="autograder/")
    data = {f"source/{name}": data for name, data in assignment.authors_data().items()}
    # An editor or git may have changed the line endings, which is no edit.
    return {name: data.replace(b"\r\n", b"\n") if name.endswith(".py") else data for name, data in files.items()} | data


def as_recorded(name: str, data: bytes | None) -> bytes | None:
    """Only code is ever merged, so of data and pictures a digest is enough."""
    return data if data is None or name.endswith(".py") else digest(data).encode()


@dataclass(frozen=True)
class Origin:
    version: str
    files: dict[str, bytes]

    @classmethod
    def of(cls, files: dict[str, bytes], version: str = __version__) -> "Origin":
        return cls(version, {name: as_recorded(name, data) or b"" for name, data in files.items()})


def origin_file(course: Course, name: str, files: dict[str, bytes]) -> dict[Path, bytes]:
    recorded = {"VERSION": __version__.encode(), **Origin.of(files).files}
    return {course.root / ORIGIN_FOLDER / f"{name}.zip": zipped(recorded)}


def read_origin(course: Course, assignment: Assignment) -> Origin | None:
    """None for an assignment of the instructor's own."""
    bundled = Course.bundled()
    places = [course.root / ORIGIN_FOLDER, bundled.root / "history" / _UNRECORDED]
    path = next((path for folder in places if (path := folder / f"{assignment.name}.zip").exists()), None)
    is_ours = assignment.name in bundled.names() and assignment in course.with_graders()
    if path is None or course.root == bundled.root or not is_ours:
        return None
    try:
        with zipfile.ZipFile(path) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
        return Origin(files.pop("VERSION").decode(), files)
    except (zipfile.BadZipFile, KeyError) as error:
        raise CourseError(
            f"{ORIGIN_FOLDER}/{path.name} is damaged. Restore it from your backup or from git."
        ) from error


def has_newer_graders(course: Course, assignment: Assignment) -> bool:
    with contextlib.suppress(CourseError):
        if origin := read_origin(course, assignment):
            installed = authored_files(Course.bundled().assignment(assignment.name))
            graders = (name for name in installed if name.startswith("autograder/test_"))
            return any(origin.files.get(name) != installed[name] for name in graders)
    return False
