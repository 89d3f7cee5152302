"""What a person does in the browser."""

import re
import shutil

from playwright.sync_api import expect

from tests.serving import command

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


def launch(playwright):
    return playwright.chromium.launch(executable_path=CHROMIUM)


def invitation(server, name, role):
    printed = command("user", "add", name, "--role", role, "--home", server.home).stdout
    return server.address + re.search(r"/welcome/\S+", printed)[0]


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def follow(scope, name):
    scope.get_by_role("link", name=name, exact=True).first.click()


def choose(page, label, option, scope=None):
    (scope or page).get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option).click()


def upload(page, name, content):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a file", exact=True).first.click()
    chooser.value.set_files({"name": name, "mimeType": "text/csv", "buffer": content})


def settled(page):
    """Wait until the page and all its charts are drawn."""
    expect(page.locator("#content:not(.loading) h1")).to_be_visible()
    expect(page.locator(".chart .cartesianlayer")).to_have_count(page.locator(".chart").count())
