"""What the compose file and the Dockerfile say, and their commands as plain processes on loopback."""

import json
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import psutil
import pytest
import yaml

from tests.serving import eventually

ROOT = Path(__file__).parents[2]
PASSWORD = "p@ss/w:rd$HOME #%41?"
# With none of the settings of whoever runs the tests.
BARE = {name: value for name, value in os.environ.items() if not re.match("TAILWISE_|PG|POSTGRES_|COMPOSE_", name)}


@cache
def program():
    for words in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(words[0]) and subprocess.run([*words, "version"], capture_output=True).returncode == 0:
            return words
    return (pytest.fail if os.environ.get("CI") else pytest.skip)("Docker Compose is not installed")


def config(folder, **settings):
    """`docker compose config`, with the example's .env and these settings added to it."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    added = "".join(f"{name}='{value}'\n" for name, value in settings.items())
    (folder / ".env").write_text((ROOT / ".env.example").read_text() + added)
    return subprocess.run([*program(), "config"], cwd=folder, env=BARE, capture_output=True, text=True)


def resolved(folder, **settings):
    done = config(folder, POSTGRES_PASSWORD=PASSWORD, **settings)
    assert done.returncode == 0, done.stderr
    # Its output is itself a compose file, in which a dollar sign is doubled.
    return yaml.safe_load(done.stdout.replace("$$", "$"))


def instructions(kind):
    return re.findall(rf"^{kind} (.*)", (ROOT / "Dockerfile").read_text(), re.M)


def image_command():
    return json.loads(*instructions("CMD"))


def image_environment():
    return dict(line.split("=") for line in instructions("ENV"))


class Container:
    """One service. Only its host names, ports and home folder are changed."""

    def __init__(self, service, folder, ports, programs=Path(sys.executable).parent, user=None):
        self.ports, self.folder, self.user, self.log = ports, folder, user, folder / "log"
        folder.mkdir()
        if user:
            shutil.chown(folder, user)
        command = service.get("command") or image_command()
        self.command = shlex.split(command) if isinstance(command, str) else list(command)
        if self.command[:2] == ["dask", "worker"]:
            # It would listen on every interface, which in its container is only the cluster's network.
            self.command += ["--host", "127.0.0.1"]
        self.check = service["healthcheck"]["test"][1:]
        given = image_environment() | service.get("environment", {})
        self.environment = {name: self._local(value) for name, value in given.items() if value is not None}
        self.environment |= {"PATH": f"{programs}:{os.defpath}", "HOME": str(folder), "TMPDIR": str(folder)}

    def _local(self, text):
        text = re.sub(r"\b(0\.0\.0\.0|scheduler|database)\b(?=:|$)", "127.0.0.1", text)
        text = re.sub(r"\b\d{4}\b", lambda port: self.ports.get(port[0], port[0]), text)
        return text.replace(image_environment()["TAILWISE_HOME"], str(self.folder / "volume"))

    def _open(self, words, **streams):
        # The second word may be a subcommand that shares its name with a host.
        words = [*words[:2], *map(self._local, words[2:])]
        return subprocess.Popen(
            words, cwd=self.folder, env=self.environment, user=self.user, start_new_session=True, text=True, **streams
        )

    def execute(self, *words):
        """Its exit status and output."""
        process = self._open(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        output, _ = process.communicate(timeout=120)
        return process.returncode, output

    def is_healthy(self):
        return self.execute(*self.check)[0] == 0

    def wait_until_healthy(self):
        def look():
            assert self.process.poll() is None, self.log.read_text()
            return self.is_healthy()

        eventually(look, 120)

    def hosts(self):
        """Those that it and its children listen on."""
        parent = psutil.Process(self.process.pid)
        sockets = [found for process in [parent, *parent.children()] for found in process.net_connections()]
        return {found.laddr.ip for found in sockets if found.status == psutil.CONN_LISTEN}

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(60)
        except subprocess.TimeoutExpired:
            os.killpg(self.process.pid, signal.SIGKILL)
            raise

    def __enter__(self):
        with self.log.open("w") as log:
            self.process = self._open(self.command, stdout=log, stderr=log)
        return self

    def __exit__(self, *_error):
        self.stop()


def free_ports(*named):
    with ExitStack() as held:
        listeners = {port: held.enter_context(socket.create_server(("127.0.0.1", 0))) for port in named}
        return {str(port): str(listener.getsockname()[1]) for port, listener in listeners.items()}
