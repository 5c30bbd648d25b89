"""The notebook as a student works in it: a real kernel, and cells that are edited and run in any order."""

import re
import shutil
import textwrap

import nbformat
import pytest
from jupyter_client.manager import start_new_kernel
from nbclient import NotebookClient
from support import LOGISTIC, as_bytes, fixed_course, mistake, nbgrader, sampler, unpack_released_course, worked

from chalkgrad.authoring.bundle import bundled
from chalkgrad.authoring.sample import Sampler
from chalkgrad.notebooks.cells import read_notebook
from chalkgrad.notebooks.recover import Recovery

pytestmark = pytest.mark.end_to_end

AUTODIFF = "14_autodiff"


def text_of(output):
    return re.sub(r"\x1b\[[\d;]*m", "", output.get("text") or "\n".join(output.get("traceback", [])))


class Editor:
    """Runs cells as JupyterLab does, under their ids."""

    def __init__(self, client, name):
        self._client, self._made = client, sampler(name)
        self.cells = {
            each["id"]: each["source"] for each in self._made.notebook({})["cells"] if each["cell_type"] == "code"
        }

    def run(self, cell, source=None):
        content = {"code": textwrap.dedent(source or self.cells[cell]).strip(), "silent": False, "stop_on_error": False}
        request = self._client.session.msg("execute_request", content, metadata={"cellId": cell})
        self._client.shell_channel.send(request)
        shown = ""
        while True:
            message = self._client.get_iopub_msg(timeout=120)
            if message["parent_header"].get("msg_id") == request["header"]["msg_id"]:
                shown += text_of(message["content"]) + "<figure>" * (message["msg_type"] == "display_data")
                if message["content"].get("execution_state") == "idle":
                    reply = self._client._recv_reply(request["header"]["msg_id"], timeout=120)
                    self.went_on = reply["content"]["status"] == "ok"
                    return shown

    def check(self, name, source=None):
        """Give an answer, by default the reference, and run its check."""
        self.run(name, source or self._made.references[name])
        return self.run(f"check_{name}")


@pytest.fixture(scope="module")
def kernels():
    started = {}

    def fresh(name):
        if name not in started:
            started[name] = start_new_kernel(cwd=str(fixed_course(name).assignment(name).release))
        editor = Editor(started[name][1], name)
        editor.run("reset", "import sys; sys.dont_write_bytecode = True\n%reset -f")
        editor.run("setup")
        return editor

    yield fresh
    for manager, client in started.values():
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.fixture
def editor(kernels):
    return kernels(LOGISTIC)


def run_all(notebook, folder, **options):
    notebook = nbformat.reads(as_bytes(notebook), as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": str(folder)}}, **options).execute()
    return {cell.id: "".join(map(text_of, cell.outputs)) for cell in notebook.cells if cell.cell_type == "code"}


def test_run_all_reaches_a_summary_past_blank_and_wrong_answers(editor):
    answers = {"sigmoid": sampler().references["sigmoid"], "log_odds": mistake("odds_inverted").source}
    shown = {}
    for name in editor.cells:
        shown[name] = editor.run(name, answers.get(name))
        assert editor.went_on, shown[name]
    assert shown["experiment"] == "This cell waits for `logistic_gradient`, which is not answered yet.\n"
    assert not re.search("Traceback|<figure>", "".join(shown.values()))
    assert re.search(
        r"1 of 6 .*✓ sigmoid\n  ✗ log_odds +expected .*· logistic_nll +not answered yet.* 2 questions",
        shown["progress-summary"],
        re.S,
    )
    editor.run("sigmoid", "def sigmoid(a): return a")
    assert re.search(r"0 of 6 .*\? sigmoid +changed since", editor.run("progress-summary"), re.S)


def test_only_errors_that_come_of_an_unfinished_answer_are_passed_over(editor):
    editor.run("sigmoid")
    editor.run("first", "table = {}\ntable['a'] = p = sigmoid(0)")
    assert (
        "waits for `p`, from a cell above that stopped at `sigmoid`" in editor.run("second", "print(p)")
        and editor.went_on
    )
    assert "waits for `table`" in editor.run("third", "print(table['a'])") and editor.went_on
    assert "Traceback" in editor.run("own", "print(1 / 0)") and not editor.went_on
    editor.check("sigmoid", "def sigmoid(a): pass")
    shown = editor.run("first", "sigmoid(0) + 1")
    assert "TypeError" in shown and "uses `sigmoid`, which has not passed" in shown and editor.went_on


def test_a_checks_variables_are_its_own(editor):
    editor.check("sigmoid")
    editor.run("own", "w = 'mine'")
    slip = sampler().references["logistic_nll"].replace("X: np.ndarray", "x: np.ndarray")
    assert re.match(
        r"✗ logistic_nll: NameError: name 'X'.*out of your function's sight", editor.check("logistic_nll", slip), re.S
    )
    assert editor.check("logistic_nll").startswith("✓")
    assert editor.run("own", "print(w, 'X' in globals())") == "mine False\n"
    assert "`X` belongs to the check of `logistic_nll`" in editor.run("own", "X")
    editor.run("experiment", "X = np.ones((3, 2))")
    assert "It uses `X`, which is not one of its arguments" in editor.check("logistic_nll", slip)


@pytest.mark.parametrize(
    ("answer", "name"),
    [
        ("from scipy.special import expit\ndef sigmoid(a): return expit(a)", "scipy.special.expit"),
        ("from scipy.special import expit as sigmoid", "scipy.special.expit"),
        (
            "import scipy.special as s\ndef helper(a): return s.expit(a)\ndef sigmoid(a): return helper(a)",
            "scipy.special.expit",
        ),
        ("def sigmoid(a):\n    from scipy import special\n    return special.expit(a)", "scipy.special.expit"),
    ],
)
def test_handing_the_work_to_a_library_fails(editor, answer, name):
    assert editor.check("sigmoid", answer).startswith(f"✗ sigmoid: it hands the work to `{name}`")
    unused = (
        "def sigmoid(a, compare=False):\n    return scipy.special.expit(a) if compare else np.exp(-np.logaddexp(0, -a))"
    )
    assert editor.check("sigmoid", f"import scipy.special\n{unused}").startswith("✓")
    assert editor.run("own", "print(type(scipy).__name__)") == "module\n"


def test_an_answer_that_is_right_only_on_the_example_fails_on_a_case_that_can_be_repeated(editor):
    shown = editor.check("log_odds", "def log_odds(p): return np.array([0, np.log(3), -np.log(4)])")
    assert shown.startswith("✗ log_odds: right on the examples above, but in a further case")
    lines = [line.strip() for line in shown.splitlines() if line.startswith("    ")]
    assert lines == ['p = check.case("log_odds")', "log_odds(p)"]
    assert editor.run("own", f"{lines[0]}\nprint(np.all((0 < p) & (p < 1)))") == "True\n"


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ("def log_odd(p): return np.log(p / (1 - p))", "You defined `log_odd`"),
        (
            "def log_odds(p):\n    a = np.log(p / (1 - p))\n    raise NotImplementedError()\n    return a",
            "line 3 of its cell still has",
        ),
        (
            "def odds(p):\n    p / (1 - p)\ndef log_odds(p): return np.log(odds(p))",
            "`odds` ended at line 2 of its cell without returning",
        ),
        (
            "def f(v):\n    if v > 0.6:\n        return v\ndef log_odds(p): return [2 * f(v) for v in p]",
            "`f` ended at line 2",
        ),
        ("def log_odds(p): return sigmoid(p)", "it needs `sigmoid`, which is not defined yet"),
        ("def log_odds(): return 0", "Keep the stub's parameters"),
        ("def log_odds(p): return np.log2(p / (1 - p)) * 3", "Your result is the right one times"),
        ("def log_odds(p):\n    return np.ones((3, 2)) @ p", "For @, the 2 and the 3 must be equal"),
    ],
)
def test_a_slip_is_named(editor, answer, words):
    assert words in editor.check("log_odds", answer)


@pytest.mark.parametrize(
    ("edited", "words"),
    [
        ("def log_odds(p):\n    return np.log(p / (1 - p)", "its cell stopped with SyntaxError in line 2"),
        ("deff log_odds(p): return p", "its cell stopped with SyntaxError in line 1"),
        ("def logodds(p): return np.log(p / (1 - p))", "You defined `logodds`"),
    ],
)
def test_a_function_that_its_cell_no_longer_gives_does_not_pass(editor, edited, words):
    assert editor.check("log_odds").startswith("✓")
    shown = editor.check("log_odds", edited)
    assert shown.startswith("✗ log_odds: this would check an old `log_odds`") and words in shown
    assert editor.check("log_odds").startswith("✓")


def test_an_answer_that_is_imported_stays_current(editor):
    editor.run("own", "import sys, types\nsys.modules['mine'] = mine = types.ModuleType('mine')")
    editor.run("own", "mine.log_odds = lambda p: np.log(p) - np.log1p(-p)")
    assert [editor.check("log_odds", "from mine import log_odds")[0] for _ in range(2)] == ["✓", "✓"]


def test_a_check_before_the_set_up_says_so(editor):
    editor.run("reset", "%reset -f")
    assert editor.run("check_sigmoid").endswith("Run the set-up cell at the top of the notebook first.")


def test_a_class_keeps_its_steps_as_they_stand(kernels):
    editor, references = kernels(AUTODIFF), sampler(AUTODIFF).references
    assert [editor.check(name)[0] for name in references] == ["✓"] * len(references)
    editor.check("Tensor")
    assert [editor.run(f"check_{name}")[0] for name in references] == ["✓"] * len(references)
    shown = editor.check("Tensor_functions", references["Tensor_functions"].replace("def relu(", "def ReLU("))
    assert shown.startswith("✗") and "lacks the stub's method `relu`. You defined `ReLU`" in shown


@pytest.mark.parametrize(
    ("skipped", "use"), [("Tensor_matrices", "Tensor([1.0]).sum()"), ("Tensor_arithmetic", "1 - Tensor(1.0)")]
)
def test_a_step_whose_cell_was_not_run_is_named(kernels, skipped, use):
    editor, references = kernels(AUTODIFF), sampler(AUTODIFF).references
    for name in (each for each in references if each != skipped):
        editor.run(name, references[name])
    shown = editor.check("value_and_grad", f"def value_and_grad(f, *arrays):\n    {use}")
    assert f"it needs `{skipped}`, whose cell has not been run" in shown and "Line" not in shown
    assert f"waits for `{skipped}`" in editor.run("own", use)
    assert skipped not in editor.check("value_and_grad", "def value_and_grad(f, *arrays): Tensor(1.0).summ()")


@pytest.mark.parametrize("edited", ["def odds(p): return p", "def odds(p) return p", "ONE = 2"])
def test_progress_drops_a_tick_when_something_that_the_answer_uses_has_changed(editor, edited):
    editor.run("constant", "ONE = 1"), editor.run("helper", "def odds(p): return p / (ONE - p)")
    editor.check("log_odds", "def log_odds(p): return np.log(odds(p))")
    editor.run("own", "unrelated = 1")
    assert "✓ log_odds" in editor.run("progress-summary")
    editor.run("later", edited)
    assert re.search(r"\? log_odds +`(odds|ONE)` has changed since", editor.run("progress-summary"))


def test_a_missing_data_file_is_not_blamed_on_an_answer(kernels, tmp_path):
    editor = kernels(AUTODIFF)
    editor.run("Dual", "Dual = ...")
    load = f"with __import__('contextlib').chdir({str(tmp_path)!r}): iris = np.loadtxt('iris.csv'), Dual"
    assert editor.run("first", load).startswith("This cell needs iris.csv")
    assert "stopped at `iris.csv`" in editor.run("second", "iris, Dual")


def test_without_its_folder_the_notebook_names_the_files(tmp_path):
    shown = run_all(sampler(AUTODIFF).notebook({}), tmp_path, allow_errors=True)
    assert shown["setup"].endswith("needs selfcheck.py, selfcheck.json and iris.csv beside it.")
    assert "No module named" not in "".join(shown.values())


def test_validate_counts_the_checks_that_fail(tmp_path):
    shutil.copytree(fixed_course().assignment(LOGISTIC).release, tmp_path, dirs_exist_ok=True)
    notebook = worked(log_odds=mistake("odds_inverted").source, fit_logistic=None)
    notebook["cells"] = [each for each in notebook["cells"] if not each["id"].startswith("experiment")]
    (tmp_path / "mine.ipynb").write_bytes(as_bytes(notebook))
    printed = nbgrader(tmp_path, "validate", "mine.ipynb").stdout
    assert "FAILED ON 2 CELL(S)" in printed and re.findall(r"✗ (\w+)", printed) == ["log_odds", "fit_logistic"]


def test_the_first_release_works_beside_this_selfcheck_and_either_is_marked_by_either(tmp_path, mark):
    assignment = unpack_released_course(tmp_path).assignment(LOGISTIC)
    old = Sampler(assignment)
    assert mark(old.notebook(old.references)).repairs == ()
    recovery = Recovery(read_notebook((assignment.release / assignment.notebook_name).read_bytes()), old.references)
    assert recovery.recover(read_notebook(as_bytes(worked()))).repairs == ()

    (assignment.release / "selfcheck.py").write_bytes(bundled())
    shown = run_all(
        old.notebook({"sigmoid": old.references["sigmoid"], "log_odds": mistake("odds_inverted").source}),
        assignment.release,
    )
    assert shown["check_sigmoid"].startswith("✓") and "wrong sign" in shown["check_log_odds"]
