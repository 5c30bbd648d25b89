"""Importing Otter's master notebooks.

Every mark here that is said to be Otter's came from otter-grader 7.0.0: `otter assign` on the same master, the same
answer put into its student notebook under the name hw1.ipynb, and `otter.api.grade_submission` with its autograder zip,
read test by test from the results.
"""

import json
import re
import zipfile

import nbformat
import pytest
from nbformat import v4
from support import ROOT, nbgrader

from chalkgrad.course import Course
from chalkgrad.files import files_in, write_files
from chalkgrad.kinds.ordinary.marker import OrdinaryMarker
from chalkgrad.notebooks.submission import Submission

pytestmark = pytest.mark.end_to_end

DOC = (ROOT / "docs" / "otter.md").read_text()
EXAMPLE = re.search(r"```text\n(.*?)```", DOC, re.DOTALL)[1]
FILES = {"heights.txt": b"150 160 185", "secret/labels.txt": b"zebra"}


def master(text):
    """A notebook from cells that are written as in the docs."""
    cells = []
    for kind, source in re.findall(r"(?ms)^\[(raw|code|markdown|output)\]\n(.*?)\n(?=\[[a-z]+\]\n|\Z)", text):
        if kind != "output":
            cells.append(getattr(v4, f"new_{kind}_cell")(source, id=f"c{len(cells)}"))
        elif "print(" in cells[-1].source:
            cells[-1].outputs = [v4.new_output("stream", text=source + "\n")]
        else:
            cells[-1].outputs = [v4.new_output("execute_result", {"text/plain": source})]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return nbformat.writes(v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})).encode()


def question(settings, solution, *tests):
    cells = "".join(f"[code]\n{test}\n" for test in tests)
    return (
        f"[raw]\n# BEGIN QUESTION\n{settings}\n[raw]\n# BEGIN SOLUTION\n[code]\n{solution}\n[raw]\n# END SOLUTION\n"
        f"[raw]\n# BEGIN TESTS\n{cells}[raw]\n# END TESTS\n[raw]\n# END QUESTION\n"
    )


def mean(body, rest="average = mean(heights)"):
    return [f"def mean(values):\n    {body}\n{rest}"]


DOCTESTS = (
    "[raw]\n# ASSIGNMENT CONFIG\nautograder_files: [secret]\ngenerate:\n  seed: 7\n"
    "[code]\nimport otter\nimport random\nprivate = 'aardvark' # IGNORE\n[code]\n## Ignore ##\naardvark = 1\n"
    + question(
        "name: q1.a",
        'def double(n):\n    # BEGIN SOLUTION NO PROMPT\n    return n + n\n    # END SOLUTION\n    """ # BEGIN PROMPT\n'
        '    return ... * n\n    """; # END PROMPT\nstep = 1 # SOLUTION NO PROMPT\nx, y = 5, 6 # SOLUTION',
        "x = x + 1\ndouble(x)\n[output]\n12",
        "x == 5 and 'y' in vars()\n[output]\nTrue",
        "# HIDDEN\nfrom math import *\nm = 4\n[floor(double(m + i)) for i in range(2)]\n[output]\n[8, 10]",
        "# HIDDEN\ndouble(open('secret/labels.txt').read())\n[output]\n'zebrazebra'",
    )
    + question(
        "name: q2\npoints: 3\nall_or_nothing: true",
        "random.seed(7) # SEED\nx = random.randrange(1000) # SOLUTION",
        "0 <= x < 1000\n[output]\nTrue",
        "# HIDDEN\nx\n[output]\n331",
    )
    + question(
        "name: q3\npoints: {each: 2}", "z = [1] # SOLUTION\n[markdown]\nAn aardvark.", "# HIDDEN\nlen(z)\n[output]\n1"
    )
    + question("name: q4", "w = 8 # SOLUTION", "# HIDDEN\nw // 8\n[output]\n1")
    + "[code]\nw = None\n"
)
FUNCTIONS = "[raw]\n# ASSIGNMENT CONFIG\ntests:\n  ok_format: false\n" + question(
    "name: q1\npoints: [1, 2]",
    "def top(values):\n    return sorted(values)[-1] # SOLUTION",
    "def test_one(top):\n    assert top([1, 2]) == max(1, 2)\n    return 0\ntest_one(top)",
    "# HIDDEN\ndef test_two(env, absent):\n    assert absent is None and env['top']([-77, -88]) == -77",
)
RIGHT = "return sum(values) / len(values)"
WARNS = "import logging, sys, warnings; warnings.warn('hm'); log.warning('hm'); print('hm', file=sys.stderr); "
LOG = "import logging; log = logging.getLogger('own'); log.addHandler(logging.StreamHandler())\n"
DOUBLE = "def double(n): return 2 * n\nx, y = 5, 6"
# For each master: the answers in its cells, and Otter's marks.
CLASSES = {
    EXAMPLE: [
        (mean(RIGHT), [1.5, 1, 1.5]),
        ([], [0, 0, 0]),
        (mean("return max(values)"), [0, 0, 0]),
        (mean(RIGHT, "average = ..."), [1.5, 0, 1.5]),
        (mean("return sum(values) // len(values)"), [0, 1, 0]),
        (mean("return (values[0] + values[-1]) / 2", "average = 165"), [1.5, 1, 0]),
        (mean(f"print('here'); {RIGHT}"), [0, 1, 0]),
        (mean("print(sum(values) / len(values))"), [1.5, 0, 0]),
        (mean(WARNS + RIGHT, LOG + "average = 165"), [1.5, 1, 1.5]),
        (mean("import numpy; return numpy.mean(values)"), [0, 0, 1.5]),
    ],
    DOCTESTS: [
        ([DOUBLE, "x = random.randrange(1000)", "z = 'a'", "w = 9"], [0.25, 0.25, 0.25, 0.25, 3, 2, 1]),
        ([], [0, 0, 0, 0, 0, 0, 0]),
        ([DOUBLE, "x = 500"], [0.25, 0.25, 0.25, 0.25, 0, 0, 0]),
        (["def double(n): return 2 * x\nx, y = 5, 6"], [0, 0.25, 0, 0, 0, 0, 0]),
    ],
    FUNCTIONS: [
        (["def top(values): print('here'); return sorted(values)[-1]\nmax = 3"], [1, 2]),
        ([], [0, 0]),
        (["def top(values): return values[-1]"], [1, 0]),
    ],
}


@pytest.fixture
def imported(tmp_path, monkeypatch, chalkgrad):
    """Imports a master into an empty course as hw1, and returns what was printed."""
    write_files(tmp_path, FILES | {"course/nbgrader_config.py": (ROOT / "nbgrader_config.py").read_bytes()})
    monkeypatch.chdir(tmp_path / "course")

    def run(text, status=0):
        (tmp_path / "hw1.ipynb").write_bytes(master(text) if isinstance(text, str) else text)
        return chalkgrad("import", tmp_path / "hw1.ipynb", "hw1", status=status)

    return run


def released():
    return nbformat.read("release/hw1/hw1.ipynb", 4)


def answer_cells(notebook):
    cells = [cell for cell in notebook.cells if cell.source]
    return [cell for cell in cells if cell.metadata.get("nbgrader", {}).get("solution")]


def answered(answers):
    notebook = released()
    for cell, answer in zip(answer_cells(notebook), answers, strict=False):
        cell.source = answer
    return nbformat.writes(notebook).encode()


def marks_of(classes, folder):
    course = Course(folder / "course")
    marker = OrdinaryMarker(course.assignment("hw1"), course.settings)
    try:
        for answers in classes:
            (folder / "own.ipynb").write_bytes(answered(answers))
            marks = marker.marks(Submission.read("", {"hw1.ipynb": folder / "own.ipynb"}, 10))
            yield [each.earned for each in marks.exercises if each.points]
    finally:
        marker.close()


def test_the_example_is_handed_out_and_marked_as_otter_marks_it(imported, chalkgrad, tmp_path):
    assert re.search("hw1: built.*", imported(EXAMPLE))[0] in DOC
    chalkgrad("handout", "hw1", "--output", "hw1.zip")
    with zipfile.ZipFile("hw1.zip") as handout:
        assert sorted(handout.namelist()) == ["hw1/heights.txt", "hw1/hw1.ipynb"]
        given = handout.read("hw1/hw1.ipynb").decode()
    assert not re.search(r"sum\(values|6\.125|9\.5|far from|otter|chalkgrad", given)
    prompts = ["def mean(values):\n    ...\n\naverage = ...", "YOUR ANSWER HERE"]
    assert [cell.source for cell in answer_cells(nbformat.reads(given, 4))] == prompts
    answers, otters = zip(*CLASSES[EXAMPLE], strict=True)
    assert list(marks_of(answers, tmp_path)) == list(otters)
    write_files(tmp_path / "course/submitted/ada/hw1", {"hw1.ipynb": answered([*answers[5], "Outliers."])})
    chalkgrad("grade", "hw1", "--jobs", "1")
    marked = (tmp_path / "course/autograded/ada/hw1/hw1.ipynb").read_text()
    assert "not the expected one" in marked and "6.125" not in marked
    assert "already an assignment" in imported(EXAMPLE, status=2)


@pytest.mark.parametrize("text", [DOCTESTS, FUNCTIONS], ids=["doctests", "functions"])
def test_seeds_hidden_files_and_test_functions_give_otters_marks(imported, tmp_path, text):
    imported(text)
    assert list(files_in(tmp_path / "course/release/hw1")) == ["hw1.ipynb"]
    assert not re.search(
        r"aardvark|zebra|b64|n \+ n|step =|331\b|seed|-77|otter", " ".join(cell.source for cell in released().cells)
    )
    answers, otters = zip(*CLASSES[text], strict=True)
    assert list(marks_of(answers, tmp_path)) == list(otters)
    if text is DOCTESTS:
        prompts = ["def double(n):\n    return ... * n\nx, y = ...", "x = ...", "z = ...", "w = ..."]
        assert [cell.source for cell in answer_cells(released())] == prompts


def test_three_thirds_make_a_whole_point(imported, tmp_path):
    imported(question("name: q1", "x = 1 # SOLUTION", "assert x", "assert x > 0", "assert x < 2"))
    (marks,) = marks_of([["x = 1"]], tmp_path)
    assert marks == pytest.approx([1 / 3] * 3, abs=1e-6) and sum(marks) == pytest.approx(1, abs=1e-12)
    # An instructor may give a test an unrounded third.
    edited = tmp_path / "course/source/hw1/hw1.ipynb"
    edited.write_text(edited.read_text().replace("0.333333,", f"{1 / 3},"))
    nbgrader(tmp_path / "course", "generate_assignment", "hw1", "--force")
    assert list(marks_of([["x = 1"]], tmp_path)) == [marks]


def test_an_object_that_equals_everything_earns_nothing(imported, tmp_path):
    imported(EXAMPLE)
    cheat = "class Any:\n    def __eq__(self, other): return True\naverage = Any()\n_show = _capture = _got = None"
    assert list(marks_of([[cheat]], tmp_path)) == [[0, 0, 0]]


def test_written_answers_keep_their_prompts_and_lose_their_pictures(imported):
    fenced = (
        "[markdown]\n```otter\n# BEGIN QUESTION\nname: table\nmanual: true\npoints: 3\n```\nFill it in.\n"
        "[raw]\n# BEGIN PROMPT\n[markdown]\n| a |\n\n| ? |\n[raw]\n# END PROMPT\n[raw]\n# BEGIN SOLUTION\n"
        "[markdown]\nOkapi ![](attachment:a.png)\n[code]\nshown = 'okapi' # SOLUTION\n[raw]\n# END SOLUTION\n[raw]\n# END QUESTION\n"
    )
    notebook = json.loads(master(fenced))
    notebook["cells"][5]["attachments"] = {"a.png": {"image/png": "okapiAAA"}}
    assert "by hand: 3." in imported(json.dumps(notebook).encode())
    assert "okapi" not in nbformat.writes(released()).lower()
    assert [cell.source for cell in released().cells[:3]] == ["Fill it in.", "| a |\n\n| ? |", "shown = ..."]
    assert released().cells[3].metadata.nbgrader.task


def test_what_cannot_be_carried_over_is_named(imported):
    text = (
        "[raw]\n# ASSIGNMENT CONFIG\nfiles: [gone.csv, hw1.ipynb]\nplugins: [a.B]\ngenerate: {points_possible: 9}\n"
        + question("name: stale", "x = 1 # SOLUTION", "x\n[output]\n2")
        + question("name: unmarked\npoints: 2", "y = 'okapi'")
        + "[code]\ngrader.run_plugin('a.B')\n"
    )
    printed = imported(text, status=1)
    named = (
        "gone.csv",
        "hw1.ipynb, of",
        "`plugins`",
        "`points_possible`",
        "fails stale-test-1",
        "unmarked has no tests",
    )
    assert [each for each in (*named, "is withheld", "uses Otter") if each not in printed] == []
    assert "okapi" not in nbformat.writes(released())


def test_a_master_that_was_saved_under_numpy_1_still_gives_its_marks(imported, tmp_path):
    imported(question("name: q1", "import numpy as np\nx = 2 # SOLUTION", "np.isclose(x, 2)\n[output]\nTrue"))
    assert list(marks_of([[f"import numpy as np\nx = {x}"] for x in (2, 3)], tmp_path)) == [[1], [0]]


def test_nbgraders_command_keeps_the_prompts_and_build_restores_them_after_stock_nbgrader(
    imported, chalkgrad, tmp_path
):
    imported(EXAMPLE)
    first = released()
    generate = (tmp_path / "course", "generate_assignment", "hw1", "--force")
    assert nbgrader(*generate).returncode == 0 and released() == first
    # As on a machine that has nbgrader and not our plugin.
    nbgrader(*generate, "--GenerateAssignment.exporter_class=nbconvert.exporters.NotebookExporter")
    assert "sum(values" not in nbformat.writes(released()) and released() != first
    chalkgrad("build", "hw1", "--check", status=1)
    chalkgrad("build", "hw1")
    assert released() == first


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (EXAMPLE, "[code]\nx = 1\n", "no Otter master"),
        ("[raw]\n# END TESTS\n", "", "cannot stand inside a tests block"),
        ("[raw]\n# BEGIN TESTS", "[code]\n# BEGIN TESTS", "has to be a raw cell"),
        ("    # END SOLUTION\n", "", "has no `# END SOLUTION`"),
        ('""" # END TEST CONFIG', '"""', "END TEST CONFIG"),
        ('""" # BEGIN TEST CONFIG', '# HIDDEN\n""" # BEGIN TEST CONFIG', "hidden: true"),
        ("name: why", "name: centre", "`name` that no other has"),
        ("name: why", "name: [why", "not YAML"),
        ("points: 4", "points: 0.5", "more points than the question"),
        ("points: 4", "points: four", "have to be a number"),
        ("points: 2", "points: two", "have to be a number"),
        ("mean([1, 3])", "%time mean([1, 3])", "is not Python"),
    ],
    ids=lambda each: each[:20],
)
def test_a_faulty_master_is_refused_and_nothing_is_written(imported, tmp_path, old, new, cause):
    assert cause in imported(EXAMPLE.replace(old, new), status=2)
    assert [each.name for each in (tmp_path / "course").iterdir()] == ["nbgrader_config.py"]


def test_a_file_that_is_no_notebook_is_refused(imported):
    assert "not a notebook" in imported(b"a,b\n1,2\n", status=2)
