"""A marked notebook's pictures as files beside it, where students who have the same picture can share one copy.

formgrader serves that folder, and so shows them as it shows any other. Our own pages put them back when they read.
"""

import base64
import json
import re
from pathlib import Path
from typing import Any

from chalkgrad.files import digest
from chalkgrad.markup.pictures import decoded
from chalkgrad.notebooks.cells import mapping, text_of

_ENDINGS = {"image/png": "png", "image/jpeg": "jpeg"}
_FILE = re.compile(r"figures/[0-9a-f]{32}\.(png|jpeg)")
_KEY = "chalkgrad_figures"


def figures_apart(notebook: bytes) -> tuple[bytes, dict[str, bytes]]:
    """The notebook without its pictures, and those by their names. Any that is shown in an unusual way stays inside."""
    document, files = json.loads(notebook), {}

    def as_file(bundle: Any) -> str:
        match list(mapping(bundle).items()):
            case [(kind, _)] if kind in _ENDINGS and (data := decoded(bundle, kind)):
                files[name := f"figures/{digest(data)[:32]}.{_ENDINGS[kind]}"] = data
                return name
        return ""

    for cell in document["cells"]:
        for output in cell.get("outputs", ()):
            if name := as_file(output.get("data")):
                output["data"] = {"text/html": f'<img src="{name}" alt="A figure that the cell drew">'}
                output["metadata"][_KEY] = name
        for pasted, bundle in list(mapping(cell.get("attachments")).items()):
            source, address = text_of(cell["source"]), f"attachment:{pasted}"
            is_plain = 0 < source.count(address) == source.count(f"({address})")
            if is_plain and (name := as_file(bundle)) and name not in source:
                cell["source"] = source.replace(f"({address})", f"({name})")
                cell["metadata"].setdefault(_KEY, {})[name] = pasted
                del cell["attachments"][pasted]
    return json.dumps(document).encode(), files


def put_figures_back(document: dict[str, Any], folder: Path) -> None:
    """Into a parsed notebook that lies in `folder`."""
    for cell in document["cells"]:
        for output in cell.get("outputs", ()):
            if name := mapping(output.get("metadata")).pop(_KEY, None):
                output["data"] = _bundle(folder, name)
                if not output["data"]:
                    output.update(output_type="stream", name="stdout", text=f"[{name} is missing from autograded/]\n")
        for name, pasted in mapping(cell.get("metadata")).pop(_KEY, {}).items():
            cell["source"] = text_of(cell["source"]).replace(f"({name})", f"(attachment:{pasted})")
            cell.setdefault("attachments", {})[pasted] = _bundle(folder, name)


def _bundle(folder: Path, name: str) -> dict[str, str]:
    if not (found := _FILE.fullmatch(name)):
        return {}
    try:
        return {f"image/{found[1]}": base64.b64encode((folder / name).read_bytes()).decode()}
    except FileNotFoundError:
        return {}
