"""The one Monte Carlo loop: seeded chunks on an executor, with progress and cancellation."""

import os
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from typing import TypeVar

import numpy as np

Outcome = TypeVar("Outcome")
Pending = TypeVar("Pending")

# Chunks submitted to threads ahead of the one being read. It bounds memory, however many trials there are.
CHUNKS_AHEAD = 2 * (os.cpu_count() or 1)


@cache
def threads() -> Executor:
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="simulation")


class Remote(ABC):
    """Other machines. A kernel and all that is bound into it are sent to them, so it must hold no record-level data."""

    @abstractmethod
    def outcomes(
        self, kernel: Callable[["Chunk"], Outcome], chunks: Iterator["Chunk"], count: int
    ) -> Generator[Outcome, None, None]:
        """`kernel` of each of the `count` chunks, in order."""


@dataclass(frozen=True)
class Job:
    """Where chunks run, and who is told the share done. `progress` cancels the work by raising."""

    executor: Executor | Remote = field(default_factory=threads)
    progress: Callable[[float], None] = lambda _share: None

    def part(self, done: int, parts: int) -> "Job":
        """The job for the next of several equal parts, whose progress is told as a share of them all."""
        return Job(self.executor, lambda share: self.progress((done + share) / parts))


@dataclass(frozen=True)
class Chunk:
    seed: int
    index: int
    trials: int

    def rng(self) -> np.random.Generator:
        """A stream that depends on the chunk alone, so results ignore the number of threads or workers."""
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(self.index,)))


@dataclass(frozen=True)
class _ChunkSizes:
    trials: int
    most: int

    def __len__(self) -> int:
        return -(-self.trials // self.most)

    def __iter__(self) -> Iterator[int]:
        return (min(self.most, left) for left in range(self.trials, 0, -self.most))

    def __contains__(self, size: object) -> bool:
        return any(size == own for own in self)


def chunk_sizes(trials: int, most: int) -> Collection[int]:
    """`most` trials in each chunk, and the rest in the last. A list of a billion would not fit in memory."""
    return _ChunkSizes(trials, most)


def simulate(kernel: Callable[[Chunk], Outcome], sizes: Collection[int], *, seed: int, job: Job) -> Iterator[Outcome]:
    """Yield `kernel` of each chunk, in order. It must pickle: a module-level function, or a partial of one."""
    chunks = (Chunk(seed, index, size) for index, size in enumerate(sizes))
    if isinstance(job.executor, Remote):
        outcomes = job.executor.outcomes(kernel, chunks, len(sizes))
    else:
        outcomes = _here(job.executor, kernel, chunks)
    with closing(outcomes):
        for done, outcome in enumerate(outcomes, 1):
            yield outcome
            job.progress(done / len(sizes))


def _here(
    executor: Executor, kernel: Callable[[Chunk], Outcome], chunks: Iterator[Chunk]
) -> Generator[Outcome, None, None]:
    submitting = (executor.submit(kernel, chunk) for chunk in chunks)
    with closing(in_order(submitting, lambda: CHUNKS_AHEAD, Future.cancel)) as futures:
        yield from (future.result() for future in futures)


def in_order(
    submitting: Iterator[Pending], window: Callable[[], int], cancel: Callable[[Pending], object]
) -> Generator[Pending, None, None]:
    """Keep `window()` futures submitted, and yield the oldest. Closing it cancels the rest."""
    pending: deque[Pending] = deque()
    try:
        while True:
            pending.extend(islice(submitting, max(window() - len(pending), 0)))
            if not pending:
                return
            yield pending.popleft()
    finally:
        for future in pending:
            cancel(future)
