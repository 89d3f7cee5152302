"""A real Dask scheduler and workers, as processes on loopback."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from distributed import Client

from tests.serving import eventually

DASK = str(Path(sys.executable).with_name("dask"))
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Dask:
    """`address` is for TAILWISE_DASK_SCHEDULER, and `client` looks at the cluster from outside."""

    def __init__(self, folder, workers=0):
        self.folder, self.processes = folder, []
        try:
            self.scheduler, log = self._start("scheduler", "--port", "0")
            self.address = eventually(lambda: re.search(r"Scheduler at: +(\S+)\n", log.read_text()))[1]
            self.client = Client(self.address, set_as_default=False)
            self.workers = self.add_workers(workers)
        except BaseException:
            self.close()
            raise

    def add_workers(self, count, threads=1, nanny=False, **environment):
        """Their processes, once all have joined. With no nanny, a worker that is killed stays dead."""
        names = [f"worker{len(self.processes) + at}" for at in range(count)]
        options = ["--nthreads", str(threads), "--nanny" if nanny else "--no-nanny", "--memory-limit", "0"]
        if not nanny:
            environment["OPENBLAS_NUM_THREADS"] = "1"
        started = [self._start("worker", self.address, "--name", name, *options, **environment)[0] for name in names]
        eventually(lambda: set(names) <= self._running())
        return started

    def _running(self):
        workers = self.client.scheduler_info(n_workers=-1)["workers"].values()
        return {worker["name"] for worker in workers if worker["status"] == "running"}

    def tasks(self):
        """How many the scheduler holds now."""
        return self.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))

    def tasks_ever(self):
        return self.client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)

    def _start(self, *arguments, **environment):
        log = self.folder / f"dask{len(self.processes)}.log"
        environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(self.folder)} | environment
        with log.open("w") as output:
            process = subprocess.Popen(
                [DASK, *arguments, *LOOPBACK],
                stdout=output,
                stderr=output,
                cwd=self.folder,
                env=environment,
                start_new_session=True,
            )
        self.processes.append(process)
        return process, log

    def close(self):
        with suppress(AttributeError, OSError):
            self.client.close(timeout=2)
        for process in self.processes:
            if process.poll() is None:
                # The whole group, since a nanny has a worker of its own.
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self.close()
