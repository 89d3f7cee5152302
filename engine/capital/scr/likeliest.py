"""The most likely scenario with a given loss: the nearest to the centre in the copula's latent coordinates."""

from functools import lru_cache

import numpy as np

from engine.arrays import Floats
from engine.capital.latent import Copula
from engine.capital.model.model import CapitalModel
from engine.capital.scr.formula import Loss

STARTS = 5
STEP = 1e-5
# No scenario worth finding lies beyond this normal score, and the search must not overflow on its way.
FURTHEST = 10.0


def most_likely(model: CapitalModel, copula: Copula, loss: Loss, target: float, window: Floats) -> Floats | None:
    """Its factor values: least w'w such that the loss at latent Aw is `target`. `window` has latent starts."""
    from scipy.optimize import minimize

    starts = _starts(copula.uncorrelated(window))
    gap, radius = abs(target - float(loss(model.bases))), float(np.linalg.norm(starts[0]))
    if gap <= 1e-12 * abs(target):
        return model.bases
    if not radius:
        return None
    root, alone = radius * copula.root, np.eye(len(model.factors), dtype=bool)

    def values(latent: Floats) -> Floats:
        return model.values(copula.scores(latent).clip(-FURTHEST, FURTHEST))

    @lru_cache(maxsize=1)
    def excess(point: bytes) -> tuple[float, Floats]:
        """The loss less its target, and its gradient."""
        at, up, down = values(root @ np.frombuffer(point) + radius * np.array([[0], [STEP], [-STEP]]))
        slopes = (loss(np.where(alone, up, at)) - loss(np.where(alone, down, at))) / (2 * STEP * radius)
        return (float(loss(at)) - target) / gap, slopes @ root / gap

    on_target = {"type": "eq", "fun": lambda w: excess(w.tobytes())[0], "jac": lambda w: excess(w.tobytes())[1]}
    found = [
        minimize(lambda w: (w @ w / 2, w), start / radius, jac=True, method="SLSQP", constraints=on_target, tol=1e-8).x
        for start in starts
    ]
    met = [w for w in found if abs(excess(w.tobytes())[0]) < 1e-5]
    return values(root @ min(met, key=lambda w: w @ w)) if met else None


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
