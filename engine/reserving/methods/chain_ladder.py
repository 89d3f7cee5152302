"""The chain ladder's point estimate."""

import numpy as np

from engine.reserving.chain import develop
from engine.reserving.method import Choices, Estimate, Method
from engine.reserving.triangle import Triangle


def fit(triangle: Triangle, choices: Choices, _rng: np.random.Generator) -> Estimate:
    return Estimate(develop(triangle, choices).ultimates - triangle.latest)


METHOD = Method(fit, seconds=lambda origins, lags, _draws: 1e-4 + 5e-8 * origins * lags, honours_link_choices=True)
