"""What the usual test for mean reversion says of a random walk, which has none."""

import math

import numpy as np
from scipy import special

from engine.arrays import Floats, Ints
from engine.ersatz.remedies import Root

LEVEL = 0.05
# The test's ratios are counted in fine bins, so that a percentile needs no list of them. The end bins are open.
BINS_PER_UNIT, LOWEST, HIGHEST = 100, -12, 4
EDGES = np.arange(LOWEST * BINS_PER_UNIT, HIGHEST * BINS_PER_UNIT + 1) / BINS_PER_UNIT


def naive_critical(years: Ints) -> Floats:
    """The 5% point of Student's t, which would be right if the regressor were not the walk itself."""
    return np.asarray(special.stdtrit(years - 3, LEVEL))


def count(ratios: Floats) -> Ints:
    bins = ((ratios - LOWEST) * BINS_PER_UNIT).clip(0, len(EDGES) - 2)
    return np.bincount(bins.astype(np.intp), minlength=len(EDGES) - 1)


def true_critical(counts: Ints) -> Root:
    """The ratio's own 5% point (Dickey and Fuller's). Its error is that of a share, over the density there."""
    walks, reach = int(counts.sum()), LEVEL / 4
    below = np.concatenate([[0], counts.cumsum()]) / walks
    lower, point, upper = np.interp([LEVEL - reach, LEVEL, LEVEL + reach], below, EDGES)
    return Root(point, math.sqrt(LEVEL * (1 - LEVEL) / walks) * (upper - lower) / (2 * reach))
