"""The law of the Kolmogorov-Smirnov distance from a known curve."""

import math

import numpy as np
from scipy import special

# From this value of n d² on, the chance of straying that far on both sides is under 2e-8 of the whole.
ONE_SIDED = 3.0
# For longer samples the matrix grows large, and scipy has a series that is right to about five places.
LONGEST_BY_MATRIX = 140


def exceedance(distance: float, years: int) -> float:
    """The chance that a sample of this length lies at least this far from its true curve."""
    if years > LONGEST_BY_MATRIX:
        # Importing it would take longer than the whole study of a short history.
        from scipy import stats

        return float(stats.kstwo.sf(distance, years))
    if years * distance <= 0.5:
        return 1.0
    if distance >= 0.5 or years * distance**2 >= ONE_SIDED:
        return 2 * float(special.smirnov(years, distance))
    return 1 - _within(distance, years)


def _within(distance: float, years: int) -> float:
    """Durbin's matrix method: the chance that a Poisson count stays within the band, given that it ends at n."""
    middle = math.floor(years * distance)
    overhang = middle + 1 - years * distance
    states = np.arange(2 * middle + 1)
    jumps = states[:, None] - states + 1
    # In the outermost states the band's edge cuts off part of a step.
    cut = overhang ** (states + 1)
    kept = np.ones(jumps.shape)
    kept[:, 0] -= cut
    kept[-1] -= cut[::-1]
    kept[-1, 0] += max(0, 2 * overhang - 1) ** len(states)
    moves = kept * special.rgamma(jumps + 1) / math.e
    chance = np.linalg.matrix_power(moves, years)[middle, middle]
    return float(chance) * math.exp(years + math.lgamma(years + 1) - years * math.log(years))
