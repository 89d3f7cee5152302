"""The over-dispersed Poisson bootstrap (England 2002), with the draws on the last axis."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats, ratio
from engine.reserving.method import CannotFitError, Choices, Estimate, Fits, Method
from engine.reserving.poisson import OdpFit, fit_odps, fit_sums
from engine.reserving.triangle import Triangle
from engine.simulation import chunk_sizes
from engine.wording import percent

# Origins times draws in one block, which keeps its arrays in the processor's cache.
BLOCK = 25_000
# A refit around gaps need only be well within the noise of resampling.
REFIT_TOLERANCE = 1e-6
UNSTABLE_SHARE = 0.001


def fit_each(triangles: Sequence[Triangle], choices: Choices, rng: np.random.Generator) -> Fits:
    for model in fit_odps(triangles):
        yield CannotFitError(model.problem) if model.problem else _bootstrap(triangles[0], model, choices, rng)


def _bootstrap(triangle: Triangle, model: OdpFit, choices: Choices, rng: np.random.Generator) -> Estimate:
    """`triangle` says only which cells are known and which are to come."""
    phi, parameters = model.dispersion, {"dispersion": (model.dispersion, None)}
    point = (model.means * triangle.future).sum(axis=1)
    if phi == 0:
        return Estimate(
            point, 0.0, np.zeros_like(point), draws=np.full(choices.draws, point.sum()), parameters=parameters
        )

    future = triangle.future.astype(float)
    totals, unstable = [], 0
    paid, drift, squares = np.zeros((3, len(point)))
    for draws in chunk_sizes(choices.draws, BLOCK // len(point)):
        refit = fit_sums(triangle, *_resampled_sums(triangle, model, draws, rng), REFIT_TOLERANCE)
        net = refit.levels * (future @ refit.shares)
        gross = np.abs(refit.levels) * (future @ np.abs(refit.shares))
        payments, origin_payments = _outcomes(gross + net, phi, rng)
        recoveries, origin_recoveries = _outcomes(gross - net, phi, rng)
        totals.append(payments - recoveries)
        paid += origin_payments - origin_recoveries
        # An origin's variance is that of its refitted mean, plus phi times the size of its future cells.
        net -= point[:, None]
        drift += net.sum(axis=1)
        squares += np.vecdot(net, net) + phi * gross.sum(axis=1)
        unstable += int(refit.unstable.sum())

    outcomes = np.concatenate(totals)
    se = float(outcomes.std(ddof=min(1, choices.draws - 1)))
    origin_se = np.sqrt(np.maximum(squares / choices.draws - (drift / choices.draws) ** 2, 0))
    return Estimate(
        paid / choices.draws,
        se,
        origin_se,
        draws=outcomes,
        noise=se / choices.draws**0.5,
        origin_noise=origin_se / choices.draws**0.5,
        parameters=parameters,
        notes=_notes(unstable / choices.draws),
    )


def _resampled_sums(triangle: Triangle, model: OdpFit, draws: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Sums by origin and by lag of m + r sqrt|m| over the known cells, with r drawn from the adjusted residuals."""
    means = model.means * triangle.known
    pool = model.residuals[means != 0] * np.sqrt(model.dispersion * triangle.known.sum() / model.freedom)
    spreads = np.sqrt(np.abs(means))
    rows = np.repeat(means.sum(axis=1, keepdims=True), draws, axis=1)
    columns = np.repeat(means.sum(axis=0)[:, None], draws, axis=1)
    past = (~triangle.future).sum(axis=0).tolist()
    picks = rng.integers(len(pool), size=(sum(past), draws))
    for lag, seen in enumerate(past):
        noise, picks = pool.take(picks[:seen], mode="clip"), picks[seen:]
        columns[lag] += spreads[:seen, lag] @ noise
        noise *= spreads[:seen, lag, None]
        rows[:seen] += noise
    return rows, columns


def _outcomes(doubled_means: Floats, phi: float, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Each draw's total, and each origin's part of them all. Gammas with one scale add, so one a draw will do."""
    doubled_total = np.maximum(doubled_means.sum(axis=0), 0)
    totals = phi * rng.standard_gamma(doubled_total / (2 * phi))
    return totals, doubled_means @ ratio(totals, doubled_total, doubled_total > 0)


def _notes(unstable_share: float) -> tuple[str, ...]:
    if unstable_share <= UNSTABLE_SHARE:
        return ()
    return (
        f"In {percent(unstable_share)} of the draws some lag had no positive amount to develop from, or no fit. "
        "Such draws can be extreme. All are kept, so the mean and the error are unstable.",
    )


METHOD = Method(fit_each, lambda origins, lags, draws: 2e-4 + 8e-9 * origins * lags * draws, simulates=True)
