"""The tables that rest on a model: the level, the seasons and the worst four weeks. A failed fit leaves them empty."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from engine.arrays import Floats
from engine.memory import Memory
from engine.mortality.dates import YEAR
from engine.mortality.deviance import deviance_residuals
from engine.mortality.risk_sets import Z_95
from engine.mortality.timeline import bases, model
from engine.mortality.timeline.bases import Basis
from engine.mortality.timeline.days import Daily, around
from engine.mortality.timeline.model import Fit, Model
from engine.newton import Maximum
from engine.study import Tables

RUN_DAYS = 29
KNOTS_COMPARED = (1, 2, 4, 6, 12)
# Longer splines cost more to compare than the hint is worth.
MOST_INTERVALS_COMPARED = 150
LEVEL = {
    "date": pl.Date,
    "multiplier": float,
    "lower": float,
    "upper": float,
    "interval_deaths": int,
    "reported_share": float,
}
SHOCK = {
    **{"date": pl.Date, "deaths": int, "expected": float, "ratio": float, "deviance_residual": float},
    **{"reported_share": float, "later_deaths": int, "usual_deaths": float},
}
KNOTS = {"knots_per_year": float, "intervals": int, "log_likelihood": float, "bic": float}


@dataclass(frozen=True)
class Seasonal:
    """All that no live control moves, and the last few levels by their knots."""

    model: Model
    fit: Fit
    # Where the level's fit starts, and the fit of a day's term with those held.
    life_terms: Floats
    fit_days: Callable[[Basis], Maximum]
    knots: pl.DataFrame
    levels: Memory[Tables] = field(default_factory=Memory)


def seasonal(of: Model) -> Seasonal:
    basis, deaths = bases.seasons(of.daily.days), of.daily.deaths
    fit = of.fit(basis, of.holding(of.usual_terms)(basis).parameters, of.usual_terms)
    life_terms = fit.life_terms if fit.maximum.converged else of.usual_terms
    fit_days, rows = of.holding(life_terms), {}
    for knots in KNOTS_COMPARED if fit.maximum.converged else ():
        intervals = bases.intervals_asked(len(deaths), knots)
        possible = bases.intervals_possible(deaths, min(intervals, MOST_INTERVALS_COMPARED))
        if intervals == possible and intervals not in rows:
            basis = bases.spline(len(deaths), intervals)
            if _is_steady(held := fit_days(basis), basis, of.daily):
                bic = (len(held.parameters) + len(life_terms)) * np.log(len(of.entry)) - 2 * held.log_likelihood
                rows[intervals] = knots, intervals, held.log_likelihood, bic
    return Seasonal(of, fit, life_terms, fit_days, pl.DataFrame(list(rows.values()), KNOTS, orient="row"))


def _is_steady(held: Maximum, basis: Basis, daily: Daily) -> bool:
    """Around a lone death a spline can plunge almost without end, and take the mean of f, and every multiplier, along.

    Otherwise that mean has a standard error of about one over the root of the deaths.
    """
    mean = basis.totals(daily.open / daily.open.sum())
    return bool(held.converged and mean @ held.covariance @ mean < (0.15 + 3 / np.sqrt(daily.deaths.sum())) ** 2)


def seasonal_tables(fitted: Seasonal, later: Daily | None) -> Tables:
    converged = fitted.fit.maximum.converged
    terms = model.seasonality(fitted.fit) if converged else []
    long_enough = len(fitted.model.daily.days) >= RUN_DAYS
    worst = [_worst_run(fitted.model, fitted.fit.expected, later)] if converged and long_enough else []
    return {
        "seasonality": pl.DataFrame(terms, {"term": str, "value": float, "std_error": float}, orient="row"),
        "shock": pl.DataFrame(worst, SHOCK, orient="row"),
        "knots": fitted.knots,
    }


def _worst_run(of: Model, norm: Floats, later: Daily | None) -> tuple[float | None, ...]:
    whole = slice(RUN_DAYS // 2, -(RUN_DAYS // 2))
    d, e, full = (around(deaths, RUN_DAYS)[whole] for deaths in (of.daily.deaths, norm * of.seen, norm))
    residuals = deviance_residuals(d, e)
    run = np.nanargmax(residuals)
    since = int(around(later.deaths, RUN_DAYS)[whole][run]) if later else None
    day, usual = int(of.daily.days[whole][run]), float(np.median(e[e > 0]))
    return day, int(d[run]), e[run], d[run] / e[run], residuals[run], e[run] / full[run], since, usual


def level_tables(fitted: Seasonal, knots_per_year: float) -> Tables:
    of, daily = fitted.model, fitted.model.daily
    asked = bases.intervals_asked(len(daily.days), knots_per_year)
    intervals = asked
    while True:
        intervals = bases.intervals_possible(daily.deaths, intervals)
        basis = bases.spline(len(daily.days), intervals)
        held = fitted.fit_days(basis)
        if (steady := _is_steady(held, basis, daily)) or intervals == 1:
            break
        intervals = intervals * 3 // 4
    fit = of.fit(basis, held.parameters, fitted.life_terms)
    table, converged = pl.DataFrame(schema=LEVEL), steady and fit.maximum.converged
    if converged:
        f, error = model.level(of, fit)
        with np.errstate(over="ignore"):
            limits = [np.exp(f + z * error) for z in (0, -Z_95, Z_95)]
        deaths = np.bincount(basis.terms[0], daily.deaths).astype(int)[basis.terms[0]]
        columns = [daily.days, *limits, deaths, of.seen]
        table = pl.DataFrame(columns, LEVEL, orient="col").filter(pl.Series(daily.at_risk > 0))
    used = knots_per_year if intervals == asked else intervals * YEAR / len(daily.days)
    spline = {"intervals_asked": asked, "intervals": intervals, "knots_per_year": used}
    return {"level": table, "spline": pl.DataFrame(spline | {"converged": converged})}
