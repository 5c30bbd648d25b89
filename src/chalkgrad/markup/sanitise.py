"""What a student wrote or saved, made safe to show in formgrader and in feedback pages."""

import base64
import html
import re
from typing import Any

from chalkgrad.markup.markdown import to_html
from chalkgrad.markup.pictures import Pictures, decoded, lift
from chalkgrad.notebooks.attached import KINDS, AttachedFile, ending
from chalkgrad.notebooks.cells import Cell, mapping, text_of
from chalkgrad.program.statements import MAX_CELL_CHARACTERS

MAX_TEXT = 20_000
MAX_FORMATTED = 300_000
MAX_OUTPUT_BYTES = 5 * 2**20
_IMAGES = ("image/png", "image/jpeg")
# With none of these, no reader of Markdown finds a tag, a link, a picture or a formula.
_MARKUP = re.compile(r"[<\[$\\`~]|://")
# Without these, a line of HTML passes through formgrader's Markdown parser untouched.
_AS_ENTITIES = {ord(character): f"&#{ord(character)};" for character in "\n\r$\\"}


def _images(bundle: Any) -> dict[str, str]:
    found = {kind: decoded(bundle, kind) for kind in _IMAGES}
    return {kind: base64.b64encode(data).decode() for kind, data in found.items() if data}


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}\n[cut at {limit:,} characters]"


def as_cell_source(safe_html: str) -> str:
    """HTML as the source of a Markdown cell. The class keeps formgrader's MathJax away."""
    return f'<div class="tex2jax_ignore" style="overflow-x:auto">{safe_html.translate(_AS_ENTITIES)}</div>'


class Texts:
    """A student's text cells. formgrader shows a cell's Markdown unchecked, so it is given HTML that is known to be safe."""

    def __init__(self, attached: list[AttachedFile]) -> None:
        copies = {file.name: file.copy for file in attached if ending(file.copy) in KINDS}
        # The notebook may have been in a folder, and an LMS flattens folders.
        by_name = {name.rpartition("/")[2]: copy for name, copy in copies.items()}
        self._pictures = Pictures(lambda name: copies.get(name) or by_name.get(name.rpartition("/")[2], ""))
        self._room = MAX_FORMATTED

    def keep(self, cell: Cell) -> tuple[str, str | None]:
        """The source for the marked notebook and, if that is HTML, the Markdown that the student typed."""
        text, pasted = lift(cell.source, cell.saved.get("attachments"))
        text = shortened(text, MAX_CELL_CHARACTERS)
        if not pasted and not _MARKUP.search(text):
            return text, None
        if len(text) > self._room:
            return as_cell_source(f"<pre>{html.escape(text)}</pre>{to_html('', pasted, self._pictures)}"), text
        self._room -= len(text)
        return as_cell_source(to_html(text, pasted, self._pictures)), text


class Outputs:
    """Keeps plain text and bitmap figures, up to a total for the notebook."""

    def __init__(self) -> None:
        self._room = MAX_OUTPUT_BYTES

    def keep(self, saved: Any, label: str = "") -> list[dict[str, Any]]:
        kept: list[dict[str, Any]] = []
        text_room = MAX_TEXT
        for output in map(mapping, saved[:200] if isinstance(saved, list) else ()):
            if images := _images(output.get("data")):
                item = {"output_type": "display_data", "data": images, "metadata": {}}
                size = sum(map(len, images.values()))
            else:
                text = text_of(output.get("text") or mapping(output.get("data")).get("text/plain"))
                text = text or ": ".join(filter(None, (text_of(output.get(key)) for key in ("ename", "evalue"))))
                if not text or text_room <= 0:
                    continue
                item, size = _stream(shortened(text, text_room)), min(len(text), text_room)
                text_room -= size
            if size > self._room:
                kept.append(_stream("[further output is over the limit]"))
                break
            self._room -= size
            kept.append(item)
        return [_stream(f"[{label}]"), *kept] if kept and label else kept


def _stream(text: str) -> dict[str, Any]:
    return {"output_type": "stream", "name": "stdout", "text": text.rstrip("\n") + "\n"}
