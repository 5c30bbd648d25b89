"""Made-up classes that hand in what real ones do: other routes, unforeseen slips, scratch cells and saved figures."""

import contextlib
import functools
import itertools
import json
import random
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient

from chalkgrad.authoring.init import copy_course
from chalkgrad.authoring.sample import Sampler, hand_in
from chalkgrad.catalogue.mutants import mutants
from chalkgrad.course import Course
from chalkgrad.kinds.graded import GradedMarker
from chalkgrad.kinds.job import Job
from chalkgrad.notebooks.submission import Submission

ANSWER_SETS = 20
_CELL_SECONDS = 10
_SCRATCH = (
    "scratch = np.arange({n}.0 * 3).reshape({n}, 3)\nprint(scratch.sum(axis=0), scratch.T.shape)",
    "points = np.linspace(-{n}, {n}, 50)\nnp.exp(-points**2).mean()",
    "# does broadcasting work this way?\n(np.ones(({n}, 1)) - np.ones({n})).shape",
    "for size in range(1, {n}):\n    print(size, np.linalg.norm(np.ones(size)))",
)
_WRITTEN = (
    "By the chain rule, $\\frac{{\\partial L}}{{\\partial w_{n}}} = \\sum_i (p_i - y_i)\\, x_{{i,{n}}}$.\n\n"
    "So the **sign** follows from $p_i > 0$, and the figure above agrees, as `{n}` of the runs show."
)


@functools.cache
def _saved_outputs(name: str) -> dict[str, Any]:
    source = Course.bundled().assignment(name).source
    notebook = nbformat.read(source / f"{name}.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": str(source)}}).execute()
    return {cell.id: cell.outputs for cell in notebook.cells if cell.cell_type == "code"}


def student(number: int) -> str:
    return f"s{number:05}"


def _answers(sampler: Sampler, seed: int) -> dict[str, str]:
    """Each is the reference or an alternative. An odd seed has one or two slips, half of them in no catalogue."""
    rng = random.Random(seed)
    answers = sampler.random_answers(rng, slip_rate=0)
    with_code = [name for name in sampler.references if sampler.mistakes.of(name)]
    for name in rng.sample(with_code, rng.randint(1, 2) if seed % 2 else 0):
        edited = mutants(name, f"# BEGIN SOLUTION\n{answers[name]}")
        answers[name] = rng.choice(edited if edited and rng.random() < 0.5 else sampler.mistakes.of(name)).source
    return answers


@functools.cache
def _answer_sets(name: str) -> list[dict[str, str]]:
    """Students run what they hand in, so every cell ends. Otter would wait for ever, and stock's time-outs flatter us."""
    course = Course.bundled()
    sampler, settings = Sampler(course.assignment(name)), replace(course.settings, rerun_time_limit=_CELL_SECONDS)
    with contextlib.closing(GradedMarker(course.assignment(name), settings)) as marker:

        def finishes(answers: dict[str, str]) -> bool:
            files = {f"{name}.ipynb": json.dumps(sampler.notebook(answers)).encode()}
            return b"This cell was stopped" not in marker.run(Job(Submission("", files), rerun=True)).notebook

        drawn = ((_answers(sampler, seed) for seed in itertools.count(at, ANSWER_SETS)) for at in range(ANSWER_SETS))
        return [next(filter(finishes, each)) for each in drawn]


def _notebook(sampler: Sampler, name: str, number: int) -> dict[str, Any]:
    """No two students share the text of a function, a scratch cell or a written answer, so no cache can serve both."""
    rng, author = random.Random(number), student(number)
    answers = {
        key: _WRITTEN.format(n=number)
        if key in sampler.written
        else re.sub(r"(?m)^def .*:$", rf"\g<0>  # {author}", text)
        for key, text in _answer_sets(name)[number % ANSWER_SETS].items()
    }
    notebook = sampler.notebook(answers)
    cells = notebook["cells"]
    for cell in (cell for cell in cells if cell["cell_type"] == "code"):
        cell["outputs"] = _saved_outputs(name)[cell["id"]]
    places = [at + 1 for at, cell in enumerate(cells) if cell["id"] in sampler.references]
    for place in sorted(rng.sample(places, 3), reverse=True):
        source = f"{rng.choice(_SCRATCH).format(n=rng.randint(2, 9))}  # {author}"
        cells.insert(place, nbformat.v4.new_code_cell(source, id=f"scratch-{place}"))
    return notebook


def make_class(folder: Path, name: str, size: int) -> Course:
    """The answer sets come round in turn, so every multiple of ANSWER_SETS is the same mix."""
    course = copy_course(folder, [name])
    sampler = Sampler(course.assignment(name))
    for number in range(size):
        hand_in(course, name, student(number), _notebook(sampler, name, number))
    return course
