"""Every page of the demo, for someone with a keyboard, a screen reader or a small screen."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.browser.driving import settled


def serious_faults(page):
    violations = Axe().run(page).response["violations"]
    return [(v["id"], v["nodes"][0]["html"]) for v in violations if v["impact"] in ("serious", "critical")]


@pytest.mark.parametrize(("who", "least"), [("Head of validation", 14), ("Non-executive director", 6)])
def test_no_page_has_a_serious_fault_or_runs_off_a_small_screen(demo, visit, who, least):
    page, waiting, seen = visit(demo.links[who]), ["/"], {}

    while waiting:
        address = waiting.pop()
        kind = re.sub(r"[0-9a-f]{16}|[?#].*", "", address)
        if seen.setdefault(kind, address) != address or kind.startswith(("/api", "/docs", "/password")):
            continue
        page.set_viewport_size({"width": 1400, "height": 900})
        page.goto(address)
        settled(page)
        assert "cannot show" not in page.locator("h1").inner_text(), address
        assert serious_faults(page) == [], address
        links = page.locator("a[href^='/']").evaluate_all("links => links.map(link => link.getAttribute('href'))")
        waiting += [link for link in dict.fromkeys(links) if link not in seen.values() and link not in waiting]
        page.set_viewport_size({"width": 320, "height": 900})
        page.wait_for_function("() => document.documentElement.scrollWidth <= 320", timeout=5000)

    assert len(seen) >= least


def test_the_sign_in_page_has_no_serious_fault(demo, visit):
    assert serious_faults(visit(demo.address)) == []
