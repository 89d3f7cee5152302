"""The exceedance study against a plain count of breaches, and the time that a what-if takes."""

import time
from functools import partial

import numpy as np

import engine
from engine.ersatz.exceedance.what_if import banner, what_if_trials
from engine.ersatz.worlds import WORLDS
from tests.benchmarks.timing import Comparison, best_time

STANDARD_ERROR = 5e-5


def count_breaches(trials, block=2**15):
    """Ten Pareto losses and the next, in blocks small enough to stay in cache."""
    rng, breaches = np.random.default_rng(1), 0
    for _ in range(trials // block + 1):
        losses = np.expm1(rng.standard_exponential((11, block)) / 4)
        breaches += np.count_nonzero(losses[-1] > np.log(200) * losses[:-1].mean(axis=0))
    return breaches


def to_a_standard_error():
    run = partial(engine.run, "ersatz", reference={"family": "pareto"}, methods=["exp_plugin"], charts=False)
    trials = 1024
    # Averaged over seeds, so that one lucky estimate of the error cannot stop the search early.
    while np.mean([run(trials=trials, seed=s).tables["results"]["exceedance_se"][0] ** 2 for s in range(20)]) > (
        STANDARD_ERROR**2
    ):
        trials += 1024
    chance = run(trials=trials).tables["results"]["exceedance"][0]
    counted = int(chance * (1 - chance) / STANDARD_ERROR**2)
    return Comparison(
        "exceedance to a standard error of 5e-5",
        best_time(partial(run, trials=trials), 20),
        100,
        "numpy count of breaches",
        best_time(partial(count_breaches, counted), 2),
        note=f"{trials:,} histories against {counted:,}.",
    )


def what_ifs(world):
    rng, seconds, errors = np.random.default_rng(1), [], []
    for _ in range(40):
        confidence = 1 - 1 / rng.choice([10, 20, 50, 100, 200, 500, 1000])
        params = {"reference": world.reference, "history": int(rng.integers(5, 101)), "confidence": float(confidence)}
        start = time.perf_counter()
        result = engine.run("ersatz", **params, trials=what_if_trials(params))
        banner(result)
        seconds.append(time.perf_counter() - start)
        errors.append((result.tables["results"]["exceedance_se"] / result.tables["results"]["exceedance"]).max())
    return Comparison(
        f"a what-if in the world {world.title!r}, 95th percentile over the sliders",
        float(np.percentile(seconds, 95)),
        0.1,
        note=f"Median {np.median(seconds):.3f} s; standard errors up to {max(errors):.2%} of the exceedance.",
    )


def comparisons():
    yield to_a_standard_error()
    yield from map(what_ifs, WORLDS.values())
