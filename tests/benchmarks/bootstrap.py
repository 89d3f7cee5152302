"""The bootstrap as whole studies, from a CSV, against PyPI's ibnr and chainladder on the same file."""

import tempfile
import warnings
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import polars as pl

import engine
from engine.reserving import examples
from tests.benchmarks.timing import Comparison, best_time


def ibnr_draws(cells, draws):
    from ibnr import methods

    frame = cells.select(origin_period="origin", dev_lag=12 * pl.col("development"), value="paid")
    options = {"residual_adjustment": "dof", "residual_pool": "all", "negative_increments": "reflect"}
    return methods.odp_bootstrap(frame.cast({"value": float}), n_draws=draws, seed=1, zero_cells="observed", **options)


def chainladder_draws(cells, draws):
    import chainladder as cl
    import pandas as pd

    frame = cells.select("origin", "paid", valuation=pl.col("origin") + pl.col("development") - 1)
    with warnings.catch_warnings(action="ignore"):
        triangle = cl.Triangle(
            pd.DataFrame(frame.to_dict(as_series=False)), "origin", "valuation", "paid", cumulative=True
        )
        samples = cl.BootstrapODPSample(n_sims=draws, hat_adj=False, random_state=1).fit_transform(triangle)
        return cl.Chainladder().fit(samples).ibnr_.sum("origin")


def one_triangle(peer, path):
    peer(pl.read_csv(path), 20_000)


def each_square(peer, path):
    past = pl.read_csv(path).filter(pl.col("origin") + pl.col("development") <= pl.col("origin").max() + 1)
    for cells in past.partition_by("square"):
        peer(cells, 1000)


PEERS = (("ibnr", ibnr_draws, 5, 3), ("chainladder", chainladder_draws, 50, 1))


def comparisons():
    triangle, squares = examples.paid_triangle(20), examples.completed_squares(200)
    jobs = [
        ("reserve", "20 x 20, 20,000 draws", triangle, {"trials": 20_000, "tail": 1}, one_triangle),
        ("reserve-test", "200 squares x 1,000 draws", squares, {"draws": 1000}, each_square),
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.csv"
        for study, size, frame, params, script in jobs:
            frame.write_csv(path)
            ours = best_time(partial(engine.run, study, path, methods=["bootstrap"], **params))
            for name, peer, target, repeats in PEERS:
                if not find_spec(name):
                    yield f"skipped {study}, bootstrap of {size}: {name} is not installed"
                    continue
                # A small run first, so that the peer's imports are not timed.
                peer(examples.paid_triangle(), 10)
                seconds = best_time(partial(script, peer, path), repeats)
                yield Comparison(f"{study}, bootstrap of {size}", ours, target, f"{name} {version(name)}", seconds)
