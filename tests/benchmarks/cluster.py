"""A Dask cluster on loopback, with a worker for each core, beside the same cores as threads.

Set OPENBLAS_NUM_THREADS=1, as the command line and the server do.
"""

import os
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from pathlib import Path
from unittest.mock import patch

import psutil

from app.cluster import Cluster
from engine import runner
from engine.simulation import Job, simulate
from tests.benchmarks.timing import Comparison
from tests.cluster import Dask
from tests.examples import example_data

TASKS = 1000
WIDE_THREADS, WIDE_CHUNKS, WIDE_CHUNK_SECONDS = 100, 200_000, 0.01
STUDIES = {
    "ersatz": {"trials": 20_000_000},
    "robustness": {"trials": 500_000},
    "projection": {"trials": 10_000_000},
    "capital": {"trials": 10_000_000},
    "copula-test": {"trials": 40_000},
    "cohort-test": {"trials": 50_000},
    "reserve-test": {"trials": 10_000, "methods": ["mack", "bootstrap"]},
}


@dataclass
class Spent:
    """Seconds on the clock, then of processor time."""

    clock: float
    here: float
    scheduler: float
    workers: float

    @property
    def serial(self):
        return self.here + self.scheduler


def spent(work, dask):
    def used(*processes):
        parents = [psutil.Process(process.pid) for process in processes]
        return sum(sum(each.cpu_times()[:2]) for parent in parents for each in (parent, *parent.children()))

    def now():
        return time.perf_counter(), time.process_time(), used(dask.scheduler), used(*dask.workers)

    before = now()
    work()
    return Spent(*(end - start for start, end in zip(before, now(), strict=True)))


def task_overhead(dask, cluster):
    def empty_tasks(job):
        return list(simulate(attrgetter("index"), [1] * TASKS, seed=1, job=job))

    empty_tasks(Job(cluster))
    with patch("app.cluster.chunks_in_task", return_value=1):
        on_cluster, on_threads = (spent(partial(empty_tasks, job), dask) for job in (Job(cluster), Job()))
    note = (
        f"On threads {1e3 * on_threads.clock / TASKS:.2g} ms. Processor time: the run's process "
        f"{1e3 * on_cluster.here / TASKS:.2g} ms, the scheduler {1e3 * on_cluster.scheduler / TASKS:.2g} ms, "
        f"a worker {1e3 * on_cluster.workers / TASKS:.2g} ms."
    )
    return Comparison("An empty task", on_cluster.clock / TASKS, 0.01, note=note)


def study(name, params, dask, cluster):
    """Two sizes of run tell the serial time that is fixed from the share that grows with the trials."""
    trials, data = params["trials"], example_data(name) if name == "capital" else None

    def run(job, trials):
        return spent(lambda: runner.prepare(name, data, params | {"trials": trials}).execute(job), dask)

    # Every process imports the study first.
    for job in (Job(cluster), Job()):
        run(job, trials // 20)
    fifth, whole, on_threads = run(Job(cluster), trials // 5), run(Job(cluster), trials), run(Job(), trials)
    growth = whole.serial - fifth.serial
    note = (
        f"Processor time: {whole.workers:.3g} s on the workers and {whole.serial:.2g} s serial. "
        f"Of further trials' time, {growth / (growth + whole.workers - fifth.workers):.1%} is serial."
    )
    return Comparison(f"{name}, {trials:,} trials", whole.clock, 0.7, "threads", on_threads.clock, note)


def width(dask, cluster):
    """Chunks that only sleep let two cores stand in for a wide cluster."""
    dask.add_workers(2, threads=(WIDE_THREADS - len(dask.workers)) // 2)
    outcomes = simulate(lambda _chunk: time.sleep(WIDE_CHUNK_SECONDS), [1] * WIDE_CHUNKS, seed=1, job=Job(cluster))
    seconds, alone = spent(lambda: list(outcomes), dask).clock, WIDE_CHUNKS * WIDE_CHUNK_SECONDS
    return Comparison(f"Sleeping chunks on {WIDE_THREADS} threads", seconds, WIDE_THREADS / 2, "one thread", alone)


def comparisons():
    with tempfile.TemporaryDirectory() as folder, Dask(Path(folder)) as dask:
        dask.workers = dask.add_workers(os.cpu_count(), nanny=True)
        with closing(Cluster(dask.address)) as cluster:
            yield task_overhead(dask, cluster)
            for name, params in STUDIES.items():
                yield study(name, params, dask, cluster)
            yield width(dask, cluster)
