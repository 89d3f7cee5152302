"""The law of the Kolmogorov-Smirnov distance from a known curve.

It takes the same routes as `scipy.stats.kstwo` (Simard and L'Ecuyer's), whose import outlasts a whole study.
"""

import math

import numpy as np
from scipy import special

# Up to this length the matrix is small whatever the distance. Beyond it, only while n d^1.5 is under the second.
SHORT, NARROW = 140, 1.4
# From these values of n d² on, straying that far on both sides is negligible: for short samples, and for long.
ONE_SIDED = (3.0, 2.2)


def exceedance(distance: float, years: int) -> float:
    """The chance that a sample of this length lies at least this far from its true curve."""
    if years * distance <= 0.5:
        return 1.0
    if distance >= 0.5 or years * distance**2 >= ONE_SIDED[years > SHORT]:
        return 2 * float(special.smirnov(years, distance))
    by_matrix = years <= SHORT or years * distance**1.5 <= NARROW
    return min(1.0, 1 - (_within if by_matrix else _within_by_series)(distance, years))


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


def _within_by_series(distance: float, years: int) -> float:
    """Pelz and Good's K₀ + K₁/√n + K₂/n + K₃/n^1.5 in z = d√n, right to about five places.

    Each is a sum over h = π²(k − ½)², and the last two also over w = π²k².
    """
    z, k = distance * math.sqrt(years), np.arange(1, 12)
    v, h, w = z * z, (math.pi * (k - 0.5)) ** 2, (math.pi * k) ** 2
    halves, wholes = np.exp(-h / (2 * v)), np.exp(-w / (2 * v))
    second = 6 * v**3 + 2 * v**2 + (2 * v**2 - 5 * v) * h + (1 - 2 * v) * h**2
    third = -30 * v**3 - 90 * v**4 + (135 * v**2 - 96 * v**3) * h + (212 * v**2 - 60 * v) * h**2 + (5 - 30 * v) * h**3
    terms = (
        halves / z,
        halves * (h - v) / (6 * z**4),
        halves * second / (72 * z**7) - wholes * w / (36 * z**3),
        halves * third / (6480 * z**10) + wholes * w * (3 * v - w) / (216 * z**6),
    )
    return math.sqrt(2 * math.pi) * float(sum(term.sum() / years ** (power / 2) for power, term in enumerate(terms)))
