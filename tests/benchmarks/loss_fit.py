"""The whole loss-fit study against a plain scipy script that does the same work."""

from itertools import count

import numpy as np
from scipy import stats

import engine
from engine.ersatz.loss_fit import examples
from tests.benchmarks.timing import Comparison, best_time
from tests.engine.ersatz.loss_fit import plain

# scipy's fastest fits. Its Weibull, Pareto and t fits would flatter us far more.
FAMILIES = {
    "exponential": ("exp_plugin", stats.expon, {"floc": 0}),
    "lognormal": ("lognormal_mle", stats.lognorm, {"floc": 0}),
    "gamma": ("gamma_mle", stats.gamma, {"floc": 0}),
    "normal": ("normal_mle", stats.norm, {}),
}
TRIALS = 999


def with_scipy(losses, window):
    for _, law, fixed in FAMILIES.values():
        for start in (0, len(losses) // 10, len(losses) // 5):
            law.ppf(0.995, *law.fit(losses[start:], **fixed))
        known = {"loc": 0} if fixed else {}
        stats.goodness_of_fit(law, losses, known_params=known, statistic="ks", n_mc_samples=TRIALS)
        stats.kstest(losses, law.cdf, law.fit(losses, **fixed))
        fits = np.array([law.fit(losses[end - window : end], **fixed) for end in range(window, len(losses))])
        breaches = int((losses[window:] > law.ppf(0.995, *fits.T)).sum())
        stats.binom.cdf(breaches, len(fits), 0.005 * np.array([1, 2, 3, 5, 10]))
    threshold = np.quantile(losses, 0.9, method="inverted_cdf")
    if len(excesses := losses[losses > threshold] - threshold) >= 20:
        plain.tail_interval(excesses, threshold, 0.005 * len(losses) / len(excesses))


def comparisons():
    # A new seed each time, so that no simulated samples are remembered.
    seeds = count()
    params = {"methods": [method for method, *_ in FAMILIES.values()], "families": list(FAMILIES), "trials": TRIALS}
    for size, window in ((30, 15), (3000, 250)):
        claims = examples.large_claims(size)

        def ours(claims=claims, window=window):
            engine.run("loss-fit", claims, kind="loss", window=window, seed=next(seeds), **params)

        def theirs(claims=claims, window=window):
            with_scipy(claims.to_series().to_numpy(), window)

        work = f"loss-fit with a backtest, {size:,} losses"
        yield Comparison(work, best_time(ours, 3), 2, "scipy script", best_time(theirs, 2))
    for size, target in ((2000, 1), (100_000, 5)):
        claims = examples.large_claims(size)
        seconds = best_time(lambda claims=claims: engine.run("loss-fit", claims, kind="loss", seed=next(seeds)), 2)
        yield Comparison(f"loss-fit with every method and family, {size:,} losses", seconds, target)
