"""A fictional book of annuities, with any of the faults that the audit looks for planted in it."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from typing import Literal

import numpy as np
import polars as pl

from engine.arrays import Floats, Ints
from engine.mortality.dates import YEAR, day_number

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


@dataclass(frozen=True)
class Events:
    """Seasons, a bell-shaped shock, and lognormal delays in reporting. Times are in days."""

    amplitude: float = 0.15
    peak_day: float = 25
    shock_date: date = date(2024, 10, 28)
    # Mortality at the height of the shock, as a multiple of the usual: 1 for no shock.
    shock_multiple: float = 2.8
    shock_spread: float = 18
    median_delay: float = 55
    delay_spread: float = 0.8

    def multiplier(self, days: Ints) -> Floats:
        season = np.cos(2 * np.pi * (days - day_number(date(2000, 1, 1)) + 0.5 - self.peak_day) / YEAR)
        shock = np.exp(-0.5 * ((days - day_number(self.shock_date)) / self.shock_spread) ** 2)
        return np.asarray(np.exp(self.amplitude * season) * (1 + (self.shock_multiple - 1) * shock))

    def deaths(self, start: Ints, years_left: Floats) -> Ints:
        """The day on which each life has run up the hazard that it would have in `years_left` uneventful years."""
        days = np.arange(start.min(), start.max() + 100 * 365)
        ageing = np.exp(SLOPE * (days - days[0]) / YEAR)
        run_up, entry = np.cumsum(ageing * self.multiplier(days)) * SLOPE / YEAR, start - days[0]
        return np.asarray(
            days[0] + np.searchsorted(run_up, run_up[entry] + ageing[entry] * np.expm1(SLOPE * years_left))
        )


def eventful_extract(lives: int = 40_000, *, taken_on: date, seed: int = 1) -> pl.DataFrame:
    """A book with a shock in autumn 2024: half reported on 31 December 2024, and plain to see a year later."""
    return annuity_extract(lives, seed=seed, events=Events(), taken_on=taken_on)


def annuity_extract(
    lives: int = 5000,
    *,
    seed: int = 1,
    extract_date: date = date(2025, 12, 31),
    faults: Collection[Fault] = (),
    events: Events | None = None,
    taken_on: date | None = None,
) -> pl.DataFrame:
    """Annuities bought at ages 55 to 68 over 35 years, in the dated layout. `missing_deaths` leaves fewer rows.

    `taken_on` gives the same portfolio as it was known on another day, when the dead not yet reported seemed alive.
    """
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
    reported = death
    if events:
        death = events.deaths(start, years_left)
        reported = death + (events.median_delay * rng.lognormal(0, events.delay_spread, lives)).astype(int)
    leaving = start + np.ceil(rng.exponential(400 * YEAR, lives)).astype(int)
    if "bulk_transfer" in faults:
        sale = today - int(8.4 * YEAR)
        leaving = np.where((rng.random(lives) < 0.25) & (start < sale), np.minimum(leaving, sale), leaving)
    end, taken = np.minimum(death, leaving), day_number(taken_on or extract_date)
    alive = np.where(death <= leaving, reported, leaving) > taken

    address = pl.Series(rng.integers(0, 99 * 10 * 26 * 26, lives))
    letters = pl.Series(list("ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
    columns = {
        "id": "A" + pl.int_range(1, lives + 1, eager=True).cast(pl.String).str.zfill(7),
        "date_of_birth": pl.Series(start - (start_age * YEAR).astype(int)).cast(pl.Date),
        "sex": np.where(rng.permutation(male) if "scrambled_sex" in faults else male, "M", "F"),
        "commencement_date": pl.Series(start).cast(pl.Date),
        "end_date": pl.Series(end).cast(pl.Date).set(pl.Series(alive), None),
        "status": np.select([alive, death <= leaving], ["alive", "dead"], "transferred"),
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
    if events:
        columns["date_reported"] = pl.Series(reported).cast(pl.Date).set(pl.Series(alive | (death > leaving)), None)
    begun = pl.Series(start <= taken)
    return _spoil(pl.DataFrame(columns).filter(begun), faults, pl.Series(rng.random(lives)).filter(begun), extract_date)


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
