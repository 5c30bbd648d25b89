"""`chalkgrad serve` over HTTP. The gradebook is read with nbgrader's own API."""

import contextlib
import io
import json
import re
import shutil
import sqlite3
import zipfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from every_kind import GRADERS, answered
from ordinary_support import hidden, known, notebook, solved
from site_support import eventually, serving, session
from support import as_bytes, configure, edit, gradebook_scores

from chalkgrad.authoring.sample import hand_in
from chalkgrad.course import Course
from chalkgrad.files import write_whole, zipped
from chalkgrad.site.server import ROUTES

WRONG_CODE = {"mean_square": "def mean_square(x):\n    return np.sum(x**2)"}
WRONG_CHOICE = {"shifted": 'shifted = "A"'}
slow = pytest.mark.end_to_end


def recorded(course, expected, name="quiz"):
    assert eventually(lambda: gradebook_scores(course, name) == expected)


def ago(**length):
    return f"{datetime.now(UTC) - timedelta(**length):%Y-%m-%d %H:%M} UTC"


def test_from_handing_in_to_published_marks(quiz, chalkgrad):
    with serving(quiz) as site:
        (student,) = site.invite("ab1")
        handout = zipfile.ZipFile(io.BytesIO(student.open("/assignments/quiz/handout").content))
        assert handout.read("quiz/quiz.ipynb") == Path("release/quiz/quiz.ipynb").read_bytes()

        failed = student.hand_in(b"%PDF-1.7", file="essay.pdf")
        assert failed["state"] == "failed" and failed["message"] and failed["marks"] is None
        right, wrong = (student.hand_in(answered(**keys)) for keys in ({}, WRONG_CHOICE))
        assert right["marks"] == wrong["marks"] and right["marks"]["earned"] == right["marks"]["points"] == 5
        page = student.send("/assignments/quiz/attempts", answered(**WRONG_CODE, **WRONG_CHOICE)).text
        assert "Receipt" in page and "Where marks were lost" in page and "2 / 12" in page and "<i>" not in page
        recorded(quiz, {"ab1": 5})
        assert "7 more attempts" in student.open("/assignments/quiz").text
        assert student.open("/assignments/quiz/feedback").status_code == 403
        assert "0 marked, 1 unchanged" in chalkgrad("grade", "quiz")

        chalkgrad("publish", "quiz", "--force")
        assert [student.attempt(each["id"])["marks"]["earned"] for each in (right, wrong)] == [9, 8]
        assert "5 / 12" in student.open("/assignments/quiz/feedback").text
        assert student.upload(answered()).status_code == 403
        assert session().get(f"{site.address}/health").status_code == 200
    assert student.token not in site.log.read_text() + Path("site-data/changes.log").read_text()


@slow
def test_every_route_as_every_role(quiz):
    with serving(quiz) as site:
        owner, other = site.invite("owner", "other")
        people = {"owner": owner, "other": other, "nobody": None}
        people |= {role: site.invite(role, role=role)[0] for role in ("marker", "instructor")}
        attempt = owner.hand_in(answered())["id"]
        recorded(quiz, {"owner": 9})
        owner.send("/assignments/quiz/regrades", exercise="unit", text="<script>why</script>")
        request = re.search(r"staff/regrades/(\w+)", page := people["marker"].open("/staff").text)[1]
        assert "<script>" not in page
        students, staff, instructor = {"owner", "other"}, {"marker", "instructor"}, {"instructor"}
        allowed = {
            "GET /": students | staff,
            "GET /health": {*people},
            "GET /signin/wrong": set(),
            "POST /signout": students | staff,
            "GET /assignments/quiz": students,
            "GET /assignments/quiz/handout": students,
            "POST /assignments/quiz/attempts?student=other": students | instructor,
            "GET /assignments/quiz/feedback?student=owner": staff,
            "POST /assignments/quiz/regrades": students,
            f"GET /attempts/{attempt}": {"owner", "instructor"},
            "POST /api/assignments/quiz/attempts?student=other": students | instructor,
            f"GET /api/attempts/{attempt}": {"owner", "instructor"},
            "GET /staff": staff,
            f"POST /staff/regrades/{request}": staff,
            "GET /staff/assignments/quiz": instructor,
            "POST /staff/assignments/quiz": instructor,
            "POST /staff/commands/report": instructor,
            "GET /staff/reports/quiz.html": instructor,
            "GET /staff/lms": instructor,
            "POST /staff/lms": instructor,
            "GET /lti/keys": {*people},
            "GET /lti/login": set(),
            "POST /lti/launch": set(),
            "GET /lti/register": instructor,
            "GET /desk/": staff,
            "GET /desk/static/desk.css": staff,
            "POST /desk/api/overview": staff,
            "GET /desk/file/quiz/none/1": set(),
        }
        paths = [each.split()[1].partition("?")[0] for each in allowed]
        assert [route for route in ROUTES if not any(re.fullmatch(route, path) for path in paths)] == []
        for line, expected in allowed.items():
            method, path = line.split()
            statuses = {
                who: (person.program if person else session()).request(method, site.address + path).status_code
                for who, person in people.items()
            }
            assert {who for who, status in statuses.items() if status not in (401, 403, 404)} == expected, line
            assert max(statuses.values()) < 500, line
            # The browser would send its cookie along with another site's form.
            for person in (people[who] for who in expected if method == "POST"):
                person.open()
                assert person.browser.post(site.address + path, data={"xsrf": "guess"}).status_code == 403, line

        people["marker"].send(f"/staff/regrades/{request}", text="It stands.")
        assert (
            "It stands." in owner.open("/assignments/quiz").text
            and "It stands." not in other.open("/assignments/quiz").text
        )
        site.invite("owner")
        assert owner.open().status_code == owner.upload(answered()).status_code == 401


@slow
def test_dates_the_allowance_and_limits(quiz, chalkgrad):
    configure(quiz, "c.Chalkgrad.attempts_per_hour = 1", "c.Chalkgrad.size_limit_mb = 1")
    configure(quiz, "c.Chalkgrad.late_penalty_per_day = 0.5")
    with serving(quiz) as site:
        student, late = site.invite("ab1", "cd2")
        (instructor,) = site.invite("teacher", role="instructor")
        assert student.upload(b" " * (2**20 + 1)).status_code == 413
        assert student.upload(b"no zip", file="work.zip").status_code == 400
        assert student.upload(zipped({"../out.ipynb": b"{}"}), file="work.zip").status_code == 400
        student.hand_in(zipped({"quiz/quiz.ipynb": as_bytes(answered(**WRONG_CODE))}), file="work.zip")
        refused = student.upload(answered())
        assert refused.status_code == 429 and 3000 < int(refused.headers["Retry-After"]) <= 3600
        held = student.send("/assignments/quiz/attempts", answered())
        recorded(quiz, {"ab1": 9})
        assert student.attempt(held.url.rpartition("/")[2]) == {"state": "waiting", "marks": None}
        assert "Full marks" not in student.open(held.url.removeprefix(site.address)).text

        dates = {"assignment": "quiz", "due": ago(hours=2), "closes": ago(hours=1)}
        assert instructor.send("/staff/commands/schedule", **dates).status_code == 200
        assert late.upload(answered()).status_code == 403
        assert (
            instructor.send("/staff/commands/extend", assignment="quiz", students="--help", days="1").status_code == 409
        )
        instructor.send("/staff/commands/extend", assignment="quiz", students="cd2", days="1")
        chalkgrad("publish", "quiz", "--force")
        assert "withheld" in late.hand_in(answered())["marks"]
        assert student.attempt(held.url.rpartition("/")[2])["marks"]["earned"] == 9
        recorded(quiz, {"ab1": 9, "cd2": 9})
        assert "ab1" in instructor.send("/staff/commands/export", assignment="quiz").text
    assert any(
        "teacher" in line and "--days=1" in line for line in Path("site-data/changes.log").read_text().splitlines()
    )


@slow
def test_a_late_attempt_asks_first_and_the_best_is_chosen_after_its_penalty(quiz, chalkgrad):
    configure(quiz, "c.Chalkgrad.late_penalty_per_day = 0.5")
    chalkgrad("schedule", "quiz", "--due", ago(hours=2))
    hand_in(quiz, "quiz", "ab1", answered(**WRONG_CHOICE))
    with serving(quiz) as site:
        (student,) = site.invite("ab1")
        assert "loses 50%" in student.open("/assignments/quiz").text
        assert student.send("/assignments/quiz/attempts", answered()).status_code == 409
        student.send("/assignments/quiz/attempts", answered(**WRONG_CODE), late="on")
        recorded(quiz, {"ab1": 6})
        assert Path("superseded/ab1/quiz/1/quiz.ipynb").exists()

        # That attempt is made an early one.
        site.kill()
        (described,) = Path("site-data/attempts").glob("*/attempt.json")
        early = datetime.now(UTC) - timedelta(hours=3)
        described.write_text(json.dumps(json.loads(described.read_text()) | {"time": early.isoformat()}))
        configure(quiz, 'c.Chalkgrad.attempt_that_counts = "best"')
        site.start()
        assert student.hand_in(answered())["state"] == "marked"
        student.browser.cookies.clear()
        assert "<b>counts</b>" not in student.open("/assignments/quiz").text
        assert gradebook_scores(quiz, "quiz") == {"ab1": 6}
        chalkgrad("extend", "quiz", "ab1", "--days", "1")
        recorded(quiz, {"ab1": 9})


@slow
def test_receipts_outlive_a_kill_a_locked_gradebook_and_a_restored_backup(quiz, tmp_path):
    with serving(quiz) as site:
        students = site.invite(*(f"s{n}" for n in range(6)))
        students[0].open()
        with contextlib.closing(sqlite3.connect("gradebook.db", isolation_level=None)) as other:
            other.execute("BEGIN EXCLUSIVE")
            receipts = [each.upload(answered()).json()["id"] for each in students]
            site.kill()
        backup = shutil.make_archive(tmp_path / "backup", "gztar", quiz.root)
        shutil.unpack_archive(backup, tmp_path / "restored", filter="tar")
        site.course = Course(tmp_path / "restored")
        site.start()
        assert {each.finished(receipt)["state"] for each, receipt in zip(students, receipts, strict=True)} == {"marked"}
        recorded(site.course, {f"s{n}": 9 for n in range(6)})

        def marked_at():
            return {
                path: path.stat().st_mtime_ns for path in site.course.root.glob("site-data/attempts/*/outcome.json")
            }

        before = marked_at()
        site.kill()
        site.start()
        last = students[0].hand_in(answered(**WRONG_CODE))
        assert last["state"] == "marked" and len(before) == 6 and before.items() < marked_at().items()


@slow
def test_an_endless_loop_holds_up_nobody_else(quiz):
    configure(quiz, "c.Chalkgrad.time_limit = 300")
    with serving(quiz) as site:
        looping, other = site.invite("looping", "other")
        endless = answered(mean_square="def mean_square(x):\n    while True:\n        pass")
        stuck = [looping.upload(endless).json()["id"] for _ in range(4)]
        assert other.hand_in(answered())["state"] == "marked"
        assert {looping.attempt(each)["state"] for each in stuck} == {"waiting"}


@slow
def test_a_group_shares_its_attempts_and_a_changed_grader_marks_everyone_again(quiz, chalkgrad):
    hand_in(quiz, "quiz", "collected", answered())
    chalkgrad("grade", "quiz")
    with serving(quiz) as site:
        first, second, _ = site.invite("a", "b", "c")
        (instructor,) = site.invite("teacher", role="instructor")
        assert instructor.send("/staff/assignments/quiz", groups="a, nobody").status_code == 400
        assert instructor.send("/staff/assignments/quiz", groups="A, b\r\n").status_code == 200
        attempt = first.hand_in(answered())
        assert second.attempt(attempt["id"])["marks"] == attempt["marks"]
        assert instructor.send("/staff/assignments/quiz", groups="a, c").status_code == 400
        group = eventually(lambda: gradebook_scores(quiz, "quiz").keys() - {"collected"}).pop()
        chalkgrad("export", "--output", "term.csv")
        assert {line.split(",")[0] for line in Path("term.csv").read_text().splitlines() if ",9" in line} == {
            "a",
            "b",
            "collected",
        }

        working = GRADERS.read_text()
        GRADERS.write_text(working + "\nthis is no Python")
        waiting = second.upload(answered()).json()["id"]
        assert eventually(lambda: "SyntaxError" in instructor.open("/staff").text)
        assert second.attempt(waiting)["state"] == "waiting"
        GRADERS.write_text(working)
        edit(GRADERS, '"uniform_mean_square", points=2', '"uniform_mean_square", points=4')
        recorded(quiz, {"collected": 11, group: 11})
        assert eventually(lambda: first.attempt(attempt["id"])["marks"]["earned"] == 7)


@slow
def test_hidden_tests_stay_hidden(quiz, chalkgrad):
    master = notebook(
        known("double", solved("def double(x):", "return 2 * x"), solution=True),
        known("unseen", hidden("assert double(31337) == 62674"), grade=True, points=2),
        known("shown", "assert double(2) == 4", grade=True, points=1),
    )
    write_whole(Path("source/ps1/ps1.ipynb"), as_bytes(master))
    chalkgrad("build", "ps1")
    work = json.loads(Path("release/ps1/ps1.ipynb").read_text())
    work["cells"][0]["source"] = (
        "seen = []\ndef double(x):\n    seen.append(x)\n    assert x != 2, seen\n    return 2 * x"
    )
    with serving(quiz) as site:
        (student,) = site.invite("ab1")
        attempt = student.hand_in(work, "ps1")
        assert [[each["name"] for each in attempt["marks"][key]] for key in ("exercises", "withheld")] == [
            ["shown"],
            ["unseen"],
        ]
        assert "31337" not in json.dumps(attempt) + student.open(f"/attempts/{attempt['id']}").text
        recorded(quiz, {"ab1": 2}, "ps1")
        chalkgrad("publish", "ps1")
        assert "2 / 3" in student.open("/assignments/ps1/feedback").text
