"""The death rate day by day, the reporting delay and the nowcast, beside the fitted models."""

import numpy as np
import polars as pl

from engine.arrays import Floats, Ints
from engine.mortality.timeline import delay, disclosure, fits
from engine.mortality.timeline.days import Daily, around, daily, hazard, ratio
from engine.mortality.timeline.extracts import Work
from engine.mortality.timeline.model import Model
from engine.mortality.timeline.params import TimelineParams
from engine.simulation import Job
from engine.study import Tables


def compute(params: TimelineParams, work: Work, _job: Job) -> Tables:
    fitted, levels = _fitted(params, work)
    counts = fitted.model.daily
    seen = _seen(work, counts)
    norm = fitted.fit.expected if fitted.fit.maximum.converged else np.full(len(seen), np.nan)
    return (
        work.experience.beyond(0, params).tables
        | fits.seasonal_tables(fitted, work.later)
        | levels
        | _delays(work)
        | {
            "hazard": _hazard(work, counts, seen, params.bandwidth_days),
            "hazard_curve": _hazard_curve(work, counts, seen, norm, params.bandwidth_days),
            "nowcast": _nowcast(work, counts, seen),
        }
    )


def _seen(work: Work, counts: Daily) -> Floats:
    """F(E - t), or 1 where F is not known."""
    return work.delay.after(work.extract_day - counts.days) if work.delay else np.ones(len(counts.days))


def _fitted(params: TimelineParams, work: Work) -> tuple[fits.Seasonal, Tables]:
    """Remembered, so that moving one control refits no more than it must."""
    ledger, memory = work.experience.ledger, work.experience.fits

    def seasonal() -> fits.Seasonal:
        assert ledger.calendar
        counts = daily(ledger)
        return fits.seasonal(Model.of(work.design, ledger.calendar, counts, _seen(work, counts)))

    key = (tuple(params.factors), tuple(params.pension_bands), work.delay and work.delay.shares.tobytes())
    fitted, knots = memory.recall(key, seasonal), params.knots_per_year
    return fitted, fitted.levels.recall(knots, lambda: fits.level_tables(fitted, knots))


def _dates(days: Ints) -> pl.Series:
    return pl.Series(days).cast(pl.Date)


def _hazard(work: Work, counts: Daily, seen: Floats, width: int) -> pl.DataFrame:
    later, unknown = work.later, np.full(len(seen), np.nan)
    columns = {
        "date": _dates(counts.days),
        "at_risk": counts.at_risk,
        "deaths": counts.deaths,
        "hazard": hazard(counts.rates, counts.open, width),
        "nowcast_hazard": hazard(counts.rates, seen * counts.open, width) if work.delay else unknown,
        "later_hazard": hazard(later.rates, later.open, width) if later else unknown,
    }
    return pl.DataFrame(columns).filter(pl.col("at_risk") > 0)


def _hazard_curve(work: Work, counts: Daily, seen: Floats, norm: Floats, width: int) -> pl.DataFrame:
    """`hazard` once a week, from deaths that have been pooled so that no choice of `width` can single one out."""
    rates, shown = disclosure.pooled_rates(counts, seen)
    unknown = np.full(len(seen), np.nan)
    columns = {
        "date": _dates(counts.days),
        "hazard": hazard(rates, shown, width),
        "nowcast_hazard": hazard(rates, seen * shown, width) if work.delay else unknown,
        "later_hazard": hazard(*disclosure.pooled_rates(work.later, np.ones(len(seen))), width)
        if work.later
        else unknown,
        "seasonal_norm": hazard(shown * norm / np.maximum(counts.at_risk, 1), shown, width),
        "reported_share": ratio(around(seen * shown, width), around(shown, width)) if work.delay else unknown,
    }
    return disclosure.weekly(pl.DataFrame(columns).filter(pl.Series(shown > 0)))


def _delays(work: Work) -> Tables:
    tables = {}
    if work.delay:
        tables["delay"] = pl.DataFrame({"days": delay.DELAYS, "reported_share": work.delay.shares})
        tables["delay_source"] = pl.DataFrame({"source": work.delay_source, "deaths": work.delay.deaths})
    if work.bands:
        earlier, now = work.bands
        bands = {"from_day": delay.BAND * np.arange(len(now)), "earlier_deaths": earlier, "deaths": now}
        tables["delay_bands"] = pl.DataFrame(bands | {"reported_share": ratio(earlier, now)})
    return tables


def _nowcast(work: Work, counts: Daily, seen: Floats) -> pl.DataFrame:
    reported, p = pl.col("reported"), pl.col("reported_share")
    days = {
        "month": _dates(counts.days).dt.strftime("%Y-%m"),
        "reported": counts.deaths,
        "reported_share": seen if work.delay else np.nan,
        "later_deaths": work.later.deaths if work.later else None,
    }
    later_deaths = pl.col("later_deaths").sum() if work.later else pl.col("later_deaths").first().cast(int)
    months = pl.DataFrame(days).group_by("month", maintain_order=True).agg(reported.sum(), p.mean(), later_deaths)
    return months.select(
        "month",
        reported,
        p,
        nowcast_deaths=reported / p,
        std_error=(reported * (1 - p)).sqrt() / p,
        later_deaths="later_deaths",
    )
