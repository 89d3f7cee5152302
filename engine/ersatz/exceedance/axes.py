"""Round limits for axes. They come from a coarse ladder, so a small what-if leaves the axes where they were."""

import math

from engine.ersatz.exceedance.params import ExceedanceParams

LADDER = (1, 1.5, 2, 3, 4, 6, 8, 10)


def round_up(size: float) -> float:
    decade = 10.0 ** math.floor(math.log10(size))
    return next(rung * decade for rung in LADDER if rung * decade >= size * (1 - 1e-12))


def round_limits(low: float, high: float) -> tuple[float, float]:
    span = max(high - low, 1e-9 * abs(high), 1e-300)
    step = 10.0 ** math.floor(math.log10(span / 2))
    low = math.floor(low / step) * step
    return low, low + round_up(max(high - low, span))


def loss_limits(params: ExceedanceParams, truth: float, p05: float, p95: float) -> tuple[float, float]:
    """Limits for estimates of one percentile. They follow the truth, unless the estimates stray far from it."""
    origin = params.reference.origin
    margins = (0, 2 * (truth - origin), 1.15 * (p05 - origin), 1.15 * (p95 - origin))
    return round_limits(origin + min(margins), origin + max(margins))
