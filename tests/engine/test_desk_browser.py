"""Two markers at once in Chromium, on a JupyterLab that has the wheel's files and a base URL, as on JupyterHub."""

import re
import shutil
import tomllib

import pytest
from desk_page import open_answer, press_and_move, shown, sit_down
from desk_support import HOSTILE, WHY, fresh_class, grade_row, recorded, serving
from playwright.sync_api import expect
from support import ROOT
from test_browser import OFFLINE, PATIENCE_MS, browser, choose  # noqa: F401

pytestmark = pytest.mark.end_to_end


@pytest.fixture
def course(built_quiz, tmp_path):
    return fresh_class(built_quiz, tmp_path / "course")


@pytest.fixture
def lab(course, tmp_path):
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    for source, target in wheel["shared-data"].items():
        path = tmp_path / target.replace("etc/jupyter", "CONFIG")
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / source, path)
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--ServerApp.base_url=/user/staff/",
        *OFFLINE,
    ]
    settings = f"--LabApp.app_settings_dir={tmp_path}/share/jupyter/lab/settings"
    with serving(["-m", "jupyterlab", *options, settings], course.root, tmp_path) as started:
        yield started


def test_two_markers(course, lab, browser):  # noqa: F811
    root, token = lab
    expect.set_options(timeout=PATIENCE_MS)
    phone = {"viewport": {"width": 390, "height": 800}, "timezone_id": "Asia/Tokyo", "locale": "en-US"}
    contexts, outside = [browser.new_context(), browser.new_context(**phone)], []
    for context in contexts:
        context.set_default_timeout(PATIENCE_MS)
        context.route(
            re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: (outside.append(route.request.url), route.abort())
        )
    jupyterlab = contexts[0].new_page()
    jupyterlab.goto(f"{root}lab/tree/source/quiz?token={token}")
    jupyterlab.get_by_role("button", name="No", exact=True).click()
    with contexts[0].expect_page() as opened:
        choose(jupyterlab, "Help", "Marking Desk (staff)")
    jupyterlab.close()
    outside.clear()
    ann = sit_down(opened.value, "ann")
    bob = contexts[1].new_page()
    bob.goto(f"{root}chalkgrad/desk/?token={token}")
    sit_down(bob, "bob")
    expect(ann.locator("#model")).to_have_text("Their difference is the variance.")
    expect(ann.locator("#progress")).to_have_text("1 of 9 done, 1 blank")
    assert "student-" not in ann.content() and token not in bob.url

    done = []
    for _ in range(4):
        assert shown(ann) != shown(bob)
        done += [press_and_move(ann, "f", "Enter"), press_and_move(bob, "1", "3", "Enter")]
    assert len(set(done)) == 8
    expect(ann.locator("#markers tr")).to_have_text(["ann42.00", "bob41.00"])
    assert sorted(recorded(course, student)[0] for student in WHY) == [0, 1, 1, 1, 1, 2, 2, 2, 2]

    ann.locator("#rubric [name=edit]").nth(2).click()
    ann.locator("#itemPoints").fill("-1")
    ann.keyboard.press("Enter")
    expect(bob.locator("#markers tr")).to_have_text(["ann42.00", "bob40.50"])

    open_answer(bob, "student-a")
    bob.keyboard.press("0")
    bob.keyboard.press("a")
    bob.locator("#itemText").fill(HOSTILE)
    bob.locator("#itemPoints").fill("0.25")
    bob.keyboard.press("Enter")
    expect(bob.locator("#editor")).to_be_hidden()
    bob.keyboard.press("4")
    expect(bob.locator("#points")).to_have_value("0.25")
    press_and_move(bob, "Enter")
    expect(ann.locator("#rubric .item").nth(3)).to_contain_text(HOSTILE)
    assert recorded(course, "student-a") == (0.25, False, None)

    # What is typed outlasts a reload, a dropped connection, and another's mark.
    open_answer(ann, "student-g")
    expect(ann.locator("#answer")).to_contain_text("if a<b and c>d")
    ann.keyboard.press("0")
    ann.locator("#comment").fill(HOSTILE)
    ann.reload()
    expect(ann.locator("#comment")).to_have_value(HOSTILE)
    expect(ann.locator("#comment")).to_be_focused()
    contexts[0].set_offline(True)
    ann.keyboard.press("Enter")
    expect(ann.locator("#notice")).to_contain_text("kept in this browser")
    contexts[0].set_offline(False)
    expect(ann.locator("#saving")).to_have_text("All saved")
    assert recorded(course, "student-g") == (0, False, HOSTILE)

    open_answer(bob, "student-h")
    bob.locator("#comments button", has_text="a<b").click()
    expect(bob.locator("#comment")).to_have_value(HOSTILE)
    bob.locator("#points").fill("0.75")
    with grade_row(course, "student-h") as row:
        row.manual_score = 1.25
    bob.keyboard.press("Enter")
    expect(bob.locator("#clash")).to_contain_text("1.25 by formgrader")
    assert recorded(course, "student-h") == (1.25, False, None)
    expect(bob.locator("#files img")).to_have_js_property("naturalWidth", 40)
    assert bob.evaluate("document.documentElement.scrollWidth") == 390
    bob.locator("#mine").click()
    expect(bob.locator("#finished")).to_be_visible()
    assert recorded(course, "student-h") == (0.75, False, HOSTILE)
    bob.keyboard.press("u")
    expect(bob.locator("#history")).to_contain_text("undone by bob")
    expect(bob.locator("#history")).to_contain_text("GMT+9")
    assert recorded(course, "student-h") == (1.25, False, None)

    ann.locator("#names").check()
    expect(ann.locator("#title")).to_have_text("student-g")
    ann.locator("#question").select_option("mean_square")
    expect(ann.locator("#answer")).to_contain_text("def mean_square")
    student = ann.locator("#title").inner_text()
    ann.locator("#points").fill("1")
    ann.keyboard.press("Enter")
    expect(ann.locator("#clash")).to_contain_text("Give the reason")
    ann.locator("#comment").fill("Copied from the slides.")
    press_and_move(ann, "Enter")
    assert recorded(course, student, "check_mean_square") == (1, False, "Copied from the slides.")
    assert [page.evaluate("window.ran") for page in (ann, bob)] == [None, None] and outside == []
