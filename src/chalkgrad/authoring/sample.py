"""Made-up submissions: the released notebook filled in from the reference and the catalogue."""

import json
import random
import secrets
from typing import Any

from chalkgrad.catalogue.variants import read_catalogue
from chalkgrad.course import Assignment, Course
from chalkgrad.files import write_whole
from chalkgrad.notebooks.cells import Role, read_notebook
from chalkgrad.notebooks.items import without_markers


class Sampler:
    def __init__(self, assignment: Assignment) -> None:
        self._released = (assignment.release / assignment.notebook_name).read_bytes()
        master = read_notebook(assignment.master.read_bytes())
        self.references = {cell.name: without_markers(cell.source).rstrip() for cell in master.having(Role.ANSWER)}
        self.written = [cell.name for cell in master.having(Role.WRITTEN)]
        self.mistakes = read_catalogue(assignment.graders / "mistakes.py", "mistake", master)
        self.alternatives = read_catalogue(assignment.graders / "alternatives.py", "alternative", master)

    def notebook(self, answers: dict[str, str]) -> dict[str, Any]:
        """The release with these cells filled in."""
        document: dict[str, Any] = json.loads(self._released)
        for cell in document["cells"]:
            cell["source"] = answers.get(cell["id"], "".join(cell["source"]))
        return document

    def random_answers(self, rng: random.Random, slip_rate: float) -> dict[str, str]:
        """One slip in five leaves an exercise blank. Mistakes early in the catalogue are the commonest."""
        answers = {}
        for name, reference in self.references.items():
            wrong = [variant.source for variant in self.mistakes.of(name)]
            if rng.random() >= slip_rate:
                answers[name] = rng.choice([reference, *(variant.source for variant in self.alternatives.of(name))])
            elif wrong and rng.random() >= 0.2:
                answers[name] = rng.choices(wrong, [0.55**rank for rank in range(len(wrong))])[0]
        return answers | {
            name: "A made-up answer, to be marked by a person." for name in self.written if rng.random() < 0.8
        }


def hand_in(course: Course, name: str, student: str, notebook: dict[str, Any]) -> None:
    """Leave a notebook in `submitted/` as `nbgrader collect` would."""
    folder = course.folder("submitted", name, student)
    write_whole(folder / f"{name}.ipynb", json.dumps(notebook, indent=1))
    if not (folder / "timestamp.txt").exists():
        write_whole(folder / "timestamp.txt", "2026-01-01 12:00:00.000000 UTC")
        write_whole(folder / "submission_secret.txt", secrets.token_hex(32))
