"""The Tweedie GLM, with a choice of calendar effects."""

import numpy as np

from engine.arrays import Floats
from engine.reserving.method import CannotFitError, Choices, Estimate, Method, one_by_one
from engine.reserving.poisson import fit_odp
from engine.reserving.regression import dummies, future_inflation, regress
from engine.reserving.triangle import Triangle


def fit(triangle: Triangle, choices: Choices, _rng: np.random.Generator) -> Estimate:
    design, offset = _terms(triangle, choices)
    model = regress(
        triangle.incremental,
        design,
        wanted=triangle.future,
        guess=fit_odp(triangle).means,
        offset=offset,
        power=choices.power,
    )
    parameters: dict[str, tuple[float, float | None]] = {"dispersion": (model.dispersion, None)}
    notes: tuple[str, ...] = ()
    if choices.calendar == "trend":
        parameters["calendar_trend"] = model.parameter(-1)
    elif choices.inflation is not None:
        notes = ("The chosen future inflation is not used: this GLM has no calendar trend for it to replace.",)
    se, origin_se = model.errors(triangle.future)
    return Estimate(model.reserves(triangle.future), se, origin_se, parameters=parameters, notes=notes)


def _terms(triangle: Triangle, choices: Choices) -> tuple[Floats, Floats | float]:
    """The design and the offset."""
    origin, lag = np.divmod(np.arange(triangle.cumulative.size), triangle.cumulative.shape[1])
    if choices.calendar == "trend":
        if triangle.premium is None or not (triangle.premium > 0).all():
            raise CannotFitError("A calendar trend needs a premium above zero for every origin.")
        trend, inflation = future_inflation(triangle, choices.inflation)
        return np.column_stack([dummies(lag), trend.ravel()]), np.log(triangle.premium)[:, None] + inflation
    terms = [dummies(origin), dummies(lag)]
    if choices.calendar == "free":
        # Origins and lags already hold a level and a trend, so the first and last effects are fixed at 0.
        last = triangle.calendar[triangle.known].max()
        terms.append(dummies(triangle.calendar)[:, 1:last])
    return np.hstack(terms), 0.0


METHOD = Method(
    one_by_one(fit), seconds=lambda origins, lags, _draws: 0.002 + 1e-9 * origins * lags * (origins + lags) ** 2
)
