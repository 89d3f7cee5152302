"""Development beyond the last lag."""

import math

import numpy as np

from engine.arrays import Floats

LEAST_FITTED_FACTOR = 1.00001
STEPS_BEYOND = 100
# Growth over the last two steps at or below which development has ended.
FINISHED = 1.001


def fitted_tail(factors: Floats, tail_from: int = 1) -> float | None:
    """Fit ln(f - 1) = a + b j from step `tail_from` (counted from 1) and run it on. None unless it dies away."""
    steps = np.arange(1, len(factors) + 1)
    used = (steps >= tail_from) & (factors > LEAST_FITTED_FACTOR)
    if used.sum() < 2:
        return None
    slope, intercept = np.polyfit(steps[used], np.log(factors[used] - 1), 1)
    # Equal factors have no slope, but rounding can leave one of either sign.
    if slope > -1e-12:
        return None
    beyond = steps[-1] + 1 + np.arange(STEPS_BEYOND)
    tail: float = math.prod((1 + np.exp(intercept + slope * beyond)).tolist())
    return tail if math.isfinite(tail) else None


def indicated_tail(factors: Floats, tail_from: int = 1) -> float:
    """The tail that the data point to: infinite where growth goes on with no sign of dying away."""
    if factors[-2:].prod() <= FINISHED:
        return 1.0
    fitted = fitted_tail(factors, tail_from)
    return math.inf if fitted is None else max(fitted, float(factors[-1]))
