"""Code that runs on a student's Python or numpy gets no 0 for the difference.

The expected values are those of Python 3.13 and of numpy 1.26, with tqdm.
"""

import json
import subprocess
import sys

import pytest
from support import FULL, LOGISTIC, as_bytes, code, gradebook_scores, reasons, scores, with_cells, worked

from chalkgrad.authoring.sample import hand_in
from chalkgrad.errors import CourseError
from chalkgrad.program.f_strings import parses, with_plain_f_strings

ODDS = "np.log(p / (1 - p))"
before_3_12 = pytest.mark.skipif(sys.version_info >= (3, 12), reason="this Python reads it")
NAMES = {"d": {"n": 3, "#": 0.5}, "w": 6, "s": "é"}
F_STRINGS = {
    'f"{d["n"]}"': "3",
    'f"{{{d["n"]:>{w}}}} and {f"{s}"!a}"': "{     3} and '\\xe9'",
    "f'{'\\n'.join(['a', 'b'])}\\t'": "a\nb\t",
    'f"{d["#"]:.{d["n"]}f}" "{w}" f\'{w}\'': "0.500{w}6",
    'f"{d["n"] = }|{s=!s}|{d["n"]=:02}|{d["n"] != 3}"': 'd["n"] = 3|s=é|d["n"]=03|False',
    'f"{w +  # one more }\n 1}"': "7",
    'rf"\\d{d["n"]}\\{w}"': "\\d3\\6",
    'f"\\N{DEGREE SIGN}{ {"a": 1}["a"] }"': "°1",
    'f"""a\n"{"""b"""}"\n"""': 'a\n"b"\n',
    '(f"{d["n"]}"  # and\n  "x").upper()': "3X",
    'f"{(lambda k: d[k])("n"):{"*"}^{w}}"': "**3***",
}
WRONG_EVERYWHERE = ['f"{d["n"]"', 'f"{1 +}"', 'f"{}{d["n"]}"', 'f"{d["n"]!x}"', 'f"{d["n"]}}"', 'f"{d["n"]}" b""']
OLD_NUMPY = {
    "float(np.array([[1.5]]))": 1.5,
    "int(np.array([2.7]))": 2,
    "complex(np.ones(1)).real": 1.0,
    "math.exp(np.zeros(1))": 1.0,
    "'%.1f' % np.ones(1)": "1.0",
    "(a := np.zeros(2), a.__setitem__(0, np.ones(1)))[0]": [1.0, 0.0],
    "(a := np.zeros((1, 2)), a.itemset((0, 1), 5), a.itemset(0, 4))[0]": [[4.0, 5.0]],
    "np.array([[1, 4], [2, 9]]).ptp(axis=0)": [1, 5],
    "np.float64(2).ptp()": 0.0,
    "len(np.ones(2).tostring())": 16,
    "np.array([1], 'i2').newbyteorder()": [256],
    "np.sum(k * k for k in range(4))": 14,
    "np.array([1, 2], copy=False)": [1, 2],
    "np.reshape([1, 2], newshape=(2, 1))": [[1], [2]],
    "np.percentile([1, 2], 50, interpolation='lower')": 1,
    "np.corrcoef([0, 2], [0, 4], ddof=0).round(9)[0, 1]": 1.0,
    "np.linalg.solve(np.ones((3, 1, 1)) * 2 * np.eye(2), np.ones((3, 2)))": [[0.5, 0.5]] * 3,
    "np.cross([1, 0], [0, 2])": 2,
    "np.lib.pad([1], 1)": [0, 1, 0],
    "np.linalg.linalg.norm([3, 4])": 5.0,
    "float(np.ones(2))": "TypeError",
    "int(np.ones(0))": "TypeError",
    "np.zeros(2).__setitem__(0, np.ones(2))": "ValueError",
    "np.linalg.solve(np.eye(2), np.ones(3))": "ValueError",
    "np.array([[1], [1, 2]], copy=False)": "ValueError",
}
TRY_EACH = """
import json, math, sys
import numpy as np
def outcome(source):
    try:
        return np.asarray(eval(source)).tolist()
    except Exception as error:
        return type(error).__name__
print(json.dumps({source: outcome(source) for source in sys.argv[1:]}))
"""
BAR = f"""
from tqdm.auto import tqdm
class Bar(tqdm):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, leave=False, **kwargs)
        self.calls = 0
    def update(self, n=1):
        self.calls += 1
        super().update(n)
        super().set_postfix(calls=self.calls)
def log_odds(p):
    with Bar(total=6) as bar:
        while bar.n < bar.total:
            bar.update(2)
    Bar.write("done")
    return {ODDS} * bar.calls / sum(Bar([1, 2]))
"""


@pytest.mark.parametrize("source", F_STRINGS)
def test_a_newer_f_string_has_its_value_and_keeps_its_lines(source):
    plain = with_plain_f_strings(source)
    assert eval(plain, dict(NAMES)) == F_STRINGS[source] and plain.count("\n") == source.count("\n")


@pytest.mark.parametrize("source", WRONG_EVERYWHERE)
def test_an_f_string_that_no_python_reads_stays_an_error(source):
    assert not parses(with_plain_f_strings(source))


def test_numpy_does_what_it_did_and_refuses_what_it_refused():
    script = "from chalkgrad.sandboxed.old_numpy import restore; restore()" + TRY_EACH
    done = subprocess.run([sys.executable, "-c", script, *OLD_NUMPY], capture_output=True, check=True)
    assert json.loads(done.stdout) == OLD_NUMPY


@pytest.mark.parametrize(
    "answer",
    [
        BAR,
        f"def log_odds(p): return {ODDS} * float(np.ones(1)) * np.arange(2).ptp()",
        f'%matplotlib inline\nd = {{"n": 1}}\ndef log_odds(p): return {ODDS} * int(f"{{d["n"]}}")',
        f"type Odds = float\ndef log_odds[T: (float, list[float]) = float](p: T) -> Odds: return {ODDS}",
        f"from itertools import batched\nimport math\ndef log_odds(p): return {ODDS} * math.sumprod(*batched([1, 1], 1))",
    ],
)
def test_it_earns_its_marks(mark, answer):
    assert scores(mark(worked(log_odds=answer))) == FULL


@pytest.mark.parametrize(("line", "error"), [("float(np.ones(2))", "TypeError"), ('f"{d["n"]"', "SyntaxError")])
def test_a_true_bug_still_loses_them(mark, line, error):
    marks = mark(worked(log_odds=f"def log_odds(p):\n    {line}\n    return {ODDS}"))
    assert scores(marks) == FULL | {"log_odds": 0} and error in reasons(marks, "log_odds")


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (f"def log_odds(p): return np.cast['f8']({ODDS})", "older numpy"),
        (f"BIG = np.ones(1, np.uint8) + 300\ndef log_odds(p): return {ODDS} * BIG[0] / 301", "older numpy"),
        pytest.param(
            f"class Box[T]: one = 1\ndef log_odds(p): return Box.one * {ODDS}", "Python 3.12", marks=before_3_12
        ),
        pytest.param(f"def log_odds[T](p): return T and {ODDS}", "Python 3.12", marks=before_3_12),
        pytest.param(f"import mine\ndef log_odds(p): return mine.ONE * {ODDS}", "mine.py needs", marks=before_3_12),
    ],
)
def test_what_cannot_be_run_gets_no_mark(mark, answer, cause):
    files = {f"{LOGISTIC}.ipynb": as_bytes(worked(log_odds=answer)), "mine.py": b'ONE = int(f"{"1"}")'}
    with pytest.raises(CourseError, match=cause):
        mark(None, files=files)


def test_the_staff_are_told_and_the_others_are_marked(course, chalkgrad):
    hand_in(course, LOGISTIC, "old", worked(log_odds=f"def log_odds(p): return np.cast['f8']({ODDS})"))
    hand_in(course, LOGISTIC, "scratch", with_cells(worked(log_odds=None), code("class Box[T]: pass\nnp.who()")))
    assert "old: not marked" in chalkgrad("grade", LOGISTIC, "--jobs", 1, status=1)
    assert gradebook_scores(course) == {"scratch": 17}
