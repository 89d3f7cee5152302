"""The chain ladder's prediction error: to run-off (Mack 1993) and over one year (Merz and Wuthrich 2008)."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Bools, Floats, ratio
from engine.reserving.chain import Development, develop
from engine.reserving.method import CannotFitError, Choices, Estimate, Fits, Method
from engine.reserving.triangle import Triangle, stack

NO_SCATTER = "No step has two positive amounts to start from, so the scatter of growth cannot be measured."
BORROWED = (
    "The first step has under two positive amounts to measure its scatter from, so it takes the largest scatter of "
    "the later steps. The youngest origin's error may be greater."
)


def fit_each(triangles: Sequence[Triangle], choices: Choices, _rng: np.random.Generator) -> Fits:
    stacked = stack(triangles)
    chain = develop(stacked, choices)
    reserves = chain.ultimates - stacked.latest
    se, origin_se = run_off_error(stacked, chain)
    one_year, origin_one_year = error_within(stacked, chain, stacked.periods_a_year)
    # Next year's estimate would use another window of link ratios, which the formula does not allow for.
    steady = choices.last_n is None
    unmeasured = np.asarray(~chain.measured.any(axis=-1) & reserves.any(axis=-1))
    borrowed = ~chain.measured[:, 0] & (chain.sigma[:, 0] > 0) & stacked.future[-1, 1]
    for at in range(len(triangles)):
        if unmeasured[at]:
            yield CannotFitError(NO_SCATTER)
        else:
            yield Estimate(
                reserves[at],
                float(se[at]),
                origin_se[at],
                float(one_year[at]) if steady else None,
                origin_one_year[at] if steady else None,
                notes=(BORROWED,) if borrowed[at] else (),
            )


def run_off_error(triangle: Triangle, chain: Development) -> tuple[Floats, Floats]:
    """In total and by origin. It is Mack's recursion unrolled: each step's variance, carried on by later factors."""
    starts = _starts(triangle, chain)
    process = (chain.sigma * chain.to_ultimate[..., 1:]) ** 2
    estimation = ratio(process, chain.volumes, ~chain.defaulted)
    own = np.matvec(np.abs(starts), process)
    total = own.sum(axis=-1) + np.vecdot(starts.sum(axis=-2) ** 2, estimation)
    return np.sqrt(total), np.sqrt(own + np.matvec(starts**2, estimation))


def error_within(triangle: Triangle, chain: Development, periods: int) -> tuple[Floats, Floats]:
    """How far the estimated ultimate may move in the next `periods`, in total and by origin."""
    starts = _starts(triangle, chain)
    soon: Bools = triangle.calendar[:, 1:] < triangle.periods + periods
    arriving = np.where(soon, starts, 0.0)
    old, new = chain.volumes, arriving.sum(axis=-2)
    usable = ~chain.defaulted & (old + new > 0)
    process = np.where(usable, (chain.sigma * chain.to_ultimate[..., 1:]) ** 2, 0.0)
    estimation = ratio(process, old, usable)
    # The variance of the surprise in the new amounts, and so of the revision to each factor.
    surprise = np.abs(arriving).sum(axis=-2) * process + new**2 * estimation
    revision = ratio(surprise, (old + new) ** 2, usable)
    own = np.matvec(np.abs(arriving), process) + np.matvec(arriving**2, estimation)
    by_origin = own + np.matvec((starts - arriving) ** 2, revision)
    return np.sqrt(np.vecdot((old + starts.sum(axis=-2)) ** 2, revision)), np.sqrt(by_origin)


def _starts(triangle: Triangle, chain: Development) -> Floats:
    """Origins by steps: the amount at the start of each step that is still to be taken, and 0 elsewhere."""
    return np.where(triangle.future[:, 1:], chain.projected[..., :-1], 0.0)


METHOD = Method(fit_each, lambda origins, lags, _draws: 1e-5 + 1e-7 * origins * lags, honours_link_choices=True)
