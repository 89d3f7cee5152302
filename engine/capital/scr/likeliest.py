"""The most likely scenario with a given loss: the nearest to the centre in the copula's latent coordinates."""

from collections.abc import Callable

import numpy as np

from engine.arrays import Floats
from engine.capital.latent import Copula
from engine.capital.model.model import CapitalModel
from engine.capital.scr.formula import Loss

STARTS = 5
STEP = 1e-5
MOST_STEPS, MOST_HALVINGS = 100, 15
# No scenario worth finding lies beyond this normal score, and the search must not overflow on its way.
FURTHEST = 10.0


def most_likely(model: CapitalModel, copula: Copula, loss: Loss, target: float, window: Floats) -> Floats | None:
    """Its factor values: least w'w such that the loss at latent Aw is `target`. `window` has latent starts."""
    starts = _starts(copula.uncorrelated(window))
    gap, radius = abs(target - float(loss(model.bases))), float(np.linalg.norm(starts[0]))
    if gap <= 1e-12 * abs(target):
        return model.bases
    if not radius:
        return None
    root, alone = radius * copula.root, np.eye(len(model.factors), dtype=bool)

    def values(latent: Floats) -> Floats:
        return model.values(copula.scores(latent).clip(-FURTHEST, FURTHEST))

    def excess(point: Floats) -> tuple[float, Floats]:
        """The loss less its target, and its gradient."""
        at, up, down = values(root @ point + radius * np.array([[0], [STEP], [-STEP]]))
        slopes = (loss(np.where(alone, up, at)) - loss(np.where(alone, down, at))) / (2 * STEP * radius)
        return (float(loss(at)) - target) / gap, slopes @ root / gap

    met = [w for start in starts if (w := nearest_zero(excess, start / radius)) is not None]
    return values(root @ min(met, key=lambda w: w @ w)) if met else None


def nearest_zero(excess: Callable[[Floats], tuple[float, Floats]], w: Floats) -> Floats | None:
    """From `w`, the locally shortest point at which `excess`, given with its gradient, is 0.

    Sequential quadratic programming, with BFGS for the inverse Hessian of the Lagrangian. It is scipy's SLSQP with one
    constraint, which would take longer to import than a small run takes in all.
    """
    inverse, (miss, slope) = np.eye(len(w)), excess(w)
    for _ in range(MOST_STEPS):
        if not (steepness := slope @ inverse @ slope) > 1e-30:
            break
        multiplier = (miss - slope @ inverse @ w) / steepness
        step = -inverse @ (w + multiplier * slope)
        if step @ step < 1e-12:
            break
        # Above the multiplier, the penalty makes the step go downhill.
        penalty = 2 * abs(multiplier)
        for _ in range(MOST_HALVINGS):
            new_miss, new_slope = excess(w + step)
            if (w + step / 2) @ step + penalty * (abs(new_miss) - abs(miss)) < 0:
                break
            step /= 2
        else:
            break
        turn = step + multiplier * (new_slope - slope)
        if (curvature := step @ turn) > 1e-3 * step @ step:
            across = np.eye(len(w)) - np.outer(step, turn) / curvature
            inverse = across @ inverse @ across.T + np.outer(step, step) / curvature
        w, miss, slope = w + step, new_miss, new_slope
    return w if abs(miss) < 1e-5 else None


def _starts(points: Floats) -> Floats:
    """The likeliest point, then those of the likelier half that point furthest from any yet chosen.

    A loss that can be reached in two ways, such as by a rise or a fall, has a nearest point in each.
    """
    lengths = np.linalg.norm(points, axis=1)
    likelier = np.argsort(lengths, kind="stable")[: max(len(points) // 2, STARTS)]
    directions, chosen = points[likelier] / np.maximum(lengths[likelier, None], 1e-300), [0]
    for _ in range(STARTS - 1):
        chosen.append(int((directions @ directions[chosen].T).max(axis=1).argmin()))
    return points[likelier[list(dict.fromkeys(chosen))]]
