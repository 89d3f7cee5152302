"""The over-dispersed Poisson model: each increment's mean is its origin's level times its lag's share.

The fit depends on the sums of the rows and columns alone, so the bootstrap refits many triangles at once from theirs.
"""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Bools, Floats
from engine.reserving.chain import ROUNDING, develop, ratio
from engine.reserving.prediction import factor_design, inverse_root
from engine.reserving.triangle import Triangle

MOST_SCALINGS = 2000
# A cell within this share of its mean is fitted exactly.
EXACT = 1e-9


@dataclass(frozen=True)
class OdpFit:
    means: Floats
    dispersion: float
    # (Y - m) / sqrt(phi |m|): NaN where Y is unknown, and 0 where m or phi is 0.
    residuals: Floats
    # Known cells less parameters.
    freedom: int
    # Why the fit gives no forecast, if it gives none.
    problem: str | None


@dataclass(frozen=True)
class Pattern:
    """Fits to several triangles, which lie along the last axis."""

    levels: Floats
    shares: Floats
    # Where some lag had no positive volume to develop from, or the scaling did not settle.
    unstable: Bools


def fit_odp(triangle: Triangle) -> OdpFit:
    known = triangle.known
    amounts = np.where(known, triangle.incremental, 0.0)
    rows, columns = amounts.sum(axis=1, keepdims=True), amounts.sum(axis=0)[:, None]
    # Payments and recoveries that cancel must not leave a mean a rounding error below zero.
    rounding = ROUNDING * np.abs(amounts).max()
    rows[np.abs(rows) < rounding] = columns[np.abs(columns) < rounding] = 0
    pattern = fit_sums(triangle, rows, columns)
    means = pattern.levels * pattern.shares.T

    size, misses = np.abs(means), amounts - means
    pearson = ratio(misses, np.sqrt(size), known & (size > 0) & (np.abs(misses) > EXACT * size))
    freedom = int(known.sum()) - (sum(known.shape) - 1)
    dispersion = float((pearson**2).sum()) / freedom if freedom > 0 else 0.0
    residuals = np.where(known, pearson / np.sqrt(dispersion) if dispersion else 0.0, np.nan)
    return OdpFit(means, dispersion, residuals, freedom, _problem(triangle, freedom, bool(pattern.unstable[0])))


def fit_sums(triangle: Triangle, rows: Floats, columns: Floats, tolerance: float = ROUNDING) -> Pattern:
    """Fit triangles that have this one's known cells, from their sums by origin and by lag."""
    known = triangle.known.astype(float)
    return scale_in_turn(known, rows, columns, tolerance) if _has_gaps(triangle) else _chain(known, rows, columns)


def _has_gaps(triangle: Triangle) -> bool:
    return not (triangle.known | triangle.future).all()


def _chain(known: Floats, rows: Floats, columns: Floats) -> Pattern:
    """With no gaps the fit is the chain ladder, worked back from the last lag."""
    reaching = known.T @ rows
    rounding = ROUNDING * np.abs(rows).sum(axis=0)
    developed, shares = np.ones_like(columns[0]), np.empty_like(columns)
    later = np.zeros_like(developed)
    unstable = np.zeros(developed.shape, dtype=bool)
    for lag in range(len(columns) - 1, 0, -1):
        # The cumulative amounts, at this lag and the one before, of the origins that have reached it.
        after = reaching[lag] - later
        usable = (after - columns[lag] > rounding) & (np.abs(after) > rounding)
        shares[lag] = developed * ratio(columns[lag], after, usable)
        developed -= shares[lag]
        later += columns[lag]
        unstable |= ~usable
    shares[0] = developed
    return Pattern(_per(rows, known @ shares), shares, unstable)


def scale_in_turn(known: Floats, rows: Floats, columns: Floats, tolerance: float) -> Pattern:
    """Scale rows and columns in turn until both add up."""
    shares = _per(columns, known.T @ np.abs(rows))
    unsettled = np.arange(rows.shape[1])
    for _ in range(MOST_SCALINGS):
        last = shares[:, unsettled]
        scaled = _per(columns[:, unsettled], known.T @ _levels(rows[:, unsettled], known @ last))
        shares[:, unsettled] = scaled = _per(scaled, np.abs(scaled).sum(axis=0))
        unsettled = unsettled[(np.abs(scaled - last) > tolerance * np.abs(scaled) + ROUNDING**2).any(axis=0)]
        if not unsettled.size:
            break
    levels = _levels(rows, known @ shares)
    unstable = ((levels == 0) & (rows != 0)).any(axis=0)
    unstable[unsettled] = True
    return Pattern(levels, shares, unstable)


def _levels(rows: Floats, share_seen: Floats) -> Floats:
    """Where no fit exists, an origin's share shrinks without end: its level is then 0, not infinite."""
    return ratio(rows, share_seen, np.abs(share_seen) > ROUNDING)


def _per(amounts: Floats, weights: Floats) -> Floats:
    return amounts / np.where(weights == 0, np.inf, weights)


def _problem(triangle: Triangle, freedom: int, unstable: bool) -> str | None:
    if freedom < 1:
        return "Too few amounts are known to measure their scatter."
    if not _has_gaps(triangle):
        if unstable and not develop(triangle).factors.all():
            return "The amounts at one lag fall back to nothing, so they show no pattern of development."
        return None
    design = factor_design(*triangle.known.shape)[triangle.known.ravel()]
    if inverse_root(design.T @ design).shape[1] < design.shape[1]:
        return "Blank cells leave an origin or a lag with no known increment that ties it to the others."
    return "No pattern of development fits the amounts around the blank cells." if unstable else None
