"""What-ifs take turns, and cannot starve the pages. They are held back by an event, so nothing here is timed."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient

from app.api import waiting
from app.services import datasets, what_if
from app.services.access import operator
from app.services.turns import AT_ONCE, Line, Visit
from engine.runner import Prepared
from tests.serving import eventually
from tests.tab import Tab

# More than the API and the dashboard each have threads.
CROWD = 45


@pytest.fixture
def held(monkeypatch):
    """A what-if whose history is not the usual 10 years computes until this is set. `begun` lists those."""
    execute, gate = Prepared.execute, threading.Event()
    gate.begun = []

    def execute_when_released(prepared, _job):
        if prepared.params.history != 10:
            gate.begun.append(prepared.params.history)
            gate.wait()
        return execute(prepared)

    monkeypatch.setattr(Prepared, "execute", execute_when_released)
    monkeypatch.setattr(waiting, "LONGEST_WAIT_SECONDS", 600)
    return gate


@pytest.fixture
def crowd(held):
    with ThreadPoolExecutor(2 * CROWD) as threads:
        yield threads
        held.set()


@pytest.fixture
def connect(site, app, monkeypatch):
    """Clients on one event loop, and so one pool of threads, as in a server."""
    for step in ("start", "stop"):
        monkeypatch.setattr(site.jobs, step, lambda: None)
    with TestClient(app) as served:

        def connect(person):
            person.http.portal = served.portal
            return person.http

        yield connect


def ask(http, history):
    return http.post("/api/what-if", json={"study": "ersatz", "params": {"history": history, "trials": 1000}})


def drag(http):
    tab = Tab(http)
    tab.open("/what-if")
    tab.move("world-history", 0)
    return tab


def test_pages_answer_while_what_ifs_are_saturated(site, connect, join, cycle, viewer, held, crowd):
    people = [connect(join(f"Viewer {number}", "viewer")) for number in range(3)]
    tabs = [drag(people[at % 3]) for at in range(CROWD)]
    by_api = [crowd.submit(ask, people[at % 3], 20 + at) for at in range(CROWD)]
    by_slider = [crowd.submit(tab.ask) for tab in tabs]
    eventually(lambda: len(site.lines["what-if"].waiting) == 2 * CROWD - AT_ONCE["what-if"])

    reader = Tab(connect(viewer))

    assert reader.open("/") == "Year-end 2025"
    assert reader.open("/what-if") == "What if we are wrong?"
    assert viewer(f"GET /reviews/{cycle.id}/draft/pdf").startswith(b"%PDF")
    assert not any(asked.done() for asked in by_api + by_slider)
    held.set()
    assert [asked.result().json()["params"]["history"] for asked in by_api] == list(range(20, 20 + CROWD))
    assert all(asked.result().startswith("Promised 1 in 200") for asked in by_slider)


def test_one_person_cannot_take_every_turn(site, connect, analyst, viewer, held, crowd):
    for history in (20, 21, 22):
        crowd.submit(ask, connect(analyst), history)
    eventually(lambda: len(site.lines["what-if"].waiting) == 2)

    assert ask(connect(viewer), 10).status_code == 200


def test_after_a_turn_a_person_goes_to_the_back():
    line = Line(1)
    first, second, other = visits = [Visit(person, {}) for person in ("Keen", "Keen", "Patient")]
    for visit in visits:
        line.join(visit)

    line.leave(first)

    assert (other.called.done(), second.called.done()) == (True, False)


def test_a_what_if_that_gets_no_turn_says_so_and_hides_the_old_figures(
    site, connect, analyst, signer, viewer, held, crowd, monkeypatch
):
    tab = drag(connect(viewer))
    for person in (analyst, signer):
        crowd.submit(ask, connect(person), 20)
    eventually(lambda: len(held.begun) == 2)
    monkeypatch.setattr(waiting, "LONGEST_WAIT_SECONDS", 0)

    assert ask(viewer.http, 30).status_code == 429
    assert tab.ask() == "The server is too busy to answer"
    assert "refused" in tab.props["world-answer"]["className"]
    assert site.lines["what-if"].waiting == []


def test_a_what_if_that_overruns_its_estimate_is_stopped(viewer, monkeypatch):
    monkeypatch.setattr(what_if, "OVERRUN", 0)

    reply = viewer.http.post("/api/what-if", json={"study": "ersatz", "params": {"trials": 500_000}})

    assert reply.status_code == 413


def test_a_what_if_with_no_data_is_computed_once_for_everyone(analyst, viewer, held):
    held.set()

    assert ask(analyst.http, 20).json()["findings"] == ask(viewer.http, 20).json()["findings"]
    assert held.begun == [20]


def test_a_what_if_on_a_file_does_not_outlive_it(site, analyst, extract, survival_run):
    what_if.vary(analyst.caller, survival_run.id, {"start_age": 70})
    datasets.erase(operator(site), extract.id)

    reply = analyst.http.post("/api/what-if", json={"run": survival_run.id, "params": {"start_age": 70}})

    assert "was erased" in reply.json()["detail"]
    assert not site.answers
