"""The processor time that students' own code takes, called in one plain process. No marker can take less."""

import contextlib
import io
import time
import warnings
from pathlib import Path
from typing import Any

from benchmarks.classes import AnswerSets
from chalkgrad.core.tensors import seeded_torch
from chalkgrad.course import Course
from chalkgrad.marking.checker import Checker
from chalkgrad.marking.scheme import MarkScheme
from chalkgrad.program.program import Placed
from chalkgrad.program.statements import statements_in
from chalkgrad.running.local import LocalRunner
from chalkgrad.sandboxed import codec
from chalkgrad.sandboxed.messages import Kind, Reply
from chalkgrad.sandboxed.namespace import encoded

_ENDLESS_SECONDS = 3


class _TimedRunner(LocalRunner):
    """Times the calls alone. One that raises, or has to be stopped, counts for nothing."""

    seconds = 0.0

    def answer_with(self, source: str) -> None:
        self.load([Placed(statement, "answer").step for statement in statements_in(source)])

    def ask(self, request: bytes) -> bytes:
        call = codec.decode_call(request)
        try:
            function = call.function(self.namespace.names)
            with seeded_torch():
                started = time.thread_time()
                value = function(*call.args, **call.kwargs)
                self.seconds += time.thread_time() - started
        except Exception:
            return Reply(Kind.ERROR).encode()
        return encoded(Reply(Kind.VALUE, value))


def with_graders(course: Course, name: str, sets: AnswerSets) -> float:
    """For each set, on average. Every check is run once, and the reference then takes the place of an answer that failed."""
    scheme = MarkScheme(assignment := course.assignment(name))
    checker = Checker(scheme, Checker.of(scheme, course.settings).seed, _ENDLESS_SECONDS)
    seconds = []
    # The reference goes first, so that what a library loads at its first use is not counted.
    for answers in [{}, *sets]:
        runner = _TimedRunner(scheme.program(), assignment)
        for exercise in scheme.checks:
            runner.answer_with(answers.get(exercise, ""))
            if not all(result.passed for result in checker.exercise(exercise, runner.ask, runaways=1)):
                runner.answer_with(scheme.items[exercise].cell.source)
        seconds.append(runner.seconds)
    return sum(seconds[1:]) / len(sets)


def of_cells(folder: Path, notebooks: list[list[str]]) -> float:
    """For each notebook, on average, with its libraries already loaded. Its figure is drawn once."""
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")
    seconds = []
    for cells in [notebooks[0], *notebooks]:
        names: dict[str, Any] = {}
        started = time.thread_time()
        with contextlib.chdir(folder), warnings.catch_warnings(action="ignore"):
            for cell in cells:
                with contextlib.suppress(Exception):
                    exec(cell, names)
        plt.savefig(io.BytesIO(), format="raw")
        plt.close()
        seconds.append(time.thread_time() - started)
    return sum(seconds[1:]) / len(notebooks)
