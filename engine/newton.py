"""Maximum likelihood by Newton's method, given analytic derivatives."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats

# A log-likelihood, its gradient and its Hessian.
Derivatives = tuple[float, Floats, Floats]
Objective = Callable[[Floats], Derivatives]

MOST_STEPS = 200
MOST_HALVINGS = 60
NEGLIGIBLE_GAIN = 1e-9  # in log-likelihood, as promised by a full step
NO_STEP = 1e-8  # in standard errors
LEAST_CURVATURE = 1e-12  # an eigenvalue of the information, scaled to a unit diagonal
SETTLED = 0.1  # the relative change in information that the last step may bring


@dataclass(frozen=True)
class Maximum:
    """Where the search ended.

    `converged` is false if a parameter runs off to infinity, when the other fields hold the
    limiting fit, or if the information is not positive definite, when `covariance` is NaN.
    """

    parameters: Floats
    log_likelihood: float
    covariance: Floats
    converged: bool

    @property
    def standard_errors(self) -> Floats:
        return np.sqrt(np.diag(self.covariance))


class _Point(NamedTuple):
    parameters: Floats
    log_likelihood: float
    gradient: Floats
    information: Floats


def maximise(objective: Objective, start: ArrayLike, *, most_trials: int = MOST_STEPS * MOST_HALVINGS) -> Maximum:
    """Climb from `start`. The objective may overflow or be NaN away from the maximum.

    Where it is costly, `most_trials` limits the points tried, and a search that uses them all has not converged.
    """
    parameters = np.array(start, dtype=np.float64)
    unknown = np.full((parameters.size, parameters.size), np.nan)
    point = _evaluate(objective, parameters)
    if point is None:
        return Maximum(parameters, -np.inf, unknown, converged=False)

    converged, trials = False, iter(range(most_trials - 1))
    root, definite = _inverse_root(point.information)
    for _ in range(MOST_STEPS):
        slope = point.gradient @ root
        higher = _climb(objective, point, root @ slope, trials)
        if higher is None:
            break
        point, earlier_root = higher, root
        root, definite = _inverse_root(point.information)
        last = np.linalg.norm(slope) < np.sqrt(2 * NEGLIGIBLE_GAIN)
        # A step that would go nowhere is not worth another look at the objective.
        if last or np.linalg.norm(point.gradient @ root) < NO_STEP:
            converged = definite and _is_settled(point.information, earlier_root)
            if last or converged:
                break
    covariance = root @ root.T if definite else unknown
    return Maximum(point.parameters, point.log_likelihood, covariance, converged)


def _evaluate(objective: Objective, parameters: Floats) -> _Point | None:
    with np.errstate(all="ignore"):
        value, gradient, hessian = objective(parameters)
    if np.isfinite(value) and np.isfinite(gradient).all() and np.isfinite(hessian).all():
        return _Point(parameters, float(value), gradient, -hessian)
    return None


def _climb(objective: Objective, point: _Point, step: Floats, trials: Iterator[int]) -> _Point | None:
    """Halve the step until it loses no more than rounding could explain."""
    lowest = point.log_likelihood - 1e-7 - 1e-12 * abs(point.log_likelihood)
    for halvings, _ in zip(range(MOST_HALVINGS), trials, strict=False):
        trial = _evaluate(objective, point.parameters + step / 2.0**halvings)
        if trial is not None and trial.log_likelihood >= lowest:
            return trial
    return None


def _inverse_root(information: Floats) -> tuple[Floats, bool]:
    """R such that R R' inverts the information, and whether that is positive definite.

    Where it is not, each curvature is taken by its size and damped, so that steps go uphill.
    """
    scale = np.sqrt(np.abs(np.diag(information)))
    scale[scale < 1e-150] = 1.0
    curvatures, directions = np.linalg.eigh(information / np.outer(scale, scale))
    definite = bool((curvatures > LEAST_CURVATURE).all())
    if not definite:
        curvatures = np.abs(curvatures) + 1e-8
    return directions / np.sqrt(curvatures) / scale[:, None], definite


def _is_settled(information: Floats, earlier_root: Floats) -> bool:
    """Gains also vanish on the way to infinity, but there each step flattens the likelihood."""
    ratios = np.linalg.eigvalsh(earlier_root.T @ information @ earlier_root)
    return bool((np.abs(ratios - 1) < SETTLED).all())
