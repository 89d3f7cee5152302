"""A distribution from a mean and a standard error: lognormal where that is sound, and otherwise normal.

The lognormal is fitted to the reserve plus `shift`: 0, or the latest amount to fit it to the ultimate.
All arguments broadcast.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from engine.arrays import Bools, Floats

# Above this coefficient of variation the lognormal's upper percentiles collapse.
WIDEST_LOGNORMAL = 2.0


def quantile(mean: ArrayLike, se: ArrayLike, probabilities: ArrayLike, shift: ArrayLike = 0.0) -> Floats:
    lognormal, mu, s = _lognormal(np.add(mean, shift), np.asarray(se))
    z: Floats = ndtri(np.asarray(probabilities))
    normal: Floats = np.add(mean, np.multiply(se, z))
    return np.where(lognormal, np.exp(mu + s * z) - np.asarray(shift), normal)


def probability(mean: ArrayLike, se: ArrayLike, outcome: ArrayLike, shift: ArrayLike = 0.0) -> Floats:
    """The chance of `outcome` or less."""
    se, excess = np.asarray(se), np.subtract(outcome, mean)
    lognormal, mu, s = _lognormal(np.add(mean, shift), se)
    # The logarithm of 0 and an excess over no error are infinite, which gives the right chance.
    with np.errstate(divide="ignore", invalid="ignore"):
        z = np.where(lognormal, (np.log(np.maximum(np.add(outcome, shift), 0)) - mu) / s, excess / se)
    return np.where(se == 0, excess >= 0, ndtr(z))


def _lognormal(mean: Floats, se: Floats) -> tuple[Bools, Floats, Floats]:
    """Where the lognormal applies, and there the mean and deviation of its logarithm."""
    applies = (se > 0) & (se <= WIDEST_LOGNORMAL * mean)
    mean, se = np.where(applies, mean, 1.0), np.where(applies, se, 1.0)
    variance = np.log1p((se / mean) ** 2)
    return applies, np.log(mean) - variance / 2, np.sqrt(variance)
