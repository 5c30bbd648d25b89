"""The cells of a marked or a released notebook as HTML that needs no network and holds no script."""

import functools
import html
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from chalkgrad.files import files_in
from chalkgrad.markup.code import code_html
from chalkgrad.markup.markdown import clean, to_html
from chalkgrad.markup.pictures import Pictures, data_address, decoded, lift
from chalkgrad.notebooks.attached import FOLDER, KINDS, ending
from chalkgrad.notebooks.cells import Cell, Role, mapping, text_of
from chalkgrad.pages.marked_notebook import OWN_PREFIX

_ATTACHED_PICTURE = re.compile(rf'<img src="({FOLDER}/[\w.-]+)"')
_PICTURE_IN_FILE = re.compile(r"<img|!\[[^\]]*\](?!\(attachment:)")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")


def pictures_in(folder: Path) -> Pictures:
    """For one page. `folder` holds the notebook, and no picture is read from outside it."""
    files = functools.cache(lambda: files_in(folder))

    def in_file(name: str) -> str:
        is_picture = ending(name) in KINDS and name in files()
        return data_address(KINDS[ending(name)], files()[name].read_bytes()) if is_picture else ""

    return Pictures(in_file)


def markdown_html(
    source: str, attachments: Any = None, pictures: Pictures | None = None, by_staff: bool = False
) -> str:
    """Any Markdown, with its formulas as MathML and its pictures inside. Only the staff's keeps its links."""
    return to_html(*lift(source, attachments), pictures or Pictures(), by_staff)


def typed_text(cell: Cell) -> str:
    """What the student typed in a cell of a marked notebook, whose source may be the HTML made from it."""
    return text_of(_own_metadata(cell).get("typed", cell.source))


def _own_metadata(cell: Cell) -> dict[str, Any]:
    return mapping(mapping(cell.saved.get("metadata")).get("chalkgrad"))


def cell_html(cell: Cell, pictures: Pictures, is_coloured: bool = True) -> str:
    if cell.kind != "code":
        return text_html(cell, pictures)
    return code_html(cell.source, is_coloured) + outputs_html(cell)


def text_html(cell: Cell, pictures: Pictures) -> str:
    """A text cell of a marked or a released notebook."""
    if "typed" in _own_metadata(cell):
        return _ATTACHED_PICTURE.sub(lambda match: f'<img src="{pictures.address(match[1], {})}"', clean(cell.source))
    if cell.role is Role.WRITTEN or cell.name.startswith(OWN_PREFIX):
        return markdown_html(cell.source, cell.saved.get("attachments"), pictures)
    if _PICTURE_IN_FILE.search(cell.source):
        return markdown_html(cell.source, cell.saved.get("attachments"), pictures, by_staff=True)
    return _shared_html(cell.source, json.dumps(cell.saved.get("attachments")))


@functools.lru_cache(maxsize=256)
def _shared_html(source: str, attachments: str) -> str:
    """A released cell is the same on every student's page."""
    return markdown_html(source, json.loads(attachments), by_staff=True)


def outputs_html(cell: Cell) -> str:
    """The text and figures that a marked notebook keeps of a code cell."""
    return "".join(part for output in cell.saved.get("outputs", ()) for part in _output_parts(mapping(output)))


def _output_parts(output: dict[str, Any]) -> Iterator[str]:
    for kind in KINDS.values():
        if data := decoded(output.get("data"), kind):
            yield f'<img src="{data_address(kind, data)}" alt="A figure that the cell drew">'
            return
    if text := text_of(output.get("text")):
        yield f'<pre class="output">{html.escape(_TERMINAL_COLOUR.sub("", text))}</pre>'
