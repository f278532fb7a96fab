"""The Chromium on PATH, driven by Playwright. Every test can ask for these fixtures."""

import pytest

from outside import program

DESKTOP = {"width": 1280, "height": 900}
PHONE = {"width": 390, "height": 844}
# Playwright adds those that turn off updates, syncing and other background requests.
_FLAGS = ["--disable-gpu", "--disable-quic"]


# Not for the session: while Playwright is open, its event loop keeps other tests from running one.
@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_FLAGS)


@pytest.fixture
def page(browser):
    """A tab at desktop width. `page.errors` lists its script errors and console warnings."""
    with browser.new_context(viewport=DESKTOP) as context:
        tab = context.new_page()
        tab.errors = []

        def note(message):
            if message.type in ("error", "warning"):
                tab.errors.append(message.text)

        tab.on("console", note)
        tab.on("pageerror", lambda error: tab.errors.append(str(error)))
        yield tab


def sideways_scroll(page):
    """By how many pixels the page, or the widest part of it, can be scrolled sideways."""
    return page.locator("*").evaluate_all(
        """all => Math.max(...all
            .filter(e => e.tagName === "HTML" || /auto|scroll/.test(getComputedStyle(e).overflowX))
            .map(e => e.scrollWidth - e.clientWidth))"""
    )
