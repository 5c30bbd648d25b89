"""The site's rules that need no server: the allowance, what is withheld, invitations and publishing."""

import contextlib
import csv
import json
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from every_kind import GRADERS, SCRIPT, answered
from hypothesis import given
from hypothesis import strategies as st
from support import as_bytes, configure, gradebook_scores, write_zip

from chalkgrad.authoring.sample import hand_in
from chalkgrad.site.accounts import Account, Accounts
from chalkgrad.site.allowance import Allowance
from chalkgrad.site.attempts import Attempt, Attempts, Outcome
from chalkgrad.site.counting import attempt_id_in, record
from chalkgrad.site.marking import Workers
from chalkgrad.site.switches import read_switches

START = datetime(2026, 3, 2, 12, tzinfo=UTC)


def at(minute):
    return START + timedelta(minutes=minute)


def attempts_at(*minutes):
    return [Attempt(Path(str(n)), "hw", "s", ["s"], "s", at(minute), [], 0) for n, minute in enumerate(minutes)]


def test_the_allowance_refills_one_by_one():
    made = attempts_at(0, 0, 0)
    seen = [(each.left, each.next_at) for minute in (0, 19, 20, 59, 60) for each in [Allowance(3, made, at(minute))]]
    assert seen == [(0, at(20)), (0, at(20)), (1, at(40)), (2, at(60)), (3, None)]


def test_a_later_attempt_takes_over_the_turn_of_one_that_is_held():
    first, second, third = made = attempts_at(0, 1, 2)
    assert Allowance(1, made, at(3)).shown_at == {first: at(0), third: at(60)}
    assert not Allowance(1, made, at(600)).shows(second)


def test_a_file_that_cannot_be_marked_uses_none():
    made = attempts_at(0, 1)
    made[0].outcome = Outcome("", 0, problem="no notebook")
    assert Allowance(1, made, at(1)).shows(made[1])


@given(st.lists(st.integers(0, 200), max_size=30), st.integers(1, 6))
def test_nobody_sees_more_than_the_allowance_and_the_last_attempt_is_always_shown(minutes, per_hour):
    made = attempts_at(*sorted(minutes))
    allowance = Allowance(per_hour, made, at(260))
    times = sorted(allowance.shown_at.values())
    for first, start in enumerate(times):
        for last, end in enumerate(times[first:], first):
            assert last - first < per_hour + (end - start) / timedelta(hours=1) * per_hour - 0.999
    assert all(map(allowance.shows, made[-1:]))


def test_hints_are_the_same_whether_values_and_choices_are_right_or_wrong(quiz, chalkgrad):
    # The function reads a choice, so that a note on what it builds on could tell the verdict.
    slips = {
        "uniform_mean_square": "def uniform_mean_square(width, n):\n    return n * width**2 / 3 + 1.25",
        "mean_square": "def mean_square(x):\n    return np.sum(x**2) * len(shifted)",
    }
    said = []
    for keys in ({}, {"n_params": "n_params = 7", "shifted": 'shifted = "A"', "convex": 'convex = ["B"]'}):
        Path("work.ipynb").write_bytes(as_bytes(answered(**slips, **keys)))
        said.append([chalkgrad("mark", "work.ipynb", "--hints", *more) for more in ((), ("--json",))])
    assert said[0] == said[1]
    text, marks = said[0][0], json.loads(said[0][1])
    assert [each["name"] for each in marks["withheld"]] == ["n_params", "unit", "shifted", "convex"]
    assert marks["points"] == 5 and "shifted  ? / 1" in text
    formula = marks["exercises"][1]
    assert formula["earned"] == 0 and not any(
        map(str.isdigit, formula["checks"][0]["reason"] + formula["checks"][0]["advice"])
    )
    assert "withheld" not in json.loads(chalkgrad("mark", "work.ipynb", "--json"))


def hints(chalkgrad, **answers):
    Path("work.ipynb").write_bytes(as_bytes(answered(**answers)))
    return json.loads(chalkgrad("mark", "work.ipynb", "--hints", "--json"))


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("return 0,5 * width", "`0,5`: A comma"),
        ("return n^2", "Write `**`"),
        ("n * width**2 / 3", "it returns nothing"),
        ("return n * W**2 / 3", "not among its symbols (`width`, `n`)"),
        ("return n * width**2 / 7", "it differs from the right formula"),
    ],
)
def test_hints_name_a_formulas_slip_of_form_and_none_of_its_values(quiz, chalkgrad, body, said):
    marks = hints(chalkgrad, uniform_mean_square=f"def uniform_mean_square(width, n):\n    {body}")
    (check,) = marks["exercises"][1]["checks"]
    assert said in check["reason"] + check["advice"] and "expected" not in check["reason"]


WRONG_FORMULA = "def uniform_mean_square(width, n):\n    return n * width**2 / 2"


@pytest.fixture
def longer_quiz(quiz, chalkgrad):
    """With functions that come after the formula, the values and the choices. The reference's `total` uses the formula."""
    functions = {"total": "uniform_mean_square(x, 7)", "twice": "2 * x", "plus": "x + 1"}
    cell = "\n\n# %% [markdown]\n# ### Exercise: `{0}`\n"
    cell += "\n\n# %%\ndef {0}(x):\n    # BEGIN SOLUTION\n    return {1}\n    # END SOLUTION\n"
    check = '\n\n# %%\nwith check("{0}"):\n    expect({0}(3.0), {1})\n'
    examples = zip(functions.items(), (21, 6, 4), strict=True)
    SCRIPT.write_text(
        SCRIPT.read_text() + "".join(cell.format(*each) + check.format(each[0], x) for each, x in examples)
    )
    tests = "".join(f'test_{name} = agrees("{name}", points=1, x=(1, 9))\n' for name in functions)
    GRADERS.write_text(GRADERS.read_text().replace("import assert_close", "import agrees, assert_close") + tests)
    chalkgrad("build", "quiz")


@pytest.mark.end_to_end
def test_hints_show_no_value_of_the_references_formula(longer_quiz, chalkgrad):
    def shown(**answers):
        return {each["name"]: each for each in hints(chalkgrad, **answers)["exercises"]}

    # The reference's formula gives 7777 here, and the student's 11665.5.
    telling = {
        "total": "def total(x):\n    return -1.0",
        "twice": "def twice(x):\n    raise ValueError(uniform_mean_square(1.0, 23331))",
        "plus": "def plus(x):\n    return uniform_mean_square(1.0, 23331)",
    }
    early = shown(uniform_mean_square=WRONG_FORMULA, **telling)
    for name in telling:
        (check,) = early[name]["checks"]
        assert "give away `uniform_mean_square`" in check["reason"]
        assert not any(map(str.isdigit, check["reason"] + check["advice"] + check["finding"] + early[name]["note"]))
    assert chalkgrad("mark", "work.ipynb").count("7777") >= 2
    assert "7777" in shown(**telling)["twice"]["checks"][0]["reason"]

    stopped = "import os\nk = uniform_mean_square(1.0, 231)\nif k < 100: k = os._exit(int(k))\ndef twice(x):\n    return k * x"
    assert "status 77" not in json.dumps(hints(chalkgrad, uniform_mean_square=WRONG_FORMULA, twice=stopped))


@pytest.mark.end_to_end
@pytest.mark.parametrize(
    "answers",
    [
        {"shifted": "globals().update(shifted='KEY')"},
        {
            "mean_square": "calls = []\ndef mean_square(x):\n    calls.append(1)\n    return np.mean(x**2)",
            "shifted": "import os\nshifted = os.fspath('KEY')",
            "twice": "def twice(x):\n    return 2 * x * bool(calls)",
        },
        {
            "shifted": "shifted = 'KEY'",
            "twice": "def twice(x):\n    return 2 * x * len(shifted) if x else 5",
            "plus": "def plus(x):\n    return x + 1 + twice(0)",
        },
        {
            "shifted": "shifted = 'KEY'",
            "twice": "def twice(x): return t'{x}'\ndef twice(x):\n    return 2 * x",
        },
    ],
    ids=[
        "whether it is answered",
        "whether the process is new",
        "whether the reference stands in",
        "whether it is refused",
    ],
)
def test_code_cannot_learn_the_verdict_on_a_choice(longer_quiz, chalkgrad, answers):
    right, wrong = (
        hints(chalkgrad, **{name: code.replace("KEY", key) for name, code in answers.items()}) for key in "BA"
    )
    assert right == wrong


def marked_attempt(course, workers, time, **answers):
    attempt = Attempts(course).write(
        "quiz", "ann_1", ["ann_1"], "ann_1", time, {"quiz.ipynb": as_bytes(answered(**answers))}
    )
    workers.mark(attempt)
    return attempt


@pytest.mark.end_to_end
def test_of_an_attempt_and_collected_work_the_later_counts(quiz, chalkgrad):
    def collect(minute, *options, status=0):
        Path("times.csv").write_text(f"id,submitted\n1,{at(minute or 0):%Y-%m-%d %H:%M:%S} UTC\n")
        download = write_zip("a.zip", {"ann_1_10_a.ipynb": as_bytes(answered(unit="unit = 0"))})
        return chalkgrad("collect", "quiz", download, *["--times=times.csv"] * bool(minute), *options, status=status)

    def counts():
        assert record(quiz, quiz.assignment("quiz"), {"ann_1": made}) == []
        return attempt_id_in(folder) in {each.id for each in made} and gradebook_scores(quiz, "quiz")["ann_1"]

    workers, folder = Workers(quiz, "quiz", 1, None), quiz.folder("submitted", "quiz", "ann_1")
    with contextlib.closing(workers.pool):
        collect(20)
        made = [marked_attempt(quiz, workers, at(10))]
        assert not counts()
        made.append(marked_attempt(quiz, workers, at(30), unit="unit = 0", shifted="shifted = 'A'"))
        assert counts() == 7
        assert "is later, and is kept" in collect(20) and "may be later" in collect(None, status=1)
        assert counts() == 7
        assert "1 collected" in collect(40) and not counts()
        made.append(marked_attempt(quiz, workers, at(50)))
        assert counts() == 9
        assert "1 collected" in collect(40, "--replace") and not counts()

        # A copy that the instructor has mended gets its marks from `grade`, and keeps them.
        made.append(marked_attempt(quiz, workers, at(60)))
        assert counts() == 9
        (folder / "quiz.ipynb").write_bytes(as_bytes(answered(unit="unit = 0")))
        assert counts() == 9 and "1 marked" in chalkgrad("grade", "quiz") and counts() == 8


def links():
    return {row["id"]: row["link"] for row in csv.DictReader(Path("links.csv").read_text("utf-8-sig").splitlines())}


def account(course, link):
    return Accounts(course).find(link.rpartition("/")[2])


@pytest.mark.parametrize(
    "sheet",
    [
        *("id\nAB1\ncd2\n", "ID;Name\r\n\r\nAB1;\r\ncd2;\r\n", "The class\n\nid,section\nAB1,1\ncd2,1\n,\n"),
        *("```csv\nid,section\nAB1,1\ncd2,1\n```\n", "~~~\r\nid\r\nAB1\r\ncd2\r\n~~~"),
        "| id | section |\n|:---|---|\n| AB1 | 1 |\n| cd2 | 1 |\n",
    ],
)
def test_an_invitation_keeps_a_known_student_and_stores_no_token(quiz, chalkgrad, sheet):
    hand_in(quiz, "quiz", "ab1", answered())
    Path("class.csv").write_text(sheet)
    chalkgrad("invite", "class.csv", "--output", "links.csv", "--url", "https://ml.example.edu/c/")
    first = links()
    assert first["cd2"].startswith("https://ml.example.edu/c/signin/") and Path("links.csv").stat().st_mode & 0o077 == 0
    assert [account(quiz, each) for each in first.values()] == [Account(key, "", "student") for key in ("ab1", "cd2")]
    assert first["cd2"].rpartition("/")[2] not in Path("site-data/accounts.json").read_text()
    chalkgrad("invite", "class.csv", "--output", "links.csv")
    chalkgrad("revoke", "AB1")
    assert [bool(account(quiz, each)) for each in (*first.values(), *links().values())] == [False, False, False, True]


def test_a_bad_invitation_replaces_no_link(quiz, chalkgrad):
    Path("class.csv").write_text("id\nab1\n")
    chalkgrad("invite", "class.csv", "--output", "links.csv")
    Path("other.csv").write_text("colour,size\nred,large\n")
    assert "title id" in chalkgrad("invite", "other.csv", "--output", "links.csv", status=2)
    assert "--role" in chalkgrad("invite", "class.csv", "--output", "links.csv", "--role", "dean", status=2)
    assert "--url" in chalkgrad("invite", "class.csv", "--output", "links.csv", "--url", "example.edu", status=2)
    chalkgrad("invite", "class.csv", "--output", "class.csv/links.csv", status=1)
    chalkgrad("invite", "class.csv", "--output", "source", status=1)
    assert account(quiz, links()["ab1"])


def test_publishing_stops_for_answers_that_wait_and_extensions_that_run(quiz, chalkgrad):
    hand_in(quiz, "quiz", "ab1", answered(why="By Jensen.", parabola="plt.plot(1)"))
    chalkgrad("grade", "quiz")
    chalkgrad("schedule", "quiz", "--due", f"{datetime.now(UTC) - timedelta(days=1):%Y-%m-%d %H:%M} UTC")
    chalkgrad("extend", "quiz", "ab1", "--days", "3")
    said = chalkgrad("publish", "quiz", status=1)
    assert "2 answers still wait at the desk for a mark or a review, from ab1" in said and "runs for ab1" in said
    assert not read_switches(quiz, "quiz").is_published
    chalkgrad("publish", "quiz", "--force")
    assert read_switches(quiz, "quiz").is_published
    chalkgrad("publish", "quiz", "--undo")
    assert not read_switches(quiz, "quiz").is_published


def test_the_site_does_not_start_without_the_sandbox(quiz, chalkgrad):
    configure(quiz, "c.Chalkgrad.sandbox = False")
    assert "without the sandbox" in chalkgrad("serve", "--port", "0", status=1)


def test_an_attempt_that_the_disk_refuses_leaves_nothing(quiz, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    attempts = Attempts(quiz)
    kept = attempts.write("quiz", "s", ["s"], "s", START, {"quiz.ipynb": b"{}"})
    shutil.copytree(kept.path, kept.path.with_name("killed.partial"))
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="No space"):
        attempts.write("quiz", "s", ["s"], "s", START, {"quiz.ipynb": b"{}"})
    assert [*Attempts(quiz).by_id] == [kept.id] == [path.name for path in kept.path.parent.iterdir()]
