"""The backtest: each loss forecast from the window before it."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special

from engine.arrays import Floats
from engine.ersatz.loss_fit import rules
from engine.ersatz.loss_fit.coverage import chance_of_at_most, coverage
from engine.ersatz.loss_fit.params import LossFitParams
from engine.ersatz.loss_fit.plan import Plan
from engine.ersatz.methods import Method, read_off
from engine.simulation import Chunk, Job, chunk_sizes, simulate
from engine.study import Tables

CHUNK_LOSSES = 2**17
MULTIPLES = (2, 3, 5, 10)
CURVE_POINTS = 250


def tables(params: LossFitParams, plan: Plan, window: int, job: Job) -> Tables:
    alpha, outcomes, rule = params.alpha, plan.history[window:], rules.BACKTEST.under(params)
    count, most = len(outcomes), max(1, CHUNK_LOSSES // window)
    kernel = partial(_forecast, plan.history, window, most, tuple(plan.methods.values()), alpha)
    # On this machine's threads whatever the job, since single losses are record-level.
    chunks = list(simulate(kernel, chunk_sizes(count, most), seed=params.seed, job=Job(progress=job.progress)))
    rows, power, paths = [], [], []
    for place, name in enumerate(plan.methods):
        forecasts = np.concatenate([chunk[place][0] for chunk in chunks])
        breached = outcomes > forecasts
        exceptions = int(breached.sum())
        rows.append(
            {
                "method": name,
                "forecasts": count,
                "exceptions": exceptions,
                "expected": count * alpha,
                **asdict(coverage(breached, alpha)),
                "zone": rules.zone(rule, exceptions, chance_of_at_most(exceptions, count, alpha)),
                "chance_this_many": float(special.bdtrc(exceptions - 1, count, alpha)),
                "failed_fits": sum(chunk[place][1] for chunk in chunks),
            }
        )
        power += [(name, k, chance_of_at_most(exceptions, count, k * alpha)) for k in MULTIPLES if k * alpha < 1]
        path = {"position": window + 1 + np.arange(count), "loss": outcomes, "forecast": forecasts}
        paths.append(pl.DataFrame({"method": name, **path, "exception": breached}))
    return {
        "backtest": pl.DataFrame(rows),
        "power": pl.DataFrame(power, schema=["method", "multiple", "chance_this_clean"], orient="row"),
        "backtest_curve": plan.losses.with_falls(_curve(paths[0], alpha, rule["amber"]), "forecast"),
        "backtest_path": pl.concat(paths),
    }


def _forecast(
    history: Floats, window: int, most: int, methods: Sequence[Method], alpha: float, chunk: Chunk
) -> list[tuple[Floats, int]]:
    first = chunk.index * most
    windows = sliding_window_view(history, window)[first : first + chunk.trials].T.copy()
    with np.errstate(all="ignore"):
        return [read_off(method.fit(windows), windows, alpha) for method in methods]


def _curve(path: pl.DataFrame, alpha: float, level: float) -> pl.DataFrame:
    """The running count of breaches at evenly spaced points, beside the most that would be green."""
    counts = np.unique(np.linspace(1, path.height, CURVE_POINTS).round().astype(int))
    running = path.select("method", "position", "forecast", exceptions=pl.col("exception").cum_sum())
    most_green = np.maximum(np.ceil(special.bdtrik(level, counts, alpha)) - 1, 0)
    return running.select(pl.all().gather(counts - 1)).with_columns(expected=counts * alpha, most_green=most_green)
