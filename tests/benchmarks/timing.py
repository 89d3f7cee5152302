"""Our time beside a peer's, measured in the same run, as a row of a Markdown table."""

import time
from collections.abc import Callable
from dataclasses import dataclass


def table_row(*cells):
    return f"| {' | '.join(cells)} |"


def table_head(*titles):
    return f"{table_row(*titles)}\n{'|---' * len(titles)}|"


@dataclass(frozen=True)
class Comparison:
    """With a peer, `target` is the least ratio of its time to ours; with none, the most seconds we may take."""

    HEAD = table_head("Work", "Time", "Peer", "Times faster", "Target")

    work: str
    seconds: float
    target: float
    peer: str = ""
    peer_seconds: float | None = None
    note: str = ""

    def __str__(self):
        if self.peer_seconds is None:
            met, faster, target = self.seconds <= self.target, "", f"{self.target:g} s"
        else:
            ratio = self.peer_seconds / self.seconds
            met, faster, target = ratio >= self.target, _figure(ratio), f"{self.target:,g}"
        taken = f"{_figure(self.seconds)} s" if self.seconds >= 0.1 else f"{_figure(1000 * self.seconds)} ms"
        work = ". ".join(filter(None, [self.work, self.note.rstrip(".")]))
        return table_row(work, taken, self.peer, faster, target + ", **missed**" * (not met))


def _figure(number):
    return f"{float(f'{number:.3g}'):,.10g}"


def best_time(work: Callable[[], object], repeats=5):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
