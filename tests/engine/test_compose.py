import io
import json
import re
from pathlib import Path

import pytest
from every_kind import GRADERS, SCRIPT, answered, marked
from support import edit, scores

from chalkgrad.authoring.compose.renaming import in_notebook
from chalkgrad.notebooks.cells import read_notebook
from chalkgrad.notebooks.items import items

pytestmark = [pytest.mark.usefixtures("quiz"), pytest.mark.end_to_end]
RELEASE = Path("release/mid/mid.ipynb")


def asked():
    return items(read_notebook(Path("source/mid/mid.ipynb").read_bytes()))


def audit(chalkgrad):
    chalkgrad("build", "mid", "--check")
    assert "audit passed" in chalkgrad("audit", "mid", "--seeds", 1, "--jobs", 1)


def test_single_exercises_are_reweighted_and_come_with_their_text_and_what_they_need(chalkgrad):
    told = chalkgrad("compose", "mid", "09_softmax:softmax_jacobian=5", "quiz:convex=0.5", "quiz:why=3")
    assert "09_softmax:softmax is left out, but `softmax_jacobian` needs it" in told
    assert {name: each.points for name, each in asked().items()} == {"softmax_jacobian": 5, "convex": 0.5, "why": 3}
    assert [each.points for each in asked()["why"].rubric] == [2.25, 0.75, -0.75]
    text = RELEASE.read_text()
    assert "How the probabilities move" in text and "def softmax(" in text
    assert "fit_softmax" not in text and "shifted =" not in text and not Path("source/mid/digits.csv").exists()
    audit(chalkgrad)
    marks = marked(answered("mid"), "mid")
    assert scores(marks) == {"softmax_jacobian": 5, "convex": 0.5} and marks.repairs == ()


def test_one_exercise_is_dropped_in_one_command(chalkgrad):
    chalkgrad("compose", "mid", "quiz", "quiz:unit=2", "--without", "quiz:mean_square", "--without", "quiz:why")
    assert list(asked()) == ["uniform_mean_square", "n_params", "unit", "shifted", "convex", "parabola"]
    assert asked()["unit"].points == 2 and asked()["parabola"].question.startswith("### Question 1 (1 point)")
    assert "`mean_square`" not in RELEASE.read_text()
    audit(chalkgrad)


@pytest.mark.parametrize("parts", [("00_numpy:pick", "09_softmax:logsumexp"), ("09_softmax:logsumexp", "00_numpy")])
def test_rules_of_several_paragraphs_head_the_assignment_whole_and_once(chalkgrad, parts):
    chalkgrad("compose", "mid", *parts)
    head, *rest = read_notebook(RELEASE.read_bytes()).cells
    for words in ("How this works", "**A written question**", "never modify an array"):
        assert words in head.source and not any(words in cell.source for cell in rest)
    assert RELEASE.read_text().count("**Notation.**") == 2


def test_a_solution_that_only_an_experiment_needs_is_put_down_to_it(chalkgrad):
    chalkgrad("new", "hw")
    parts = ("compose", "mid", "hw:never_reaches_one", "quiz:unit")
    assert "The experiment above `never_reaches_one` needs hw:weighted_mean." in chalkgrad(*parts, status=2)
    assert not list(Path().glob("*/mid"))
    told = chalkgrad(*parts, "--give", "hw:weighted_mean")
    assert "hw:weighted_mean is left out, but the experiment above `never_reaches_one` needs it" in told


@pytest.mark.parametrize(("reply", "status"), [("y\n", 0), ("\n", 2)])
def test_at_a_terminal_it_asks(chalkgrad, monkeypatch, reply, status):
    chalkgrad("new", "hw")
    monkeypatch.setattr("sys.stdin", type("Terminal", (io.StringIO,), {"isatty": lambda _: True})(reply))
    assert "Give students its solution?" in chalkgrad(
        "compose", "mid", "hw:never_reaches_one", "quiz:unit", status=status
    )
    assert RELEASE.exists() == (status == 0)


def test_what_only_the_catalogue_calls_is_not_given_and_the_release_needs_no_repair(chalkgrad):
    parts = ("compose", "mid", "09_softmax:softmax", "06_decisions:roc_auc")
    assert "needs 08_logistic:fit_logistic" in chalkgrad(*parts, "08_logistic:heavy_penalty", status=2)
    assert "is left out" not in chalkgrad(*parts, "08_logistic:sigmoid")
    assert not re.search(r"def (logsumexp|roc_curve|fit_logistic)\b", RELEASE.read_text())
    audit(chalkgrad)
    untouched = json.loads(RELEASE.read_text())
    assert marked(untouched, "mid").repairs == ()
    for each in untouched["cells"]:
        each["metadata"] = {}
        del each["id"]
    assert not any("Missing" in line for line in marked(untouched, "mid").repairs)


def test_a_give_away_between_composed_assignments_has_status_1(chalkgrad):
    chalkgrad("compose", "early", "09_softmax:softmax_jacobian")
    leak = "early gives students `softmax`, and mid asks for `softmax`."
    assert leak in chalkgrad("compose", "mid", "09_softmax:softmax", status=1)
    told = chalkgrad("compose", "late", "09_softmax:softmax_gradient", status=1)
    assert "late gives students `softmax`, and mid asks" in told and leak not in told
    chalkgrad("compose", "other", "quiz:unit")


def test_parts_that_use_the_same_names_for_other_things_stay_apart(chalkgrad):
    edit(SCRIPT, "from selfcheck import", 'scale = np.loadtxt("scale.txt")\nfrom selfcheck import')
    edit(SCRIPT, "return np.mean(x**2)", "return np.mean(x**2) * scale")
    Path("source/quiz/scale.txt").write_text("1")
    chalkgrad("build")
    chalkgrad("compose", "other", "quiz")
    Path("source/other/scale.txt").write_text("3")
    edit(Path("solutions/other/other.py"), "**2) * scale", "**2) * scale / 3")
    edit(Path("solutions/other/other.py"), 'shifted = "B"', 'shifted = "A"')
    edit(Path("autograder/other/test_from_quiz.py"), 'A="The mean', 'B="The mean')
    chalkgrad("build", "other")
    assert "other:shifted is called `shifted_2` here" in chalkgrad("compose", "mid", "quiz", "other")
    assert len(asked()) == 16
    audit(chalkgrad)
    marks = marked(answered("mid", shifted_2="shifted_2 = 'B'"), "mid")
    assert [each.name for each in marks.exercises if not each.passed] == ["shifted_2"]


def test_a_test_that_grades_several_exercises_is_kept_for_the_chosen_one(chalkgrad):
    with GRADERS.open("a") as graders:
        graders.write(
            "\n\n@pytest.mark.parametrize('n', [pytest.param(1, marks=pytest.mark.exercise('mean_square', points=1)),"
            " pytest.param(2, marks=pytest.mark.exercise('uniform_mean_square', points=1))])\n"
            "def test_both(student, n):\n    'Is right at 3.'\n"
            "    assert_close(student.uniform_mean_square(3, 1) if n == 2 else student.mean_square(np.ones(2) * 3) / 3, 3)\n"
        )
    edit(GRADERS, "import pytest", "import numpy as np\nimport pytest")
    chalkgrad("build")
    chalkgrad("compose", "mid", "quiz:uniform_mean_square", "--give", "quiz:mean_square")
    assert {name: each.points for name, each in asked().items()} == {"uniform_mean_square": 3}


def test_a_given_step_of_a_class_extends_the_students_own(chalkgrad):
    chalkgrad("compose", "mid", "14_autodiff:Tensor", "14_autodiff:Tensor_matrices")
    marks = marked(answered("mid"), "mid")
    assert marks.earned == marks.points and len(marks.exercises) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["quiz", "quiz"], "already an assignment"),
        (["mid", "quiz:nothing"], "It has: mean_square, "),
        (["mid", "quiz:unit=-1"], "is not a part"),
        (["mid", "quiz:unit=1", "quiz:unit=2"], "two different"),
        (["mid", "quiz:unit", "--without", "quiz:unit"], "leaves no exercise"),
        (["mid", "quiz", "--without", "quiz"], "--without takes"),
        (["mid", "quiz:why"], "at least one exercise"),
        (["mid", "nothing"], "no assignment"),
    ],
)
def test_a_wrong_request_is_explained_and_leaves_nothing(chalkgrad, arguments, message):
    assert message in chalkgrad("compose", *arguments, status=2)
    assert not list(Path().glob("*/mid"))


def test_only_the_notebooks_own_name_is_renamed():
    source = "def f(x, g=f):\n    'Calls `f`.'\n    return [f for f in x], np.f, h(f=f(x))  # f\n\n\ndef h(f): return f"
    renamed = "def f_2(x, g=f_2):\n    'Calls `f_2`.'\n    return [f for f in x], np.f, h(f=f_2(x))  # f\n\n\ndef h(f): return f"
    assert in_notebook(source, {"f": "f_2"}) == renamed
