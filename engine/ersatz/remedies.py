"""What would have to change for an estimate to keep its promise: one-dimensional roots, with no new simulation."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import special

from engine.arrays import Floats
from engine.ersatz.estimates import Tally, replicate_means
from engine.ersatz.references import Reference
from engine.ersatz.tabulated import TINY

MULTIPLIERS = (0.05, 100.0)
# A level whose normal score is beyond this rounds to 1.
HIGHEST_SCORE = 8.2
# A root is accepted once the exceedance is about as close to the promise as its own noise, but within these shares
# of it. One more secant step, which costs nothing, then takes it far closer.
CLOSEST, LOOSEST = 1e-3, 2e-2
MOST_STEPS = 60


@dataclass(frozen=True)
class Root:
    """NaN where there is none."""

    value: float = math.nan
    standard_error: float = math.nan


@dataclass(frozen=True)
class Promise:
    """That capital is exceeded with chance `alpha`, tried on a sample of histories in replicates of `points`."""

    reference: Reference
    alpha: float
    weights: Floats
    latest_scores: Floats | None
    points: int

    def delivered(self, capital: Floats) -> Floats:
        """Each replicate's exceedance."""
        return replicate_means(self.reference.breach_chances(capital, self.latest_scores), self.weights, self.points)

    def multiplier(self, base: Floats | float, estimates: Floats, delivered: Floats) -> Root:
        """The k with P(Y > base + k(estimate − base)) = α. `delivered` is that of the estimates as they stand."""
        margins = estimates - base
        low, high = map(math.log, MULTIPLIERS)
        log = self._solve(lambda log_k: base + math.exp(log_k) * margins, delivered, low, high)
        return Root(math.exp(log.value), math.exp(log.value) * log.standard_error)

    def residual(self, estimates: Floats, delivered: Floats) -> Root:
        """The fixed sum r with P(Y > estimate + r) = α."""
        far, near = self.reference.true_percentiles(np.array([self.alpha, 0.5]))
        # Steps grow from the size of the tail, so that any root that a float can hold is soon bracketed.
        root = self._solve(lambda x: estimates + (far - near) * math.sinh(x), delivered, -300, 300)
        return Root((far - near) * math.sinh(root.value), (far - near) * math.cosh(root.value) * root.standard_error)

    def confidence(self, estimates_at: Callable[[float], Floats], delivered: Floats) -> float:
        """The level to ask of a method for it to deliver α."""
        score = -special.ndtri(self.alpha)
        limits = -HIGHEST_SCORE - score, HIGHEST_SCORE - score
        rise = self._solve(lambda rise: estimates_at(special.ndtr(-score - rise)), delivered, *limits)
        return float(special.ndtr(score + rise.value))

    def _solve(self, capital: Callable[[float], Floats], delivered: Floats, low: float, high: float) -> Root:
        """The x in [low, high] at which `capital(x)` keeps the promise exactly. `delivered` is that of x = 0."""
        tried = {0.0: delivered}

        def gap(x: float) -> float:
            if x not in tried:
                tried[x] = self.delivered(capital(x))
            return math.log(max(float(tried[x].sum()) / len(delivered), TINY) / self.alpha)

        noise = float(Tally.of(delivered).standard_error / max(delivered.mean(), TINY))
        found = _root(gap, low, high, close=min(max(3 * noise, CLOSEST), LOOSEST))
        if found is None:
            return Root()
        root, slope = found
        nearest = min(tried, key=lambda x: abs(x - root))
        return Root(root, float(Tally.of(tried[nearest]).standard_error) / self.alpha / abs(slope))


def _root(gap: Callable[[float], float], low: float, high: float, close: float) -> tuple[float, float] | None:
    """A root of `gap` near zero, and the slope there. `gap` usually falls, nearly in a straight line.

    scipy.optimize would take longer to import than a what-if has in all, and need twice the evaluations.
    """
    before, now = 0.0, min(max(math.copysign(max(abs(gap(0)) / 4, 0.01), gap(0)), low), high)
    bracket: tuple[float, float] | None = None
    for _ in range(MOST_STEPS):
        if bracket:
            bracket = (now, bracket[1]) if gap(now) * gap(bracket[0]) > 0 else (bracket[0], now)
        elif gap(before) * gap(now) <= 0:
            bracket = before, now
        slope = (gap(now) - gap(before)) / (now - before)
        guess = now - gap(now) / slope if slope else math.nan
        if abs(gap(now)) < close and low <= guess <= high:
            return guess, slope
        closing = abs(gap(now)) < abs(gap(before))
        if bracket is None and not (closing and low <= guess <= high):
            bracket = _scan(gap, low, high)
            if bracket is None:
                return None
        if bracket and not (closing and min(bracket) < guess < max(bracket)):
            guess = sum(bracket) / 2
        if guess == now:
            break
        before, now = now, guess
    return (now, math.inf) if bracket else None


def _scan(gap: Callable[[float], float], low: float, high: float) -> tuple[float, float] | None:
    """Step out from zero to a change of sign, first on the side where a falling `gap` would have it."""
    for limit in (high, low) if gap(0) > 0 else (low, high):
        steps = [math.copysign(2.0**power, limit) for power in range(-2, 9) if 2.0**power < abs(limit)]
        for inner, outer in pairwise([0.0, *steps, limit]):
            if gap(inner) * gap(outer) <= 0:
                return inner, outer
    return None
