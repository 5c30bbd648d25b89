import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import as_bytes, edit, reasons

from chalkgrad import cli
from chalkgrad.authoring.sample import Sampler
from chalkgrad.course import Course
from chalkgrad.marks import Marks

SCRIPT, MASTER, RELEASE = (Path(path) for path in ("solutions/hw/hw.py", "source/hw/hw.ipynb", "release/hw/hw.ipynb"))
GRADERS, MISTAKES, ALTERNATIVES = (Path(f"autograder/hw/{name}.py") for name in ("test_hw", "mistakes", "alternatives"))
COMPARISON = "assert_close(student.weighted_mean(x, weights), reference.weighted_mean(x, weights))"


@pytest.fixture(scope="module")
def started(template, tmp_path_factory):
    root = tmp_path_factory.mktemp("new")
    shutil.copy(template / "nbgrader_config.py", root)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        cli.author.new("hw")
    return root


@pytest.fixture(autouse=True)
def hw(started, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(started, tmp_path / "course"))


def answered(source):
    Path("mine.ipynb").write_bytes(
        as_bytes(Sampler(Course(Path()).assignment("hw")).notebook({"weighted_mean": source}))
    )
    return "mine.ipynb"


def test_a_new_assignment_is_built_and_passes_its_audit(chalkgrad):
    chalkgrad("build", "--check")
    assert "100.0% of mutants caught" in chalkgrad("audit", "--mutants")
    released = RELEASE.read_bytes()
    assert b"(2 points)" in released and b"weights @ x" not in released and b"Marking guide" not in released
    shutil.rmtree("source")
    shutil.rmtree("release")
    chalkgrad("build")
    assert RELEASE.read_bytes() == released


@pytest.mark.parametrize("twin", [SCRIPT, MASTER])
def test_an_edit_to_either_twin_reaches_the_other(chalkgrad, twin):
    edit(twin, "The weighted mean", "A weighted mean")
    assert "Out of date" in chalkgrad("build", "--check", status=1)
    assert "A weighted mean" not in RELEASE.read_text()
    chalkgrad("build")
    assert all("A weighted mean" in path.read_text() for path in (SCRIPT, MASTER, RELEASE))


def test_edits_to_both_twins_stop_the_build(chalkgrad):
    edit(SCRIPT, "The weighted mean", "Mine")
    edit(MASTER, "The weighted mean", "Yours")
    assert "Both" in chalkgrad("build", status=1)
    assert "Mine" in SCRIPT.read_text() and "Yours" in MASTER.read_text()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("    # END SOLUTION\n", "", "do not pair up"),
        ("weights @ x /", "weights @ x / /", "syntax error"),
        ('check("weighted_mean")', 'check("other")', "needs both"),
        (", 2.8)", ", 2.9)", "fails its visible check"),
        ("points:1", "points:many", "needs tags"),
    ],
)
def test_a_faulty_script_is_explained_and_leaves_the_release(chalkgrad, old, new, message):
    released = RELEASE.read_bytes()
    edit(SCRIPT, old, new)
    assert message in chalkgrad("build", status=1)
    assert RELEASE.read_bytes() == released


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        (GRADERS, "rng.uniform(2, 9, size=5)", "rng.dirichlet([1] * 5)", "not_normalised gets full marks"),
        (GRADERS, COMPARISON, "assert student.weighted_mean(x, weights) is not None", "earns marks"),
        (GRADERS, COMPARISON, "assert student.weighted_mean(x, weights) > 0", "the reference loses marks"),
        (MISTAKES, "(weights * x).mean()", "weights @ x", "is diagnosed as not_normalised"),
        (ALTERNATIVES, "/ sum(weights)", "/ 5", "with_a_loop loses marks"),
    ],
)
def test_the_audit_says_what_is_missing(chalkgrad, path, old, new, message):
    edit(path, old, new)
    assert message in chalkgrad("audit", "--seeds", 10, "--jobs", 1, status=1)


def test_with_no_catalogue_the_graders_are_proved_on_mutants(chalkgrad):
    MISTAKES.unlink()
    ALTERNATIVES.unlink()
    assert "audit passed" in chalkgrad("audit")
    edit(GRADERS, "rng.uniform(2, 9, size=5)", "rng.dirichlet([1] * 5)")
    assert "survived  weighted_mean: return weights @ x\n" in chalkgrad("audit", status=1)


def test_surviving_mutants_are_listed(chalkgrad):
    edit(SCRIPT, "return weights @ x / weights.sum()", "return weights @ x / weights.sum() if len(x) < 50 else 7")
    chalkgrad("build")
    assert "survived  weighted_mean: " in chalkgrad("audit", "--mutants", status=1)


def test_a_call_that_is_ruled_out_earns_nothing(chalkgrad):
    edit(GRADERS, "\n\n@pytest", '\nRULED_OUT = {"weighted_mean": ["numpy.average"]}\n\n@pytest')
    notebook = answered("from numpy import average as f\ndef weighted_mean(x, weights): return f(x, weights=weights)")
    marks = Marks.from_dict(json.loads(chalkgrad("mark", notebook, "--json")))
    assert marks.earned == 0 and "`numpy.average`" in reasons(marks, "weighted_mean")


def test_graders_may_use_fixtures_and_parameters(chalkgrad):
    edit(GRADERS, "@pytest.mark.exercise", "@pytest.fixture\ndef size(n): return n + 1\n@pytest.mark.exercise")
    edit(GRADERS, "def test_weighted_mean(", '@pytest.mark.parametrize("n", [3, 9])\ndef test_weighted_mean(size, ')
    edit(GRADERS, "size=5", "size=size")
    notebook = answered("def weighted_mean(x, weights): return weights[:4] @ x[:4] / weights.sum()")
    assert "weighted_mean  2 / 4" in chalkgrad("mark", notebook)


def test_pytest_runs_the_graders_on_the_reference_or_a_notebook():
    def run(*options):
        return subprocess.run([sys.executable, "-m", "pytest", "autograder/", *options], capture_output=True, text=True)

    assert "1 passed" in run().stdout
    assert "1 failed" in run("--notebook", answered("def weighted_mean(x, weights): return 1")).stdout
