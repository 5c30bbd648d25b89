"""Putting a whole folder in the place of another, so that a run that is killed leaves the one or the other."""

import contextlib
import ctypes
import errno
import os
import shutil
import sys
from pathlib import Path

from chalkgrad.files import fill_scratch

_LIBC = None if sys.platform == "win32" else ctypes.CDLL(None)
# AT_FDCWD; and Linux's RENAME_EXCHANGE, which is also macOS's RENAME_SWAP.
_WORKING_DIRECTORY, _EXCHANGE = -100, 2


def stage_folder(final: Path, files: dict[str, bytes]) -> Path:
    """Writes what is to replace `final` beside it, under a hidden name."""
    if final.exists() and not os.access(final, os.R_OK | os.W_OK | os.X_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), final)
    staged = final.with_name(f".{final.name}.partial")
    shutil.rmtree(staged, ignore_errors=True)
    fill_scratch(staged, files)
    return staged


def put_in_place(staged: Path, final: Path) -> None:
    """In one step where the file system can. Elsewhere, as on NFS, the old folder is first set aside whole."""
    recover_folder(final)
    if not final.exists():
        staged.rename(final)
    elif _exchange(staged, final):
        shutil.rmtree(staged, ignore_errors=True)
    else:
        final.rename(_aside(final))
        try:
            staged.rename(final)
        finally:
            recover_folder(final)


def recover_folder(final: Path) -> None:
    """Brings back a folder that was set aside and never replaced, and removes one that was."""
    if os.path.exists(final):
        shutil.rmtree(_aside(final), ignore_errors=True)
    else:
        with contextlib.suppress(FileNotFoundError):
            _aside(final).rename(final)


def _aside(final: Path) -> Path:
    return final.with_name(f".{final.name}.replaced")


def _exchange(one: Path, other: Path) -> bool:
    """Python has no call for this."""
    if _LIBC is None:
        return False
    if hasattr(_LIBC, "renameat2"):
        return not _LIBC.renameat2(_WORKING_DIRECTORY, bytes(one), _WORKING_DIRECTORY, bytes(other), _EXCHANGE)
    return hasattr(_LIBC, "renamex_np") and not _LIBC.renamex_np(bytes(one), bytes(other), _EXCHANGE)
