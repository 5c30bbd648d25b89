"""The desk's actions, checked through nbgrader's own API. Each marker has their own, as on JupyterHub."""

import contextlib
import gzip
import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from uuid import uuid4

import pytest
import sqlalchemy as sql
from desk_support import WHY, fresh_class, grade, grade_row, hand_in_quiz, recorded
from every_kind import MASTER, SCRIPT
from nbgrader.api import Gradebook
from support import configure, edit
from test_postgres import socket_folder  # noqa: F401

from chalkgrad.course import Course
from chalkgrad.desk.actions import Actions
from chalkgrad.errors import UsageError
from chalkgrad.gradebook import claims
from chalkgrad.gradebook.database import database_url, open_gradebook, register
from chalkgrad.gradebook.desk_tables import Conflict
from chalkgrad.gradebook.scores import read_scores


class Marker:
    def __init__(self, course, login, question="why"):
        self.actions, self.login = Actions(course), login
        self.place = {"assignment": "quiz", "question": question, "tab": uuid4().hex, "marker": "not the login"}

    def __call__(self, action, **body):
        return json.loads(json.dumps(self.actions.do(action, self.place | body, self.login)))

    def open(self, student):
        return self(
            "open", answer=next(row["id"] for row in self("board", names=True)["answers"] if row["name"] == student)
        )

    def save(self, answer, *keys, **values):
        answer = self.open(answer) if isinstance(answer, str) else answer
        applied = [self("board")["rubric"][key - 1]["id"] for key in keys]
        body = {"id": uuid4().hex, "answer": answer["id"], "version": answer["version"], "applied": applied} | values
        self("save", **body)
        return body

    def set_item(self, key, points):
        item = self("board")["rubric"][key - 1]
        return self("item", id=item["id"], old=item, new=None if points is None else item | {"points": points})["moved"]


def applied(course, student):
    with open_gradebook(course) as book:
        return [item.points for item in read_scores(book, "quiz")[student].rubric.get("why", ())]


@pytest.fixture
def course(built_quiz, tmp_path):
    return fresh_class(built_quiz, tmp_path / "course")


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.end_to_end)])
def either(request, course):
    if request.param == "postgresql":
        url = f"postgresql+psycopg://chalk@/postgres?host={request.getfixturevalue('socket_folder')}"
        configure(course, f"c.CourseDirectory.db_url = {url!r}")
        course = Course(course.root)
        grade(course)
    return course


def test_a_team_marks_a_question(either):
    course = either

    def tables():
        engine = sql.create_engine(database_url(course), poolclass=sql.NullPool)
        found = sql.inspect(engine).get_multi_columns()
        return {name: str(columns) for (_, name), columns in found.items() if not name.startswith("chalkgrad_")}

    before = tables()
    assert applied(course, "student-a") == []
    team = [Marker(course, name) for name in ("ann", "bob", "cy")]

    def work(marker):
        marker("board")
        given = []
        while answer := marker("next"):
            given.append(marker.save(answer, 1, comment="Say when they are equal.")["answer"])
        return given

    with ThreadPoolExecutor(3) as pool:
        given = sum(pool.map(work, team), [])
    assert len(given) == len(set(given)) == 8
    assert recorded(course, "student-a") == (1.5, False, "Say when they are equal.")
    assert recorded(course, "student-i") == (0, False, None)

    ann, bob, _ = team
    stale = bob.open("student-a")
    ann.save("student-a", 1, 2, 3)
    with pytest.raises(Conflict):
        bob.save(stale, 2)
    assert applied(course, "student-a") == [1.5, 0.5, -0.5]

    with grade_row(course, "student-b") as row:
        row.manual_score = 0.25
    seen = ann.open("student-b")
    assert (seen["score"], seen["marker"], seen["applied"], applied(course, "student-b")) == (
        0.25,
        "formgrader",
        [],
        [],
    )
    assert {"name": "formgrader", "count": 1, "mean": 0.25} in ann("board")["markers"]

    still_open = bob.open("student-c")
    assert ann.set_item(1, 1.0) == 7
    assert [recorded(course, f"student-{each}")[0] for each in "abc"] == [1.0, 0.25, 1.0]
    bob.save(still_open, 1, adjustment=0.25)
    assert applied(course, "student-c") == [1.0, 0.25]

    # What comes back is worth what its items are worth today.
    undone = ann("undo")
    assert (undone["applied"], recorded(course, "student-a")) == (stale["applied"], (1.0, False, stale["comment"]))
    assert (undone["marker"], undone["history"][0]["undone_by"]) == (stale["marker"], "ann")
    assert tables() == before
    with Gradebook(database_url(course)) as book:
        book.remove_student("student-a")
    assert len(ann("board")["answers"]) == 8


def test_marks_survive_a_regrade_and_new_work_comes_back(course):
    ann = Marker(course, "ann")
    ann.save("student-a", 1, 3, comment="Not equal.")
    ann.save("student-b", 1)
    unchanged, changed = ann.open("student-c"), ann.open("student-d")
    for student in ("student-b", "student-d"):
        hand_in_quiz(course, student, "A second thought.")
    grade(course, force=True, feedback=True)

    page = (course.folder("feedback", "quiz", "student-a") / "quiz.html").read_text()
    assert "names the variance" in page and "calls them equal" in page and "says when they are equal" not in page
    assert recorded(course, "student-a") == (1, False, "Not equal.")
    ann.save(unchanged, 1)
    with pytest.raises(Conflict):
        ann.save(changed, 1)

    again = ann.open("student-b")
    assert again["state"] == "review" and "A second thought." in again["html"]
    ann.set_item(1, 1.25)
    assert recorded(course, "student-b") == (1.25, True, None)
    ann.save(again, 1)
    assert recorded(course, "student-b") == (1.25, False, None)
    ann("undo")
    assert recorded(course, "student-b") == (1.25, True, None)


def test_a_repeated_save_counts_once_and_undo_spares_a_later_mark(course):
    ann, bob = Marker(course, "ann"), Marker(course, "bob")
    first = ann.save("student-a", 1)
    bob.save("student-a", 2)
    assert ann("save", **first)["version"] == ""
    with pytest.raises(Conflict):
        ann("undo", answer=first["answer"], id=first["id"])
    assert recorded(course, "student-a")[0] == 0.5
    bob("undo")
    ann("undo")
    assert recorded(course, "student-a") == (0, True, None)


def test_an_automatic_mark_is_overridden_only_with_a_reason(course):
    ann = Marker(course, "ann", "mean_square")
    assert "✓" in ann.open("student-a")["html"]
    with pytest.raises(UsageError, match="reason"):
        ann.save("student-a", adjustment=1)
    ann.save("student-a", adjustment=1, comment="Hard-coded.")
    assert recorded(course, "student-a", "check_mean_square") == (1, False, "Hard-coded.")
    ann.save("student-a", comment="Hard-coded.")
    assert recorded(course, "student-a", "check_mean_square") == (3, False, None)
    ann("undo")
    assert recorded(course, "student-a", "check_mean_square") == (1, False, "Hard-coded.")
    ann.save("student-a", comment="My mistake.")
    assert recorded(course, "student-a", "check_mean_square") == (3, False, "My mistake.")


def test_a_bonus_counts_as_extra_credit(course):
    master = json.loads((course.root / MASTER).read_text())
    next(cell for cell in master["cells"] if cell["id"] == "why")["metadata"].setdefault("tags", []).append("bonus")
    (course.root / MASTER).write_text(json.dumps(master))
    register(course, course.assignments())
    Marker(course, "ann").save("student-a", 1)
    with open_gradebook(course) as book:
        scores = read_scores(book, "quiz")["student-a"]
    assert (scores.cells["why"], scores.capped, applied(course, "student-a")) == (1.5, {}, [1.5])


def test_the_rubric_follows_the_guide_and_keeps_the_desks_edits(course):
    ann = Marker(course, "ann")
    ann.save("student-a", 1, 2)
    seen = ann("board")["rubric"][1]
    ann.set_item(2, 0.25)
    with pytest.raises(Conflict, match="0.25"):
        ann("item", id=seen["id"], old=seen, new=seen | {"points": 1})
    edit(course.root / MASTER, "1.5 points: names the variance", "1 point: names their variance")
    edit(course.root / MASTER, "calls them equal", "divides by N - 1")
    rubric = ann("board")["rubric"]
    assert [(item["points"], item["text"][:11]) for item in rubric] == [
        (1, "names their"),
        (0.25, "says when t"),
        (-0.5, "divides by "),
    ]
    assert recorded(course, "student-a")[0] == 1.25
    assert ann.set_item(1, None) == 1 and applied(course, "student-a") == [0.25]


def test_similar_answers_come_together_without_names(course):
    ann = Marker(course, "ann")
    board = ann("board")
    for word in ("variance", "Jensen"):
        places = [place for place, row in enumerate(board["answers"]) if word in row["text"]]
        assert places == list(range(places[0], places[0] + 3))
    photo = ann.open("student-h")
    assert "File 2 (png)" in photo["files"]
    assert "student-" not in json.dumps([board, photo, ann("notebook", answer=photo["id"])])


def test_a_claim_runs_out(course, monkeypatch):
    ann, bob, cy = (Marker(course, name) for name in ("ann", "bob", "cy"))
    held = ann("next")["id"]
    monkeypatch.setattr(claims, "SECONDS", -1)
    lapsed = bob("next")["id"]
    assert held != lapsed == cy("next")["id"]
    assert cy("open", answer=held)["held_by"] == "ann"


@pytest.mark.parametrize(
    "values",
    [
        {"adjustment": 2.5},
        {"adjustment": -1},
        {"adjustment": float("nan")},
        {"adjustment": "1"},
        {"comment": "x" * 10_001},
        {"applied": 3},
    ],
    ids=lambda values: str(values)[:24],
)
def test_a_bad_mark_is_refused(course, values):
    with pytest.raises(UsageError):
        Marker(course, "ann").save("student-a", **values)
    assert recorded(course, "student-a") == (0, True, None)


def test_typed_points_must_be_in_range_with_items_too_and_what_the_student_reads_adds_up(course):
    ann = Marker(course, "ann")
    for adjustment in (13.5, -1.75):
        with pytest.raises(UsageError, match="from 0 to 2"):
            ann.save("student-a", 1, adjustment=adjustment)
    ann.save("student-a", 3)
    assert (recorded(course, "student-a")[0], applied(course, "student-a")) == (0, [-0.5, 0.5])
    ann.save("student-a", 1, adjustment=0.5)
    ann.set_item(1, 1.75)
    assert (recorded(course, "student-a")[0], applied(course, "student-a")) == (2, [1.75, 0.25])


def test_a_removed_item_leaves_no_zero_behind(course):
    ann, bob = Marker(course, "ann"), Marker(course, "bob")
    ticked = ann.save("student-a", 1, comment="Good.")["applied"]
    bob.set_item(1, None)
    assert recorded(course, "student-a") == (0, True, "Good.") and ann.open("student-a")["state"] == "unmarked"
    with pytest.raises(Conflict, match="removed"):
        ann.save("student-b", applied=ticked)


@pytest.mark.parametrize("command", ["build", "grade"])
def test_marks_follow_the_guide_without_the_desk(course, chalkgrad, monkeypatch, command):
    monkeypatch.chdir(course.root)
    Marker(course, "ann").save("student-a", 1)
    for old, new in [("1.5 points: names", "1.25 points: names"), ("0.5 points: says", "0.75 points: says")]:
        edit(course.root / (SCRIPT if command == "build" else MASTER), old, new)
    chalkgrad(command, "quiz", *["--jobs", "1", "--student", "student-b"] * (command == "grade"))
    assert (recorded(course, "student-a"), applied(course, "student-a")) == ((1.25, False, None), [1.25])


def test_only_answers_that_changed_come_back_with_what_was_marked(either):
    course = either
    why, plot, code = (Marker(course, "ann", name) for name in ("why", "parabola", "mean_square"))

    def waiting():
        return [marker.open("student-a")["state"] == "review" for marker in (why, plot, code)]

    def hand_in_again(text, **answers):
        hand_in_quiz(course, "student-a", text, **answers)
        grade(course, student="student-a")

    why.save("student-a", 1)
    plot.save("student-a", 1)
    code.save("student-a", adjustment=1, comment="Hard-coded.")
    for text in ("A second thought.", "A third thought."):
        hand_in_again(text)
        assert waiting() == [True, False, False]
        assert WHY["student-a"] in why.open("student-a")["earlier"]
    why.save("student-a", 1)
    assert not why.open("student-a")["earlier"]
    why("undo")
    assert WHY["student-a"] in why.open("student-a")["earlier"]
    why.save("student-a", 1)

    hand_in_again("A third thought.", mean_square="def mean_square(x):\n    return 0")
    assert waiting() == [False, False, True] and "mean_square" in code.open("student-a")["earlier"]
    code.save("student-a", adjustment=1, comment="Still.")
    (course.folder("submitted", "quiz", "student-a") / "scan.pdf").write_bytes(b"%PDF")
    grade(course, student="student-a")
    assert waiting() == [True, True, False]
    earlier = why.open("student-a")["earlier"]
    assert "A third thought." in earlier and "files beside the notebook have changed" in earlier


def test_a_gradebook_from_before_the_tables_had_versions_opens_whole(course):
    """The file is what release a3fca03 left of this class, after ann gave two marks and bob replaced one."""
    (course.root / "gradebook.db").unlink()
    with contextlib.closing(sqlite3.connect(course.root / "gradebook.db")) as db:
        db.executescript(gzip.decompress(Path(__file__).with_name("desk_gradebook.sql.gz").read_bytes()).decode())
    assert (applied(course, "student-a"), applied(course, "student-b")) == ([1.5, -0.5], [0.5, 0.25])
    hand_in_quiz(course, "student-a", "A second thought.")
    grade(course, student="student-a")
    bob = Marker(course, "bob")
    seen = bob.open("student-a")
    assert (seen["state"], seen["score"], seen["marker"], seen["comment"]) == ("review", 1, "ann", "Not equal.")
    assert WHY["student-a"] in seen["earlier"]
    assert [each["marker"] for each in bob("undo")["history"]] == ["bob", "ann"]
    assert recorded(course, "student-b") == (1.5, False, None)


def test_a_folder_without_marks_is_left_alone(course):
    shutil.rmtree(course.root / "autograded")
    with pytest.raises(UsageError, match="Nothing has been marked"):
        Marker(course, "ann")("overview")
    (course.root / "gradebook.db").unlink()
    with pytest.raises(UsageError, match="no gradebook"):
        Actions(course)
    assert not (course.root / "gradebook.db").exists() and len(course.students("quiz")) == len(WHY)


def test_a_course_whose_marked_notebooks_have_other_names_is_sent_to_formgrader(course):
    for path in list(course.root.rglob("quiz.ipynb")):
        path.rename(path.with_name("problem1.ipynb"))
    with pytest.raises(UsageError, match="Mark quiz in formgrader"):
        Marker(course, "ann")("overview")
