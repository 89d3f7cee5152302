"""A generalised Pareto tail over a threshold: its percentiles, and their profile-likelihood intervals."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from engine.arrays import Floats
from engine.ersatz.gpd import HIGHEST_SHAPE, LOWEST_SHAPE
from engine.ersatz.newton import quietly

# Half the 95% point of χ² with one degree of freedom.
DROP = 1.920729410347062
# Each grid is an eighth as wide as the last, and centred on its best point.
GRID, ZOOMS = np.arange(-16.0, 17, 2), 8
# Arrays of about this many numbers stay in the processor's cache.
BLOCK = 2**16


@dataclass(frozen=True)
class Tail:
    """`excesses` over `threshold` are the top `share` of a history, and `shape` and `scale` their best fit."""

    threshold: float
    excesses: Floats
    share: float
    shape: float
    scale: float

    def percentiles(self, alphas: Floats) -> Floats:
        return self._percentiles(alphas, np.array(self.shape), np.array(self.scale))

    def expected_shortfall(self, percentile: float) -> float:
        """The average loss beyond a percentile. It is infinite unless the shape is below 1."""
        return (percentile + self.scale - self.shape * self.threshold) / (1 - self.shape)

    def intervals(self, alphas: Floats) -> Floats:
        """The least percentiles of any fit within `DROP` of the best, then the greatest: where the profiles cross it.

        The search is over θ = ξ/σ, spaced evenly in ln(1 + θ × the largest excess). Arrays are [end, alpha, θ].
        """
        largest, sides = self.excesses.max(), np.array([-1, 1])[:, None, None]
        centres = np.full((2, len(alphas), 1), math.log1p(self.shape / self.scale * largest))
        for zoom in range(ZOOMS):
            grids = centres + GRID / 8**zoom
            thetas = np.expm1(grids) / largest
            distinct, places = np.unique(thetas, return_inverse=True)
            least, greatest = self._scales_allowed(distinct)
            scales = np.where(sides < 0, least[places], greatest[places])
            percentiles = self._percentiles(alphas[:, None], thetas * scales, scales)
            best = np.nanargmax(sides * percentiles, axis=-1, keepdims=True)
            centres = np.take_along_axis(grids, best, axis=-1)
        return np.take_along_axis(percentiles, best, axis=-1)[..., 0]

    def _percentiles(self, alphas: Floats, shapes: Floats, scales: Floats) -> Floats:
        """u + σ(a^−ξ − 1)/ξ, with a = alpha / share."""
        rarity = np.log(self.share / alphas)
        return np.asarray(self.threshold + scales * rarity * special.exprel(shapes * rarity))

    @quietly
    def _scales_allowed(self, thetas: Floats) -> tuple[Floats, Floats]:
        """The least and greatest σ within `DROP` at each θ, or NaN if there is none.

        With s the best σ for θ, the mean log-likelihood is −ln σ − θs − s/σ. So t = s/σ solves t − ln t = room,
        and the two roots are branches of Lambert's W.
        """
        theta = self.shape / self.scale
        least_misfit = math.log(self.scale) + self._best_scales(np.array([theta])) * (theta + 1 / self.scale)
        best = self._best_scales(thetas)
        room = least_misfit + DROP / len(self.excesses) - thetas * best - np.log(best)
        low, high = (best / -special.lambertw(-np.exp(-room), branch).real for branch in (-1, 0))
        high = np.minimum(high, np.where(thetas < 0, -LOWEST_SHAPE, HIGHEST_SHAPE) / np.abs(thetas))
        allowed = (room > 1) & (low <= high)
        return np.where(allowed, low, np.nan), np.where(allowed, high, np.nan)

    @quietly
    def _best_scales(self, thetas: Floats) -> Floats:
        """mean ln(1 + θx) / θ."""
        blocks = np.array_split(thetas, min(len(thetas), 1 + len(thetas) * len(self.excesses) // BLOCK))
        mean_logs = np.concatenate([np.log1p(np.outer(block, self.excesses)).mean(axis=1) for block in blocks])
        return np.asarray(np.where(thetas == 0, self.excesses.mean(), mean_logs / thetas))
