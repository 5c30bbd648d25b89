"""Writing the assignment, and trying it on its own solution."""

import base64
import logging
import re
import shutil
from contextlib import closing
from pathlib import Path
from typing import Any

from nbformat import v4

from chalkgrad.authoring.changes import Changes, apply
from chalkgrad.authoring.master import as_bytes
from chalkgrad.authoring.new import require_free_name
from chalkgrad.authoring.otter.notebook import Writer
from chalkgrad.authoring.otter.reading import read_master
from chalkgrad.authoring.script import KERNEL
from chalkgrad.course import Assignment, Course
from chalkgrad.errors import ChalkgradError, CourseError, SubmissionError, UsageError
from chalkgrad.files import files_in, zipped
from chalkgrad.kinds.ordinary.kind import Ordinary, generate
from chalkgrad.notebooks.cells import mapping, read_notebook
from chalkgrad.notebooks.submission import Submission

# Otter's other settings shape only its own cells, PDFs and containers.
_NOT_FOLLOWED = ("plugins", "student_files", "points_possible", "score_threshold", "grade_from_log")
# Encoded, they have to fit in one message to a student's process.
_MAX_HIDDEN_MB = 4
_NUMPY_2 = re.compile(r"\bnp\.(True_|False_|(u?int|float)\d+\()")
# Run by its author, the master would put the files into source/, from where they would be released.
_UNPACKING = """\
def _unpack():
    import base64, io, os, zipfile
    if os.environ.get("NBGRADER_EXECUTION") == "autograde":
        zipfile.ZipFile(io.BytesIO(base64.b64decode({!r}))).extractall()
_unpack()"""


def _files(config: dict[str, Any], key: str, folder: Path, left_out: list[str]) -> dict[str, bytes]:
    """A folder goes beside the notebook, wherever it was. A file keeps its place."""
    found: dict[str, Path] = {}
    listed = config.get(key) or []
    for name in map(str, listed if isinstance(listed, list) else [listed]):
        if (path := folder / name).is_dir() and Path(name).name:
            found |= {f"{Path(name).name}/{own}": each for own, each in files_in(path, links=True).items()}
        elif path.is_file() and not Path(name).is_absolute():
            found[Path(name).as_posix()] = path
        else:
            left_out.append(f"{name}, of `{key}`, is not in the notebook's folder.")
    for name in [name for name in found if name.endswith(".ipynb") or ".." in Path(name).parts]:
        left_out.append(f"{name}, of `{key}`, is left out: it is a notebook, or lies outside the notebook's folder.")
        del found[name]
    return {Path(name).as_posix(): path.read_bytes() for name, path in found.items()}


def _converted(course: Course, path: Path, name: str, left_out: list[str], as_numpy_1: bool) -> dict[str, bytes]:
    config, questions = read_master(read_notebook(path.read_bytes()), path.parent)
    settings = config | mapping(config.get("generate"))
    left_out += [f"The setting `{key}` is not followed." for key in _NOT_FOLLOWED if settings.get(key)]
    files, hidden = (_files(config, key, path.parent, left_out) for key in ("files", "autograder_files"))
    packed = zipped(hidden) if hidden else b""
    if len(packed) > _MAX_HIDDEN_MB * 2**20:
        left_out.append(f"The `autograder_files` are left out: zipped, they are over {_MAX_HIDDEN_MB} MB.")
        packed = b""
    writer = Writer(course.config, config, left_out)
    writer.add_setup(_UNPACKING.format(base64.b64encode(packed).decode()) if packed else "")
    for question in questions:
        writer.add(question, as_numpy_1)
    return files | {f"{name}.ipynb": as_bytes(v4.new_notebook(cells=writer.cells, metadata={"kernelspec": KERNEL}))}


def import_master(course: Course, path: Path, name: str) -> tuple[Assignment, list[str]]:
    """Returns the assignment, built, and what could not be carried over."""
    require_free_name(course, name)
    left_out = _build(course, path, name, as_numpy_1=False)
    assignment = course.assignment(name)
    try:
        # numpy 2 shows `np.True_` where a master from before it has saved `True`.
        if (failed := _failed_by_the_solution(course, assignment)) and _may_be_from_numpy_1(path.read_bytes()):
            shutil.rmtree(assignment.release)
            _build(course, path, name, as_numpy_1=True)
            failed = _failed_by_the_solution(course, assignment)
    except CourseError as error:
        return assignment, [*left_out, f"It cannot be marked yet. {error}"]
    return assignment, left_out + failed


def _may_be_from_numpy_1(master: bytes) -> bool:
    uses_numpy = re.search(rb"\b(numpy|pandas|scipy|sklearn|datascience)\b", master)
    cells = read_notebook(master).cells
    return bool(uses_numpy) and not any(_NUMPY_2.search(str(cell.saved.get("outputs"))) for cell in cells)


def _build(course: Course, path: Path, name: str, as_numpy_1: bool) -> list[str]:
    left_out: list[str] = []
    try:
        files = _converted(course, path, name, left_out, as_numpy_1)
    except (UsageError, SubmissionError) as error:
        raise UsageError(f"{path} was not imported: {error}.") from error
    source = course.folder("source", name)
    apply(Changes(course.root, {source / file: data for file, data in files.items()}))
    try:
        generate(course, course.assignment(name), check=False)
    except ChalkgradError as error:
        for folder in (course.folder("release", name), source):
            shutil.rmtree(folder, ignore_errors=True)
        raise ChalkgradError(f"{path} was not imported: {error}") from error
    return left_out


def _failed_by_the_solution(course: Course, assignment: Assignment) -> list[str]:
    """A saved output may be stale, and every student would lose those marks too."""
    limit = course.settings.size_limit_mb
    # The marker would warn of the same tests, even of those that a second build mends.
    logging.disable(logging.WARNING)
    try:
        with closing(Ordinary(assignment).marker(course.settings)) as marker:
            marks = marker.marks(Submission.read("", {assignment.notebook_name: assignment.master}, limit))
    finally:
        logging.disable(logging.NOTSET)
    return [
        f"Your own solution fails {each.name}. Compare it with the output that the test has saved."
        for each in marks.exercises
        if not each.passed
    ]
