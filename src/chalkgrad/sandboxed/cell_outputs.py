"""Collecting what a running cell shows, as a kernel would send it."""

import base64
import io
from dataclasses import dataclass, field
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher

MAX_TEXT = 20_000
_MAX_OUTPUTS = 100
_MAX_IMAGE_CHARACTERS = 4 * 2**20
# nbgrader drops what a cell prints after this many lines, so a later warning costs nothing.
_MAX_LINES = 1000


@dataclass
class Outputs:
    """A stream's `output_type` is its name."""

    outputs: list[dict[str, Any]] = field(default_factory=list)
    lines: int = 0
    clears_at_next_output: bool = False

    def clear(self) -> None:
        self.outputs = [each for each in self.outputs if each["output_type"] == "error"]
        self.lines, self.clears_at_next_output = 0, False

    def add(self, kind: str, **fields: Any) -> None:
        """A flood of output must not push out the three kinds that decide a mark."""
        if self.clears_at_next_output:
            self.clear()
        if len(self.outputs) < _MAX_OUTPUTS or all(each["output_type"] != kind for each in self.outputs):
            self.outputs.append({"output_type": kind, **fields})

    def write(self, stream: str, text: str) -> None:
        if self.clears_at_next_output:
            self.clear()
        stream = stream if self.lines < _MAX_LINES else "stdout"
        self.lines += text.count("\n")
        if self.outputs and self.outputs[-1]["output_type"] == stream:
            self.outputs[-1]["text"] += text[: MAX_TEXT - len(self.outputs[-1]["text"])]
        else:
            self.add(stream, text=text[:MAX_TEXT])

    def show(self, kind: str, data: dict[str, Any]) -> None:
        """Keeps the text, and one bitmap while there is room."""
        kept = {"text/plain": str(data.get("text/plain", ""))[:MAX_TEXT]}
        used = sum(len(text) for each in self.outputs for text in each.get("data", {}).values())
        for form in ("image/png", "image/jpeg"):
            image = data.get(form, "")
            text = base64.b64encode(image).decode() if isinstance(image, bytes) else str(image)
            if 0 < len(text) <= _MAX_IMAGE_CHARACTERS - used:
                kept[form] = text
                break
        self.add(kind, data=kept)

    def take(self) -> list[dict[str, Any]]:
        """All so far, which nothing can clear any more."""
        taken, self.outputs = self.outputs, []
        self.clear()
        return taken


shown = Outputs()


class Stream(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, name: str) -> None:
        self.name = name

    def write(self, text: str) -> int:
        if text:
            shown.write(self.name, text)
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1 if self.name == "stdout" else 2


class Results(DisplayHook):
    def write_output_prompt(self) -> None:
        """A kernel has no prompt."""

    def write_format_data(self, format_dict: dict[str, Any], md_dict: Any = None) -> None:
        shown.show("execute_result", format_dict)

    def finish_displayhook(self) -> None:
        """Nor does it write a separator."""


class Displays(DisplayPublisher):
    def publish(self, data: Any, *args: Any, **kwargs: Any) -> None:
        shown.show("display_data", data)

    def clear_output(self, wait: bool = False) -> None:
        shown.clears_at_next_output = wait
        if not wait:
            shown.clear()
