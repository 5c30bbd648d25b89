"""One assignment's whole round in JupyterLab, as `make lab` starts it. Set SCREENSHOTS to a folder to keep pictures."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect, sync_playwright
from support import LOGISTIC, ROOT, gradebook_scores, mistake, require, worked

from chalkgrad.authoring.sample import hand_in

pytestmark = pytest.mark.end_to_end

SLIP = mistake("sign_of_exponent")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
OFFLINE = [
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]
COMMENT = "It holds if a<b and c>d."
PATIENCE_MS = 120_000
IS_LOADED = "() => window.formgrader?.grades?.loaded && formgrader.comments?.loaded"


@pytest.fixture
def address(course, tmp_path):
    folders = {f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    token = secrets.token_hex()
    command = [sys.executable, ROOT / "scripts/lab.py", "--no-browser", "--ip=127.0.0.1", "--port=0", *OFFLINE]
    with subprocess.Popen(command, env=os.environ | folders | {"JUPYTER_TOKEN": token}) as server:
        try:
            while not (records := list(tmp_path.glob("RUNTIME/jpserver-*.json"))) or not records[0].stat().st_size:
                assert server.poll() is None
                time.sleep(0.1)
            yield f"{json.loads(records[0].read_text())['url']}lab?token={token}"
        finally:
            server.terminate()


@pytest.fixture
def browser():
    program = require(shutil.which("chromium") or shutil.which("google-chrome"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def page(address, browser):
    page = browser.new_page(viewport={"width": 1300, "height": 900})
    page.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
    page.set_default_timeout(PATIENCE_MS)
    expect.set_options(timeout=PATIENCE_MS)
    page.goto(address)
    # To JupyterLab's offer of news, which covers some buttons.
    page.get_by_role("button", name="No", exact=True).click()
    yield page
    keep_picture(page, "last")


def keep_picture(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png")


def wait_until(page, holds):
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while not holds():
        assert time.monotonic() < deadline
        page.wait_for_timeout(100)


def choose(page, menu, item):
    page.locator(".lm-MenuBar-itemLabel").get_by_text(menu, exact=True).click()
    page.locator(".lm-Menu-itemLabel").get_by_text(item, exact=True).click()


def formgrader(page):
    choose(page, "Nbgrader", "Formgrader")
    return page.frame_locator("iframe:visible")


def press(frame, icon):
    frame.locator(f"td.{icon} a").click()
    expect(frame.locator(".modal-title:visible")).to_have_text("Success")
    frame.get_by_role("button", name="OK").click()
    expect(frame.locator(".modal-backdrop")).to_have_count(0)


def assignment_list(page):
    choose(page, "Nbgrader", "Assignment List")
    page.locator("#refresh_assignments_list").click()


def type_into(page, cell, text):
    cell.locator(".cm-content").click()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(text)
    page.keyboard.press("Shift+Enter")


def test_from_fetching_to_reading_feedback(course, page):
    press(formgrader(page), "release")

    assignment_list(page)
    page.get_by_role("button", name="Fetch", exact=True).click()
    page.locator("#fetched_assignments_list").get_by_role("button", name=LOGISTIC).click()
    page.locator("#fetched_assignments_list").get_by_role("link", name=LOGISTIC).click()
    expect(page.locator(".jp-StatusBar-Widget")).to_contain_text("Idle")
    cells = page.locator(".jp-Cell")
    cells.filter(has_text="from selfcheck import").locator(".cm-content").click()
    page.keyboard.press("Shift+Enter")
    page.keyboard.press("Shift+Enter")
    type_into(page, cells.filter(has_text="def sigmoid"), SLIP.source)
    page.keyboard.press("Shift+Enter")
    expect(page.locator(".jp-OutputArea-output").last).to_contain_text(SLIP.advice[:40])
    keep_picture(page, "check")
    type_into(page, cells.filter(has_text="def sigmoid"), mistake("ratio_of_exponentials").source)
    page.keyboard.press("Escape")
    while not (stub := cells.filter(has_text="YOUR ANSWER HERE").first).is_visible():
        page.keyboard.press("ArrowDown")
    stub.locator(".jp-MarkdownOutput").dblclick()
    type_into(page, stub, "Scaling up lowers the loss.")
    page.keyboard.press("Control+s")
    wait_until(page, lambda: "Scaling up lowers" in (course.root / "fetched/08_logistic/08_logistic.ipynb").read_text())
    (course.root / "fetched/08_logistic/notes.html").write_text("<p>My notes</p>")
    assignment_list(page)
    page.get_by_role("button", name="Submit", exact=True).click()
    expect(page.locator("#submitted_assignments_list")).to_contain_text(LOGISTIC)

    frame = formgrader(page)
    press(frame, "collect")
    frame.locator("td.num-submissions a").click()
    press(frame, "autograde")
    (earned,) = gradebook_scores(course).values()
    assert 0 < earned < 2
    frame.locator("td.student-name a").click()
    frame.locator("td.name a").click()
    # The page listens to its inputs only once it has fetched what they hold.
    wait_until(page, lambda: frame.locator("#why_weights_diverge-comment").evaluate(IS_LOADED))
    with page.expect_response(lambda response: response.request.method == "PUT" and "/grade/" in response.url):
        frame.locator("input.score#why_weights_diverge").fill("1.5")
        page.keyboard.press("Tab")
    with page.expect_response(lambda response: response.request.method == "PUT" and "/comment/" in response.url):
        frame.locator("#why_weights_diverge-comment").fill(COMMENT)
        page.keyboard.press("Tab")
    keep_picture(page, "formgrader")
    attached = page.request.get(frame.get_by_role("link", name="notes.html").evaluate("link => link.href"))
    assert (attached.text(), attached.headers["content-type"]) == ("<p>My notes</p>", "text/plain")
    frame.get_by_role("link", name="Manual Grading").click()
    frame.get_by_role("link", name="Manage Assignments").click()
    press(frame, "generate-feedback")
    press(frame, "release-feedback")

    assignment_list(page)
    page.get_by_role("button", name="Fetch Feedback").click()
    page.get_by_text("(view feedback)").click()
    page.locator(".jp-DirListing-itemText", has_text="08_logistic.html").dblclick()
    feedback = page.frame_locator(".jp-HTMLViewer iframe").locator("body")
    expect(feedback.locator("header")).to_contain_text(f"{earned + 1.5:g} / 22")
    expect(feedback.get_by_text(mistake("ratio_of_exponentials").advice.replace("`", "")).first).to_be_in_viewport()
    expect(feedback).to_contain_text(COMMENT)
    keep_picture(page, "feedback")
    feedback.get_by_role("link", name="see your code").first.click()
    expect(feedback.locator("#sigmoid pre.code")).to_be_in_viewport()
    keep_picture(page, "feedback_code")


def test_feedback_and_the_report_on_a_phone(course, chalkgrad, browser):
    slip = mistake("bias_penalised")
    long_formula = "$$\\frac{1}{2} + " + " + ".join(f"x_{{{n}}}" for n in range(40)) + "$$"
    hand_in(course, LOGISTIC, "made_up", worked(logistic_nll=slip.source, heavy_penalty=f"{long_formula} {'w' * 200}"))
    chalkgrad("grade", LOGISTIC)
    chalkgrad("report", LOGISTIC)
    page = browser.new_context(viewport={"width": 390, "height": 844}, offline=True).new_page()
    requests = []
    page.on("request", lambda request: requests.append(request.url))

    page.goto((course.root / "reports/08_logistic.html").as_uri())
    advice = page.get_by_text(slip.advice).first
    advice.scroll_into_view_if_needed()
    expect(advice).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    keep_picture(page, "phone_report")

    page.get_by_role("link", name="made_up").first.click()
    expect(page.locator("#logistic_nll pre.code")).to_be_in_viewport()
    page.locator("#logistic_nll").get_by_role("link", name="back to the summary").click()
    for words in ("made_up", "17 / 22", "provisional", slip.advice, "not marked yet"):
        expect(page.get_by_text(words).first).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    keep_picture(page, "phone_feedback")
    above, below = (part.bounding_box() for part in page.locator("#heavy_penalty mfrac mn").all())
    assert 0 < above["x"] == below["x"] and above["y"] + above["height"] < below["y"]
    assert all(url.startswith(("file:", "data:")) for url in requests)


def test_the_staffs_pages_follow_the_theme_and_fit_a_phone(course, chalkgrad, browser):
    for student in ("first", "second"):
        hand_in(course, LOGISTIC, student, worked(sigmoid=SLIP.source))
    chalkgrad("grade", LOGISTIC, "--jobs", 1, "--marks-only")
    chalkgrad("report")
    chalkgrad("similar", LOGISTIC)
    page = browser.new_page(viewport={"width": 390, "height": 844})
    for name in (LOGISTIC, f"{LOGISTIC}-similar", "term"):
        page.goto((course.root / f"reports/{name}.html").as_uri())
        expect(page.get_by_role("main").get_by_role("heading", level=1)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        for theme in ("light", "dark"):
            page.emulate_media(color_scheme=theme)
            grounds = page.locator("body, .card, pre, mark, th, td").evaluate_all(
                "all => all.map(each => getComputedStyle(each).backgroundColor)"
            )
            reds = [int(found[1]) for each in grounds if (found := re.match(r"rgb\((\d+)", each))]
            assert {red > 128 for red in reds} == {theme == "light"}
