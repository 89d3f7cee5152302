"""Taylor's (1977) separation: amount per unit of exposure = a share for the lag x an index for the calendar period."""

import numpy as np

from engine.arrays import Floats
from engine.reserving.chain import ROUNDING
from engine.reserving.counts import reporting
from engine.reserving.method import CannotFitError, Choices, Estimate, Method, one_by_one
from engine.reserving.poisson import scale_in_turn
from engine.reserving.triangle import Triangle


def fit(triangle: Triangle, choices: Choices, _rng: np.random.Generator) -> Estimate:
    exposure = triangle.premium if triangle.premium is not None else reporting(triangle).development.ultimates
    if not (exposure > 0).all():
        raise CannotFitError("Every origin needs a premium, or else a count of claims, above zero.")
    shares, index = _separate(triangle, triangle.incremental / exposure[:, None])
    if not index[-1] > 0:
        raise CannotFitError("The latest period shows no positive level of payments to project from.")

    inflation = _trend(index) if choices.inflation is None else choices.inflation
    ahead = np.maximum(triangle.calendar - (triangle.periods - 1), 0)
    means = exposure[:, None] * shares * index[-1] * (1 + inflation) ** ahead
    notes: tuple[str, ...] = ()
    if choices.inflation is None and not (index > 0).all():
        notes = ("Periods with no positive index are left out of the inflation trend.",)
    return Estimate((means * triangle.future).sum(axis=1), parameters={"inflation": (inflation, None)}, notes=notes)


def _separate(triangle: Triangle, rates: Floats) -> tuple[Floats, Floats]:
    """The share for each lag and the index for each past period: the ODP fit, with diagonals in place of origins."""
    cells = triangle.calendar[triangle.known], np.nonzero(triangle.known)[1]
    known, amounts = np.zeros((2, triangle.periods, rates.shape[1]))
    known[cells], amounts[cells] = 1.0, rates[triangle.known]
    if not known.any(axis=0).all():
        raise CannotFitError("Blank cells leave a lag with no known increment.")
    pattern = scale_in_turn(known, amounts.sum(axis=1)[:, None], amounts.sum(axis=0)[:, None], ROUNDING)
    if pattern.unstable[0]:
        raise CannotFitError("No shares by lag and index by period add up to these amounts.")
    return pattern.shares[:, 0], pattern.levels[:, 0]


def _trend(index: Floats) -> float:
    periods = np.flatnonzero(index > 0)
    if periods.size < 2:
        raise CannotFitError("An inflation trend needs payments in two periods or more.")
    return float(np.expm1(np.polyfit(periods, np.log(index[periods]), 1)[0]))


METHOD = Method(one_by_one(fit), seconds=lambda origins, lags, _draws: 0.001 + 2e-7 * origins * lags)
