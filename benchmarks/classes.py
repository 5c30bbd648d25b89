"""Made-up classes: distinct notebooks, every second one with mistakes, and with saved figures as students' have."""

import functools
import random
import re
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient

from chalkgrad.classroom.init import copy_course
from chalkgrad.classroom.sample import Sampler, hand_in
from chalkgrad.course import Course


@functools.cache
def _saved_outputs(name: str) -> dict[str, Any]:
    source = Course.bundled().assignment(name).source
    notebook = nbformat.read(source / f"{name}.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": str(source)}}).execute()
    return {cell.id: cell.outputs for cell in notebook.cells if cell.cell_type == "code"}


def student(number: int) -> str:
    return f"s{number:05}"


def make_class(folder: Path, name: str, size: int, with_outputs: bool = True) -> Course:
    """A smaller class is the first students of a larger one."""
    course = copy_course(folder, [name])
    sampler = Sampler(course.assignment(name))
    for number in range(size):
        rng = random.Random(number)
        answers = sampler.random_answers(rng, slip_rate=0)
        for exercise in rng.sample(sorted(sampler.references), rng.randint(1, 2) if number % 2 else 0):
            answers[exercise] = rng.choice(sampler.mistakes.of(exercise)).source
        # No two students share an answer's text, so that no cache can serve one with another's work.
        answers = {key: re.sub(r"(?m)^(def |class |A made)", rf"# {number}\n\1", text) for key, text in answers.items()}
        notebook = sampler.notebook(answers)
        for cell in notebook["cells"]:
            if with_outputs and cell["cell_type"] == "code":
                cell["outputs"] = _saved_outputs(name)[cell["id"]]
        hand_in(course, name, student(number), notebook)
    return course
