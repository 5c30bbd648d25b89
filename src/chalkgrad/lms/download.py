"""An LMS's zip, as the uploads of each person in it."""

import contextlib
import itertools
import re
from collections import defaultdict
from pathlib import Path

from chalkgrad.errors import ChalkgradError, SubmissionError
from chalkgrad.lms.archive import Archive
from chalkgrad.lms.names import Upload, identify

_KNOWN = "Canvas, Moodle, Blackboard or Brightspace"


def uploads_in(archive: Archive, path: Path) -> tuple[dict[str, dict[str, Upload]], list[str]]:
    """The uploads of each id in the download, and a line about each file that is nobody's."""
    receipts = {}
    for name in itertools.islice((name for name in archive.entries if re.search(r"-\d\d\.txt$", name)), 20):
        with contextlib.suppress(SubmissionError):
            receipts[name] = archive.read(name, 1).decode(errors="replace")[:300]
    by_hand = "Put each student's files in submitted/STUDENT/NAME/ instead."
    try:
        uploads = identify(list(archive.entries), receipts)
    except SubmissionError as error:
        raise ChalkgradError(f"{path} is no download from {_KNOWN}: {error}. {by_hand}") from error
    unplaced = [f"{name} was not placed: {reason}" for name, reason in archive.refused.items()]
    if not uploads:
        raise ChalkgradError(
            " ".join([f"No file in {path} is named as {_KNOWN} names submissions.", by_hand, *unplaced[:3]])
        )
    # Brightspace adds an index of its own.
    strays = [name for name in archive.entries if name not in uploads and Path(name).name != "index.html"]
    by_person: dict[str, dict[str, Upload]] = defaultdict(dict)
    for name, upload in uploads.items():
        by_person[upload.id][name] = upload
    return by_person, unplaced + [f"{name} was not placed: its name gives no student" for name in sorted(strays)]
