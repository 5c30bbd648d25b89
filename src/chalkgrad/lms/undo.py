"""Changes to a course's files and its gradebook that are made together, or not at all."""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout
from nbgrader import api

from chalkgrad.course import Course
from chalkgrad.errors import CourseError
from chalkgrad.files import write_whole
from chalkgrad.gradebook.database import open_gradebook


class Undoable(contextlib.ExitStack):
    """Takes its changes back when it is left, unless `pop_all` has kept them."""

    def make_folder(self, path: Path) -> None:
        for folder in reversed([each for each in (path, *path.parents) if not each.exists()]):
            folder.mkdir()
            self.callback(shutil.rmtree, folder, ignore_errors=True)

    def write(self, path: Path, data: bytes) -> None:
        self.make_folder(path.parent)
        is_new, earlier = not path.exists(), path.read_bytes() if path.is_file() else None
        write_whole(path, data)
        if is_new:
            self.callback(path.unlink)
        elif earlier is not None:
            self.callback(write_whole, path, earlier)

    def remove(self, path: Path) -> None:
        self.callback(write_whole, path, path.read_bytes())
        path.unlink()

    def move(self, source: Path, target: Path) -> None:
        self.make_folder(target.parent)
        shutil.move(source, target)
        self.callback(shutil.move, target, source)


@contextlib.contextmanager
def all_or_nothing(course: Course) -> Iterator[tuple[api.Gradebook, Undoable]]:
    """One at a time in the whole course, since each may give a new student their id."""
    try:
        lock = FileLock(course.root / ".chalkgrad" / "lms-files.lock", timeout=course.settings.gradebook_wait)
        with lock, open_gradebook(course) as gradebook, Undoable() as files:
            yield gradebook, files
            gradebook.db.commit()
            files.pop_all()
    except Timeout as error:
        raise CourseError("Another `chalkgrad collect` or `export` is still running. Nothing was changed.") from error
