"""Runs survive what happens to the processes that compute them."""

import multiprocessing
import signal

import pytest

import engine
from app import jobs as job_rules
from app.services import accounts
from app.services.access import operator
from app.store.models import Run
from tests.postgres import on_both
from tests.serving import ended, eventually, serve

database_url = on_both()

ENDLESS = {"study": "ersatz", "params": {"trials": 10**9, "history": 100}}
QUICK = {"study": "ersatz", "params": {"trials": 1000}}


def start(client, body):
    return client.post("/api/runs", json=body).raise_for_status().json()["id"]


def running(client, body):
    run_id = start(client, body)
    eventually(lambda: client.get(f"/api/runs/{run_id}").json()["state"] == "running")
    return run_id


def test_one_process_is_ready_for_the_first_run_and_takes_the_next(analyst, jobs, monkeypatch):
    monkeypatch.setattr(job_rules, "LONGEST_REUSED_SECONDS", 60)
    (ready,) = multiprocessing.active_children()

    runs = [ended(analyst.http, start(analyst.http, QUICK)) for _ in range(2)]

    assert multiprocessing.active_children() == [ready]
    assert runs[0]["result"]["tables"] == runs[1]["result"]["tables"]


def test_a_process_that_died_waiting_costs_a_run_no_attempt(analyst, site, jobs):
    (ready,) = multiprocessing.active_children()
    ready.kill()
    ready.join()

    run = ended(analyst.http, start(analyst.http, QUICK))

    with site.sessions() as db:
        assert (run["state"], db.get_one(Run, run["id"]).attempts) == ("done", 1)


def test_cancelling_ends_the_work(analyst, jobs):
    run_id = running(analyst.http, ENDLESS)
    (worker,) = multiprocessing.active_children()

    assert analyst.http.post(f"/api/runs/{run_id}/cancel").json()["state"] == "cancelled"
    assert eventually(lambda: worker.exitcode)
    assert analyst.http.post(f"/api/runs/{run_id}/cancel").status_code == 409


def test_a_run_that_keeps_crashing_fails_alone(analyst, jobs):
    run_id, killed = running(analyst.http, ENDLESS), set()
    eventually(lambda: not jobs._spares)

    while len(killed) < job_rules.MOST_ATTEMPTS:
        worker = eventually(lambda: set(multiprocessing.active_children()) - killed).pop()
        worker.kill()
        killed.add(worker)

    run = ended(analyst.http, run_id)
    assert (run["state"], run["error"]) == ("failed", job_rules.KEPT_CRASHING)
    assert ended(analyst.http, start(analyst.http, QUICK))["state"] == "done"


def test_a_run_whose_workflow_fails_is_queued_again(analyst, jobs, monkeypatch):
    claim = jobs._claim

    def fail_once(_job_id):
        monkeypatch.setattr(jobs, "_claim", claim)
        raise ConnectionError

    monkeypatch.setattr(jobs, "_claim", fail_once)

    assert ended(analyst.http, start(analyst.http, QUICK))["state"] == "done"


def test_a_process_stops_work_that_another_has_taken_over(analyst, site, jobs):
    run_id = running(analyst.http, ENDLESS)
    (worker,) = multiprocessing.active_children()

    with site.sessions.begin() as db:
        db.get_one(Run, run_id).attempts += 1

    assert eventually(lambda: worker.exitcode)


def test_a_run_that_is_out_of_memory_says_so(analyst, site, jobs):
    site.jobs.settings = site.settings.model_copy(update={"max_run_memory_bytes": 1})
    site.jobs._worker().end()

    run = ended(analyst.http, start(analyst.http, ENDLESS))

    assert run["state"] == "failed"
    assert "memory" in run["error"]


def test_a_file_too_large_to_check_at_once_asks_its_question_from_the_run(analyst, site, jobs, extract):
    site.settings = site.settings.model_copy(update={"max_live_bytes": 10})

    run = ended(analyst.http, start(analyst.http, {"study": "survival", "data": extract.id}))

    assert (run["state"], run["questions"][0]["param"]) == ("failed", ["extract_date"])


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_an_interrupted_run_finishes_after_a_restart(site, analyst, stop):
    token, params = accounts.create_token(operator(site), "Analyst"), {"trials": 3_000_000}
    with serve(site) as server:
        client = server.client(token)
        run_id = running(client, {"study": "ersatz", "params": params})
        server.process.send_signal(stop)
        server.process.wait(30)
    assert analyst.http.get(f"/api/runs/{run_id}").json()["result"] is None
    assert "Traceback" not in server.log.read_text()

    with serve(site) as server:
        run = ended(server.client(token), run_id)

    assert run["result"]["tables"]["results"] == engine.run("ersatz", **params).tables["results"].to_dicts()
