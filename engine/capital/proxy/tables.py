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
from engine.capital.proxy.losses import Losses, Work
from engine.capital.proxy.params import ProxyParams
from engine.charts import MOST_POINTS
from engine.simulation import Job
from engine.study import Tables

LEAST_IN_REGION = 10
# A figure exactly on a limit is inside it, whatever subtraction did to its last digits.
ON_THE_LINE = 1 + 1e-12


def compute(params: ProxyParams, work: Work, _job: Job) -> Tables:
    losses, reach = work.losses, params.of_scr(params.band) * ON_THE_LINE
    origin, capital = np.abs(losses.proxy) <= reach, np.abs(losses.proxy - params.of_scr(1)) <= reach
    breach = np.abs(losses.error) > params.of_scr(params.tolerance) * ON_THE_LINE
    regions: dict[str, Bools | slice] = {"all": slice(None), "origin": origin, "capital": capital}
    fit = {name: _fit(losses.heavy[rows], losses.error[rows], breach[rows]) for name, rows in regions.items()}
    tables = {
        "scatter": _scatter(losses, origin, capital, breach),
        "fit": pl.DataFrame([{"region": name, **row} for name, row in fit.items()]),
        "trend": _trend(losses.slope),
        "ranking": pl.DataFrame({"measure": list(losses.ranking), "value": list(losses.ranking.values())}),
        "scr_error": _scr_error(params.of_scr(1), losses, capital),
        "sample_size": _sample_size(params, fit["all"], fit["capital"]),
        "power": _power(params, fit),
    }
    if work.scan is not None:
        tables["drivers"] = _drivers(work.factors, work.scan)
    if losses.scenarios.heavy_se is not None:
        tables["noise"] = _noise(losses, losses.scenarios.heavy_se)
    return tables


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


def _explained(squares: Floats, heavy: Floats) -> float:
    """1 − Σ squares / Σ (H − mean H)². It is not a squared correlation, so a bias lowers it."""
    variance = heavy.var() if len(heavy) and heavy.min() < heavy.max() else 0
    return 1 - float(squares.mean()) / float(variance) if variance else np.nan


def _fit(heavy: Floats, error: Floats, breach: Bools) -> dict[str, Any]:
    size, mean, squares = len(error), regression.mean(error), np.square(error)
    return {
        "n": size,
        "r2": _explained(squares, heavy),
        "rmse": math.sqrt(squares.mean()) if size else np.nan,
        "mean_error": mean.value,
        "mean_low": mean.value - mean.margin,
        "mean_high": mean.value + mean.margin,
        "bias_p": mean.p_value,
        "max_abs_error": float(np.abs(error).max()) if size else np.nan,
        "breaches": int(breach.sum()),
        "sd_error": mean.se * math.sqrt(size),
    }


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
        "r2_ceiling": _explained(np.square(se), losses.heavy),
        "chi2": chi2,
        "p_value": special.chdtrc(len(se), chi2),
        "rmse_net": math.sqrt(max(0, np.square(losses.error).mean() - np.square(se).mean())),
    }
    return pl.DataFrame([row])


def _scr_error(scr: float, losses: Losses, capital: Bools) -> pl.DataFrame:
    """The error at the SCR itself, less an allowance: even unbiased scatter fattens a normal-shaped tail."""
    line = regression.straight_line(losses.proxy[capital] - scr, losses.error[capital])
    se = losses.scenarios.heavy_se
    noise = np.square(se[capital]).mean() if se is not None and capital.any() else 0
    allowance = float(special.ndtri(0.995) ** 2 * np.maximum(line.residual_variance - noise, 0) / (2 * scr))
    error = line.intercept.value - allowance
    row = {
        "region": "capital",
        "local_error": line.intercept.value,
        "scatter_allowance": allowance,
        "scr_error": error,
        "low": error - line.intercept.margin,
        "high": error + line.intercept.margin,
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
