"""The over-dispersed Poisson model: each increment's mean is its origin's level times its lag's share.

The fit depends on the sums of the rows and columns alone, so the bootstrap refits many triangles at once from theirs.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Bools, Floats, ratio
from engine.reserving.chain import ROUNDING, develop
from engine.reserving.prediction import NEGLIGIBLE
from engine.reserving.triangle import Triangle, stack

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
    return fit_odps([triangle])[0]


def fit_odps(triangles: Sequence[Triangle]) -> list[OdpFit]:
    """Fit triangles that have the same cells known."""
    stacked = stack(triangles)
    known = stacked.known
    amounts = np.where(known, stacked.incremental, 0.0)
    rows, columns = amounts.sum(axis=2).T, amounts.sum(axis=1).T
    # Payments and recoveries that cancel must not leave a mean a rounding error below zero.
    rounding = ROUNDING * np.abs(amounts).max(axis=(1, 2))
    rows[np.abs(rows) < rounding] = columns[np.abs(columns) < rounding] = 0
    pattern = fit_sums(stacked, rows, columns)
    means = pattern.levels.T[:, :, None] * pattern.shares.T[:, None, :]

    size, misses = np.abs(means), amounts - means
    pearson = ratio(misses, np.sqrt(size), known & (size > 0) & (np.abs(misses) > EXACT * size))
    freedom = int(known.sum()) - (sum(known.shape) - 1)
    dispersions = (pearson**2).sum(axis=(1, 2)) / freedom if freedom > 0 else np.zeros(len(means))
    residuals = np.where(known, _per(pearson, np.sqrt(dispersions)[:, None, None]), np.nan)
    fits = zip(means, dispersions.tolist(), residuals, _problems(stacked, freedom, pattern.unstable), strict=True)
    return [OdpFit(mean, dispersion, residual, freedom, problem) for mean, dispersion, residual, problem in fits]


def lag_root(weights: Floats) -> Floats:
    """For cells with these weights, R such that R R' inverts the information on lags that the origins leave.

    A direction that cannot be estimated has a column of zeros.
    """
    scales = _per(np.ones(1), np.sqrt(weights.sum(axis=-2, keepdims=True)))
    shared = _per(weights * scales, np.sqrt(weights.sum(axis=-1, keepdims=True)))
    values, vectors = np.linalg.eigh(np.eye(weights.shape[-1]) - shared.mT @ shared)
    return _per(vectors * scales.mT, np.sqrt(values * (values > NEGLIGIBLE))[..., None, :])


def fit_sums(triangle: Triangle, rows: Floats, columns: Floats, tolerance: float = ROUNDING) -> Pattern:
    """Fit triangles that have this one's known cells, from their sums by origin and by lag."""
    known = triangle.known.astype(float)
    return scale_in_turn(known, rows, columns, tolerance) if _has_gaps(triangle) else _chain(known, rows, columns)


def _has_gaps(triangle: Triangle) -> bool:
    return not (triangle.known | triangle.future).all()


def _chain(known: Floats, rows: Floats, columns: Floats) -> Pattern:
    """With no gaps the fit is the chain ladder, worked back from the last lag."""
    # The cumulative amounts, at each lag, of the origins that have reached it.
    after = known.T @ rows - np.tri(len(columns), k=-1).T @ columns
    rounding = ROUNDING * np.abs(rows).sum(axis=0)
    usable = (after - columns > rounding) & (np.abs(after) > rounding)
    # The part of each lag's developed share that is the lag's own.
    shares = ratio(columns, after, usable)
    developed = np.ones_like(columns[0])
    for share in shares[:0:-1]:
        share *= developed
        developed -= share
    shares[0] = developed
    return Pattern(_per(rows, known @ shares), shares, ~usable[1:].all(axis=0))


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


def _problems(stacked: Triangle, freedom: int, unstable: Bools) -> list[str | None]:
    known, faulty = stacked.known, np.ones_like(unstable)
    if freedom < 1:
        problem = "Too few amounts are known to measure their scatter."
    elif not _has_gaps(stacked):
        problem = "The amounts at one lag fall back to nothing, so they show no pattern of development."
        faulty = unstable & (develop(stacked).factors == 0).any(axis=1) if unstable.any() else unstable
    elif not _is_connected(known):
        problem = "Blank cells leave an origin or a lag with no known increment that ties it to the others."
    else:
        problem, faulty = "No pattern of development fits the amounts around the blank cells.", unstable
    return [problem if fault else None for fault in faulty]


def _is_connected(known: Bools) -> bool:
    estimable = np.count_nonzero(lag_root(known.astype(float)).any(axis=0))
    return bool(known.any(axis=0).all() and known.any(axis=1).all() and estimable == known.shape[1] - 1)
