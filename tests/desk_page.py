"""What a marker does on the desk's page, in Playwright."""

import pytest
from desk_support import WHY
from playwright.sync_api import expect


def sit_down(page, name):
    page.on("pageerror", lambda error: pytest.fail(str(error)))
    page.on("dialog", lambda dialog: dialog.accept())
    page.locator("#name").fill(name)
    page.keyboard.press("Enter")
    expect(page.locator("#sheet")).to_be_visible()
    return settled(page)


def settled(page):
    """Until the page takes marks again, which after a slow answer is a moment later than it shows."""
    while not page.evaluate("state.question && !state.move && performance.now() > shownAt"):
        page.wait_for_timeout(20)
    return page


def shown(page):
    return page.locator("#sheet").get_attribute("data-answer")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def press_and_move(page, *keys):
    before = shown(page)
    press(page, *keys)
    page.locator(f'#sheet:not([data-answer="{before}"]), #finished').locator("visible=true").wait_for()
    settled(page)
    return before


def open_answer(page, student):
    page.locator("#list button", has_text=WHY[student][:25]).click()
    expect(page.locator("#list [aria-current]")).to_contain_text(WHY[student][:25])
    settled(page)
