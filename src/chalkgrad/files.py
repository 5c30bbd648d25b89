"""Sets of files, held as a dict by their relative names."""

import contextlib
import hashlib
import io
import os
import secrets
import shutil
import zipfile
from collections.abc import Container, Iterator
from pathlib import Path

_LITTER = {"__pycache__", ".ipynb_checkpoints", "__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini"}
# Ends the name of a file that a killed run may have left half written.
_PARTIAL = ".chalkgrad-partial"
# Folders below a name this long are not listed: the system could not open their files, nor pathlib make copies.
_DEEPEST = 600


def is_litter(parts: tuple[str, ...]) -> bool:
    return any(part in _LITTER or part.startswith("._") or part.endswith(_PARTIAL) for part in parts)


def files_in(folder: Path, links: bool = False) -> dict[str, Path]:
    """The regular files below `folder`, by relative name. A student's `links` could point at a solution."""
    found: dict[str, Path] = {}
    # pathlib's rglob takes several times as long, which a class of thousands feels.
    waiting = [("", str(folder))]
    for prefix, path in waiting:
        with contextlib.suppress(PermissionError, FileNotFoundError, NotADirectoryError), os.scandir(path) as entries:
            for entry in (each for each in entries if not is_litter((each.name,))):
                if entry.is_dir(follow_symlinks=links) and not _leads_back(entry):
                    if len(prefix) < _DEEPEST:
                        waiting.append((f"{prefix}{entry.name}/", entry.path))
                elif entry.is_file(follow_symlinks=links):
                    found[prefix + entry.name] = folder / (prefix + entry.name)
    return dict(sorted(found.items(), key=lambda each: each[0].split("/")))


def read_files(folder: Path, links: bool = False, prefix: str = "") -> dict[str, bytes]:
    return {prefix + name: path.read_bytes() for name, path in files_in(folder, links).items()}


def _leads_back(entry: os.DirEntry[str]) -> bool:
    return entry.is_symlink() and Path(entry.path).resolve() in (each.resolve() for each in Path(entry.path).parents)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a path to write to, which then takes the place of `path` in one step. After an error, `path` is as it was."""
    # Whoever names a link or a device, such as /dev/stdout, means what it leads to.
    if path.exists() and not path.is_file():
        yield path
        return
    target = path.resolve()
    partial = target.with_name(f".{secrets.token_hex(8)}{_PARTIAL}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        error.filename = path if error.filename in (None, partial, str(partial)) else error.filename
        raise
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def write_whole(path: Path, data: bytes | str) -> None:
    """Text is written as UTF-8. A file's name may hold bytes that are no characters."""
    with replacing(path) as partial:
        partial.write_bytes(data.encode(errors="replace") if isinstance(data, str) else data)


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    for name, data in files.items():
        write_whole(folder / name, data)


def fill_scratch(folder: Path, files: dict[str, bytes]) -> None:
    """`write_files` in less time, for a folder that nobody reads before it is complete."""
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
