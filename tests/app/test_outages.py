"""The database goes away, or the disk fills, under a running server."""

import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import engine
from app.jobs import NO_ROOM
from app.services import accounts
from app.services.access import operator
from app.store.models import Run
from tests.serving import Server, command, ended, eventually, serve

SLOW = {"study": "ersatz", "params": {"trials": 3_000_000}}
# Under a cap, a run's process ends with its work.
CAPPED = {"TAILWISE_MAX_RUN_MEMORY_BYTES": str(10**11)}
LOSSES = b"loss\n" + b"1234.5\n" * 100_000


@pytest.fixture
def database_url(postgres_url):
    return postgres_url


def test_a_run_outlasts_a_crash_of_the_database(site, analyst, postgres):
    with serve(site, **CAPPED) as server:
        client = server.client(accounts.create_token(operator(site), "Analyst"))
        run_id = client.post("/api/runs", json=SLOW).json()["id"]
        eventually(lambda: client.get(f"/api/runs/{run_id}").json()["state"] == "running")
        computing = eventually(server.workers)

        postgres.stop()
        try:
            refused = client.get("/api/runs")
            psutil.wait_procs(computing, 60)
        finally:
            postgres.start()
        run = ended(client, run_id)
        later = ended(client, client.post("/api/runs", json={"study": "ersatz"}).json()["id"])

    assert refused.status_code == 503
    assert run["result"]["tables"]["results"] == engine.run("ersatz", **SLOW["params"]).tables["results"].to_dicts()
    with site.sessions() as db:
        assert db.get_one(Run, run_id).attempts == 1
    assert later["state"] == "done"
    assert postgres.password not in server.log.read_text()


@pytest.mark.parametrize("url", ["{url}_absent", "{wrong_password}", "not a url", "mysql://user:{password}@host/db"])
def test_a_wrong_address_gets_one_message_with_no_password(tmp_path, postgres, postgres_url, url):
    wrong_password = postgres_url.replace(postgres.password, f"{postgres.password}0")
    url = url.format(url=postgres_url, wrong_password=wrong_password, password=postgres.password)

    refused = command("token", "create", "Admin", "--home", tmp_path, TAILWISE_DATABASE_URL=url)

    assert (refused.returncode, len(refused.stderr.splitlines())) == (2, 1)
    assert postgres.password not in refused.stderr


@pytest.fixture
def cramped(tmp_path):
    """A server whose home is a disk of 16 MB that no other process has mounted, and that disk as seen from here."""
    private = ["unshare", "--map-root-user", "--mount"]
    if sys.platform != "linux" or subprocess.run([*private, "true"]).returncode:
        pytest.skip("A disk of its own needs Linux's mount namespaces")
    (home := tmp_path / "home").mkdir()
    script = """mount -t tmpfs -o size=16m disk "$TAILWISE_HOME" && "$1" user add Analyst --role analyst >/dev/null &&
        "$1" token create Analyst >"$TAILWISE_HOME/token" && exec "$@" """
    with Server(home, within=[*private, "sh", "-c", script, "sh"], TAILWISE_HOME=str(home), **CAPPED) as server:
        disk = Path(f"/proc/{server.process.pid}/root{home}")
        yield server, server.client((disk / "token").read_text().strip()), disk


def fill(disk):
    with suppress(OSError), (disk / "filler").open("ab", buffering=0) as filler:
        while shutil.disk_usage(disk).free:
            filler.write(bytes(4096))


def test_a_full_disk_refuses_new_work_and_loses_none(cramped):
    server, client, disk = cramped
    before = client.put("/api/datasets?name=losses.csv", content=LOSSES).json()
    run_id = client.post("/api/runs", json=SLOW).json()["id"]
    eventually(lambda: client.get(f"/api/runs/{run_id}").json()["state"] == "running")

    computing = eventually(server.workers)

    fill(disk)
    refused = client.put("/api/datasets?name=more.csv", content=LOSSES + b"1\n")
    psutil.wait_procs(computing, 60)
    listed = client.get("/api/datasets").json()
    (disk / "filler").unlink()

    assert (refused.status_code, "disk" in refused.json()["detail"]) == (507, True)
    assert listed == [before]
    assert [file.name for file in (disk / "datasets").iterdir()] == [before["sha256"]]
    run = ended(client, run_id)
    assert run["state"] == "done" or run["error"] == NO_ROOM
    assert client.put("/api/datasets?name=more.csv", content=LOSSES + b"1\n").is_success
    assert ended(client, client.post("/api/runs", json={"study": "ersatz"}).json()["id"])["state"] == "done"
