"""The bootstrap of an exponential fit, in the limit of infinitely many resamples.

The r-th cumulant of a resampled mean is the sample's own over n^(r−1). Seven of them fix a four-point Gauss rule,
which stands in for the law of the resampled mean, so nothing is resampled.
"""

import math
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.ersatz.newton import quietly

# Newton's method squares its error, so a last step of this size leaves a few millionths.
LAST_STEP = 5e-3
MOST_STEPS = 50


@dataclass(frozen=True)
class ExponentialMixture:
    """S(y) = Σ weight × exp(−rate × y / mean), with a row for each of the four parts."""

    mean: Floats
    # Of the resampled mean, as a share of the mean.
    variance: Floats
    rates: Floats
    weights: Floats

    @quietly
    def percentile(self, alpha: float) -> Floats:
        """Newton's method on ln S, which is convex, from the plug-in value and its first correction."""
        plug_in = -math.log(alpha)
        multiple = plug_in + plug_in * (plug_in - 2) / 2 * self.variance / (1 + plug_in / 4 * self.variance)
        for _ in range(MOST_STEPS):
            parts = self.rates * -multiple
            np.exp(parts, out=parts)
            parts *= self.weights
            survival = parts.sum(axis=0)
            step = np.log(survival / alpha) * survival / np.einsum("ij,ij->j", parts, self.rates)
            multiple += step
            if not (np.abs(step) > LAST_STEP * multiple).any():
                break
        return multiple * self.mean

    @quietly
    def expected_shortfall(self, beta: float) -> Floats:
        percentile = self.percentile(beta)
        excesses = self.weights * np.exp(self.rates * (percentile / -self.mean)) / self.rates
        return np.asarray(percentile + self.mean * excesses.sum(axis=0) / beta)


@quietly
def fit(losses: Floats) -> ExponentialMixture:
    years, mean = len(losses), losses.mean(axis=0)
    deviations = losses / mean
    deviations -= 1
    squares = deviations * deviations
    cubes = squares * deviations
    fourths = squares * squares
    factors = [(deviations, deviations), (squares, deviations), (squares, squares), (cubes, squares), (cubes, cubes)]
    m2, m3, m4, m5, m6, m7 = (np.einsum("ij,ij->j", *pair) / years for pair in [*factors, (fourths, cubes)])
    k4, k5 = m4 - 3 * m2 * m2, m5 - 10 * m3 * m2
    k6 = m6 - 15 * m4 * m2 - 10 * m3 * m3 + 30 * m2 * m2 * m2
    k7 = m7 - 21 * m5 * m2 - 35 * m4 * m3 + 210 * m3 * m2 * m2
    # A history of equal losses has no spread, and its four parts coincide.
    sd = np.sqrt(np.maximum(m2, 1e-30) / years)
    cumulants = [k / (years * sd) ** order * years for order, k in enumerate([m3, k4, k5, k6, k7], start=3)]
    nodes, weights = _gauss_rule(*cumulants)
    return ExponentialMixture(mean, sd * sd, 1 / np.maximum(1 + sd * nodes, 1e-12), weights)


def _gauss_rule(k3: Floats, k4: Floats, k5: Floats, k6: Floats, k7: Floats) -> tuple[Floats, Floats]:
    """Four nodes and weights for the law with mean 0, variance 1 and these cumulants.

    Written out, since LAPACK takes twenty times as long over thousands of 4 × 4 matrices.
    """
    m3, m4, m5, m6, m7 = k3, k4 + 3, k5 + 10 * k3, k6 + 15 * k4 + 10 * k3 * k3 + 15, k7 + 21 * k5 + 35 * k3 * (k4 + 3)
    # Chebyshev's algorithm for the orthogonal polynomials p[j+1] = (x − a[j]) p[j] − b[j] p[j−1]; sjl = E[p[j] x^l].
    a1 = m3
    s22, s23, s24, s25 = m4 - a1 * m3 - 1, m5 - a1 * m4 - m3, m6 - a1 * m5 - m4, m7 - a1 * m6 - m5
    a2, b2 = s23 / s22 - m3, s22
    s33, s34 = s24 - a2 * s23 - b2 * m4, s25 - a2 * s24 - b2 * m5
    a3, b3 = s34 / s33 - s23 / s22, s33 / s22
    # p3 = x³ + c2 x² + c1 x + c0, and the nodes are the roots of p4.
    c2, c1, c0 = -a1 - a2, a1 * a2 - 1 - b2, a2
    nodes = _quartic_roots(c2 - a3, c1 - a3 * c2 - b3, c0 - a3 * c1 + b3 * a1, b3 - a3 * c0)
    p2 = (nodes - a1) * nodes - 1
    p3 = (nodes - a2) * p2 - b2 * nodes
    return nodes, 1 / (1 + nodes * nodes + p2 * p2 / s22 + p3 * p3 / s33)


def _quartic_roots(a: Floats, b: Floats, c: Floats, d: Floats) -> Floats:
    """The four real roots of x⁴ + ax³ + bx² + cx + d, by Ferrari's method."""
    shift = a / 4
    square = shift * shift
    p, q, r = b - 6 * square, c - 2 * shift * (b - 4 * square), d - shift * c + square * (b - 3 * square)
    # The largest root of the resolvent cubic is the square of the sum of the two largest shifted roots.
    size = np.sqrt(p * p + 12 * r)
    angle = np.arccos(((2 * p * p * p + 27 * q * q - 72 * p * r) / (2 * size * size * size)).clip(-1, 1))
    pair = np.sqrt((size * np.cos(angle / 3) - p) * (2 / 3))
    upper, lower = (np.sqrt(-pair * pair - 2 * p + sign * 2 * q / pair) for sign in (-1, 1))
    roots: Floats = np.stack([-pair - lower, -pair + lower, pair - upper, pair + upper]) / 2
    return roots - shift
