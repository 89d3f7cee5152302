"""Cape Cod: Bornhuetter-Ferguson with the loss ratio that the triangle itself shows."""

import numpy as np

from engine.reserving.method import CannotFitError, Choices, Estimate, Method, one_by_one
from engine.reserving.methods.bornhuetter_ferguson import exposure, seconds
from engine.reserving.triangle import Triangle


def fit(triangle: Triangle, choices: Choices, _rng: np.random.Generator) -> Estimate:
    premium, developed = exposure(triangle, choices)
    used_premium = premium @ developed
    if used_premium <= 0:
        raise CannotFitError("The premiums come to zero or less, so they give no loss ratio.")
    loss_ratio = float(triangle.latest.sum() / used_premium)
    return Estimate(loss_ratio * premium * (1 - developed), parameters={"loss_ratio": (loss_ratio, None)})


METHOD = Method(one_by_one(fit), seconds, needs=("premium",), honours_link_choices=True, own_tail=True)
