"""The one Monte Carlo loop: seeded chunks on an executor, with progress and cancellation."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from typing import TypeVar

import numpy as np

Outcome = TypeVar("Outcome")

# Chunks submitted ahead of the one being read. It bounds memory, however many trials there are.
CHUNKS_AHEAD = 2 * (os.cpu_count() or 1)


@cache
def threads() -> Executor:
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="simulation")


@dataclass(frozen=True)
class Job:
    """Where chunks run, and who is told the share done. `progress` cancels the work by raising."""

    executor: Executor = field(default_factory=threads)
    progress: Callable[[float], None] = lambda _share: None


@dataclass(frozen=True)
class Chunk:
    seed: int
    index: int
    trials: int

    def rng(self) -> np.random.Generator:
        """A stream that depends on the chunk alone, so results ignore the number of threads or workers."""
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(self.index,)))


def chunk_sizes(trials: int, most: int) -> list[int]:
    whole, rest = divmod(trials, most)
    return [most] * whole + [rest] * bool(rest)


def simulate(kernel: Callable[[Chunk], Outcome], sizes: Sequence[int], *, seed: int, job: Job) -> Iterator[Outcome]:
    """Yield `kernel` of each chunk, in order. It must pickle: a module-level function, or a partial of one."""
    pending: deque[Future[Outcome]] = deque()
    submitted = 0
    try:
        for done in range(1, len(sizes) + 1):
            while submitted < len(sizes) and len(pending) < CHUNKS_AHEAD:
                pending.append(job.executor.submit(kernel, Chunk(seed, submitted, sizes[submitted])))
                submitted += 1
            yield pending.popleft().result()
            job.progress(done / len(sizes))
    finally:
        for future in pending:
            future.cancel()
