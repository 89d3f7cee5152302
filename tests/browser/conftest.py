import os

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.driving import CHROMIUM, launch
from tests.serving import Server

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def visit(browser):
    """Opens an address as a new visitor. Any script error, policy violation or outside request fails the test."""
    contexts, faults = [], []

    def visit(address, width=1400):
        origin = "/".join(address.split("/")[:3])
        contexts.append(browser.new_context(base_url=origin, viewport={"width": width, "height": 900}))
        page = contexts[-1].new_page()
        page.on("pageerror", faults.append)
        page.on(
            "console", lambda said: said.type == "error" and "status of 4" not in said.text and faults.append(said.text)
        )
        page.on("request", lambda request: request.url.startswith((origin, "blob:")) or faults.append(request.url))
        page.goto(address)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("served") / "home") as server:
        yield server


@pytest.fixture(scope="module")
def demo(browser, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("demo") / "home", "demo") as server:
        yield server
