"""A generalised Pareto tail over a threshold: its percentiles, and their profile-likelihood intervals."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from scipy import special

from engine.arrays import Floats
from engine.ersatz.gpd import HIGHEST_SHAPE, LOWEST_SHAPE

# Half the 95% point of χ² with one degree of freedom.
DROP = 1.920729410347062
# Each grid is an eighth as wide as the last, and centred on its best point.
GRID, ZOOMS = np.arange(-16.0, 17, 2), 8


@dataclass(frozen=True)
class Tail:
    """`excesses` over `threshold` are the top `share` of a history, and `shape` and `scale` their best fit."""

    threshold: float
    excesses: Floats
    share: float
    shape: float
    scale: float
    _known_scales: dict[float, float] = field(default_factory=dict, repr=False)

    def percentile(self, alpha: float) -> float:
        return float(self._percentiles(alpha, np.array(self.shape), np.array(self.scale)))

    def expected_shortfall(self, alpha: float) -> float:
        if self.shape >= 1:
            return math.inf
        return (self.percentile(alpha) + self.scale - self.shape * self.threshold) / (1 - self.shape)

    def interval(self, alpha: float) -> tuple[float, float]:
        """The least and greatest percentile of any fit within `DROP` of the best: where the profile crosses it."""
        return self._extreme(alpha, -1), self._extreme(alpha, 1)

    def _percentiles(self, alpha: float, shapes: Floats, scales: Floats) -> Floats:
        """u + σ(a^−ξ − 1)/ξ, with a = alpha / share."""
        rarity = math.log(self.share / alpha)
        return np.asarray(self.threshold + scales * rarity * special.exprel(shapes * rarity))

    def _extreme(self, alpha: float, side: Literal[-1, 1]) -> float:
        """Search over θ = ξ/σ, spaced evenly in ln(1 + θ × the largest excess)."""
        largest = self.excesses.max()
        centre, extreme = math.log1p(self.shape / self.scale * largest), math.nan
        for zoom in range(ZOOMS):
            grid = centre + GRID / 8**zoom
            thetas = np.expm1(grid) / largest
            scales = self._scales_allowed(thetas)[side > 0]
            percentiles = self._percentiles(alpha, thetas * scales, scales)
            best = np.nanargmax(side * percentiles)
            centre, extreme = grid[best], percentiles[best]
        return float(extreme)

    def _scales_allowed(self, thetas: Floats) -> tuple[Floats, Floats]:
        """The least and greatest σ within `DROP` at each θ, or NaN if there is none.

        With s the best σ for θ, the mean log-likelihood is −ln σ − θs − s/σ. So t = s/σ solves t − ln t = room,
        and the two roots are branches of Lambert's W.
        """
        theta = self.shape / self.scale
        least_misfit = math.log(self.scale) + self._best_scale(theta) * (theta + 1 / self.scale)
        best = np.array([self._best_scale(theta) for theta in thetas])
        with np.errstate(all="ignore"):
            room = least_misfit + DROP / len(self.excesses) - thetas * best - np.log(best)
            low, high = (best / -special.lambertw(-np.exp(-room), branch).real for branch in (-1, 0))
            high = np.minimum(high, np.where(thetas < 0, -LOWEST_SHAPE, HIGHEST_SHAPE) / np.abs(thetas))
        allowed = (room > 1) & (low <= high)
        return np.where(allowed, low, np.nan), np.where(allowed, high, np.nan)

    def _best_scale(self, theta: float) -> float:
        """mean ln(1 + θx) / θ."""
        if theta not in self._known_scales:
            with np.errstate(all="ignore"):
                terms = np.log1p(theta * self.excesses) if theta else self.excesses
            self._known_scales[theta] = float(terms.mean() / (theta or 1))
        return self._known_scales[theta]
