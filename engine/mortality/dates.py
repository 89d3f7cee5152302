"""Dates as whole day numbers counted from 1970-01-01, and ages in days or years."""

from datetime import date, timedelta
from typing import Any

import numpy as np

from engine.arrays import Floats, Ints

YEAR = 365.25
# A blank date. It is later than any real one, so a pension with no end date never ends.
NEVER = 2**30
_EPOCH = date(1970, 1, 1)


def day_number(day: date) -> int:
    return (day - _EPOCH).days


def as_date(day: int | np.integer[Any]) -> date:
    return _EPOCH + timedelta(days=int(day))


def month_ends(first: int, last: int) -> Ints:
    """The last day of every month from that of `first` to that of `last`."""
    start, stop = np.array([first, last], "datetime64[D]").astype("datetime64[M]")
    return (np.arange(start, stop + 1) + 1).astype("datetime64[D]").astype(np.int64) - 1


def new_years_days(first: int, last: int) -> Ints:
    """Every 1 January from `first` to `last`."""
    start, stop = np.array([first - 1, last], "datetime64[D]").astype("datetime64[Y]")
    return np.arange(start + 1, stop + 1).astype("datetime64[D]").astype(np.int64)


def in_years(ages: Ints | Floats) -> Floats:
    """Whole numbers are ages in days, as dates give them."""
    return np.asarray(ages / YEAR if ages.dtype.kind == "i" else ages, float)
