"""The timeline of a million lives already read: 33 years with seasons, a shock and late reports.

The peer is the usual script: lives grouped by month, sex and year of birth, and Poisson fits in statsmodels. It
groups where we do not, and makes no audit, no comparison of knots and no charts.
"""

from datetime import date, timedelta
from itertools import count

import numpy as np
import pandas as pd
import statsmodels.api as sm
from lifelines import KaplanMeierFitter
from scipy.interpolate import BSpline

import engine
from engine.mortality.examples import eventful_extract
from tests.benchmarks.timing import Comparison, best_time

STUDY, LIVES = "mortality-timeline", 1_000_000
FIRST = date(1992, 1, 1)
DATES = {"extract_date": date(2024, 12, 31), "later_extract_date": date(2025, 12, 31)}


def peer_delay(dead, today):
    """The share reported within each number of days, by Kaplan-Meier in reversed time."""
    delay, waited = (dead["date_reported"] - dead["end_date"]).dt.days, (today - dead["end_date"]).dt.days
    usable = delay <= 730
    fit = KaplanMeierFitter().fit(731 - delay[usable], entry=730.5 - waited[usable].clip(upper=730))
    return np.append(fit.survival_function_at_times(730 - np.arange(730)), 1)


def peer_timeline(lives, first, today):
    """The daily death rate, and the fits of the seasons and of the level."""
    days = pd.date_range(first, today)
    lives = lives.assign(
        born=lives["date_of_birth"].dt.year,
        entry=lives["commencement_date"].clip(lower=days[0] - pd.Timedelta(days=1)) + pd.Timedelta(days=1),
        exit=lives["end_date"].fillna(days[-1]),
    ).query("exit >= entry")
    dead = lives[lives["status"] == "dead"]
    entries, exits, deaths = (
        rows.groupby([day, "sex", "born"]).size().unstack(["sex", "born"], fill_value=0).reindex(days, fill_value=0)
        for rows, day in ((lives, "entry"), (lives, "exit"), (dead, "exit"))
    )
    at_risk = entries.cumsum() - exits.cumsum().shift(fill_value=0)
    hazard = 365.25 * (deaths.sum(axis=1) / at_risk.sum(axis=1)).rolling(61, center=True, min_periods=1).mean()
    seen = peer_delay(dead, days[-1])[np.minimum(np.arange(len(days))[::-1], 730)]

    monthly = {"years": at_risk.mul(seen, axis=0) / 365.25, "deaths": deaths}
    cells = pd.DataFrame({name: table.resample("MS").sum().stack(["sex", "born"]) for name, table in monthly.items()})
    cells = cells.fillna(0).query("years > 0").rename_axis(["month", "sex", "born"]).reset_index()
    year = (cells["month"].dt.year + (cells["month"].dt.month - 0.5) / 12).to_numpy()
    life_terms = [year - cells["born"] - 75.5, cells["sex"] == "M"]
    seasons = [np.ones(len(year)), year - year.mean(), np.cos(2 * np.pi * year), np.sin(2 * np.pi * year)]
    knots = np.pad(np.arange(first.year, today.year + 1.1, 0.25), 3, "edge")
    splines, fits = BSpline.design_matrix(year, knots, 3).toarray().T, []
    # Newton's method from a good start is statsmodels' quickest way.
    for terms, start in ((seasons, [-4, 0, 0, 0]), (splines, [-4] * len(splines))):
        model = sm.Poisson(cells["deaths"], np.column_stack([*life_terms, *terms]), exposure=cells["years"])
        fits.append(model.fit([0.1, 0.4, *start], disp=False))
    return hazard, *fits


def comparisons():
    files = {"extract": DATES["extract_date"], "later": DATES["later_extract_date"]}
    frames = {role: eventful_extract(LIVES, taken_on=day, seed=7) for role, day in files.items()}
    data = engine.read(STUDY, frames)
    # Each run has a start of its own, so that nothing is answered from memory.
    starts = (FIRST + timedelta(days) for days in count())
    widths, knots = count(31, 2), count(5)

    def seconds(given, **params):
        return best_time(
            lambda: engine.run(STUDY, given, **DATES, **{key: next(new) for key, new in params.items()}), 3
        )

    lives, fits = pd.DataFrame({column.name: column.to_numpy() for column in frames["extract"]}), []
    peer_seconds = best_time(lambda: fits.extend(peer_timeline(lives, FIRST, DATES["extract_date"])), 2)
    ours = engine.run(STUDY, data["extract"], **DATES, study_start=next(starts)).tables["seasonality"]["value"][0]
    note = f"The seasons' amplitude is {ours:.3f} against {np.hypot(*fits[1].params.iloc[-2:]):.3f}."
    whole = seconds(data["extract"], study_start=starts)
    yield Comparison("timeline: 1M lives already read", whole, 2)
    yield Comparison(
        "timeline: the same", whole, 2, "pandas, lifelines and statsmodels, on monthly groups", peer_seconds, note
    )
    yield Comparison("timeline: with a later extract", seconds(data, study_start=starts), 2)
    yield Comparison("timeline: a new bandwidth", seconds(data, bandwidth_days=widths), 0.2)
    yield Comparison("timeline: new knots", seconds(data, knots_per_year=knots), 1)
