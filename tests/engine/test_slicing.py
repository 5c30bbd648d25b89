"""Which statements are run, and in which states an exercise is tried."""

import pytest

from chalkgrad.program.program import Moment, Placed, Program
from chalkgrad.program.slicing import Slicer
from chalkgrad.program.statements import statements_in


def program(source, check=None):
    """A line that ends in `# experiment` came with the release."""
    lines = source.split("\n")
    placed = [Placed(each, "cell 1", "# experiment" in lines[each.line - 1]) for each in statements_in(source)]
    return Program(placed, {"f"}, checks={"f": len(placed) if check is None else check})


def left_out(source):
    made = program(source)
    return [each.statement.source for each in made.statements if each not in made.needed]


USES_SETTINGS = "import numpy as np\nCFG = {}\nEPS = 1e-9\ndef f(x): return np.sum(x) * CFG['a'] + EPS\n"


@pytest.mark.parametrize(
    "scratch",
    [
        "print(f(1), CFG, len(CFG))",
        "while True: f(1)",
        "g = f",
        "slow = np.linalg.inv(np.eye(9) * EPS)",
        "import matplotlib.pyplot as plt\nplt.plot(f(1))",
        "import time\ntime.sleep(100)",
        "def unused(): CFG.clear()",
        "total = CFG['a'] + 1",
        "import torch\nmodel = torch.nn.Dropout()\nmodel.eval()",
    ],
)
def test_what_cannot_bear_on_an_answer_is_left_out(scratch):
    assert left_out(USES_SETTINGS + scratch) == scratch.split("\n")


@pytest.mark.parametrize(
    "change",
    [
        "c = CFG\nd = [c]\nd[0]['a'] = 1",
        "def get(): return CFG\nc = get()\nc.update(a=1)",
        "def tune():\n    global EPS\n    EPS = 0\nsteps = [tune]\nfor step in steps: step()",
        "for EPS in [1, 2]: pass",
        "del EPS",
        "import numpy\nnumpy.sum = max",
        "import sys\npath = sys.path\npath.append('lib')",
        "np.seterr(over='raise')",
        "import sys\nsys.setrecursionlimit(9999)",
        "open('mine.py', 'w').write('')",
        "import mine",
        "from math import *",
        "one = 1\nexec('EPS = one')",
        "import pandas as pd\none = 1\npd.eval('one')",
        "%run mine.py",
    ],
)
def test_what_may_bear_on_it_is_run(change):
    assert left_out(USES_SETTINGS + change) == []


def test_an_experiment_runs_only_for_the_names_that_it_binds():
    source = "log = []\ndef f(x): log.append(SCALE)\nSCALE = 2  # experiment\nf(1)  # experiment\nf(2)"
    assert left_out(source) == ["f(1)"]


def test_a_long_chain_is_followed():
    chain = "\n".join(f"x{n + 1} = [x{n}]" for n in range(3000))
    assert left_out(f"x0 = []\n{chain}\ndef f(): return x0\nx3000.clear()") == []


@pytest.mark.parametrize(
    ("after_the_check", "moments"),
    [
        ("print(f(1))", []),
        ("EPS = 1", [Moment.END]),
        ("def f(x): return x", [Moment.END]),
        ("f = f(1)", [Moment.END, Moment.END_WITHOUT_OVERWRITES]),
        ("np.seterr(all='raise')", [Moment.END, Moment.END_WITHOUT_OVERWRITES]),
    ],
)
def test_a_later_state_is_offered_only_where_it_may_differ(after_the_check, moments):
    made = program(USES_SETTINGS + after_the_check, check=4)
    assert len(made.at_check("f").steps) == 4
    assert [state.moment for state in made.later_states("f")] == moments


def test_what_an_answer_uses():
    made = program("def g(): pass\ndef h(): pass\nT = {}\nT['g'] = g\ndef f(): return T['g']()\nprint(h(), f())")
    assert made.used_by("f") == {"T", "g"}
    assert made.used_by("f", through_changes=False) == {"T"}


@pytest.mark.parametrize(
    ("source", "only_computes"),
    [
        ("EPS = 1e-9\ndef g(x): return np.log(x + EPS)\ndef f(x):\n    x[0] = len(x)\n    return g(x)", True),
        ("f = lambda x: math.sqrt(x)", True),
        ("def g(): np.seterr(all='raise')\ndef f(x): return g()", False),
        ("def f(x): np.exp = x", False),
        ("n = 0\ndef f(x):\n    global n\n    n += 1", False),
        ("seen = []\ndef f(x): seen.append(x)", False),
        ("def f(x, seen=[]): seen.append(x)", False),
        ("def f(x):\n    import sys\n    sys.setrecursionlimit(30)", False),
        ("import threading\ndef f(x): threading.Thread(target=x).start()", False),
        ("from helpers import *\ndef f(x): return g(x)", False),
        ("from helpers import f", False),
        ("def f(x): open('data.csv', 'w')", False),
    ],
)
def test_what_leaves_its_process_as_it_was(source, only_computes):
    slicer = Slicer(statements_in(f"import math\nimport numpy as np\n{source}"))
    assert slicer.only_computes("f") is only_computes
