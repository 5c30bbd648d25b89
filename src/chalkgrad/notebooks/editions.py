"""What `build` and `handout` add to a notebook for the student's sake, such as lines that tell what is missing.

These are no part of the assignment, and are dropped whenever a notebook is read. So a cell is the same cell whichever
release or edition it came from, and all are marked alike.
"""

import json
import re

from chalkgrad.core.words import in_words

SUMMARY = "check.progress()"
SUMMARY_ID = "progress-summary"
SET_UP_FIRST = 'assert "check" in globals(), "Run the set-up cell at the top of the notebook first."\n'
_NEEDS_FOLDER = "try:\n    import selfcheck\nexcept ImportError:\n    raise FileNotFoundError({}) from None\n"
_REMINDER = re.compile(
    "|".join(f"^{re.escape(each)}".replace(r"\{\}", ".*") for each in (SET_UP_FIRST, _NEEDS_FOLDER)), re.MULTILINE
)
EXAM_NOTE = (
    "**Exam edition.** Where the text speaks of a check below an exercise, this notebook has none. "
    "Test your answers yourself: they are marked after you hand in."
)
_UNPACKING = """\
# @title Run this cell first. It unpacks the files that the notebook needs.
import base64, importlib, io, zipfile
zipfile.ZipFile(io.BytesIO(base64.b64decode("ARCHIVE"))).extractall()
importlib.invalidate_caches()"""
_BASE64 = "[A-Za-z0-9+/=]+"
_ADDED = re.compile(f"{re.escape(_UNPACKING).replace('ARCHIVE', _BASE64)}|{re.escape(EXAM_NOTE)}")
_INLINE = re.compile(rf'\(data:image/[\w.+-]+;base64,{_BASE64} "picture ([\w.-]+)"\)')


def needs_folder(files: list[str]) -> str:
    return _NEEDS_FOLDER.format(json.dumps(f"This notebook needs {in_words(files)} beside it.", ensure_ascii=False))


def without_reminders(source: str) -> str:
    return _REMINDER.sub("", source)


def unpacking(archive: str) -> str:
    """The code that unpacks a zip, which is given in base 64."""
    return _UNPACKING.replace("ARCHIVE", archive)


def with_inline_picture(text: str, name: str, kind: str, data: str) -> str:
    """Colab shows no attachments, so the picture goes into the text."""
    return text.replace(f"(attachment:{name})", f'(data:{kind};base64,{data} "picture {name}")')


def as_in_release(source: str) -> str:
    return _INLINE.sub(r"(attachment:\1)", _ADDED.sub("", without_reminders(source)))
