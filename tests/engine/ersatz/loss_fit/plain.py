"""The slow and obvious versions, written on scipy."""

import numpy as np
from scipy import optimize, stats


def tail_interval(excesses, threshold, rarity):
    """The estimate and its profile-likelihood interval. `rarity` is a = alpha n / m."""

    def scale_for(percentile, shape):
        return (percentile - threshold) * shape / (rarity**-shape - 1)

    def misfit(shape, percentile):
        return min(stats.genpareto.nnlf((shape, 0, scale_for(percentile, shape)), excesses), 1e9 - shape)

    def profile(percentile):
        found = optimize.minimize_scalar(misfit, bounds=(-0.5, 1), args=(percentile,), options={"xatol": 1e-9})
        return min(found.fun, misfit(1, percentile), misfit(-0.5, percentile))

    middle = np.median(excesses)
    best = optimize.minimize_scalar(lambda log: profile(threshold + middle * np.exp(log)), bounds=(-2, 9))
    estimate, limit = threshold + middle * np.exp(best.x), best.fun + stats.chi2.ppf(0.95, 1) / 2
    ends = (threshold + middle / 100, threshold + 1000 * (estimate - threshold))
    return estimate, *(optimize.brentq(lambda v: profile(v) - limit, estimate, end) for end in ends)
