"""Simulations on a Dask cluster. Dask is optional and slow to import, so it waits for the first chunk."""

# mypy: disable-error-code="no-untyped-call"

import asyncio
import ctypes
import logging
import math
import operator
import pickle
import pkgutil
import platform
import time
import warnings
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import wait
from contextlib import closing, contextmanager, suppress
from functools import cache, cached_property
from itertools import islice
from typing import Any, cast
from uuid import uuid4

from app.settings import Settings
from engine import wording
from engine.errors import Refusal
from engine.result import versions
from engine.simulation import Chunk, Job, Outcome, Remote, in_order, threads

# How long to wait for a scheduler to answer, and for a worker to join a cluster that has none.
ANSWER_SECONDS, JOIN_SECONDS = 15.0, 15.0
POLL_SECONDS = 0.5
TASKS_PER_THREAD = 2
# A task costs this process some milliseconds, so the more threads it must feed, the longer each task is made.
TASK_SECONDS, TASK_SECONDS_PER_THREAD = 0.25, 0.02
TASK_OUTCOME_BYTES = 2**24
# A larger kernel is sent once. A smaller one goes with each task, which leaves Dask free to run it anywhere.
SMALL_KERNEL_BYTES = 2**18


class ClusterError(Refusal):
    """Not an `InputError`, which a replay would take for a pack that differs."""

    status = 503


@contextmanager
def job(settings: Settings, progress: Callable[[float], None]) -> Iterator[Job]:
    """On the cluster if one is set, and otherwise on threads."""
    if not settings.dask_scheduler:
        yield Job(threads(), progress)
        return
    with closing(Cluster(settings.dask_scheduler)) as cluster:
        yield Job(cluster, progress)


class Cluster(Remote):
    """The scheduler drops a client's tasks when its connection ends, so killing this process frees the cluster."""

    def __init__(self, address: str) -> None:
        self.address = address
        self._threads, self._counted_at = 0, -math.inf

    def outcomes(
        self, kernel: Callable[[Chunk], Outcome], chunks: Iterator[Chunk], count: int
    ) -> Generator[Outcome, None, None]:
        """Each task is a batch of whole chunks, as many as the last batch suggests, so no stream changes."""
        self._width()
        parcel, batch_size = _pickled(kernel), 1
        shared = parcel if len(parcel) <= SMALL_KERNEL_BYTES else self._submit("builtins:bytes", parcel)
        needed = software()

        def tasks() -> Iterator[Any]:
            while batch := list(islice(chunks, batch_size)):
                yield self._submit("app.cluster:compute", needed, shared, _pickled(batch))

        # Releasing a task cancels it too, and cannot fail when the scheduler has gone.
        pending = in_order(tasks(), lambda: TASKS_PER_THREAD * self._width(), lambda task: task.release())
        with closing(pending):
            for task in pending:
                seconds, packed = self._result(task)
                outcomes = pickle.loads(packed)
                batch_size = chunks_in_task(seconds / len(outcomes), len(packed) / len(outcomes), count, self._threads)
                yield from outcomes

    def close(self) -> None:
        if client := vars(self).pop("_client", None):
            with suppress(OSError):
                client.close(timeout=POLL_SECONDS)

    @cached_property
    def _client(self) -> Any:
        try:
            from distributed import Client, Security
        except ImportError:
            raise ClusterError(
                "TAILWISE_DASK_SCHEDULER is set, but Dask is not installed. Install Tailwise with its 'cluster' extra."
            ) from None
        _quieten_dask()
        try:
            security = Security()
            asyncio.run(_knock(self.address, security))
            return Client(self.address, timeout=ANSWER_SECONDS, security=security, set_as_default=False)
        # A bad address, certificate or reply each raises a kind of its own.
        except Exception as error:
            reason = " ".join(str(error.__cause__ or error).split()).rstrip(".") or "no answer"
            raise self._error(f"cannot be reached ({reason}). Check TAILWISE_DASK_SCHEDULER.") from None

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        client = self._client
        try:
            yield client
        except Exception:
            raise self._error("has stopped answering. Try again once its scheduler is back.") from None

    def _width(self) -> int:
        """The workers' threads, counted afresh now and then. If there are none, it waits a while for some."""
        deadline = time.monotonic() + JOIN_SECONDS
        while not self._threads or time.monotonic() > self._counted_at + POLL_SECONDS:
            with self._connected() as client:
                workers = client.sync(client.scheduler.ncores_running, callback_timeout=ANSWER_SECONDS)
            self._threads, self._counted_at = sum(workers.values()), time.monotonic()
            if not self._threads:
                if self._counted_at > deadline:
                    raise self._error("has no workers. Start some with 'dask worker', and try again.")
                time.sleep(POLL_SECONDS)
        return self._threads

    def _submit(self, function: str, *arguments: Any) -> Any:
        """By name, with plain arguments: a worker that cannot unpickle a task crashes, where it should only fail."""
        from dask.task_spec import Task

        found = Task(None, pkgutil.resolve_name, function)
        with self._connected() as client:
            return client.submit(operator.call, found, *arguments, key=f"{function.replace(':', '.')}-{uuid4().hex}")

    def _result(self, task: Any) -> tuple[float, bytes]:
        from distributed import KilledWorker

        async def fetch() -> Any:
            return await task

        with self._connected() as client:
            fetching = asyncio.run_coroutine_threadsafe(fetch(), client.loop.asyncio_loop)
        # Dask would wait for ever for a worker, so the cluster is looked at between short waits.
        while not wait([fetching], POLL_SECONDS).done:
            self._width()
        with self._connected():
            if task.status != "error":
                return cast(tuple[float, bytes], fetching.result())
            error = task.exception()
        if isinstance(error, ImportError):
            raise self._error(f"has a worker that cannot load Tailwise ({error}). Install the same release on each.")
        if isinstance(error, KilledWorker):
            raise self._error("lost each worker that took up this run, most likely for lack of memory.")
        raise error

    def _error(self, problem: str) -> ClusterError:
        return ClusterError(f"The Dask cluster at {self.address} {problem}")


def chunks_in_task(chunk_seconds: float, chunk_bytes: float, chunks: int, width: int) -> int:
    """Enough to be worth a task, but with outcomes that are small, and work left for every thread."""
    seconds = max(TASK_SECONDS, TASK_SECONDS_PER_THREAD * width)
    return math.ceil(min(seconds / max(chunk_seconds, 1e-6), TASK_OUTCOME_BYTES / chunk_bytes, chunks / width))


def software() -> dict[str, str]:
    """All that a run may record as having made its numbers."""
    from engine.ersatz.own_methods import installed_versions

    return versions() | installed_versions()


def compute(needed: dict[str, str], parcel: bytes, batch: bytes) -> tuple[float, bytes]:
    """A task, on a worker. Other releases call it too, to be refused, so its name and arguments must not change."""
    if (own := software()) != needed:
        differences = wording.listing(
            f"{name} {own.get(name, 'missing')} in place of {needed.get(name, 'none')}"
            for name in needed | own
            if own.get(name) != needed.get(name)
        )
        raise ClusterError(
            f"A Dask worker has {differences}, so its numbers could differ. "
            "Install the same software on every worker, and restart them."
        )
    _keep_freed_memory()
    kernel, start = pickle.loads(parcel), time.perf_counter()
    outcomes = [kernel(chunk) for chunk in pickle.loads(batch)]
    return time.perf_counter() - start, _pickled(outcomes)


@cache
def _keep_freed_memory() -> None:
    """Dask has glibc hand back every freed array, which halves numpy's speed. These are glibc's own upper limits."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold, mallopt = -1, -3, ctypes.CDLL(None).mallopt
        mallopt(mmap_threshold, 2**25)
        mallopt(trim_threshold, 2**26)


def _pickled(value: object) -> bytes:
    """Dask's own way, which also carries a lambda or a closure."""
    from distributed.protocol.pickle import dumps

    return bytes(dumps(value))


async def _knock(address: str, security: Any) -> None:
    """Dask's own client hangs on a mistyped address, and on a port that accepts but says nothing."""
    from distributed.comm.core import connect

    async with asyncio.timeout(ANSWER_SECONDS):
        (await connect(address, **security.get_connection_args("client"))).abort()


def _quieten_dask() -> None:
    """Each failure becomes one `ClusterError`, which Dask's tracebacks and advice would bury."""
    for logger in map(logging.getLogger, ("distributed", "distributed.client", "tornado.application")):
        logger.handlers, logger.propagate = [logging.NullHandler()], False
    warnings.filterwarnings("ignore", module="distributed")
