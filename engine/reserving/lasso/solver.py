"""Minimise mean(m - y ln m) + penalty x sum |beta|, with ln m = intercept + X beta.

Coordinate descent crawls on these collinear columns, so each Newton step is solved exactly, by active set.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dposv

from engine.arrays import Floats, Ints
from engine.reserving.lasso.basis import Design

RIDGE = 1e-11
NEWCOMERS = 30
MOST_STEPS = 60
SHARES = 0.5 ** np.arange(30)
# A slope this small is rounding error, for amounts that average 1.
ROUNDING = 1e-12
LEAST_RISE = 1e-15
# A negative amount rewards a mean of nil without bound. A log mean below this is on its way there.
RUNAWAY = -30.0


@dataclass(frozen=True)
class Fit:
    intercept: float
    terms: Ints
    coefficients: Floats

    def log_means(self, design: Design) -> Floats:
        return self.intercept + self.coefficients @ design.columns(self.terms)


def path(design: Design, y: Floats, penalties: Iterable[float], tolerance: float) -> Iterator[Fit]:
    """The fit at each of some falling penalties, each started from the last. It ends early where there is no optimum.

    The optimality conditions hold to within `tolerance` times the penalty.
    """
    if y.mean() <= 0:
        return
    usable, negative = design.distinct(), y < 0
    fit = Fit(np.log(y.mean()), np.zeros(0, dtype=int), np.zeros(0))
    log_means = fit.log_means(design)
    for penalty in penalties:
        slack = max(tolerance * penalty, ROUNDING)
        for _ in range(MOST_STEPS):
            errors = (np.exp(log_means) - y) / len(y)
            slopes = design.products(errors)
            excess = np.abs(slopes) * usable - penalty
            excess[fit.terms] = 0
            violators = np.flatnonzero(excess > slack)
            imbalance = np.abs(slopes[fit.terms] + penalty * np.sign(fit.coefficients))
            if not len(violators) and imbalance.max(initial=abs(errors.sum())) <= slack:
                break
            worst = violators[np.argsort(-excess[violators], kind="stable")[:NEWCOMERS]]
            fit, log_means = _newton_step(design, y, fit, log_means, worst, slopes, penalty, slack)
            if (log_means[negative] < RUNAWAY).any():
                return
        else:
            return
        yield fit


def _newton_step(
    design: Design, y: Floats, fit: Fit, log_means: Floats, new: Ints, slopes: Floats, penalty: float, slack: float
) -> tuple[Fit, Floats]:
    terms = np.concatenate([fit.terms, new])
    start = np.concatenate([fit.coefficients, np.zeros(len(new))])
    means = np.exp(log_means)
    total = means.sum()
    # Centring on the weighted means takes the intercept out of the problem.
    columns = design.columns(terms)
    centres = columns @ means / total
    weighted = columns * np.sqrt(means / len(y))
    gram = weighted @ weighted.T - total / len(y) * centres[:, None] * centres
    gram.flat[:: len(terms) + 1] += RIDGE
    move = _active_set(gram, slopes[terms] - centres * (total - y.sum()) / len(y), start, penalty, slack / 2) - start
    lift = y.sum() / total - 1 - move @ centres
    change = lift + move @ columns

    for share in SHARES:
        coefficients = start + share * move
        with np.errstate(over="ignore", invalid="ignore"):
            rise = (means @ np.expm1(share * change) - share * y @ change) / len(y)
        if rise + penalty * (np.abs(coefficients) - np.abs(start)).sum() <= LEAST_RISE:
            kept = coefficients != 0
            intercept = fit.intercept + share * lift
            return Fit(intercept, terms[kept], coefficients[kept]), log_means + share * change
    return fit, log_means


def _active_set(gram: Floats, slopes: Floats, start: Floats, penalty: float, slack: float) -> Floats:
    """Minimise slopes'd + d' gram d / 2 + penalty x sum |start + d|, and return start + d.

    Solve with the signs fixed; stop at the first change of sign and drop that term; else let the violators in.
    """
    beta, signs, current = start.copy(), np.sign(start), slopes
    solved = False
    for attempt in range(10 * len(start)):
        if solved or not attempt:
            entering = (signs == 0) & (np.abs(current) > penalty + slack)
            if solved and not entering.any():
                break
            signs[entering] = -np.sign(current[entering])
        active = signs.nonzero()[0]
        if not len(active):
            break
        held, sign = beta[active], signs[active]
        block = gram.take(active, 0).take(active, 1)
        _, step, failed = dposv(block.T, -current[active] - penalty * sign, lower=True, overwrite_a=True)
        if failed:
            break
        crossing = ((held + step) * sign < 0).nonzero()[0]
        solved = not len(crossing)
        shares = -held[crossing] / step[crossing]
        share = shares.min(initial=1.0)
        beta[active] = held + share * step
        dropped = active[crossing[shares <= share]]
        beta[dropped] = signs[dropped] = 0
        current = slopes + gram @ (beta - start)
    return beta
