"""A fictional book of annuities, with any of the faults that the audit looks for planted in it."""

from collections.abc import Collection
from datetime import date
from typing import Literal

import numpy as np
import polars as pl

from engine.mortality.arrays import YEAR, day_number

Fault = Literal[
    "scrambled_sex",
    "head_office_postcode",
    "zeroed_pensions",
    "default_birth_dates",
    "bulk_transfer",
    "missing_deaths",
    "duplicates",
    "bad_dates",
]
# Gompertz: ln mu = INTERCEPT + SLOPE age + MALE, less a little for a larger pension.
INTERCEPT, SLOPE, MALE, PER_LOG_PENSION = -12.0, 0.108, 0.45, -0.12
YEARS_OPEN = 35
REGIONS = ("East", "North", "South", "West")


def annuity_extract(
    lives: int = 5000, *, seed: int = 1, extract_date: date = date(2025, 12, 31), faults: Collection[Fault] = ()
) -> pl.DataFrame:
    """Annuities bought at ages 55 to 68 over 35 years, in the dated layout. `missing_deaths` leaves fewer rows."""
    rng = np.random.default_rng(seed)
    today = day_number(extract_date)
    male = rng.random(lives) < 0.52
    log_pension = rng.normal(0, 0.9, lives)
    start = today - rng.integers(1, int(YEARS_OPEN * YEAR), lives)
    start_age = rng.triangular(55, 62, 68, lives)
    level = INTERCEPT + MALE * male + PER_LOG_PENSION * log_pension
    # The time at which the integrated hazard reaches a unit exponential.
    years_left = np.log1p(SLOPE * rng.exponential(size=lives) / np.exp(level + SLOPE * start_age)) / SLOPE
    death = start + np.ceil(years_left * YEAR).astype(int)
    leaving = start + np.ceil(rng.exponential(400 * YEAR, lives)).astype(int)
    if "bulk_transfer" in faults:
        sale = today - int(8.4 * YEAR)
        leaving = np.where((rng.random(lives) < 0.25) & (start < sale), np.minimum(leaving, sale), leaving)
    end = np.minimum(death, leaving)

    address = pl.Series(rng.integers(0, 99 * 10 * 26 * 26, lives))
    letters = pl.Series(list("ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
    columns = {
        "id": "A" + pl.int_range(1, lives + 1, eager=True).cast(pl.String).str.zfill(7),
        "date_of_birth": pl.Series(start - (start_age * YEAR).astype(int)).cast(pl.Date),
        "sex": np.where(rng.permutation(male) if "scrambled_sex" in faults else male, "M", "F"),
        "commencement_date": pl.Series(start).cast(pl.Date),
        "end_date": pl.Series(end).cast(pl.Date).set(pl.Series(end > today), None),
        "status": np.select([end > today, death <= leaving], ["alive", "dead"], "transferred"),
        "pension": np.round(5500 * np.exp(log_pension), 2),
        # No real postcode begins with ZZ.
        "postcode": pl.select(
            pl.format(
                "ZZ{} {}{}{}",
                address // 6760 + 1,
                address // 676 % 10,
                letters.gather(address // 26 % 26),
                letters.gather(address % 26),
            )
        ).to_series(),
        "region": pl.Series(REGIONS).gather(rng.integers(0, len(REGIONS), lives)),
    }
    return _spoil(pl.DataFrame(columns), faults, pl.Series(rng.random(lives)), extract_date)


def _spoil(extract: pl.DataFrame, faults: Collection[Fault], luck: pl.Series, extract_date: date) -> pl.DataFrame:
    dead = pl.col("status") == "dead"
    overwritten: dict[Fault, tuple[str, pl.Expr | pl.Series, pl.Expr]] = {
        "head_office_postcode": ("postcode", dead & (luck < 0.7), pl.lit("ZZ0 1HQ")),
        "zeroed_pensions": ("pension", dead & (luck > 0.4), pl.lit(0.0)),
        "default_birth_dates": ("date_of_birth", luck < 0.02, pl.date(extract_date.year - 90, 1, 1)),
        "bad_dates": ("commencement_date", luck > 0.995, pl.col("date_of_birth").dt.offset_by("-1y")),
    }
    for fault, (column, rows, value) in overwritten.items():
        if fault in faults:
            extract = extract.with_columns(pl.when(rows).then(value).otherwise(column).alias(column))
    if "missing_deaths" in faults:
        extract = extract.filter(~(dead & (pl.col("end_date") < date(extract_date.year - 10, 1, 1))))
    return pl.concat([extract, extract.gather_every(30)]) if "duplicates" in faults else extract
