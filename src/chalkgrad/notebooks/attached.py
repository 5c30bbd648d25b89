"""Files that a student handed in beside the notebook, such as a scanned derivation."""

import hashlib
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

from chalkgrad.course import LMS_RECORD, RECEIPTS
from chalkgrad.marks import Marks

# The pictures, by their endings. In an <img>, a browser runs no script of an SVG and fetches nothing for it.
KINDS = {name: f"image/{name}" for name in ("png", "jpeg", "gif", "webp", "bmp")}
KINDS |= {"jpg": "image/jpeg", "svg": "image/svg+xml"}
FOLDER = "attached"
MAX_ATTACHED = 30
# formgrader serves the copies from Jupyter's own address, with a type that goes by the name's ending. A browser runs
# nothing as Jupyter's for these endings. Any other, such as .html or .svg, gains ".txt".
_FOR_READING = {*KINDS, "pdf", "heic", "heif", "tif", "tiff", "doc", "docx", "odt", "pages", "pptx", "rtf", "txt"}
_HARMLESS = (_FOR_READING - {"svg"}) | {"csv", "npy", "npz", "xlsx", "zip"}
_DOCUMENTS = _FOR_READING | {"htm", "html", "md", "tex"}


def ending(name: str) -> str:
    return PurePosixPath(name).suffix[1:].lower()


@dataclass(frozen=True)
class AttachedFile:
    name: str
    """As the student named it, so it is their text."""
    copy: str = ""
    """Where its copy lies, from the marked notebook's folder. Empty if there is none, and then `problem` says why."""
    digest: str = ""
    problem: str = ""

    @property
    def is_document(self) -> bool:
        """Whether it may hold a written answer, unlike code and data."""
        return ending(self.name) in _DOCUMENTS


def find_attached(paths: dict[str, Path], released: Collection[str], size_limit_mb: int) -> list[AttachedFile]:
    """What lies in a submission's folder, less notebooks and what came with the release. Documents come first."""
    given = {*RECEIPTS, LMS_RECORD, *(name.rpartition("/")[2] for name in released)}
    files = [
        AttachedFile(name)
        for name, path in paths.items()
        if path.name not in given and ".ipynb" not in name.lower() and "/." not in f"/{name}"
    ]
    files.sort(key=lambda file: not file.is_document)
    found, room = [], 2 * size_limit_mb * 2**20
    for number, file in enumerate(files[:MAX_ATTACHED], start=1):
        try:
            size = paths[file.name].stat().st_size
            if size > min(room, size_limit_mb * 2**20):
                found.append(replace(file, problem=f"at {size / 2**20:.1f} MB, it is over the limit"))
                continue
            with paths[file.name].open("rb") as stream:
                digest = hashlib.file_digest(stream, "sha256").hexdigest()
        except OSError as error:
            found.append(replace(file, problem=f"it cannot be opened ({error.strerror})"))
            continue
        room -= size
        plain = re.sub(r"[^A-Za-z0-9.]+", "-", file.name)[-80:] + ("" if ending(file.name) in _HARMLESS else ".txt")
        found.append(replace(file, copy=f"{FOLDER}/{number}-{plain}", digest=digest))
    if rest := files[MAX_ATTACHED:]:
        found.append(replace(rest[0], problem=f"it is the first of {len(rest)} files past the limit of {MAX_ATTACHED}"))
    return found


def attached_in(stamp: dict[str, Any]) -> list[AttachedFile]:
    """`stamp` is what a marked notebook keeps under `chalkgrad` in its metadata."""
    return [AttachedFile(**each) for each in stamp.get("attached", ())]


def with_attached(marks: Marks, attached: list[AttachedFile]) -> Marks:
    """Lists the documents. A written answer that is blank in the notebook may be in one, so a person must look."""
    documents = [file for file in attached if file.is_document]
    if not documents:
        return marks
    note = f"Handed in beside the notebook: {', '.join(file.name for file in documents)}."
    if blank := [answer.name for answer in marks.written if not answer.answered]:
        note += f" A person will look there for what the notebook leaves blank: {', '.join(blank)}."
    problems = [f"{file.name} is only in submitted/: {file.problem}." for file in documents if file.problem]
    written = tuple(replace(answer, answered=True) for answer in marks.written)
    return replace(marks, written=written, repairs=(*marks.repairs, note), attention=(*marks.attention, *problems))
