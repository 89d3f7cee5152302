"""The loss-fit study's tables."""

from itertools import groupby

import numpy as np
import polars as pl

from engine import wording
from engine.arrays import Floats
from engine.ersatz import series
from engine.ersatz.loss_fit import backtest, fit_tests, tail
from engine.ersatz.loss_fit.params import LossFitParams
from engine.ersatz.loss_fit.plan import Plan
from engine.ersatz.methods import read_off
from engine.ersatz.params import CURVE_LEVELS
from engine.simulation import Job
from engine.study import Tables

OBSERVED_ROWS = 500


def compute(params: LossFitParams, plan: Plan, job: Job) -> Tables:
    parts = len(plan.families) + 1
    *test_jobs, backtest_job = (job.part(done, parts) for done in range(parts))
    with np.errstate(all="ignore"):
        tests = fit_tests.fit_tests(params, plan, test_jobs)
        return {
            "series": _series(params, plan),
            **_estimates(params, plan),
            "observed": plan.losses.with_falls(_observed(plan.history), "loss"),
            "fit_tests": tests,
            "worlds": fit_tests.worlds(params, plan, tests),
            **tail.tables(params, plan),
            "start_dates": plan.losses.with_falls(_start_dates(params, plan), "percentile"),
            **(backtest.tables(params, plan, params.window, backtest_job) if params.window else {}),
        }


def _only_the_maximum(params: LossFitParams, plan: Plan) -> bool:
    """Whether the empirical percentile is no more than the largest loss."""
    return round(len(plan.history) * params.alpha, 9) < 1


def _series(params: LossFitParams, plan: Plan) -> pl.DataFrame:
    source, block, notes = plan.losses.source, params.block, []
    row = source.period().replace("observation", "row")
    if block > 1:
        notes.append(f"Each observation is {wording.count(block, row)} taken together, counting from the oldest.")
    if left := len(plan.losses.each) % block:
        notes.append(f"That left {wording.count(left, row)} unused at the end.")
    if source.period(block) != "year":
        notes.append("Each estimate is for one observation, not for a year.")
    return series.series_table(source, len(plan.history), block, *notes).with_columns(
        row_period=pl.lit(source.period()), only_the_maximum=_only_the_maximum(params, plan)
    )


def _estimates(params: LossFitParams, plan: Plan) -> Tables:
    """Fit each method once, and read it at every level."""
    losses = plan.history[:, None]
    levels = params.levels(CURVE_LEVELS)
    rows, curves, selection = [], [], []
    for name, method in plan.methods.items():
        fit = method.fit(losses)
        percentiles, failed = read_off(fit, losses, params.alpha)
        rows.append(
            {
                "method": name,
                "percentile": float(percentiles[0]),
                "fitted_mean": np.nan if fit.mean is None else float(fit.mean[0]),
                "title": method.title,
                "name_in_text": method.name_in_text,
                "assumes": method.assumes or "",
                "compared": not (name == "empirical" and _only_the_maximum(params, plan)),
                "failed": bool(failed),
            }
        )
        curves += [(name, level, float(read_off(fit, losses, alpha)[0][0])) for level, alpha in levels.items()]
        selection += [(name, family, float(share[0])) for family, share in getattr(fit, "shares", {}).items()]
    return {
        "percentiles": plan.losses.with_falls(pl.DataFrame(rows), "percentile"),
        "curves": plan.losses.with_falls(
            pl.DataFrame(curves, schema=["method", "level", "percentile"], orient="row"), "percentile"
        ),
        "selection": pl.DataFrame(selection, schema={"method": str, "family": str, "share": float}, orient="row"),
    }


def _observed(history: Floats) -> pl.DataFrame:
    """The sorted losses. In a long history the largest are all kept, and the rest thin out towards the middle."""
    count, half = len(history), OBSERVED_ROWS // 2
    from_top = np.arange(1, count + 1)
    if count > OBSERVED_ROWS:
        from_top = np.unique(np.r_[from_top[:half], np.geomspace(half + 1, count, half).round().astype(int)])
    ranks = count + 1 - from_top[::-1]
    return pl.DataFrame(
        {"loss": np.sort(history)[ranks - 1], "level": ranks / count, "return_period": count / from_top[::-1]}
    )


def _start_dates(params: LossFitParams, plan: Plan) -> pl.DataFrame:
    """Cuts of one length are fitted as one batch. A method has no estimate on a cut whose signs do not suit it."""
    rows = []
    for count, group in groupby(plan.starts, key=lambda start: (len(plan.losses.each) - start) // params.block):
        starts = list(group)
        cuts = np.column_stack([plan.losses.blocked(params.block, start) for start in starts])
        for name, method in plan.methods.items():
            suited = (cuts.min(axis=0) > 0) | (not method.positive)
            percentiles = np.full(len(starts), np.nan)
            if (batch := cuts[:, suited]).size:
                percentiles[suited] = read_off(method.fit(batch), batch, params.alpha)[0]
            rows += [(start, name, count, value) for start, value in zip(starts, percentiles.tolist(), strict=True)]
    schema = {"start": int, "method": str, "observations": int, "percentile": float}
    return pl.DataFrame(rows, schema=schema, orient="row").sort("start", maintain_order=True)
