"""When each row of a history happened, and how far apart the rows are."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from engine.arrays import Floats, Ints
from engine.reading.date_spellings import calendar, month_numbers

if TYPE_CHECKING:
    from engine.reading.table import Table

# The headers that name a time column, in the order in which they are trusted.
TIME_NAMES = ("date", "year", "quarter", "month", "day", "period", "time")
DAYS = {"year": 365.25, "quarter": 365.25 / 4, "month": 365.25 / 12, "day": 1.0}
# How many days a step may be out: months differ in length, and a period may end on a business day.
_SLACK = {"year": 20, "quarter": 10, "month": 6}
_LONGEST_HOLIDAY = 11
_DIGITS_OF_A_DATE = r"^(19|20)[0-9]{2}(0[1-9]|1[0-2])([0-3][0-9])?$"
_LIKE_A_DATE = r"[0-9][-/.]\w+[-/.][0-9]|^[0-9]{4}[-/Qq][0-9]"
_SERIAL_DAYS = (10_000, 80_000)


@dataclass(frozen=True)
class Timeline:
    """`ticks` count in `unit` ("date" is days from 1970; None is no known unit), and are NaN where unreadable."""

    headers: tuple[str, ...]
    ticks: Floats
    unit: str | None

    def __getitem__(self, rows: Ints | slice) -> "Timeline":
        return replace(self, ticks=self.ticks[rows])

    @property
    def steps(self) -> Floats:
        """Days from each row to the next."""
        return np.diff(self.ticks) * DAYS.get(self.unit or "", 1.0)

    def period(self) -> str:
        """How far apart the rows are, if they are regular. They must be in time order."""
        steps = self.steps
        if self.unit is None or not len(steps):
            return "observation"
        for period, slack in _SLACK.items():
            # The average tells months from a step of four weeks.
            if (abs(steps - DAYS[period]) <= slack).all() and abs(steps.mean() / DAYS[period] - 1) < 0.05:
                return period
        return "day" if self._daily() else "observation"

    def first_gap(self) -> tuple[int, str] | None:
        """The first row to come late among monthly, quarterly or yearly ones, and which of those they are."""
        steps = self.steps
        if self.unit is None or not len(steps):
            return None
        for period, slack in reversed(_SLACK.items()):
            late = steps > 1.5 * DAYS[period]
            if (abs(steps - DAYS[period]) <= slack).mean() >= 1 / 3 and late.any():
                return int(late.argmax()) + 1, period
        return None

    def _daily(self) -> bool:
        steps = self.steps
        if self.unit != "date":
            return bool((steps == 1).all())
        days = self.ticks.astype("datetime64[D]")
        next_day = (steps == 1) | (np.busday_count(days[:-1], days[1:]) == 1)
        return bool(steps.min() >= 1 and steps.max() <= _LONGEST_HOLIDAY and next_day.mean() >= 0.85)


def time_headers(table: "Table", value_header: str | None) -> list[str]:
    """The columns that are about time, by their headers or their cells."""
    named = [table.found[name] for name in TIME_NAMES if name in table.found]
    return named + [header for header in table.others if header != value_header and table.kind(header) == "date"]


def find_timeline(table: "Table", headers: list[str]) -> Timeline | None:
    """Dates if there are any, else a year with its month or quarter, else a count."""
    names = {header: name for name, header in table.found.items()}
    for header in headers:
        if _holds_dates(table, name := names.get(header, header)):
            return _dated((header,), table.dates(name, history=True).values)
    counts = {name: _counts(table, name) for name in TIME_NAMES if name in table.found}
    counts = {name: values for name, values in counts.items() if np.isfinite(values).mean() > 0.5}
    if "year" in counts and (joined := _within_years(table, counts)):
        return joined
    for name, values in counts.items():
        known = values[np.isfinite(values)]
        if name in ("quarter", "month", "day") and len(np.unique(known)) < len(known):
            continue
        unit = name if name in DAYS else "year" if _are_years(known) else None
        return Timeline((table.found[name],), values, unit)
    return None


def _dated(headers: tuple[str, ...], dates: pl.Series) -> Timeline:
    return Timeline(headers, dates.to_physical().cast(pl.Float64).to_numpy(), "date")


def _are_years(values: Floats) -> bool:
    return bool(((values >= 1500) & (values <= 2500)).all())


def _holds_dates(table: "Table", name: str) -> bool:
    text = table.text(name).drop_nulls()
    if text.is_empty() or 2 * _split_years(text).count() > len(text):
        return False
    if (kind := table.kind(name)) != "number":
        # Dates with many slips are still the time column, so that the slips are refused and not passed over.
        return kind == "date" or 2 * int(text.str.contains(_LIKE_A_DATE).sum()) > len(text)
    serials = text.cast(pl.Float64, strict=False).is_between(*_SERIAL_DAYS).fill_null(False)
    # 01.2020 passes for a number.
    digits = text.str.contains(rf"{_DIGITS_OF_A_DATE}|^[01][0-9]\.(19|20)[0-9]{{2}}$")
    return digits.all() or (name == "date" and serials.all())


def _split_years(text: pl.Series) -> pl.Series:
    """The first year of "2010/11" or "2010-2011", else null."""
    parts = text.str.extract_groups(r"^\D*([0-9]{4}) ?[-/–] ?(?:[0-9]{2})?([0-9]{2})$").struct.unnest()
    first, second = (part.cast(pl.Float64) for part in parts)
    return first.set(((first + 1) % 100 != second).fill_null(True), None)


def _counts(table: "Table", name: str) -> Floats:
    """The number in 2010, "FY2010", "2010/11", "Q3", "Year 7" or "March"."""
    text = table.text(name)
    values = text.cast(pl.Float64, strict=False)
    if values.has_nulls():
        labelled = text.str.extract(r"^[\pL' ]*([0-9]{1,9}(?:[.,]0+)?)[ *]*$").str.replace(",", ".", literal=True)
        values = values.fill_null(labelled.cast(pl.Float64)).fill_null(_split_years(text))
        values = values.fill_null(month_numbers(text)) if name == "month" else values
    return np.where(abs(counts := values.to_numpy()) < 1e15, counts, np.nan)


def _within_years(table: "Table", counts: dict[str, Floats]) -> Timeline | None:
    year, found = counts["year"], table.found
    if "month" in counts and "day" in counts:
        years, month_days = (
            pl.Series(part).cast(pl.Int32, strict=False) for part in (year, 100 * counts["month"] + counts["day"])
        )
        return _dated((found["year"], found["month"], found["day"]), calendar(years, month_days))
    for name, per_year in (("month", 12), ("quarter", 4)):
        if name in counts:
            # Past 12, or 4, the column runs on by itself.
            ticks = counts[name] + per_year * year * (np.nanmax(counts[name]) <= per_year)
            return Timeline((found["year"], found[name]), ticks, name)
    return None
