"""Files that many students' marked folders hold, kept on disk once. Each folder stays whole by itself."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path

from chalkgrad.files import fill_scratch


class SharedFiles:
    """Hard links, which are read-only, since a change through one would reach all. `earlier` are folders to look in too."""

    def __init__(self, earlier: Iterable[Path]) -> None:
        self._earlier = list(earlier)
        self._holders: dict[str, tuple[Path, Path]] = {}

    def add(self, staged: Path, final: Path, files: dict[str, bytes]) -> None:
        """To the folder `staged`, which is going to be renamed `final`."""
        for name, data in files.items():
            target = staged / name
            target.parent.mkdir(parents=True, exist_ok=True)
            folders = (*self._holders.get(name, ()), *self._earlier)
            if not any(_linked(folder / name, target, data) for folder in folders):
                fill_scratch(staged, {name: data})
                target.chmod(0o444)
            self._holders[name] = staged, final


def _linked(source: Path, target: Path, data: bytes) -> bool:
    """Some file systems have no links, and others only so many for one file."""
    with contextlib.suppress(OSError):
        if not source.is_symlink() and not source.stat().st_mode & 0o222 and source.read_bytes() == data:
            os.link(source, target)
            return True
    return False
