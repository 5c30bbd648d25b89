"""How many digits a typed number needs, and noticing one that has too few. Nothing here knows an answer."""

from __future__ import annotations

import re

from chalkgrad.core.compare import RTOL

_DECIMAL = re.compile(r"(?<![\w.])(\d*)\.(\d+)(?:[eE]([-+]?\d+))?")
_COMMENT_OR_DOCSTRING = re.compile(r'#.*|"""[\s\S]*?"""')


def precision_words(rtol: float | None, atol: float | None) -> str:
    """For the stub of a value."""
    if atol and not rtol:
        return f"right to within {atol:g}"
    return (
        f"right to within {100 * rtol:g}%"
        if rtol and rtol > RTOL
        else "exact: write 1 / 3 or np.log(2), not 0.333 or 0.693"
    )


def rounded_numbers(source: str, rtol: float | None, atol: float | None) -> list[str]:
    """The decimals in `source` that would be too rough if they were rounded. In a sum, a short one is seldom that."""
    source = _COMMENT_OR_DOCSTRING.sub("", source)
    is_typed_out = not re.search(r"[\d)] *[-+*/]|\w\(", source.replace("array(", ""))
    found = []
    for match in _DECIMAL.finditer(source):
        whole, decimals, exponent = match.groups()
        last_digit = 10.0 ** min(int(exponent or 0) - len(decimals), 300)
        is_rough = last_digit / 2 > (atol or 0) + (RTOL if rtol is None else rtol) * float(match[0])
        if is_rough and decimals.strip("0") and (is_typed_out or len((whole + decimals).strip("0")) >= 3):
            found.append(match[0])
    return found
