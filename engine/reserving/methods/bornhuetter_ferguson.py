"""Bornhuetter and Ferguson (1972): the share still to develop of an expected loss."""

import numpy as np

from engine.arrays import Floats
from engine.reserving.chain import develop
from engine.reserving.method import CannotFitError, Choices, Estimate, Method, one_by_one
from engine.reserving.triangle import Triangle


def fit(triangle: Triangle, choices: Choices, _rng: np.random.Generator) -> Estimate:
    if choices.loss_ratio is None:
        raise CannotFitError("This method needs an expected loss ratio.")
    premium, developed = exposure(triangle, choices)
    reserves = choices.loss_ratio * premium * (1 - developed)
    return Estimate(reserves, parameters={"loss_ratio": (choices.loss_ratio, None)})


def exposure(triangle: Triangle, choices: Choices) -> tuple[Floats, Floats]:
    """Each origin's premium, and the share of its ultimate, tail included, that has developed."""
    if triangle.premium is None or np.isnan(triangle.premium).any():
        raise CannotFitError("This method needs a premium for every origin.")
    to_ultimate = develop(triangle, choices).to_ultimate[triangle.latest_lag] * choices.tail
    if (to_ultimate <= 0).any():
        raise CannotFitError("A development factor is zero or less, so the share developed has no meaning.")
    return triangle.premium, 1 / to_ultimate


def seconds(origins: int, lags: int, _draws: int) -> float:
    return 2e-4 + 5e-8 * origins * lags


METHOD = Method(one_by_one(fit), seconds, needs=("premium", "loss_ratio"), honours_link_choices=True, own_tail=True)
