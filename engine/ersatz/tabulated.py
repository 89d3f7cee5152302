"""Smooth, slow functions read from tables, to about one part in a million and with no bias."""

from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np
from scipy import special

from engine.arrays import Floats
from engine.ersatz.families import Law, Normal

TINY = float(np.finfo(float).tiny)
# The logs of the least and greatest hazards that a table of losses covers: chances of 1e-20 and 1e-23.
LOG_HAZARDS = (-46.0, 4.0)
# A chance with a normal score beyond this is too small for a float.
FURTHEST_SCORE = 38.0
KNOTS_PER_UNIT = 64


class Tabulated:
    """Straight lines between evenly spaced values of `function`, held level beyond `low` and `high`."""

    def __init__(self, function: Callable[[Floats], Floats], low: float, high: float, steps: int) -> None:
        self.low, self.step, self.steps = low, (high - low) / steps, steps
        exact = function(low + self.step * np.arange(-1.0, steps + 3))
        # Chords lie on one side of a curve. Moving them by their average gap leaves no bias for a simulation to find.
        self.values = exact[1:-1] - np.diff(exact, 2) / 12
        self.slopes = np.diff(self.values)

    def __call__(self, x: Floats) -> Floats:
        place = (x - self.low) * (1 / self.step)
        place.clip(0, self.steps, out=place)
        index = place.astype(np.intp)
        place -= index
        place *= self.slopes.take(index, mode="clip")
        place += self.values.take(index, mode="clip")
        return place


def losses(law: Law, hazards: Floats, *, signed: bool) -> Floats:
    """`law.loss`, tabulated on scales where it is nearly straight."""
    straightened = _loss_table(law, signed)(np.log(hazards))
    return np.sinh(straightened) if signed else np.exp(straightened)


@lru_cache(maxsize=32)
def _loss_table(law: Law, signed: bool) -> Tabulated:
    def straightened(log_hazards: Floats) -> Floats:
        exact = law.loss(np.exp(log_hazards))
        return np.arcsinh(exact) if signed else np.log(np.maximum(exact, TINY))

    return Tabulated(straightened, *LOG_HAZARDS, steps=2**12)


def normal_hazards(scores: Floats) -> Floats:
    """−ln(1 − Φ(score))."""
    return np.exp(_log_hazard_table()(scores))


@cache
def _log_hazard_table() -> Tabulated:
    return Tabulated(lambda scores: np.log(-special.log_ndtr(-scores)), -9, FURTHEST_SCORE + 1, steps=2**14)


def normal_scores(hazards: Floats) -> Floats:
    """The inverse of `normal_hazards`."""
    return _score_table()(np.log(hazards))


@cache
def _score_table() -> Tabulated:
    highest = np.log(FURTHEST_SCORE**2 / 2)
    return Tabulated(lambda log_hazards: Normal().loss(np.exp(log_hazards)), LOG_HAZARDS[0], highest, steps=2**14)


def interpolated(function: Callable[[Floats], Floats], x: Floats) -> Floats:
    """`function` to about a billionth, by cubics through the four nearest knots. NaN where x is not finite."""
    known = np.isfinite(x)
    if not known.any():
        return np.full_like(x, np.nan)
    place = np.where(known, x, x[known.argmax()]) * KNOTS_PER_UNIT
    knots = np.floor(place)
    t, first = np.where(known, place - knots, np.nan), knots.min()
    values = function(np.arange(first - 1, knots.max() + 3) / KNOTS_PER_UNIT)
    index = (knots - first).astype(np.intp)
    value, slope, bend, twist = (np.diff(values, order).take(index) for order in range(4))
    return np.asarray(value + (t + 1) * (slope + t / 2 * (bend + (t - 1) / 3 * twist)))
