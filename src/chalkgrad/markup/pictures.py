"""The pictures of Markdown cells: pasted as attachments or as `data:` addresses, or lying in files."""

import base64
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, unquote

from chalkgrad.notebooks.attached import KINDS
from chalkgrad.notebooks.cells import mapping, text_of

MAX_PICTURE_BYTES = 50 * 2**20
_PASTED = "attachment:"
_DATA = re.compile(r"data:(image/[\w+.-]+);base64,([A-Za-z0-9+/=]+)")


def data_address(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def decoded(saved: Any, kind: str) -> bytes:
    """The picture of that kind in one of a notebook's bundles, or nothing."""
    text = text_of(mapping(saved).get(kind))
    if kind == KINDS["svg"] and text.lstrip().startswith("<"):
        return text.encode()
    try:
        return base64.b64decode(text)
    except ValueError:
        return b""


def lift(source: str, attachments: Any) -> tuple[str, dict[str, Any]]:
    """The text with a short, well-formed address for each pasted picture, and the pictures by those addresses.

    Jupyter writes `attachment:Screenshot (12).png`, which is not Markdown, and Colab writes megabytes into the text.
    """
    attachments, pictures = mapping(attachments), {}

    def enter(name: str, bundle: Any) -> str:
        address = _PASTED + quote(text_of(name), safe="")
        pictures[address] = bundle
        return address

    source = _DATA.sub(lambda match: enter(f"pasted-{len(pictures) + 1}", {match[1]: match[2]}), source)
    spellings = {
        spelling: name
        for name in list(attachments)[:200]
        for text in [text_of(name)]
        for spelling in (quote(text, safe=""), quote(text, safe="/()[]!'*,;=@&+$"), text.replace(" ", "%20"), text)
        if spelling
    }
    if spellings:
        names = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
        source = re.sub(
            rf"{_PASTED}({names})", lambda match: enter(spellings[match[1]], attachments[spellings[match[1]]]), source
        )
    return source, pictures


class Pictures:
    """Finds one notebook's pictures, up to a total: a line of text can show the same large one a thousand times.

    `in_file` gives the address of a picture that lies beside the notebook, or nothing.
    """

    def __init__(self, in_file: Callable[[str], str] = lambda _: "") -> None:
        self._in_file, self._room = in_file, MAX_PICTURE_BYTES

    def address(self, written: str, pasted: dict[str, Any]) -> str:
        if self._room <= 0:
            return ""
        if written in pasted:
            found = ((kind, decoded(pasted[written], kind)) for kind in KINDS.values())
            address = next((data_address(kind, data) for kind, data in found if data), "")
        else:
            address = self._in_file(unquote(written).removeprefix(_PASTED).removeprefix("./"))
        self._room -= len(address)
        return address
