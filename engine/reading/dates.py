"""Settles a date column's day order, century and epoch, or asks."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
import polars as pl

from engine import wording
from engine.errors import Choice, Question
from engine.reading.cells import Cells, Distinct, Parsed, Remarks, stray, trimmed
from engine.reading.date_spellings import calendar, meanings

_ORDERS = {"dmy": "day-first", "mdy": "month-first"}
_OTHER = {"dmy": "mdy", "mdy": "dmy"}
_DAY_ZERO = {"excel": date(1899, 12, 30), "excel_1904": date(1904, 1, 1)}
_RESAVE = "Export the file again with its dates as YYYY-MM-DD."
# Two-digit years can be placed only if this many in a row are unused: else they may span over a century.
_UNUSED_YEARS = 20
# A monthly history whose two-digit years could end this recently is not from a century before.
_RECENT_YEARS = 25
_CELLS_FOR_KIND = 2000


@dataclass(frozen=True)
class DateSurvey:
    """What the different spellings in a column could mean."""

    cells: Cells
    distinct: Distinct
    parts: pl.DataFrame

    @classmethod
    def of(cls, cells: Cells) -> "DateSurvey":
        distinct = Distinct.of(cells)
        return cls(cells, distinct, meanings(distinct.spellings))

    def fits(self, order: str) -> pl.Series:
        return self.parts[f"fits_{order}"]

    @cached_property
    def spelt(self) -> pl.Series:
        """The spellings that have the form of a date."""
        return self.fits("dmy") | self.fits("mdy")

    def proof(self, order: str) -> int:
        return self.distinct.count(self.fits(order) & ~self.fits(_OTHER[order]))

    def dated(self) -> bool:
        return stray(self.distinct.count(self.parts["filled"] & ~self.spelt), self.distinct.count(self.spelt))

    def monthly(self, order: str) -> bool:
        """Whether over a dozen rows step evenly, up or down, by 1 to 11 months. A few may be missing."""
        months = (12 * self.parts["year"] + self.parts[order] // 100).set(~self.fits(order), None)
        # Taken round a century of months, so that 99 runs on to 00.
        steps = np.diff(months.gather(self.distinct.index).drop_nulls().to_numpy()) % 1200
        counts = np.bincount(steps, minlength=1200)
        even = int(max(*counts[1:12], *counts[-11:]))
        return even >= 12 and stray(len(steps) - even, even)

    def common(self, chosen: pl.Series) -> bool:
        """Whether these spellings are more than slips."""
        count = self.distinct.count
        return chosen.any() and not stray(count(chosen), count(self.spelt & ~chosen))

    def example(self, chosen: pl.Series) -> str:
        return self.cells.example(self.distinct.first_row(chosen))


def are_dates(cells: Cells) -> bool:
    """Judged on an even spread of the filled cells, which spares trying every policy number as a date."""
    filled = trimmed(cells).drop_nulls()
    spread = filled.gather_every(1 + len(filled) // _CELLS_FOR_KIND)
    return spread.str.contains(r"\d").any() and DateSurvey.of(replace(cells, raw=spread)).dated()


def _clear_winner(surveys: Iterable[DateSurvey]) -> str | None:
    surveys = list(surveys)
    proofs = {order: sum(survey.proof(order) for survey in surveys) for order in _ORDERS}
    return next((order for order in proofs if stray(proofs[_OTHER[order]], proofs[order])), None)


def _monthly_order(survey: DateSurvey) -> str | None:
    """01/11/2021, 01/12/2021, 01/01/2022 are months, since nobody keeps only the first twelve days of each January."""
    orders = list(filter(survey.monthly, _ORDERS))
    return orders[0] if len(orders) == 1 else None


def day_order(
    survey: DateSurvey,
    circles: Iterable[Callable[[], Iterable[DateSurvey]]],
    given: str | None,
    remarks: Remarks,
    history: bool,
) -> str:
    """Whether the day or the month comes first. `circles` are the sets of columns to consult, in turn."""
    parts = survey.parts
    is_open = parts["open"] & survey.spelt & (parts["dmy"] != parts["mdy"])
    if not is_open.any():
        return "dmy"
    _check_half_converted(survey, is_open, remarks)
    shown = next(filter(None, (_clear_winner(circle()) for circle in circles)), None)
    order = given if given in _ORDERS else shown or (_monthly_order(survey) if history else None)
    if order and not (order == given and shown == _OTHER[order] and not survey.proof(order) and survey.proof(shown)):
        remarks.note(f"Dates were read {_ORDERS[order]}.")
        return order
    if order and shown:
        telling = survey.fits(shown) & ~survey.fits(order)
        problem = f"{survey.example(telling)}, and the file's dates are {_ORDERS[shown]}, not {_ORDERS[order]} as set."
    elif survey.proof("dmy") and survey.proof("mdy"):
        problem = f"{survey.example(is_open)}, which is ambiguous: the column has day-first and month-first dates."
    else:
        problem = f"{survey.example(is_open)}, which is ambiguous: the dates fit both day-first and month-first."
    question = Question(
        text="Does the day or the month come first in this file's dates?",
        param=("date_format",),
        choices=(
            Choice(value="dmy", label="Day first: 03/11/1940 is 3 November"),
            Choice(value="mdy", label="Month first: 03/11/1940 is 11 March"),
        ),
        suggestion=shown,
    )
    if given in _DAY_ZERO:
        remarks.doubt(f"{problem} {_RESAVE}")
    else:
        remarks.doubt(problem, question)
    return "dmy"


def _check_half_converted(survey: DateSurvey, is_open: pl.Series, remarks: Remarks) -> None:
    """A spreadsheet set to the other order swaps the day and month wherever it can, and leaves the rest as text."""
    converted = survey.parts["dmy"].filter(survey.spelt & ~survey.parts["open"]) % 100
    left_as_text = not (is_open & survey.fits("dmy") & survey.fits("mdy")).any()
    if left_as_text and len(converted) >= 10 and converted.n_unique() > 3 and (converted <= 12).all():
        remarks.doubt(
            f"{survey.example(is_open)} as text, while every other date there has a day up to 12: "
            f"a spreadsheet seems to have swapped their days and months. {_RESAVE}"
        )


def recent_start(survey: DateSurvey, order: str) -> int | None:
    """The first year of a monthly history with two-digit years, if it can be one that ended lately."""
    short = survey.parts["short"] & survey.spelt
    if not (survey.common(short) and survey.monthly(order)):
        return None
    now = date.today().year
    return next((first for first, last in _spans(survey, short) if now - _RECENT_YEARS <= last <= now), None)


def full_years(survey: DateSurvey, name: str, earliest: int | None, remarks: Remarks) -> pl.Series:
    years, short = survey.parts["year"], survey.parts["short"] & survey.spelt
    if earliest is not None and short.any():
        remarks.note(f'Two-digit years in "{survey.cells.header}" were read as {earliest} to {earliest + 99}.')
        return (earliest + (years - earliest) % 100).zip_with(short, years)
    if survey.common(short):
        remarks.doubt(
            f"{survey.example(short)}: a two-digit year does not say its century. Export it with four-digit years.",
            *_century_question(survey, short, name),
        )
    return years.set(survey.parts["short"], None)


def _spans(survey: DateSurvey, short: pl.Series) -> list[tuple[int, int]]:
    """The first and last years that the two-digit ones could stand for; none if they may span over a century."""
    parts = survey.parts
    used = np.unique(parts["year"].filter(short).to_numpy())
    steps = np.diff(used, prepend=used[-1] - 100)
    # 31/12/99 and 01/01/00 are what is left of the placeholders 9999-12-31 and 1900-01-01.
    placeholder = short & (parts["year"] * 10_000 + parts["dmy"]).is_in([991231, 993112, 101])
    if steps.max() <= _UNUSED_YEARS or survey.common(placeholder):
        return []
    first, span = int(used[steps.argmax()]), 100 - int(steps.max())
    return [(start, start + span) for start in range(1800 + first, 2100 - span, 100)]


def _century_question(survey: DateSurvey, short: pl.Series, name: str) -> list[Question]:
    if not (spans := _spans(survey, short)):
        return []
    question = Question(
        text=f'Or say which years "{survey.cells.header}" covers.',
        param=("earliest_year", name),
        choices=tuple(Choice(value=first, label=f"{first} to {last}") for first, last in spans),
        suggestion=max(first for first, last in spans if last <= date.today().year),
    )
    return [question]


def serial_dates(survey: DateSurvey, own_epoch: str | None, given: str | None, remarks: Remarks) -> pl.Series | None:
    """The dates of the cells that are bare numbers, if their day 0 is known."""
    days = survey.parts["serial"]
    bare = days.is_not_null()
    if not bare.any():
        return None
    epoch = own_epoch or (given if given in _DAY_ZERO else None)
    if given not in _DAY_ZERO and days.drop_nulls().is_between(1800, 2100).all():
        if survey.common(bare):
            remarks.doubt(
                f"{survey.example(bare)}, which looks like a year, not a date or a serial day. "
                "Give whole dates, or set date_format if these are serial days."
            )
        return None
    if epoch:
        serials = wording.count(survey.distinct.count(bare), "bare number")
        remarks.note(f'"{survey.cells.header}" has {serials}, read as days from {_DAY_ZERO[epoch]}.')
        return _from_day_zero(days, epoch)
    if survey.common(bare):
        problem = f"{survey.example(bare)}, which looks like a spreadsheet's serial day, not a date."
        sample = survey.distinct.index[survey.distinct.first_row(bare)]
        systems = {"excel": "Excel's usual count", "excel_1904": "the 1904 count of older Macs"}
        choices = tuple(
            Choice(value=epoch, label=f"{_from_day_zero(days, epoch)[sample]} ({system})")
            for epoch, system in systems.items()
        )
        text = f"Which date is {days[sample]:.0f}?"
        remarks.doubt(problem, Question(text=text, param=("date_format",), choices=choices, suggestion="excel"))
    return None


def _from_day_zero(days: pl.Series, epoch: str) -> pl.Series:
    dates = (days + (_DAY_ZERO[epoch] - date(1970, 1, 1)).days).cast(pl.Int32).cast(pl.Date)
    return dates.set(~dates.is_between(date.min, date.max), None)


def parse(survey: DateSurvey, order: str, years: pl.Series, serials: pl.Series | None) -> Parsed:
    dates = calendar(years, survey.parts[order])
    return survey.distinct.spread(dates if serials is None else dates.fill_null(serials), survey.parts["filled"])
