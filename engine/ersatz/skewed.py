"""Gamma and Weibull curves with location 0, fitted by maximum likelihood."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from engine.arrays import Floats
from engine.ersatz.newton import falling_root, mean_product, quietly
from engine.ersatz.tabulated import TINY, interpolated

# Above this shape ln k − ψ(k) is lost to rounding, and the first guess is already right.
NEARLY_NORMAL = 1e4
# Losses that differ by no more than rounding have no shape.
LEAST_LOG_GAP = 1e-28


@dataclass(frozen=True)
class Gamma:
    shape: Floats
    mean: Floats
    location = None

    @property
    def scale(self) -> Floats:
        return self.mean / self.shape

    def percentile(self, alpha: float) -> Floats:
        return self._times_mean(lambda shape: special.gammainccinv(shape, alpha) / shape)

    def expected_shortfall(self, beta: float) -> Floats:
        return self._times_mean(lambda shape: special.gammaincc(shape + 1, special.gammainccinv(shape, beta)) / beta)

    @quietly
    def _times_mean(self, multiple: Callable[[Floats], Floats]) -> Floats:
        logs = interpolated(lambda logs: np.log(np.maximum(multiple(np.exp(logs)), TINY)), np.log(self.shape))
        return self.mean * np.exp(logs)

    @quietly
    def cdf(self, losses: Floats) -> Floats:
        return np.asarray(special.gammainc(self.shape, losses / self.scale))

    @quietly
    def log_likelihood(self, losses: Floats) -> Floats:
        logs = np.log(losses)
        terms = self.shape * (logs - np.log(self.scale)) - losses / self.scale - logs
        return np.asarray(terms.sum(axis=0) - len(losses) * special.gammaln(self.shape))


@quietly
def gamma(losses: Floats) -> Gamma:
    """The shape k solves ln k − ψ(k) = ln(mean) − mean(ln)."""
    mean = losses.mean(axis=0)
    ratios = losses / mean
    logs = np.log(ratios)
    # The ratios average 1. Keeping them in cancels the rounding in the mean.
    ratios -= 1
    ratios -= logs
    gaps = ratios.mean(axis=0)
    gaps[gaps < LEAST_LOG_GAP] = np.nan
    return Gamma(np.exp(interpolated(_log_shape, np.log(gaps))), mean)


def _log_shape(log_gaps: Floats) -> Floats:
    gaps = np.exp(log_gaps)
    shape = (3 - gaps + np.sqrt((gaps - 3) ** 2 + 24 * gaps)) / (12 * gaps)
    for _ in range(3):
        step = (np.log(shape) - special.digamma(shape) - gaps) / (1 / shape - special.zeta(2, shape))
        shape = np.where(shape < NEARLY_NORMAL, shape - step, shape)
    return np.asarray(np.log(shape))


@dataclass(frozen=True)
class Weibull:
    shape: Floats
    scale: Floats
    location = None

    @cached_property
    @quietly
    def mean(self) -> Floats:
        return np.asarray(np.exp(np.log(self.scale) + special.gammaln(1 + 1 / self.shape)))

    @quietly
    def percentile(self, alpha: float) -> Floats:
        return self.scale * np.exp(math.log(-math.log(alpha)) / self.shape)

    @quietly
    def expected_shortfall(self, beta: float) -> Floats:
        return np.asarray(self.mean * special.gammaincc(1 + 1 / self.shape, -math.log(beta)) / beta)

    @quietly
    def cdf(self, losses: Floats) -> Floats:
        return -np.expm1(-np.exp(self._log_hazards(losses)))

    @quietly
    def log_likelihood(self, losses: Floats) -> Floats:
        logs = self._log_hazards(losses)
        return np.asarray((logs - np.exp(logs) - np.log(losses)).sum(axis=0) + len(losses) * np.log(self.shape))

    def _log_hazards(self, losses: Floats) -> Floats:
        return np.asarray(self.shape * (np.log(losses) - np.log(self.scale)))


@quietly
def weibull(losses: Floats) -> Weibull:
    """The shape k solves Σwl/Σw − mean(l) = 1/k, where l = ln x and w = e^(kl)."""
    logs = np.log(losses)
    top = logs.max(axis=0)
    logs -= top
    # With the logs at most 0 and averaging −1, no power overflows and the root lies between 1 and 1 + ln n.
    unit = -logs.mean(axis=0)
    logs /= unit
    highest = 1 + math.log(len(losses))
    start = (math.pi / np.sqrt(6 * (mean_product(logs, logs) - 1))).clip(1, highest)
    root = falling_root(_weibull_score, start, (1, highest), logs)
    logs *= root
    shape = root / unit
    return Weibull(shape, np.exp(top + np.log(np.exp(logs, out=logs).mean(axis=0)) / shape))


def _weibull_score(shape: Floats, logs: Floats) -> tuple[Floats, Floats]:
    weights = logs * shape
    total = np.exp(weights, out=weights).mean(axis=0)
    weights *= logs
    centre = weights.mean(axis=0) / total
    variance = mean_product(weights, logs) / total - centre * centre
    return 1 / shape - centre - 1, -1 / (shape * shape) - variance
