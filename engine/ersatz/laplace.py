"""The tilted Laplace curve: exponential tails of different scales on either side of a mode."""

import math
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.ersatz.newton import quietly


@dataclass(frozen=True)
class TiltedLaplace:
    """A loss is above the mode with chance upper / (upper + lower). Either scale can be 0."""

    mode: Floats
    upper: Floats
    lower: Floats

    @property
    def mean(self) -> Floats:
        return self.mode + self.upper - self.lower

    @quietly
    def percentile(self, alpha: float) -> Floats:
        above = self.upper / (self.upper + self.lower)
        rise, fall = np.log(above) - math.log(alpha), np.log1p(-above) - math.log1p(-alpha)
        return self.mode + np.where(alpha <= above, self.upper * rise, -self.lower * fall)

    @quietly
    def expected_shortfall(self, beta: float) -> Floats:
        percentile = self.percentile(beta)
        # Below the mode, the losses under the percentile average one lower scale less than it.
        rest = (self.mean - (1 - beta) * (percentile - self.lower)) / beta
        return np.where(percentile > self.mode, percentile + self.upper, rest)


@quietly
def fit(losses: Floats) -> TiltedLaplace:
    """The likeliest mode is the loss with the least √A + √B: the mean excess above it, and the mean shortfall below."""
    years, ordered = len(losses), np.sort(losses, axis=0)
    gaps, below = np.diff(ordered, axis=0), np.arange(1, years)[:, None] / years
    roots = np.zeros((2, *losses.shape))
    np.cumsum(gaps[::-1] * below, axis=0, out=roots[0, -2::-1])
    np.cumsum(gaps * below, axis=0, out=roots[1, 1:])
    excess, shortfall = np.sqrt(roots, out=roots)
    best = (excess + shortfall).argmin(axis=0), np.arange(losses.shape[1])
    total = excess[best] + shortfall[best]
    return TiltedLaplace(ordered[best], excess[best] * total, shortfall[best] * total)
