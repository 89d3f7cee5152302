"""Models fitted to many histories at once: a history in each column of `losses`, a value for each in every result."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import numpy as np
from scipy import special

from engine.arrays import Floats
from engine.ersatz.newton import mean_product, quietly


class Fit(Protocol):
    @property
    def mean(self) -> Floats | None:
        """None if the fitted model has no mean."""

    def percentile(self, alpha: float) -> Floats:
        """The loss that the fitted model exceeds with chance `alpha`. Not finite where the fit failed."""

    def expected_shortfall(self, beta: float) -> Floats:
        """The average of the fitted model's worst share `beta` of losses. Infinite where it has none."""


@dataclass(frozen=True)
class Exponential:
    mean: Floats

    def percentile(self, alpha: float) -> Floats:
        return self.mean * -math.log(alpha)

    def expected_shortfall(self, beta: float) -> Floats:
        return self.percentile(beta) + self.mean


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

    def expected_shortfall(self, beta: float) -> Floats:
        return self.percentile(beta) * (self.shape / (self.shape - 1)) + self.mean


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
        return self.maximum * _excess_multiple(self.years, 0)

    def percentile(self, alpha: float) -> Floats:
        return self.maximum * _record_multiple(self.years, alpha)

    def expected_shortfall(self, beta: float) -> Floats:
        multiple = _record_multiple(self.years, beta)
        return self.maximum * (multiple + _excess_multiple(self.years, multiple) / beta)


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
def _excess_multiple(years: int, start: float) -> float:
    """∫G from `start` up, by the trapezium rule in ln(k − start), which is exact to rounding for so smooth a curve."""
    logs = np.arange(-30, 30, 0.25)
    return float(0.25 * years * np.exp(logs + special.betaln(start + np.exp(logs) + 1, years)).sum())


@dataclass(frozen=True)
class Empirical:
    mean: Floats
    ordered: Floats

    def percentile(self, alpha: float) -> Floats:
        return self.ordered[empirical_rank(len(self.ordered), alpha) - 1, :].copy()

    def expected_shortfall(self, beta: float) -> Floats:
        years, percentile = len(self.ordered), self.percentile(beta)
        excesses = self.ordered[empirical_rank(years, beta) :] - percentile
        return np.asarray(percentile + excesses.sum(axis=0) / (years * beta))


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

    def expected_shortfall(self, beta: float) -> Floats:
        return self.mean + self.sd * (_tail_moment(self.years, beta, adjusted=self.adjusted) / beta)


@quietly
def normal(losses: Floats, *, adjusted: bool) -> Normal:
    mean = losses.mean(axis=0)
    deviations = losses - mean
    variance = mean_product(deviations, deviations)
    sd = np.sqrt(variance)
    # Squares of vast or minute amounts leave the range of a float.
    extreme = (variance < 1e-290) | (variance == np.inf)
    sd[extreme] = np.hypot.reduce(deviations[:, extreme], axis=0) / math.sqrt(len(losses))
    return Normal(len(losses), adjusted, mean, sd)


def sd_multiple(years: int, alpha: float, *, adjusted: bool) -> float:
    if adjusted:
        return -float(special.stdtrit(years - 1, alpha)) * math.sqrt((years + 1) / (years - 1))
    return -float(special.ndtri(alpha))


def _tail_moment(years: int, beta: float, *, adjusted: bool) -> float:
    """E[Z; Z above its percentile], where Z is the fitted loss in sds above the mean."""
    multiple = sd_multiple(years, beta, adjusted=adjusted)
    if not adjusted:
        return math.exp(-(multiple**2) / 2) / math.sqrt(2 * math.pi)
    if years <= 2:
        return math.inf
    log_tail = (1 - years / 2) * math.log1p(multiple**2 / (years + 1)) - special.betaln(0.5, (years - 1) / 2)
    return math.sqrt(years + 1) / (years - 2) * math.exp(log_tail)


@dataclass(frozen=True)
class Lognormal:
    logs: Normal

    @property
    @quietly
    def mean(self) -> Floats | None:
        # The exponential of a Student t has no mean.
        return None if self.logs.adjusted else np.exp(self.logs.mean + self.logs.sd**2 / 2)

    @quietly
    def percentile(self, alpha: float) -> Floats:
        return np.exp(self.logs.percentile(alpha))

    @quietly
    def expected_shortfall(self, beta: float) -> Floats:
        if self.mean is None:
            return np.full_like(self.logs.mean, np.inf)
        return np.asarray(self.mean * special.ndtr(self.logs.sd + special.ndtri(beta)) / beta)


@quietly
def lognormal(losses: Floats, *, adjusted: bool) -> Lognormal:
    return Lognormal(normal(np.log(losses), adjusted=adjusted))
