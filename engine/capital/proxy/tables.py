"""The proxy study's tables."""

import math
from bisect import bisect_left
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl
from scipy import special

from engine.arrays import Bools, Floats
from engine.capital import regression
from engine.capital.proxy import comparisons
from engine.capital.proxy.losses import Losses
from engine.capital.proxy.params import ProxyParams
from engine.capital.proxy.plan import Plan
from engine.capital.proxy.refinement import refine
from engine.capital.proxy.sample import LEAST_IN_REGION, Sample
from engine.charts import MOST_POINTS
from engine.simulation import Job
from engine.study import Tables


def compute(params: ProxyParams, plan: Plan, _job: Job) -> Tables:
    losses, scr = plan.losses, params.of_scr(1)
    regions = losses.regions(params)
    fit = {name: sample.fit(params) for name, sample in regions.items()}
    tables = {
        "scatter": _scatter(losses, losses.near(0, params), losses.near(scr, params), losses.breaches(params)),
        "fit": pl.DataFrame([{"region": name, **row} for name, row in fit.items()]),
        "trend": _trend(losses.slope),
        "ranking": pl.DataFrame({"measure": list(losses.ranking), "value": list(losses.ranking.values())}),
        "scr_error": _scr_error(scr, regions["capital"]),
        "sample_size": _sample_size(params, fit["all"], fit["capital"]),
        "power": _power(params, fit),
    }
    if plan.scan is not None:
        tables["drivers"] = _drivers(plan.factors, plan.scan)
    if losses.scenarios.heavy_se is not None:
        tables["noise"] = _noise(losses, losses.scenarios.heavy_se)
    if plan.calibration is not None:
        tables |= comparisons.in_sample(params, plan.calibration, losses)
    if plan.earlier is not None:
        tables |= comparisons.roll_forward(params, plan.earlier, losses)
    if params.refinement != "none":
        tables |= refine(params, losses, tables["scatter"])
    return tables


def seconds(params: ProxyParams, plan: Plan) -> float:
    rows = sum(len(losses) for losses in (plan.losses, plan.calibration, plan.earlier) if losses is not None)
    return 0.02 + 6e-7 * (rows + len(plan.losses) * (params.refinement != "none"))


def thinned(tables: Tables) -> Tables:
    """Keep a chart or a pack small: the largest errors, the extreme losses, and an even spread of the rest."""
    scatter = tables["scatter"]
    if scatter.height <= MOST_POINTS:
        return tables
    error, proxy, few = scatter["error"].to_numpy(), scatter["proxy_loss"].to_numpy(), MOST_POINTS // 12
    extremes = [np.argpartition(values, few)[:few] for values in (error, -error, proxy, -proxy)]
    spread = np.linspace(0, scatter.height - 1, MOST_POINTS - 4 * few).astype(np.int64)
    return tables | {"scatter": scatter[np.unique(np.concatenate([*extremes, spread]))]}


def _scatter(losses: Losses, origin: Bools, capital: Bools, breach: Bools) -> pl.DataFrame:
    def words(otherwise: str, **cases: Bools) -> pl.Series:
        """Each row's last case that holds."""
        codes = np.zeros(len(breach), dtype=np.uint8)
        for code, holds in enumerate(cases.values(), 1):
            np.maximum(codes, holds * np.uint8(code), out=codes)
        return pl.Series([otherwise, *cases]).gather(codes)

    return pl.DataFrame(
        {
            "scenario": losses.scenarios.names,
            "heavy_loss": losses.heavy,
            "proxy_loss": losses.proxy,
            "error": losses.error,
            "direction": words("exact", understated=losses.error < 0, overstated=losses.error > 0),
            "region": words("other", origin=origin, capital=capital),
            "flag": words("ok", breach=breach, outlier=breach & losses.far_out),
        }
    )


def _trend(slope: regression.Estimate) -> pl.DataFrame:
    figures = {"estimate": slope.value, "se": slope.se, "p_value": slope.p_value}
    interval = {"low": slope.value - slope.margin, "high": slope.value + slope.margin}
    return pl.DataFrame([{"term": "slope", **figures, **interval}])


def _drivers(factors: list[str], scan: regression.Scan) -> pl.DataFrame:
    terms = [*factors, *(f"{first}*{second}" for first, second in combinations(factors, 2))]
    best_first = np.argsort(-scan.adjusted_r2, kind="stable")
    table = pl.DataFrame({"term": terms, "r2": scan.r2, "p_value": scan.p_value})[best_first]
    return table.with_columns(rank=pl.int_range(1, pl.len() + 1))


def _noise(losses: Losses, se: Floats) -> pl.DataFrame:
    with np.errstate(divide="ignore", over="ignore"):
        # A result with no noise allows no error, and is no evidence against the proxy if there is none.
        chi2 = np.square(losses.error / np.where(losses.error == 0, 1, se)).sum()
    row = {
        "region": "all",
        "r2_ceiling": losses.explained(np.square(se)),
        "chi2": chi2,
        "p_value": special.chdtrc(len(se), chi2),
        "rmse_net": math.sqrt(max(0, np.square(losses.error).mean() - np.square(se).mean())),
    }
    return pl.DataFrame([row])


def _scr_error(scr: float, capital: Sample) -> pl.DataFrame:
    local, allowance = capital.at_scr(scr)
    error = local.value - allowance
    row = {
        "region": "capital",
        "local_error": local.value,
        "scatter_allowance": allowance,
        "scr_error": error,
        "low": error - local.margin,
        "high": error + local.margin,
        "implied_scr": scr - error,
    }
    return pl.DataFrame([row])


def scenarios_to_vouch(coverage: float, breaches: int) -> int:
    """The least n with BinomialCDF(breaches; n, 1 − coverage) ≤ 5%. With no breach it is Wilks's bound."""
    return bisect_left(
        range(2**53), True, lo=breaches + 1, key=lambda n: special.betainc(n - breaches, breaches + 1, coverage) <= 0.05
    )


def _sample_size(params: ProxyParams, everywhere: dict[str, Any], capital: dict[str, Any]) -> pl.DataFrame:
    for_bias = None
    if capital["n"] > 1:
        # A 90% chance that a 5% two-sided test sees a material bias.
        root = float(special.ndtri([0.975, 0.9]).sum()) * capital["sd_error"] / params.limit("capital")
        for_bias = max(LEAST_IN_REGION, math.ceil(min(root, 1e9) ** 2))
    rows = [
        ("worst_error", scenarios_to_vouch(params.coverage, 0), everywhere["n"]),
        ("breach_rate", scenarios_to_vouch(params.coverage, everywhere["breaches"]), everywhere["n"]),
        ("capital_bias", for_bias, capital["n"]),
    ]
    return pl.DataFrame(rows, schema=["question", "required", "available"], orient="row")


def _power(params: ProxyParams, fit: dict[str, dict[str, Any]]) -> pl.DataFrame:
    """The true bias that would turn a region red four times in five."""
    rows = []
    for region, row in fit.items():
        if row["n"] >= LEAST_IN_REGION:
            significant, likely = special.stdtrit(row["n"] - 1, [0.995, 0.8]) * row["sd_error"] / math.sqrt(row["n"])
            rows.append({"region": region, "detectable_error": max(params.limit(region), significant) + likely})
    return pl.DataFrame(rows)
