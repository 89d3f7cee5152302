"""A method's distribution of the reserve, from its draws or its standard error, and the noise in what is simulated."""

import math
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.reserving import percentiles
from engine.reserving.method import Estimate


@dataclass(frozen=True)
class Outcome:
    # With the tail applied.
    estimate: Estimate
    # What is added to the reserve before a lognormal is fitted.
    shift: float

    @property
    def reserve(self) -> float:
        return float(self.estimate.reserves.sum())

    def quantiles(self, probabilities: Floats) -> tuple[Floats | None, Floats | None]:
        """Each with its standard error: half the span of the draws within a binomial deviation of its probability."""
        draws = self.estimate.draws
        if draws is None:
            return self.by_rule(self.estimate.se, probabilities), None
        reach = np.sqrt(probabilities * (1 - probabilities) / self._worth(draws))
        low, middle, high = np.quantile(draws, np.clip(probabilities + np.outer([-1, 0, 1], reach), 0, 1))
        return middle, (high - low) / 2

    def by_rule(self, se: float | None, probabilities: Floats) -> Floats | None:
        return None if se is None else percentiles.quantile(self.reserve, se, probabilities, self.shift)

    def chance_above(self, amount: float) -> tuple[float | None, float | None]:
        """With its standard error, which counts a chance of 0 or 1 as one draw from it."""
        draws, se = self.estimate.draws, self.estimate.se
        if draws is not None:
            chance, worth = float(np.mean(draws > amount)), self._worth(draws)
            return chance, math.sqrt(max(chance * (1 - chance), 1 / worth) / worth)
        return None if se is None else 1 - float(percentiles.probability(self.reserve, se, amount, self.shift)), None

    @property
    def se_noise(self) -> float | None:
        """The standard error of the draws' standard deviation, by the delta method."""
        draws = self.estimate.draws
        if draws is None or not (deviation := float(draws.std())):
            return None
        return (
            deviation * float((((draws - draws.mean()) / deviation) ** 2).std()) / (2 * math.sqrt(self._worth(draws)))
        )

    def _worth(self, draws: Floats) -> float:
        """A Markov chain's draws are worth only its effective sample size."""
        effective, _ = self.estimate.parameters.get("effective_sample_size", (len(draws), None))
        return max(effective, 1)
