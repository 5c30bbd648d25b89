"""The very examples of docs/libraries.md, built, audited, and answered rightly and wrongly."""

import contextlib
import functools
import importlib.util
import shutil
import subprocess
import sys

import pytest
from support import ROOT, as_bytes, configure, edit, exercise, reasons, require, scores, write_example

from chalkgrad.authoring.build import pending_changes
from chalkgrad.authoring.changes import apply
from chalkgrad.authoring.sample import Sampler
from chalkgrad.authoring.visible import visible_check
from chalkgrad.catalogue.variants import Variant
from chalkgrad.checks import plotted
from chalkgrad.core.trial import Trial
from chalkgrad.core.values import Receiver, flatten, restore
from chalkgrad.course import Course
from chalkgrad.errors import CourseError
from chalkgrad.files import write_files
from chalkgrad.kinds.graded import Graded
from chalkgrad.marking.marker import Marker
from chalkgrad.notebooks.submission import Submission

pytestmark = pytest.mark.end_to_end


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    with contextlib.ExitStack() as stack:

        @functools.cache
        def marker(name):
            require(name != "nets" or importlib.util.find_spec("torch"), "PyTorch")
            course = write_example(tmp_path_factory.mktemp(name), name)
            apply(pending_changes(course, course.assignment(name)))
            return stack.enter_context(contextlib.closing(Marker(course.assignment(name), course.settings)))

        yield marker


def marked(marker, **answers):
    sampler = Sampler(marker.assignment)
    notebook = as_bytes(sampler.notebook(sampler.references | answers))
    return marker.mark(Submission("s", {marker.assignment.notebook_name: notebook})).marks


def lost(marks):
    return {each.name: each.points - each.earned for each in marks.exercises if not each.passed}


def advice(marks, name):
    return " ".join(check.advice for check in exercise(marks, name).checks)


@pytest.mark.parametrize("name", ["nets", "tables", "models", "plots"])
def test_it_passes_its_audit_and_the_reference_gets_full_marks(example, name):
    marker = example(name)
    done = subprocess.run(
        ["chalkgrad", "audit", "--jobs", "1"], cwd=marker.assignment.root, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert lost(marked(marker)) == {}


LOSS, STEP = "def cross_entropy(logits, y):\n    ", "def train_step(model, optimizer, X, y):\n    "


@pytest.mark.parametrize(
    ("name", "source", "cost", "told"),
    [
        ("cross_entropy", LOSS + "return nn.functional.cross_entropy(logits.double(), y)", 0, ""),
        ("cross_entropy", LOSS + "return -logits.log_softmax(dim=0)[range(len(y)), y].mean()", 2, "another `dim`"),
        ("cross_entropy", LOSS + "return nn.functional.cross_entropy(logits.detach(), y)", 1, "autograd's graph"),
        ("train_step", STEP + "cross_entropy(model(X), y).backward()\n    optimizer.step()", 2, "nothing clears"),
        ("Net", "class Net(nn.Linear):\n    def __init__(self, d): super().__init__(d, 3)", 2, ""),
    ],
)
def test_a_slip_in_pytorch_costs_once_is_explained_and_fails_in_the_notebook(example, name, source, cost, told):
    marks = marked(example("nets"), **{name: source})
    assert lost(marks) == ({name: cost} if cost else {}) and told in advice(marks, name)
    assert bool(visible_check(example("nets").scheme, name, Variant(name, "tried", source)).problem) == bool(cost)


@pytest.mark.parametrize(
    ("body", "told"),
    [
        ("df.nlargest(n, 'a').reset_index(drop=True)", ""),
        ("df.nlargest(n, 'a')[['kind', 'a']].assign(kind=lambda top: top.kind.cat.as_ordered())", ""),
        ("df.sort_values('a').tail(n)", "in row 0, counting from 0, column 'a': expected 9"),
        ("df.nlargest(n, 'a')[['a']]", "expected the columns ['a', 'kind'], got ['a']"),
    ],
)
def test_the_order_of_a_ranking_counts_and_its_row_numbers_do_not(example, body, told):
    marks = marked(example("tables"), largest=f"def largest(df, n): return {body}")
    assert lost(marks) == ({"largest": 2} if told else {}) and told in reasons(marks, "largest")


@pytest.mark.parametrize(
    ("source", "earned"),
    [
        ("clean = visits.copy()\nclean.dropna(inplace=True)", 1),
        ("whole = visits.notna().all(axis=1)\nclean = visits[whole].reset_index(drop=True)", 1),
        ("clean = visits.dropna(subset='day')", 0),
        ("clean = visits.dropna().astype({'day': str})", 0),
    ],
)
def test_a_table_may_be_a_value(example, source, earned):
    assert scores(marked(example("tables"), clean=source))["clean"] == earned


def test_a_score_earns_its_share(example):
    def answer(model):
        return f"import sklearn.ensemble, sklearn.tree\ndef classify(X, y, new): return sklearn.{model}.fit(X, y).predict(new)"

    assert marked(example("models"), classify=answer("ensemble.RandomForestClassifier(20)")).earned == 4
    clusters = answer("pipeline.make_pipeline(sklearn.cluster.KMeans(12), sklearn.svm.SVC())")
    assert (
        marked(example("models"), classify=f"import sklearn.cluster, sklearn.pipeline, sklearn.svm\n{clusters}").earned
        == 4
    )
    marks = marked(example("models"), classify=answer("tree.DecisionTreeClassifier(max_depth=1)"))
    accuracy = marks.exercises[0].checks[-1].score
    assert (
        0.72 < accuracy < 0.88 and marks.points == 4 and marks.earned == pytest.approx(20 * (accuracy - 0.7), abs=0.011)
    )
    assert marked(example("models"), classify="def classify(X, y, new): return np.zeros(len(new))").earned == 0


@pytest.mark.parametrize(
    ("body", "earned"),
    [
        ("import seaborn as sns; sns.scatterplot(x=x, y=y, hue=x > 0, ax=ax)", 1),
        ("import pandas as pd; pd.DataFrame({'u': x, 'v': y}).plot.scatter('u', 'v', ax=ax)", 1),
        ("ax.plot(x[::-1], y[::-1], 'o')", 1),
        ("ax.scatter(y, x)", 0),
        ("ax.plot(x, y)", 0),
    ],
)
def test_a_plot_is_judged_whichever_library_drew_it(example, body, earned):
    assert marked(example("plots"), draw=f"def draw(x, y, ax): {body}; ax.set(xlabel='dose')").earned == earned


def test_a_check_cell_that_makes_a_layer_gives_the_same_record_in_every_build(example, tmp_path):
    course = Course(shutil.copytree(example("nets").assignment.root, tmp_path / "course"))
    sums = "net = Net(4)\n    expect(net(torch.ones(2, 4))[0], net(torch.ones(1, 4))[0])"
    edit(course.root / "solutions/nets/nets.py", "expect(Net(4)(torch.ones(2, 4)).shape, (2, 3))", sums)
    apply(pending_changes(course, course.assignment("nets")))
    with contextlib.closing(Marker(course.assignment("nets"), course.settings)) as marker:
        first, second = (visible_check(marker.scheme, "Net") for _ in range(2))
    assert first.outcomes and first == second


def test_a_figure_that_the_example_leaves_open_is_no_part_of_a_further_case(example, tmp_path):
    course = Course(shutil.copytree(example("plots").assignment.root, tmp_path / "course"))
    edit(course.root / "autograder/plots/test_plots.py", "plt.figure().gca()", "plt.gca()")
    apply(pending_changes(course, course.assignment("plots")))
    done = subprocess.run(["chalkgrad", "audit", "--jobs", "1"], cwd=course.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_another_machine_is_told_to_install_what_may_draw_a_plot(example):
    assert Graded(example("plots").assignment).packages() == ["seaborn"]


def test_a_key_of_jax_crosses_and_a_watched_answer_can_be_differentiated():
    require(importlib.util.find_spec("jax"), "JAX")
    import jax

    assert restore(flatten(jax.random.key(7)), Receiver.ANSWER) == jax.random.key(7)
    assert jax.grad(Trial("square", {"square": lambda x: x**2}).watched())(3.0) == 6


JAX_SCRIPT = """# %% tags=["setup"]
import jax
import jax.numpy as jnp
from selfcheck import check, expect

# %% [markdown]
# ### Exercise: `loss`

# %%
def loss(params, x):
    "The mean square of params['w'] * x."
    # BEGIN SOLUTION
    return jnp.mean((params["w"] * x) ** 2)
    # END SOLUTION

# %%
with check("loss"):
    expect(loss({"w": jnp.ones(2)}, jnp.ones(2)), 1)

# %% [markdown]
# ### Exercise: `slope`

# %%
def slope(params, x):
    "The gradient of the loss with respect to w."
    # BEGIN SOLUTION
    return jax.jit(jax.grad(loss))(params, x)["w"]
    # END SOLUTION

# %%
with check("slope"):
    expect(slope({"w": jnp.ones(2)}, jnp.ones(2)), [1, 1])
"""
JAX_GRADERS = """import jax.numpy as jnp
from chalkgrad.checks import agrees
PACKAGES = ["jax"]
def draw(rng):
    return {"w": jnp.asarray(rng.normal(size=3))}, jnp.asarray(rng.normal(size=3))
test_loss, test_slope = agrees("loss", points=1, draw=draw), agrees("slope", points=1, draw=draw)
"""


def test_a_slip_costs_once_under_jax_grad(tmp_path):
    require(importlib.util.find_spec("jax"), "JAX")
    files = {"solutions/hw/hw.py": JAX_SCRIPT.encode(), "autograder/hw/test_hw.py": JAX_GRADERS.encode()}
    write_files(tmp_path, files | {"nbgrader_config.py": (ROOT / "nbgrader_config.py").read_bytes()})
    course = Course(tmp_path)
    apply(pending_changes(course, course.assignment("hw")))
    slip = "def loss(params, x):\n    return jnp.sum((params['w'] * x) ** 2)"
    halved = "def slope(params, x):\n    return jax.grad(loss)(params, x)['w'] / 2"
    with contextlib.closing(Marker(course.assignment("hw"), course.settings)) as marker:
        assert lost(marked(marker, loss=slip)) == {"loss": 1}
        assert lost(marked(marker, loss=slip, slope=halved)) == {"loss": 1, "slope": 1}


@pytest.mark.parametrize("style", ["step", "stepfilled"])
def test_a_histogram_has_the_same_bars_in_every_style(style):
    import matplotlib.pyplot as plt

    def bars(**options):
        plt.hist([0, 0, 1, 5, 6, 6, 6], bins=4, **options)
        return plotted()["bars"].tolist()

    assert bars(histtype=style) == bars() == [[0.75, 3], [2.25, 0], [3.75, 0], [5.25, 4]]


def test_a_guide_line_is_no_line_of_the_data():
    import matplotlib.pyplot as plt

    plt.axhline(0.5), plt.axvline(2), plt.axline((0, 0), slope=1), plt.plot([1, 3], [4, 5])
    shown = plotted()
    assert [each.tolist() for each in shown["lines"]] == [[[1, 4], [3, 5]]]
    assert (shown["hlines"].tolist(), shown["vlines"].tolist()) == ([0.5], [2])


def test_a_package_goes_by_either_name_and_one_that_cannot_be_had_is_named(example, tmp_path):
    course = Course(shutil.copytree(example("models").assignment.root, tmp_path / "course"))
    graders = course.root / "autograder/models/test_models.py"
    edit(graders, '["scikit-learn"]', '["sklearn"]')
    Marker(course.assignment("models"), course.settings).close()
    configure(course, "c.Chalkgrad.memory_limit_mb = 64")
    with pytest.raises(CourseError, match="scikit-learn takes about"):
        Marker(course.assignment("models"), Course(course.root).settings)
    edit(graders, '["sklearn"]', '["no-such-package"]')
    with pytest.raises(CourseError, match="no-such-package, which is not installed"):
        Marker(course.assignment("models"), course.settings)


def test_a_course_of_numpy_alone_loads_none_of_them():
    program = (
        "import sys, pathlib, chalkgrad.course as c, chalkgrad.marking.marker as m\n"
        "course = c.Course(pathlib.Path())\n"
        "m.Marker(course.assignment('08_logistic'), course.settings).close()\n"
        "print(sorted({'torch', 'jax', 'pandas', 'sklearn', 'matplotlib'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True).stdout == "[]\n"
