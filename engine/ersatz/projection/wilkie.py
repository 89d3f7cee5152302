"""The Wilkie inflation model, Iₜ = c + aIₜ₋₁ + σεₜ, on arrays with a history in each column, oldest year first."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats

MEASURES = ("rate", "index")


@dataclass(frozen=True)
class Calibration:
    intercept: Floats
    persistence: Floats
    sd: Floats
    # (persistence − 1) over its standard error: the Dickey-Fuller ratio.
    reversion_t: Floats


def autoregress(shocks: Floats, persistence: float) -> Floats:
    """Rates with mean 0 and σ = 1, the first from the stationary law. A persistence of 1 gives a random walk."""
    rates = shocks.copy()
    if persistence < 1:
        rates[0] /= math.sqrt(1 - persistence**2)
    for year in range(1, len(rates)):
        rates[year] += persistence * rates[year - 1]
    return rates


def calibrate(rates: Floats) -> Calibration:
    """Least squares of each rate on 1 and the rate before, with σ² = RSS/(n − 3). The persistence is not clipped."""
    pairs, first = len(rates) - 1, rates[0]
    # Measured from the first rate, the sums lose nothing to a large level and the later rates' follow from the earlier.
    gaps = rates - first
    x, y, last = gaps[:-1], gaps[1:], gaps[-1]
    total, squares = x.sum(axis=0), np.einsum("ij,ij->j", x, x)
    x_mean, y_mean = total / pairs, (total + last) / pairs
    sxx = squares - total * x_mean
    sxy = np.einsum("ij,ij->j", x, y) - total * y_mean
    syy = squares + last * last - pairs * y_mean * y_mean
    persistence = sxy / sxx
    sd = np.sqrt(np.maximum(syy - persistence * sxy, 1e-300) / (pairs - 2))
    intercept = first + y_mean - persistence * (first + x_mean)
    return Calibration(intercept, persistence, sd, (persistence - 1) * np.sqrt(sxx) / sd)


def forecast(
    intercept: Floats | float, persistence: Floats | float, latest: Floats | float, horizons: Sequence[int]
) -> tuple[Floats, Floats]:
    """Means, and sds for σ = 1, each indexed [horizon, measure, history]. `horizons` must rise.

    The rate h years on has variance Σa^2j. The log price index has ΣCⱼ², where Cⱼ = 1 + aCⱼ₋₁.
    """
    # Only to keep the powers finite: at 100 years this is 30, which a fitted persistence all but never reaches.
    most = 10 ** (148 / horizons[-1])
    a = np.atleast_1d(np.clip(persistence, -most, most))
    rate, index, rate_variance, index_variance, carried = (np.zeros_like(a) for _ in range(5))
    rate += latest
    square = a * a
    means, variances = np.empty((2, len(horizons), len(MEASURES), len(a)))
    for year in range(1, horizons[-1] + 1):
        rate = intercept + a * rate
        index += rate
        rate_variance = 1 + square * rate_variance
        carried = 1 + a * carried
        index_variance += carried * carried
        if year in horizons:
            row = horizons.index(year)
            means[row], variances[row] = (rate, index), (rate_variance, index_variance)
    return means, np.sqrt(variances)
