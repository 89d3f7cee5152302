"""The chain ladder's prediction error: to run-off (Mack 1993) and over one year (Merz and Wuthrich 2008)."""

import numpy as np

from engine.arrays import Bools, Floats
from engine.reserving.chain import Development, develop, ratio
from engine.reserving.method import Choices, Estimate, Method
from engine.reserving.triangle import Triangle


def fit(triangle: Triangle, choices: Choices, _rng: np.random.Generator) -> Estimate:
    chain = develop(triangle, choices)
    starts = _starts(triangle, chain)
    # Mack's recursion unrolled: each step's variance, carried to ultimate by the factors after it.
    process = (chain.sigma * chain.to_ultimate[1:]) ** 2
    estimation = ratio(process, chain.volumes, ~chain.defaulted)
    own = np.abs(starts) @ process
    se = float(np.sqrt(own.sum() + starts.sum(axis=0) ** 2 @ estimation))
    origin_se = np.sqrt(own + starts**2 @ estimation)
    reserves = chain.ultimates - triangle.latest
    # Next year's estimate would use another window of link ratios, which the formula does not allow for.
    if choices.last_n is not None:
        return Estimate(reserves, se, origin_se)
    return Estimate(reserves, se, origin_se, *error_within(triangle, chain, triangle.periods_a_year))


def error_within(triangle: Triangle, chain: Development, periods: int) -> tuple[float, Floats]:
    """How far the estimated ultimate may move in the next `periods`, in total and by origin."""
    starts = _starts(triangle, chain)
    soon: Bools = triangle.calendar[:, 1:] < triangle.periods + periods
    arriving = np.where(soon, starts, 0.0)
    old, new = chain.volumes, arriving.sum(axis=0)
    usable = ~chain.defaulted & (old + new > 0)
    process = np.where(usable, (chain.sigma * chain.to_ultimate[1:]) ** 2, 0.0)
    estimation = ratio(process, old, usable)
    # The variance of the surprise in the new amounts, and so of the revision to each factor.
    surprise = np.abs(arriving).sum(axis=0) * process + new**2 * estimation
    revision = ratio(surprise, (old + new) ** 2, usable)
    by_origin = np.abs(arriving) @ process + arriving**2 @ estimation + (starts - arriving) ** 2 @ revision
    return float(np.sqrt((old + starts.sum(axis=0)) ** 2 @ revision)), np.sqrt(by_origin)


def _starts(triangle: Triangle, chain: Development) -> Floats:
    """Origins by steps: the amount at the start of each step that is still to be taken, and 0 elsewhere."""
    return np.where(triangle.future[:, 1:], chain.projected[:, :-1], 0.0)


METHOD = Method(fit, seconds=lambda origins, lags, _draws: 2e-4 + 1e-7 * origins * lags, honours_link_choices=True)
