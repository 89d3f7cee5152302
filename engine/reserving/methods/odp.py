"""The over-dispersed Poisson model with its analytic error (England and Verrall 1999, 2002)."""

import numpy as np

from engine.reserving.method import CannotFitError, Choices, Estimate, Method
from engine.reserving.poisson import fit_odp
from engine.reserving.prediction import factor_design, prediction_se
from engine.reserving.triangle import Triangle


def fit(triangle: Triangle, _choices: Choices, _rng: np.random.Generator) -> Estimate:
    model = fit_odp(triangle)
    if model.problem:
        raise CannotFitError(model.problem)
    if (model.means < 0).any():
        raise CannotFitError("The amounts at one lag or origin sum to less than zero, which this model cannot fit.")
    design = factor_design(*model.means.shape)
    information = design.T * (model.means * triangle.known).ravel() @ design
    se, origin_se = prediction_se(design, model.means, triangle.future, information, model.dispersion)
    reserves = (model.means * triangle.future).sum(axis=1)
    return Estimate(reserves, se, origin_se, parameters={"dispersion": (model.dispersion, None)})


def seconds(origins: int, lags: int, _draws: int) -> float:
    return 4e-4 + 2e-10 * origins * lags * (origins + lags) ** 2


METHOD = Method(fit, seconds)
