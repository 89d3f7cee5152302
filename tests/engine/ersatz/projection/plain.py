"""The slow, obvious projection test: simulate whole paths, and count the breaches."""

import numpy as np
from scipy import special


def count_breaches(
    trials, histories, horizons, *, mean=0.047, persistence=0.58, sd=0.0425, shift=0.0, side=-1, factor=1, seed=1
):
    """The share of futures beyond the 99% bound, as {(history, horizon, measure): share}."""
    rng, block, counts = np.random.default_rng(seed), 2**12, {}
    blocks, z = -(-trials // block), factor * special.ndtri(0.99)
    for _ in range(blocks):
        rates = sd * rng.standard_normal((max(histories), block))
        shocks = sd * rng.standard_normal((max(horizons), block))
        rates[0] /= np.sqrt(1 - persistence**2)
        for year in range(1, len(rates)):
            rates[year] += persistence * rates[year - 1]
        rates += mean
        for n in histories:
            x, y = rates[: n - 1], rates[1:n]
            x_mean, y_mean = x.mean(axis=0), y.mean(axis=0)
            x, y = x - x_mean, y - y_mean
            sxx, sxy, syy = (np.einsum("ij,ij->j", *pair) for pair in ((x, x), (x, y), (y, y)))
            a = sxy / sxx
            c, variance = y_mean - a * x_mean, (syy - a * sxy) / (n - 3)
            true = fitted = rates[n - 1]
            gap = rate_variance = index_variance = carried = 0
            for h, shock in enumerate(shocks, 1):
                true, fitted = (mean + shift) * (1 - persistence) + persistence * true + shock, c + a * fitted
                gap, carried = gap + true - fitted, 1 + a * carried
                rate_variance, index_variance = 1 + a * a * rate_variance, index_variance + carried**2
                if h in horizons:
                    for measure, miss, spread in (
                        ("rate", true - fitted, rate_variance),
                        ("index", gap, index_variance),
                    ):
                        breaches = np.count_nonzero(side * miss > z * np.sqrt(variance * spread))
                        counts[n, h, measure] = counts.get((n, h, measure), 0) + breaches
    return {key: count / (blocks * block) for key, count in counts.items()}
