"""The copula test's tables: each method's forecasts beside the truth."""

from functools import partial, reduce
from typing import Any

import numpy as np
import polars as pl

from engine.arrays import Floats
from engine.capital import fitting, tails
from engine.capital.copula_test.params import ORACLE, CopulaTestParams
from engine.capital.copula_test.trials import Totals, run_trials
from engine.capital.ranks import quantile_rank
from engine.errors import ParamError
from engine.simulation import Job, chunk_sizes, simulate
from engine.study import Loaded, Tables

# Months generated at a time, and the most histories that they may make up.
CHUNK_MONTHS, CHUNK_TRIALS = 2**17, 125


def prepare(params: CopulaTestParams, _loaded: Loaded) -> None:
    has_a_tail = tails.depths(np.arange(1.0, params.months + 1), np.array([params.tail_level])).any()
    if "gaussian_tail_match" in params.compared and not has_a_tail:
        raise ParamError(
            f"tail_level: none of {params.months:,} months lies beyond {params.tail_level:g}, so there is no tail to "
            "match. Lower it, or raise months."
        )


def seconds(params: CopulaTestParams, _work: None) -> float:
    per_method = 4e-5 + 1e-7 * params.months + 1e-8 * params.holdout
    return 0.05 + params.trials * (1 + len(params.compared)) * per_method


def compute(params: CopulaTestParams, _work: None, job: Job) -> Tables:
    sizes = chunk_sizes(params.trials, min(CHUNK_MONTHS // max(params.months, params.holdout), CHUNK_TRIALS))
    chunks = simulate(partial(run_trials, params), sizes, seed=params.seed, job=job)
    totals = reduce(lambda sums, more: {method: sums[method] + more[method] for method in sums}, chunks)
    methods = pl.DataFrame(
        [_method_row(params, method, sums) for method, sums in totals.items()],
        schema_overrides={"median_df": pl.Float64},
    )
    ranked = pl.when(pl.col("method") != ORACLE).then("score").rank("ordinal").cast(pl.Int64)
    return {
        "coverage": pl.concat(_coverage(params, method, sums) for method, sums in totals.items()),
        "methods": methods.with_columns(rank=ranked),
    }


def _mean_and_error(sums: Floats, trials: int) -> tuple[Floats, Floats]:
    mean, mean_square = sums / trials
    variance = mean_square - mean**2
    # What is left of a constant is rounding.
    return mean, np.sqrt(np.where(variance > 1e-13 * mean_square, variance, 0) / (trials - 1))


def _coverage(params: CopulaTestParams, method: str, sums: Totals) -> pl.DataFrame:
    expected, expected_se = _mean_and_error(sums.chance, params.trials)
    observed, observed_se = _mean_and_error(sums.passed, params.trials)
    return pl.DataFrame(
        {
            "method": method,
            "level": params.levels,
            "nominal_rate": np.round(1 - np.array(params.levels), 6),
            "expected_rate": expected,
            "expected_rate_se": expected_se,
            "observed_rate": observed,
            "se": observed_se,
        }
    )


def _method_row(params: CopulaTestParams, method: str, sums: Totals) -> dict[str, Any]:
    rho, rho_se = _mean_and_error(sums.rho, params.trials)
    mean_square, mean_square_se = _mean_and_error(sums.squared_miss, params.trials)
    score, median_df = float(np.sqrt(mean_square)), params.true_df if method == ORACLE else None
    if sums.df_counts.any():
        median_df = fitting.DF_GRID[np.searchsorted(sums.df_counts.cumsum(), quantile_rank(0.5, params.trials))]
    return {
        "method": method,
        "mean_rho": float(rho),
        "mean_rho_se": float(rho_se),
        "sd_rho": float(rho_se) * params.trials**0.5,
        "median_df": median_df,
        "score": score,
        "score_se": float(mean_square_se) / (2 * score) if score else 0.0,
    }
