"""An answer's own starting text, such as `total = ...`, in the place of nbgrader's one stub for all."""

import json
import re
from pathlib import Path

from traitlets.config import Config

from chalkgrad.kinds.ordinary.stubs import Regions
from chalkgrad.notebooks.cells import text_of

PROMPT, NO_PROMPT = "### PROMPT: ", "### NO PROMPT"


def with_prompts(release: Path, config: Config) -> bytes | None:
    """None if it has none waiting. Only what nbgrader has cleared is read, so no solution can come back."""
    data = release.read_bytes()
    if PROMPT.strip().encode() not in data and NO_PROMPT.encode() not in data:
        return None
    notebook = json.loads(data)
    changed = False
    for cell in (cell for cell in notebook["cells"] if cell["metadata"].get("nbgrader", {}).get("solution")):
        is_code = cell["cell_type"] == "code"
        stub = Regions.of(config).stub if is_code else config.ClearSolutions.get("text_stub", "YOUR ANSWER HERE")
        lines = "".join(rf"[ \t]*{re.escape(line)}\n" for line in stub.split("\n"))
        marked = rf"(?m)^[ \t]*(?:{PROMPT}?(.*\n)|{NO_PROMPT}\n)(?:{lines})?"
        source, found = re.subn(marked, r"\1", text_of(cell["source"]) + "\n")
        cell["source"], changed = source.removesuffix("\n").splitlines(keepends=True), changed or bool(found)
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode() + b"\n" if changed else None
