"""An instructor's own nbgrader assignments, marked here and by stock nbgrader."""

import copy
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
from distributed import LocalCluster
from nbgrader.api import Gradebook
from ordinary_support import hidden, known, notebook, rows, solved
from support import as_bytes, cell, code, edit, nbgrader, text, with_cells

from chalkgrad.course import Course
from chalkgrad.errors import CourseError
from chalkgrad.files import write_files
from chalkgrad.kinds.ordinary.imports import imported_by
from chalkgrad.kinds.ordinary.marker import OrdinaryMarker
from chalkgrad.kinds.ordinary.rebuild import rebuild
from chalkgrad.notebooks.cells import read_notebook

pytestmark = pytest.mark.end_to_end

MASTERS = {
    "first": notebook(
        text("# Doubling\nWrite a function that doubles a number."),
        known("double", solved("def double(x):", "return 2 * x"), solution=True),
        known("shown", "assert double(2) == 4", grade=True, points=1),
        known("unseen", hidden("assert double(3) == 6"), grade=True, points=2),
        known("partial", hidden("sum(double(n) == 2 * n for n in range(4))"), grade=True, points=4),
        text("Say why it works."),
        known("why", "Because it adds.", text, grade=True, solution=True, points=3),
        known(
            "tidy",
            "Keep your code tidy.\n=== BEGIN MARK SCHEME ===\nNo tabs.\n=== END MARK SCHEME ===",
            text,
            task=True,
            locked=True,
            points=1,
        ),
    ),
    "second": notebook(
        known(
            "imports",
            "%matplotlib inline\nimport matplotlib.pyplot as plt\nimport pandas as pd\nfrom tools import ONE\n"
            "from sklearn.linear_model import LinearRegression\ntable = pd.read_csv('data/line.csv')",
            locked=True,
        ),
        known("slope", solved("def slope(t):", "return LinearRegression().fit(t[['x']], t.y).coef_[0]"), solution=True),
        code("%%time\nplt.plot(table.x, table.y);"),
        known("fits", "%time found = slope(table)\nassert abs(found - 3 * ONE) < 1e-9", grade=True, points=2),
    ),
}
RIGHT = {"double": "def double(x): return x + x", "why": "It adds.", "slope": "def slope(t): return t.y.diff().mean()"}
CLASS = {
    "right": {},
    "blank": dict.fromkeys(RIGHT),
    "square": {"double": "def double(x): return x * x", "unseen": "pass", "slope": "!echo hello\nslope = lambda t: 3"},
    "warns": {"double": "import sys\ndef double(x):\n    if x == 3: print('hm', file=sys.stderr)\n    return 2 * x"},
    "hangs": {"double": "def double(x): return 2 * x\nwhile True: pass", "slope": "def slope(t) oops"},
}


def answered(course, name, **answers):
    document = json.loads((course.folder("release", "ps1") / f"{name}.ipynb").read_bytes())
    for each in document["cells"]:
        each["source"] = (RIGHT | answers).get(each["id"]) or each["source"]
    return document


def hand_in(course, student, **notebooks):
    write_files(
        course.folder("submitted", "ps1", student), {f"{n}.ipynb": as_bytes(each) for n, each in notebooks.items()}
    )


@pytest.fixture(scope="module")
def made_by_nbgrader(tmp_path_factory):
    root = tmp_path_factory.mktemp("ordinary")
    files = {f"source/ps1/{name}.ipynb": as_bytes(master) for name, master in MASTERS.items()}
    files |= {"source/ps1/data/line.csv": b"x,y\n0,1\n1,4\n2,7\n", "source/ps1/tools.py": b"ONE = 1\n"}
    write_files(root, files)
    assert nbgrader(root, "generate_assignment", "ps1").returncode == 0
    return root


@pytest.fixture
def course(made_by_nbgrader, tmp_path, monkeypatch):
    """A folder that chalkgrad never touched. It does not even have a config."""
    monkeypatch.chdir(shutil.copytree(made_by_nbgrader, tmp_path / "course"))
    return Course(tmp_path / "course")


def test_the_gradebook_is_stocks(course, chalkgrad, tmp_path):
    for student, answers in CLASS.items():
        names = MASTERS if student in ("right", "square") else ["first"]
        hand_in(course, student, **{name: answered(course, name, **answers) for name in names})
    stock = Course(shutil.copytree(course.root, tmp_path / "stock"))
    (course.root / "nbgrader_config.py").write_text("c.ExecutePreprocessor.timeout = 3")
    printed = chalkgrad("grade", "ps1", status=1)
    assert "5 marked" in printed and "second.ipynb was not handed in" in printed
    # Stock's limit is on the clock, so only the student who needs it gets a short one.
    assert (
        nbgrader(stock.root, "autograde", "ps1", "--student=hangs", "--ExecutePreprocessor.timeout=3").returncode == 0
    )
    assert nbgrader(stock.root, "autograde", "ps1", "--ExecutePreprocessor.timeout=300").returncode == 0
    ours, theirs = rows(course), rows(stock)
    assert {key: grades for key, (grades, _) in ours.items()} == {key: grades for key, (grades, _) in theirs.items()}
    assert all(ours[student, "first"] == theirs[student, "first"] for student in CLASS)
    assert ours["square", "first"][0]["partial"] == (2, False) and ours["right", "second"][0]["fits"] == (2, False)

    marked = nbformat.read(course.folder("autograded", "ps1", "right") / "second.ipynb", as_version=4)
    nbformat.validate(marked)
    assert any("image/png" in output.get("data", {}) for each in marked.cells for output in each.get("outputs", []))
    printed = chalkgrad("grade", "ps1", "--student", "right", "--feedback")
    assert "1 unchanged" in printed and "INFO" not in printed
    page = (course.folder("feedback", "ps1", "right") / "first.html").read_text()
    assert "It adds." in page and "No tabs." in page

    hand_in(course, "right", first=answered(course, "first", double="double = abs"))
    assert "right: this submission is not marked yet" in chalkgrad("export", "ps1", "--output", "marks.csv", status=1)


# Each is the body of a function that one test calls, or with `top` a cell of its own. Then come the marks that it earns.
HABITS = {
    "kernel_magics": ("top\n%autosave 0\n%clear\nkept = 1\n%store kept\n%store -r kept\n%cd .", 1),
    "replaces_stderr": ("top\nreal, sys.stderr = sys.stderr, io.StringIO()", 1),
    "warns_unseen": ("warn(); sys.stderr = real", 1),
    "warns": ("warn()", 0),
    "clears": ("warn(); sys.stderr.flush(); clear_output()", 1),
    "will_clear": ("warn(); sys.stderr.flush(); clear_output(wait=True)", 0),
    "floods": ("print('line\\n' * 1500, flush=True); warn()", 1),
    "asks": ("import contextlib\n    with contextlib.suppress(EOFError): input()", 0),
    "clusters": ("from sklearn.cluster import KMeans; KMeans(2).fit([[0], [1], [5]])", 1),
    "is_in_a_notebook": ("assert 'ipykernel.zmqshell' in sys.modules and sys.stdout.writable()", 1),
    "copies": ("import shutil; shutil.copy2('result.txt', 'copy.txt')", 1),
    "finds_own_files": ("import glob; assert len(glob.glob('own/*')) == 2 and open('a.ipynb').read()", 1),
    "own_module_first": ("assert six.IS_THE_COURSES", 1),
    "pools": (
        "from multiprocessing.pool import ThreadPool\n    with ThreadPool(2) as p: assert p.map(abs, [-1]) == [1]",
        1,
    ),
    "saves": ("open('result.txt', 'w').write(answer)", 1),
}


def test_students_habits_earn_what_they_earn_in_a_kernel(tmp_path, monkeypatch, chalkgrad):
    setup = "import io, sys, six\nfrom IPython.display import clear_output\nwarn = lambda: print('hm', file=sys.stderr)"
    cells = [known("setup", setup, locked=True)]
    for name in HABITS:
        cells += [known(name, solved("def f():", "pass"), solution=True)]
        cells += [known(f"test_{name}", hidden("f()\ndel f"), grade=True, points=1)]
    reads = known("reads", "assert open('result.txt').read() == 'right'", grade=True, points=1)
    files = {"a.ipynb": as_bytes(notebook(*cells)), "b.ipynb": as_bytes(notebook(reads))}
    course = Course(tmp_path / "course")
    write_files(course.folder("source", "ps1"), files | {"result.txt": b"right", "six.py": b"IS_THE_COURSES = True"})
    assert nbgrader(course.root, "generate_assignment", "ps1").returncode == 0
    answers = {
        name: f"{body[4:]}\ndef f(): pass" if body.startswith("top") else f"def f():\n    {body}"
        for name, (body, _) in HABITS.items()
    }
    own = code("answer = 'wrong'", id="own"), code("del answer", id="later", metadata={"tags": ["skip-execution"]})
    hand_in(course, "s", a=with_cells(answered(course, "a", **answers), *own, after="setup"), b=answered(course, "b"))
    write_files(course.folder("submitted", "ps1", "s"), {"own/1.txt": b"", "own/2.txt": b""})
    stock = Course(shutil.copytree(course.root, tmp_path / "stock"))
    monkeypatch.chdir(course.root)
    # `%store` writes to IPython's folder under stock.
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    printed = chalkgrad("grade", "ps1")
    assert "1 marked" in printed and "repaired" not in printed
    assert nbgrader(stock.root, "autograde", "ps1", "--Execute.timeout=300").returncode == 0
    assert rows(course) == rows(stock)
    assert rows(course)["s", "a"][0] == {f"test_{name}": (marks, False) for name, (_, marks) in HABITS.items()}
    assert rows(course)["s", "b"][0] == {"reads": (0, False)}


def test_tests_that_read_alike_are_told_apart_without_metadata():
    cells = [known(name, "# hidden tests", grade=True, points=1) for name in ("one", "two")]
    released = notebook(cells[0], known("answer", "x = ...", solution=True), cells[1])
    own = code("x = 1\n# hidden tests")
    submitted = {"cells": [code("# hidden tests"), own, code("# hidden tests"), own]}
    slots = rebuild("", *(read_notebook(as_bytes(each)) for each in (submitted, released))).slots
    assert [slot.released and slot.released.name for slot in slots if slot.student] == ["one", None, "two", None]


def test_one_notebook_is_marked_alone(course, chalkgrad, tmp_path):
    (tmp_path / "mine.ipynb").write_bytes(as_bytes(answered(course, "first", **CLASS["square"])))
    printed = chalkgrad("mark", tmp_path / "mine.ipynb")
    assert "ps1: 3 / 7" in printed and "second" not in printed


def test_a_cluster_marks_it(course, chalkgrad, tmp_path):
    hand_in(course, "square", **{name: answered(course, name, **CLASS["square"]) for name in MASTERS})
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None, "local_directory": tmp_path}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **options) as cluster:
        assert "1 marked" in chalkgrad("grade", "ps1", "--scheduler", cluster.scheduler_address)
    found = rows(course)
    assert found["square", "first"][0]["partial"] == (2, False) and found["square", "second"][0]["fits"] == (2, False)


def test_damage_is_repaired_and_tests_that_never_ran_earn_nothing(course, chalkgrad):
    first, second = answered(course, "first"), answered(course, "second")
    doubled = with_cells(copy.deepcopy(first), cell(first, "double"), cell(first, "shown"), after="double")
    doubled["cells"].remove(cell(doubled, "unseen"))
    doubled["cells"].insert(0, text("Why: it adds."))
    doubled["cells"].remove(cell(doubled, "why"))
    bare = {"cells": [{**each, "id": "", "metadata": {}} for each in first["cells"]]}
    skipped = answered(course, "first", double="get_ipython().showtraceback = lambda *a, **k: None")
    cell(skipped, "unseen")["metadata"]["tags"] = ["skip-execution"]
    spy = f"def double(x): return 2 * x if open({str(course.root / 'gradebook.db')!r}) else 0"
    hand_in(course, "doubled", first=doubled, second=second)
    hand_in(course, "renamed", **{"b (1)": bare, "work/a": second})
    hand_in(course, "skipped", first=skipped, second=second)
    hand_in(course, "spy", first=answered(course, "first", double=spy), second=second)
    for student, habit in {
        "shell": "!mkdir out",
        "locks": "import sqlite3; sqlite3.connect('a').execute('vacuum')",
    }.items():
        hand_in(course, student, first=answered(course, "first", double=f"!pip install numpy\n{habit}"), second=second)
    printed = chalkgrad("grade", "ps1", status=1)
    assert "shell: The shell line `mkdir out`" in printed and "locks: The sandbox refused" in printed
    assert "pip install" not in printed
    assert (
        "was there twice" in printed
        and "recognised as first.ipynb" in printed
        and "spy: The sandbox refused" in printed
    )
    found = rows(course)
    totals = {who: sum(score or 0 for score, _ in found[who, "first"][0].values()) for who, _ in found}
    assert totals == {"doubled": 7, "renamed": 7, "skipped": 0, "spy": 0, "shell": 0, "locks": 0}
    assert found["doubled", "first"][0]["why"] == (None, True)
    assert found["renamed", "first"][0]["why"] == (None, True) and found["renamed", "second"][0]["fits"] == (2, False)


def test_whoever_may_have_lost_marks_to_the_sandbox_is_listed(course, chalkgrad):
    needs_a_file = "open('made.txt')\n" + RIGHT["slope"]
    habits = {
        "memory": "import numpy\nnumpy.zeros((40_000, 40_000))",
        "file": "import numpy\nnumpy.save('large.npy', numpy.zeros(8_000_000))",
        "shelf": "import shelve\nshelve.open('made').close()\nopen('made.txt', 'w').close()",
        "later": "!touch made.txt",
    }
    for student, habit in habits.items():
        first = answered(course, "first", double=f"{habit}\n{RIGHT['double']}")
        hand_in(course, student, first=first, second=answered(course, "second", slope=needs_a_file))
    printed = chalkgrad("grade", "ps1", status=1)
    assert "memory: The sandbox refused" in printed and "file: The sandbox refused" in printed
    assert "later: The shell line `touch made.txt` in first.ipynb" in printed and "shelf:" not in printed
    assert rows(course)["shelf", "second"][0]["fits"] == (2, False)
    assert "A cell above it failed: FileNotFoundError" in chalkgrad("mark", "submitted/later/ps1/second.ipynb")


def test_a_late_penalty_is_told_for_all_the_notebooks_together(course, chalkgrad):
    Path("nbgrader_config.py").write_text("c.Chalkgrad.late_penalty_per_day = 1")
    hand_in(course, "late", **{name: answered(course, name) for name in MASTERS})
    write_files(course.folder("submitted", "ps1", "late"), {"timestamp.txt": b"2020-01-02 00:00:00 UTC"})
    with Gradebook("sqlite:///gradebook.db") as gradebook:
        gradebook.update_or_create_assignment("ps1", duedate="2020-01-01 12:00:00 UTC")
    assert "late penalty 0 -> 9" in chalkgrad("grade", "ps1")


def test_build_and_audit_do_not_pass_over_it_in_silence(course, chalkgrad):
    assert "left as it is" in chalkgrad("build", "ps1")
    edit(course.folder("source", "ps1") / "first.ipynb", "double(3) == 6", "double(4) == 8")
    assert "`nbgrader generate_assignment ps1 --force`" in chalkgrad("build", "ps1", status=1)
    assert "nothing to audit" in chalkgrad("audit", "ps1", status=2)


def test_what_its_own_modules_and_its_functions_import_is_needed_too(course):
    write_files(course.folder("source", "ps1"), {"tools.py": b"import yaml\ndef fit():\n    from scipy import stats"})
    modules = set(imported_by(course.assignment("ps1")))
    assert {"yaml", "pandas", "scipy.stats", "matplotlib.pyplot"} <= modules and "tools" not in modules


@pytest.mark.parametrize(
    "source",
    [
        "found = !flake8 mine.py\nassert not found",
        "found = !echo 1\nassert found[0]",
        "import os\nassert not os.system('make')",
    ],
)
def test_a_test_that_would_pass_because_its_shell_line_is_skipped_is_refused(tmp_path, source):
    master = as_bytes(notebook(known("lint", source, grade=True, points=1)))
    write_files(tmp_path, {f"{step}/ps1/one.ipynb": master for step in ("source", "release")})
    course = Course(tmp_path)
    with pytest.raises(CourseError, match="the cell lint needs a shell"):
        OrdinaryMarker(course.assignment("ps1"), course.settings)


def test_its_gradescope_zip_marks_it(course, chalkgrad, tmp_path):
    assert "points to 9" in chalkgrad("gradescope", "ps1", "--output", "grader.zip")
    root = tmp_path / "autograder"
    zipfile.ZipFile("grader.zip").extractall(root / "source")
    assert {"pandas", "scikit-learn"} <= {*(root / "source/requirements.txt").read_text().replace("==", " ").split()}
    notebooks = {f"submission/{name}.ipynb": as_bytes(answered(course, name, **CLASS["square"])) for name in MASTERS}
    write_files(root, notebooks | {"results/results.json": b""})
    # As root it would change to a user who may not read this Python.
    as_user = "import os, sys; os.geteuid = lambda: 1; import chalkgrad.lms.gradescope as g; g.run(g.Path(sys.argv[1]))"
    subprocess.run([sys.executable, "-c", as_user, root], check=True)
    results = json.loads((root / "results/results.json").read_text())
    scores = {each["name"]: each["score"] for each in results["tests"]}
    assert scores == {"first/shown": 1, "first/unseen": 0, "first/partial": 2, "second/fits": 2}
