"""Generated portfolios for the timeline's tests."""

from datetime import date
from functools import cache

import polars as pl

import engine
from engine.mortality.examples import Events, annuity_extract

THEN, TODAY = date(2024, 12, 31), date(2025, 12, 31)
EVENTFUL, CALM = Events(), Events(shock_multiple=1, amplitude=0.25, peak_day=60)


@cache
def book(taken_on, lives=40_000, seed=1, events=EVENTFUL):
    return annuity_extract(lives, seed=seed, events=events, taken_on=taken_on)


def run(data, **params):
    return engine.run("mortality-timeline", data, **{"extract_date": TODAY, "study_start": "2021-01-01"} | params)


def story(**params):
    return run({"extract": book(THEN), "later": book(TODAY)}, extract_date=THEN, later_extract_date=TODAY, **params)


def row(result, table, **where):
    return result.tables[table].row(
        by_predicate=pl.all_horizontal(pl.col(k) == v for k, v in where.items()), named=True
    )
