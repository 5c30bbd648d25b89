"""The files that a student handed in."""

import contextlib
import itertools
import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from chalkgrad.course import LMS_RECORD, RECEIPTS, Assignment
from chalkgrad.errors import UsageError
from chalkgrad.files import digest, files_in, is_litter

MAX_FILES = 20
_MAX_MODULE_BYTES = 2**20
_MAX_MENTIONED = 100
_MAX_MENTIONED_BYTES = 10 * 2**20
_MAX_SEARCHED = 2_000
_NOT_THE_STUDENTS = {*RECEIPTS, LMS_RECORD, "selfcheck.py", "selfcheck.json"}


@dataclass(frozen=True)
class Submission:
    student: str
    files: dict[str, bytes]
    """Its notebooks and Python files."""
    refused: dict[str, str] = field(default_factory=dict)
    mentioned: dict[str, bytes] = field(default_factory=dict)
    """Further files whose names occur in those, and which the code may therefore import or open."""

    @classmethod
    def read(cls, student: str, paths: dict[str, Path], size_limit_mb: int) -> "Submission":
        """Sizes are checked before anything is read. A notebook may have been renamed to anything."""
        files: dict[str, bytes] = {}
        refused = {}
        names = sorted(
            paths.keys() - {*RECEIPTS, LMS_RECORD}, key=lambda name: (".ipynb" not in name.lower(), len(name), name)
        )
        room = 2 * size_limit_mb * 2**20
        for name in names:
            try:
                size = paths[name].stat().st_size
                if not _may_matter(name, paths[name], size):
                    continue
                if size > size_limit_mb * 2**20:
                    refused[name] = f"it is {size / 2**20:.1f} MB, over the limit of {size_limit_mb} MB"
                elif size > room or len(files) >= MAX_FILES:
                    refused[name] = "too many files were handed in with it"
                else:
                    files[name] = paths[name].read_bytes()
                    room -= size
            except OSError as error:
                refused[name] = f"it cannot be opened ({error.strerror})"
        return cls(student, files, refused, _mentioned(files, paths))

    @classmethod
    def from_file(cls, student: str, path: Path, size_limit_mb: int) -> "Submission":
        if not path.is_file():
            raise UsageError(f"{path} is a folder. Name a notebook." if path.is_dir() else f"There is no file {path}.")
        name = path.name if ".ipynb" in path.name.lower() or path.suffix == ".py" else f"{path.name}.ipynb"
        alone = cls.read(student, {name: path}, size_limit_mb)
        return replace(alone, mentioned=_mentioned(alone.files, _beside(path)))

    @classmethod
    def answering(
        cls, assignment: Assignment, student: str, paths: dict[str, Path], size_limit_mb: int
    ) -> "Submission":
        """An ordinary notebook gets all the student's files, as under nbgrader: a hidden test may name any of them."""
        submission = cls.read(student, paths, size_limit_mb)
        if assignment.has_graders:
            return submission
        given = {name for name in files_in(assignment.source, links=True) if not name.endswith(".ipynb")}
        # Any small file that was given may be one that students fill in. Large data is not read again for each.
        others = paths.keys() - submission.files.keys() - _NOT_THE_STUDENTS
        others -= {name for name in others & given if _is_large(paths[name])}
        in_order = sorted(others, key=lambda name: (not name.endswith(".py"), name))
        found = read_within({name: paths[name] for name in in_order}, 2 * size_limit_mb * 2**20)
        modules = {
            name: found.pop(name) for name in in_order if name in found and name in given and name.endswith(".py")
        }
        return replace(submission, files=submission.files | modules, mentioned=submission.mentioned | found)

    @property
    def fingerprint(self) -> str:
        return digest(*self.files, *self.files.values(), *self.refused, *self.refused.values())

    @property
    def modules(self) -> dict[str, bytes]:
        """Python files of the student's own, which the notebook may import."""
        return {name: data for name, data in self.files.items() if name.endswith(".py")}

    def at_hand(self, notebook: str) -> dict[str, bytes]:
        """What the code in that notebook can reach."""
        return {name: data for name, data in (self.files | self.mentioned).items() if name != notebook}


def read_within(paths: dict[str, Path], room: int) -> dict[str, bytes]:
    """Those of the files that can be read and that fit into so many bytes."""
    found = {}
    for name, path in itertools.islice(paths.items(), _MAX_SEARCHED):
        with contextlib.suppress(OSError):
            if path.stat().st_size <= room:
                found[name] = path.read_bytes()
                room -= len(found[name])
    return found


def _is_large(path: Path) -> bool:
    with contextlib.suppress(OSError):
        return path.stat().st_size > _MAX_MODULE_BYTES
    return False


def _beside(notebook: Path) -> dict[str, Path]:
    """The files in a lone notebook's folder and below it. That may be a whole home folder, so the search is bounded."""
    found: dict[str, Path] = {}
    folders = [notebook.parent]
    for folder in folders:
        with contextlib.suppress(OSError):
            for path in sorted(itertools.islice(folder.iterdir(), _MAX_SEARCHED - len(found))):
                if not (path.name.startswith(".") or is_litter((path.name,)) or path.is_symlink() or path == notebook):
                    found[path.relative_to(notebook.parent).as_posix()] = path
                    folders += [path] * path.is_dir()
    return found


def _mentioned(files: dict[str, bytes], paths: dict[str, Path]) -> dict[str, bytes]:
    found: dict[str, bytes] = {}
    others = {name: path for name, path in paths.items() if name not in files and path.name not in _NOT_THE_STUDENTS}
    texts, room = list(files.values()), _MAX_MENTIONED_BYTES
    for text in texts:
        for name, path in list(others.items()):
            # A module is imported by its stem, and `__init__.py` by its folder's name.
            word = path.parent.name if path.name == "__init__.py" else path.name.removesuffix(".py")
            if os.fsencode(word) in text and len(found) < _MAX_MENTIONED:
                del others[name]
                with contextlib.suppress(OSError):
                    if path.is_file() and path.stat().st_size <= room:
                        found[name] = path.read_bytes()
                        room -= len(found[name])
                        texts += [found[name]] * name.endswith(".py")
    return found


def _may_matter(name: str, path: Path, size: int) -> bool:
    if ".ipynb" in name.lower():
        return True
    if name.endswith(".py"):
        return size <= _MAX_MODULE_BYTES and name != "selfcheck.py"
    with path.open("rb") as file:
        start = file.read(200)
    return b'"cells"' in start or b'"nbformat"' in start
