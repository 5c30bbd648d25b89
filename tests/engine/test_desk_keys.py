"""In Chromium: a key acts only on what is on the screen, and no typing is lost."""

import contextlib
import sqlite3

import pytest
from desk_page import open_answer, press, press_and_move, settled, shown, sit_down
from desk_support import WHY, fresh_class, grade, hand_in_quiz, recorded, serving
from playwright.sync_api import expect
from test_browser import browser  # noqa: F401
from test_desk import Marker

pytestmark = pytest.mark.end_to_end
PATIENCE_MS = 30_000


@pytest.fixture(scope="module")
def served(built_quiz, tmp_path_factory):
    home = tmp_path_factory.mktemp("desk")
    course = fresh_class(built_quiz, home / "course")
    with serving(["-m", "chalkgrad", "desk", "--no-browser", "--port=0"], course.root, home) as (root, token):
        yield course, f"{root}chalkgrad/desk/?token={token}", (course.root / "gradebook.db").read_bytes()


@pytest.fixture
def course(served):
    course, _, unmarked = served
    (course.root / "unmarked.db").write_bytes(unmarked)
    (course.root / "unmarked.db").replace(course.root / "gradebook.db")
    return course


@pytest.fixture
def seat(served, course, browser):  # noqa: F811
    def take(name, width=1300, height=700):
        page = browser.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        page.goto(served[1])
        return sit_down(page, name) if name else page

    return take


@contextlib.contextmanager
def locked(course):
    with contextlib.closing(sqlite3.connect(course.root / "gradebook.db", timeout=30)) as db:
        db.execute("BEGIN EXCLUSIVE")
        yield


def marks(course):
    with contextlib.closing(sqlite3.connect(course.root / "gradebook.db", timeout=30)) as db:
        return dict(db.execute("SELECT id, manual_score FROM grade WHERE manual_score IS NOT NULL"))


def saved(page):
    expect(page.locator("#saving")).to_have_text("All saved")
    expect(page.locator("#waiting")).to_be_hidden()
    settled(page)


def test_keys_against_a_stalled_server_mark_only_what_is_shown(course, seat):
    ann = seat("ann", 390, 700)
    ann.evaluate("ahead.promise")
    with locked(course):
        first = press_and_move(ann, "f", "Enter")
        second = shown(ann)
        press(ann, "1", "Enter", *["0", "Enter"] * 3, "u", "ArrowRight")
        ann.locator("#whole").scroll_into_view_if_needed()
        expect(ann.locator("#waiting")).to_be_in_viewport()
        expect(ann.locator("#waiting")).to_contain_text("keys give no marks")
        expect(ann.locator("#saving")).to_be_in_viewport()
        expect(ann.locator("#saving")).to_have_text("Not saved yet: 2 to send")
        assert shown(ann) == second
    expect(ann.locator("#notice")).to_contain_text("did nothing")
    saved(ann)
    third = shown(ann)
    assert marks(course) == {first: 2, second: 1.5} and third not in (first, second)

    ann.evaluate("ahead.promise")
    with locked(course):
        press_and_move(ann, "2", "Enter")
        fourth = shown(ann)
        press(ann, "1", "Enter", "c")
        ann.keyboard.type("Half of it, ")
    expect(ann.locator("#saving")).to_have_text("Not saved yet: draft kept")
    expect(ann.locator("#waiting")).to_be_hidden()
    ann.keyboard.type("but 0 for the rest.")
    assert shown(ann) == fourth
    press_and_move(ann, "Enter")
    saved(ann)
    assert marks(course) == {first: 2, second: 1.5, third: 0.5, fourth: 1.5}
    assert Marker(course, "bob")("look", answer=fourth)["comment"] == "Half of it, but 0 for the rest."


def test_the_page_says_that_it_is_opening_or_why_not_and_tries_again(seat):
    page, held = seat("ann"), []
    page.route("**/api/overview", lambda route: held.append(route), times=1)
    page.reload()
    expect(page.locator("#opening")).to_be_visible()
    while not held:
        page.wait_for_timeout(20)
    held[0].abort()
    expect(page.locator("#notice")).to_contain_text("cannot be reached")
    expect(page.locator("#opening")).to_be_hidden()
    expect(page.locator("#sheet")).to_be_visible()
    expect(page.locator("#opening")).to_be_hidden()
    expect(page.locator("#notice")).to_be_hidden()


def test_a_name_comes_first_and_undo_takes_back_only_ones_own(course, seat):
    ann, bob = seat("ann"), seat("")
    expect(bob.locator("#name")).to_be_focused()
    press(bob, "Enter", "Escape")
    expect(bob.locator("#name")).to_be_visible()
    expect(bob.locator("#sheet")).to_be_hidden()
    sit_down(bob, "bob")
    marked = press_and_move(ann, "f", "Enter")
    saved(ann)
    press(bob, "u")
    expect(bob.locator("#notice")).to_contain_text("no mark to undo")
    assert marks(course) == {marked: 2}
    assert press_and_move(ann, "u") != marked == shown(ann) and marks(course) == {}


def test_typed_points_are_taken_as_meant_or_refused(course, seat):
    ann = seat("ann")
    answer = shown(ann)
    press(ann, "2")
    for typed in ("15", "1e0", "1.5.", "-1"):
        press(ann, "Escape", "p", *typed, "Enter")
        expect(ann.locator("#clash")).to_contain_text("from 0 to 2")
        expect(ann.locator("#points")).to_have_value(typed)
    assert shown(ann) == answer and marks(course) == {}
    press_and_move(ann, "Escape", "p", *"1,5", "Enter")
    saved(ann)
    assert marks(course) == {answer: 1.5}


def test_typing_outlasts_a_reload_and_a_dropped_draft_comes_back(course, seat):
    ann = seat("ann")
    press(ann, "1", "c", *"Yo.", "ArrowLeft")
    with locked(course):
        ann.reload()
        ann.keyboard.type("u fo")
    expect(ann.locator("#comment")).to_be_focused()
    ann.keyboard.type("und 0")
    expect(ann.locator("#comment")).to_have_value("You found 0.")
    settled(ann)
    press(ann, "Escape", "u", "0", "u")
    expect(ann.locator("#comment")).to_have_value("")
    ann.reload()
    settled(ann)
    press(ann, "r")
    expect(ann.locator("#points")).to_have_value("0")
    ann.locator("#dropped button", has_text="You found").click()
    expect(ann.locator("#comment")).to_have_value("You found 0.")
    expect(ann.locator("#points")).to_have_value("1.5")

    press(ann, "a", *"Uses ")
    ann.reload()
    expect(ann.locator("#itemText")).to_be_focused()
    ann.keyboard.type("u")
    expect(ann.locator("#itemText")).to_have_value("Uses u")


def test_a_change_of_the_rubric_marks_nothing_and_moves_no_key(course, seat):
    ann = seat("ann")
    press(ann, "a", *"Vague", "Tab", *"-0,5", "Enter")
    expect(ann.locator("#editor")).to_be_hidden()
    expect(ann.locator("#rubric .item").nth(3)).to_contain_text("−0.5Vague")
    press_and_move(ann, "ArrowRight" if ann.evaluate("neighbour(1) !== state.answer.id") else "ArrowLeft")
    assert marks(course) == {}

    open_answer(ann, "student-a")
    Marker(course, "bob").set_item(1, None)
    expect(ann.locator("#notice")).to_contain_text("Item 1 has been removed")
    ann.reload()
    settled(ann)
    press_and_move(ann, "1", "2", "Enter")
    saved(ann)
    assert recorded(course, "student-a") == (0.5, False, None) and len(marks(course)) == 1


def test_a_long_answer_scrolls_and_its_picture_grows_by_keyboard(course, seat):
    Marker(course, "bob").save("student-h", 1)
    hand_in_quiz(course, "student-h", "\n\n".join([WHY["student-h"], *["And so on."] * 60, r"$\boxed{x}$"]))
    grade(course, student="student-h")
    ann = seat("ann")
    open_answer(ann, "student-h")
    expect(ann.locator("#earlier")).to_contain_text("See my photo")
    box = ann.locator("#answer menclose")
    expect(box).to_have_css("border-top-width", "1px")
    expect(box).not_to_be_in_viewport()
    press(ann, "End")
    expect(box).to_be_in_viewport()
    press(ann, "Home", "PageDown", "ArrowDown")
    assert 400 < ann.evaluate("ui.work.scrollTop") < 700
    press(ann, "z", "+", "0", "ArrowDown")
    assert ann.locator("#large").bounding_box()["width"] > 1300
    press(ann, "Escape")
    expect(ann.locator("#viewer")).to_be_hidden()
    expect(ann.locator("#points")).to_have_value("1.5")
