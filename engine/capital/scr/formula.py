"""Capital without simulation: each factor stressed alone, and the stresses joined by the correlation matrix."""

from collections.abc import Callable
from dataclasses import dataclass
from math import sqrt

import numpy as np

from engine.arrays import Floats
from engine.capital.model.model import CapitalModel

# From factor values along the last axis to losses.
Loss = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Formula:
    at_base: float
    standalone: Floats
    # +1 where a factor's rise hurts more, and −1 where its fall does.
    signs: Floats

    @property
    def undiversified(self) -> float:
        return self.at_base + float(self.standalone.sum())

    def joined(self, correlations: Floats) -> float:
        """sqrt(Σ s_i s_j ρ_ij c_i c_j), to be added to the loss at base."""
        signed = self.signs * self.standalone
        return sqrt(max(float(signed @ correlations @ signed), 0))


def stress_each(model: CapitalModel, loss: Loss, level: float) -> Formula:
    bases, alone = model.bases, np.eye(len(model.factors), dtype=bool)
    stresses = np.array([factor.quantile([level, 1 - level]) for factor in model.factors]).T
    at_base = float(loss(bases))
    up, down = loss(np.where(alone, stresses[:, None], bases)) - at_base
    return Formula(at_base, np.maximum(np.maximum(up, down), 0), np.where(up >= down, 1.0, -1.0))
