"""Answers in `.py` files: the manual's example of a module, and a notebook that was saved as a script."""

import contextlib
import json
import shutil
import zipfile

import jupytext
import nbformat
import pytest
from nbconvert import PythonExporter
from support import FULL, LOGISTIC, as_bytes, cell, edit, exercise, mistake, scores, worked, write_example
from test_in_the_kernel import run_all

from chalkgrad.authoring.build import pending_changes
from chalkgrad.authoring.changes import apply
from chalkgrad.authoring.sample import Sampler
from chalkgrad.marking.marker import Marker
from chalkgrad.notebooks.submission import Submission

NAME = "layers_hw"
RIGHT = "import numpy as np\ndef relu(x): return x * (x > 0)\ndef dense(X, W):\n    return relu(np.dot(X, W))\n"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    course = write_example(tmp_path_factory.mktemp("modules"), NAME)
    folder = course.root / "solutions" / NAME
    (folder / "sizes.py").write_text("ZERO = 0\n")
    (folder / "diagrams.py").write_text("raise SystemExit\n")
    edit(folder / "layers.py", "import numpy as np\n", "import numpy as np\nfrom sizes import ZERO\n")
    edit(folder / "layers.py", "np.maximum(x, 0)", "np.maximum(x, ZERO)")
    apply(pending_changes(course, course.assignment(NAME)))
    return course


@pytest.fixture(scope="module")
def marked(built):
    with contextlib.closing(Marker(built.assignment(NAME), built.settings)) as marker:
        notebook = Sampler(marker.assignment).notebook({})

        def run(module, with_notebook=True, notebook=notebook):
            files = {"layers.py": module.encode()} | ({f"{NAME}.ipynb": as_bytes(notebook)} if with_notebook else {})
            return marker.mark(Submission("s", files)).marks

        yield run


def test_students_get_stubs_and_given_code_and_no_solution(built, chalkgrad, monkeypatch):
    monkeypatch.chdir(built.root)
    assert "up to date" in chalkgrad("build", "--check") and "audit passed" in chalkgrad("audit", "--jobs", 1)
    chalkgrad("handout", NAME, "--output", "out.zip")
    with zipfile.ZipFile("out.zip") as archive:
        files = {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}
    assert sorted(files) == ["layers.py", f"{NAME}.ipynb", "selfcheck.json", "selfcheck.py", "sizes.py"]
    assert files["layers.py"].count(b"NotImplementedError") == 2
    assert not any(b"maximum(x, ZERO)" in data or b"X @ W" in data for data in files.values())


@pytest.mark.parametrize("with_notebook", [True, False])
def test_the_students_copy_is_marked(built, marked, with_notebook):
    main = "if __name__ == '__main__':\n    relu = None\n"
    marks = marked(RIGHT + main, with_notebook)
    assert scores(marks) == {"relu": 1, "dense": 2} and (marks.repairs == ()) == with_notebook
    blank = marked((built.assignment(NAME).release / "layers.py").read_text(), with_notebook=True)
    assert blank.earned == 0 and not any(blank.answered.values())


def test_a_slip_in_a_module_costs_once_and_its_line_is_named(marked):
    marks = marked(RIGHT.replace("x > 0", "x < 0"))
    assert scores(marks) == {"relu": 0, "dense": 2} and "line 2" in exercise(marks, "relu").checks[0].advice
    assert "layers.py, line 4" in exercise(marked(RIGHT.replace("np.dot", "np.dott")), "dense").checks[0].reason


def test_a_name_in_the_notebook_does_not_disturb_the_modules(built, marked):
    notebook = Sampler(built.assignment(NAME)).notebook({})
    notebook["cells"].insert(
        1, {"cell_type": "code", "metadata": {}, "source": "import layers\nfloor = 5\nlayers.relu(1)"}
    )
    assert marked("floor = 0\n" + RIGHT.replace("x > 0", "x > floor"), notebook=notebook).earned == 3


def test_in_a_kernel_the_checks_follow_the_saved_file(built, tmp_path):
    folder = shutil.copytree(built.assignment(NAME).release, tmp_path / NAME)
    notebook = json.loads((folder / f"{NAME}.ipynb").read_text())
    saving = {
        **cell(notebook, "relu"),
        "id": "saving",
        "metadata": {},
        "source": f"open('layers.py', 'w').write({RIGHT!r})",
    }
    notebook["cells"].insert(notebook["cells"].index(cell(notebook, "dense")), saving)
    shown = run_all(notebook, folder)
    assert "not answered" in shown["check_relu"] and shown["check_dense"].startswith("✓")


@pytest.mark.parametrize(
    "export",
    [
        lambda notebook: PythonExporter().from_notebook_node(notebook)[0],
        lambda notebook: jupytext.writes(notebook, "py:percent"),
        lambda notebook: "\n\n".join(each.source for each in notebook.cells if each.cell_type == "code"),
    ],
    ids=["nbconvert", "jupytext", "only the code"],
)
def test_a_script_that_is_handed_in_for_the_notebook_is_marked(mark, export):
    notebook = nbformat.reads(as_bytes(worked(log_odds=mistake("odds_inverted").source)), as_version=4)
    marks = mark(None, files={f"{LOGISTIC}.py": export(notebook).encode()})
    assert scores(marks) == FULL | {"log_odds": 0} and all(each.answered for each in marks.written)
    assert not [each for each in marks.repairs if "was edited" in each]
