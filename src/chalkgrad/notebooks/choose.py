"""Deciding which of the files that a student handed in is the assignment."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from chalkgrad.course import LMS_RECORD, RECEIPTS, Assignment, Course, digest, files_in
from chalkgrad.errors import SubmissionError, UsageError
from chalkgrad.notebooks.cells import read_notebook
from chalkgrad.notebooks.recover import Recovered, Recovery

MAX_FILES = 20
_MAX_MODULE_BYTES = 2**20


@dataclass(frozen=True)
class Submission:
    student: str
    files: dict[str, bytes]
    refused: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, student: str, paths: dict[str, Path], size_limit_mb: int) -> "Submission":
        """Sizes are checked before anything is read. A notebook may have been renamed to anything."""
        files: dict[str, bytes] = {}
        refused = {}
        names = sorted(
            paths.keys() - {*RECEIPTS, LMS_RECORD}, key=lambda name: (".ipynb" not in name.lower(), len(name), name)
        )
        room = 2 * size_limit_mb * 2**20
        for name in names:
            try:
                size = paths[name].stat().st_size
                if not _may_matter(name, paths[name], size):
                    continue
                if size > size_limit_mb * 2**20:
                    refused[name] = f"it is {size / 2**20:.1f} MB, over the limit of {size_limit_mb} MB"
                elif size > room or len(files) >= MAX_FILES:
                    refused[name] = "too many files were handed in with it"
                else:
                    files[name] = paths[name].read_bytes()
                    room -= size
            except OSError as error:
                refused[name] = f"it cannot be opened ({error.strerror})"
        return cls(student, files, refused)

    @classmethod
    def from_file(cls, student: str, path: Path, size_limit_mb: int) -> "Submission":
        if not path.is_file():
            raise UsageError(f"There is no file {path}.")
        name = path.name if ".ipynb" in path.name.lower() else f"{path.name}.ipynb"
        return cls.read(student, {name: path}, size_limit_mb)

    @classmethod
    def from_folder(cls, student: str, folder: Path, size_limit_mb: int) -> "Submission":
        return cls.read(student, files_in(folder), size_limit_mb)

    @property
    def fingerprint(self) -> str:
        return digest(*self.files, *self.files.values(), *self.refused, *self.refused.values())

    @property
    def modules(self) -> dict[str, bytes]:
        """Python files of the student's own, which the notebook may import."""
        return {name: data for name, data in self.files.items() if name.endswith(".py") and "/" not in name}


def _may_matter(name: str, path: Path, size: int) -> bool:
    if ".ipynb" in name.lower():
        return True
    if name.endswith(".py"):
        return size <= _MAX_MODULE_BYTES and name != "selfcheck.py"
    with path.open("rb") as file:
        start = file.read(200)
    return b'"cells"' in start or b'"nbformat"' in start


@dataclass(frozen=True)
class Choice:
    recovered: Recovered
    repairs: tuple[str, ...]
    attention: tuple[str, ...]


def choose(submission: Submission, assignment: str, recovery: Recovery) -> Choice:
    expected = f"{assignment}.ipynb"
    refused = dict(submission.refused)
    candidates: dict[str, Recovered] = {}
    repairs: dict[str, list[str]] = {}
    for name in sorted(submission.files.keys() - submission.modules.keys(), key=lambda name: (name != expected, name)):
        try:
            notebook = read_notebook(submission.files[name])
        except SubmissionError as error:
            refused[name] = str(error)
            continue
        recovered = recovery.recover(notebook)
        stamped = notebook.stamp.get("assignment", assignment)
        if recovered.recognised:
            candidates[name] = recovered
            repairs[name] = [] if name == expected else [f"The file {name} was recognised as {expected}."]
        elif stamped != assignment:
            refused[name] = f"it is the notebook of {str(stamped)[:60]}, not of {assignment}"
        else:
            refused[name] = f"it has none of the exercises of {assignment}; is it another assignment's notebook?"
    worked = {name: found for name, found in candidates.items() if found.answers}
    damaged = [f"{name} cannot be marked: {reason}" for name, reason in refused.items()]
    if not worked and (damaged or not candidates):
        raise SubmissionError("; ".join(damaged) or "no notebook was handed in")
    name, chosen = next(iter((worked or candidates).items()))
    rivals = [other for other, found in worked.items() if found.answers != chosen.answers]
    if rivals and name != expected:
        raise SubmissionError(f"several notebooks have answers ({', '.join(worked)}); remove all but the one to mark")
    attention = [f"{name} was marked, but {other} has different answers." for other in rivals]
    if expected in refused:
        attention.append(f"{name} was marked, because {expected} cannot be: {refused[expected]}.")
    return Choice(chosen, (*repairs[name], *chosen.repairs), tuple(attention))


def assignment_of(submission: Submission, course: Course) -> Assignment:
    """The assignment that a lone notebook answers: the one whose exercises it defines most of."""
    for name, reason in submission.refused.items():
        raise SubmissionError(f"{name} cannot be marked: {reason}.")
    ((name, data),) = submission.files.items()
    try:
        notebook = read_notebook(data)
    except SubmissionError as error:
        raise SubmissionError(f"{name} cannot be marked: {error}.") from error
    defined = {found for cell in notebook.cells for found in re.findall(r"(?m)^(?:def |class )? *(\w+)", cell.source)}
    scores = {}
    for assignment in course.assignments():
        path = assignment.release / assignment.notebook_name
        if path.exists() and not assignment.is_ordinary:
            named = notebook.stamp.get("assignment") == assignment.name or assignment.name in name
            scores[assignment] = len(defined.intersection(read_notebook(path.read_bytes()).exercises)) + 1.5 * named
    if not any(scores.values()):
        raise SubmissionError(f"{name} cannot be marked: it answers none of this course's assignments.")
    return max(scores, key=scores.__getitem__)
