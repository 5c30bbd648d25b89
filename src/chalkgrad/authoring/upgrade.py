"""`chalkgrad upgrade`: bringing one assignment of a course folder up to the installed course.

The result is built in a scratch folder first. The course is touched only if that works.
"""

import itertools
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from chalkgrad.authoring import script as scripts
from chalkgrad.authoring.build import built_from
from chalkgrad.authoring.changes import Changes, Content, apply
from chalkgrad.authoring.origin import Origin, as_recorded, authored_files, folders_of, origin_file
from chalkgrad.core.record import RECORD_FILE
from chalkgrad.course import Assignment, Course
from chalkgrad.errors import CourseError
from chalkgrad.files import digest, files_in, fill_scratch, read_files
from chalkgrad.notebooks.cells import read_notebook
from chalkgrad.notebooks.items import Item, items
from chalkgrad.program.slicing import Slicer
from chalkgrad.program.statements import statements_in

TO_MEND = "upgrade-to-mend"
_MADE_FROM = ".made-from"
CONFLICT = b"<<<<<<< yours"


@dataclass
class Upgrade:
    files: list[str]
    """What becomes of each file that the package changes."""
    marks: list[str] = field(default_factory=list)
    """Which marks may move."""
    changes: dict[Path, Content] = field(default_factory=dict)
    problem: str = ""


def upgrade(course: Course, assignment: Assignment, origin: Origin, check: bool) -> Upgrade:
    """With `check`, nothing in the course is written."""
    script, pasted = scripts.current_script(assignment)
    before = authored_files(assignment)
    yours = before | {
        f"solutions/{name}": data for name, data in {assignment.script.name: script.encode(), **pasted}.items()
    }
    new = authored_files(Course.bundled().assignment(assignment.name))
    files, lines = merge(origin, yours, new)
    result = Upgrade(lines)

    mending = course.root / TO_MEND / assignment.name
    made_from = digest(*files, *files.values()).encode()
    is_being_mended = (mending / _MADE_FROM).is_file() and (mending / _MADE_FROM).read_bytes() == made_from
    if is_being_mended:
        files = {name: data for name, data in read_files(mending).items() if name != _MADE_FROM}
    try:
        if clashing := [name for name, data in files.items() if name.endswith(".py") and CONFLICT in data]:
            raise CourseError(f"Choose between the versions at each `{CONFLICT.decode()}` in {', '.join(clashing)}.")
        _try_building(course, assignment, files, before, result)
    except CourseError as error:
        where = f"{TO_MEND}/{assignment.name}"
        if check:
            result.problem = f"It will need your hand. {error}"
            return result
        if not is_being_mended:
            to_mend = {mending / name: data for name, data in (files | {_MADE_FROM: made_from}).items()}
            copies = _copies(_next_shelf(course, assignment), {TO_MEND: mending})
            apply(Changes(course.root, {**copies, **dict.fromkeys(files_in(mending).values()), **to_mend}))
        result.problem = f"Nothing was changed. {error} Do that in {where}/, and run this again."
        return result
    if not check:
        copies = {}
        if result.changes:
            shelf = _next_shelf(course, assignment)
            folders = {part: folder for part, folder in folders_of(assignment).items() if part != "release"}
            copies = _copies(shelf, folders | {TO_MEND: mending})
            result.files.append(f"The earlier files are in {os.path.relpath(shelf, course.root)}.")
        apply(Changes(course.root, {**copies, **result.changes, **origin_file(course, assignment.name, new)}))
        shutil.rmtree(mending, ignore_errors=True)
    return result


def _try_building(
    course: Course, assignment: Assignment, files: dict[str, bytes], before: dict[str, bytes], result: Upgrade
) -> None:
    # With the installed record beside it, rounding on this machine does not change the record.
    installed = Course.bundled().assignment(assignment.name).source / RECORD_FILE
    built = built_from(course, assignment, files | {f"source/{RECORD_FILE}": installed.read_bytes()})
    folders = folders_of(assignment)
    gone = [folders[part] / rest for part, _, rest in (file.partition("/") for file in before)]
    result.changes = Changes(course.root, dict.fromkeys([*files_in(assignment.release).values(), *gone]) | built)
    old = assignment.master.read_bytes() if assignment.master.exists() else None
    result.marks = _moving_marks(_items(old), _items(built[assignment.master]), before, files)


def _items(master: Content) -> dict[str, Item]:
    return items(read_notebook(master)) if isinstance(master, bytes) else {}


def _moving_marks(
    old: dict[str, Item], new: dict[str, Item], old_files: dict[str, bytes], new_files: dict[str, bytes]
) -> list[str]:
    shared = [name for name in new if name in old]
    regraded = [name for name in shared if _checks(name, old_files) != _checks(name, new_files)]
    kinds = {
        "Checked differently, so marks may move": regraded,
        "Worth other points": [
            f"{name} ({old[name].points:g} -> {new[name].points:g})"
            for name in shared
            if old[name].points != new[name].points
        ],
        "New, and so not answered in notebooks already handed out": [
            f"{name} ({new[name].points:g})" for name in new if name not in old
        ],
        "Gone": [name for name in old if name not in new],
    }
    return [f"{kind}: {', '.join(names)}." for kind, names in kinds.items() if names]


def _checks(exercise: str, files: dict[str, bytes]) -> set[str]:
    """The exercise's tests and the helpers that they use, less comments and layout."""
    sources = [data.decode(errors="replace") for name, data in files.items() if name.startswith("autograder/test_")]
    statements = [each for source in sources for each in statements_in(source) if not each.is_import]
    tests = [each for each in statements if re.search(rf"""[({{,]\s*["']{exercise}["']""", each.source)]
    slicer = Slicer(statements)
    used = {read for each in tests for name in each.binds for read in (name, *slicer.read_by(name))}
    return {each.essence for each in statements if each.binds & used}


def _next_shelf(course: Course, assignment: Assignment) -> Path:
    shelves = course.root / "superseded" / "upgrades" / assignment.name
    return next(shelves / str(number) for number in itertools.count(1) if not (shelves / str(number)).exists())


def _copies(shelf: Path, folders: dict[str, Path]) -> dict[Path, bytes]:
    found = (read_files(folder, links=True, prefix=f"{part}/") for part, folder in folders.items())
    return {shelf / name: data for files in found for name, data in files.items()}


def merge(origin: Origin, yours: dict[str, bytes], new: dict[str, bytes]) -> tuple[dict[str, bytes], list[str]]:
    """The files, and what became of each that the package changes."""
    files, lines = {}, []
    for name in sorted({*origin.files, *yours, *new}):
        old, own, theirs = origin.files.get(name), yours.get(name), new.get(name)
        if own == theirs or as_recorded(name, theirs) == old:
            result, what = own, ""
        elif as_recorded(name, own) == old:
            result, what = theirs, "added" if own is None else "removed" if theirs is None else "replaced"
        elif own is not None and theirs is not None and name.endswith(".py"):
            result = _three_way(old or b"", own, theirs)
            what = "clashes with your edits" if CONFLICT in result else "merged with your edits"
        else:
            result, what = own, "changed by both; yours is kept" if own is not None else "stays deleted, as you left it"
        if result is not None:
            files[name] = result
        if what:
            lines.append(f"{name}: {what}")
    return files, lines


def _three_way(old: bytes, yours: bytes, new: bytes) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        fill_scratch(Path(folder), {"yours": yours, "original": old, "new": new})
        command = ["git", "merge-file", "--stdout", "--diff3", "yours", "original", "new"]
        try:
            done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
        except FileNotFoundError as error:
            raise CourseError("Merging your edits needs git, which is not installed.") from error
    # Its status is the number of clashes, up to 127.
    if not 0 <= done.returncode <= 127:
        raise CourseError(f"git cannot merge your edits: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
