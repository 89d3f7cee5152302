"""Shifting or rescaling the proxy from some of its test errors, to be judged on the others alone."""

import math

import numpy as np
import polars as pl

from engine.arrays import Bools
from engine.capital import regression
from engine.capital.proxy.params import ProxyParams
from engine.capital.proxy.sample import LEAST_IN_REGION, Sample
from engine.study import Tables

MEASURES = (("capital", "scr_error"), ("capital", "mean_error"), ("origin", "mean_error"), ("all", "mean_error"))
LEAST_NEAR_SCR = 2 * LEAST_IN_REGION


def refine(params: ProxyParams, test: Sample, scatter: pl.DataFrame) -> Tables:
    """The refined loss is shift + factor × P. Regions and limits stay those of the unrefined proxy."""
    scr = params.of_scr(1)
    capital = test.near(scr, params)
    kept = _kept_back(params, test, capital)
    spent = ~kept & capital if params.refinement_region == "capital" else ~kept
    shift, factor = _line(params, test.rows(spent)) if capital.sum() >= LEAST_NEAR_SCR else (np.nan, np.nan)
    # Only a rising line keeps the order of the losses, and so carries the SCR to shift + factor × SCR.
    if not factor > 0:
        shift, factor, spent = np.nan, np.nan, np.zeros_like(spent)
    summary = {
        "method": params.refinement,
        "shift": shift,
        "factor": factor,
        "refined_scr": shift + factor * scr,
        "spent": int(spent.sum()),
        "spent_near_scr": int((spent & capital).sum()),
        "left": int((~spent).sum()),
        "left_near_scr": int((~spent & capital).sum()),
    }
    if not spent.any():
        return {"refinement": pl.DataFrame([summary])}
    refined = Sample(test.heavy, test.proxy, test.error + shift + (factor - 1) * test.proxy, test.heavy_se)
    before, after = (sample.rows(~spent).regions(params) for sample in (test, refined))
    return {
        "refinement": pl.DataFrame([summary]),
        "refined_errors": _errors(params, before, after),
        "refined_fit": _fits(params, {"unrefined": before, "refined": after}),
        "scatter": scatter.with_columns(spent=spent, refined_error=pl.Series(np.where(spent, np.nan, refined.error))),
    }


def _kept_back(params: ProxyParams, test: Sample, capital: Bools) -> Bools:
    """A seeded draw within each region, blind to the errors. Near the SCR each side gets ten or more."""
    rng, origin = np.random.default_rng(params.seed), test.near(0, params) & ~capital
    kept, by_loss = np.zeros(len(test), bool), np.argsort(test.proxy, kind="stable")
    for region, least_spent, least_kept in (
        (capital, LEAST_IN_REGION, LEAST_IN_REGION),
        (origin, 0, LEAST_IN_REGION),
        (~capital & ~origin, 0, 0),
    ):
        # Drawn in order of loss, so that sorting the file changes nothing.
        rows = rng.permutation(by_loss[region[by_loss]])
        spend = min(max(math.floor(params.refinement_share * len(rows)), least_spent), len(rows) - least_kept)
        kept[rows[max(spend, 0) :]] = True
    return kept


def _line(params: ProxyParams, spent: Sample) -> tuple[float, float]:
    """The shift and the factor, by least squares."""
    if params.refinement == "shift":
        return -float(spent.error.mean()), 1.0
    if params.refinement == "rescale":
        return 0.0, 1 - float(spent.proxy @ spent.error) / (float(spent.proxy @ spent.proxy) or np.nan)
    line = regression.straight_line(spent.proxy, spent.error)
    return -line.intercept.value, 1 - line.slope.value


def _errors(params: ProxyParams, before: dict[str, Sample], after: dict[str, Sample]) -> pl.DataFrame:
    rows = []
    for region, measure in MEASURES:
        old, new = (regions[region].measure(measure, params) for regions in (before, after))
        figures = {"before": old.value, "after": new.value, "p_value": new.p_value}
        interval = {"low": new.value - new.margin, "high": new.value + new.margin}
        rows.append({"region": region, "measure": measure, "n": len(after[region]), **figures, **interval})
    return pl.DataFrame(rows)


def _fits(params: ProxyParams, proxies: dict[str, dict[str, Sample]]) -> pl.DataFrame:
    return pl.DataFrame(
        [
            {"proxy": name, "region": region, **part.fit(params), "rmse_net": part.measure("rmse_net", params).value}
            for name, regions in proxies.items()
            for region, part in regions.items()
        ]
    )
