"""Round limits for axes. They come from a coarse ladder, so a small what-if leaves the axes where they were."""

import math

LADDER = (1, 1.5, 2, 3, 4, 6, 8, 10)


def round_up(size: float) -> float:
    if size <= 0:
        return 1
    decade = 10.0 ** math.floor(math.log10(size))
    return next(rung * decade for rung in LADDER if rung * decade >= size * (1 - 1e-12))


def round_limits(low: float, high: float) -> tuple[float, float]:
    if high - low <= 1e-9 * abs(high):
        # One value sets no scale.
        low, high = low - abs(low) / 4, high + (abs(high) / 4 or 1)
    span = high - low
    step = 10.0 ** math.floor(math.log10(span / 2))
    low = math.floor(low / step) * step
    return low, low + round_up(high - low)
