"""Which of a hidden check's calls `build` records, tried on answers that its catalogue does not hold."""

import json
import shutil
import textwrap

import pytest
from support import ROOT

from chalkgrad.authoring.build import pending_changes
from chalkgrad.authoring.changes import apply
from chalkgrad.authoring.visible import visible_check
from chalkgrad.catalogue.variants import Variant
from chalkgrad.course import Course
from chalkgrad.marking.scheme import MarkScheme

# For each exercise: its arguments, its reference, and the body of its visible check.
EXERCISES = {
    "unit": ("v", "return v / np.linalg.norm(v), np.linalg.norm(v)", "expect(unit(np.array([3.0, 4]))[1], 5)"),
    "remember": ("x", "return x + 1", "remember(np.ones(2))"),
    "recall": ("cache", "return cache - 1", "expect(recall(remember(np.ones(2))), [1, 1])"),
    "is_sorted": ("x", "return bool((np.diff(x) >= 0).all())", "expect(is_sorted(np.array([2, 1])), False)"),
    "slope": ("x, h", "return (np.exp(x + h) - np.exp(x)) / h", "expect(slope(0, 1), np.e - 1)"),
    "crossed": ("a", "return np.outer(a, a).ravel()", "expect(crossed(np.array([1, 2])), np.kron([1, 2], [1, 2]))"),
}
GRADERS = '''
import numpy as np
import pytest
from chalkgrad.checks import as_array, assert_close

RULED_OUT = {"crossed": ["numpy.kron"]}

@pytest.mark.exercise("unit", points=1)
def test_unit(student, rng):
    """Gives a unit vector along v, of either sign, and its length."""
    v = rng.normal(size=3)
    u, length = student.unit(v)
    assert_close(length, np.linalg.norm(v))
    assert_close(u, np.sign(as_array(u, (3,)) @ v) * v / np.linalg.norm(v))

@pytest.mark.exercise("remember", points=1)
def test_remember(student, rng):
    """Gives the same cache each time."""
    x = rng.normal(size=2)
    assert_close(student.remember(x), student.remember(x))

@pytest.mark.exercise("recall", points=1)
def test_recall(student, rng):
    """Reads a cache of your own form."""
    x = rng.normal(size=2)
    assert_close(student.recall(student.remember(x)), x)

@pytest.mark.exercise("is_sorted", points=1)
def test_ties(student):
    """Allows ties."""
    assert student.is_sorted(np.array([1, 1, 2])), "ties are in order"

@pytest.mark.exercise("slope", points=1)
def test_slope(student, reference):
    """Takes a step of any size."""
    for h in (0.25, 2.0**-40):
        assert_close(student.slope(0.3, h), reference.slope(0.3, h))

@pytest.mark.exercise("crossed", points=1)
def test_crossed(student, rng):
    """Gives every product."""
    a = rng.normal(size=7)
    assert_close(student.crossed(a), np.outer(a, a).ravel())
'''


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root = tmp_path_factory.mktemp("further")
    shutil.copy(ROOT / "nbgrader_config.py", root)
    script = '# %% tags=["setup"]\nimport numpy as np\nfrom selfcheck import check, expect\n'
    for name, (arguments, reference, example) in EXERCISES.items():
        script += textwrap.dedent(f"""
            # %% [markdown]
            # ### Exercise: `{name}`

            # %%
            def {name}({arguments}):
                # BEGIN SOLUTION
                {reference}
                # END SOLUTION

            # %%
            with check("{name}"):
                {example}
            """)
    for path, content in {"solutions/odd/odd.py": script, "autograder/odd/test_odd.py": GRADERS}.items():
        (root / path).parent.mkdir(parents=True)
        (root / path).write_text(content)
    course = Course(root)
    apply(pending_changes(course, course.assignment("odd")))
    return course, MarkScheme(course.assignment("odd"))


def problem(built, name, body):
    return visible_check(built[1], name, Variant(name, "tried", f"def {name}({EXERCISES[name][0]}): {body}")).problem


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("unit", "return -v / np.linalg.norm(v), np.linalg.norm(v)"),
        ("remember", "return [x]"),
        ("slope", "return np.exp(x) * np.expm1(h) / h"),
        ("crossed", "return [x * y for x in a for y in a]"),
    ],
)
def test_no_case_asks_for_the_references_own_choices_or_rounding(built, name, body):
    assert problem(built, name, body) == ""


def test_no_case_passes_on_what_the_reference_gave(built):
    record = json.loads((built[1].assignment.release / "selfcheck.json").read_text())
    assert record["exercises"]["recall"]["cases"] == []


@pytest.mark.parametrize(
    ("name", "body", "words"),
    [
        ("unit", "return v / 5, 5", "further case: expected"),
        ("unit", "return v[:2], np.linalg.norm(v)", "expected an array of shape (3,)"),
        ("is_sorted", "return bool((np.diff(x) > 0).all())", "expected True, got False"),
        ("slope", "return np.exp(x + h) - np.exp(x)", "further case: expected"),
        ("crossed", "a.sort(); return np.outer(a, a).ravel()", "it changed its argument `a`"),
        ("crossed", "return np.kron(a, a)", "numpy.kron"),
    ],
)
def test_an_answer_that_would_lose_marks_fails_though_the_examples_pass(built, name, body, words):
    assert words in problem(built, name, body)


def test_the_cases_stay_until_a_grader_changes(built, monkeypatch):
    course, assignment = built[0], built[1].assignment
    # Another seed stands for another processor: the cases would come out otherwise.
    monkeypatch.setattr("chalkgrad.authoring.further._SEED", "another")
    assert pending_changes(course, assignment) == {}
    (assignment.graders / "test_odd.py").write_text(GRADERS.replace("Allows ties", "Permits ties"))
    assert b"Permits ties" in pending_changes(course, assignment)[assignment.release / "selfcheck.json"]
