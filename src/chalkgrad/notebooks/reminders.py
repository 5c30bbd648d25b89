"""Lines that `build` adds to given cells, to tell a student what is missing.

They are no part of the assignment, and are dropped whenever a notebook is read. So a cell is the same cell whether or
not the release that it came from had them.
"""

import json
import re

from chalkgrad.core.words import in_words

SET_UP_FIRST = 'assert "check" in globals(), "Run the set-up cell at the top of the notebook first."\n'
_NEEDS_FOLDER = "try:\n    import selfcheck\nexcept ImportError:\n    raise FileNotFoundError({}) from None\n"
_REMINDER = re.compile(
    "|".join(f"^{re.escape(each)}".replace(r"\{\}", ".*") for each in (SET_UP_FIRST, _NEEDS_FOLDER)), re.MULTILINE
)


def needs_folder(files: list[str]) -> str:
    return _NEEDS_FOLDER.format(json.dumps(f"This notebook needs {in_words(files)} beside it.", ensure_ascii=False))


def without_reminders(source: str) -> str:
    return _REMINDER.sub("", source)
