"""Pictures: files beside the script, and attachments in the notebooks. Markdown names them as `attachment:NAME`."""

import base64
import mimetypes
import re
from pathlib import Path, PurePath
from urllib.parse import quote

from nbformat import NotebookNode

from chalkgrad.errors import CourseError
from chalkgrad.files import digest

_REFERENCE = re.compile(r"""(?<=[("'<])attachment:([^\s)"'>]+)""")
# The one kind of picture that a notebook holds as text.
_SVG = "image/svg+xml"


def named_in(source: str) -> list[str]:
    return _REFERENCE.findall(source)


def attach(cells: list[NotebookNode], folder: Path, pasted: dict[str, bytes]) -> dict[str, str]:
    """Give each text cell the pictures that it shows. Returns their digests, by which `detach` knows them again."""
    digests = {}
    for cell in (cell for cell in cells if cell.cell_type == "markdown"):
        for name in named_in(cell.source):
            if name not in pasted and (PurePath(name).name != name or not (folder / name).is_file()):
                raise CourseError(f"The text shows attachment:{name}, but solutions/{folder.name} has no such file.")
            data = pasted[name] if name in pasted else (folder / name).read_bytes()
            kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
            cell.setdefault("attachments", {})
            cell["attachments"][name] = {kind: base64.b64encode(data).decode()}
            digests[name] = digest(data)
    return digests


def detach(notebook: NotebookNode, folder: Path, everything: bool) -> dict[str, bytes]:
    """The pictures that were pasted since the last build, or else `everything`, by the names of their files to be.

    No file is overwritten. Editors call every pasted picture image.png, so the text may be given another name.
    """
    built = notebook.metadata.get("chalkgrad", {}).get("pictures", {})
    pasted: dict[str, bytes] = {}

    def is_free(name: str, data: bytes) -> bool:
        return pasted.get(name, (folder / name).read_bytes() if (folder / name).exists() else data) == data

    for cell in notebook.cells:
        for old, bundle in cell.get("attachments", {}).items():
            kind, text = next(iter(bundle.items()))
            data = text.encode() if kind == _SVG and "<" in text else base64.b64decode(text)
            if built.get(old) == digest(data) and (not everything or (folder / old).exists()):
                continue
            stem = re.sub(r"[^A-Za-z0-9_-]", "_", PurePath(old).stem)[:80] or "picture"
            is_named_right = mimetypes.guess_type(old)[0] == kind
            suffix = PurePath(old).suffix if is_named_right else mimetypes.guess_extension(kind) or ""
            new = stem + suffix if is_free(stem + suffix, data) else f"{stem}-{digest(data)[:8]}{suffix}"
            pasted[new] = data
            spellings = f"{re.escape(old)}|{re.escape(quote(old))}"
            cell.source = re.sub(rf"""attachment:(?:{spellings})(?=[\s)"'>])""", f"attachment:{new}", cell.source)
    return pasted
