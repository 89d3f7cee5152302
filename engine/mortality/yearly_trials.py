"""The binomial model's data: one trial for each life and whole calendar year.

Trials are never listed. Counted in quarter days, year ends are a steady 1,461 apart, so a life's survived trials are
a run of evenly spaced ages, known by its two ends.
"""

import math
from dataclasses import dataclass

import numpy as np

from engine.arrays import Ints
from engine.mortality.accounting import Calendar
from engine.mortality.dates import YEAR, new_years_days

QUARTER_DAYS = 1461


@dataclass(frozen=True)
class Run:
    """Each of `rows` survives a trial at ages `start`, a year later and so on, short of `stop`: in quarter days."""

    rows: Ints | slice
    start: Ints
    stop: Ints


@dataclass(frozen=True)
class Trials:
    survived: list[Run]
    # The rows that die in a trial, and their ages in days when it starts.
    dead: Ints
    dead_ages: Ints
    # The time lived inside trials.
    exposure_years: float


def yearly_trials(calendar: Calendar, dead: Ints, start_age: float) -> Trials:
    """A life has a trial if in view and old enough as the year starts, unless it leaves alive before the year ends."""
    # From a year before the window to a year after it, so that every day has a year end on each side.
    year_ends = (new_years_days(calendar.first_day - 366, calendar.last_day + 367) - 1).astype(np.int32)
    years = year_ends.astype("datetime64[D]").astype("datetime64[Y]").astype(np.int32) + 1970
    quarters, origin = 4 * year_ends + years % 4, year_ends[0]
    days = np.arange(origin, year_ends[-1] + 1)
    following, preceding = quarters[year_ends.searchsorted(days)], quarters[year_ends.searchsorted(days, "right") - 1]

    ready = np.maximum(calendar.entry, calendar.birth + math.ceil(start_age * YEAR))
    first = following.take(ready - origin, mode="clip")
    last = preceding.take(calendar.exit - origin)
    # A death on 31 December belongs to the year that it ends.
    died_on = calendar.exit.take(dead)
    last[dead] = last_of_dead = preceding.take(died_on - 1 - origin)
    counted = (first.take(dead) <= last_of_dead) & (following.take(died_on - origin) // 4 <= calendar.last_day)
    dead, began = dead[counted], last_of_dead[counted] // 4
    first = np.minimum(first, last)
    lived = (last // 4 - first // 4).sum() + (died_on[counted] - began).sum()

    birth = 4 * calendar.birth
    survived = [Run(slice(None), first - birth, last - birth)]
    # 1900 was not a leap year: a run that spans it slips back a day.
    for slip in quarters[1:][np.diff(quarters) != QUARTER_DAYS]:
        rows = np.flatnonzero((first < slip) & (slip <= last))
        survived.append(Run(rows, slip - birth[rows], slip + 4 - birth[rows]))
    return Trials(survived, dead, began - calendar.birth.take(dead), float(lived / YEAR))
