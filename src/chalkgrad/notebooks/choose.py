"""Deciding which of the files that a student handed in is the assignment."""

import platform
import re
from dataclasses import dataclass

from chalkgrad.course import Assignment, Course
from chalkgrad.errors import SubmissionError
from chalkgrad.notebooks.cells import Notebook, mapping, read_notebook
from chalkgrad.notebooks.recover import Recovered, Recovery
from chalkgrad.notebooks.submission import Submission
from chalkgrad.program.conflicts import conflict_in


@dataclass(frozen=True)
class ChosenNotebook:
    name: str
    recovered: Recovered
    repairs: tuple[str, ...]
    attention: tuple[str, ...]
    newer_syntax: tuple[str, ...]


def choose(submission: Submission, assignment: str, recovery: Recovery) -> ChosenNotebook:
    expected = f"{assignment}.ipynb"
    refused = dict(submission.refused)
    candidates: dict[str, Recovered] = {}
    notebooks: dict[str, Notebook] = {}
    for name in sorted(submission.files.keys() - submission.modules.keys(), key=lambda name: (name != expected, name)):
        try:
            notebook = read_notebook(submission.files[name])
        except SubmissionError as error:
            refused[name] = str(error)
            continue
        recovered = recovery.recover(notebook)
        stamped = notebook.own_metadata.get("assignment", assignment)
        if recovered.recognised:
            candidates[name], notebooks[name] = recovered, notebook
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
    conflicts = {cell.number: found for cell in notebooks[name].cells if (found := conflict_in(cell.source))}
    attention += [f"Cell {number} holds {found}." for number, found in conflicts.items()][:3]
    renamed = [] if name == expected else [f"The file {name} was recognised as {expected}."]
    return ChosenNotebook(
        name, chosen, (*renamed, *chosen.repairs), tuple(attention), _newer_syntax(notebooks[name], chosen)
    )


def _newer_syntax(notebook: Notebook, recovered: Recovered) -> tuple[str, ...]:
    saved_with = re.fullmatch(r"3[\d.]{,10}", str(mapping(notebook.metadata.get("language_info")).get("version")))
    theirs = f"The notebook was saved with Python {saved_with[0]}, and" if saved_with else "It was"
    return tuple(
        f"The code in {each.cell}, line {each.statement.line} needs Python {each.statement.needs_python} or later. "
        f"{theirs} marked with {platform.python_version()}. Mark it again with a newer Python."
        for each in recovered.program.statements
        if each.statement.needs_python
    )[:3]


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
    for assignment in course.with_graders():
        path = assignment.release / assignment.notebook_name
        if path.exists():
            named = notebook.own_metadata.get("assignment") == assignment.name or assignment.name in name
            scores[assignment] = len(defined.intersection(read_notebook(path.read_bytes()).exercises)) + 1.5 * named
    if not any(scores.values()):
        raise SubmissionError(f"{name} cannot be marked: it answers none of this course's assignments.")
    return max(scores, key=scores.__getitem__)
