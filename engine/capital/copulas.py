"""Exact figures for the Gaussian and t copulas of two risks. `df` None is the Gaussian, and arguments broadcast."""

from functools import cache

import numpy as np
from numpy.polynomial.legendre import leggauss
from numpy.typing import ArrayLike
from scipy import special

from engine.arrays import Floats

MATCHING_REACH = 0.99


@cache
def unit_quadrature(nodes: int) -> tuple[Floats, Floats]:
    """Gauss-Legendre points and weights on (0, 1)."""
    points, weights = leggauss(nodes)
    return (points + 1) / 2, weights / 2


def joint_exceedance(level: ArrayLike, rho: ArrayLike, df: ArrayLike | None = None) -> Floats:
    """J(q) = P(U > q, V > q) = (1/π) ∫ S(h²/sin²θ) dθ from 0 to atan sqrt((1 + ρ)/(1 − ρ)).

    h is the margin's q quantile, and S the chance that the squared radius exceeds its argument. Unlike a difference
    of distribution functions, it keeps its relative accuracy however small J is.
    """
    q, r = np.asarray(level, dtype=float), np.asarray(rho, dtype=float)
    points, weights = unit_quadrature(80)
    angle = np.arctan2(np.sqrt(1 + r), np.sqrt(1 - r))
    radius_squared = _quantile(q, df)[..., None] ** 2 * np.sin(angle[..., None] * points) ** -2
    if df is None:
        beyond = np.exp(-radius_squared / 2)
    else:
        nu = np.asarray(df)[..., None]
        beyond = np.exp(-nu / 2 * np.log1p(radius_squared / nu))
    return np.asarray(angle / np.pi * (beyond @ weights) + np.maximum(1 - 2 * q, 0))


def joint_percentile(level: Floats, rho: Floats, df: Floats | None = None) -> Floats:
    """The `level` quantile of min(U, V): the m with J(m) = 1 − level.

    Newton's method on ln J against ln(1 − m), which is nearly a straight line, with J′(m) = −2 P(V > m | U = m).
    A step that leaves the bounds gives way to bisection.
    """
    # Whatever the copula, 1 − 2m ≤ J(m) ≤ 1 − m.
    low, high = np.log1p(-level) - 1e-9, np.log1p(-level / 2) + 1e-9
    log_tail = np.minimum(np.log1p(-level) * (1 + rho) / 2, high)
    lean = np.sqrt((1 - rho) / (1 + rho))
    for _ in range(60):
        m = -np.expm1(log_tail)
        h, joint = _quantile(m, df), np.maximum(joint_exceedance(m, rho, df), 1e-300)
        given = (
            special.ndtr(-h * lean)
            if df is None
            else special.stdtr(df + 1, -h * lean * np.sqrt((df + 1) / (df + h**2)))
        )
        miss = np.log(joint / (1 - level))
        low, high = np.where(miss < 0, log_tail, low), np.where(miss > 0, log_tail, high)
        newton = log_tail - miss * joint / np.maximum(2 * given * (1 - m), 1e-300)
        log_tail = np.where((low <= newton) & (newton <= high), newton, (low + high) / 2)
        # The step just taken squares this error.
        if np.abs(miss).max() < 1e-3:
            break
    return np.asarray(-np.expm1(log_tail))


def _quantile(level: Floats, df: ArrayLike | None) -> Floats:
    return np.asarray(special.ndtri(level) if df is None else special.stdtrit(df, level))


def matching_rho(level: ArrayLike, probability: ArrayLike, df: float | None = None) -> Floats:
    """The correlation whose joint exceedance is `probability`, or the nearest within ±0.99. By bisection."""
    rho = np.zeros(np.broadcast(level, probability).shape)
    for halving in range(1, 31):
        rho += np.sign(np.asarray(probability) - joint_exceedance(level, rho, df)) * MATCHING_REACH / 2**halving
    return np.round(rho, 8)


def rank_moments(rho: Floats, df: float) -> tuple[Floats, Floats]:
    """A t copula's Spearman, 3 E[(2U − 1)(2V − 1)], and arachnitude, (45/4)(E[(2U − 1)²(2V − 1)²] − 1/9).

    Given X, Y is ρX + sqrt((df + X²)(1 − ρ²)/(df + 1)) times a t with df + 1 degrees of freedom.
    """
    points, weights = unit_quadrature(64)
    # The copula is the same with both signs turned, so half of the values of U serve for all.
    u, u_weights = points[32:], 2 * weights[32:]
    x, r = special.stdtrit(df, u)[:, None], rho[..., None, None]
    y = r * x + np.sqrt((df + x**2) * (1 - r**2) / (df + 1)) * special.stdtrit(df + 1, points)
    product = (2 * u[:, None] - 1) * (2 * special.stdtr(df, y) - 1)
    return 3 * product @ weights @ u_weights, 45 / 4 * (product**2 @ weights @ u_weights - 1 / 9)
