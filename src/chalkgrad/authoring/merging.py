"""Bringing an instructor's edits and a newer package's together, file by file."""

import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from chalkgrad.authoring.origin import Origin, as_recorded
from chalkgrad.errors import CourseError
from chalkgrad.files import fill_scratch

CONFLICT = b"<<<<<<< yours"


@dataclass
class Merged:
    files: dict[str, bytes] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)
    """What became of each file that the package changes."""


def merge(origin: Origin, yours: dict[str, bytes], new: dict[str, bytes]) -> Merged:
    merged = Merged()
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
            merged.files[name] = result
        if what:
            merged.lines.append(f"{name}: {what}")
    return merged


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
