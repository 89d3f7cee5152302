"""The triangle, its development and its diagnostics, which do not depend on the methods chosen."""

import numpy as np
import polars as pl

from engine import wording
from engine.arrays import Bools, Floats, ratio
from engine.reserving import diagnostics
from engine.reserving.chain import chosen_pairs
from engine.reserving.poisson import OdpFit, fit_odp
from engine.reserving.reserve.estimates import estimates
from engine.reserving.reserve.params import ReserveParams
from engine.reserving.reserve.work import Work
from engine.reserving.triangle import PERIODS, Triangle
from engine.simulation import Job
from engine.study import Tables


def compute(params: ReserveParams, work: Work, job: Job) -> Tables:
    triangle = work.triangle
    fit = fit_odp(triangle)
    tests = [(name, *result) for name, result in diagnostics.tests(triangle).items()]
    return estimates(params, work, job) | {
        "triangle": _cells(
            triangle, ~triangle.future, cumulative=triangle.cumulative, incremental=triangle.incremental
        ),
        "projection": _cells(triangle, triangle.future, cumulative=work.development.projected),
        "origins": _origins(work),
        "factors": _factors(work),
        "link_ratios": _link_ratios(work),
        "residuals": _residuals(triangle, fit),
        "residual_summary": _residual_summary(triangle, fit),
        "tests": pl.DataFrame(tests, {"test": pl.String, "statistic": pl.Float64, "p_value": pl.Float64}, orient="row"),
        "reading": _reading(params, work),
    }


def _cells(triangle: Triangle, where: Bools, **columns: np.ndarray) -> pl.DataFrame:
    origin, lag = np.nonzero(where)
    place = {"origin": [triangle.origins[row] for row in origin.tolist()], "development": lag + 1}
    cells = {name: values[where] for name, values in columns.items()}
    return pl.DataFrame(place | cells, schema_overrides={"origin": pl.String}, nan_to_null=True)


def _over(top: Floats, bottom: Floats) -> Floats:
    return ratio(top, bottom, bottom != 0, np.nan)


def _origins(work: Work) -> pl.DataFrame:
    triangle = work.triangle
    return pl.DataFrame(
        {
            "origin": triangle.origins,
            "latest_lag": triangle.latest_lag + 1,
            "latest": triangle.latest,
            "developed": work.development.developed[triangle.latest_lag] / work.choices.tail,
        }
    )


def _factors(work: Work) -> pl.DataFrame:
    development = work.development
    return pl.DataFrame(
        {
            "development": np.arange(len(development.factors)) + 1,
            "factor": development.factors,
            "to_ultimate": development.to_ultimate[:-1] * work.choices.tail,
            "sigma": development.sigma,
            "pairs": development.pairs.astype(np.int64),
            "defaulted": development.defaulted,
        }
    )


def _link_ratios(work: Work) -> pl.DataFrame:
    triangle, development, choices = work.triangle, work.development, work.choices
    start, end = triangle.cumulative[:, :-1], triangle.cumulative[:, 1:]
    return _cells(
        triangle,
        triangle.known[:, 1:],
        ratio=_over(end, start),
        deviation=_over(end - development.factors * start, development.sigma * np.sqrt(np.abs(start))),
        used=chosen_pairs(triangle, choices),
    )


def _residuals(triangle: Triangle, fit: OdpFit) -> pl.DataFrame:
    return _cells(
        triangle,
        triangle.known,
        calendar=triangle.calendar + 1,
        actual=triangle.incremental,
        fitted=fit.means,
        residual=fit.residuals,
    )


def _residual_summary(triangle: Triangle, fit: OdpFit) -> pl.DataFrame:
    known, axes = triangle.known, ("origin", "development", "calendar")
    origin, lag = np.nonzero(known)
    periods = np.array([origin, lag, origin + lag]) + triangle.periods * np.arange(len(axes))[:, None]
    groups, member = np.unique(periods.ravel(), return_inverse=True)
    actual, fitted, residual = (
        np.bincount(member, np.tile(cells[known], len(axes))).astype(float)
        for cells in (triangle.incremental, fit.means, fit.residuals)
    )
    axis, period = np.divmod(groups, triangle.periods)
    return pl.DataFrame(
        {
            "axis": [axes[at] for at in axis],
            "period": period + 1,
            "actual": actual,
            "fitted": fitted,
            "ratio": _over(actual, fitted),
            "mean_residual": residual / np.bincount(member),
        }
    )


def _reading(params: ReserveParams, work: Work) -> pl.DataFrame:
    triangle = work.triangle
    return pl.DataFrame(
        {
            "basis": work.settled.basis,
            "grain": PERIODS[triangle.periods_a_year],
            "periods": triangle.periods,
            "has_counts": triangle.finalised is not None,
            "blank_cells": np.count_nonzero(np.isnan(triangle.cumulative) & ~triangle.future),
            "empty_origins": wording.listing(work.empty_origins),
            "tail": float(work.choices.tail),
            "tail_is_fitted": params.tail == "exponential",
            "indicated_tail": float(work.indication.tail),
            "indicated_cost": float(work.indication.cost),
            "tail_weight": float(work.indication.weight),
            "readings": " ".join(work.settled.readings),
        }
    )
