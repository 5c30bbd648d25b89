"""The whole way in Chromium, in the frame of an LMS on another site, with third-party cookies blocked."""

import json
import shutil

import pytest
from every_kind import answered
from lti_support import linked
from playwright.sync_api import expect, sync_playwright
from site_support import eventually
from support import as_bytes, require
from test_browser import PATIENCE_MS, QUIET, keep_picture

pytestmark = pytest.mark.end_to_end
BLOCK_THIRD_PARTY = {"profile": {"cookie_controls_mode": 1, "block_third_party_cookies": True}}


@pytest.fixture
def page(tmp_path):
    program = require(shutil.which("chromium") or shutil.which("google-chrome"), "Chromium")
    (tmp_path / "profile" / "Default").mkdir(parents=True)
    (tmp_path / "profile" / "Default" / "Preferences").write_text(json.dumps(BLOCK_THIRD_PARTY))
    with sync_playwright() as playwright:
        context = playwright.chromium.launch_persistent_context(
            tmp_path / "profile", executable_path=program, args=QUIET
        )
        context.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        yield context.pages[0]


def hand_in(tool):
    tool.locator("input[type=file]").set_input_files(
        {"name": "quiz.ipynb", "mimeType": "text/plain", "buffer": as_bytes(answered())}
    )
    tool.get_by_role("button", name="Hand in").click()
    expect(tool.get_by_text("Receipt")).to_be_visible()


def test_picking_handing_in_and_publishing_inside_the_frame(quiz, page):
    with linked(quiz, host="localhost") as (site, lms):
        lms.columns.clear()
        lms.add("1", name="Made Up")
        tool, errors = page.frame_locator("iframe"), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(f"{lms.address}/page?user=prof")
        expect(tool.get_by_role("heading", name="Add an assignment")).to_be_visible()
        keep_picture(page, "lti-pick")
        tool.get_by_role("button", name="Add quiz").click()
        expect(tool.get_by_text("Added")).to_be_visible()

        page.goto(f"{lms.address}/page?user=1&link=quiz")
        expect(tool.get_by_role("heading", name="quiz")).to_be_visible()
        assert page.frames[1].evaluate("document.cookie = 'plain=1; SameSite=None; Secure'; document.cookie") == ""
        hand_in(tool)
        keep_picture(page, "lti-student")
        # The frame's sign-in is of no use outside the LMS.
        assert page.goto(site.address).status == 401

        page.goto(f"{lms.address}/page?user=prof&link=quiz")
        tool.get_by_label("Even if answers wait").check()
        tool.get_by_role("button", name="Publish").click()
        assert eventually(lambda: lms.marks == {("quiz", "1"): 9})
        tool.get_by_role("link", name="All assignments").click()
        tool.get_by_role("link", name="Open the desk").click()
        expect(tool.locator("#desk")).to_be_visible()
        keep_picture(page, "lti-desk")
        page.frames[1].goto(f"{site.address}/staff")
        tool.get_by_role("link", name="The LMS").click()
        expect(tool.get_by_text("1 arrived")).to_be_visible()
        keep_picture(page, "lti-staff")
        tool.get_by_role("button", name="Sign out").click()
        tool.get_by_text("Signed out").wait_for()
        assert not [each for each in page.context.cookies() if each["name"].endswith("framed")]
        page.frames[1].goto(site.address)
        expect(tool.get_by_text("opening the assignment in your LMS")).to_be_visible()
        assert not errors


def test_a_frame_that_keeps_no_cookie_opens_a_window(quiz, page):
    with linked(quiz, host="localhost") as (site, lms):
        lms.add("1", name="Made Up")
        # Chromium keeps partitioned cookies, so the frame skips the step that would set one.
        page.route("**/lti/login?*", lambda route: route.continue_(url=route.request.url + "&tested=1"), times=1)
        page.goto(f"{lms.address}/page?user=1&link=quiz")
        with page.expect_popup() as opened:
            page.frame_locator("iframe").get_by_role("link", name="in a new window").click()
        expect(opened.value.get_by_role("heading", name="quiz")).to_be_visible()
        hand_in(opened.value)
