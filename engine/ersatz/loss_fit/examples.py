"""Fictional histories to try the study on."""

from datetime import date

import numpy as np
import polars as pl

LAST_YEAR = 2025


def annual_losses(years: int = 25, *, seed: int = 1, mean: float = 40, sd_of_logs: float = 0.7) -> pl.DataFrame:
    """Lognormal yearly losses, such as an operational risk's in millions."""
    losses = np.random.default_rng(seed).lognormal(np.log(mean) - sd_of_logs**2 / 2, sd_of_logs, years)
    return pl.DataFrame({"year": np.arange(LAST_YEAR + 1 - years, LAST_YEAR + 1), "loss": losses.round(2)})


def large_claims(count: int = 1500, *, seed: int = 1, tail_index: float = 2.5) -> pl.DataFrame:
    """Pareto claims above 1, in the order that they were reported."""
    return pl.DataFrame({"claim amount": (1 + np.random.default_rng(seed).pareto(tail_index, count)).round(4)})


def share_index(months: int = 360, *, seed: int = 1, storm: float = 1.0) -> pl.DataFrame:
    """Month-end levels with fat-tailed moves. `storm` multiplies the moves of the last fifth of the history."""
    moves = 0.03 * np.random.default_rng(seed).standard_t(4, months)
    moves[months - months // 5 :] *= storm
    first = date(LAST_YEAR - 1 - months // 12, 12, 1)
    dates = pl.date_range(first, date(LAST_YEAR, 12, 1), "1mo", eager=True).tail(months + 1).dt.month_end()
    return pl.DataFrame({"date": dates, "index level": (1000 * np.exp(np.r_[0, np.cumsum(0.005 + moves)])).round(2)})
