"""Our time beside a peer's, measured in the same run."""

import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Comparison:
    """With a peer, `target` is the least ratio of its time to ours; with none, the most seconds we may take."""

    work: str
    seconds: float
    target: float
    peer: str = ""
    peer_seconds: float | None = None
    note: str = ""

    def __str__(self):
        if self.peer_seconds is None:
            met, against = self.seconds <= self.target, f"target {self.target:g} s"
        else:
            ratio = self.peer_seconds / self.seconds
            met = ratio >= self.target
            against = f"{self.peer} {self.peer_seconds:.3g} s: {ratio:.3g} times, target {self.target:g}"
        return f"{'met   ' if met else 'MISSED'} {self.work}: {self.seconds:.3g} s; {against}. {self.note}".rstrip()


def best_time(work: Callable[[], object], repeats=5):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
