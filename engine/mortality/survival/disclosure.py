"""The curves as a viewer or a pack may have them: nothing that rests on fewer than ten lives, and no exact count."""

import numpy as np
import polars as pl

from engine.arrays import Floats, Ints
from engine.mortality.disclosure import FEWEST_LIVES, disclose_extract, in_tens
from engine.study import Tables

ESTIMATES = ("survival", "std_error", "lower", "upper", "cumulative_hazard")


def disclose(tables: Tables) -> Tables:
    summary, steps = shown_summary(tables), _shown_steps(tables)
    # A test over all groups would speak of any that is withheld.
    tests = tables["tests"] if summary.height == tables["summary"].height else tables["tests"].clear()
    return disclose_extract(tables) | {
        "summary": summary,
        "curve": whole_ages(steps),
        "curve_steps": steps,
        "tests": tests.with_columns(pl.col("chi_square", "p_value").round_sig_figs(2)),
    }


def whole_ages(steps: pl.DataFrame) -> pl.DataFrame:
    return steps.filter(pl.col("age") % 1 == 0).cast({"age": pl.Int64})


def shown_summary(tables: Tables) -> pl.DataFrame:
    """Pensions are withheld altogether: one large pension would show through any rounding."""
    thin_death = _first_thin_death(tables)
    median, exposure = pl.col("median_age"), pl.col("exposure_years")
    broad = (pl.col("lives_at_start") >= FEWEST_LIVES) & pl.lit(thin_death > tables["reach"]["peak_age"])
    shown = tables["summary"].with_columns(
        *(in_tens(pl.col(name)).alias(name) for name in ("lives", "deaths", "lives_at_start")),
        exposure_years=pl.when(exposure >= 100).then(((exposure / 100).round() * 100).round_sig_figs(3)),
        total_pension=pl.lit(None, pl.Float64),
        # The median is one person's exact age at death.
        median_age=pl.when(broad & (median < pl.lit(thin_death))).then(median.round()),
        restricted_life_expectancy=pl.when(broad).then(pl.col("restricted_life_expectancy").round(1)),
    )
    return shown.drop_nulls("lives")


def _first_thin_death(tables: Tables) -> pl.Series:
    return tables["reach"]["first_thin_death_age"].fill_null(np.inf)


def _shown_steps(tables: Tables) -> pl.DataFrame:
    steps, summary = tables["curve_steps"], tables["summary"]
    start_age = summary["start_age"][0]
    month = np.rint((steps["age"].to_numpy() - start_age) * 12).astype(int)
    group = np.cumsum(month == 0) - 1
    at_risk = np.zeros((summary.height, month.max() + 2), int)
    at_risk[group, month] = steps["at_risk"].to_numpy()
    at_risk[:, 0] = summary["lives_at_start"].to_numpy()

    thin_death = _first_thin_death(tables).to_numpy()
    # An early death among a few leaves its mark on every later value.
    spoilt_from = np.where(thin_death <= tables["reach"]["peak_age"].to_numpy(), 0, (thin_death - start_age) * 12)
    shown = (month < stopping_months(at_risk, spoilt_from)[group]) & (at_risk[group, month] >= FEWEST_LIVES)
    counts = in_tens(pl.lit(pl.Series(at_risk[group, month])))
    return steps.with_columns(pl.col(*ESTIMATES).round(3), at_risk=counts).filter(pl.Series(shown))


def stopping_months(at_risk: Ints, spoilt_from: Floats) -> Ints:
    """Where each curve stops, given the numbers at risk by group and month: once they have fallen below ten.

    The curve of all lives, less the curves shown, would give away the deaths among those not shown. So wherever the
    stopped groups hold between one and nine lives in all, the smallest of the others stops too.
    """
    months = np.arange(at_risk.shape[1])
    dwindled = (at_risk < FEWEST_LIVES) & (months >= at_risk.argmax(axis=1)[:, None])
    stops = (dwindled | (months >= spoilt_from[:, None])).argmax(axis=1) * (at_risk.max(axis=1) >= FEWEST_LIVES)
    while True:
        running = at_risk * (months < stops[:, None])
        hidden = (at_risk - running).sum(axis=0)
        exposed = (hidden > 0) & (hidden < FEWEST_LIVES) & running.any(axis=0)
        if not exposed.any():
            return np.asarray(stops)
        month = exposed.argmax()
        stops[np.where(running[:, month] > 0, running[:, month], np.inf).argmin()] = month
