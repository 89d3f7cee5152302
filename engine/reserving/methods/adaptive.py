"""The adaptive GLM: each origin has its own curve, which drifts from the one before.

ln m = level + shape ln(lag) + decay lag/lags, after Taylor (2008). The fit is the posterior mode.
"""

import numpy as np
import polars as pl

from engine.reserving.method import CannotFitError, Choices, Estimate, Method, one_by_one
from engine.reserving.poisson import fit_odp
from engine.reserving.regression import regress
from engine.reserving.triangle import Triangle

CURVE = ("level", "shape", "decay")
LEAST_DISPERSION = 1e-12  # as a share of the largest amount


def fit(triangle: Triangle, choices: Choices, _rng: np.random.Generator) -> Estimate:
    odp = fit_odp(triangle)
    if odp.problem:
        raise CannotFitError(odp.problem)
    if not odp.dispersion > LEAST_DISPERSION * np.nanmax(np.abs(triangle.incremental)):
        raise CannotFitError("The chain ladder fits exactly, so there is no noise to weigh a drift against.")

    origins, lags = triangle.cumulative.shape
    lag = np.arange(1, lags + 1)
    curve = np.column_stack([np.ones(lags), np.log(lag), lag / lags])
    # The terms are the first origin's curve and then each step in deviations, so the prior is a plain ridge.
    deviations = np.tile([choices.level_drift, choices.drift, choices.drift], (origins, 1))
    deviations[0] = 1.0
    model = regress(
        triangle.incremental,
        np.kron(np.tri(origins), curve) * deviations.ravel(),
        wanted=triangle.future,
        guess=odp.means,
        ridge=np.repeat(np.where(np.arange(origins) > 0, odp.dispersion, 0.0), len(CURVE)),
        dispersion=odp.dispersion,
    )
    path = np.cumsum(model.coefficients.reshape(deviations.shape) * deviations, axis=0)
    se, origin_se = model.errors(triangle.future)
    return Estimate(
        model.reserves(triangle.future),
        se,
        origin_se,
        parameters={"dispersion": (odp.dispersion, None)},
        tables={"adaptive_path": pl.DataFrame({"origin": triangle.origins, **dict(zip(CURVE, path.T, strict=True))})},
    )


METHOD = Method(one_by_one(fit), seconds=lambda origins, lags, _draws: 0.002 + 4e-9 * origins**3 * lags)
