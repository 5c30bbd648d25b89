"""The headline ratios beside stock nbgrader: `python -m benchmarks.against_stock`, with `--quick` in five minutes."""

import argparse
import importlib.util
import json
import multiprocessing
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from benchmarks import classes, ordinary, own_time, peers
from benchmarks.measure import bytes_in, header, measure, row, unmarked
from chalkgrad.authoring.init import copy_course
from chalkgrad.authoring.sample import Sampler
from chalkgrad.course import Course
from chalkgrad.markup.pictures import decoded
from chalkgrad.settings import ONE_THREAD, activate_environment

JOBS = 2
REALISTIC = ("08_logistic", "09_softmax", "10_svm_dual", "13_backprop", "20_attention")
DESCENTS, PYTORCH, ORDINARY = "descents", "31_pytorch", "ordinary"
SIZES = dict.fromkeys(REALISTIC, 200) | {DESCENTS: 20, PYTORCH: 100, ORDINARY: 100}
QUICK_SIZES = dict.fromkeys(REALISTIC, 60) | {REALISTIC[0]: 100, DESCENTS: 8, PYTORCH: 40, ORDINARY: 40}
# Few sets of answers get through these in time, so keeping only those would make the class unlike a real one.
_SLOW_EXPERIMENTS = ("13_backprop",)
_TITLES = {DESCENTS: "`09_softmax`, 3,000 steps", ORDINARY: "ordinary, with pandas and matplotlib"}


class Prepared(NamedTuple):
    name: str
    size: int
    root: Path
    stock: Path
    """The same course for stock nbgrader, with the notebooks that it is timed on."""
    sets: classes.AnswerSets
    own: float


class Figures(NamedTuple):
    """Seconds for each student, but for `start_up`."""

    stock: float
    ours: float
    limit: float
    start_up: float

    def cells(self) -> list[str]:
        ours = f"{self.ours:.3f} s", f"**{self.stock / self.ours:.1f}**"
        return [f"{self.stock:.2f} s", *ours, f"{self.limit:.3f} s", f"{self.start_up:.1f} s"]


def prepare(case: str, folder: Path, is_quick: bool) -> Prepared:
    root, size = folder / case, (QUICK_SIZES if is_quick else SIZES)[case]
    sample = (3 if case in (DESCENTS, ORDINARY) else 2) if is_quick else classes.ANSWER_SETS
    if case == ORDINARY:
        ordinary.make_class(root, size)
        stock = shutil.copytree(root, folder / "ordinary-stock")
        for each in sorted((stock / "submitted").iterdir())[sample:]:
            shutil.rmtree(each)
        own = own_time.of_cells(root / "source" / ordinary.NAME, [ordinary.code_of(each) for each in range(size)])
        return Prepared(ordinary.NAME, size, root, stock, [], own)
    name = "09_softmax" if case == DESCENTS else case
    course = copy_course(root, [name])
    # Unless a class was tried on the experiments, stock could time out in them. Then it gets the reference's answers.
    suits_stock = case == DESCENTS or not (is_quick or case in _SLOW_EXPERIMENTS)
    sets = classes.long_descents()[:size] if case == DESCENTS else classes.realistic(name, suits_stock)
    for_stock = sets[:sample] if suits_stock else [Sampler(course.assignment(name)).references] * sample
    classes.hand_in_class(course, name, len(for_stock), for_stock, {})
    stock = peers.for_stock(course, name)
    shutil.rmtree(root / "submitted")
    return Prepared(name, size, root, stock, sets, own_time.with_graders(course, name, sets))


def graded(prepared: Prepared, stock: float, *options: str) -> Figures:
    """The slope from a class with one student for each worker to the whole class."""
    root, reset = prepared.root, unmarked(prepared.root)
    command = "chalkgrad", "grade", prepared.name, "--jobs", JOBS, *options
    students = sorted((root / "submitted").iterdir())
    (root / "later").mkdir(exist_ok=True)
    later = [each.rename(root / "later" / each.name) for each in students[JOBS:]]
    few = measure(root, *command)
    reset()
    for each in later:
        each.rename(root / "submitted" / each.name)
    whole = measure(root, *command)
    if f"{len(students)} marked" not in whole.printed:
        raise RuntimeError(f"chalkgrad did not mark the whole class:\n{whole.printed[-3000:]}")
    return Figures(stock, (whole.seconds - few.seconds) / len(later), prepared.own / JOBS, few.seconds)


def hand_in(prepared: Prepared) -> int:
    """With the outputs that stock's run left. Returns the bytes of their figures."""
    marked = prepared.stock / "autograded" / classes.student(0) / prepared.name / f"{prepared.name}.ipynb"
    outputs = classes.outputs_in(json.loads(marked.read_bytes()))
    classes.hand_in_class(Course(prepared.root), prepared.name, prepared.size, prepared.sets, outputs)
    return sum(len(decoded(each.get("data"), "image/png")) for cell in outputs.values() for each in cell)


def tables(cases: dict[str, Prepared]) -> Iterator[str]:
    yield header("class", "students", "stock", "chalkgrad", "times less", "limit: own code", "start-up")
    found, stored = {}, []
    for case, prepared in cases.items():
        title, size = _TITLES.get(case, f"`{case}`"), prepared.size
        stock = peers.stock_pace(prepared.stock, prepared.name)
        figure_bytes = 0 if case == ORDINARY else hand_in(prepared)
        if case == REALISTIC[0]:
            reset = unmarked(prepared.root)
            yield row(f"{title}, without pages", size, *graded(prepared, stock).cells())
            reset()
        found[case] = graded(prepared, stock, *["--feedback"] * (case != ORDINARY))
        if case == ORDINARY and not ordinary.marks(prepared.stock).items() <= ordinary.marks(prepared.root).items():
            raise RuntimeError("The marks of the ordinary assignment differ from stock's.")
        yield row(title, size, *found[case].cells())
        if case == REALISTIC[-1] and found.keys() >= {*REALISTIC}:
            yield row(
                "mean of these five", "", *Figures(*map(statistics.mean, zip(*found.values(), strict=True))).cells()
            )
        if case != DESCENTS:
            each = bytes_in(prepared.root / "autograded") / size
            unshared = each + figure_bytes * (size - 1) / size
            stocks = bytes_in(min((prepared.stock / "autograded").iterdir()))
            stored.append(row(title, *(f"{amount / 1024:.0f} KB" for amount in (stocks, each, unshared))))
    yield header("`autograded/` for each student", "stock", "chalkgrad", "if no two had the same figure")
    yield from stored


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.against_stock")
    parser.add_argument("--quick", action="store_true", help="smaller classes, and stock on two or three notebooks")
    parser.add_argument("--only", choices=list(SIZES), action="append")
    options, started = parser.parse_args(), time.monotonic()
    cases = [case for case in SIZES if case in (options.only or SIZES)]
    if PYTORCH in cases and not importlib.util.find_spec("torch"):
        cases.remove(PYTORCH)
        print(f"{PYTORCH} is left out, because PyTorch is not installed.", file=sys.stderr)
    activate_environment()
    os.environ.update(ONE_THREAD)
    with tempfile.TemporaryDirectory() as folder:
        # Only the classes are made side by side. Whatever is then timed has the machine to itself.
        with ProcessPoolExecutor(JOBS, multiprocessing.get_context("spawn")) as pool:
            waiting = {case: pool.submit(prepare, case, Path(folder), options.quick) for case in reversed(cases)}
        print(f"The classes were made in {time.monotonic() - started:.0f} s.", file=sys.stderr)
        for line in tables({case: waiting[case].result() for case in cases}):
            print(line, flush=True)
    print(f"\nAll this took {time.monotonic() - started:.0f} s.", file=sys.stderr)


if __name__ == "__main__":
    main()
