"""One chunk of the test: every method on the same squares."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.reserving import catalogue, percentiles
from engine.reserving.catalogue import MethodName
from engine.reserving.method import CannotFitError
from engine.reserving.reserve_test.params import ReserveTestParams
from engine.reserving.reserve_test.plan import Plan, generated_squares, real_squares
from engine.reserving.triangle import stack
from engine.reserving.worlds import Book, Square
from engine.simulation import Chunk

# Fixed, so that the squares do not change with the methods chosen.
CHUNK_SQUARES = 100
# Large squares are fitted a few at a time, which bounds the memory of a stack.
CELLS_A_STACK = 200_000


@dataclass(frozen=True)
class Scored:
    """A method's results on a chunk."""

    # Rows of estimate, se, outcome and percentile, by square. NaN where a fit failed or gave no range.
    figures: Floats
    first_failure: str | None


def run_trials(params: ReserveTestParams, plan: Plan, chunk: Chunk) -> dict[MethodName, Scored]:
    rng, start = chunk.rng(), chunk.index * CHUNK_SQUARES
    if isinstance(plan.source, Book):
        squares = generated_squares(params, plan.source, chunk.trials, rng)
    else:
        squares = real_squares(plan.source, slice(start, start + chunk.trials))
    # A stream for each method, so that adding one leaves the others' figures alone.
    streams = dict(zip(catalogue.TITLES, rng.spawn(len(catalogue.TITLES)), strict=True))
    return {name: _score(name, plan, squares, streams[name]) for name in plan.choices}


def _score(name: MethodName, plan: Plan, squares: list[Square], rng: np.random.Generator) -> Scored:
    estimate, se, outcome, percentile = figures = np.full((4, len(squares)), np.nan)
    outcome[:], failure = [square.outcome for square in squares], None
    triangles = [square.triangle for square in squares]
    most = max(CELLS_A_STACK // triangles[0].cumulative.size, 1)
    stacks = (triangles[start : start + most] for start in range(0, len(triangles), most))
    fits = (fit for some in stacks for fit in catalogue.find(name).fit_each(some, plan.choices[name], rng))
    for at, fit in enumerate(fits):
        if isinstance(fit, CannotFitError):
            failure = failure or str(fit)
            continue
        estimate[at], se[at] = fit.reserves.sum(), np.nan if fit.se is None else fit.se
        if fit.draws is not None:
            percentile[at] = np.count_nonzero(fit.draws <= outcome[at]) / len(fit.draws)
    by_rule = np.flatnonzero(np.isfinite(estimate) & np.isfinite(se) & np.isnan(percentile))
    if len(by_rule):
        latest = stack(triangles).latest[by_rule].sum(axis=1) if plan.on_ultimate else 0.0
        percentile[by_rule] = percentiles.probability(estimate[by_rule], se[by_rule], outcome[by_rule], latest)
    return Scored(figures, failure)
