"""The chain ladder's point estimate."""

from collections.abc import Sequence

import numpy as np

from engine.reserving.chain import develop
from engine.reserving.method import Choices, Estimate, Fits, Method
from engine.reserving.triangle import Triangle, stack


def fit_each(triangles: Sequence[Triangle], choices: Choices, _rng: np.random.Generator) -> Fits:
    stacked = stack(triangles)
    return map(Estimate, develop(stacked, choices).ultimates - stacked.latest)


METHOD = Method(fit_each, lambda origins, lags, _draws: 1e-5 + 5e-8 * origins * lags, honours_link_choices=True)
