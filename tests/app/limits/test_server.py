"""A real server at the default limits, under a memory cap. With -s, each test prints its seconds and peak."""

import re
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from tests.app.limits import oversized
from tests.app.limits.oversized import MB, extract
from tests.serving import Server, command

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="memory is capped and measured in Linux's way")

CAP = 6000 * MB


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    home = tmp_path_factory.mktemp("limits") / "home"
    command("user", "add", "Analyst", "--role", "analyst", "--home", home)
    token = command("token", "create", "Analyst", "--home", home).stdout.strip()
    with Server(home) as server, server.client(token) as client:
        psutil.Process(server.process.pid).rlimit(psutil.RLIMIT_DATA, (CAP, CAP))
        client.timeout = 300
        # The first upload loads the reader.
        assert upload(client, oversized.HEADER + oversized.ROW).json()["suits"]
        yield server, client


@pytest.fixture
def client(served):
    server, client = served
    yield client
    for dataset in client.get("/api/datasets").json():
        assert client.delete(f"/api/datasets/{dataset['id']}").is_success
    assert not [path for path in (server.home / "incoming").rglob("*") if path.is_file() and path.stat().st_size]


@pytest.fixture
def growing_under(served, request):
    """Asserts how far the server's peak memory rises within a block."""
    process = Path(f"/proc/{served[0].process.pid}")

    def peak():
        return 1024 * int(re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())[1])

    @contextmanager
    def watch(most):
        (process / "clear_refs").write_text("5")
        before, start = peak(), time.monotonic()
        yield
        seconds, after = time.monotonic() - start, peak()
        print(f"\n{request.node.name}: {seconds:.1f} s, peak from {before / MB:.0f} to {after / MB:.0f} MB")
        assert after - before < most

    return watch


def upload(client, content):
    return client.put("/api/datasets?name=large", content=content)


def assert_refused(reply, words):
    assert reply.status_code == 413, reply.text
    assert re.search(words, reply.text), reply.text


@pytest.mark.parametrize(("write", "words"), [case for case in oversized.TABLES if case.id != "over 2 GB"])
def test_a_table_past_a_limit_is_refused(client, growing_under, tmp_path, write, words):
    write(path := tmp_path / "large")

    with growing_under(200 * MB), path.open("rb") as file:
        assert_refused(upload(client, file), words)
    path.unlink()


def test_a_declared_size_is_refused_before_the_body_is_sent(client):
    request = (
        f"PUT /api/datasets?name=large HTTP/1.1\r\nHost: {client.base_url.netloc.decode()}\r\n"
        f"Authorization: {client.headers['authorization']}\r\nContent-Length: {2001 * MB}\r\nConnection: close\r\n\r\n"
    )
    with socket.create_connection((client.base_url.host, client.base_url.port), timeout=60) as connection:
        connection.sendall(request.encode())
        reply = connection.makefile().read()

    assert re.match("HTTP/1.1 413 .*limit of 2,000,000,000 bytes", reply, re.DOTALL)


@pytest.mark.long
def test_an_undeclared_size_is_refused_as_it_arrives(client, growing_under):
    with growing_under(50 * MB):
        assert_refused(upload(client, extract(2002 * MB)), "limit of 2,000,000,000 bytes")


@pytest.mark.parametrize("size", [320 * MB, pytest.param(1001 * MB, marks=pytest.mark.long)])
def test_a_large_upload_keeps_memory_flat(client, growing_under, size):
    with growing_under(50 * MB):
        dataset = upload(client, extract(size)).json()

    assert dataset["size"] == sum(map(len, extract(size)))
    assert_refused(client.post("/api/what-if", json={"study": "survival", "data": dataset["id"]}), "what-if's limit")


@pytest.mark.parametrize(
    "write",
    [oversized.parquet(10 * MB, 10), oversized.with_rows(oversized.FAR % b'<c r="AX1048576"><v>1</v></c>')],
    ids=["Parquet", "workbook"],
)
def test_a_small_file_that_unpacks_to_a_large_one_is_kept_unread(client, growing_under, tmp_path, write):
    write(path := tmp_path / "small")

    with growing_under(50 * MB):
        dataset = upload(client, path.read_bytes()).json()
        reply = client.post("/api/what-if", json={"study": "survival", "data": dataset["id"]})

    assert dataset["suits"] == []
    assert_refused(reply, "what-if's limit")


@pytest.mark.long
@pytest.mark.parametrize("at_once", [1, 6])
def test_uploads_that_are_read_at_once_take_turns(client, growing_under, at_once):
    with growing_under(2500 * MB), ThreadPoolExecutor(at_once) as pool:
        replies = list(pool.map(lambda n: upload(client, extract((299 - n) * MB)), range(at_once)))

    assert all("survival" in reply.json()["suits"] for reply in replies)


@pytest.mark.parametrize("study", ["ersatz", "robustness", "projection", "cohort-test", "copula-test"])
def test_a_what_if_over_its_budget_is_refused(client, growing_under, study):
    with growing_under(100 * MB):
        reply = client.post("/api/what-if", json={"study": study, "params": {"trials": 10**9}})

    assert_refused(reply, "limit of about 2 s")


def test_a_run_of_too_many_trials_is_refused(client):
    reply = client.post("/api/runs", json={"study": "ersatz", "params": {"trials": 10**9 + 1}})

    assert reply.status_code == 422
    assert "1000000000" in reply.text
