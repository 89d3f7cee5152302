"""Lives and deaths on each day of a window, and the death rate that they give with no model."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.mortality.accounting import Ledger
from engine.mortality.dates import YEAR


@dataclass(frozen=True)
class Daily:
    """An element for each day of the window, whether or not anybody is at risk on it."""

    days: Ints
    at_risk: Ints
    deaths: Ints

    @property
    def open(self) -> Floats:
        """1 on a day with lives at risk, else 0."""
        return (self.at_risk > 0).astype(float)

    @property
    def rates(self) -> Floats:
        return self.deaths / np.maximum(self.at_risk, 1)


def daily(ledger: Ledger) -> Daily:
    calendar = ledger.calendar
    assert calendar
    days, deaths = np.arange(calendar.first_day, calendar.last_day + 1), calendar.exit[ledger.spells.dead]
    return Daily(days, calendar.in_view()[1:], calendar.by_day(deaths)[1:])


def around(values: Ints | Floats, width: int) -> Floats:
    """The sum over the `width` days centred on each day, cut at the window's ends."""
    reach = width // 2
    return np.convolve(values, np.ones(width))[reach : reach + len(values)]


def hazard(rates: Floats, seen: Floats, width: int) -> Floats:
    """365.25 sum(d/l) / sum(seen) around each day, where `seen` is the share of the day's deaths that is in view.

    With `seen` 1, or 0 where nobody is at risk, it is a central difference of Nelson-Aalen in time (Richards 2022).
    """
    return ratio(YEAR * around(rates, width), around(seen, width))


def ratio(above: Ints | Floats, below: Ints | Floats) -> Floats:
    """NaN where there is nothing to divide by."""
    return np.asarray(above / np.where(below > 0, below, np.nan))
