"""Reading zip files that anyone could have made."""

import io
import lzma
import re
import zipfile
import zlib
from pathlib import Path

from chalkgrad.errors import SubmissionError
from chalkgrad.files import is_litter

MAX_ENTRIES = 50_000
MAX_TOTAL_BYTES = 10 * 2**30
MAX_INNER_ENTRIES = 500
_UTF8_FLAG = 0x800
_MAX_NAME_BYTES = 255
_MAX_DEPTH = 20


def path_inside(name: str) -> str:
    """Where a handed-in file goes below its own folder. Every such name passes through here before it is written."""
    parts = [part for part in re.split(r"[/\\]", name) if part != "."]
    # Windows drops the dots and spaces that end a name, and starts afresh at a drive.
    if not parts or any(not part.strip(". ") or re.match(r"[A-Za-z]:", part) for part in parts):
        raise SubmissionError("its path leaves the folder")
    if "\0" in name:
        raise SubmissionError("its name holds a character that no file's can")
    if len(parts) > _MAX_DEPTH or any(len(part.encode()) > _MAX_NAME_BYTES for part in parts):
        raise SubmissionError("its path is too long")
    return "/".join(parts)


class Archive:
    """Limits are checked against the declared sizes before anything is unpacked; zipfile never reads past those."""

    def __init__(self, source: Path | bytes, max_entries: int = MAX_ENTRIES, max_bytes: int = MAX_TOTAL_BYTES) -> None:
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(source) if isinstance(source, bytes) else source)
        except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
            raise SubmissionError("it is not a zip file, or is cut short") from error
        entries = self._zip.infolist()
        if len(entries) > max_entries:
            raise SubmissionError(f"it holds more than the limit of {max_entries:,} files")
        if sum(entry.file_size for entry in entries) > max_bytes:
            raise SubmissionError(f"it unpacks to more than the limit of {max_bytes // 2**20:,} MB")
        self.entries: dict[str, zipfile.ZipInfo] = {}
        self.refused: dict[str, str] = {}
        for entry in entries:
            name = _name(entry)
            if not name.endswith("/") and not is_litter(tuple(name.split("/"))):
                try:
                    self._add(path_inside(name), entry)
                except SubmissionError as error:
                    self.refused[name] = str(error)

    def _add(self, name: str, entry: zipfile.ZipInfo) -> None:
        if self.entries.setdefault(name, entry).CRC != entry.CRC:
            raise SubmissionError("the zip has another file of the same name")

    def read(self, name: str, size_limit_mb: int) -> bytes:
        if self.entries[name].file_size > size_limit_mb * 2**20:
            raise SubmissionError(f"it is over the limit of {size_limit_mb} MB")
        try:
            with self._zip.open(self.entries[name]) as file:
                return file.read(self.entries[name].file_size)
        except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, RuntimeError, EOFError, OSError) as error:
            raise SubmissionError("it is damaged or encrypted") from error

    def close(self) -> None:
        self._zip.close()


def _name(entry: zipfile.ZipInfo) -> str:
    """Canvas and macOS write UTF-8 names without setting the flag that says so."""
    name = entry.filename if entry.flag_bits & _UTF8_FLAG else entry.filename.encode("cp437").decode(errors="replace")
    return name.replace("\\", "/")
