"""Fictional files for the capital studies, to download, demonstrate and test with."""

from datetime import date

import numpy as np
import polars as pl
from scipy import special

from engine.arrays import Floats

# The settings that each file needs.
HISTORY_PARAMS = {
    "flip": ["equity", "property", "bond_yield"],
    "transform": {"equity": "log_return", "credit_spread": "diff", "property": "log_return", "bond_yield": "diff"},
}
SCENARIO_PARAMS = {"convention": "loss", "factors": ["equity", "credit_spread", "interest_rate", "lapse"]}


def market_history(
    months: int = 300, *, rho: float = 0.5, df: float | None = None, seed: int = 1, end: date = date(2026, 12, 1)
) -> pl.DataFrame:
    """Monthly levels of an equity index, a credit spread, a property index and a bond yield.

    Their changes follow a Gaussian copula, or with `df` a t copula. `rho` joins falling shares to widening spreads.
    """
    rng = np.random.default_rng(seed)
    # Each factor loads on one common shock, which makes any `rho` consistent with the other correlations.
    loadings = np.array([np.sqrt(abs(rho)), np.copysign(np.sqrt(abs(rho)), rho), 0.5, 0.2])[:, None]
    bad = loadings * rng.standard_normal(months) + np.sqrt(1 - loadings**2) * rng.standard_normal((4, months))
    if df is not None:
        bad = special.ndtri(special.stdtr(df, bad / np.sqrt(rng.chisquare(df, months) / df)))
    equity, spread, building, rate = bad
    last = pl.lit(end)
    return pl.select(
        date=pl.date_range(last.dt.offset_by(f"-{months}mo"), last, "1mo"),
        equity=pl.Series(1000 * np.exp(_walk(0.004 - 0.042 * equity))).round(2),
        credit_spread=pl.Series(1.6 * np.exp(_walk(0.05 * spread, pull=0.01))).round(3),
        property=pl.Series(100 * np.exp(_walk(0.003 - 0.018 * building))).round(2),
        bond_yield=pl.Series(4 + _walk(-0.16 * rate, pull=0.01)).round(3),
    )


def _walk(steps: Floats, pull: float = 0) -> Floats:
    """A running total from 0, drawn back towards 0 by `pull` each step."""
    levels = np.zeros(len(steps) + 1)
    for month, step in enumerate(steps):
        levels[month + 1] = (1 - pull) * levels[month] + step
    return levels


def out_of_sample(
    size: int = 300, *, understates_tail: bool = False, scr: float = 1000, seed: int = 1, heavy_se: float = 0
) -> pl.DataFrame:
    """Losses in both models, with four risk factors. A third of the scenarios are chosen to lie near the SCR.

    In severe scenarios interest rates and lapses move together, up or down, which adds to the loss. With
    `understates_tail` the proxy lacks that term. `heavy_se` is the full model's own noise, as a share of the SCR.
    """
    rng = np.random.default_rng(seed)
    severity = np.where(rng.random(size) < 1 / 3, rng.normal(2.576, 0.33, size), rng.normal(0, 0.9, size))
    offsetting, together = 0.6 * rng.standard_normal(size), rng.choice([-1, 1], size) * np.clip(severity - 0.6, 0, 1.6)
    rate, lapse = together + 0.25 * rng.standard_normal((2, size))
    linear, cross = severity / 2.576, 0.024 * rate * lapse
    table = pl.DataFrame(
        {
            "scenario": "S" + pl.int_range(1, size + 1, eager=True).cast(pl.String).str.zfill(4),
            "heavy": scr * (linear + cross + heavy_se * rng.standard_normal(size)),
            "proxy": scr * (linear + (0 if understates_tail else cross) + 0.01 * rng.standard_normal(size)),
            "equity": -0.13 * (severity + offsetting),
            "credit_spread": 60 * (severity - offsetting),
            "interest_rate": 70 * rate,
            "lapse": 0.15 * lapse,
        }
    )
    table = table.with_columns(heavy_se=pl.lit(scr * heavy_se)) if heavy_se else table
    return table.with_columns(pl.col(pl.Float64).round_sig_figs(6))
