"""The commands, settings and health checks of the compose file and the Dockerfile, with no container engine."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import httpx2
import psycopg
import pytest
from distributed import Client
from psycopg import sql

import engine
from tests.deployment.compose import BARE, PASSWORD, ROOT, Container, free_ports, instructions, resolved
from tests.postgres import INITDB, Postgres
from tests.serving import ended, eventually

EXTRACT = b"loss\n1\n2\n"


@pytest.fixture
def folder():
    """Unlike `tmp_path`, it is open to a user who is not root."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


@pytest.fixture
def services(tmp_path):
    return resolved(tmp_path)["services"]


@pytest.fixture
def ports():
    return free_ports(5432, 8050, 8786, 8787)


@pytest.fixture
def database(services, folder, ports):
    """Set up as PostgreSQL's image does it, from the same variables."""
    if not INITDB:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    (files := folder / "postgres").mkdir()
    cluster, given = Postgres(files), services["database"]["environment"]
    container = Container(services["database"], folder / "db", ports, Path(INITDB).resolve().parent, cluster.user)
    container.environment |= {"PGDATA": str(files / "data"), "PGPORT": ports["5432"]}
    container.command += ["-c", "listen_addresses=127.0.0.1", "-c", "unix_socket_directories="]
    cluster.port = ports["5432"]
    with container:
        container.wait_until_healthy()
        with psycopg.connect(cluster.url("postgres"), autocommit=True) as connection:
            user, name = sql.Identifier(given["POSTGRES_USER"]), sql.Identifier(given["POSTGRES_DB"])
            connection.execute(sql.SQL("CREATE DATABASE {}").format(name))
            connection.execute(sql.SQL("ALTER ROLE {} PASSWORD {}").format(user, given["POSTGRES_PASSWORD"]))
        yield container


def run_through(services, folder, ports, database, **image):
    """Start, follow the first link, upload, simulate, back up and stop."""
    web = Container(services["web"], folder / "web", ports, **image)
    scheduler = Container(services["scheduler"], folder / "scheduler", ports, **image)
    workers = [
        Container(services["worker"], folder / f"worker{number}", ports | free_ports(8788), **image)
        for number in range(services["worker"]["deploy"]["replicas"])
    ]
    containers, address = [scheduler, *workers, web], f"http://127.0.0.1:{ports['8050']}"
    with ExitStack() as running:
        for container in containers:
            running.enter_context(container)
        for container in containers:
            container.wait_until_healthy()
        link = re.search(rf"{address}/welcome/\S+", web.log.read_text())[0]
        assert httpx2.get(link, timeout=60, follow_redirects=True).url == f"{address}/"
        token = web.execute("tailwise", "token", "create", "admin")[1].strip()
        client = httpx2.Client(base_url=address, headers={"authorization": f"Bearer {token}"}, timeout=60)
        client.put("/api/datasets?name=losses.csv", content=EXTRACT).raise_for_status()

        with Client(f"127.0.0.1:{ports['8786']}", set_as_default=False) as cluster:
            eventually(lambda: len(cluster.nthreads()) == len(workers))
            assert {host for container in containers for host in container.hosts()} == {"127.0.0.1"}
            run = ended(client, client.post("/api/runs", json={"study": "ersatz"}).json()["id"])
            assert run["state"] == "done", run["error"]
            assert run["result"]["tables"] == json.loads(engine.run("ersatz").to_json())["tables"]
            assert cluster.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks) > 0

        assert web.execute("tailwise", "backup", "backup.zip")[0] == 0
        web.stop()
        assert "Stopped" in web.log.read_text()
    assert not any(container.is_healthy() for container in containers)
    assert not any(PASSWORD in container.log.read_text() for container in [*containers, database])
    return web, client, run


def test_a_run_goes_through_web_database_and_workers_and_survives_a_restore(services, folder, ports, database):
    web, client, run = run_through(services, folder, ports, database)

    # As `down --volumes` leaves things.
    shutil.rmtree(volume := web.folder / "volume")
    volume.mkdir()
    with psycopg.connect(f"postgresql://tailwise@127.0.0.1:{ports['5432']}/postgres", password=PASSWORD) as connection:
        connection.autocommit = True
        connection.execute("DROP DATABASE tailwise WITH (FORCE)")
        connection.execute("CREATE DATABASE tailwise")
    restore = re.search(r"web sh -c '(.*)' <", (ROOT / "docs/deployment.md").read_text())[1]
    status, output = web.execute("sh", "-c", f"({restore}) < backup.zip")
    assert status == 0, output

    with web:
        web.wait_until_healthy()
        assert client.get(f"/api/runs/{run['id']}").json()["result"] == run["result"]
        assert [file.read_bytes() for file in (volume / "datasets").iterdir()] == [EXTRACT]
        # A smart shutdown would wait for the web process to leave.
        database.process.send_signal(signal.SIGINT)
        database.process.wait(60)
        assert not web.is_healthy()


@pytest.mark.long
@pytest.mark.filterwarnings("ignore:Mismatched versions")
def test_so_it_does_when_installed_as_the_dockerfile_says(services, folder, ports, database):
    # Root's own Python may lie where nobody else can read it.
    user, python = ("nobody", "/usr/bin/python3") if os.geteuid() == 0 else (None, sys.executable)
    (build := folder / "build").mkdir()
    for line in instructions("COPY"):
        *sources, target = line.split()
        for source in map(ROOT.joinpath, sources):
            (shutil.copytree if source.is_dir() else shutil.copy)(source, build / target)
    subprocess.run([python, "-m", "venv", folder / "venv"], check=True)
    programs = folder / "venv/bin"
    [install] = [line for line in instructions("RUN") if line.startswith("pip ")]
    subprocess.run(install, shell=True, cwd=build, env=BARE | {"PATH": f"{programs}:{os.defpath}"}, check=True)
    shutil.rmtree(build)

    web, _client, _run = run_through(services, folder, ports, database, programs=programs, user=user)

    assert (web.folder / "volume").stat().st_uid != 0
