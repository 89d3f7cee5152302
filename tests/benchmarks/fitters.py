"""The iterative fitting methods and the Lilliefors test against scipy."""

import itertools
from functools import partial

import numpy as np
from scipy import stats

import engine
from engine.ersatz import lilliefors
from engine.ersatz.likelihood import CURVES
from engine.simulation import Job
from tests.benchmarks.timing import Comparison, best_time
from tests.engine.ersatz.test_likelihood import PEERS

YEARS, ALPHA, STANDARD_ERROR = 20, 0.005, 5e-5
LOOPED, BATCH, BATCHES = 40, 4096, 8
# The study's reference and the same world for the peers, by whether the curve needs positive losses.
WORLDS = {
    True: ({"family": "pareto"}, lambda rng, size: np.expm1(rng.standard_exponential(size) / 4)),
    False: ({"family": "normal"}, lambda rng, size: rng.standard_normal(size)),
}
SEEDS = itertools.count(1)


def scipy_loop(family, draw):
    peer, held = PEERS[family]
    histories = draw(np.random.default_rng(1), (LOOPED, YEARS + 1))
    return sum(losses[-1] > peer.isf(ALPHA, *peer.fit(losses[:-1], **held)) for losses in histories)


def batched_count(family, draw):
    rng, breaches = np.random.default_rng(1), 0
    for _ in range(BATCHES):
        losses = draw(rng, (YEARS + 1, BATCH))
        breaches += np.count_nonzero(losses[-1] > CURVES[family].fit(losses[:-1]).percentile(ALPHA))
    return breaches


def to_a_standard_error(family):
    curve = CURVES[family]
    reference, draw = WORLDS[curve.positive]
    run = partial(engine.run, "ersatz", reference=reference, history=YEARS, methods=[curve.method], charts=False)

    def error(trials):
        # Averaged over seeds, so that one lucky estimate of the error cannot stop the search early.
        return np.sqrt(
            np.mean([run(trials=trials, seed=s).tables["results"]["exceedance_se"][0] ** 2 for s in range(5)])
        )

    trials = 4096
    while error(trials) > STANDARD_ERROR:
        trials = 4096 * int(np.ceil(1.25 * trials / 4096))
    chance = run(trials=trials).tables["results"]["exceedance"][0]
    counted = int(chance * (1 - chance) / STANDARD_ERROR**2)
    compare = partial(
        Comparison,
        f"{curve.method} to a standard error of 5e-5",
        best_time(lambda: run(trials=trials, seed=next(SEEDS))),
    )
    for target, peer, count, timed in (
        (10_000, "loop of scipy.stats fits", scipy_loop, LOOPED),
        (20, "count of breaches with our own batched fit", batched_count, BATCH * BATCHES),
    ):
        seconds = best_time(partial(count, family, draw), 3) * counted / timed
        yield compare(target, peer, seconds, f"{trials:,} histories against {counted:,}, scaled up from {timed:,}.")


def fit_test(family, years, target):
    peer, held = PEERS[family]
    losses, trials = np.random.default_rng(1).gamma(3, size=years), 9999
    timed = trials if family == "normal" else 99
    known = {"loc": 0} if held else {}
    length = CURVES[family].longest_sample
    notes = [f"Scaled up from {timed} samples."] * (timed < trials)
    notes += [f"Ours are of {length} losses, rescaled, and more of them for the same error."] * (years > length)
    ours = round(1 / (1 / trials - (years > length) / lilliefors.RESCALING_SAMPLES))
    theirs = partial(stats.goodness_of_fit, peer, losses, known_params=known, statistic="ks", n_mc_samples=timed, rng=1)
    return Comparison(
        f"Lilliefors test of a {family} curve on {years:,} losses, {trials:,} samples",
        # A new seed each time, so that nothing is remembered.
        best_time(lambda: lilliefors.test(family, losses, trials=ours, seed=next(SEEDS), job=Job()), 3),
        target,
        "scipy.stats.goodness_of_fit",
        best_time(theirs, 2) * (trials + 1) / (timed + 1),
        note=" ".join(notes),
    )


def comparisons():
    for family in ("gamma", "weibull", "gpd", "logistic", "t4"):
        yield from to_a_standard_error(family)
    for years in (30, 1000):
        yield from (
            fit_test(family, years, target) for family, target in (("logistic", 100), ("weibull", 100), ("normal", 1))
        )
