"""The dependence and proxy studies, beside plain pandas, scipy and statsmodels scripts that do the same work."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import engine
from engine.capital import examples, ranks, tails
from engine.simulation import Job
from tests.benchmarks.timing import Comparison, best_time
from tests.engine.capital import plain
from tests.engine.capital.plain import daily_history

MONTHLY, PROXY = examples.HISTORY_PARAMS, {**examples.SCENARIO_PARAMS, "scr": 1000}


def envelopes():
    x, y = ranks.average_ranks(np.random.default_rng(1).standard_normal((2, 240)))
    for name, df in (("Gaussian", None), ("t", 5.0)):
        ours = partial(tails.envelope, x, y, plain.LEVELS, 0.5, df, trials=5000, seed=1, job=Job())
        peer = partial(plain.simulated_counts, x, y, plain.LEVELS, 0.5, df, 5000)
        work = f"{name} envelope, 5,000 samples of 240"
        yield Comparison(work, best_time(ours), 10, "a loop over samples", best_time(peer, 2))


def whole_studies(folder):
    daily = {"flip": [], "transform": {f"f{index}": "diff" for index in range(30)}}
    jobs = [
        ("dependence", "240 months by 4 factors", examples.market_history(240, df=4), MONTHLY, 3),
        ("dependence", "10,000 days by 30 factors", daily_history(10_000, 30), daily, 1),
        ("proxy", "300 scenarios", examples.out_of_sample(300, understates_tail=True), PROXY, 10),
        ("proxy", "1M scenarios", examples.out_of_sample(1_000_000, understates_tail=True), PROXY, 2),
    ]
    for study, size, frame, params, repeats in jobs:
        path = folder / "data.csv"
        frame.write_csv(path)
        ours = best_time(partial(engine.run, study, path, **params), repeats + 1)
        peer = best_time(partial(getattr(plain, study), path, **params), repeats)
        yield Comparison(f"{study}, a CSV of {size}", ours, 2, "a plain script", peer)


def what_ifs():
    history = engine.read("dependence", examples.market_history(240, df=4), **MONTHLY)
    scenarios = engine.read("proxy", examples.out_of_sample(300), **PROXY)
    moves = [
        ("dependence", history, "rho", {}, np.linspace(0.2, 0.7, 6)),
        ("dependence", history, "df", {"reference": "t"}, np.linspace(3, 8, 6)),
        ("proxy", scenarios, "tolerance", {}, np.linspace(0.01, 0.06, 6)),
    ]
    for study, data, param, fixed, values in moves:
        times = [best_time(partial(engine.run, study, data, **fixed, **{param: value}), 1) for value in values]
        yield Comparison(f"{study} what-if on a new {param}, median", float(np.median(times[1:])), 0.1)


def comparisons():
    yield from envelopes()
    yield from what_ifs()
    with tempfile.TemporaryDirectory() as folder:
        yield from whole_studies(Path(folder))
