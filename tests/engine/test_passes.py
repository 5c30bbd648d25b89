"""A check that is answered from an earlier pass gives what its grader would have."""

import contextlib
import random
import textwrap

import pytest
from every_kind import GRADERS, answered
from support import LOGISTIC, as_bytes, sampler

from chalkgrad.catalogue.variants import Variant
from chalkgrad.marking.checker import Checker
from chalkgrad.marking.graders import Check
from chalkgrad.marking.marker import Marker
from chalkgrad.marking.passes import RememberingChecker
from chalkgrad.notebooks.submission import Submission

RIGHT = "def mean_square(x):\n    return np.mean(x**2)"
HEAD = "import numpy as np\n{top}\n@pytest.mark.exercise('mean_square', points=1)\n"
FIRST = "def test_first(student):\n    'First.'\n    got = student.mean_square(np.ones(2))\n    {keep}\n"
SECOND = (
    "@pytest.mark.exercise('mean_square', points=1)\n"
    "def test_second(student):\n    'Second.'\n    assert_close(student.mean_square(np.ones(3)), {kept})\n"
)
# Each passes the first check's result on to the second.
KEEPING = {
    "a list": ("SEEN = []", "SEEN.append(got)", "SEEN[-1]"),
    "a dict": ("SEEN = {'last': 1.0}", "SEEN['last'] = got", "SEEN['last']"),
    "a global": ("def keep(got):\n    global last\n    last = got", "keep(got)", "last"),
    "an argument": ("SEEN = [0]\ndef add(to, got):\n    to.append(got)", "add(SEEN, got)", "SEEN[-1]"),
    "a class": ("class Seen:\n    all = []", "Seen.all.append(got)", "Seen.all[-1]"),
    "a default": ("def seen(all=[]):\n    return all", "seen().append(got)", "seen()[-1]"),
}


def in_turn(course, graders, *answers):
    """What each of these answers to `mean_square` is marked as, by one marker with these further graders."""
    GRADERS.write_text(f"{GRADERS.read_text()}\n{graders}")
    with contextlib.closing(Marker(course.assignment("quiz"), course.settings)) as marker:
        handed_in = (Submission("s", {"quiz.ipynb": as_bytes(answered(mean_square=each))}) for each in answers)
        return [marker.mark(each, explains=False).marks.exercises[0] for each in handed_in]


def test_results_and_calls_are_those_of_the_graders(markers, monkeypatch):
    scheme = markers(LOGISTIC).marker.scheme
    plain = Checker(scheme, "a class", 10)
    remembering, graded = RememberingChecker.like(plain), []
    run = Check.run
    monkeypatch.setattr(Check, "run", lambda check, **values: (graded.append(check), run(check, **values)))
    variants = [*scheme.alternatives.variants, *scheme.mistakes.variants] * 2
    random.Random(0).shuffle(variants)
    runs = {plain.seed: 0, "remembered": 0}
    for variant in (each for each in variants if each.exercise != "fit_logistic"):
        found = []
        for label, checker in zip(runs, (plain, remembering), strict=True):
            asked, ask = [], scheme.answers(variant).ask
            graded.clear()
            results = checker.exercise(variant.exercise, lambda each, a=asked, b=ask: (a.append(each), b(each))[1])
            found.append((results, asked))
            runs[label] += len(graded)
        assert found[0] == found[1]
    assert runs["remembered"] < 0.8 * runs[plain.seed]


def test_a_pass_counts_only_for_its_own_inputs(markers):
    scheme = markers(LOGISTIC).marker.scheme
    checker = RememberingChecker.like(Checker(scheme, "a class", 10))
    other = RememberingChecker(scheme, "a student", 10, checker.passes, checker.trusted)
    ask = scheme.answers(Variant("sigmoid", "right", sampler().references["sigmoid"])).ask
    first, _, own = (each.exercise("sigmoid", ask)[0].calls for each in (checker, checker, other))
    assert first != own == Checker(scheme, "a student", 10).exercise("sigmoid", ask)[0].calls


def test_a_check_that_times_a_call_times_every_answer(quiz):
    graders = HEAD.format(top="from time import monotonic") + textwrap.dedent("""\
        def test_quick(student):
            'Is quick.'
            student.mean_square(np.ones(1))
            started = monotonic()
            student.mean_square(np.ones(11))
            assert monotonic() - started < 1
        """)
    slow = "def mean_square(x):\n    __import__('time').sleep(1.1 * (len(x) == 11))\n    return np.mean(x**2)"
    assert [each.passed for each in in_turn(quiz, graders, RIGHT, slow)] == [True, False]


@pytest.mark.parametrize("way", KEEPING)
def test_what_one_check_leaves_for_the_next_is_from_the_same_answer(quiz, way):
    top, keep, kept = KEEPING[way]
    graders = HEAD.format(top=top) + FIRST.format(keep=keep) + SECOND.format(kept=kept)
    doubled = "def mean_square(x):\n    return 2 * np.mean(x**2)"
    in_a_later_digit = "def mean_square(x):\n    return np.mean(x**2) + 1e-12 * (len(x) == 3)"
    assert in_turn(quiz, graders, RIGHT, doubled, in_a_later_digit)[-1].passed


def test_a_check_with_a_generator_of_its_own_draws_for_every_answer(quiz):
    graders = HEAD.format(top="") + textwrap.dedent("""\
        def test_drawn(student):
            'On fresh numbers.'
            x = np.random.default_rng().normal(size=13)
            assert_close(student.mean_square(x), np.mean(x**2))
        """)
    once = f"seen = []\n{RIGHT} / (len(x) != 13 or seen.append(1) or len(seen)) * (1 + 1e-12)"
    assert [each.passed for each in in_turn(quiz, graders, RIGHT, once)] == [True, True]
