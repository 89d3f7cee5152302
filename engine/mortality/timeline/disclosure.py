"""The timeline as a viewer or a pack may have it: nothing daily, no exact count, and nothing from under ten deaths.

Smoothing alone hides nothing: a running mean steps on the day that a death enters it, and a viewer can move its width
and subtract. So the curves are drawn from deaths pooled in periods that no control moves.
"""

import numpy as np
import polars as pl
import polars.selectors as cs

from engine.arrays import Floats
from engine.mortality.disclosure import FEWEST_LIVES, disclose_extract, in_tens
from engine.mortality.timeline.days import Daily
from engine.mortality.timeline.fits import RUN_DAYS
from engine.mortality.timeline.rules import LEAST_REPORTED
from engine.study import Tables

WEEK = 7


def pooled_rates(counts: Daily, seen: Floats) -> tuple[Floats, Floats]:
    """d/l on each day, pooled over runs of whole weeks that hold ten deaths, and 1 on the days that may be shown.

    Weeks are counted back from the last day. Within a run the rate is shared out by `seen`, the share reported.
    """
    shown = counts.at_risk >= FEWEST_LIVES
    week = np.arange(len(seen))[::-1] // WEEK
    runs, run, held = [], 0, 0
    for deaths in np.bincount(week, counts.deaths * shown):
        runs.append(run)
        run, held = (run + 1, 0) if held + deaths >= FEWEST_LIVES else (run, held + deaths)
    if not run:
        return np.zeros(len(seen)), np.zeros(len(seen))
    # The earliest weeks, if they are short of deaths, join the run after them.
    pool, share = np.minimum(runs, run - 1)[week], seen * shown
    rate = np.bincount(pool, counts.rates * shown) / np.maximum(np.bincount(pool, share), 1e-12)
    return rate[pool] * share, shown.astype(float)


def weekly(daily: pl.DataFrame) -> pl.DataFrame:
    return daily.reverse().gather_every(WEEK).reverse()


def disclose(tables: Tables) -> Tables:
    enough = tables["hazard"]["deaths"].sum() >= FEWEST_LIVES
    deaths, share = pl.col("deaths"), pl.col("reported_share").round(2)
    shown = {
        "hazard_curve": tables["hazard_curve"].with_columns(cs.float().round_sig_figs(3)),
        "level": _level(tables["level"]),
        "seasonality": tables["seasonality"].filter(enough).with_columns(cs.float().round_sig_figs(2)),
        "shock": _shock(tables["shock"]),
        "nowcast": _nowcast(tables["nowcast"]),
        "spline": tables["spline"],
        "knots": tables["knots"].filter(enough).with_columns(pl.col("log_likelihood", "bic").round()),
    }
    if "delay" in tables:
        shown["delay_source"] = tables["delay_source"].with_columns(deaths=in_tens(deaths))
        broad = tables["delay_source"]["deaths"][0] >= FEWEST_LIVES
        shown["delay"] = tables["delay"].gather_every(WEEK).filter(broad).with_columns(share)
    if "delay_bands" in tables:
        shown["delay_bands"] = tables["delay_bands"].with_columns(
            earlier_deaths=in_tens(pl.col("earlier_deaths")),
            deaths=in_tens(deaths),
            reported_share=pl.when(pl.col("earlier_deaths") >= FEWEST_LIVES).then(share),
        )
    return shown | disclose_extract(tables)


def _level(level: pl.DataFrame) -> pl.DataFrame:
    firm = (pl.col("interval_deaths") >= FEWEST_LIVES) & (pl.col("reported_share") >= LEAST_REPORTED)
    return weekly(level).select("date", pl.when(firm).then(pl.col("multiplier", "lower", "upper").round(2)).name.keep())


def _shock(shock: pl.DataFrame) -> pl.DataFrame:
    """The worst run tends to begin and end on a death, so it is dated to the day only where most days have one."""
    day, deaths = pl.col("date"), pl.col("deaths")
    return shock.filter(deaths >= FEWEST_LIVES).with_columns(
        pl.col("ratio", "deviance_residual").round(1),
        pl.col("expected", "reported_share", "usual_deaths").round_sig_figs(2),
        date=pl.when(deaths >= RUN_DAYS).then(day).otherwise(day.dt.replace(day=15)),
        deaths=in_tens(deaths),
        later_deaths=in_tens(pl.col("later_deaths")),
    )


def _nowcast(months: pl.DataFrame) -> pl.DataFrame:
    broad = pl.col("reported") >= FEWEST_LIVES
    return months.with_columns(
        pl.col("reported_share").round(2),
        reported=in_tens(pl.col("reported")),
        nowcast_deaths=pl.when(broad).then(in_tens(pl.col("nowcast_deaths").round().cast(int))),
        std_error=pl.when(broad).then(pl.col("std_error").round()),
        later_deaths=in_tens(pl.col("later_deaths")),
    )
