"""Payments per claim finalised: claims are reported, then closed, then paid for.

The three stages follow Taylor & Xu (2016); their forms are our own.
"""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, ratio
from engine.reserving.counts import Reporting, count_triangle, reporting, signed_gamma
from engine.reserving.method import CannotFitError, Choices, Estimate, Method, one_by_one
from engine.reserving.regression import Regression, future_inflation, regress
from engine.reserving.triangle import Triangle
from engine.wording import count

LARGEST_LOG_SIZE = 200.0


@dataclass(frozen=True)
class Closing:
    """The share of open claims that close at each lag, as an over-dispersed binomial."""

    finalised: Triangle
    rates: Floats
    exposed: Floats
    dispersion: float

    def roll(self, reported: Floats, rng: np.random.Generator | None = None) -> Floats:
        """Cumulative finalisations, draws by origins by lags: expected, or simulated if there is a generator."""
        paths = np.tile(self.finalised.cumulative, (len(reported), 1, 1))
        for lag in range(1, len(self.rates)):
            ahead = self.finalised.future[:, lag]
            before = paths[:, ahead, lag - 1]
            still_open = reported[:, ahead, lag] - before
            rate = np.full((len(reported), 1), self.rates[lag])
            if rng is not None:
                rate = self._vary(self._vary(rate, self.exposed[lag], rng), still_open, rng)
            paths[:, ahead, lag] = before + rate * still_open
        return paths

    def _vary(self, rate: Floats, claims: Floats, rng: np.random.Generator) -> Floats:
        """A beta draw with variance dispersion x rate (1 - rate) / claims, or as near as a share can have."""
        weight = np.maximum(claims / max(self.dispersion, 1e-9) - 1, 1e-3)
        # Reopened claims can put a rate outside 0 to 1. It keeps its mean and gains no noise.
        share = np.clip(rate, 1e-9, 1 - 1e-9)
        return rate - share + rng.beta(share * weight, (1 - share) * weight)


def fit(triangle: Triangle, choices: Choices, rng: np.random.Generator) -> Estimate:
    reports = reporting(triangle)
    closing = _closing(reports.counts, count_triangle(triangle, triangle.finalised, "finalised"))
    closures, time = _operational_time(closing.roll(reports.expected[None])[0], reports.expected)

    used = triangle.known & (closures > 0)
    if not used.any():
        raise CannotFitError("No cell has both a known amount and a claim finalised.")
    trend, inflation = future_inflation(triangle, choices.inflation)
    time = np.nan_to_num(time)
    model = regress(
        np.where(used, triangle.incremental, np.nan),
        np.column_stack([np.ones(time.size), time.ravel(), time.ravel() ** 2, trend.ravel()]),
        wanted=triangle.future,
        guess=closures * triangle.incremental[used].sum() / closures[used].sum(),
        offset=np.log(np.where(used, closures, 1.0)) + inflation,
    )
    # With no count in its offset, a future cell's mean is the size of one claim.
    reserves = np.where(triangle.future, closures * model.means, 0.0).sum(axis=1)
    parameters = {"calendar_trend": model.parameter(-1), "dispersion": (model.dispersion, None)}
    unused = int(np.count_nonzero(triangle.known & ~used & (triangle.incremental != 0)))
    notes = (f"The fit leaves out {count(unused, 'cell')} with payments but no claim finalised.",) if unused else ()
    if not choices.with_error:
        return Estimate(reserves, parameters=parameters, notes=notes)

    batches = reports.batches(choices.draws)
    draws = np.concatenate([_simulate(reports, closing, model, trend, inflation, size, rng) for size in batches])
    totals = draws.sum(axis=1)
    return Estimate(
        reserves, float(totals.std(ddof=1)), draws.std(axis=0, ddof=1), draws=totals, parameters=parameters, notes=notes
    )


def _closing(reported: Triangle, finalised: Triangle) -> Closing:
    closures = finalised.incremental
    still_open = reported.cumulative - finalised.cumulative + closures
    known = ~np.isnan(still_open)
    closures, still_open = np.where(known, closures, 0.0), np.where(known, still_open, 0.0)
    if (finalised.future.any(axis=0) & ~known.any(axis=0)).any():
        raise CannotFitError("At some lag no count is known from which to take a rate of closure.")
    exposed = still_open.sum(axis=0)
    rates = ratio(closures.sum(axis=0), exposed, exposed > 0)

    variance = still_open * rates * (1 - rates)
    varies = variance > 0
    freedom = varies.sum() - varies.any(axis=0).sum()
    pearson = ((closures - still_open * rates)[varies] ** 2 / variance[varies]).sum()
    return Closing(finalised, rates, exposed, float(pearson / freedom) if freedom else 1.0)


def _operational_time(finalised: Floats, reported: Floats) -> tuple[Floats, Floats]:
    """Each cell's closures, and the share of its origin's claims that have closed halfway through them."""
    closures = np.diff(finalised, prepend=0.0)
    claims = reported[..., -1:]
    return closures, ratio(finalised - closures / 2, claims, np.broadcast_to(claims > 0, closures.shape))


def _simulate(
    reports: Reporting,
    closing: Closing,
    model: Regression,
    trend: Floats,
    inflation: Floats,
    draws: int,
    rng: np.random.Generator,
) -> Floats:
    """Reserves, draws by origins. Each stage draws its parameters and its outcome, and feeds the next."""
    future = reports.counts.future
    reported = reports.simulate(draws, rng)
    closures, time = _operational_time(closing.roll(reported, rng), reported)
    # A drawn count below the claims already closed must not carry the curve beyond its range.
    time = np.clip(time[:, future], 0.0, max(1.0, model.design[:, 1].max()))
    coefficients = rng.multivariate_normal(model.coefficients, model.covariance, draws, check_valid="ignore")
    level, slope, bend, calendar = coefficients.T[:, :, None]
    log_sizes = level + time * (slope + bend * time) + calendar * trend[future] + inflation[future]
    if (log_sizes > LARGEST_LOG_SIZE).any():
        raise CannotFitError("Too few claims are finalised to say how their size changes with time.")
    means = np.zeros_like(closures)
    means[:, future] = closures[:, future] * np.exp(log_sizes)
    by_origin = means.sum(axis=2)
    return signed_gamma(by_origin, model.dispersion * np.abs(by_origin), rng)


METHOD = Method(
    one_by_one(fit),
    seconds=lambda origins, lags, draws: 0.003 + 1e-7 * origins * lags * draws,
    needs=("reported", "finalised"),
    simulates=True,
)
