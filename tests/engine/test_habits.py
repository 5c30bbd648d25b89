"""Code that works in a student's notebook works here, and nothing else earns marks."""

import json
import platform

import numpy as np
import pytest
from support import FULL, as_bytes, code, exercise, reasons, sampler, scores, with_cells, worked

import chalkgrad as engine

ODDS = "np.log(p / (1 - p))"
HELPER = f"import numpy as np\ndef helper(p): return {ODDS}".encode()
STRICT = """
def sigmoid(a):
    try:
        return np.exp(a) / (1 + np.exp(a))
    except (FloatingPointError, RuntimeWarning):
        with np.errstate(all="ignore"):
            return 1 / (1 + np.exp(-a))
"""


@pytest.mark.parametrize(
    "answer",
    [
        f"from numpy import max, sum\ndef log_odds(p): return sum([{ODDS}], axis=0) + 0 * max(p, axis=None)",
        "from math import log\nfrom numpy import log\ndef log_odds(p): return log(p / (1 - p))",
        f"from tqdm.auto import tqdm\ndef log_odds(p):\n    for q in tqdm([p], desc='x'): return {ODDS}",
        f"def log_odds(p):\n    import tqdm\n    with tqdm.tqdm(total=1) as bar:\n        bar.update(1)\n"
        f"    for _ in (bar := tqdm.trange(1)):\n        bar.set_postfix(loss=1)\n        return {ODDS}",
        "from IPython.display import Markdown, clear_output\nimport seaborn as sns\ndef log_odds(p):\n"
        f"    clear_output(wait=True); display(Markdown('x'), clear=True); sns.set_theme(); plt.figure()\n    return {ODDS}",
        f"def log_odds(p): return np.minimum(np.Inf, np.float_(1) * np.product([1]) * {ODDS}).astype(np.float)",
        f"from numpy import *\ndef log_odds(p): return maximum(NINF, asfarray({ODDS}))",
        f"def log_odds(p):\n    result = %time {ODDS}\n    return result",
        f"import pickle\nclass Own: pass\ndef log_odds(p): return pickle.loads(pickle.dumps(Own())) and {ODDS}",
    ],
)
def test_a_right_answer_with_a_habit_gets_full_marks(mark, answer):
    assert scores(mark(worked(log_odds=answer))) == FULL


@pytest.mark.parametrize("strict", ["np.seterr(over='raise')", "import warnings; warnings.simplefilter('error')"])
@pytest.mark.parametrize("answer", [STRICT, "def sigmoid(a): return 1 / (1 + np.exp(-a))"])
def test_warnings_that_raise_help_a_fallback_and_harm_nobody(mark, strict, answer):
    assert scores(mark(with_cells(worked(sigmoid=answer), code(strict), after="setup"))) == FULL


def test_a_name_that_a_later_cell_reuses_costs_nothing(mark):
    answer = f"history, steps = [], 2\ndef log_odds(p):\n    history.append(1)\n    return {ODDS} * steps / 2"
    later = code("history = np.array(history)\nfor steps in [10, 3, 1]: pass\ndef sigmoid(a): return a")
    marks = mark(with_cells(worked(log_odds=answer), later))
    assert scores(marks) == FULL
    assert "the better of cell" in marks.repairs[0]


def test_a_helper_below_the_check_counts_and_the_student_is_told(mark):
    marks = mark(with_cells(worked(log_odds="def log_odds(p): return helper(p)"), code(HELPER.decode())))
    assert scores(marks) == FULL
    assert "Restart and Run All" in exercise(marks, "log_odds").note


@pytest.mark.parametrize(
    ("notebook", "module", "line"),
    [
        ("hw.ipynb", "mine.py", "%run mine.py"),
        ("hw.ipynb", "mine.py", "%run -i ./mine"),
        ("hw.ipynb", "old/my file.py", "%run 'C:\\Users\\me\\my file.py'"),
        ("hw.ipynb", "lib/mine.py", "from lib.mine import helper"),
        ("hw.ipynb", "lib/mine.py", "import sys; sys.path.append('/content/drive/lib')\nfrom mine import *"),
        ("work/hw.ipynb", "work/mine.py", "from mine import helper"),
        ("work/hw.ipynb", "mine.py", "import sys; sys.path.insert(0, '..')\nfrom mine import helper"),
        ("hw.ipynb", "a/tools/__init__.py", "from tools import helper"),
    ],
)
def test_the_students_own_files_are_found_wherever_they_lie(mark, notebook, module, line):
    answer = worked(log_odds=f"{line}\ndef log_odds(p): return helper(p) + 0 * len(open('biopsies.csv').read())")
    assert scores(mark(None, files={notebook: as_bytes(answer), module: HELPER})) == FULL


def test_mark_finds_the_files_beside_a_lone_notebook(course, chalkgrad, tmp_path):
    (tmp_path / "work/lib").mkdir(parents=True)
    (tmp_path / "work/lib/mine.py").write_text("import json\nONE = json.load(open('one.json'))")
    (tmp_path / "work/one.json").write_text("1")
    (tmp_path / "work/shared.ipynb").write_bytes(as_bytes({"cells": [code(HELPER.decode())]}))
    answer = "from lib.mine import ONE\n%run shared.ipynb\ndef log_odds(p): return ONE * helper(p)"
    (tmp_path / "work/hw.ipynb").write_bytes(as_bytes(worked(log_odds=answer)))
    marks = json.loads(chalkgrad("mark", tmp_path / "work/hw.ipynb", "--json"))
    assert marks["earned"] == 18
    assert marks["versions"] == {
        "python": platform.python_version(),
        "numpy": np.__version__,
        "chalkgrad": engine.__version__,
    }


BY_DIFFERENCES = """
def logistic_gradient(w, b, X, y, lam=0.0):
    loss = lambda v: logistic_nll(v[:-1], v[-1], X, y, lam)
    v = np.append(w, b).astype(float)
    slopes = np.array([(loss(v + step) - loss(v - step)) / 2e-5 for step in 1e-5 * np.eye(len(v))])
    return slopes[:-1], slopes[-1]
"""
BY_BISECTION = """
def log_odds(p):
    low, high = np.full(np.shape(p), -99.0), np.full(np.shape(p), 99.0)
    for _ in range(50):
        middle = (low + high) / 2
        below = np.where(p < 0.5, sigmoid(middle) < p, sigmoid(-middle) > 1 - p)
        low, high = np.where(below, middle, low), np.where(below, high, middle)
    return low
"""


@pytest.mark.parametrize("blank", [None, "def {}(*args, **kwargs): return 0.5", "def {}(a, *_, **__): return a"])
def test_the_reference_does_not_do_the_work_of_a_search(mark, blank):
    searches = {"log_odds": BY_BISECTION, "logistic_gradient": BY_DIFFERENCES, "fit_logistic": None}
    honest = scores(mark(worked(**searches)))
    assert honest["log_odds"] == 1 and honest["logistic_gradient"] >= 3
    blanks = {name: blank and blank.format(name) for name in ("sigmoid", "logistic_nll")}
    assert scores(mark(worked(**searches, **blanks))) == dict.fromkeys(FULL, 0) | {"logistic_hessian": 3}


def test_an_honest_answer_on_a_blank_keeps_its_marks_but_a_circle_earns_nothing(mark):
    loss = "def logistic_nll(w, b, X, y, lam=0.0):\n    a = X @ w + b\n"
    loss += "    return -np.mean(np.log(sigmoid(np.where(y, a, -a)))) + lam / 2 * w @ w"
    assert scores(mark(worked(sigmoid=None, logistic_nll=loss))) == FULL | {"sigmoid": 0, "logistic_nll": 3}
    circle = "def sigmoid(a): return np.exp(-logistic_nll(np.ones(1), 0, np.array([[a]]), np.ones(1)))"
    assert scores(mark(worked(sigmoid=circle, logistic_nll=loss))) == FULL | {"sigmoid": 0, "logistic_nll": 0}


@pytest.mark.parametrize("result", ["np.random.default_rng(0)", "(x for x in [p])", "{frozenset([1]): 2}"])
def test_an_odd_result_is_not_taken_for_tampering(mark, result):
    said = reasons(mark(worked(log_odds=f"def log_odds(p): return {result}")), "log_odds")
    assert "connection" not in said and ("enerator" in said or "dict" in said)


def test_a_notebook_of_endless_loops_still_gets_its_other_marks(mark):
    loops = {name: f"def {name}(*args, **kwargs):\n    for _ in range(10**12): pass" for name in list(FULL)[:-2]}
    hessian = sampler().references["logistic_hessian"].replace("sigmoid(X @ w + b)", "1 / (1 + np.exp(-X @ w - b))")
    marks = mark(
        worked(**loops, logistic_hessian=hessian, fit_logistic=None), time_limit=600.0, submission_time_limit=5.0
    )
    assert scores(marks) == dict.fromkeys(FULL, 0) | {"logistic_hessian": 3}
    assert "time limit of 5 s" in marks.attention[0]


@pytest.mark.parametrize(
    ("imports", "one"),
    [
        ("from tqdm.contrib import tmap", "sum(tmap(abs, [-1], desc='a'))"),
        ("from tqdm.contrib.concurrent import thread_map", "thread_map(pow, [1], [2], max_workers=2)[0]"),
        ("from tqdm.contrib.itertools import product", "sum(a * b for a, b in product([0, 1], [1], desc='a'))"),
    ],
)
def test_a_progress_bar_that_maps_or_pairs_its_items_still_does(mark, imports, one):
    answer = f"{imports}\ndef log_odds(p): return np.log(p / (1 - p)) * {one}"
    assert scores(mark(worked(log_odds=answer))) == FULL
