"""The over-dispersed Poisson model with its analytic error (England and Verrall 1999, 2002)."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats, ratio
from engine.reserving.method import CannotFitError, Choices, Estimate, Fits, Method
from engine.reserving.poisson import fit_odps, lag_root
from engine.reserving.triangle import Triangle

NEGATIVE = "The amounts at one lag or origin sum to less than zero, which this model cannot fit."


def fit_each(triangles: Sequence[Triangle], _choices: Choices, _rng: np.random.Generator) -> Fits:
    models, first = fit_odps(triangles), triangles[0]
    means = np.array([model.means for model in models])
    negative = means.min(axis=(1, 2)) < 0
    means[negative] = 0
    to_come = means * first.future
    reserves = to_come.sum(axis=2)
    total, by_origin = _variances(means * first.known, to_come)
    for at, model in enumerate(models):
        phi = model.dispersion
        if model.problem or negative[at]:
            yield CannotFitError(model.problem or NEGATIVE)
        else:
            se, origin_se = float(phi * total[at]) ** 0.5, np.sqrt(phi * by_origin[at])
            yield Estimate(reserves[at], se, origin_se, parameters={"dispersion": (phi, None)})


def _variances(seen: Floats, to_come: Floats) -> tuple[Floats, Floats]:
    """R + g' (X'WX)^-1 g, in total and by origin. The origins' block of X'WX is diagonal, so it is taken out first."""
    reserves, rows = to_come.sum(axis=2), seen.sum(axis=2)
    growth = ratio(reserves, rows, rows > 0)
    own = reserves * (1 + growth)
    loadings = (to_come - growth[..., None] * seen) @ lag_root(seen)
    return own.sum(axis=1) + (loadings.sum(axis=1) ** 2).sum(axis=1), own + (loadings**2).sum(axis=2)


METHOD = Method(fit_each, lambda origins, lags, _draws: 2e-5 + 3e-7 * origins * lags)
