"""What a person meets on the site's pages."""

import html
import re
from datetime import UTC, datetime, timedelta

import pytest
from every_kind import answered
from site_support import serving
from support import as_bytes
from test_browser import browser  # noqa: F401

from chalkgrad.authoring.sample import Sampler
from chalkgrad.site.accounts import Accounts, invite_from_sheet

pytestmark = pytest.mark.end_to_end


def test_an_id_keeps_its_zeros_and_is_one_student_without_them(quiz, chalkgrad, tmp_path):
    sheet, links = tmp_path / "class.csv", tmp_path / "links.csv"
    for written in ("00123", "123"):
        sheet.write_text(f"id,name\n{written},Made Up\n")
        invite_from_sheet(quiz, sheet, links, "student", None)
        row = links.read_text("utf-8-sig").splitlines()[1]
        assert row.startswith(f"{written},")
        assert Accounts(quiz).find(row.rpartition("/")[2]).id == "00123"
    assert "00123" in chalkgrad("excuse", "quiz", "00123")


def test_a_slip_says_what_to_do_next(quiz):
    with serving(quiz) as site:
        (student,) = site.invite("ab1")
        failed = student.send("/assignments/quiz/attempts", b"%PDF-1.7").text
        assert "You have no work that counts yet" in failed and "Hand in again" in failed

        form = {"file": ("quiz.ipynb", as_bytes(Sampler(quiz.assignment("quiz")).notebook({})))}
        attempt = student.program.post(f"{site.address}/api/assignments/quiz/attempts", files=form).json()["id"]
        assert student.finished(attempt)["state"] == "marked"
        assert re.search("Not answered:.*Question", student.open(f"/attempts/{attempt}").text)

        assert '<option value="unit">' in student.open("/assignments/quiz").text
        first, second = (student.send("/assignments/quiz/regrades", exercise="unit", text="Why?") for _ in range(2))
        assert '<option value="unit">' not in first.text and '<option value="mean_square">' in first.text
        assert second.status_code == 400 and '<a href="/assignments/quiz">Back' in second.text

        (instructor,) = site.invite("prof", role="instructor")
        example = re.search("Write a date as (.*?),", html.unescape(instructor.open("/staff/assignments/quiz").text))[1]
        assert instructor.send("/staff/commands/schedule", assignment="quiz", due=example).status_code == 200


def test_a_group_is_as_late_as_its_longest_extension_leaves_it_before_it_hands_in(quiz, chalkgrad):
    chalkgrad("schedule", "quiz", "--due", f"{datetime.now(UTC) - timedelta(hours=60):%Y-%m-%d %H:%M} UTC")
    with serving(quiz) as site:
        student, _ = site.invite("ab1", "cd2")
        chalkgrad("extend", "quiz", "cd2", "--days", "1")
        site.invite("prof", role="instructor")[0].send("/staff/assignments/quiz", groups="ab1 cd2")
        assert "now is 2 days late" in student.open("/assignments/quiz").text


def test_the_feedback_is_dark_and_fits_a_phone(quiz, browser):  # noqa: F811
    with serving(quiz) as site:
        (student,) = site.invite("ab1")
        wide = "def mean_square(x):\n    return np.sum(x**2)" + " + 0" * 40
        attempt = student.hand_in(answered(mean_square=wide, why=f"$${' + '.join(['x'] * 60)}$$"))["id"]
        page = browser.new_page(viewport={"width": 375, "height": 700}, color_scheme="dark")
        page.goto(student.link)
        page.goto(f"{site.address}/attempts/{attempt}")
        brightest = """selector => Math.max(
            ...getComputedStyle(document.querySelector(selector)).backgroundColor.match(/\\d+/g).map(Number))"""
        assert all(0 < page.evaluate(brightest, each) < 80 for each in ("body", ".card", ".advice"))
        scrolls = "each => each.filter(one => one.scrollWidth > one.clientWidth).length"
        assert page.locator("html, pre").evaluate_all(scrolls) == 0
        assert page.locator("math[tabindex='0']").evaluate_all(scrolls) == 1
        page.emulate_media(media="print")
        assert page.evaluate(brightest, ".card") == 255
