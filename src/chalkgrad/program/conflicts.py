"""The markers that git leaves in a file when a merge is not finished."""

import re

# In a notebook's JSON they start a line. nbdime puts them inside cells, and there may wrap them in a tag.
_MARKER = re.compile(r"^(?:<span [^>\n]{0,40}>(?:<b>)?|`)?(?:<{7}|>{7})(?: |$)", re.MULTILINE)
_ANY_MARKER = re.compile(r"(?:<{7}|={7}|\|{7}|>{7})(?: |$)")


def splits_a_block(lines: list[str], index: int) -> bool:
    """Whether that line is a marker in the middle of a function, which then does not end there."""
    if not _ANY_MARKER.match(lines[index]):
        return False
    following = (line for line in lines[index + 1 : index + 20] if line.strip() and not _ANY_MARKER.match(line))
    return next(following, "").startswith((" ", "\t"))


def conflict_in(text: str) -> str:
    """Words for the first conflict marker, such as "git conflict markers (line 3)", or nothing."""
    if not (match := _MARKER.search(text)):
        return ""
    line = text.count("\n", 0, match.start()) + 1
    return f"git conflict markers (line {line}), left by a merge that was not finished"
