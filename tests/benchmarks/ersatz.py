"""The exceedance study against a plain count of breaches, and the time that a what-if takes."""

import subprocess
import sys
import time
from functools import partial

import numpy as np

import engine
from engine.ersatz.exceedance.what_if import banner, rivals, what_if_trials
from engine.ersatz.methods import METHODS
from engine.ersatz.references import Reference
from engine.ersatz.worlds import WORLDS
from tests.benchmarks.timing import Comparison, best_time, table_row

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


def every_method(history):
    seconds = {}
    for name, method in METHODS.items():
        reference = {"family": "lognormal" if method.positive else "student_t"}
        params = {"reference": reference, "history": history, "methods": [name, *rivals(name, Reference(**reference))]}
        start = time.perf_counter()
        banner(engine.run("ersatz", **params, trials=what_if_trials(params)))
        seconds[name] = time.perf_counter() - start
    slowest = max(seconds, key=seconds.get)
    return Comparison(f"the slowest method's what-if on {history:,} losses", seconds[slowest], 1, note=f"{slowest}.")


def memory():
    script = (
        "import engine, resource; engine.run('ersatz', trials=10**8, es_confidence=0.99);"
        "print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)"
    )
    peak = int(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout)
    return table_row("memory at 1e8 trials", f"{peak} MB", "", "", "500 MB" + ", **missed**" * (peak >= 500))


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
    yield from map(every_method, (10, 100, 2167, 10_000))
    yield memory()
