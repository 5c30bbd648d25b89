"""Notebooks as students hand them in."""

import atexit
import functools
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
import zipfile
from pathlib import Path

import pytest

from chalkgrad.authoring.changes import apply
from chalkgrad.authoring.sample import Sampler, hand_in
from chalkgrad.course import Course

ROOT = Path(__file__).parents[1]
LOGISTIC = "08_logistic"
FULL = {
    "sigmoid": 2,
    "log_odds": 1,
    "logistic_nll": 4,
    "logistic_gradient": 4,
    "logistic_hessian": 3,
    "fit_logistic": 4,
}
WRITTEN = {"why_weights_diverge": "Scaling up lowers the loss.", "heavy_penalty": "The base rate."}
# Runs its arguments as on a kernel that is too old for the sandbox.
WITHOUT_LANDLOCK = """
import errno, os, sys, pyseccomp
old_kernel = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
old_kernel.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
old_kernel.load()
os.execv(sys.argv[1], sys.argv[1:])
"""


def unpack_released_course(folder):
    """A course that the released commit db9cdb4 made and marked, with a made-up class and a few manual marks."""
    shutil.unpack_archive(ROOT / "tests/engine/released_course.zip", folder)
    return Course(folder)


@functools.cache
def fixed_course(name=LOGISTIC):
    """One of that course's assignments, built by this engine. Editing the bundled course moves no engine test."""
    from chalkgrad.authoring.build import pending_changes

    root = Path(tempfile.mkdtemp(prefix="chalkgrad-tests-"))
    atexit.register(shutil.rmtree, root, ignore_errors=True)
    course = unpack_released_course(root)
    for folder in [root / "autograded", *root.glob("submitted/*"), *root.glob("*/[0-9]*")]:
        if folder.name != name:
            shutil.rmtree(folder, ignore_errors=True)
    (root / "gradebook.db").unlink()
    shutil.copy(ROOT / "nbgrader_config.py", root)
    apply(pending_changes(course, course.assignment(name)))
    return Course(root)


@functools.cache
def sampler(name=LOGISTIC):
    return Sampler(fixed_course(name).assignment(name))


def worked(name=LOGISTIC, /, **answers):
    """A notebook with the reference's answers, except for those given. None leaves the stub."""
    chosen = sampler(name).references | WRITTEN | answers
    return sampler(name).notebook(
        {key: textwrap.dedent(text).strip("\n") for key, text in chosen.items() if text is not None}
    )


def mistake(entry, name=LOGISTIC):
    return next(variant for variant in sampler(name).mistakes.variants if variant.name == entry)


def code(source, **fields):
    source = textwrap.dedent(source).strip("\n")
    return {"cell_type": "code", "source": source, "metadata": {}, "outputs": [], "execution_count": None, **fields}


def text(source, **fields):
    return {"cell_type": "markdown", "source": source, "metadata": {}, **fields}


def position(notebook, cell_id):
    return next(index for index, cell in enumerate(notebook["cells"]) if cell.get("id") == cell_id)


def cell(notebook, cell_id):
    return notebook["cells"][position(notebook, cell_id)]


def with_cells(notebook, *cells, after=None):
    index = len(notebook["cells"]) if after is None else position(notebook, after) + 1
    notebook["cells"][index:index] = cells
    return notebook


def as_bytes(notebook):
    return notebook if isinstance(notebook, bytes) else json.dumps(notebook).encode()


def scores(marks):
    return {exercise.name: exercise.earned for exercise in marks.exercises}


def exercise(marks, name):
    return next(each for each in marks.exercises if each.name == name)


def reasons(marks, name):
    return " ".join(check.reason for check in exercise(marks, name).checks)


def write_zip(target, files):
    with zipfile.ZipFile(target, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return target


def require(found, what):
    """CI installs every program that a test needs, so there a missing one is a failure."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
    return found


def edit(path, old, new):
    content = path.read_text()
    assert old in content
    path.write_text(content.replace(old, new))


def write_example(root, name):
    """A course with the assignment of that name whose files the manual shows."""
    shutil.copy(ROOT / "nbgrader_config.py", root)
    manual = "\n".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    for path, content in re.findall(rf"(?ms)^`(\w+/{name}/\w+\.py)`\n\n```python\n(.*?)^```", manual):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(content)
    return Course(root)


def configure(course, *lines):
    with (course.root / "nbgrader_config.py").open("a") as config:
        config.write("\n".join(lines) + "\n")


def nbgrader(folder, *arguments):
    command = [sys.executable, "-m", "nbgrader", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def gradebook_scores(course, name=LOGISTIC):
    """Each student's total, as nbgrader's own API reads it."""
    from nbgrader.api import Gradebook

    url = Course(course.root).config.CourseDirectory.get("db_url", None) or f"sqlite:///{course.root}/gradebook.db"
    with Gradebook(url) as gradebook:
        return {each.student_id: each.score for each in gradebook.assignment_submissions(name)}


def stored_marks(course):
    notebooks = sorted(course.root.glob("autograded/*/08_logistic/*.ipynb"))
    return {
        path.parts[-3]: json.loads(path.read_bytes())["metadata"]["chalkgrad"]["marks"]["exercises"]
        for path in notebooks
    }


def hand_in_class(course, size, seed=0):
    rng = random.Random(seed)
    for number in range(size):
        hand_in(course, LOGISTIC, f"s{number:02}", sampler().notebook(sampler().random_answers(rng, 0.2)))
