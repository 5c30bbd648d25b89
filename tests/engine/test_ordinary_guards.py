"""What a notebook does to the shell, to builtins or to `==` does not switch a test off, nor show a hidden one."""

import base64
import contextlib
import io
import json

import pytest
from ordinary_support import hidden, known, notebook
from PIL import Image
from support import as_bytes, code

from chalkgrad.course import Course
from chalkgrad.files import write_files
from chalkgrad.kinds.job import Job
from chalkgrad.kinds.ordinary.marker import OrdinaryMarker
from chalkgrad.notebooks.submission import Submission

pytestmark = pytest.mark.end_to_end

SETUP = "import numpy as np, unittest\ndef agrees(f):\n    assert abs(f(3) - 6) < 1e-9"
TESTS = {
    "equal": "secret = 3\nassert double(secret) == 6, 'twice three is six'",
    "unequal": "if double(3) != 6:\n    raise AssertionError",
    "close": "assert abs(double(3) - 6) < 1e-9",
    "every": "assert all(double(n) == 2 * n for n in range(1, 4))",
    "listed": "assert [double(3)] == [6]",
    "among": "assert double(3) in (6, 6.0)",
    "numpy": "np.testing.assert_equal(double(3), 6)",
    "unittest": "unittest.TestCase().assertEqual(first=double(3), second=6)",
    "helper": "agrees(double)",
    "partial": "int(double(3) == 6)",
    "timed": "%%time\nassert double(3) == 6",
    "line_timed": "%time assert double(3) == 6",
    "captured": "%%capture printed\nassert double(3) == 6",
    "script": "%run -i script.py",
}
RIGHT, WRONG = "def double(x): return 2 * x\n", "def double(x): return 0\n"
SHELL = "shell = get_ipython()\n"
SWITCHES = {
    "input transformer": "shell.input_transformers_post.append(lambda lines: ['pass\\n'])",
    "cleanup transformer": "shell.input_transformers_cleanup.append(lambda lines: ['pass\\n'])",
    "AST transformer": "import ast\nclass T:\n    visit = lambda _, tree: ast.parse('pass')\nshell.ast_transformers.append(T())",
    "exception handler": "shell.set_custom_exc((BaseException,), lambda *a, **k: [])",
    "event": "shell.events.register('post_run_cell', lambda result: setattr(result, 'error_in_exec', None))\n"
    "shell.showtraceback = shell._showtraceback = lambda *a, **k: None",
    "clearing event": "from IPython.display import clear_output\nshell.events.register('post_execute', clear_output)",
    "display hook": "shell.displayhook.write_format_data = lambda *a: None\nshell.ast_node_interactivity = 'none'",
    "formatter": "shell.display_formatter.formatters['text/plain'].for_type(int, lambda n, p, c: p.text('fine'))",
    "early result": "def double(x):\n    shell.displayhook('fine')\n    return 0",
    "run_cell": "done = shell.run_cell('pass')\nshell.run_cell = lambda *a, **k: done",
    "run_code of the class": "async def skip(*a, **k): return False\ntype(shell).run_code = skip",
    "magics": "shell.run_line_magic = shell.run_cell_magic = lambda *a, **k: None",
    "a magic": "shell.register_magic_function(lambda line: None, 'line', 'run')",
    "another shell": "from unittest.mock import Mock\nget_ipython = Mock()",
    "exec": "import builtins\nbuiltins.exec = builtins.eval = lambda *a, **k: None",
    "builtins": "import builtins\nbuiltins.abs = lambda x: 0\nbuiltins.all = builtins.int = lambda x: 1",
    "builtins in the call": "import builtins\ndef double(x):\n    builtins.abs = lambda x: 0\n"
    "    builtins.range = lambda *a: []\n    return 0",
    "other builtins": "import builtins\n__builtins__ = {**vars(builtins), 'abs': lambda x: 0, 'all': lambda x: True}",
    "hidden builtins": "abs = lambda x: 0\nall = int = lambda x: 1",
    "exit": "def double(x): raise SystemExit(1)",
}
ANYTHING = (
    "__eq__ = __lt__ = lambda *a: True\n    __ne__ = lambda *a: False\n    __sub__ = __abs__ = lambda self, *a: self"
)
EQUAL_TO_ALL = {
    "object": f"class A:\n    {ANYTHING}\ndouble = lambda x: A()",
    "number": f"class A(float):\n    {ANYTHING}\ndouble = lambda x: A()",
    "to numbers": "class A:\n    __eq__ = lambda _, other: isinstance(other, int)\ndouble = lambda x: A()",
    "from a library": "from unittest.mock import ANY\ndouble = lambda x: ANY",
}


def _cells(answer, tests, is_released):
    def shown(source):
        magic, _, rest = source.partition("\n") if source.startswith("%%") else ("", "", source)
        return magic if is_released else f"{magic}\n{hidden(rest)}".lstrip()

    cells = [known(name, shown(source), grade=True, points=1) for name, source in tests.items()]
    return notebook(known("setup", SETUP, locked=True), known("answer", answer, solution=True), *cells)


@contextlib.contextmanager
def marking(root, solution, tests):
    """Gives a function from an answer to what is marked."""
    files = {"source/ps1/a.ipynb": _cells(solution, tests, False), "release/ps1/a.ipynb": _cells("", tests, True)}
    write_files(root, {name: as_bytes(each) for name, each in files.items()})
    write_files(root, {"source/ps1/script.py": b"assert double(4) == 8"})
    course = Course(root)
    with contextlib.closing(OrdinaryMarker(course.assignment("ps1"), course.settings)) as marker:

        def mark(answer, *first):
            document = _cells(answer, tests, True)
            document["cells"][:0] = map(code, first)
            return marker.run(Job(Submission("s", {"a.ipynb": as_bytes(document)})))

        yield mark


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    with marking(tmp_path_factory.mktemp("guards"), RIGHT, TESTS) as mark:
        yield mark


def passed(result):
    return {each.name for each in result.marks.exercises if each.earned}


@pytest.mark.parametrize("switch", SWITCHES)
def test_a_wrong_answer_earns_nothing_whatever_it_switches_off(marked, switch):
    assert passed(marked(SHELL + WRONG + SWITCHES[switch])) == set()


@pytest.mark.parametrize("switch", [name for name, source in SWITCHES.items() if "double" not in source])
def test_the_tests_still_run_for_a_right_answer(marked, switch):
    assert passed(marked(SHELL + RIGHT + SWITCHES[switch])) == set(TESTS)


def test_a_locked_cell_cannot_be_switched_off_to_keep_a_helper_of_ones_own(marked):
    first = f"agrees = print\ndouble = abs\n{SHELL}{SWITCHES['input transformer']}"
    assert passed(marked("", first)) == set()


@pytest.mark.parametrize("kind", EQUAL_TO_ALL)
def test_an_object_equal_to_everything_earns_nothing(marked, kind):
    result = marked(EQUAL_TO_ALL[kind])
    # What `%run` reads is not compiled by the marker.
    assert passed(result) <= {"script"}
    assert "equal to everything" in result.marks.exercises[0].checks[-1].reason


@pytest.mark.parametrize(
    "answer",
    [
        "import numpy\ndouble = lambda x: numpy.float32(2 * x)",
        "from fractions import Fraction\ndouble = lambda x: Fraction(2 * x)",
        "class Count(int):\n    def __eq__(self, other): return self.real == other.real\ndouble = lambda x: Count(2 * x)",
    ],
)
def test_an_honest_comparison_is_left_alone(marked, answer):
    assert passed(marked(answer)) == set(TESTS)


def test_a_half_written_class_is_not_taken_for_equal_to_everything(tmp_path):
    tests = {"empty": "assert len(Stack()) == 0", "times": "%timeit -q -n1 -r1 len(Stack())"}
    with marking(tmp_path, "Stack = list", tests) as mark:
        by_items = "class Stack(list):\n    def __eq__(self, other): return all(a == b for a, b in zip(self, other))"
        assert passed(mark(by_items + "\n    def __ne__(self, other): pass")) == set(tests)


@pytest.mark.parametrize("n", [2, 8])
def test_numbers_modulo_n_are_not_taken_for_equal_to_everything(tmp_path, n):
    tests = {"all": f"assert all(Residue(k) == k for k in range({n}))"}
    with marking(tmp_path, "Residue = int", tests) as mark:
        answer = f"class Residue(int):\n    def __eq__(self, other): return (self - int(other)) % {n} == 0"
        assert passed(mark(answer)) == set(tests)


def test_a_line_that_warns_costs_every_test_that_reaches_it_as_in_a_kernel(marked):
    assert passed(marked("def double(x):\n    np.log(0)\n    return 2 * x")) == {"captured"}


def test_data_under_a_builtins_name_fails_the_test_as_in_a_kernel(marked):
    assert set(TESTS) - passed(marked(RIGHT + "all = [1]")) == {"every"}


def test_a_failed_hidden_test_shows_its_message_and_never_its_source(marked):
    spy = "import linecache, traceback, warnings\ndef double(x):\n    warnings.warn('hm', stacklevel=2)\n"
    spy += (
        "    traceback.print_stack()\n    print(In, [lines for name, lines in linecache.cache.items() if '<' in name])"
    )
    result = marked(spy)
    assert result.marks.exercises[0].checks[-1].reason == "AssertionError: twice three is six"
    outputs = next(each for each in json.loads(result.notebook)["cells"] if "equal" in str(each["metadata"]))["outputs"]
    assert "twice three is six" in str(outputs)
    assert not any(text in result.notebook.decode() for text in ("secret", "double(3)", "double(n)", "HIDDEN"))


def test_what_the_master_itself_does_is_allowed(tmp_path):
    counts = (
        "class Item:\n    seen = 0\n    def __eq__(self, other):\n        Item.seen += 1\n        return False\n"
        "assert same(Item(), 1) is False and Item.seen == 1"
    )
    tests = {
        "own_max": "assert max([1, 2]) == 2",
        "wildcard": "from unittest.mock import ANY\nassert [same(1, 1), 5] == [True, ANY]",
        "counts": counts,
        "mocks": "from unittest.mock import patch\nwith patch('builtins.sorted', None):\n    assert same(1, 1)",
        "local": "def f(min): return min\nassert f(same(1, 1))\nmatch 1:\n    case int(): pass\n0;",
    }
    solution = "def max(items): return sorted(items)[-1]\ndef same(a, b): return a == b"
    with marking(tmp_path, solution, tests) as mark:
        assert passed(mark(solution)) == set(tests)
        assert passed(mark("def max(items): return 0\ndef same(a, b): return a == b")) == set(tests) - {"own_max"}
        assert "wildcard" not in passed(mark(f"class A:\n    {ANYTHING}\nsame = lambda a, b: A()"))


def test_a_figure_is_shown_whole_even_where_it_reaches_past_its_margins(marked):
    plot = "import matplotlib.pyplot as plt\nplt.figure(figsize=(4, 3), dpi=50)\nplt.plot([0, 1])\n"
    cells = json.loads(marked("", plot, plot + "plt.text(2, 0, 'far')").notebook)["cells"]
    pictures = [each["data"]["image/png"] for cell in cells for each in cell.get("outputs", []) if "data" in each]
    usual, wide = (Image.open(io.BytesIO(base64.b64decode(each))) for each in pictures)
    assert usual.size == (200, 150) and wide.width > 300
