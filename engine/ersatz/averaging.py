"""The Bayesian average of the normal, logistic and t4: equal prior weights, and the prior dμ dσ/σ within each.

Each posterior is integrated on a Gauss-Hermite grid about the maximum likelihood fit, so the predictive law is a
mixture with a part for each node. The grid is bent to the normal family's exact posterior, in which 1/σ² is
chi-squared and the spread of μ grows with σ. It thus follows the long tails that a short history leaves.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np
from scipy import special

from engine.arrays import Floats, Ints
from engine.ersatz.newton import falling_root, quietly
from engine.ersatz.sequential import CANDIDATES
from engine.ersatz.symmetric import Symmetric

# From each length of history up: the nodes for the location, and for the scale.
NODES = ((60, 3, 5), (15, 5, 7), (8, 5, 11), (5, 7, 15), (0, 7, 25))
# Arrays of about this many numbers stay in the processor's cache.
BLOCK = 2**15
# In scales. It leaves an error far below the grid's own.
LAST_STEP = 1e-2


@dataclass(frozen=True)
class Grid:
    """A row for each node. At a node, a residual z from the best fit becomes z × precision − offset."""

    precisions: Floats
    offsets: Floats
    # The log of the node's area in (μ/σ̂, ln σ), and of the factor σ̂/σ that it puts on each loss's density.
    log_weights: Floats


@lru_cache(maxsize=256)
def _grid(information: tuple[float, float], years: int) -> Grid:
    locations, scales = next(nodes for least, *nodes in NODES if years >= least)
    (across, across_weights), (up, up_weights) = map(np.polynomial.hermite_e.hermegauss, (locations, scales))
    half_freedom, power = (years - 1) / 2, 1 / math.sqrt(2 * information[1])
    lower, upper = (f(half_freedom, special.ndtr(-np.abs(up))) for f in (special.gammaincinv, special.gammainccinv))
    gammas = np.where(up < 0, lower, upper)
    log_precisions = power * np.log(gammas / (years / 2))
    log_densities = half_freedom * np.log(gammas) - gammas - math.lgamma(half_freedom) - math.log(power)
    width = 1 / math.sqrt(years * information[0])
    scale_terms = np.log(up_weights) - log_densities + (years - 1) * log_precisions
    location_terms = np.log(across_weights * width) + across**2 / 2
    columns = np.broadcast_arrays(
        np.exp(log_precisions)[:, None], across * width, scale_terms[:, None] + location_terms
    )
    return Grid(*(column.reshape(-1, 1) for column in columns))


def _blocks(count: int, size: int) -> Iterator[slice]:
    """Runs of `count` things of `size` numbers each, about a block at a time."""
    step = max(1, BLOCK // size)
    return (slice(start, start + step) for start in range(0, count, step))


@dataclass(frozen=True)
class Part:
    """One family: its best fit, and the posterior weight of each node (a row) in each history (a column)."""

    best: Symmetric
    grid: Grid
    weights: Floats

    def residuals(self, losses: Floats, columns: Ints | slice) -> Floats:
        z = (losses - self.best.location[columns]) / self.best.scale[columns]
        return self.grid.precisions * z - self.grid.offsets

    def node_percentiles(self, alpha: float) -> Floats:
        """In scales above the best fit's location."""
        return (self.best.bell.percentile(alpha) + self.grid.offsets[:, 0]) / self.grid.precisions[:, 0]

    def weighted(self, multiples: Floats) -> Floats:
        """Σ weight × (location + multiple × scale), given a multiple for each node."""
        spread = np.einsum("i,ij->j", multiples, self.weights)
        return np.asarray(self.best.location * self.weights.sum(axis=0) + self.best.scale * spread)


@dataclass(frozen=True)
class Average:
    parts: dict[str, Part]

    @property
    def shares(self) -> dict[str, Floats]:
        """The posterior chance of each family."""
        return {family: part.weights.sum(axis=0) for family, part in self.parts.items()}

    @property
    @quietly
    def mean(self) -> Floats:
        return np.asarray(sum(part.weighted(part.node_percentiles(0.5)) for part in self.parts.values()))

    @quietly
    def percentile(self, alpha: float) -> Floats:
        """Newton's method on ln S, from the average of the nodes' own percentiles, which also bracket the root."""
        parts = self.parts.values()
        start = sum(part.weighted(part.node_percentiles(alpha)) for part in parts)
        unit = sum(part.best.scale * part.weights.sum(axis=0) for part in parts)
        ends = [
            (part.best.location + part.best.scale * end(part.node_percentiles(alpha)) - start) / unit
            for part in parts
            for end in (np.min, np.max)
        ]
        bracket = np.min(ends, axis=0), np.max(ends, axis=0)
        data = np.asarray(start), np.asarray(unit), np.arange(len(ends[0]))
        steps = falling_root(partial(self._gap, alpha), np.zeros_like(ends[0]), bracket, *data, last_step=LAST_STEP)
        return start + unit * steps

    def _gap(self, alpha: float, steps: Floats, start: Floats, unit: Floats, columns: Ints) -> tuple[Floats, Floats]:
        losses = start + unit * steps
        survival, density = np.zeros((2, len(losses)))
        for part in self.parts.values():
            for block in _blocks(len(losses), len(part.weights)):
                weights = part.weights.take(columns[block], axis=1)
                chances, densities = part.best.bell.tail(part.residuals(losses[block], columns[block]))
                survival[block] += np.einsum("ij,ij->j", weights, chances)
                densities *= part.grid.precisions
                density[block] += np.einsum("ij,ij->j", weights, densities) / part.best.scale[columns[block]]
        return np.log(survival / alpha), -unit * density / survival

    @quietly
    def expected_shortfall(self, beta: float) -> Floats:
        percentiles = self.percentile(beta)
        excess = np.zeros_like(percentiles)
        for part in self.parts.values():
            for block in _blocks(len(excess), len(part.weights)):
                stop_losses = part.best.bell.stop_loss(part.residuals(percentiles[block], block)) / part.grid.precisions
                excess[block] += part.best.scale[block] * np.einsum("ij,ij->j", part.weights[:, block], stop_losses)
        return percentiles + excess / beta


@quietly
def fit(losses: Floats) -> Average:
    parts = {family: _log_posterior(fit_family(losses), losses) for family, fit_family in CANDIDATES.items()}
    highest = np.max([part.weights.max(axis=0) for part in parts.values()], axis=0)
    weights = [part.weights for part in parts.values()]
    total = sum(np.exp(np.subtract(logs, highest, out=logs), out=logs).sum(axis=0) for logs in weights)
    for unscaled in weights:
        unscaled /= total
    return Average(parts)


def _log_posterior(best: Symmetric, losses: Floats) -> Part:
    """The part with the logs of its weights, not yet scaled to total 1."""
    years, count = losses.shape
    grid = _grid(best.bell.information, years)
    logs = grid.log_weights + (years * math.log(best.bell.peak) - (years - 1) * np.log(best.scale))
    for columns in _blocks(count, years):
        z = (losses[:, columns] - best.location[columns]) / best.scale[columns]
        for nodes in _blocks(len(logs), z.size):
            residuals = grid.precisions[nodes, None] * z
            residuals -= grid.offsets[nodes, None]
            logs[nodes, columns] -= best.bell.penalty(residuals).sum(axis=1)
    return Part(best, grid, logs)
