"""How well Markov chains have mixed (Gelman et al., Bayesian Data Analysis, 3rd edition, 11.4 and 11.5)."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats


@dataclass(frozen=True)
class Mixing:
    effective_draws: float
    r_hat: float


def mixing(draws: Floats) -> Mixing:
    """Effective sample size and split R-hat of one quantity, given by sweep and then by chain."""
    length = len(draws) // 2
    halves = np.hstack([draws[:length], draws[-length:]])
    if (halves == halves[0]).all():
        return Mixing(draws.size, 1.0) if np.ptp(halves) == 0 else Mixing(1.0, np.inf)
    within = halves.var(0, ddof=1).mean()
    pooled = within * (length - 1) / length + halves.mean(0).var(ddof=1)
    power = np.abs(np.fft.rfft(halves - halves.mean(0), 2 * length, axis=0)) ** 2
    covariances = np.fft.irfft(power.mean(1))[:length] / length
    correlations = 1 - (within - covariances) / pooled
    correlations[0] = 1.0
    # Geyer's rule: sums of neighbouring correlations are positive and fall; what does not is noise.
    pairs = np.minimum.accumulate(correlations[: length // 2 * 2].reshape(-1, 2).sum(1))
    draws_for_one = max(2 * pairs[pairs > 0].sum() - 1, 1.0)
    return Mixing(float(draws.size / draws_for_one), float(np.sqrt(pooled / within)))
