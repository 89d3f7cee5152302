"""The tables that rest on a model: the level, the seasons and the worst four weeks. A failed fit leaves them empty."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl
from scipy.special import xlogy

from engine.arrays import Floats
from engine.memory import Memory
from engine.mortality.arrays import YEAR
from engine.mortality.risk_sets import Z_95
from engine.mortality.timeline import bases, model
from engine.mortality.timeline.days import Daily, around, ratio
from engine.mortality.timeline.model import Fit, Model
from engine.study import Tables

RUN_DAYS = 29
KNOTS_COMPARED = (1, 2, 4, 6, 12)
LEVEL = {"date": pl.Date, "multiplier": float, "lower": float, "upper": float, "interval_deaths": int}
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
    knots: pl.DataFrame
    levels: Memory[Tables] = field(default_factory=Memory)


def seasonal(of: Model) -> Seasonal:
    fit, deaths = of.fit(bases.seasons(of.daily.days)), of.daily.deaths
    rows = {}
    for knots in KNOTS_COMPARED if fit.maximum.converged else ():
        intervals = bases.intervals_asked(len(deaths), knots)
        if intervals not in rows and bases.intervals_possible(deaths, intervals) == intervals:
            held = of.fit_days(bases.spline(len(deaths), intervals), fit.life_terms)
            bic = (len(held.parameters) + len(fit.life_terms)) * np.log(len(of.entry)) - 2 * held.log_likelihood
            rows[intervals] = (knots, intervals, *((held.log_likelihood, bic) if held.converged else (None, None)))
    return Seasonal(of, fit, pl.DataFrame(list(rows.values()), KNOTS, orient="row"))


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
    residuals = np.sign(d - e) * np.sqrt(np.maximum(2 * (xlogy(d, ratio(d, e)) - d + e), 0))
    run = np.nanargmax(residuals)
    since = int(around(later.deaths, RUN_DAYS)[whole][run]) if later else None
    day, usual = int(of.daily.days[whole][run]), float(np.median(e[e > 0]))
    return day, int(d[run]), e[run], d[run] / e[run], residuals[run], e[run] / full[run], since, usual


def level_tables(fitted: Seasonal, knots_per_year: float) -> Tables:
    of, daily = fitted.model, fitted.model.daily
    asked = bases.intervals_asked(len(daily.days), knots_per_year)
    intervals = bases.intervals_possible(daily.deaths, asked)
    basis = bases.spline(len(daily.days), intervals)
    fit = of.fit(basis, fitted.fit.life_terms if fitted.fit.maximum.converged else None)
    table = pl.DataFrame(schema=LEVEL)
    if fit.maximum.converged:
        f, error = model.level(of, fit)
        with np.errstate(over="ignore"):
            limits = [np.exp(f + z * error) for z in (0, -Z_95, Z_95)]
        deaths = np.bincount(basis.terms[0], daily.deaths).astype(int)[basis.terms[0]]
        table = pl.DataFrame([daily.days, *limits, deaths], LEVEL, orient="col").filter(pl.Series(daily.at_risk > 0))
    used = knots_per_year if intervals == asked else intervals * YEAR / len(daily.days)
    spline = {"intervals_asked": asked, "intervals": intervals, "knots_per_year": used}
    return {"level": table, "spline": pl.DataFrame(spline | {"converged": fit.maximum.converged})}
