import ast
import functools
import random
import re
import textwrap
import tomllib

import numpy as np
import pytest
from bs4 import BeautifulSoup
from support import LOGISTIC, ROOT, fixed_course, gradebook_scores, mistake, sampler, worked

from chalkgrad.authoring.sample import hand_in
from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.similarity.excerpts import excerpt
from chalkgrad.similarity.habits import Habits
from chalkgrad.similarity.leaks import like_the_reference
from chalkgrad.similarity.page import _described, compare
from chalkgrad.similarity.pairs import Evidence
from chalkgrad.similarity.questions import attempts, read_questions
from chalkgrad.similarity.traits import code_outline
from chalkgrad.similarity.work import Work

OWN = """
def fit_logistic(X, y, lam):
    w, b, trail = np.ones(X.shape[1]) * 0.01, 0.25, []
    for epoch in range(1, 301):
        gw, gb = logistic_gradient(w, b, X, y, lam)
        trail.append(np.hypot(np.linalg.norm(gw, ord=np.inf), abs(gb)))
        if len(trail) > 3 and np.median(trail[-3:]) < 3e-6:
            break
        rate = min(0.7, 1.9 / (lam + np.square(X).sum(axis=1).mean() / 4 + 0.25))
        w, b = np.subtract(w, rate * gw), float(b - rate * gb)
    return w.copy(), b
"""
WRONG_SOLVER = """
def fit_logistic(X, y, lam):
    n, d = X.shape
    w = np.zeros(d)
    b = 0.0
    rate = 0.5
    previous = np.inf
    for step in range(200):
        p = sigmoid(X @ w + b)
        dw = X.T @ (p - y) / n + lam * w
        db = np.sum(p - y)
        w -= rate * dw
        b -= rate * db
        loss = logistic_nll(w, b, X, y, lam)
        if previous - loss < 1e-3:
            break
        previous = loss
    return w, b
"""
ESSAY = (
    "<script>alert(1)</script> Stretching a separating vector makes every single margin larger, so the descent keeps "
    "walking outward for ever, like a ball on an endless slope, until some spring is attached that pulls it home again."
)
EXCUSE = (
    "I am very sorry, but I was ill for the whole of last week and could not finish this question in time. "
    "I have sent a note from my doctor to the office, and hope to hand in the rest soon."
)


@functools.cache
def questions():
    return read_questions(fixed_course().assignment(LOGISTIC))


def question(name):
    return next(each for each in questions() if each.item.name == name)


def honest(seed, **answers):
    """Catalogued routes and mistakes, which many students share."""
    chosen = sampler().random_answers(random.Random(seed), 0.25)
    return {name: text for name, text in chosen.items() if name in sampler().references} | answers


def renamed(source):
    tree = ast.parse(source)
    own = {each.arg for each in ast.walk(tree) if isinstance(each, ast.arg)}
    own |= {each.id for each in ast.walk(tree) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)}
    return re.sub(rf"(?<![.\w])({'|'.join(own)})\b", r"my_\1", ast.unparse(tree))


def copy_of(answers):
    return {name: renamed(source) for name, source in answers.items()}


def weighed(size, **planted):
    everyone = {f"s{number:02}": honest(number) for number in range(size - len(planted))} | planted
    return Evidence([Work(student, answers, {}) for student, answers in everyone.items()], questions())


def groups(size, **planted):
    return [group.students for group in weighed(size, **planted).groups()]


def notebook(answers):
    return worked(**dict.fromkeys([*sampler().references, *sampler().written]) | answers)


@pytest.mark.parametrize("size", [1, 2, 12, 30, 300])
def test_an_honest_class_has_no_group(size):
    assert groups(size) == []


def test_a_renamed_copy_of_six_catalogued_mistakes_is_listed():
    wrong = {name: own[0].source for name in sampler().references if (own := sampler().mistakes.of(name))}
    wrong = {name: source for name, source in wrong.items() if not question(name).item.is_secret}
    assert len(wrong) == 6 and groups(30, a=wrong, b=copy_of(wrong)) == [["a", "b"]]


def test_one_shared_catalogued_mistake_is_not():
    slip = mistake("bias_penalised").source
    assert groups(30, a=honest(100, logistic_nll=slip), b=honest(101, logistic_nll=slip)) == []


def test_a_renamed_wrong_solver_is_listed_in_a_class_of_twelve():
    pair = {"a": honest(100, fit_logistic=WRONG_SOLVER), "b": honest(101, fit_logistic=renamed(WRONG_SOLVER))}
    assert groups(12, **pair) == [["a", "b"]]


def test_a_half_copy_is_listed():
    source = honest(100, fit_logistic=WRONG_SOLVER)
    half = {name: source[name] for name in ("log_odds", "logistic_nll", "fit_logistic")}
    assert groups(300, a=source, b=honest(101) | copy_of(half)) == [["a", "b"]]


@pytest.mark.parametrize(("ring", "size"), [(5, 30), (8, 30), (8, 12), (12, 300)])
def test_a_ring_that_shares_one_long_answer_is_one_group(ring, size):
    members = {f"r{number:02}": honest(1000 + number, fit_logistic=renamed(OWN)) for number in range(ring)}
    assert groups(size, **members) == [list(members)]


def test_eight_with_the_same_catalogued_code_are_one_group():
    members = {f"r{number}": copy_of(honest(100)) for number in range(8)}
    assert groups(38, **members) == [list(members)]


def test_copies_in_a_class_like_the_demos_are_listed_or_are_said_to_be_beyond_telling():
    own = tomllib.loads((ROOT / "demo/class.toml").read_text())["cells"]
    students = [honest(number, **own.get(f"demo_{number + 1:02}", {})) for number in range(29)]
    students = [{name: text for name, text in each.items() if "def " in text} for each in students]
    works = [Work(str(number), answers, {}) for number, answers in enumerate(students)]
    listed = ranked_first = 0
    for work in works:
        evidence = Evidence([*works, Work("copier", copy_of(work.answers), {})], questions())
        listed += any({work.student, "copier"} <= set(group.students) for group in evidence.groups())
        weights = np.triu(evidence.weights, 1)
        weights[5, 24] = 0  # The demo's own pair.
        ranked_first += weights[int(work.student), -1] == weights.max()
    assert listed >= 20 and ranked_first >= 27
    assert listed >= 29 - Evidence(works, questions()).too_common


def test_all_the_solutions_renamed_are_like_the_solutions_and_a_few_short_ones_are_not():
    references = copy_of(sampler().references)
    assert len(like_the_reference(Work("a", references, {}), questions())) == 6
    del references["fit_logistic"]
    assert like_the_reference(Work("a", references, {}), questions()) == []


@pytest.mark.parametrize(
    "answers",
    [
        {"why_weights_diverge": EXCUSE, "heavy_penalty": EXCUSE},
        {"heavy_penalty": EXCUSE, "sigmoid": "def sigmoid(a): return 1 / (1 + np.exp(-a))"},
        {name: f"def {name}(a):\n    # {EXCUSE}\n    return np.zeros_like(a)" for name in ("sigmoid", "log_odds")},
    ],
)
def test_near_blank_notebooks_with_the_same_excuse_are_not_listed(answers):
    assert groups(30, a=answers, b=answers) == []
    assert not any(own for (own,) in attempts([Work("a", answers, {})], questions())[1:])


def test_a_copied_essay_counts_even_in_a_near_blank_notebook():
    essay = {"why_weights_diverge": ESSAY + " The weights grow until the penalty gives the loss a finite minimum."}
    assert groups(30, a=essay, b=essay) == [["a", "b"]]


def test_the_page_marks_what_is_shared_says_how_rare_it_is_and_leaves_out_the_release(course, chalkgrad, tmp_path):
    docstring = re.search(r'(?s)    """.*"""\n', question("fit_logistic").stub)[0]
    whole = OWN.replace("lam):\n", "lam):\n" + docstring, 1)
    planted = {
        "code_a": {"fit_logistic": whole},
        "code_b": {"fit_logistic": renamed(OWN).replace("    return", "    print('mine')\n    return")},
        "code_c": {"fit_logistic": whole},
        "text_a": {"why_weights_diverge": ESSAY},
        "text_b": {"why_weights_diverge": "I think: " + ESSAY.upper()},
        "leak_code": sampler().references,
        "leak_text": {"heavy_penalty": question("heavy_penalty").item.model_answer},
    }
    for number, (student, answers) in enumerate(({f"s{n}": {} for n in range(13)} | planted).items()):
        hand_in(course, LOGISTIC, student, notebook(honest(number, fit_logistic=None) | answers))
    hand_in(course, LOGISTIC, "unreadable", {})
    with open_gradebook(course) as gradebook:
        gradebook.add_student("code_a", first_name="Ada", last_name="<Byron>")
    printed = chalkgrad("similar", LOGISTIC, "--export", tmp_path / "moss", status=1)
    assert set(re.findall(r"compare    (.*?): ", printed)) == {
        "code_a, code_b and code_c",
        "text_a and text_b",
        "leak_code and the solutions",
        "leak_text and the solutions",
    }
    assert "unreadable is not compared" in printed and "cannot be told from chance" in printed

    page = (course.root / "reports" / f"{LOGISTIC}-similar.html").read_text()
    assert "&lt;" in page and "<script" not in page.lower() and "by any method" not in page
    assert "The same apart from names and layout. None of the 17 students outside this group came as close." in page
    assert "Ada &lt;Byron&gt; (code_a), code_b and code_c" in page
    marked = "".join(each.text for each in BeautifulSoup(page, "html.parser")("mark"))
    assert "my_trail.append(" in marked and "ENDLESS SLOPE, UNTIL" in marked
    assert all(own in page and own not in marked for own in ("mine", "I think"))

    exported = (tmp_path / "moss/submissions/code_a" / f"{LOGISTIC}.py").read_text()
    assert "np.hypot" in exported and "plt" not in exported and compile(exported, "exported", "exec")
    assert "not empty" in chalkgrad("similar", LOGISTIC, "--export", tmp_path / "moss", status=2)
    assert gradebook_scores(course) == {}


def test_how_rare_an_answer_is_counts_only_those_outside_the_group():
    ring = {f"r{number}": honest(100, fit_logistic=OWN) for number in range(4)}
    (group,) = weighed(30, **ring).groups()
    classmates = [honest(number) for number in range(26)]
    shared = {each.question.item.name: each for each in group.links[0][2]}
    assert len(shared) > 3 and any(each.others for each in shared.values())
    for name, each in shared.items():
        outline = each.question.outline
        assert each.others == sum(outline(own.get(name, "")) == outline(ring["r0"][name]) for own in classmates)
    assert "rare" in _described(shared["fit_logistic"], 26)
    assert "rare" not in _described(shared["fit_logistic"]._replace(others=6), 26)
    weak = {name for name, each in shared.items() if "could be chance" in _described(each, 26)}
    assert weak and "fit_logistic" not in weak and set(group.answers) == shared.keys() - weak


def test_a_line_that_differs_is_not_marked():
    other = WRONG_SOLVER.replace("np.sum(p - y)", "(p - y).mean() * 1")
    plain = [each.text.strip() for each in excerpt(question("fit_logistic"), other, WRONG_SOLVER) if not each.is_shared]
    assert "db = (p - y).mean() * 1" in plain and "p = sigmoid(X @ w + b)" not in plain


def test_once_marked_a_shared_mistake_is_named(course, chalkgrad):
    for student in "ab":
        answers = {"fit_logistic": WRONG_SOLVER, "logistic_nll": mistake("bias_penalised").source}
        hand_in(course, LOGISTIC, student, worked(**answers))

    def wrong_alike():
        (group,) = compare(course, course.assignment(LOGISTIC)).groups
        return {each.question.item.name for each in group.links[0][2] if each.with_the_mistake is not None}

    assert wrong_alike() == set()
    chalkgrad("grade", LOGISTIC, "--jobs", 1, "--marks-only")
    assert wrong_alike() == {"fit_logistic", "logistic_nll"}


def function(body):
    return "def f(a, b):\n" + textwrap.indent(body, "    ")


def test_names_idle_lines_and_the_order_of_statements_leave_no_trace():
    plain = code_outline("def f(a, b):\n    x = a + 1\n    y = np.exp(b)\n    return x / y  # mine")
    other = "def f(p, q):\n    v = numpy.exp(q)\n    print(v)\n    idle = v * 3\n    u = p + 1\n    return u / v"
    assert plain == code_outline(other)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("return 1 / (1 + np.exp(-a))", "a = -a\na = np.exp(a)\na += 1\nreturn np.reciprocal(a)"),
        ("return a.T @ b / len(a) / 2", "n, d = a.shape\nreturn 0.5 * np.dot(np.transpose(a), b) * (1 / n)"),
        ("return np.sum(a**2, axis=1) - b", "return -b + (a * a).sum(1)"),
        ("return a[:, None] * b", "a = np.asarray(a, dtype=float)\nreturn float(b) * a.reshape(-1, 1).copy()"),
        ("return a if a > b else 2 * b", "if a <= b:\n    return b * 2\nreturn a"),
        ("return a - b", "if len(a) != len(b):\n    raise ValueError\nassert a.ndim\nreturn a - b"),
        ("return [x * b for x in a]", "out = []\nfor row in a:\n    out.append(b * row)\nreturn out"),
        ("return np.log(a) + np.log(b)", "def ln(x):\n    return np.log(x)\nreturn ln(b) + ln(x=a)"),
        ("return [x * y for x, y in zip(a, b)]", "return [b[i] * a[i] for i in range(a.shape[0])]"),
        ("return [x * y for x, y in zip(a, b)]", "return [b[i] * x for i, x in enumerate(a)]"),
        ("return np.exp(a)", "from math import exp as e\nreturn e(a)"),
        (
            "for i in range(9):\n    a, b = a - b, b / 2\nreturn a",
            "n, log = 0, []\nfor k in range(0, 9):\n    n += 1\n    log.append(a)\n    a -= b\n    b *= 0.5\nreturn a",
        ),
    ],
)
def test_other_spellings_compute_the_same(first, second):
    assert code_outline(function(first)).meaning == code_outline(function(second)).meaning != frozenset()


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("return 1 / (1 + np.exp(-a))", "return 1 / 1 + np.exp(-a)"),
        ("return a @ b", "return b @ a"),
        ("return a - b", "return b - a"),
        ("return a.sum(0)", "return a.sum(1)"),
        ("return a if a > b else b", "return b if a > b else a"),
        (
            "for i in range(9):\n    a -= b\n    b /= 2\nreturn a",
            "for i in range(9):\n    a -= b\n    b /= 3\nreturn a",
        ),
        ("while a:\n    a -= 1\n    if a < b:\n        break\nreturn a", "while a:\n    a -= 1\nreturn a"),
        ("for row in a:\n    row[0] = b\nreturn a", "for row in a:\n    row[1] = b\nreturn a"),
        ("for row in a:\n    row += b\nreturn a", "for row in a:\n    row -= b\nreturn a"),
        ("a.total = b + 1\nreturn a", "a.total = b + 2\nreturn a"),
        ("never_returned = a + b", "never_returned = a * b"),
    ],
)
def test_other_computations_do_not(first, second):
    assert code_outline(function(first)).meaning != code_outline(function(second)).meaning


def test_a_copy_that_is_respelt_and_cut_into_helpers_is_listed_and_marked():
    copy = """
def slopes(data, labels, weights, shift, strength):
    miss = -labels + sigmoid(shift + data.dot(weights))
    return strength * weights + np.matmul(data.T, miss) / data.shape[0], miss.sum()

def fit_logistic(A, t, reg):
    last, c, v = np.inf, 0, np.zeros(A.shape[1])
    for _ in range(0, 200):
        gv, gc = slopes(A, t, v, c, reg)
        c = c - gc / 2
        v = v - gv / 2
        now = logistic_nll(v, c, A, t, reg)
        if 0.001 > last - now:
            break
        last = now
    return v, c
"""
    (group,) = weighed(30, a=honest(100, fit_logistic=WRONG_SOLVER), b=honest(101, fit_logistic=copy)).groups()
    assert group.students == ["a", "b"]
    assert _described(group.links[0][2][0], 28).startswith("The same computation, with ")
    marked = [each.text for each in excerpt(question("fit_logistic"), copy, WRONG_SOLVER) if each.is_shared]
    assert len(marked) == 12


def test_three_short_answers_with_every_operation_respelt_are_the_closest_pair():
    source = {
        "logistic_nll": "z = X @ w + b; return np.mean(np.logaddexp(0, -(2 * y - 1) * z)) + lam / 2 * np.sum(w**2)",
        "logistic_gradient": "e = sigmoid(X @ w + b) - y; return (e[:, None] * X).mean(axis=0) + lam * w, e.mean()",
        "logistic_hessian": "p = sigmoid(X @ w + b); return X.T @ np.diag(p - p**2) @ X / len(X) + lam * np.eye(len(w))",
    }
    copy = {
        "logistic_nll": "s = y * 2 - 1; r = (w * w).sum(); m = (b + X.dot(w)) * s; "
        "return 0.5 * r * lam + np.logaddexp(-m, 0).mean()",
        "logistic_gradient": "d = -y + sigmoid(b + X.dot(w)); g = X * d.reshape(-1, 1); "
        "return w * lam + np.mean(g, 0), np.mean(d)",
        "logistic_hessian": "q = sigmoid(b + X.dot(w)); S = np.diag(-q * q + q); n, d = X.shape; "
        "return np.identity(w.shape[0]) * lam + 1 / n * X.transpose().dot(S.dot(X))",
    }
    a, b = (
        {name: f"def {name}(w, b, X, {'y, ' * ('hessian' not in name)}lam): {body}" for name, body in own.items()}
        for own in (source, copy)
    )
    evidence = weighed(30, a=honest(100) | a, b=honest(101) | b)
    assert [*evidence.groups(), *evidence.undecided([])][0].students == ["a", "b"]


def spelling_evidence(spellings):
    """For the first two students and the first of eight exercises, in which each student writes one product."""
    answers = [
        [code_outline(function(f"return {own[number]}(a + {number + 1}, b)")) for own in spellings]
        for number in range(8)
    ]
    habits = Habits(answers, [[]] * 8, np.arange(len(spellings)))
    return habits.evidence(0, np.zeros(len(spellings), int), np.ones((1, 1), bool))[0, 1]


def test_a_shared_spelling_counts_by_its_rarity_unless_it_is_a_habit():
    usual, odd = ["np.matmul"] * 8, ["np.dot"] * 8
    once = [odd[0], *usual[1:]]
    assert abs(spelling_evidence([usual] * 40)) < 0.1
    assert spelling_evidence([once, once, *[usual] * 38]) > 2
    assert spelling_evidence([once, usual, *[once, usual] * 19]) < -1
    assert spelling_evidence([odd, odd, *[usual] * 38]) < 0.5


@pytest.mark.parametrize(
    "source",
    [
        "def f(a):\n    x = x + 1\n    return a",
        "def f(a):\n    x = y\n    y = x\n    return a",
        "def f(a):\n    return (",
        "def f(a):\n    return " + "+".join("a" * 300) + "+ 0x" + "f" * 5000,
        "def f(a):\n" + "    a = a * a + a @ a\n" * 900 + "    return a",
        "def f(a):\n" + "    if a: return 1\n" * 900,
        "".join(f"def f{n}(a):\n    return f{n + 1}(a) + f{n + 1}(-a) + f0(a)\n" for n in range(60)),
        "def f(*a, **k):\n    x, *y = np.add.at(*a, **k) / 0\n    np.where()\n    return f'{x}', (1, 2)[5], lambda: (yield)",
        "class A:\n    x: int\n    def f(self):\n        return 1e999, 2j, b'', ...",
    ],
)
def test_odd_code_is_compared_like_any_other(source):
    assert groups(12, a={"sigmoid": source}, b=honest(100)) == []
