"""Tests of the chain ladder's assumption that every origin develops alike."""

from dataclasses import replace
from math import comb, sqrt

import numpy as np
from scipy.special import fdtrc, ndtr

from engine.arrays import Floats, Ints, ratio
from engine.reserving.poisson import EXACT, fit_odp
from engine.reserving.prediction import inverse_root
from engine.reserving.triangle import Triangle

# A statistic and its p-value.
Outcome = tuple[float | None, float | None]
UNTESTABLE: Outcome = (None, None)
# For each cell: which of a term's columns it lies in, and its value there.
Term = tuple[Ints, Floats]


def tests(triangle: Triangle) -> dict[str, Outcome]:
    means = fit_odp(triangle).means
    outcomes = {"calendar_f": _calendar_f(triangle, means), "settlement_trend": _settlement(triangle, means)}
    if triangle.finalised is not None:
        counts = replace(triangle, cumulative=triangle.finalised)
        outcomes["settlement_counts"] = _settlement(counts, fit_odp(counts).means)
    before, after = triangle.cumulative[:, :-1], triangle.cumulative[:, 1:]
    # Rounded, so that ratios which are equal on paper tie.
    links = ratio(after, before, before > 0, np.nan).round(12)
    return outcomes | {"calendar_mack": _calendar_mack(links), "factor_correlation": _factor_correlation(links)}


def _calendar_f(triangle: Triangle, means: Floats) -> Outcome:
    test = _score_test(triangle, means, (triangle.calendar, np.ones_like(means)))
    return UNTESTABLE if test is None else test[:2]


def _settlement(triangle: Triangle, means: Floats) -> Outcome:
    """The t statistic of i ln j, which is negative where later origins develop faster."""
    origin, lag = np.indices(means.shape) + 1
    test = _score_test(triangle, means, (np.zeros_like(origin), origin * np.log(lag)))
    if test is None:
        return UNTESTABLE
    f, p_value, coefficient = test
    return float(np.copysign(sqrt(f), coefficient)), p_value


def _score_test(triangle: Triangle, means: Floats, term: Term) -> tuple[float, float, float] | None:
    """Regress (Y - m)/m on origin and lag with weights m, then add `term`: F, its p, and the last coefficient."""
    cells = triangle.known & (means > 0)
    root_weights = np.sqrt(means[cells])
    response = (triangle.incremental - means)[cells] / root_weights
    if response @ response <= EXACT**2 * means[cells].sum():
        return None
    factors: list[Term] = [(level, root_weights) for level in np.nonzero(cells)]
    plain_squares, plain_rank, _ = _regress(response, factors)
    squares, rank, coefficients = _regress(response, [*factors, (term[0][cells], term[1][cells] * root_weights)])
    added, left = rank - plain_rank, len(response) - rank
    if added < 1 or left < 1 or plain_squares <= EXACT**2 * means[cells].sum():
        return None
    # Terms that explain everything leave a statistic that is huge, but still a number.
    f = max(plain_squares - squares, 0.0) / added / (max(squares, EXACT**2 * plain_squares) / left)
    return f, float(fdtrc(added, left, f)), float(coefficients[-1])


def _regress(response: Floats, terms: list[Term]) -> tuple[float, int, Floats]:
    """The residual sum of squares, the rank and the coefficients. The design is nearly all zeros, so is not formed."""
    columns, values = (np.array(part) for part in zip(*terms, strict=True))
    sizes = columns.max(axis=1) + 1
    columns += (sizes.cumsum() - sizes)[:, None]
    size = int(sizes.sum())
    products = np.bincount((size * columns[:, None] + columns).ravel(), (values[:, None] * values).ravel(), size**2)
    root = inverse_root(products.reshape(size, size).astype(float))
    coefficients = root @ (root.T @ np.bincount(columns.ravel(), (values * response).ravel(), size))
    residuals = response - (coefficients[columns] * values).sum(axis=0)
    return float(residuals @ residuals), root.shape[1], coefficients


def _calendar_mack(links: Floats) -> Outcome:
    """Mack (1994): do high link ratios, or low ones, gather on diagonals?"""
    # A step with no ratios has no marks, whatever stands in for its median.
    medians = np.nanmedian(np.where(np.isnan(links).all(axis=0), 0, links), axis=0)
    diagonal = np.indices(links.shape).sum(axis=0)
    high, low = (np.bincount(diagonal[side], minlength=sum(links.shape)) for side in (links > medians, links < medians))
    excess = variance = 0.0
    for n, fewer in zip((high + low).tolist(), np.minimum(high, low).tolist(), strict=True):
        if n > 1:
            c = comb(n - 1, (n - 1) // 2) / 2**n
            expected = n / 2 - c * n
            excess += fewer - expected
            variance += n * (n - 1) * (1 / 4 - c) + expected - expected**2
    if not variance:
        return UNTESTABLE
    statistic = excess / sqrt(variance)
    return statistic, _two_sided(statistic)


def _factor_correlation(links: Floats) -> Outcome:
    """Mack (1994): Spearman's correlation between each step's link ratios and the next's."""
    total, weight = 0.0, 0
    for step in range(links.shape[1] - 1):
        shared = links[:, step : step + 2]
        shared = shared[~np.isnan(shared).any(axis=1)]
        # How many lie below less how many lie above: twice the centred rank, with ties shared.
        first, second = np.sign(shared[:, None] - shared).sum(axis=1).T
        if spread := sqrt((first @ first) * (second @ second)):
            total += (len(shared) - 1) * float(first @ second) / spread
            weight += len(shared) - 1
    return (total / weight, _two_sided(total / sqrt(weight))) if weight else UNTESTABLE


def _two_sided(z: float) -> float:
    return float(2 * ndtr(-abs(z)))
