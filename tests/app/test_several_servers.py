"""Web processes that share one database and one home."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

import engine
from app.services import accounts
from app.services.access import operator
from app.store.models import Run
from tests.postgres import on_both
from tests.serving import Server, command, ended, eventually, serve

database_url = on_both()
SLOW = {"study": "ersatz", "params": {"trials": 3_000_000}}


@pytest.fixture(scope="module")
def slow_table():
    return engine.run("ersatz", **SLOW["params"]).tables["results"].to_dicts()


def attempts(site, run_id):
    with site.sessions() as db:
        return db.get_one(Run, run_id).attempts


def running(client):
    run_id = client.post("/api/runs", json=SLOW).raise_for_status().json()["id"]
    eventually(lambda: client.get(f"/api/runs/{run_id}").json()["state"] == "running")
    return run_id


def test_they_start_together_on_an_empty_database(tmp_path, database_url, extract_csv):
    home, settings = tmp_path / "home", {"TAILWISE_DATABASE_URL": database_url or ""}
    with ThreadPoolExecutor(3) as pool:
        starting = [pool.submit(Server, home, **settings) for _ in range(3)]
    try:
        token = command("token", "create", "Admin", "--home", home, **settings).stdout.strip()
        first, second, third = (started.result().client(token) for started in starting)
        dataset = first.put("/api/datasets?name=annuities.csv", content=extract_csv).json()["id"]
        run = second.post(
            "/api/runs", json={"study": "survival", "data": dataset, "params": {"extract_date": "2025-12-31"}}
        )

        assert ended(third, run.json()["id"])["state"] == "done"
        assert not any("ERROR" in started.result().log.read_text() for started in starting)
    finally:
        for started in starting:
            if not started.exception():
                started.result().__exit__()


def test_a_run_is_taken_over_from_the_dead_but_not_from_the_living(site, analyst, slow_table):
    token = accounts.create_token(operator(site), "Analyst")
    with serve(site) as first:
        run_id = running(first.client(token))
        # Held still, so that the run outlasts the second server's start however quick the machine.
        (worker,) = eventually(first.workers)
        worker.suspend()
        with serve(site) as second:
            client = second.client(token)
            for _ in range(2):
                ended(client, client.post("/api/runs", json={"study": "ersatz"}).json()["id"])
            assert attempts(site, run_id) == 1

            worker.resume()
            os.kill(first.process.pid, signal.SIGKILL)

            assert ended(client, run_id)["result"]["tables"]["results"] == slow_table
    assert attempts(site, run_id) == 2
