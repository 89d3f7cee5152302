"""A real `tailwise` process on a free loopback port."""

import itertools
import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx2
import psutil

TAILWISE = str(Path(sys.executable).with_name("tailwise"))
NUMBERS = itertools.count()


def command(*arguments, **environment):
    return subprocess.run(
        [TAILWISE, *map(str, arguments)], capture_output=True, encoding="utf-8", env=os.environ | environment
    )


def eventually(look, seconds=60):
    """The first true value of `look`."""
    deadline = time.monotonic() + seconds
    while not (seen := look()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return seen


def ended(client, run_id):
    def look():
        run = client.get(f"/api/runs/{run_id}").json()
        return run["state"] not in ("queued", "running") and run

    return eventually(look)


class Server:
    def __init__(self, home, verb="serve", *, within=(), **environment):
        self.home, self.log = home, home.with_suffix(f".{next(NUMBERS)}.log")
        arguments = [*within, TAILWISE, verb, "--home", home, "--port", "0", *["--no-browser"] * (verb == "demo")]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(arguments, stdout=log, stderr=log, env=os.environ | environment)
        self.address = eventually(self._printed_address)
        assert httpx2.get(f"{self.address}/api/health", timeout=60).status_code == 200

    def _printed_address(self):
        assert self.process.poll() is None, self.log.read_text()
        found = re.search(r"(http://127\.0\.0\.1:\d+)\D", self.log.read_text())
        return found and found[1]

    @property
    def links(self):
        """The one-time links that it printed, by the words before each."""
        return dict(re.findall(r"(\S.*): (http\S+/welcome/\S+)", self.log.read_text()))

    def workers(self):
        """The child processes that compute runs, or wait for one."""
        found = []
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                found += [child] * ("--multiprocessing-fork" in child.cmdline())
        return found

    def client(self, token):
        return httpx2.Client(base_url=self.address, headers={"authorization": f"Bearer {token}"}, timeout=60)

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self.process.terminate()
        self.process.wait(30)


def serve(site, **options):
    """A real server on the home and database of a test's own `site`."""
    return Server(site.settings.home, TAILWISE_DATABASE_URL=site.settings.database_url or "", **options)
