"""A call that passes in the notebook passes in the marker, and the reverse."""

import contextlib
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, as_bytes

from chalkgrad.authoring.build import pending_changes
from chalkgrad.authoring.changes import apply
from chalkgrad.authoring.sample import Sampler
from chalkgrad.authoring.visible import visible_check
from chalkgrad.catalogue.variants import Variant
from chalkgrad.course import Course
from chalkgrad.marking.marker import Marker
from chalkgrad.notebooks.submission import Submission

# For each exercise: its right result, and the argument of the one call that both sides make.
EXERCISES = {
    "floats": ("x * 3", "np.array([0.25, 0.0, 1.7])"),
    "tiny": ("x * 1e-20", "np.array([0.25, 1.7])"),
    "short": ("x * 3", "np.array([0.25, 1.7], np.float32)"),
    "count": ("int(x.sum()) * 10**7", "np.array([2, 5])"),
    "pair": ("(x.sum(), x[::-1] + 0)", "np.array([0.25, 1.7])"),
    "listed": ("[each / 3 for each in x]", "[0.25, 1.7]"),
}
BEFORE = ["pass", "x[0] += 1e-15", "x[0] += 0", "x[:] = x[::-1]", "np.kron(x, x)", "import scipy.special", "print(x)"]
CHANGES = [
    *("r", "r", "None", "each(r, lambda v: -v)", "each(r, lambda v: 0 * v)", "each(r, lambda v: v - 1.0)"),
    *(f"each(r, lambda v: v * (1 + {error}))" for error in (1e-9, 9e-7, 2e-6, 5e-5, 1e-3)),
    *("each(r, lambda v: v + 1e-10)", "each(r, np.float32)", "each(r, np.float16)", "each(r, lambda v: v + 0j)"),
]
WRAPS = [
    *("r", "r", "each(r, ArrayLike)", "each(r, lambda v: np.asarray(v).tolist())", "list(r)", "tuple(r)", "iter(r)"),
    *("collections.deque(r)", "np.asarray(r, object)", "[r]", "str(r)", "Equal()", "dict(enumerate(r))"),
    *("each(r, fractions.Fraction)", "each(r, np.ma.array)", "each(r, np.longdouble)"),
]
HELPERS = """
import collections, fractions
def each(r, change): return tuple(map(change, r)) if isinstance(r, tuple) else change(np.asarray(r)[()])
class ArrayLike:
    def __init__(self, value): self.value = value
    def __array__(self, dtype=None, copy=None): return np.asarray(self.value, dtype)
class Equal:
    def __eq__(self, other): return True
"""


@pytest.fixture(scope="module")
def marker(tmp_path_factory):
    root = tmp_path_factory.mktemp("both")
    shutil.copy(ROOT / "nbgrader_config.py", root)
    script = '# %% tags=["setup"]\nimport numpy as np\nfrom selfcheck import check, expect\n'
    graders = "import numpy as np, pytest\nfrom chalkgrad.checks import assert_close\n"
    graders += f"RULED_OUT = {dict.fromkeys(EXERCISES, ['numpy.kron'])}\n"
    for name, (result, argument) in EXERCISES.items():
        right = f"(lambda x: {result})({argument})"
        script += f"\n# %% [markdown]\n# ### Exercise: `{name}`\n\n# %%\ndef {name}(x):\n    # BEGIN SOLUTION\n"
        script += f'    return {result}\n    # END SOLUTION\n\n# %%\nwith check("{name}"):\n'
        script += f"    expect({name}({argument}), {right})\n"
        graders += f'@pytest.mark.exercise("{name}", points=1)\ndef test_{name}(student):\n    "Is right."\n'
        graders += f"    assert_close(student.{name}({argument}), {right})\n"
    for path, content in {"solutions/both/both.py": script, "autograder/both/test_both.py": graders}.items():
        (root / path).parent.mkdir(parents=True)
        (root / path).write_text(content)
    course = Course(root)
    apply(pending_changes(course, course.assignment("both")))
    with contextlib.closing(Marker(course.assignment("both"), course.settings)) as started:
        yield started


def test_both_give_the_same_verdict(marker):
    sampler, verdicts = Sampler(marker.assignment), []
    mostly_nothing = st.sampled_from(["pass"] * len(BEFORE) + BEFORE)

    @settings(max_examples=250)
    @given(st.sampled_from(list(EXERCISES)), mostly_nothing, st.sampled_from(CHANGES), st.sampled_from(WRAPS))
    def agree(name, before, change, wrap):
        source = (
            f"{HELPERS}def {name}(x):\n    r = {EXERCISES[name][0]}\n    {before}\n    r = {change}\n    return {wrap}"
        )
        in_the_notebook = not visible_check(marker.scheme, name, Variant(name, "tried", source)).problem
        submission = Submission("s", {"both.ipynb": as_bytes(sampler.notebook({name: source}))})
        assert (marker.mark(submission, explains=False).marks.earned == 1) == in_the_notebook
        verdicts.append(in_the_notebook)

    agree()
    assert 25 < sum(verdicts) < 225
