"""The child process that computes runs and replays, one at a time, so that one which exhausts memory fails alone."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from app import cluster
from app.settings import Settings
from engine import InputError, registry, runner
from engine.errors import Value
from engine.reading.spec import Limits, NamedFile
from engine.simulation import Job

OUT_OF_MEMORY = "The run ran out of memory. Try a smaller file or fewer trials."


# It must pickle: a module-level function, or a partial of one.
Task = Callable[[Job], Value]


def run_study(study: str, files: Mapping[str, NamedFile], params: Mapping[str, Any], limits: Limits, job: Job) -> Value:
    return runner.prepare(study, files, params, limits).execute(job)


class Worker:
    """Started ahead of its first task and able to take more, since importing the engine takes longer than most runs."""

    def __init__(self, settings: Settings) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self.process = context.Process(target=_work, args=(far_end, settings), daemon=True)
        self.process.start()
        far_end.close()
        _yield_to_server(self.process.pid or 0)
        self.progress = 0.0

    def begin(self, task: Task) -> None:
        self.progress = 0.0
        self._pipe.send(task)

    def outcome(self, seconds: float) -> Value | InputError | None:
        """None if the work is still going on after `seconds`. Raises `EOFError` or `OSError` if the process died."""
        deadline = time.monotonic() + seconds
        while self._pipe.poll(max(deadline - time.monotonic(), 0)):
            message: float | Value | InputError = self._pipe.recv()
            if isinstance(message, Value | InputError):
                return message
            self.progress = message
        return None

    def end(self) -> None:
        self.process.kill()
        self.process.join()
        self._pipe.close()


def _work(pipe: Connection, settings: Settings) -> None:
    # Ctrl-C is for the server, which ends its workers itself.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_die_with_server, daemon=True).start()
    registry.studies()
    gc.freeze()
    if sys.platform == "linux" and settings.max_run_memory_bytes:
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (settings.max_run_memory_bytes,) * 2)
    with suppress(EOFError, BrokenPipeError):
        while True:
            _answer(pipe.recv(), pipe, settings)
            # A study's data can refer to itself, and must not be held while the process waits.
            gc.collect()


def _answer(task: Task, pipe: Connection, settings: Settings) -> None:
    reported = 0.0

    def report(share: float) -> None:
        nonlocal reported
        if share >= reported + 0.01:
            pipe.send(reported := float(share))

    try:
        with cluster.job(settings, report) as job:
            pipe.send(task(job))
    except InputError as error:
        pipe.send(error)
    except cluster.ClusterError as error:
        pipe.send(InputError(str(error)))
    except MemoryError:
        pipe.send(InputError(OUT_OF_MEMORY))
    except Exception as error:
        # The exception's own words may quote a cell, so only its kind and place are logged.
        print(f"{type(error).__name__} in a run:\n", *traceback.format_tb(error.__traceback__), file=sys.stderr)
        pipe.send(InputError(f"Tailwise met a fault of its own ({type(error).__name__}). See the server's log."))


def _die_with_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(1)


def _yield_to_server(pid: int) -> None:
    """When processor time or memory runs short, the pages come first. Threads that it starts inherit this."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, pid, max(10, os.getpriority(os.PRIO_PROCESS, 0)))
            Path(f"/proc/{pid}/oom_score_adj").write_text("1000")
