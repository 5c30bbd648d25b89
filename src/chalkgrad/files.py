"""Sets of files, held as a dict by their relative names."""

import contextlib
import hashlib
import io
import os
import zipfile
from collections.abc import Container
from pathlib import Path

_LITTER = {"__pycache__", ".ipynb_checkpoints", "__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini"}


def is_litter(parts: tuple[str, ...]) -> bool:
    return any(part in _LITTER or part.startswith("._") for part in parts)


def files_in(folder: Path) -> dict[str, Path]:
    """The regular files below `folder`, by relative name. Links are left out: they could point at a solution."""
    found: dict[str, Path] = {}
    # pathlib's rglob takes several times as long, which a class of thousands feels.
    waiting = [("", str(folder))]
    for prefix, path in waiting:
        with contextlib.suppress(PermissionError, FileNotFoundError, NotADirectoryError), os.scandir(path) as entries:
            for entry in (each for each in entries if not is_litter((each.name,))):
                if entry.is_dir(follow_symlinks=False):
                    waiting.append((f"{prefix}{entry.name}/", entry.path))
                elif entry.is_file(follow_symlinks=False):
                    found[prefix + entry.name] = folder / (prefix + entry.name)
    return dict(sorted(found.items(), key=lambda each: each[0].split("/")))


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def zipped(files: dict[str, bytes], executable: Container[str] = ()) -> bytes:
    """With no dates, so that the same files give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name in executable else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def digest(*parts: str | bytes) -> str:
    total = hashlib.sha256()
    for part in parts:
        total.update(hashlib.sha256(part.encode(errors="replace") if isinstance(part, str) else part).digest())
    return total.hexdigest()
