"""What the outputs of an ordinary notebook's cell say. They come from the student's process, so may be anything."""

import contextlib
import re
from collections.abc import Collection
from typing import Any

from chalkgrad.marks import CheckMark, mark_text, total
from chalkgrad.notebooks.cells import Cell, mapping, text_of

# Shell lines that only show something, or install a package, which the master's own run proves to be there.
_HARMLESS = re.compile(
    r"\s*(pip3?|conda|mamba|apt(-get)?|\S*python\S* (-m pip|--version|-V)|ls|pwd|echo|cat|head|tail|wc|date|which|nvidia-smi)"
    r"(\s([^>;&|]|>=)*)?"
)


def remarks_in(outputs: Any) -> dict[str, Any]:
    return mapping(outputs[-1]) if isinstance(outputs, list) and outputs else {}


def hindrances_in(notebook: str, outputs: list[Any]) -> list[str]:
    """What went otherwise than under nbgrader in the notebook's cells, for the instructor."""
    found = []
    if any(remarks_in(each).get("refused") for each in outputs):
        found.append(f"The sandbox refused something that {notebook} does, or held it to a limit.")
    if line := next(filter(None, map(skipped_line, outputs)), ""):
        found.append(f"The shell line `{line}` in {notebook} was not run.")
    return [f"{each} See whether that cost marks." for each in found]


def skipped_line(outputs: Any) -> str:
    """A shell line that was not run, and that may have mattered."""
    lines = remarks_in(outputs).get("skipped")
    texts = map(text_of, lines if isinstance(lines, list) else ())
    return next((" ".join(line.split())[:100] for line in texts if not _HARMLESS.fullmatch(line)), "")


def failure_in(outputs: Any) -> str:
    errors = [each for each in map(mapping, outputs if isinstance(outputs, list) else ()) if "summary" in each]
    return text_of(errors[0]["summary"])[:300] if errors else ""


def without_warnings(outputs: Any, pattern: str) -> Any:
    """As nbgrader's `IgnorePattern` leaves them."""
    if not pattern or not isinstance(outputs, list):
        return outputs
    warnings = (each for each in map(mapping, outputs) if each.get("output_type") == "stderr")
    ignored = [each for each in warnings if re.search(pattern, text_of(each.get("text")))]
    return [each for each in outputs if each not in ignored]


def _why_void(outputs: Any, token: str, meant_to_be_equal: Collection[str]) -> str:
    remarks = remarks_in(outputs)
    if remarks.get("ran") != token:
        return failure_in(outputs) or "the test was not run"
    found = remarks.get("equal_to_all")
    for name in (
        each for each in map(text_of, found if isinstance(found, list) else ()) if each not in meant_to_be_equal
    ):
        return f"the test was given an object of the class `{name[:100]}`, which is equal to everything"
    return ""


def checks_of(cell: Cell, outputs: Any, token: str, meant_to_be_equal: Collection[str]) -> tuple[CheckMark, ...]:
    """nbgrader's rule: the first error, warning or result decides, and a result that is a number is partial credit.

    But a test earns nothing unless its `token` came back, which shows that all of its statements ran.
    """
    points = float(cell.nbgrader.get("points", 0))
    reason = _why_void(outputs, token, meant_to_be_equal)
    earned = 0.0 if reason else points
    for output in map(mapping, () if reason else outputs):
        if output.get("output_type") in ("error", "stderr"):
            earned, reason = (
                0.0,
                failure_in(outputs) or f"it printed a warning: {text_of(output.get('text'))[:300].strip()}",
            )
            break
        if output.get("output_type") == "execute_result":
            with contextlib.suppress(ValueError):
                if 0 <= (partial := float(text_of(mapping(output.get("data")).get("text/plain")))) < points:
                    earned, reason = partial, f"the test gave {mark_text(partial)} of {mark_text(points)}"
            break
    if not reason:
        return (CheckMark("Passes the test cell", points, True),)
    lost = CheckMark("Passes the test cell", total([points, -earned]), False, reason.removesuffix("."))
    return (CheckMark("Earns partial credit", earned, True), lost) if earned else (lost,)
