"""What sorted losses say of a high quantile and of the tail beyond it. Ranks count from 1."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.arrays import Floats
from engine.capital.ranks import quantile_rank

WINDOW_REACH = 0.2


@dataclass(frozen=True)
class Quantile:
    """An estimate with its 95% interval."""

    value: float
    se: float
    low: float
    high: float


def interval_ranks(level: float, size: int) -> tuple[int, int]:
    """The ranks that hold the true quantile between them 95 times in 100. Too few losses put one outside 1..size."""
    low, high = (
        bisect_left(range(size), chance, key=lambda count: special.betainc(size - count, count + 1, 1 - level))
        for chance in (0.025, 0.975)
    )
    return low, high + 1


def quantile(losses: Floats, level: float) -> Quantile:
    low, high = (float(losses[min(max(rank, 1), len(losses)) - 1]) for rank in interval_ranks(level, len(losses)))
    return Quantile(float(losses[quantile_rank(level, len(losses)) - 1]), (high - low) / 3.92, low, high)


def expected_shortfall(losses: Floats, level: float) -> Quantile | None:
    rank = quantile_rank(level, len(losses))
    tail = losses[rank:]
    if not len(tail):
        return None
    mean = float(tail.mean())
    se = float(np.sqrt((tail.var(ddof=int(len(tail) > 1)) + level * (mean - losses[rank - 1]) ** 2) / len(tail)))
    return Quantile(mean, se, mean - 1.96 * se, mean + 1.96 * se)


def window(level: float, size: int) -> range:
    """The ranks around the quantile's own, over which scenarios are averaged."""
    rank = quantile_rank(level, size)
    reach = round(WINDOW_REACH * (size - rank))
    return range(max(rank - reach, 1), rank + reach + 1)
