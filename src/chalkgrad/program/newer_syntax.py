"""Telling a syntax error from syntax that a newer Python accepts."""

import ast
import re
import sys
import warnings

_FIELD = r"\{(?:[^{}]|\{[^{}]*+\})*+\}"
# For each version: what it added, and something that every version accepts in the same place.
_ADDED = {
    (3, 12): [
        (rf"""(?i)\b(?:f|fr|rf)(["'])(?:\{{\{{|\}}\}}|\\.|{_FIELD}|(?!\1)[^{{}}\n\\])*+\1""", '""'),
        (r"(?m)^(\s*)type +(\w+)(?:\[[^=\n]*\])? *=", r"\1\2 ="),
        (r"\b(def|class) +(\w+)\[(?:[^\[\]\n]|\[[^\[\]\n]*\])+\]", r"\1 \2"),
    ],
    (3, 14): [
        (r"""\bt(?=["'])""", ""),
        (r"(?m)^(\s*except) +([\w.]+(?:, *[\w.]+)+):", r"\1 (\2):"),
    ],
}


def version_needed(source: str) -> str:
    """For source that does not parse: the first version whose additions are all that stands in the way, if any."""
    for version, additions in _ADDED.items():
        if version > sys.version_info:
            for pattern, older in additions:
                source = re.sub(pattern, lambda match: _rewritten(match, older), source)  # noqa: B023
            if _parses(source):
                return ".".join(map(str, version))
    return ""


def _rewritten(match: re.Match[str], older: str) -> str:
    """An f-string whose fields hold no expressions is wrong in every version, and stays."""
    fields = re.findall(_FIELD, match[0].replace("{{", "")) if older == '""' else []
    for field in fields:
        ends = [found.start() for found in re.finditer(r"[:!=}]", field)]
        if not any(field[1:end].strip() and _parses(f"({re.sub(*_ADDED[3, 12][0], field[1:end])})") for end in ends):
            return match[0]
    return match.expand(older)


def _parses(source: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
