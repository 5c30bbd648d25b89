"""One person's uploads, as the files of their folder in `submitted/`."""

import contextlib
import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from chalkgrad.course import LMS_RECORD, RECEIPTS
from chalkgrad.errors import SubmissionError
from chalkgrad.files import digest
from chalkgrad.lms.archive import MAX_INNER_ENTRIES, Archive, path_inside
from chalkgrad.lms.names import Upload

# What Canvas, and then a browser, add to a name that they have seen before.
_REPEAT = re.compile(r"(?<=[^/.])(?:-\d+| ?\(\d+\))(?=\.[^./]+$)")
_MAY_BE_NOTEBOOK = re.compile(r"\.ipynb|\.(zip|json|py)$", re.I)


@dataclass
class Unpacked:
    uploads: list[Upload]
    """Those of the latest attempt, oldest first."""
    files: dict[str, bytes] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    packed: str = ""
    """The latest of the dates that the zip gives its files."""

    @property
    def contents(self) -> str:
        return digest(*sorted(self.files), *(self.files[name] for name in sorted(self.files)))

    @property
    def main(self) -> Upload:
        """The upload that feedback answers. Canvas gives the feedback this file's name."""
        kinds = (".ipynb", ".zip", ".json", ".html")
        return max(self.uploads, key=lambda each: ([kind in each.file.lower() for kind in kinds], each.attempt))


def unpack(archive: Archive, uploads: dict[str, Upload], expected: list[str], limit_mb: int) -> Unpacked:
    """`expected` are the names of the assignment's notebooks."""
    result = Unpacked([])
    latest = _latest(uploads, result)
    result.uploads = list(latest.values())
    for name, upload in latest.items():
        try:
            if upload.file:
                _add(result.files, upload.file, archive.read(name, limit_mb), limit_mb, result.problems)
        except SubmissionError as error:
            result.problems.append(f"{upload.file} was not placed: {error}")
    result.packed = "{:04}-{:02}-{:02} {:02}:{:02}:{:02}".format(
        *max(archive.entries[each].date_time for each in latest)
    )
    _name_notebooks(result.files, expected)
    if result.uploads[0].system == "Canvas":
        _restore_names(result.files, [upload.file for upload in result.uploads])
    return result


def unpack_files(uploads: dict[str, bytes], expected: list[str], limit_mb: int) -> dict[str, bytes]:
    """The same for files that came straight from the student, who is told of any that cannot be placed."""
    files: dict[str, bytes] = {}
    for name, upload in uploads.items():
        problems: list[str] = []
        try:
            _add(files, name, upload, limit_mb, problems)
        except SubmissionError as error:
            problems.append(f"{name} cannot be taken: {error}")
        if problems:
            raise SubmissionError(problems[0])
    _name_notebooks(files, expected)
    return files


def _add(files: dict[str, bytes], name: str, upload: bytes, limit_mb: int, problems: list[str]) -> None:
    found = _unzipped(upload, limit_mb, problems) if name.lower().endswith(".zip") else {path_inside(name): upload}
    for file, data in found.items():
        while _is_taken(file, data, files):
            file = f"also_{file}"
        files[file] = data


def _is_taken(name: str, data: bytes, files: dict[str, bytes]) -> bool:
    """Also by a folder, or in another letter case, which some disks ignore. A student's timestamp.txt is not ours."""
    own = f"{name.casefold()}/"
    others = [f"{each.casefold()}/" for each in (*RECEIPTS, LMS_RECORD, *files)]
    return files.get(name) != data and any(own.startswith(each) or each.startswith(own) for each in others)


def _earlier_names(name: str) -> list[str]:
    """work-1-2.ipynb, work-1.ipynb, work.ipynb."""
    return [name, *_earlier_names(_REPEAT.sub("", name))] if _REPEAT.search(name) else [name]


def _latest(uploads: dict[str, Upload], result: Unpacked) -> dict[str, Upload]:
    """Blackboard and Brightspace date each attempt. Canvas packs only the current one, and numbers each file."""
    ordered = dict(sorted(uploads.items(), key=lambda item: item[1].attempt))
    first, last = next(iter(ordered.values())), next(reversed(ordered.values()))
    if first.system == "Brightspace" and not first.attempt and len({each.prefix for each in uploads.values()}) > 1:
        raise SubmissionError(f"there are several attempts, and the date in {first.prefix!r} cannot be read")
    if first.system == "Canvas" or first.attempt == last.attempt:
        return ordered
    taken = max((each.attempt for each in ordered.values() if _MAY_BE_NOTEBOOK.search(each.file)), default=last.attempt)
    result.notes.append("there are several attempts in the zip, and the latest with a notebook is taken")
    result.problems += [
        f"{each.file} was not placed: it came later, in an attempt with no notebook"
        for each in ordered.values()
        if each.file and each.attempt > taken
    ]
    return {name: upload for name, upload in ordered.items() if upload.attempt == taken}


def _unzipped(data: bytes, limit_mb: int, problems: list[str]) -> dict[str, bytes]:
    with contextlib.closing(Archive(data, MAX_INNER_ENTRIES, 2 * limit_mb * 2**20)) as inner:
        problems += [f"{name} was not placed: {why}" for name, why in inner.refused.items()]
        files = {name: inner.read(name, limit_mb) for name in inner.entries}
    while len({name.partition("/")[0] for name in files}) == 1 and all("/" in name for name in files):
        files = {name.partition("/")[2]: data for name, data in files.items()}
    return files


def _rename(files: dict[str, bytes], name: str, target: str) -> None:
    data = files.pop(name)
    files[name if target in files or _is_taken(target, data, files) else target] = data


def _name_notebooks(files: dict[str, bytes], expected: list[str]) -> None:
    """nbgrader looks for its own names. Where two files could take one, neither does, and `grade` goes by content."""
    notebooks = [name for name in files if name.lower().endswith(".ipynb")]
    if len(notebooks) == len(expected) == 1:
        _rename(files, notebooks[0], expected[0])
        return
    spellings = {name.casefold(): name for name in expected}
    meant = {}
    for name in notebooks:
        earlier = _earlier_names(PurePosixPath(name).name.casefold())
        meant[name] = next((spellings[each] for each in earlier if each in spellings), None)
    for name, target in meant.items():
        if target and list(meant.values()).count(target) == 1:
            _rename(files, name, target)


def _restore_names(files: dict[str, bytes], uploaded: list[str]) -> None:
    """Code imports `helpers` and opens `data.csv`, whatever Canvas has added. `uploaded` has the oldest first."""
    others = [name for name in uploaded if name in files and ".ipynb" not in name.lower()]
    for name in reversed(others):
        if name.endswith(".py"):
            # No module's name has a hyphen, so the suffix cannot be the student's own.
            _rename(files, name, _earlier_names(name)[-1])
        elif name.lower().endswith((".csv", ".tsv", ".npy", ".npz", ".dat", ".txt")):
            original = _REPEAT.sub("", name)
            is_alone = sum(_REPEAT.sub("", other) == original for other in others) == 1
            if is_alone and not _is_taken(original, files[name], files):
                files[original] = files[name]
