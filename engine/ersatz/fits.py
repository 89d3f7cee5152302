"""Models fitted to many histories at once: a history in each column of `losses`, a value for each in every result."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import numpy as np
from scipy import special

from engine.arrays import Floats


class Fit(Protocol):
    @property
    def mean(self) -> Floats | None:
        """None if the fitted model has no mean."""

    def percentile(self, alpha: float) -> Floats:
        """The loss that the fitted model exceeds with chance `alpha`. Not finite where the fit failed."""


@dataclass(frozen=True)
class Exponential:
    mean: Floats

    def percentile(self, alpha: float) -> Floats:
        return self.mean * -math.log(alpha)


def exponential(losses: Floats) -> Exponential:
    return Exponential(losses.mean(axis=0))


@dataclass(frozen=True)
class Lomax:
    shape: int
    scale: Floats

    @property
    def mean(self) -> Floats:
        return self.scale / (self.shape - 1)

    def percentile(self, alpha: float) -> Floats:
        return self.scale * math.expm1(-math.log(alpha) / self.shape)


def exponential_bayes(losses: Floats, *, order: int) -> Lomax:
    """The predictive law of exponential losses under the prior dμ / μ^(1 + order) on their mean."""
    return Lomax(len(losses) + order, losses.sum(axis=0))


@dataclass(frozen=True)
class MaximumMultiple:
    """S(y) = G(y / maximum), where G(k) = ∏ j/(j + k) is the chance that an exponential loss is k times the record."""

    years: int
    maximum: Floats

    @property
    def mean(self) -> Floats:
        return self.maximum * _mean_multiple(self.years)

    def percentile(self, alpha: float) -> Floats:
        return self.maximum * _record_multiple(self.years, alpha)


def maximum_multiple(losses: Floats) -> MaximumMultiple:
    return MaximumMultiple(len(losses), losses.max(axis=0))


@lru_cache(maxsize=1024)
def _record_multiple(years: int, alpha: float) -> float:
    """The k with G(k) = alpha. ln G is convex, so Newton's method climbs to it from zero."""
    multiple, step = 0.0, math.inf
    while step > 1e-9 * multiple:
        gap = math.log(years / alpha) + special.betaln(multiple + 1, years)
        step = gap / (special.digamma(multiple + 1 + years) - special.digamma(multiple + 1))
        multiple += step
    return multiple


@lru_cache(maxsize=1024)
def _mean_multiple(years: int) -> float:
    """∫G, by the trapezium rule in ln k, which is exact to rounding for so smooth a curve."""
    logs = np.arange(-30, 16, 0.25)
    return float(0.25 * years * np.exp(logs + special.betaln(np.exp(logs) + 1, years)).sum())


@dataclass(frozen=True)
class Empirical:
    mean: Floats
    ordered: Floats

    def percentile(self, alpha: float) -> Floats:
        return self.ordered[empirical_rank(len(self.ordered), alpha) - 1, :].copy()


def empirical(losses: Floats) -> Empirical:
    return Empirical(losses.mean(axis=0), np.sort(losses, axis=0))


def empirical_rank(years: int, alpha: float) -> int:
    """⌈np⌉, allowing for rounding where np is a whole number."""
    return max(1, math.ceil(years * (1 - alpha) - 1e-9))


@dataclass(frozen=True)
class Normal:
    """`sd` has divisor n. An `adjusted` fit is the predictive Student t, which allows for the error in both."""

    years: int
    adjusted: bool
    mean: Floats
    sd: Floats

    def percentile(self, alpha: float) -> Floats:
        return self.mean + self.sd * sd_multiple(self.years, alpha, adjusted=self.adjusted)


def normal(losses: Floats, *, adjusted: bool) -> Normal:
    mean = losses.mean(axis=0)
    deviations = losses - mean
    return Normal(len(losses), adjusted, mean, np.sqrt(np.einsum("ij,ij->j", deviations, deviations) / len(losses)))


def sd_multiple(years: int, alpha: float, *, adjusted: bool) -> float:
    if adjusted:
        return -float(special.stdtrit(years - 1, alpha)) * math.sqrt((years + 1) / (years - 1))
    return -float(special.ndtri(alpha))


@dataclass(frozen=True)
class Lognormal:
    logs: Normal

    @property
    def mean(self) -> Floats | None:
        # The exponential of a Student t has no mean.
        return None if self.logs.adjusted else np.exp(self.logs.mean + self.logs.sd**2 / 2)

    def percentile(self, alpha: float) -> Floats:
        return np.exp(self.logs.percentile(alpha))


def lognormal(losses: Floats, *, adjusted: bool) -> Lognormal:
    return Lognormal(normal(np.log(losses), adjusted=adjusted))
