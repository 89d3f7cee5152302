"""The demo's start, and a what-if from slider to redrawn charts, in Chromium."""

import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from engine.ersatz.worlds import WORLDS
from tests.benchmarks.timing import Comparison
from tests.browser.driving import launch, press, settled
from tests.serving import Server

MOVES = 25
# Press a key on a slider; wait until plotly has redrawn both charts and the browser has painted them.
MOVE = """async key => {
    const plots = [...document.querySelectorAll('.js-plotly-plot')];
    const redrawn = plots.map(plot => new Promise(done => plot.once('plotly_afterplot', done)));
    performance.clearResourceTimings();
    const start = performance.now();
    const slider = document.querySelector('[aria-label="Years of data"]');
    slider.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}));
    await Promise.all(redrawn);
    await new Promise(requestAnimationFrame);
    const calls = performance.getEntriesByType('resource');
    return [performance.now() - start, calls.reduce((sum, call) => sum + call.responseStart - call.requestStart, 0)];
}"""


def comparisons():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = launch(playwright)
        for occasion, target in (("the first time", 10), ("after that", 3)):
            page, start = browser.new_page(viewport={"width": 1400, "height": 900}), time.perf_counter()
            with Server(Path(folder) / "home", "demo") as demo:
                page.goto(demo.links["Head of validation"], wait_until="commit")
                page.wait_for_function("() => document.querySelector('h1')")
                yield Comparison(f"the demo's first page, {occasion}", time.perf_counter() - start, target)
                if occasion == "after that":
                    page.goto(f"{demo.address}/what-if")
                    yield from _what_ifs(page)
            page.close()


def _what_ifs(page):
    times = []
    for world in WORLDS.values():
        settled(page)
        press(page, world.title)
        page.wait_for_timeout(1000)
        for _ in range(MOVES):
            times.append(page.evaluate(MOVE, "ArrowRight" if len(times) // MOVES % 2 == 0 else "ArrowLeft"))
            page.wait_for_timeout(50)
    whole, server = np.percentile(times, 95, axis=0) / 1000
    yield Comparison("a what-if, slider to redrawn charts, 95th percentile", whole, 0.2)
    yield Comparison("of which on the server", server, 0.1)
