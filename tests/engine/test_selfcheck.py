"""The helper as students get it: the released file, run where only numpy can be imported."""

import ast
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from support import LOGISTIC, cell, fixed_course, mistake, sampler

from chalkgrad.authoring.bundle import bundled
from chalkgrad.core.compare import difference
from chalkgrad.core.record import as_json, read_record
from chalkgrad.core.values import Receiver, flatten, plain, restore


def shown(answer, name="sigmoid"):
    program = (
        "import sys; sys.modules.update(chalkgrad=None, nbgrader=None, IPython=None)\n"
        "import numpy as np\nfrom selfcheck import *\n"
        f"exec({answer!r})\n"
        f"try: exec({cell(sampler().notebook({}), f'check_{name}')['source']!r})\n"
        "except CheckFailed as error: print(*error._render_traceback_(), sep='\\n')"
    )
    done = subprocess.run(
        [sys.executable, "-B", "-c", program],
        cwd=fixed_course().assignment(LOGISTIC).release,
        capture_output=True,
        check=True,
    )
    # A warning from numpy would be a further line under the check.
    return (done.stdout + done.stderr).decode().splitlines()


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ("return 1 / (1 + np.exp(-a))", "✓ sigmoid: passes the visible check."),
        ("raise NotImplementedError()", "✗ sigmoid: not answered yet."),
        ("pass", "✗ sigmoid: expected an array of shape (3,), got None (is a `return` missing?)."),
        ("return a[:, None]", "✗ sigmoid: expected an array of shape (3,), got an array of shape (3, 1)."),
        ("return a * np.nan", "✗ sigmoid: expected 0.5 at [0], got nan."),
        ("a *= -1; return 1 / (1 + np.exp(a))", "✗ sigmoid: it changed its argument `a`; work on a copy."),
        ("return b", "✗ sigmoid: NameError: name 'b' is not defined (in `sigmoid`, line 2 of its cell)."),
    ],
)
def test_a_verdict_is_one_line_above_any_notes(body, line):
    first, *notes = shown(f"def sigmoid(a):\n    {body}")
    assert first == line and all(note.startswith("  ") for note in notes)


def test_the_file_is_python_3_9_and_needs_only_numpy():
    tree = ast.parse(bundled(), feature_version=(3, 9))
    # That one runs only in an assignment whose answers take pandas tables.
    nodes = [node for part in tree.body if getattr(part, "name", "") != "pandas_table" for node in ast.walk(part)]
    imported = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    imported |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    assert {name.partition(".")[0] for name in imported} - sys.stdlib_module_names == {"numpy"}
    assert [node.lineno for node in nodes if isinstance(node, ast.keyword) and node.arg == "strict"] == []


def test_a_further_case_keeps_every_digit_and_type(tmp_path):
    rng = np.random.default_rng(3)
    arrays = [
        rng.normal(size=(2, 3)),
        np.array([np.nan, -np.inf]),
        np.arange(3),
        np.zeros((0, 2)),
        np.array([1j, True]),
    ]
    (tmp_path / "record").write_text(as_json({"case": flatten([*arrays, rng, {1: (2**70, None, "a")}])}))
    *again, generator, rest = restore(read_record(tmp_path / "record")["case"], receiver=Receiver.ANSWER)
    for before, after in zip(arrays, again, strict=True):
        np.testing.assert_array_equal(after, before, strict=True)
    assert generator.random() == rng.random() and rest == {1: (2**70, None, "a")}


def test_a_catalogued_mistake_gets_its_advice_offline():
    assert shown("def log_odds(p): return np.log(1 / p - 1)", "log_odds")[1:] == [
        f"  {mistake('odds_inverted').advice}"
    ]


@pytest.mark.parametrize(
    ("got", "expected"),
    [
        (np.ones((3, 1)), np.ones(3)),
        (np.nan, np.nan),
        (1e300, np.inf),
        (np.inf, -np.inf),
        ([1], 1),
        ("1", 1),
        ((1,), (1, 2)),
        (0, None),
        ([1, 3], {1, 2}),
        ([1, 1], {1, 2}),
        ({1, 2}, [1, 2]),
        (None, set()),
        (2**70 + 1, 2**70),
        ([2**63, -1], [2**63 + 1, -1]),
        (np.int64(2**53 + 1), 2**53),
        pytest.param(10**400, np.inf, id="beyond floats"),
        pytest.param(10**5000, 10**5000 + 1, id="beyond printing"),
    ],
)
def test_what_differs(got, expected):
    assert difference(got, expected)


@pytest.mark.parametrize(
    ("got", "expected"),
    [
        ([[1, 2], 3], (np.array([1.0, 2.0]), 3.0)),
        (np.array([1, 2]), (1, 2)),
        (np.array(2.0), 2),
        (-np.inf, -np.inf),
        (1 + 0j, 1),
        ({2, 1}, {1, 2}),
        ([[3, 4], (1, 2)], frozenset({(1, 2), (3, 4)})),
        ({0.1 + 0.2}, {0.3}),
        (float(3**50), 3**50),
        (Fraction(1, 2), 0.5),
        pytest.param([10**400, 1], [10**400, 1], id="beyond floats"),
    ],
)
def test_what_does_not(got, expected):
    assert difference(plain(got), expected) is None


def test_integers_take_a_tolerance_that_is_asked_for():
    assert difference(1001, 1000, rtol=0.01) is difference(10**400 + 1, 10**400, atol=2) is None
    assert difference(2**70 + 1, 2**70).text == f"expected {2**70}, got {2**70 + 1}"
