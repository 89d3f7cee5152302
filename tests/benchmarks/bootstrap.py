"""The chain ladder's family as whole studies, from a CSV, against PyPI's ibnr and chainladder on the same file.

The peers give the estimates and their errors. We also give the diagnostics, findings and charts.
"""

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

USUAL = ("chain_ladder", "mack", "odp", "bootstrap")


def with_ibnr(cells, wanted, draws, *, one_year):
    """Its ODP fit has no analytic error, and its one-year error comes with draws, of which we ask for the fewest."""
    from ibnr import methods

    frame = cells.select(origin_period="origin", dev_lag=12 * pl.col("development"), value=pl.col("paid").cast(float))
    if "mack" in wanted:
        methods.mack(frame, sigma_rule="mack", zero_cells="observed")
        if one_year:
            methods.one_year_cdr(frame, sigma_rule="mack", n_draws=2, seed=1)
    if "odp" in wanted:
        methods.tweedie_glm(frame)
    if "bootstrap" in wanted:
        options = {"residual_adjustment": "dof", "residual_pool": "all", "negative_increments": "reflect"}
        methods.odp_bootstrap(frame, n_draws=draws, seed=1, zero_cells="observed", **options)


def with_chainladder(cells, wanted, draws, *, one_year):
    """It has neither the one-year error nor the ODP model's analytic one."""
    import chainladder as cl
    import pandas as pd

    frame = cells.select("origin", "paid", valuation=pl.col("origin") + pl.col("development") - 1)
    with warnings.catch_warnings(action="ignore"):
        triangle = cl.Triangle(
            pd.DataFrame(frame.to_dict(as_series=False)), "origin", "valuation", "paid", cumulative=True
        )
        if "mack" in wanted:
            _ = cl.MackChainladder().fit(triangle).total_mack_std_err_
        if "bootstrap" in wanted:
            samples = cl.BootstrapODPSample(n_sims=draws, hat_adj=False, random_state=1).fit_transform(triangle)
            cl.Chainladder().fit(samples).ibnr_.sum("origin")


def by_peer(peer, path, wanted, draws):
    cells = pl.read_csv(path)
    if "square" not in cells.columns:
        return peer(cells, wanted, draws, one_year=True)
    past = cells.filter(pl.col("origin") + pl.col("development") <= pl.col("origin").max() + 1)
    return [peer(square, wanted, draws, one_year=False) for square in past.partition_by("square")]


def comparisons():
    small, large, squares = examples.paid_triangle(), examples.paid_triangle(20), examples.completed_squares(200)
    # The work, its cells, methods and draws, and how many times faster than each peer it should be.
    jobs = [
        ("`reserve`, 10 by 10, the usual methods", small, USUAL, 10_000, (2, 2)),
        ("`reserve`, 10 by 10, chain ladder and Mack", small, USUAL[:2], 10, (2, 2)),
        ("`reserve`, 20 by 20, a bootstrap of 20,000 draws", large, USUAL[3:], 20_000, (5, 50)),
        ("`reserve-test`, 200 squares, the usual methods", squares, USUAL[1:], 1000, (2, 2)),
        ("`reserve-test`, 200 squares, a bootstrap of 1,000 draws", squares, USUAL[3:], 1000, (5, 50)),
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.csv"
        for work, cells, wanted, draws, targets in jobs:
            cells.write_csv(path)
            if cells is squares:
                ours = best_time(partial(engine.run, "reserve-test", path, methods=wanted, draws=draws))
            else:
                ours = best_time(partial(engine.run, "reserve", path, methods=wanted, trials=draws, tail=1))
            peers = (("ibnr", with_ibnr, 3), ("chainladder", with_chainladder, 1))
            for (name, peer, repeats), target in zip(peers, targets, strict=True):
                if not find_spec(name):
                    yield f"skipped {work}: {name} is not installed"
                    continue
                # A small run first, so that the peer's imports are not timed.
                peer(small, wanted, 10, one_year=True)
                seconds = best_time(partial(by_peer, peer, path, wanted, draws), repeats)
                yield Comparison(work, ours, target, f"{name} {version(name)}", seconds)
    what_if = partial(engine.run, "reserve-test", reference="settlement")
    yield Comparison("A `reserve-test` what-if: 1,000 squares, 1,000 draws each", best_time(what_if), 0.2)
    yield Comparison("The same with no bootstrap", best_time(partial(what_if, methods=USUAL[1:3])), 0.2)
