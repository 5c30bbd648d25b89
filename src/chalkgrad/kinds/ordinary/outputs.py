"""What the outputs of an ordinary notebook's cell say. They come from the student's process, so may be anything."""

import contextlib
import re
from typing import Any

from chalkgrad.marks import CheckMark, total
from chalkgrad.notebooks.cells import Cell, mapping, text_of

# Shell lines that only show something, or install a package, which the master's own marks prove to be there.
_HARMLESS = re.compile(
    r"\s*(pip3?|conda|mamba|apt(-get)?|\S*python\S* (-m pip|--version|-V)|ls|pwd|echo|cat|head|tail|wc|date|which|nvidia-smi)"
    r"(\s([^>;&|]|>=)*)?"
)


def _remarks(outputs: Any) -> dict[str, Any]:
    return mapping(outputs[-1]) if isinstance(outputs, list) and outputs else {}


def hindrances_in(notebook: str, outputs: list[Any]) -> list[str]:
    """What went otherwise than under nbgrader in the notebook's cells, for the instructor."""
    found = []
    if any(_remarks(each).get("refused") for each in outputs):
        found.append(f"The sandbox refused something that {notebook} does, or held it to a limit.")
    if line := next(filter(None, map(skipped_line, outputs)), ""):
        found.append(f"The shell line `{line}` in {notebook} was not run.")
    return [f"{each} See whether that cost marks." for each in found]


def skipped_line(outputs: Any) -> str:
    """A shell line that was not run, and that may have mattered."""
    lines = _remarks(outputs).get("skipped")
    texts = map(text_of, lines if isinstance(lines, list) else ())
    return next((" ".join(line.split())[:100] for line in texts if not _HARMLESS.fullmatch(line)), "")


def failure_in(outputs: Any) -> str:
    errors = [each for each in map(mapping, outputs if isinstance(outputs, list) else ()) if "summary" in each]
    return text_of(errors[0]["summary"])[:300] if errors else ""


def checks_of(cell: Cell, outputs: Any) -> tuple[CheckMark, ...]:
    """nbgrader's rule: the first error, warning or result decides, and a result that is a number is partial credit."""
    points = float(cell.nbgrader.get("points", 0))
    earned, reason = (points, "") if isinstance(outputs, list) else (0.0, "the test was not run")
    for output in map(mapping, outputs if isinstance(outputs, list) else ()):
        if output.get("output_type") in ("error", "stderr"):
            earned, reason = (
                0.0,
                failure_in(outputs) or f"it printed a warning: {text_of(output.get('text'))[:300].strip()}",
            )
            break
        if output.get("output_type") == "execute_result":
            with contextlib.suppress(ValueError):
                if 0 <= (partial := float(text_of(mapping(output.get("data")).get("text/plain")))) < points:
                    earned, reason = partial, f"the test gave {partial:g} of {points:g}"
            break
    if not reason:
        return (CheckMark("Passes the test cell", points, True),)
    lost = CheckMark("Passes the test cell", total([points, -earned]), False, reason)
    return (CheckMark("Earns partial credit", earned, True), lost) if earned else (lost,)
