import random

from support import LOGISTIC, gradebook_scores, sampler, worked

from chalkgrad.authoring.sample import hand_in
from chalkgrad.notebooks.built import read_master
from chalkgrad.notebooks.items import items
from chalkgrad.similarity.page import compare
from chalkgrad.similarity.traits import code_traits

OWN = """
def fit_logistic(X, y, lam):
    {w}, {b}, {trail} = np.ones(X.shape[1]) * 0.01, 0.25, []
    for {epoch} in range(1, 70001):  # {comment}
        {gw}, {gb} = logistic_gradient({w}, {b}, X, y, lam)
        {trail}.append(np.hypot(np.linalg.norm({gw}, ord=np.inf), abs({gb})))
        if len({trail}) > 3 and np.median({trail}[-3:]) < 3e-6:
            break
        {rate} = min(0.7, 1.9 / (lam + np.square(X).sum(axis=1).mean() / 4 + 0.25))
        {w}, {b} = np.subtract({w}, {rate} * {gw}), float({b} - {rate} * {gb})
    return {w}.copy(), {b}
"""
NAMES = ("w", "b", "trail", "epoch", "gw", "gb", "rate", "comment")
ESSAY = (
    "<script>alert(1)</script> Stretching a separating vector makes every single margin larger, so the descent keeps "
    "walking outward for ever, like a ball on an endless slope, until some spring is attached that pulls it home again."
)


def honest(seed, **answers):
    """Catalogued routes, which many students share. The fit is not the reference's, which is long enough to be flagged."""
    chosen = sampler().random_answers(random.Random(seed), 0.3) | {"fit_logistic": None}
    return worked(**dict.fromkeys(sampler().references) | chosen | answers)


def listed(pairs):
    return {(pair.first.student, pair.second.student) for pair in pairs}


def test_rare_likeness_is_listed_and_common_likeness_is_not(course, chalkgrad, tmp_path):
    for number in range(25):
        hand_in(course, LOGISTIC, f"s{number:02}", honest(number))
    model = items(read_master(course.assignment(LOGISTIC)))["heavy_penalty"].model_answer
    planted = {
        "code_a": {"fit_logistic": OWN.format(**{name: name for name in NAMES})},
        "code_b": {"fit_logistic": OWN.format(**{name: f"my_{name}" for name in NAMES}) + "print('mine')"},
        "text_a": {"why_weights_diverge": ESSAY},
        "text_b": {"why_weights_diverge": "I think: " + ESSAY.upper()},
        "leak_code": sampler().references,
        "leak_text": {"heavy_penalty": model},
    }
    for number, (student, answers) in enumerate(planted.items()):
        hand_in(course, LOGISTIC, student, honest(100 + number, **answers))
    hand_in(course, LOGISTIC, "unreadable", {})
    found = compare(course, course.assignment(LOGISTIC))
    assert listed(found.pairs) == {("code_a", "code_b"), ("text_a", "text_b")}
    assert {first for first, _ in listed(found.with_the_reference)} == {"leak_code", "leak_text"}

    printed = chalkgrad("similar", LOGISTIC, "--export", tmp_path / "moss", status=1)
    assert "code_a and code_b: fit_logistic" in printed and "unreadable is not compared" in printed
    page = (course.root / "reports" / f"{LOGISTIC}-similar.html").read_text()
    assert "my_trail" in page and "&lt;script&gt;" in page and "<script" not in page.lower()
    exported = (tmp_path / "moss/submissions/code_a" / f"{LOGISTIC}.py").read_text()
    assert "np.hypot" in exported and "plt" not in exported and compile(exported, "exported", "exec")
    assert "not empty" in chalkgrad("similar", LOGISTIC, "--export", tmp_path / "moss", status=2)
    assert gradebook_scores(course) == {}


def test_a_shared_uncatalogued_bug_adds_to_the_weight(course, chalkgrad):
    bug = OWN.format(**{name: name for name in NAMES}).replace("return w.copy(), b", "return w.copy(), b + 7")
    for student in "ab":
        hand_in(course, LOGISTIC, student, worked(fit_logistic=bug.replace("70001", "300")))
    (before,) = compare(course, course.assignment(LOGISTIC)).pairs
    chalkgrad("grade", LOGISTIC)
    (after,) = compare(course, course.assignment(LOGISTIC)).pairs
    assert after.weight > before.weight and any("same bug" in each.what for each in after.shared)


def test_names_are_set_aside_and_brackets_are_not():
    assert code_traits("y = 1 / (1 + np.exp(-a))  # mine") == code_traits("print(z)\nout = 1 / (1 + np.exp(-z))")
    assert code_traits("y = 1 / (1 + np.exp(-a))") != code_traits("y = 1 / 1 + np.exp(-a)")
