"""Changing several files of a course, all or none.

The whole change is first saved as one file. Once that is in place the change counts as made, and if the command is
killed while it copies the files out, the next one finishes the job.
"""

import errno
import os
import secrets
from collections.abc import Mapping
from pathlib import Path

import msgpack
from filelock import FileLock

from chalkgrad.files import digest, write_whole

Content = bytes | Path | None
"""A file's new content, or the file to which it becomes a link, or None if it is deleted."""

_SAVED = ".chalkgrad/{}.change"


class Changes(dict[Path, Content]):
    """Those of the `wanted` contents that the files of the course at `root` do not have yet."""

    def __init__(self, root: Path, wanted: Mapping[Path, Content]) -> None:
        super().__init__((path, content) for path, content in wanted.items() if not _is_so(path, content))
        self.root = root


def _is_so(path: Path, content: Content) -> bool:
    if isinstance(content, Path):
        return path.resolve() == content.resolve()
    return path.exists() and path.read_bytes() == content


def _state(path: Path) -> str:
    return f"link {path.readlink()}" if path.is_symlink() else digest(path.read_bytes()) if path.exists() else ""


def apply(changes: Changes) -> None:
    steps = []
    for path, content in changes.items():
        folder = next(each for each in path.parents if each.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise PermissionError(errno.EACCES, "Nothing can be written there", folder)
        saved = os.path.relpath(content, path.parent) if isinstance(content, Path) else content
        steps.append((os.fsencode(os.path.relpath(path, changes.root)), _state(path), saved))
    if steps:
        write_whole(changes.root / _SAVED.format(secrets.token_hex(8)), msgpack.packb(steps))
        finish_changes(changes.root)


def finish_changes(root: Path) -> None:
    """Carry out what is left of any saved change. A file that has been edited since then is left as it is."""
    if any(root.glob(_SAVED.format("*"))):
        # The command that saved it may still be running.
        with FileLock(root / ".chalkgrad" / "changes-lock"):
            for saved in root.glob(_SAVED.format("*")):
                for name, before, content in msgpack.unpackb(saved.read_bytes()):
                    if _state(path := root / os.fsdecode(name)) in (before, ""):
                        _put(path, content)
                saved.unlink()


def _put(path: Path, content: bytes | str | None) -> None:
    """Text is where a link leads."""
    # What a link leads to is not this change's to write.
    if path.is_symlink() or not isinstance(content, bytes):
        path.unlink(missing_ok=True)
    if isinstance(content, bytes):
        write_whole(path, content)
    elif content:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(content)
