"""The folder in which a student's process works: measuring it, and clearing it up."""

import contextlib
import itertools
import os
import secrets
import stat
from collections.abc import Generator, Iterator
from pathlib import Path

from chalkgrad.sandboxed.confine import MAX_FILE_BYTES

_AS_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
# The process may be moving and removing things meanwhile.
_GONE = (FileNotFoundError, NotADirectoryError)
_MAX_OPEN_FOLDERS = 200


def sizes_held(folder: Path, process_id: int) -> Generator[int, None, None]:
    """The size of each file that the process keeps on the disk, and 0 for each folder.

    Raises RecursionError if the folders branch at more levels than can be held open.
    """
    yield from _sizes_below(folder)
    yield from _sizes_without_names(folder, process_id)


def _sizes_below(folder: Path) -> Iterator[int]:
    """It goes by descriptors, since a path can grow past what the system can name."""
    opened: list[tuple[int, list[str]]] = [(os.open(folder.parent, os.O_RDONLY), [folder.name])]
    try:
        while opened:
            parent, waiting = opened[-1]
            if not waiting:
                os.close(opened.pop()[0])
                continue
            if len(opened) > _MAX_OPEN_FOLDERS:
                raise RecursionError
            with contextlib.suppress(*_GONE):
                opened.append((_open_folder(waiting.pop(), parent), inner := []))
                if not waiting:
                    os.close(opened.pop(-2)[0])
                with os.scandir(opened[-1][0]) as entries:
                    for entry in entries:
                        if entry.is_dir(follow_symlinks=False):
                            inner.append(entry.name)
                            yield 0
                        else:
                            with contextlib.suppress(*_GONE):
                                yield entry.stat(follow_symlinks=False).st_size
    finally:
        for descriptor, _ in opened:
            os.close(descriptor)


def _open_folder(name: str, parent: int) -> int:
    if not os.access(name, os.R_OK | os.X_OK, dir_fd=parent):
        os.chmod(name, 0o700, dir_fd=parent)
    return os.open(name, _AS_FOLDER, dir_fd=parent)


def _sizes_without_names(folder: Path, process_id: int) -> Iterator[int]:
    """A removed file, such as a `TemporaryFile`, takes its room while it is open or mapped. Only Linux tells of them."""
    sizes: dict[int, int] = {}
    with contextlib.suppress(OSError):
        ours = os.fsencode(folder.resolve())
        for line in Path(f"/proc/{process_id}/maps").read_bytes().splitlines():
            if line.endswith(b" (deleted)") and ours in line:
                # Its size cannot be learnt, unless it is open too.
                sizes[int(line.split()[4])] = MAX_FILE_BYTES
        for name in os.listdir(f"/proc/{process_id}/fd"):
            with contextlib.suppress(*_GONE):
                status = os.stat(f"/proc/{process_id}/fd/{name}")
                if stat.S_ISREG(status.st_mode) and not status.st_nlink:
                    sizes[status.st_ino] = status.st_size
    yield from sizes.values()


def remove_tree(folder: Path) -> None:
    """Remove a folder in which untrusted code has worked. shutil's own recurses, and gives up on deep or locked ones."""
    waiting, numbers, prefix = [str(folder)], itertools.count(), f"{folder}/{secrets.token_hex(8)}"
    while waiting:
        path = waiting.pop()
        with contextlib.suppress(OSError):
            os.chmod(path, 0o700)
            for entry in list(os.scandir(path)):
                if entry.is_dir(follow_symlinks=False):
                    # Each folder is moved to the top, so that no path grows past what the system can name.
                    os.chmod(entry.path, 0o700)
                    os.rename(entry.path, moved := f"{prefix}{next(numbers)}")
                    waiting.append(moved)
                else:
                    os.unlink(entry.path)
            os.rmdir(path)
    with contextlib.suppress(OSError):
        folder.rmdir()
