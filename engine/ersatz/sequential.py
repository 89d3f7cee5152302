"""Fit the normal; if a test rejects it, the logistic; and if that is rejected too, Student's t4, untested."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.ersatz import lilliefors, symmetric
from engine.ersatz.symmetric import Symmetric

CANDIDATES = {"normal": symmetric.normal, "logistic": symmetric.logistic, "t4": symmetric.t4}


@dataclass(frozen=True)
class Choice:
    """Each candidate's fit to the histories that reached it, with their columns. A later fit replaces an earlier."""

    stages: dict[str, tuple[Ints, Symmetric]]

    @property
    def mean(self) -> Floats:
        return self._chosen(lambda _, fit: fit.mean)

    @property
    def shares(self) -> dict[str, Floats]:
        chosen = self._chosen(lambda stage, fit: np.full_like(fit.mean, stage))
        return {family: (chosen == stage).astype(float) for stage, family in enumerate(self.stages)}

    def percentile(self, alpha: float) -> Floats:
        return self._chosen(lambda _, fit: fit.percentile(alpha))

    def expected_shortfall(self, beta: float) -> Floats:
        return self._chosen(lambda _, fit: fit.expected_shortfall(beta))

    def _chosen(self, read: Callable[[int, Symmetric], Floats]) -> Floats:
        values = np.empty(len(self.stages["normal"][0]))
        for stage, (columns, fit) in enumerate(self.stages.values()):
            values[columns] = read(stage, fit)
        return values


def fit(losses: Floats) -> Choice:
    ordered, columns = np.sort(losses, axis=0), np.arange(losses.shape[1])
    stages: dict[str, tuple[Ints, Symmetric]] = {}
    for family, fit_family in CANDIDATES.items():
        fitted = fit_family(ordered)
        stages[family] = columns, fitted
        if family != "t4" and columns.size:
            rejected = lilliefors.distances(fitted, ordered) > lilliefors.critical_distance(family, len(losses))
            ordered, columns = ordered.compress(rejected, axis=1), columns[rejected]
    return Choice(stages)
