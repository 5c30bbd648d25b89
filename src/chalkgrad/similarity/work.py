"""Each student's answers, apart from the rest of their notebook."""

from dataclasses import dataclass
from pathlib import Path

from chalkgrad.course import Assignment, Course
from chalkgrad.errors import ChalkgradError, SubmissionError, UsageError
from chalkgrad.files import write_files
from chalkgrad.gradebook.provenance import Provenance, is_other_work
from chalkgrad.marks import Marks
from chalkgrad.notebooks.built import read_release
from chalkgrad.notebooks.cells import Notebook, Role
from chalkgrad.notebooks.choose import choose
from chalkgrad.notebooks.recover import Recovered, Recovery

MAX_CLASS = 5_000


@dataclass(frozen=True)
class Work:
    student: str
    answers: dict[str, str]
    """By exercise or question. An exercise's answer comes with the student's own helpers that it is the first to use."""
    mistakes: dict[str, str]
    """By exercise, once it is marked: the catalogue's advice, or else how it fails."""


def read_class(course: Course, assignment: Assignment) -> tuple[list[Work], list[str]]:
    """The work that can be read, and a line on each submission that cannot."""
    assignment.require_graders("its answers cannot be told apart")
    released = read_release(assignment)
    recovery, provenance = Recovery(released, released.exercises), Provenance(course, assignment)
    given = {each.statement.source for each in (*recovery.setup, *recovery.lent)}
    students, works, unread = course.students(assignment.name), [], []
    if len(students) > MAX_CLASS:
        raise UsageError(
            f"{len(students):,} submissions are over the limit of {MAX_CLASS:,}, as every pair is weighed."
        )
    for student in students:
        try:
            submission, stamp = provenance.current(student)
            recovered = choose(submission, assignment.name, recovery).recovered
        except (SubmissionError, OSError) as error:
            unread.append(f"{student} is not compared: {error}")
            continue
        previous = provenance.previous(student)
        mistakes = {} if is_other_work(stamp, previous) else _mistakes(Marks.from_dict(previous["marks"]))
        works.append(Work(student, _with_helpers(recovered, released.exercises, given), mistakes))
    if not works:
        raise ChalkgradError(
            " ".join([f"Nothing that can be compared has been handed in for {assignment.name}.", *unread[:3]])
        )
    return works, unread


def _with_helpers(recovered: Recovered, exercises: list[str], given: set[str]) -> dict[str, str]:
    program, answers = recovered.program, dict(recovered.answers)
    helpers = [each.statement for each in program.statements if not each.is_experiment]
    helpers = [each for each in helpers if each.source not in given and each.binds.isdisjoint(exercises)]
    for name in (name for name in exercises if name in answers and helpers):
        used = [each for each in helpers if each.binds & program.used_by(name, through_changes=False)]
        helpers = [each for each in helpers if each not in used]
        answers[name] = "\n\n".join([*(each.source for each in used), answers[name]])
    return answers


def _mistakes(marks: Marks) -> dict[str, str]:
    mistakes = {}
    for exercise in marks.exercises:
        failed = [check for check in exercise.checks if not check.passed]
        if exercise.answered and failed:
            how = " ".join([failed[0].finding or failed[0].fault, *(check.description for check in failed)])
            mistakes[exercise.name] = next((check.misconception for check in failed if check.misconception), how)
    return mistakes


def export(works: list[Work], assignment: Assignment, released: Notebook, folder: Path) -> None:
    """A folder for each student, and the stubs as base code, as MOSS and JPlag take them."""
    if folder.is_file() or any(folder.glob("*")):
        raise UsageError(f"{folder} is not empty. Name a new folder for the export.")
    sources = {"base": [cell.source for cell in released.having(Role.ANSWER)]}
    sources |= {
        f"submissions/{work.student}": [work.answers[name] for name in released.exercises if name in work.answers]
        for work in works
    }
    write_files(
        folder,
        {f"{place}/{assignment.name}.py": "\n\n\n".join([*parts, ""]).encode() for place, parts in sources.items()},
    )
