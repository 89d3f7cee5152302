"""Every study through Python, the command line, the API and the browser, on fresh inputs of three sizes."""

import compileall
import json
import os
import secrets
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

from playwright.sync_api import sync_playwright

import app
import engine
from tests.benchmarks.timing import Comparison, best_time, table_head, table_row
from tests.benchmarks.workloads import WORKLOADS
from tests.browser.driving import invitation, launch
from tests.serving import TAILWISE, Server, command, ended

HELP_SECONDS, SMALL_RUN_SECONDS, MOST_GROWTH = 0.3, 1, 12
# Press the form's button; wait until plotly has drawn every chart of the result and the browser has painted them.
RUN = """async button => {
    const start = performance.now(), count = selector => document.querySelectorAll(selector).length;
    button.click();
    while (!count('#result .chart') || count('.chart') > count('.chart .cartesianlayer')) {
        if (performance.now() - start > 120000) throw Error(document.getElementById('content').innerText);
        await new Promise(done => setTimeout(done, 10));
    }
    await new Promise(requestAnimationFrame);
    return (performance.now() - start) / 1000;
}"""


def report(studies=()):
    """Lines of Markdown. BENCHMARK_SEED repeats the inputs of an earlier run."""
    # An installed copy has its bytecode.
    for package in (app, engine):
        compileall.compile_dir(package.__path__[0], quiet=1)
    seed = int(os.environ.get("BENCHMARK_SEED") or secrets.randbelow(10**6))
    yield f"Seed {seed}. Seconds for the small, usual and tenfold input, then the tenfold time over the usual one.\n"
    yield table_head("Study", "Sizes", "Python", "Command line", "API", "Browser", "Longest table")
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder, "home")) as server, sync_playwright() as driver:
        page = launch(driver).new_page(viewport={"width": 1400, "height": 900})
        page.goto(invitation(server, "Analyst", "analyst") + "?next=/studies")
        page.wait_for_selector("#content h1")
        client = server.client(command("token", "create", "Analyst", "--home", server.home).stdout.strip())
        for workload in WORKLOADS:
            if workload.study in studies or not studies:
                yield _row(workload, seed, Path(folder, "input"), client, page)
    yield "\n" + Comparison.HEAD
    yield Comparison("`tailwise --help`", best_time(partial(_tailwise, "--help")), HELP_SECONDS)
    yield Comparison("`tailwise studies`", best_time(partial(_tailwise, "studies"), 3), SMALL_RUN_SECONDS)


def _row(workload, seed, path, client, page):
    sizes, times = (workload.small, workload.usual, 10 * workload.usual), []
    for size in sizes:
        data, params = workload.made(size, seed, path)
        *seconds, rows = _each_interface(workload.study, data, params, seed, client, page, size == workload.small)
        times.append(seconds)
    python, command_line, api, browser = zip(*times, strict=True)
    cells = _cell(*python), _cell(*command_line, most_small=SMALL_RUN_SECONDS), _cell(*api), _cell(*browser)
    name = ", ".join(filter(None, [f"`{workload.study}`", workload.kind]))
    return table_row(name, f"{' / '.join(f'{size:,}' for size in sizes)} {workload.unit}", *cells, f"{rows:,} rows")


def _each_interface(study, data, params, seed, client, page, is_small):
    """The four times, and the rows of the longest table. Seeds differ, so that no answer comes from memory."""
    seeds = iter(range(seed, seed + 10))
    python = best_time(lambda: engine.run(study, data, **params, seed=next(seeds)), 2)
    arguments = ["run", study, *["--data", data] * bool(data), "--params", json.dumps(params | {"seed": seed})]
    command_line = best_time(partial(_tailwise, *arguments), 2 if is_small else 1)

    start = time.perf_counter()
    dataset = data and client.put("/api/datasets?name=input", content=data.read_bytes()).raise_for_status().json()["id"]
    asked = {"study": study, "data": dataset, "params": params | {"seed": next(seeds)}}
    run = ended(client, client.post("/api/runs", json=asked).raise_for_status().json()["id"])
    api = time.perf_counter() - start
    assert run["state"] == "done", run["error"]

    page.evaluate("address => go(address)", f"/studies/{study}?like={run['id']}")
    page.get_by_text("Expert settings", exact=True).click()
    page.get_by_label("Random seed").fill(str(next(seeds)))
    browser = page.get_by_role("button", name="Run the study").evaluate(RUN)
    return python, command_line, api, browser, max(map(len, run["result"]["tables"].values()))


def _tailwise(*arguments):
    subprocess.run([TAILWISE, *arguments], check=True, stdout=subprocess.DEVNULL)


def _cell(small, usual, tenfold, most_small=float("inf")):
    def marked(text, missed):
        return f"**{text} missed**" if missed else text

    growth = marked(f"×{tenfold / usual:.1f}", tenfold / usual > MOST_GROWTH)
    return f"{marked(f'{small:.2f}', small > most_small)} / {usual:.2f} / {tenfold:.2f}, {growth}"
