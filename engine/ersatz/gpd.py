"""The generalised Pareto curve with location 0: S = (1 + ξx/σ)^(−1/ξ), where ξ is its shape and σ its scale."""

import math
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.ersatz.newton import falling_root, mean_product, quietly

# The likelihood has no maximum below a shape of −1, and no mean exists from 1 up.
LOWEST_SHAPE, HIGHEST_SHAPE = -0.5, 1.0
# The formulas divide by the shape, and this close to zero they give the exponential.
NEARLY_ZERO = 1e-7
# Of the scan over v: its step, where its steps start to lengthen, and where e^v overflows.
SCAN_STEP, SCAN_WIDENS, SCAN_END = 0.5, 14, 700


@dataclass(frozen=True)
class GeneralisedPareto:
    shape: Floats
    scale: Floats
    location = None

    @property
    @quietly
    def mean(self) -> Floats:
        return self.scale / np.maximum(1 - self.shape, 0)

    @quietly
    def percentile(self, alpha: float) -> Floats:
        shape = _off_zero(self.shape)
        return self.scale * (np.expm1(shape * -math.log(alpha)) / shape)

    @quietly
    def expected_shortfall(self, beta: float) -> Floats:
        return (self.percentile(beta) + self.scale) / np.maximum(1 - self.shape, 0)

    @quietly
    def cdf(self, losses: Floats) -> Floats:
        return -np.expm1(-self._hazards(losses))

    @quietly
    def log_likelihood(self, losses: Floats) -> Floats:
        return np.asarray(-(1 + self.shape) * self._hazards(losses).sum(axis=0) - len(losses) * np.log(self.scale))

    def _hazards(self, losses: Floats) -> Floats:
        shape = _off_zero(self.shape)
        return np.log1p(np.maximum(losses / self.scale * shape, -1)) / shape


def _off_zero(values: Floats, least: float = 1e-100) -> Floats:
    return np.copysign(np.maximum(np.abs(values), least), values)


@quietly
def weighted_moments(losses: Floats) -> GeneralisedPareto:
    """Probability-weighted moments: ξ = 2 − mean/l₂, never clipped, where l₂ is half the mean gap between losses."""
    years, mean = len(losses), losses.mean(axis=0)
    ordered = np.sort(losses, axis=0)
    # Summed over the gaps between neighbours, mean − l₂ and l₂ keep their precision whatever the tail.
    gaps, below = np.diff(ordered, axis=0), np.arange(1.0, years)
    above = (years - below) / (years * (years - 1))
    l2 = np.einsum("i,ij->j", above * below, gaps)
    ratio = (ordered[0] + np.einsum("i,ij->j", above * (years - below - 1), gaps)) / l2
    return GeneralisedPareto(1 - ratio, mean * ratio)


@quietly
def maximum_likelihood(losses: Floats) -> GeneralisedPareto:
    """The global maximum over the allowed shapes, searched along v = ln(1 + θ × largest loss), where θ = ξ/σ.

    Given θ, the best ξ is m = mean ln(1 + θx), held within its bounds.
    """
    largest = losses.max(axis=0)
    shares = losses / largest
    best = _scan(shares)
    reach = _scan_step(best)
    theta = _theta(falling_root(_score, best, (best - reach, best + reach), shares))
    shape = _mean_log(theta, shares).clip(LOWEST_SHAPE, HIGHEST_SHAPE)
    return GeneralisedPareto(shape, largest * (shape / theta))


def _theta(v: Floats) -> Floats:
    return _off_zero(np.expm1(v), NEARLY_ZERO)


def _mean_log(theta: Floats, shares: Floats) -> Floats:
    terms = shares * theta
    return np.asarray(np.log1p(terms, out=terms).mean(axis=0))


def _scan_step(v: Floats) -> Floats:
    return SCAN_STEP * np.maximum(1, v / SCAN_WIDENS)


def _scan(shares: Floats) -> Floats:
    """The best v on a grid, since the likelihood can have two peaks. None lies below −ln(n + 1)."""
    v = np.array(-math.log(len(shares) + 1))
    best, highest, previous = np.full((3, shares.shape[1]), -np.inf)
    while v < SCAN_END:
        theta = _theta(v)
        mean_log = _mean_log(theta, shares)
        shape = mean_log.clip(LOWEST_SHAPE, HIGHEST_SHAPE)
        likelihood = np.log(theta / shape) - (1 + 1 / shape) * mean_log
        best, highest = np.where(likelihood > highest, v, best), np.fmax(likelihood, highest)
        # Once the shape is at its upper bound the likelihood is concave in ln θ, so a fall is final.
        if not ((mean_log < HIGHEST_SHAPE) | (likelihood > previous)).any():
            break
        v, previous = v + _scan_step(v), likelihood
    return np.asarray(best)


def _score(v: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """The first two derivatives in v of the log-likelihood per loss, −ln(ξ/θ) − (1 + 1/ξ)m."""
    theta = _theta(v)
    terms = shares * theta
    mean_log = np.log1p(terms).mean(axis=0)
    shape = mean_log.clip(LOWEST_SHAPE, HIGHEST_SHAPE)
    terms /= 1 + terms
    pull, power = terms.mean(axis=0), 1 + 1 / shape
    stretch = 1 + 1 / theta
    slope = stretch * (1 - power * pull)
    bend = power * mean_product(terms, terms) - 1 + (shape == mean_log) * (pull / shape) ** 2
    return slope, slope + stretch * stretch * bend
