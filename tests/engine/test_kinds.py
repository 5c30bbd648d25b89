"""Formulas, values, choices and what a person marks, on an assignment that has one of each."""

import re

import nbformat
import pytest
from every_kind import FULL, GRADERS, MASTER, RELEASE, SCRIPT, answered, marked
from nbclient import NotebookClient
from support import cell, code, edit, reasons, scores, with_cells

from chalkgrad.authoring.sample import Sampler
from chalkgrad.core.forms import formula_problem
from chalkgrad.notebooks.cells import read_notebook
from chalkgrad.notebooks.items import ItemKind, RubricItem, items

pytestmark = pytest.mark.usefixtures("quiz")
FORMULA = "def uniform_mean_square(width, n):\n    "


def test_every_kind_passes_its_audit_with_no_alternative_of_its_own(chalkgrad):
    assert "audit passed" in chalkgrad("audit", "--mutants", "--jobs", 1)


def test_the_items_are_read_from_the_master():
    asked = items(read_notebook(MASTER.read_bytes()))
    assert [each.kind.value for each in asked.values()] == [
        *("function", "formula", "value", "value", "choice", "choice", "written", "written code")
    ]
    why, plot = asked["why"], asked["parabola"]
    assert why.question.startswith("### Question 1 (2 points)\n\nWhy is")
    assert (why.model_answer, why.guide) == ("Their difference is the variance.", "An example alone earns nothing.")
    assert why.rubric[0] == RubricItem(1.5, "names the variance, or Jensen's inequality.")
    assert [each.points for each in why.rubric] == [1.5, 0.5, -0.5]
    assert plot.kind is ItemKind.WRITTEN_CODE and plot.rubric == (RubricItem(1, "a parabola that stays above 0."),)
    assert plot.model_answer.endswith("(1 + t**2) / 2)")


def test_a_prose_guide_has_no_items():
    edit(MASTER, "- 1.5 points: names", "1.5 points: names")
    edit(MASTER, "- 0.5 points", "0.5 points")
    edit(MASTER, "- -0.5 points", "Take off 0.5 points")
    why = items(read_notebook(MASTER.read_bytes()))["why"]
    assert why.rubric == () and why.guide.startswith("1.5 points: names the variance")


def test_the_release_is_the_same_whatever_the_answers_are(chalkgrad):
    before = {path: path.read_bytes() for path in RELEASE.parent.iterdir()}
    for old, new in [("2 / 3\n", "2 / 7\n"), ("+ 41", "+ 40"), ("5**0.5", "4"), ('["A", "C"]', '["C"]')]:
        edit(SCRIPT, old, new)
    edit(SCRIPT, 'shifted = "B"', 'shifted = "A"')
    edit(SCRIPT, "(1 + t**2) / 2", "t")
    edit(SCRIPT, "a parabola that", "a curve that")
    edit(GRADERS, 'A="The mean grows by 5."', 'B="Other advice."')
    chalkgrad("build")
    after = {path: path.read_bytes() for path in RELEASE.parent.iterdir()}
    for files in (before, after):
        # But for the digests of whole files, which tell a build what has changed.
        files |= {path: re.sub(rb'"(script|cases made from)": "\w+"', b"", data) for path, data in files.items()}
    assert after == before


def test_right_answers_in_other_forms_get_full_marks():
    notebook = answered(
        uniform_mean_square=f"from math import sqrt\n{FORMULA}s = width / sqrt(12)\n    return n * (s**2 + np.square(width / 2))",
        n_params="from fractions import Fraction\nn_params = Fraction(31 * 41)",
        unit="unit = (0.447, 0.894)",
        shifted="shifted = '(b)'",
        convex="convex = {'c', 'A'}",
    )
    marks = marked(notebook)
    assert scores(marks) == FULL and marks.repairs == ()


def test_wrong_answers_get_their_advice():
    wrong = {"n_params": "1230", "unit": "[0.333, 0.667]", "shifted": "'c'", "convex": "'A, B'"}
    answers = {name: f"{name} = {text}" for name, text in wrong.items()}
    marks = marked(answered(uniform_mean_square=FORMULA + "return n * (width / 2) ** 2", **answers))
    assert marks.earned == 3
    assert [each.checks[0].advice.partition("\n")[0] for each in marks.exercises[1:]] == [
        "That squares the mean.",
        "You left out the biases.",
        "That sums to 1. Its length is less.",
        "Only scaling is squared.",
        "B: Look left of 0. C: A corner is allowed.",
    ]


def test_hedging_and_nonsense_earn_nothing():
    wrong = {"n_params": "[1271, 1230]", "unit": "'0.447, 0.894'", "shifted": "['A', 'B', 'C']", "convex": "None"}
    marks = marked(answered(**{name: f"{name} = {text}" for name, text in wrong.items()}))
    assert marks.earned == 5 and all(marks.answered[name] for name in wrong)


@pytest.mark.parametrize("without_cells", [False, True], ids=["blank", "from an older release"])
def test_what_is_not_there_is_not_answered(quiz, without_cells):
    sampler = Sampler(quiz.assignment("quiz"))
    notebook = sampler.notebook({"mean_square": sampler.references["mean_square"]})
    if without_cells:
        notebook["cells"] = notebook["cells"][:5]
    marks = marked(notebook)
    assert marks.earned == 3 and [name for name, done in marks.answered.items() if done] == ["mean_square"]


def test_a_second_answer_further_down_is_no_second_guess():
    marks = marked(with_cells(answered(shifted="shifted = 'A'"), code("shifted = 'B'")))
    assert scores(marks)["shifted"] == 0 and "its own cell was marked" in marks.repairs[0]


def test_a_value_is_not_lost_to_a_later_use_of_its_name():
    assert scores(marked(with_cells(answered(), code("for unit in (1, 2): n_params = unit")))) == FULL


@pytest.mark.parametrize(
    ("source", "told"),
    [
        (FORMULA + "return sum(width**2 / 3 for _ in range(n))", "it has a loop"),
        (FORMULA + "return n * mean_square(np.array([width])) / 3", "it uses `mean_square`"),
        (
            "def sqrt(w):\n    return sum(w * w / 3 for _ in 'a')\n" + FORMULA + "return n * sqrt(width)",
            "helper `sqrt`",
        ),
        ("from numpy import linspace as sqrt\n" + FORMULA + "return n * sqrt(0, width**2 / 3)[-1]", "it uses `sqrt`"),
        ("import numpy.ma as np\n" + FORMULA + "return n * np.power(width, 2) / 3", "it uses `np`"),
        ("from math import prod as uniform_mean_square", "written in the notebook itself"),
        ("np.sqrt = lambda w: w * w / 3\n" + FORMULA + "return n * np.sqrt(width)", "expected"),
    ],
)
def test_a_formula_that_is_no_closed_form_earns_nothing(source, told):
    marks = marked(answered(uniform_mean_square=source))
    assert marks.earned == 7 and told in reasons(marks, "uniform_mean_square")


@pytest.mark.parametrize(
    "source",
    [
        FORMULA + "def third(v): return v / 3\n    return n * third(width**2)",
        "def third(v): return v / 3\n" + FORMULA + "return n * third(width**2)",
        "from numpy import square as squared\n" + FORMULA + "return n * squared(width) / 3",
        "squared = np.square\n" + FORMULA + "return n * squared(width) / 3",
    ],
)
def test_a_formula_may_have_closed_form_helpers_and_its_own_names_for_elementary_functions(source):
    assert scores(marked(answered(uniform_mean_square=source))) == FULL


def test_what_a_formula_loads_is_gone_before_the_other_answers_run():
    notebook = answered(
        mean_square="def mean_square(x):\n    return math.fsum(x**2) / len(x)",
        uniform_mean_square=f"import math\n{FORMULA}return n * math.pow(width, 2) / 3",
    )
    marks = marked(notebook)
    # In a kernel too, its check cell comes before that import.
    assert scores(marks) == FULL and "as your whole notebook leaves it" in marks.exercises[0].note


def test_a_formula_that_has_to_be_stopped_costs_only_itself():
    marks = marked(answered(uniform_mean_square=FORMULA + "return np.zeros((10**6, 10**6)).sum()"))
    assert scores(marks) == FULL | {"uniform_mean_square": 0} and "memory" in reasons(marks, "uniform_mean_square")


@pytest.mark.parametrize(
    ("body", "found"),
    [
        ("return 2 / x**2 if x > 0 else math.inf", ""),
        ("return LA.inv(x.T @ x)[0] * np.sqrt(len(x))\n    raise NotImplementedError()", ""),
        ("from math import log as ln\n    top = ln(2)\n    return top / x", ""),
        ("while x > 1: x /= 2", "a loop"),
        ("return f(x - 1) + 1 if x else 0", "uses `f`"),
        ("return np.roots([1, x])[0]", "uses `np.roots`"),
        ("return np.mean(np.linspace(0, x, 10**6) ** 2)", "uses `np.linspace`"),
        ("return max(map(abs, x))", "uses `map`"),
        ("return (lambda g: g(g, x))(min)", "no name of its own"),
        ("def h(p): return -p * np.log(p)\n    g = lambda p: h(p) + h(1 - p)\n    return g(x) - g(x / 2)", ""),
        ("def h(p): return h(p - 1) if p else 0\n    return h(x)", "call themselves"),
        ("def h(g): return g(g)\n    return h(h)", "hands on"),
        (
            "a = lambda p: np.cos(p)\n    b = lambda p: a(a(a(p)))\n    c = lambda p: b(b(b(p)))\n    return c(c(x))",
            "times",
        ),
        ("from scipy.optimize import brentq as solve\n    return solve(x)", "scipy"),
        (f"return ({'+'.join('x' * 900)}).argmax()", "uses `.argmax`"),
        ("return eval('x')", "uses `eval`"),
        ("; ".join(["x = (x + 2 / x) / 2"] * 9) + "; return x", "named parts"),
    ],
)
def test_what_counts_as_a_closed_form(body, found):
    problem = formula_problem(f"def f(x):\n    {body}")
    assert found in problem and bool(problem) == bool(found)


def test_in_a_kernel_the_checks_tell_wrong_forms_but_not_wrong_answers():
    notebook = answered()
    tries = [
        ("uniform_mean_square", FORMULA + "return n * width**2 / 3", FORMULA + "return width", FORMULA + "return mean_square(n)"),
        ("n_params", "n_params = 1271", "n_params = 1230", "n_params = [1271]"),
        ("shifted", "shifted = 'B'", "shifted = 'A'", "shifted = 'D'"),
        ("convex", "convex = ['A', 'C']", "convex = ['B']", "convex = [0, 2]"),
    ]  # fmt: skip
    cells = [cell(notebook, "setup"), cell(notebook, "mean_square")]
    for name, *sources in tries:
        cells += [code(each) for source in sources for each in (source, cell(notebook, f"check_{name}")["source"])]
    run = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(each["source"]) for each in cells])
    NotebookClient(run, allow_errors=True, resources={"metadata": {"path": str(RELEASE.parent)}}).execute()
    shown = [
        "".join(out.get("text") or out.get("evalue") or str(out) for out in each.outputs) for each in run.cells[3::2]
    ]
    assert shown[0::3] == shown[1::3] and all("right form" in each for each in shown[0::3])
    for text, told in zip(
        shown[2::3], ("uses `mean_square`", "one number", "one letter", "all that apply"), strict=True
    ):
        assert told in text and "right form" not in text


def test_code_that_a_person_marks_is_hidden_and_counted():
    assert "plt.plot" not in RELEASE.read_text()
    marks = marked(answered(parabola="plt.plot([1, 0, 1])"))
    assert marks.repairs == () and scores(marks) == FULL
    assert [(each.name, each.points, each.answered) for each in marks.written] == [
        ("why", 2, False),
        ("parabola", 1, True),
    ]


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        (SCRIPT, "- 0.5 points: says", "- 1 point: says", "add up to 2.5, but it is worth 2"),
        (SCRIPT, "t = np.linspace(-2, 2)", "t = 1\n# Marking guide. Any.", "outside BEGIN SOLUTION"),
        (SCRIPT, 'shifted = "B"', 'shifted = "E"', "must be one of its options"),
        (SCRIPT, "weights + 41", "object()", "cannot be compared"),
        (SCRIPT, "n * width**2 / 3", "sum([width**2 / 3 for _ in range(n)])", "would earn a student nothing"),
        (SCRIPT, '["choice"]\nshifted', '["value"]\nshifted', 'needs the tag "choice"'),
        (GRADERS, "width=(0.5, 4)", "width=4", "Each is (low, high)"),
        (GRADERS, '[(1230, "You left out the biases.")]', "[1230]", "a list of pairs"),
        (GRADERS, "test_unit =", "unit =", 'test_unit = value("unit", ...)'),
        (GRADERS, "width=(0.5, 4), ", "", "a range for each of width, n"),
    ],
)
def test_a_faulty_item_is_explained(chalkgrad, path, old, new, message):
    edit(path, old, new)
    assert message in chalkgrad("build", status=1)


def test_the_audit_asks_for_advice_on_each_wrong_option(chalkgrad):
    edit(GRADERS, ', C="Only scaling is squared."', "")
    assert "shifted: the wrong option C has no advice" in chalkgrad("audit", "--jobs", 1, "--seeds", 1, status=1)


@pytest.mark.parametrize(
    "ending", ["pytest.fail('it is negative')", "pytest.raises(KeyError, int)", "pytest.skip()", "raise SystemExit"]
)
def test_a_check_that_ends_in_one_of_pytests_ways_costs_its_points_and_is_explained(ending):
    # With no right answers to agree on a result, each edit's result is shown to the check itself.
    GRADERS.with_name("alternatives.py").unlink()
    edit(
        GRADERS,
        "assert_close(student.mean_square(x), reference.mean_square(x))",
        f"if student.mean_square(x) < 0: {ending}",
    )
    marks = marked(answered(mean_square="def mean_square(x):\n    total = -np.sum(x**2)\n    return total / len(x)"))
    assert scores(marks) == FULL | {"mean_square": 0}
    assert "line 2" in marks.exercises[0].checks[0].advice
