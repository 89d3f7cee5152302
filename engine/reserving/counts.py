"""Claims yet to be reported, for the methods that work from counts."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, ratio
from engine.reserving.chain import Development, develop
from engine.reserving.method import CannotFitError
from engine.reserving.triangle import Triangle
from engine.simulation import chunk_sizes

CELLS_A_BATCH = 500_000


@dataclass(frozen=True)
class Reporting:
    counts: Triangle
    development: Development

    @property
    def expected(self) -> Floats:
        """Cumulative counts as seen, then as the chain ladder projects them."""
        return self.development.projected

    def batches(self, draws: int) -> Collection[int]:
        return chunk_sizes(draws, max(1, CELLS_A_BATCH // self.counts.cumulative.size))

    def simulate(self, draws: int, rng: np.random.Generator) -> Floats:
        """Draws by origins by lags under Mack's model, with normal errors in each factor and each step."""
        seen, future = self.counts.cumulative, self.counts.future
        volumes = self.development.volumes
        paths = np.tile(seen, (draws, 1, 1))
        for step, (factor, sigma) in enumerate(zip(self.development.factors, self.development.sigma, strict=True)):
            ahead = future[:, step + 1]
            before = paths[:, ahead, step]
            factors = rng.normal(factor, sigma / np.sqrt(max(volumes[step], 1.0)), (draws, 1))
            paths[:, ahead, step + 1] = np.maximum(rng.normal(factors * before, sigma * np.sqrt(before)), 0.0)
        return paths


def count_triangle(triangle: Triangle, counts: Floats | None, name: str) -> Triangle:
    if counts is None:
        raise CannotFitError(f"It needs counts of claims {name}.")
    counted = Triangle(triangle.origins, counts, triangle.periods)
    if np.isnan(counted.latest).any() or (counts < 0).any():
        raise CannotFitError(f"Counts of claims {name} cannot be negative, nor blank in the latest period.")
    return counted


def reporting(triangle: Triangle) -> Reporting:
    counts = count_triangle(triangle, triangle.reported, "reported")
    return Reporting(counts, develop(counts))


def signed_gamma(mean: Floats, variance: Floats, rng: np.random.Generator) -> Floats:
    """A gamma draw with these moments, mirrored where the mean is negative."""
    varies = (variance > 0) & (mean != 0)
    scale = ratio(variance, np.abs(mean), varies, 1.0)
    return np.where(varies, np.sign(mean) * rng.gamma(np.abs(mean) / scale, scale), mean)
