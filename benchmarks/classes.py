"""Made-up classes that hand in what real ones do: other routes, unforeseen slips, scratch cells and saved figures."""

import contextlib
import functools
import itertools
import random
import re
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient

from chalkgrad.authoring.init import copy_course
from chalkgrad.authoring.sample import Sampler, hand_in
from chalkgrad.catalogue.mutants import mutants
from chalkgrad.core.record import RECORD_FILE
from chalkgrad.course import Course
from chalkgrad.files import files_in
from chalkgrad.notebooks.built import read_master
from chalkgrad.notebooks.cells import Role
from chalkgrad.running.fork_server import ForkServer
from chalkgrad.running.limits import Runaway
from chalkgrad.running.process import Process, Workspace
from chalkgrad.sandboxed.cell_request import CellRequest
from chalkgrad.sandboxed.messages import Frame

AnswerSets = list[dict[str, str]]
Outputs = dict[str, Any]
"""By the id of each code cell."""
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
_LONG_DESCENT = """def fit_softmax(X, y, num_classes, lam):
    step = 1 / (np.mean(np.sum(X**2, axis=1) + 1) / 2 + lam)
    W, b = np.zeros((X.shape[1], num_classes)), np.zeros(num_classes)
    for _ in range(3000):
        dW, db = softmax_gradient(W, b, X, y, lam)
        W, b = W - step * dW, b - step * db
    return W, b"""


@functools.cache
def _saved_outputs(name: str) -> Outputs:
    source = Course.bundled().assignment(name).source
    notebook = nbformat.read(source / f"{name}.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": str(source)}}).execute()
    return outputs_in(notebook)


def outputs_in(notebook: dict[str, Any]) -> Outputs:
    return {cell["id"]: cell["outputs"] for cell in notebook["cells"] if cell["cell_type"] == "code"}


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


def realistic(name: str, with_experiments: bool = False) -> AnswerSets:
    """Students run their checks before they hand in, so a set is drawn again if one of those does not end.

    `with_experiments` asks the same of every cell. That is for the peers: Otter would wait for ever, and stock's
    time-outs flatter us. It takes minutes, and leaves out the slowest right answers.
    """
    course = Course.bundled()
    assignment = course.assignment(name)
    sampler = Sampler(assignment)
    roles = {Role.SETUP, Role.ANSWER, Role.CHECK}
    cells = [cell for cell in read_master(assignment).cells if cell.kind == "code"]
    tried = [cell.name for cell in cells if with_experiments or cell.role in roles]
    with contextlib.closing(ForkServer(course.settings, [], kernel=["numpy", "matplotlib.pyplot"])) as server:
        files = {file: path.read_bytes() for file, path in files_in(assignment.release, links=True).items()}
        workspace = Workspace(server, files | {RECORD_FILE: b"{}"})

        def finishes(seed: int) -> bool:
            answers = _answers(sampler, seed)
            # Only a slip can keep a check from ending, and only in a `while` loop.
            if not (with_experiments or (seed % 2 and any("while" in each for each in answers.values()))):
                return True
            sources = {cell["id"]: cell["source"] for cell in sampler.notebook(answers)["cells"]}
            with contextlib.suppress(Runaway), contextlib.closing(Process(workspace)) as process:
                for cell in tried:
                    process.meter.restart(_CELL_SECONDS)
                    process.send(Frame.RERUN, CellRequest(sources[cell]).encode())
                    process.receive()
                return True
            return False

        seeds = [next(filter(finishes, itertools.count(at, ANSWER_SETS))) for at in range(ANSWER_SETS)]
    return [_answers(sampler, seed) for seed in seeds]


def long_descents() -> AnswerSets:
    """For 09_softmax: the reference's answers, with an optimiser of 3,000 steps. Every second has a slip in the gradient."""
    sampler = Sampler(Course.bundled().assignment("09_softmax"))
    right = sampler.references | {"fit_softmax": _LONG_DESCENT}
    slips = random.Random(0).sample(sampler.mistakes.of("softmax_gradient"), ANSWER_SETS // 2)
    return [each for slip in slips for each in (right, right | {"softmax_gradient": slip.source})]


def _notebook(sampler: Sampler, number: int, chosen: dict[str, str], outputs: Outputs) -> dict[str, Any]:
    """No two students share the text of a function, a scratch cell or a written answer, so no cache can serve both."""
    rng, author = random.Random(number), student(number)
    answers = {
        key: _WRITTEN.format(n=number)
        if key in sampler.written
        else re.sub(r"(?m)^def .*:$", rf"\g<0>  # {author}", text)
        for key, text in chosen.items()
    }
    notebook = sampler.notebook(answers)
    cells = notebook["cells"]
    for cell in (cell for cell in cells if cell["cell_type"] == "code"):
        cell["outputs"] = outputs.get(cell["id"], [])
    places = [at + 1 for at, cell in enumerate(cells) if cell["id"] in sampler.references]
    for place in sorted(rng.sample(places, 3), reverse=True):
        source = f"{rng.choice(_SCRATCH).format(n=rng.randint(2, 9))}  # {author}"
        cells.insert(place, nbformat.v4.new_code_cell(source, id=f"scratch-{place}"))
    return notebook


def hand_in_class(course: Course, name: str, size: int, sets: AnswerSets, outputs: Outputs) -> None:
    """The `sets` come round in turn, so every multiple of ANSWER_SETS is the same mix."""
    sampler = Sampler(course.assignment(name))
    for number in range(size):
        hand_in(course, name, student(number), _notebook(sampler, number, sets[number % len(sets)], outputs))


def make_class(folder: Path, name: str, size: int, sets: AnswerSets | None = None) -> Course:
    course = copy_course(folder, [name])
    hand_in_class(course, name, size, sets or realistic(name), _saved_outputs(name))
    return course
