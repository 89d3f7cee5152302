"""A throw-away PostgreSQL cluster on a free loopback port."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

# Debian keeps the server's programs off the PATH.
INITDB = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)


class Postgres:
    def __init__(self, folder):
        self.folder, self.password = folder, secrets.token_hex(8)
        # PostgreSQL refuses to run as root.
        self.user = "postgres" if os.geteuid() == 0 else None
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        (folder / "password").write_text(self.password)
        if self.user:
            shutil.chown(folder, self.user)
        self.run("initdb", "-U", "tailwise", "--pwfile=password", "--auth=scram-sha-256", "-E", "UTF8", "--no-sync")

    def run(self, program, *arguments):
        program = Path(INITDB).resolve().with_name(program)
        subprocess.run(
            [program, "-D", "data", *arguments], cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL
        )

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c fsync=off"
        self.run("pg_ctl", "start", "-l", "log", "-o", options)

    def stop(self):
        """With no warning to its clients, as in a crash."""
        self.run("pg_ctl", "stop", "-m", "immediate")

    def url(self, database):
        return f"postgresql://tailwise:{self.password}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"test_{secrets.token_hex(4)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


@pytest.fixture(scope="session")
def postgres():
    if not INITDB:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL is not installed")
    with tempfile.TemporaryDirectory() as folder:
        cluster = Postgres(Path(folder))
        cluster.start()
        yield cluster
        cluster.stop()


@pytest.fixture
def postgres_url(postgres):
    yield postgres.new_database()
    # A test's pools would otherwise use up the server's connections.
    with psycopg.connect(postgres.url("postgres"), autocommit=True) as connection:
        connection.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname LIKE 'test_%'")


@pytest.fixture
def database_url():
    """None is SQLite in the home. `on_both` runs a test on PostgreSQL too."""
    return


def on_both():
    """Assign it to `database_url` in a module whose tests should run on each database."""

    @pytest.fixture(params=["sqlite", "postgresql"])
    def database_url(request):
        return request.getfixturevalue("postgres_url") if request.param == "postgresql" else None

    return database_url
