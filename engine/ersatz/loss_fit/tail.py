"""The tables of the extreme-value fit to the losses above a threshold."""

import numpy as np
import polars as pl

from engine.ersatz import fits, gpd
from engine.ersatz.loss_fit.params import LossFitParams
from engine.ersatz.loss_fit.peaks import Tail
from engine.ersatz.loss_fit.plan import Plan
from engine.study import Tables

LEAST_EXCESSES = 20
CURVE_POINTS = 6
_FIGURES = ("shape", "scale", "percentile", "expected_shortfall", "lower", "upper")
_SCHEMA = pl.Schema({"threshold": float, "excesses": int, **dict.fromkeys(_FIGURES, float), "at_bound": bool})
_CURVE_SCHEMA = pl.Schema(dict.fromkeys(("return_period", "percentile", "lower", "upper"), float))


def tables(params: LossFitParams, plan: Plan) -> Tables:
    history, alpha = plan.history, params.alpha
    threshold = params.threshold
    if threshold is None:
        threshold = float(fits.empirical(history[:, None]).percentile(0.1)[0])
    excesses = history[history > threshold] - threshold
    peaks = {"threshold": threshold, "excesses": len(excesses)}
    rows, curve = [], []
    if len(excesses) >= LEAST_EXCESSES and round(alpha * len(history), 9) < len(excesses):
        fit = gpd.maximum_likelihood(excesses[:, None])
        tail = Tail(threshold, excesses, len(excesses) / len(history), float(fit.shape[0]), float(fit.scale[0]))
        at_bound = tail.shape > gpd.HIGHEST_SHAPE - 1e-6
        # The curve runs from the threshold, where there is no doubt, to a little past the level asked for.
        chances = np.array([*np.geomspace(tail.share, alpha, CURVE_POINTS)[1:], alpha / 2])
        points = np.vstack([1 / chances, tail.percentiles(chances), tail.intervals(chances)]).T.tolist()
        curve = [[1 / tail.share, threshold, threshold, threshold], *points]
        _, percentile, lower, upper = points[-2]
        shortfall = None if at_bound else tail.expected_shortfall(percentile)
        figures = (tail.shape, tail.scale, percentile, shortfall, lower, upper)
        rows.append(peaks | dict(zip(_FIGURES, figures, strict=True)) | {"at_bound": at_bound})
    estimates = ("percentile", "lower", "upper")
    return {
        "tail": plan.losses.with_falls(pl.DataFrame(rows, schema=_SCHEMA), *estimates),
        "tail_curve": plan.losses.with_falls(pl.DataFrame(curve, schema=_CURVE_SCHEMA, orient="row"), *estimates),
        "tail_threshold": plan.losses.with_falls(pl.DataFrame([peaks]), "threshold"),
    }
