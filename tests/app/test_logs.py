"""Faults get a plain reply, and the log says what happened without quoting anyone."""

import errno
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import httpx2
import pytest
from sqlalchemy import event

from app.services import runs
from tests.app.cycle import DETAILS
from tests.app.provider import SECRET, Provider, as_environment, settings_for
from tests.app.test_permissions import call
from tests.serving import Server, ended

CANARY = "canary"
MISCHIEF = """
import logging, sys, threading, warnings
from app import logs
logs.set_up()
word = sys.argv[1]
def fail():
    raise KeyError(word)
class Leaky:
    __del__ = lambda self: fail()
library = logging.getLogger("library")
library.addHandler(logging.StreamHandler())
library.warning("Could not reach %s", word)
try:
    fail()
except KeyError as error:
    library.error(f"Gave up: {error}")
warnings.warn(word, FutureWarning)
thread = threading.Thread(target=fail, name=word)
thread.start()
thread.join()
Leaky()
raise OSError(28, word, word)
"""


def test_nothing_that_a_library_or_a_thread_says_is_quoted(tmp_path):
    (script := tmp_path / "library.py").write_text(MISCHIEF)

    log = subprocess.run([sys.executable, script, CANARY], capture_output=True, text=True).stderr

    assert CANARY not in log
    assert "WARNING library: Could not reach %s (library.py:12)" in log
    assert "Message withheld (library.py:16): KeyError at __main__.fail:7" in log
    assert "FutureWarning (library.py:17)" in log
    assert log.count("Uncaught: KeyError at __main__.fail:7") == 2
    assert "Uncaught: OSError ENOSPC" in log


def test_a_real_server_logs_what_happened_and_no_planted_value(site, join):
    analyst, provider = join(f"Ann {CANARY}", "analyst"), Provider()
    token = analyst.http.headers["authorization"].split()[1]
    environment = as_environment(settings_for(provider.issuer, "http://127.0.0.1"))
    with Server(site.settings.home, **environment) as server, server.client(token) as client:
        stranger = httpx2.Client(base_url=server.address, timeout=60)
        stranger.post("/sign-in", data={"name": analyst.caller.name, "password": CANARY})
        stranger.post("/sign-in", content=CANARY, headers={"content-type": f"multipart/form-data; boundary={CANARY}"})
        stranger.get(f"/welcome/{CANARY}?next=/{CANARY}")
        for claims in ({"groups": [CANARY]}, {"aud": CANARY}):
            sent_to = stranger.get("/sign-in/provider").headers["location"]
            callback = provider.authorize(sent_to, sub=CANARY, name=CANARY, **claims)
            stranger.get(httpx2.URL(callback).raw_path.decode())
        provider.stop()
        client.put(f"/api/datasets?name={CANARY}.xlsx", content=CANARY)
        run_id = client.post("/api/runs", json={"study": "ersatz", "params": {"trials": 100}}).json()["id"]
        ended(client, run_id)
        # The error from reading a damaged row quotes it.
        with closing(sqlite3.connect(site.database.url.database)) as db, db:
            db.execute("UPDATE runs SET created_at = ?", [CANARY])
        faults = [
            client.get(f"/api/runs/{run_id}/tables/{CANARY}.csv?q={CANARY}"),
            call(client, "show_page", ["/runs", f"?q={CANARY}", None]),
        ]
    log = server.log.read_text()

    assert [secret for secret in (CANARY, SECRET, token) if secret in log] == []
    for reply, place in zip(faults, [f"/tables/{{name}}.{{kind}} run_id={run_id}", "the dashboard"], strict=True):
        reference = re.search(r"reference (\w+)", reply.json()["detail"])[1]
        line = re.search(f"Fault {reference}, answered 500.*", log)[0]
        assert f"{place} account={analyst.caller.id}: ValueError" in line
        assert "app.services." in line
    for expected in (
        "Started Tailwise",
        f"wrong password for account {analyst.caller.id}",
        "the link is used",
        "a newcomer is in no mapped group",
        "InvalidIDTokenError",
        "Stopped",
    ):
        assert expected in log


def test_a_database_that_is_down_is_named_until_it_is_back(tmp_path, postgres, postgres_url):
    with Server(tmp_path / "home", TAILWISE_DATABASE_URL=postgres_url) as server:
        browser = httpx2.Client(base_url=server.address, timeout=60)
        browser.get(*server.links.values())
        postgres.stop()
        try:
            health, api = browser.get("/api/health"), browser.get("/api/runs")
            page = browser.get("/runs", headers={"accept": "text/html"})
        finally:
            postgres.start()

        assert browser.get("/api/health").json() == {"status": "ok"}
        assert browser.get("/api/runs").status_code == 200
    assert (health.status_code, health.json()) == (200, {"status": "database unreachable"})
    assert api.status_code == page.status_code == 503
    assert "cannot reach its database" in api.json()["detail"]
    assert api.json()["detail"] in page.text
    assert "answered 503, in GET the guard: OperationalError" in server.log.read_text()
    assert postgres.password not in server.log.read_text()


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EDQUOT])
def test_a_full_disk_is_named(monkeypatch, analyst, code):
    def fail(*_arguments, **_named):
        raise OSError(code, CANARY)

    monkeypatch.setattr(runs, "listed", fail)

    for reply in (analyst.http.get("/api/runs"), call(analyst.http, "show_page", ["/runs", "", None])):
        assert (reply.status_code, "disk is full" in reply.json()["detail"]) == (507, True)


def test_a_full_database_is_named(site, analyst):
    site.database.dispose()
    event.listen(site.database, "connect", lambda connection, _: connection.execute("PRAGMA max_page_count = 1"))

    statuses = {analyst.http.post("/api/reviews", json=DETAILS | {"name": "R" * 200}).status_code for _ in range(30)}

    assert statuses == {200, 507}
