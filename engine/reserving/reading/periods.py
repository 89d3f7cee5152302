"""Origins and lags as people label them. A period is a count of years, quarters or months from the year 0."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import polars as pl

from engine import wording
from engine.arrays import Ints
from engine.errors import InputError, LimitError, Question
from engine.reading.cells import Cells, Distinct
from engine.reading.date_spellings import meanings
from engine.reserving.triangle import PERIODS

MOST_PERIODS = 240
NOT_A_PERIOD = "which is not a year, a quarter or a month. Write it like 2019, 2019Q3 or 2019-07"
TOTAL = r"(?i)\b(sub)?(totals?|totaal|sum|summe|gesamt)\b|^\s*all( years)?\s*$"
LAG = re.compile(
    r"(?:(?:dev|lag|dy|dq|year|month|age|[dmxy])[a-z]*[\W_]*(?:year|period|lag)?\s*)?"
    r"([0-9]{1,4})(?:[.,]0+)?\s*(?:m|mo|mos|mths?|months?|y|yrs?|years?)?\+?",
    re.IGNORECASE,
)
_YEAR = re.compile(r"'?(?:[aurpf]w?y[\W_]*)?([0-9]{1,4}|[12][,. ][0-9]{3})(?:[.,]0{1,2})?\s*\**", re.IGNORECASE)
_QUARTER = re.compile(r"([0-9]{4})[\W_]*q\s*([1-4])\s*\**|(?:q([1-4])|([1-4])q)[\W_]*([0-9]{4})\s*\**", re.IGNORECASE)
_NUMBERED_MONTH = re.compile(
    r"(?:19|20)[0-9]{2}[-/. ]?m?(?:0[1-9]|1[0-2])|(?:0?[1-9]|1[0-2])[-/.][0-9]{4}", re.IGNORECASE
)
_MONTH_NAME = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_NAMED_MONTH = re.compile(rf"{_MONTH_NAME}[-/., ]+(?:[0-9]{{2}}){{1,2}}|[0-9]{{4}}[-/. ]{_MONTH_NAME}", re.IGNORECASE)
_DATE = re.compile(r"[0-9]{4}[-/.][0-9]{2}[-/.][0-9]{2}([ T][0-9:.]+)?|[0-9]{1,2}[-/. ]\w{1,9}[-/. ][0-9]{4}")
_SPLIT_YEAR = re.compile(r"([0-9]{4})\s*[-–/]\s*(?:[0-9]{2})?([0-9]{2})")
_EXPONENT = re.compile(r"[0-9](\.[0-9]+)?[eE]\+?0*[0-3]")
_FIRST_YEAR = 1000
# Jan-69 is in 2069 and Jan-70 in 1970.
_FIRST_SHORT_YEAR = 1970


@dataclass(frozen=True)
class Grain:
    periods_a_year: int

    @property
    def name(self) -> str:
        return PERIODS[self.periods_a_year]

    @property
    def months(self) -> int:
        return 12 // self.periods_a_year

    def label(self, period: int) -> str:
        year, part = divmod(period, self.periods_a_year)
        return {1: str(year), 4: f"{year}Q{part + 1}", 12: f"{year}-{part + 1:02}"}[self.periods_a_year]

    def dated(self, period: int) -> bool:
        """Origins that are only numbered have no dates."""
        return _FIRST_YEAR <= period // self.periods_a_year < date.max.year

    def of(self, day: date) -> int:
        return (12 * day.year + day.month - 1) // self.months

    def last_day(self, period: int) -> date:
        year, month = divmod((period + 1) * self.months, 12)
        return date(year, month + 1, 1) - timedelta(days=1)

    def ending(self, day: date) -> int:
        """The period whose last day is this valuation date."""
        period = self.of(day)
        if not self.dated(period) or self.last_day(period) != day:
            raise InputError(
                f"The valuation date, {wording.full_date(day)}, is not the last day of a {self.name}.",
                [self.question(period - 1)],
            )
        return period

    def question(self, suggested: int) -> Question:
        return Question(
            text=f"On which day does the last full {self.name} of real figures end?",
            param=("valuation_date",),
            kind="date",
            suggestion=self.last_day(suggested).isoformat() if self.dated(suggested) else None,
        )


GRAINS = {name: Grain(periods_a_year) for periods_a_year, name in PERIODS.items()}


def is_period(text: str) -> bool:
    label = _starting_year(_in_full(text))
    return bool(_YEAR.fullmatch(label) or _QUARTER.fullmatch(label) or _is_dated(label))


def _is_dated(label: str) -> bool:
    return any(form.fullmatch(label) for form in (_DATE, _NUMBERED_MONTH, _NAMED_MONTH))


def _in_full(label: str) -> str:
    """Some programs write every number with an exponent, 2019 too."""
    return f"{float(label):.15g}" if _EXPONENT.fullmatch(label) else label


def _starting_year(label: str) -> str:
    """2019/20 is known by 2019. A month such as 2019/03 is left as it is."""
    split = _SPLIT_YEAR.fullmatch(label)
    return split[1] if split and (int(split[1]) + 1) % 100 == int(split[2]) else label


def check_span(name: str, count: int, what: str) -> None:
    if count > MOST_PERIODS:
        raise LimitError(f"{name} spans {count:,} {what}, and the limit is {MOST_PERIODS}. Look for a mistyped one.")


def read_periods(cells: Cells) -> tuple[Ints, Grain]:
    """Years, quarters, months, or a date within each."""
    written, rows, example = _labels(cells)
    # Among months, 2011-12 is December and not a split year.
    monthly = any(_NUMBERED_MONTH.fullmatch(_starting_year(label)) for label in written)
    labels = written if monthly else [_starting_year(label) for label in written]
    for index, label in enumerate(labels):
        if not is_period(label):
            raise InputError(f"{example(index)}, {NOT_A_PERIOD}.")
    if all(map(_is_dated, labels)):
        periods, grain = _from_dates(labels, example)
        return periods[rows], grain
    form = _QUARTER if _QUARTER.fullmatch(labels[rows[0]]) else _YEAR
    numbers = []
    for index, label in enumerate(labels):
        if not (found := form.fullmatch(label)):
            other = next(other for other in labels if _is_dated(other) != _is_dated(label) or form.fullmatch(other))
            raise InputError(f'{example(index)}, but another is "{other}". Put them all on the same grain.')
        if form is _YEAR:
            numbers.append(int(re.sub(r"\D", "", found[1])))
        else:
            numbers.append(4 * int(found[1] or found[5]) + int(found[2] or found[3] or found[4]) - 1)
    return np.array(numbers)[rows], Grain(1 if form is _YEAR else 4)


def read_lags(cells: Cells, origins: Ints, grain: Grain) -> tuple[Ints, str]:
    """Lags from 0, and a sentence on how they were written. `origins` broadcasts against the cells."""
    labels, rows, example = _labels(cells)
    found = [None if _NAMED_MONTH.fullmatch(label) else LAG.fullmatch(label) for label in labels]
    ages = np.array([int(lag[1]) for lag in found if lag])
    mixed = f"Origin and development are on different grains: the origins are {grain.name}s"
    if 2 * np.count_nonzero(ages < _FIRST_YEAR) <= len(labels):
        valued, own = read_periods(cells)
        if own != grain:
            raise InputError(f"{mixed}, but {example(0)}. Give both in years, quarters or months.")
        return valued - origins, f"Development is given as the {grain.name} of valuation."
    if None in found:
        raise InputError(f"{example(found.index(None))}, which is not a lag. Write a whole number, such as 1 or 12.")
    first, step = int(ages.min()), int(np.gcd.reduce(ages - ages.min()))
    if step <= 1:
        first = min(first, 1)
        return ages[rows] - first + 0 * origins, f"Lags count {grain.name}s from {first}."
    if step != grain.months:
        raise InputError(
            f"{mixed}, but the lags go up by {step}: {example(int(ages.argmax()))}. "
            f"Give lags that go up by 1{f', or by {grain.months} months' * (grain.months > 1)}."
        )
    first = first if first % step else min(first, step)
    return (ages[rows] - first) // step + 0 * origins, f"Lags are in months, from {first}."


def _labels(cells: Cells) -> tuple[list[str], Ints, Callable[[int], str]]:
    """The different labels, each row's position among them, and the words that point to one."""
    distinct = Distinct.of(cells)
    used, first_rows, rows = np.unique(distinct.index.to_numpy(), return_index=True, return_inverse=True)
    labels = list(map(_in_full, distinct.spellings.gather(used).fill_null("").str.normalize("NFKC")))
    if "" in labels:
        raise InputError(f"{cells.place(int(first_rows[labels.index('')]))} is blank. Fill it in, or delete the row.")
    return labels, rows, lambda index: cells.example(int(first_rows[index]))


def _from_dates(labels: list[str], example: Callable[[int], str]) -> tuple[Ints, Grain]:
    """Under the wrong day order, dates that mark periods are no dates, or fall in the same month."""
    parts = meanings(pl.Series(labels))
    years = parts["year"].fill_null(0).to_numpy().astype(np.int64)
    years = np.where(parts["short"].to_numpy(), _FIRST_SHORT_YEAR + (years - _FIRST_SHORT_YEAR) % 100, years)
    for order in ("dmy", "mdy"):
        month = (parts[order] // 100).fill_null(0).to_numpy()
        months = 12 * years + month - 1
        if not (((month >= 1) & (month <= 12)).all() and len(np.unique(months)) == len(months)):
            continue
        grain = next(grain for grain in GRAINS.values() if len(np.unique(months % grain.months)) == 1)
        if grain.months == 1 and month.max() <= 4 and np.ptp(years):
            raise InputError(
                f"{example(0)}, and no month there is later than the fourth. If they are quarters, write them like "
                "2019Q3; if months, add the missing ones."
            )
        return months // grain.months, grain
    raise InputError(
        f"{example(0)}, and the dates there are not whole years, quarters or months apart. Group them first."
    )
