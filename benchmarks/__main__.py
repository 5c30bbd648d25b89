"""Runs the benchmarks, and prints their tables in Markdown."""

import argparse
import functools
import json
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import peers
from benchmarks.classes import ANSWER_SETS, make_class, realistic, student
from benchmarks.measure import Rate, bytes_in, header, measure, median_of_three, row, unmarked
from chalkgrad.course import Course
from chalkgrad.settings import activate_environment

NAME = "08_logistic"
CLASS, OTTER_SAMPLE, LARGE = 200, 4, 1000


def grade(course: Course, reset: Callable[[], None], *options: object) -> Rate:
    """Each end of the line is the median of three, since a run is short enough for the machine's drift to decide it."""
    (name,) = course.names()
    command = ["chalkgrad", "grade", name, "--jobs", 2, *options]
    one = median_of_three(lambda: reset() or measure(course.root, *command, "--student", student(0)))
    whole = median_of_three(lambda: reset() or measure(course.root, *command))
    return Rate.between(one, whole, len(course.students(name)))


def stored_marks(course: Course, count: int) -> list[float]:
    notebooks = sorted(course.root.glob("autograded/*/*/*.ipynb"))[:count]
    return [json.loads(path.read_bytes())["metadata"]["chalkgrad"]["marks"]["earned"] for path in notebooks]


def against_peers(folder: Path, otter: Path | None) -> Iterator[str]:
    yield header("marked by", "class", "start-up", "per further one", "times less than stock", "memory")
    sets = realistic(NAME, with_experiments=True)
    sample, whole = make_class(folder / "sample", NAME, ANSWER_SETS, sets), make_class(folder / NAME, NAME, CLASS, sets)
    stock, reset = peers.stock_nbgrader(sample, NAME, ANSWER_SETS), unmarked(whole.root)
    rates = {
        "`nbgrader autograde`": (ANSWER_SETS, stock),
        "`grade --marks-only`": (CLASS, grade(whole, reset, "--marks-only")),
        "`grade`": (CLASS, grade(whole, reset)),
        "`grade --rerun`": (ANSWER_SETS, grade(sample, unmarked(sample.root), "--rerun")),
    }
    if otter:
        rate, marks = peers.otter(otter, sample, NAME, OTTER_SAMPLE)
        rates["`otter run`"] = OTTER_SAMPLE, rate
        print(f"Otter's marks {marks}, ours {stored_marks(sample, OTTER_SAMPLE)}", file=sys.stderr)
    print(f"Cells that timed out under stock: {stock.run.printed.count('Timeout')}", file=sys.stderr)
    for who, (size, rate) in rates.items():
        times = f"{rate.start_up:.1f} s", f"{rate.further:.3f} s", f"{stock.further / rate.further:.1f}"
        yield row(who, size, *times, f"{rate.run.total_mb:.0f} MB")


def commands(folder: Path, _: object) -> Iterator[str]:
    course = make_class(folder, NAME, LARGE)
    notebook = shutil.copy(
        course.folder("submitted", NAME, student(0)) / f"{NAME}.ipynb", course.folder("release", NAME) / "mine.ipynb"
    )

    def timed(*command: object) -> float:
        return median_of_three(lambda: measure(folder, *command)).seconds

    def compared(task: str, ours: float, theirs: float | None = None) -> str:
        return row(task, f"{ours:.1f} s", *((f"{theirs:.1f} s", f"{theirs / ours:.1f}") if theirs else ("", "")))

    yield header("task", "chalkgrad", "nbgrader", "times less")
    ours, theirs = timed("chalkgrad", "mark", notebook), timed("nbgrader", "validate", notebook)
    yield compared("one notebook: `mark`, `validate`", ours, theirs)
    yield compared(f"`grade` of {LARGE:,}", measure(folder, "chalkgrad", "grade", NAME, "--jobs", 2).seconds)
    ours, theirs = timed("chalkgrad", "grade", NAME), measure(folder, "nbgrader", "autograde", NAME).seconds
    yield compared("again, with nothing changed: `grade`, `autograde`", ours, theirs)
    # Written answers are still to mark, which `export` reports by its status.
    export = functools.partial(measure, folder, "chalkgrad", "export", NAME, "--output", "marks.csv", status=1)
    yield compared("`export`", median_of_three(export).seconds, measure(folder, "nbgrader", "export").seconds)
    yield compared("`report`, writing each student's page", measure(folder, "chalkgrad", "report", NAME).seconds)
    yield compared("`report` again", timed("chalkgrad", "report", NAME))


def memory(folder: Path, _: object) -> Iterator[str]:
    yield header("class", "main process", "all processes", "`autograded/`", "gradebook")
    marks = []
    for size in (100, 10_000):
        course = make_class(folder / str(size), NAME, size)
        run = measure(course.root, "chalkgrad", "grade", NAME, "--jobs", 2)
        marks.append(stored_marks(course, 100))
        stored = bytes_in(course.root / "autograded")
        sizes = run.main_mb, run.total_mb, stored / 2**20, (course.root / "gradebook.db").stat().st_size / 2**20
        yield row(f"{size:,}", *(f"{each:,.0f} MB" for each in sizes))
    if marks[0] != marks[1]:
        raise RuntimeError("The marks depend on the size of the class.")


def main() -> None:
    parts = {part.__name__: part for part in (against_peers, commands, memory)}
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("--only", choices=list(parts), action="append")
    parser.add_argument("--otter", type=lambda path: Path(path).absolute(), help="the otter program")
    arguments = parser.parse_args()
    activate_environment()
    for name in arguments.only or parts:
        with tempfile.TemporaryDirectory() as folder:
            for line in parts[name](Path(folder), arguments.otter):
                print(line, flush=True)


main()
