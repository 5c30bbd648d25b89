"""Deciding which of the files that a student handed in is the assignment."""

import platform
import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from chalkgrad.course import Assignment, Course
from chalkgrad.errors import CourseError, SubmissionError
from chalkgrad.notebooks.cells import Notebook, read_notebook
from chalkgrad.notebooks.modules import modules_of, script_as_notebook
from chalkgrad.notebooks.recover import Recovered, Recovery
from chalkgrad.notebooks.submission import Submission
from chalkgrad.program.conflicts import conflict_in
from chalkgrad.program.f_strings import parses, with_plain_f_strings
from chalkgrad.program.newer_syntax import evaluated_names, version_needed
from chalkgrad.program.statements import MAX_CELL_CHARACTERS


@dataclass(frozen=True)
class ChosenNotebook:
    name: str
    recovered: Recovered
    repairs: tuple[str, ...]
    attention: tuple[str, ...]
    modules: dict[str, bytes]
    is_script: bool
    """Whether it is a `.py` file, in whose comments a written answer may lie anywhere."""

    def require_syntax_is_not_the_cause(self, may_refuse: bool = True) -> tuple[str, ...]:
        """For work that has lost marks: where it needs a newer Python. Raises if that may be why it lost them."""
        program = self.recovered.program
        used = {name for each in program.needed if each.statement.node for name in evaluated_names(each.statement.node)}
        places = {
            f"{each.cell}, line {each.statement.line} needs Python {each.statement.needs_python}": bool(
                each.statement.binds & (used | self.recovered.answers.keys())
            )
            for each in program.statements
            if each.statement.needs_python
        }
        for name, data in self.modules.items():
            path = PurePosixPath(name)
            stem = path.parent.name if path.stem == "__init__" else path.stem
            source = data.decode("utf-8-sig", "replace")[:MAX_CELL_CHARACTERS]
            if (
                name.endswith(".py")
                and not parses(source)
                and (version := version_needed(with_plain_f_strings(source))[0])
            ):
                places[f"{name} needs Python {version}"] = any(stem in each.statement.source for each in program.needed)
        lines = {
            f"The code in {place} or later, and this is {platform.python_version()}. Mark it with a newer Python.": matters
            for place, matters in places.items()
        }
        for line in filter(lines.get, lines) if may_refuse else ():
            raise CourseError(line)
        return tuple(lines)[:3]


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
        recovered = recovery.recover(notebook, submission.mentioned | submission.modules)
        stamped = notebook.own_metadata.get("assignment", assignment)
        if recovered.recognised:
            candidates[name], notebooks[name] = recovered, notebook
        elif stamped != assignment:
            refused[name] = f"it is the notebook of {str(stamped)[:60]}, not of {assignment}"
        else:
            refused[name] = f"it has none of the exercises of {assignment}; is it another assignment's notebook?"
    if not candidates and not refused:
        for name, notebook in _scripts(submission, recovery).items():
            if (recovered := recovery.recover(notebook, submission.mentioned | submission.modules)).recognised:
                candidates[name], notebooks[name] = recovered, notebook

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
        name, chosen, (*renamed, *chosen.repairs), tuple(attention), submission.modules, name.endswith(".py")
    )


def _scripts(submission: Submission, recovery: Recovery) -> dict[str, Notebook]:
    """With no notebook: the files that may be it, saved as a script. The assignment's own modules need none."""
    own = modules_of(recovery.released)
    found = {
        name: script_as_notebook(data)
        for name, data in submission.modules.items()
        if PurePosixPath(name).name not in own
    }
    defining = {name: each for name, each in found.items() if _defined_in(each) & set(recovery.released.exercises)}
    return defining or {name: Notebook((), {}) for name in sorted(submission.modules.keys() - found.keys())}


def _defined_in(notebook: Notebook) -> set[str]:
    return {found for cell in notebook.cells for found in re.findall(r"(?m)^(?:def |class )? *(\w+)", cell.source)}


def assignment_of(submission: Submission, course: Course) -> Assignment:
    """The assignment that a lone notebook answers: the one whose exercises it defines most of."""
    for name, reason in submission.refused.items():
        raise SubmissionError(f"{name} cannot be marked: {reason}.")
    ((name, data),) = submission.files.items()
    try:
        notebook = script_as_notebook(data) if name.endswith(".py") else read_notebook(data)
    except SubmissionError as error:
        raise SubmissionError(f"{name} cannot be marked: {error}.") from error
    defined = _defined_in(notebook)
    scores = {}
    for assignment in course.with_graders():
        path = assignment.release / assignment.notebook_name
        if path.exists():
            is_stamped = notebook.own_metadata.get("assignment") == assignment.name
            answered = defined.intersection(exercises := read_notebook(path.read_bytes()).exercises)
            # What a composed assignment gives its students may outnumber what it asks.
            if is_stamped and answered == set(exercises):
                return assignment
            scores[assignment] = len(answered) + 1.5 * (is_stamped or assignment.name in name)
    if not any(scores.values()):
        raise SubmissionError(f"{name} cannot be marked: it answers none of this course's assignments.")
    return max(scores, key=scores.__getitem__)
