"""An ordinary nbgrader assignment that uses pandas and matplotlib, and a made-up class for it."""

import json
import random
from pathlib import Path
from typing import Any, NamedTuple

from nbgrader.api import Gradebook

from benchmarks.measure import measure
from chalkgrad.files import write_files

NAME = "ps1"
SETUP = """%matplotlib inline
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

table = pd.read_csv("line.csv")
data = table[["x", "y"]].to_numpy(float)
table.head()"""
PLOT = """plt.scatter(table.x, table.y, label="data")
plt.plot(table.x, slope(table.x, table.y) * table.x, color="black", label="your line")
plt.xlabel("x")
plt.ylabel("y")
plt.legend();"""


class Exercise(NamedTuple):
    head: str
    answers: tuple[str, ...]
    """The first is the solution."""
    shown: str
    hidden: str


EXERCISES = {
    "mean": Exercise(
        "def mean(x):",
        ("return sum(x) / len(x)", "return float(np.mean(x))", "return sum(x) // len(x)", "return sum(x) / len(y)"),
        "assert mean([1, 3]) == 2",
        "assert mean([1, 2]) == 1.5",
    ),
    "standardise": Exercise(
        "def standardise(x):",
        ("return (x - x.mean()) / x.std()", "return (x - x.mean()) / x.var()", "return x - x.mean() / x.std()"),
        "assert standardise(np.array([0.0, 2.0])).tolist() == [-1, 1]",
        "assert np.isclose(standardise(data[:, 1]).std(), 1)",
    ),
    "sigmoid": Exercise(
        "def sigmoid(z):",
        ("return (1 + np.tanh(z / 2)) / 2", "return 1 / (1 + np.exp(-z))", "return 1 / (1 + np.exp(z)"),
        "assert sigmoid(0) == 0.5",
        "assert sigmoid(np.array([-1000.0, 1000.0])).tolist() == [0, 1]",
    ),
    "group_means": Exercise(
        "def group_means(t):",
        (
            "return t.groupby('group').y.mean()",
            "return t.pivot_table('y', 'group').y",
            "return t.groupby('group').y.max()",
        ),
        "assert list(group_means(table).index) == ['a', 'b']",
        "pd.testing.assert_series_equal(group_means(table), pd.Series([148.0, 151.0], ['a', 'b']), check_names=False)",
    ),
    "slope": Exercise(
        "def slope(x, y):",
        ("return np.polyfit(x, y, 1)[0]", "return np.cov(x, y)[0, 1] / x.var(ddof=1)", "return x @ y / (x @ x)"),
        "assert np.isclose(slope(np.arange(3), 2 * np.arange(3)), 2)",
        "sum(bool(np.isclose(slope(data[:, 0], data[:, 1] + shift), 3)) for shift in (-1, 0))",
    ),
}


def _cell(name: str, kind: str, source: str, **flags: object) -> dict[str, Any]:
    known = {"grade": False, "solution": False, "locked": False, "schema_version": 3, "grade_id": name, **flags}
    cell = {"id": name, "cell_type": kind, "source": source, "metadata": {"nbgrader": known} if flags else {}}
    return cell | ({"outputs": [], "execution_count": None} if kind == "code" else {})


def _master() -> dict[str, Any]:
    cells = [_cell("setup", "code", SETUP, locked=True)]
    for name, (head, answers, shown, hidden) in EXERCISES.items():
        solution = f"{head}\n    ### BEGIN SOLUTION\n    {answers[0]}\n    ### END SOLUTION"
        hidden = f"### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS"
        cells += [
            _cell(f"ask_{name}", "markdown", f"Write `{name}`."),
            _cell(name, "code", solution, solution=True),
            _cell(f"shown_{name}", "code", shown, grade=True, points=1),
            _cell(f"hidden_{name}", "code", hidden, grade=True, points=2),
        ]
    cells.append(_cell("plot", "code", PLOT))
    cells.append(_cell("why", "markdown", "It is the least squares line.", grade=True, solution=True, points=3))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}


def _answers(number: int) -> dict[str, str]:
    choice = random.Random(number).choice
    answers = {name: f"{each.head}\n    {choice(each.answers)}" for name, each in EXERCISES.items()}
    return answers | choice([{}, {"why": "It makes the squared errors least."}])


def code_of(number: int) -> list[str]:
    """The cells that marking this student runs, as plain Python."""
    answers = _answers(number)
    cells = (cell for cell in _master()["cells"] if cell["cell_type"] == "code")
    return [answers.get(cell["id"], cell["source"]).replace("%matplotlib inline", "") for cell in cells]


def make_class(root: Path, size: int) -> None:
    line = ("x,y,group\n" + "".join(f"{x},{3 * x + 1},{'ab'[x % 2]}\n" for x in range(100))).encode()
    write_files(root / "source" / NAME, {f"{NAME}.ipynb": json.dumps(_master()).encode(), "line.csv": line})
    (root / "nbgrader_config.py").write_text("c.CourseDirectory.course_id = 'ordinary'")
    measure(root, "nbgrader", "generate_assignment", NAME)
    for number in range(size):
        answers = _answers(number)
        notebook = json.loads((root / "release" / NAME / f"{NAME}.ipynb").read_bytes())
        for cell in notebook["cells"]:
            cell["source"] = answers.get(cell["id"], cell["source"])
        files = {f"{NAME}.ipynb": json.dumps(notebook).encode(), "line.csv": line}
        write_files(root / "submitted" / f"s{number}" / NAME, files)


def marks(root: Path) -> dict[tuple[str, str], tuple[float | None, bool]]:
    with Gradebook(f"sqlite:///{root / 'gradebook.db'}") as gradebook:
        return {
            (submission.student_id, grade.name): (grade.auto_score, grade.needs_manual_grade)
            for submission in gradebook.assignment_submissions(NAME)
            for notebook in submission.notebooks
            for grade in notebook.grades
        }
