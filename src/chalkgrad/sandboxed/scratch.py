"""Clearing up after a student's process."""

import contextlib
import itertools
import os
import secrets
from pathlib import Path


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
