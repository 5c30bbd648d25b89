"""Dates, free days, excuses and dropped work, on terms whose marks are put straight into the gradebook."""

import csv
import itertools
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from dateutil import tz
from support import configure
from test_postgres import socket_folder  # noqa: F401

from chalkgrad.course import Course
from chalkgrad.files import write_files
from chalkgrad.gradebook.database import open_gradebook
from chalkgrad.gradebook.extensions import excuse, grant_extensions
from chalkgrad.gradebook.lateness import LateWork
from chalkgrad.gradebook.schedule import read_schedule, set_dates
from chalkgrad.gradebook.term import best_to_drop, read_term

GROUP = '{"system": "Canvas", "id": "1", "prefix": "", "attempt": "", "group": "pair", "members": [{"student": "a"}, {"student": "b"}]}'  # noqa: E501


@pytest.fixture
def term(tmp_path, monkeypatch):
    """Makes a course from each assignment's points, and each (assignment, folder)'s score and time."""

    def make(points, work, **settings):
        monkeypatch.chdir(tmp_path)
        lines = [f"c.Chalkgrad.{name} = {value!r}" for name, value in settings.items()]
        Path("nbgrader_config.py").write_text("\n".join(["c = get_config()", *lines, ""]))
        course = Course(tmp_path)
        with open_gradebook(course) as book:
            for student in {folder for _, folder in work} | {"a", "b"}:
                book.add_student(student)
            for name, out_of in points.items():
                write_files(course.folder("source", name), {"p.ipynb": b"{}"})
                book.add_assignment(name)
                book.add_notebook("p", name)
                book.add_grade_cell("q", "p", name, max_score=out_of, cell_type="code")
            for (name, folder), (score, time) in work.items():
                files = {"p.ipynb": b"{}"} | ({"lms.json": GROUP.encode()} if folder == "pair" else {})
                write_files(course.folder("submitted", name, folder), files)
                course.folder("autograded", name, folder).mkdir(parents=True)
                with book.db.no_autoflush:
                    (grade,) = book.add_submission(name, folder, timestamp=time).notebooks[0].grades
                grade.auto_score, grade.needs_manual_grade = score, False
            book.db.commit()
        return course

    return make


def at(text):
    return datetime.fromisoformat(text)


@pytest.mark.parametrize(
    "zone, start",
    [
        ("America/New_York", "2025-10-30"),
        ("Europe/London", "2025-03-27"),
        ("Australia/Sydney", "2025-04-03"),
        ("Australia/Lord_Howe", "2025-10-02"),
        ("America/Santiago", "2025-09-04"),
    ],
)
def test_a_generated_term_agrees_with_a_count_on_the_calendar(term, zone, start):
    """The clocks change within each term. The count knows only dates and clock faces, and tries every set to drop."""
    rng, local = random.Random(zone), tz.gettz(zone)
    names, people = ["w", "x", "y", "z"], "abcdefgh"
    points, weights = ({name: rng.randint(1, 20) for name in names} for _ in range(2))
    due = {name: at(start) + timedelta(days=rng.randrange(4), hours=rng.randrange(5, 22), minutes=59) for name in names}
    grace, budget, to_drop = rng.choice([0, 15]), rng.randint(1, 3), rng.randint(1, 2)
    folder = {(name, who): "pair" if who in "ab" and name in "xz" else who for name in names for who in people}
    work = {}
    for name, own in dict.fromkeys((name, own) for (name, _), own in folder.items()):
        near = timedelta(days=rng.randrange(5), minutes=grace + rng.choice([-45, -20, 0, 0, 1, 20, 45]), seconds=30)
        if rng.random() < 0.9:
            work[name, own] = rng.randint(0, points[name]), (due[name] + near).replace(tzinfo=local).astimezone(UTC)
    settings = {"late_days": budget, "late_penalty_per_day": 0.3, "grace_minutes": grace, "drop_lowest": to_drop}
    course = term(points, work, lms_timezone=zone, weights=weights, **settings)
    extra = {(rng.choice(names), who): rng.randint(1, 2) for who in "acd"}
    excused = {(rng.choice(names), who) for who in "bde"}
    for name in names:
        set_dates(course, name, due=due[name].replace(tzinfo=local))
    for (name, who), days in extra.items():
        grant_extensions(course, name, [who], days)
    for name, who in excused:
        excuse(course, name, [who])

    expected = {}
    for who in people:
        left, results = budget, {}
        for name in (each for each in sorted(names, key=due.get) if (each, who) not in excused):
            score, time = work.get((name, folder[name, who]), (0, None))
            days = 0
            if time:
                face = (time.astimezone(local) - timedelta(minutes=grace)).replace(second=0)
                granted = max(extra.get((name, each), 0) for each in people if folder[name, each] == folder[name, who])
                days = max(0, (face.date() - due[name].date()).days + (face.time() > due[name].time()) - granted)
            free = min(left, days)
            left, results[name] = left - free, score * max(0, 1 - 0.3 * (days - free)) / points[name]
        best = max(
            sum(results[name] * weights[name] for name in kept) / sum(weights[name] for name in kept)
            for size in range(len(results) - to_drop, len(results) + 1)
            for kept in itertools.combinations(results, size)
        )
        expected[who] = pytest.approx(best), left
    assert {each.id: (each.share, each.free_days_left) for each in read_term(course).students} == expected


def test_what_is_dropped_is_the_best_of_all_choices():
    assert best_to_drop({"quiz": (0.2, 1), "project": (0.5, 10), "essay": (1, 10)}, 1) == ["project"]
    assert best_to_drop({"only": (0, 1)}, 2) == []
    rng = random.Random(0)
    for _ in range(200):
        results, count = {n: (rng.randint(0, 11) / 10, rng.choice([1, 1, 2, 30])) for n in range(7)}, rng.randint(1, 6)

        def mean(dropped, results=results):
            kept = [each for name, each in results.items() if name not in dropped]
            return sum(result * weight for result, weight in kept) / sum(weight for _, weight in kept)

        assert mean(best_to_drop(results, count)) == pytest.approx(
            max(map(mean, itertools.combinations(results, count)))
        )


def test_dates_are_typed_and_shown_in_the_courses_zone(term, chalkgrad):
    work = {("hw", "a"): (10, at("2026-03-02 21:00-08:00")), ("hw", "b"): (10, at("2026-03-02 23:59:20-08:00"))}
    course = term({"hw": 10, "later": 5}, work, late_penalty_per_day=0.1)
    assert "Set Chalkgrad.lms_timezone" in chalkgrad("schedule", "hw", "--due", "2026-03-02 23:59", status=2)
    configure(course, "c.Chalkgrad.lms_timezone = 'America/Los_Angeles'")
    printed = chalkgrad(
        "schedule", "hw", "--opens", "2026-02-20", "--due", "2026-03-02", "--closes", "9 March 2026, 5pm"
    )
    assert printed == "hw  opens 2026-02-20 00:00 PST, due 2026-03-02 23:59 PST, closes 2026-03-09 17:00 PDT\n"
    with open_gradebook(course) as book:
        assert book.find_assignment("hw").duedate == at("2026-03-03 07:59")
    for options, cause in [
        (["--due", "2026-03-08 02:30"], "when the clocks change"),
        (["--closes", "2026-11-01 01:30"], "when the clocks change"),
        (["--due", "02/03/2026 12:00"], "day or the month"),
        (["--due", "2026-04-01"], "would be after --closes"),
        (["--due", ""], "no date and time"),
    ]:
        assert cause in chalkgrad("schedule", "hw", *options, status=2)
    assert chalkgrad("schedule").splitlines() == [printed.strip().replace("hw", "hw   "), "later  no dates"]
    printed = chalkgrad("schedule", "hw", "--due", "2026-03-03 10:58 +0300", "--closes", "none")
    assert "b: late penalty 0 -> 1 (hw is due 2026-03-02 23:58 PST)" in printed and "closes" not in printed
    assert "b: 1 day late (due 2026-03-02 23:58 PST); late penalty 1" in chalkgrad("export", "hw", "--output", "a.csv")


def late_work(course):
    with open_gradebook(course) as gradebook:
        return LateWork(course, gradebook)


def test_what_a_hand_in_would_cost(term):
    settings = {"lms_timezone": "America/New_York", "late_days": 1, "late_penalty_per_day": 0.1}
    course = term({"first": 10, "hw": 10}, {("first", "b"): (10, at("2025-10-02 12:00Z"))}, **settings)
    set_dates(course, "first", due=at("2025-10-02 11:00Z"))
    set_dates(
        course, "hw", opens=at("2025-10-20 00:00Z"), due=at("2025-11-01 20:00-04:00"), closes=at("2025-11-04 00:00Z")
    )

    def cost(student, time):
        late = late_work(course)
        lateness = late.if_handed_in("hw", student, at(time))
        days = lateness and (lateness.days, lateness.free_days, lateness.is_after_closing)
        return days, late.share_lost("hw", student, lateness)

    assert [late_work(course).free_days_left(each) for each in "ab"] == [1, 0]
    assert cost("a", "2025-10-19 23:59Z") == (None, 0)
    assert cost("a", "2025-11-02 19:30-05:00") == ((1, 1, False), 0)
    assert cost("b", "2025-11-02 19:30-05:00") == ((1, 0, False), 0.1)
    assert cost("b", "2025-11-04 00:01Z") == ((2, 0, True), 0.2)
    grant_extensions(course, "hw", ["b"], 1)
    assert read_schedule(course, "b")["hw"].due == at("2025-11-02 20:00-05:00")
    assert cost("b", "2025-11-02 19:30-05:00") == (None, 0)
    assert cost("b", "2025-11-04 00:01Z") == ((1, 0, False), 0.1)


def test_excused_and_dropped_work_in_the_term(term, chalkgrad):
    work = {(name, "a"): (score, None) for name, score in (("x", 9), ("y", 2), ("z", 7))} | {("x", "b"): (8, None)}
    term({"x": 10, "y": 10, "z": 10}, work, drop_lowest=1)

    def rows():
        chalkgrad("export", "--output", "term.csv")
        found = csv.DictReader(Path("term.csv").read_text("utf-8-sig").splitlines())
        return [(row["z"], row["percent"], row["notes"]) for row in found]

    assert "nothing was changed" in chalkgrad("excuse", "z", "b", "nobody", status=2)
    before = rows()
    assert before[0] == ("7", "80", "y: dropped") and "behind: did not hand in y, z" in before[1][2]
    for name in "yz":
        chalkgrad("excuse", name, "B")
    assert rows() == [before[0], ("EX", "80", "y: excused; z: excused")]
    for name in "yz":
        chalkgrad("excuse", name, "b", "--undo")
    assert rows() == before


def test_an_undated_assignment_leaves_the_others_in_order(term):
    course = term(dict.fromkeys("xyz", 1), {(name, "a"): (1, None) for name in "xyz"})
    set_dates(course, "x", due=at("2025-03-01 12:00Z"))
    set_dates(course, "z", due=at("2025-02-01 12:00Z"))
    assert [each.name for each in read_term(course).assignments] == ["z", "x", "y"]


def test_an_extension_that_the_released_version_granted_in_advance(term):
    course = term({"hw": 10}, {})
    set_dates(course, "hw", due=at("2025-03-01 12:00Z"))
    with open_gradebook(course) as book, book.db.no_autoflush:
        book.add_submission("hw", "a", extension=timedelta(days=2))
    assert read_schedule(course, "a")["hw"].due == at("2025-03-03 12:00Z")
    assert grant_extensions(course, "hw", ["a"], 3).dates["a"].due == at("2025-03-04 12:00Z")
    with open_gradebook(course) as book:
        assert book.assignment_submissions("hw") == []


@pytest.mark.end_to_end
def test_the_terms_tables_on_postgresql(term, socket_folder):  # noqa: F811
    course = term({}, {})
    configure(course, f"c.CourseDirectory.db_url = 'postgresql+psycopg://chalk@/postgres?host={socket_folder}'")
    write_files(course.folder("source", "hw"), {"p.ipynb": b"{}"})
    write_files(course.folder("submitted", "hw", "a"), {"p.ipynb": b"{}"})
    course = Course(course.root)
    set_dates(course, "hw", due=at("2025-03-01 12:00Z"), closes=at("2025-03-02 12:00+01:00"))
    grant_extensions(course, "hw", ["a"], 1.5)
    assert read_schedule(course, "a")["hw"].closes == at("2025-03-03 23:00Z")
    assert late_work(course).if_handed_in("hw", "a", at("2025-03-03 12:00Z")).days == 1
    excuse(course, "hw", ["a"])
    assert late_work(course).if_handed_in("hw", "a", at("2025-03-03 12:00Z")) is None
