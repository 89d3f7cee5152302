"""Fifty viewers on the demo's data while two long runs compute: as people behave, then all dragging without pause."""

import random
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx2
import numpy as np
import psutil

from app.api.proxy import cookie_name
from app.jobs import Deferred
from app.services import accounts, sign_in
from app.services.access import operator
from app.services.site import Site
from app.settings import Settings
from tests.benchmarks.timing import Comparison
from tests.serving import Server, eventually
from tests.tab import Tab

VIEWERS, SECONDS = 50, 45
PAUSE_SECONDS = (2, 6)
STEPS_IN_A_DRAG = 3
LONG_RUN = {"study": "ersatz", "params": {"trials": 10**9, "history": 100, "reference": {"family": "lognormal"}}}


class Visitor:
    def __init__(self, http, seed, reviews, results):
        self.tab, self.random, self.reviews, self.results = Tab(http), random.Random(seed), reviews, results
        self.times, self.faults = defaultdict(list), Counter()

    def browse(self):
        """Each step is followed by a pause."""
        visits = [self.read(), self.explore(self.random.choice(self.results)), self.explore("/what-if")]
        for visit in self.random.sample(visits, len(visits)):
            yield from visit

    def explore(self, address):
        yield self.open(address)
        for _ in range(2 * bool(self.tab.sliders)):
            yield self.drag()

    def read(self):
        review = self.random.choice(self.reviews)
        yield self.open(review)
        yield self.open(f"{review}/findings")
        yield self.open(self.random.choice([link for link in self.tab.links if "/findings/" in link]))

    def read_everything(self):
        yield from self.read()
        yield self.open(self.random.choice(self.results))
        yield self.open("/what-if")

    def keep_dragging(self):
        # Arriving is not what is measured.
        self.tab.open(self.random.choice(["/what-if", self.random.choice(self.results)]))
        while self.tab.sliders:
            yield self.drag()

    def open(self, address):
        with self._timed("page"):
            assert self.tab.open(address) != "Cannot show this page", "a page was refused"

    def drag(self):
        slider = self.random.choice(self.tab.sliders)
        for value in self.random.choices(self.tab.stops(slider), k=STEPS_IN_A_DRAG):
            self.tab.move(slider, value)
        with self._timed("what-if"):
            headline = self.tab.ask()
        # One that is too much work, or that the data cannot answer, is declined whatever the load.
        assert "busy" not in headline, "a what-if was turned away as busy"

    def act(self, habit, pauses, until):
        time.sleep(self.random.uniform(0, pauses[1]))
        while time.monotonic() < until:
            try:
                for _ in habit(self):
                    time.sleep(self.random.uniform(*pauses))
                    if time.monotonic() > until:
                        return
            except (AssertionError, httpx2.HTTPError) as fault:
                self.faults[str(fault).splitlines()[0] if str(fault) else repr(fault)] += 1

    @contextmanager
    def _timed(self, kind):
        start = time.perf_counter()
        yield
        self.times[kind].append(time.perf_counter() - start)


def comparisons():
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder) / "home", "demo") as demo:
        yield from trials(demo, SECONDS)


def trials(demo, seconds):
    site = Site(Settings(home=demo.home), Deferred)
    head = demo.client(accounts.create_token(operator(site), "Head of validation"))
    eventually(lambda: time.sleep(1) or set(_states(head)) == {"done"}, 600)
    people = _viewers(demo, site, head)
    reviews = [f"/reviews/{review['id']}" for review in people[0].get("/api/reviews").json()]
    results = [f"/runs/{run['id']}" for run in people[0].get("/api/runs").json()]
    for seed in (1, 2):
        head.post("/api/runs", json=LONG_RUN | {"params": LONG_RUN["params"] | {"seed": seed}}).raise_for_status()
    eventually(lambda: _states(head)["running"] == 2)
    crowds = {
        f"{VIEWERS} viewers browsing": [(Visitor.browse, PAUSE_SECONDS)] * VIEWERS,
        f"{VIEWERS} dragging without pause and one browsing": [
            *[(Visitor.keep_dragging, (0, 0))] * VIEWERS,
            (Visitor.read_everything, (0.2, 0.4)),
        ],
    }
    for occasion, habits in crowds.items():
        visitors = [Visitor(people[at], f"{occasion} {at}", reviews, results) for at in range(len(habits))]
        server, until = psutil.Process(demo.process.pid), time.monotonic() + seconds
        server.cpu_percent()
        with ThreadPoolExecutor(len(visitors)) as threads:
            for acting in [threads.submit(v.act, *habit, until) for v, habit in zip(visitors, habits, strict=True)]:
                acting.result()
        assert _states(head)["running"] == 2, "the long runs were not long enough"
        yield from _report(occasion, visitors, server.cpu_percent())


def _states(head):
    return Counter(run["state"] for run in head.get("/api/runs").json())


def _viewers(demo, site, head):
    """Each with an account and a browser's session of their own, and every review shared with them."""
    ids = [
        accounts.add(operator(site), accounts.NewAccount(name=f"Viewer {number}", role="viewer")).id
        for number in range(VIEWERS + 1)
    ]
    for review in head.get("/api/reviews").json():
        head.put(f"/api/reviews/{review['id']}/viewers", json=ids).raise_for_status()
    with site.sessions.begin() as db:
        links = [sign_in.issue(db, account_id, "link") for account_id in ids]
    cookies = [{cookie_name(site): sign_in.with_link(site, link)} for link in links]
    # The server closes a connection that is idle for 5 s. A browser that meets this sends again; httpx does not.
    limits = httpx2.Limits(keepalive_expiry=2)
    return [httpx2.Client(base_url=demo.address, cookies=cookie, timeout=120, limits=limits) for cookie in cookies]


def _report(occasion, visitors, cpu_percent):
    faults = sum((visitor.faults for visitor in visitors), Counter())
    pages, what_ifs = ([taken for v in visitors for taken in v.times[kind]] for kind in ("page", "what-if"))
    listed = "".join(f" {count} times: {fault}." for fault, count in faults.items())
    note = (
        f"{_spread(pages, 'pages')} {_spread(what_ifs, 'what-ifs')} "
        f"The web process used {cpu_percent:.0f}% of a core. {faults.total()} errors.{listed}"
    )
    slow_page = np.inf if faults else np.percentile(pages, 95)
    yield Comparison(f"{occasion}: a page, 95th percentile, with no errors", slow_page, 0.5, note=note)


def _spread(times, what):
    return f"{len(times)} {what}: median {np.median(times):.3g} s, 95th percentile {np.percentile(times, 95):.3g} s."
