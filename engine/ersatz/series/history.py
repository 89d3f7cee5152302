"""A history's file: its columns of numbers and its times, before anything is known of what they mean."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

from engine.arrays import Bools, Floats
from engine.ersatz.series.timeline import TIME_NAMES, Timeline, find_timeline, time_headers
from engine.reading.spec import Column

if TYPE_CHECKING:
    from engine.reading.table import Table

_DATE_SYNONYMS = ("dates", "as at", "as of", "month end", "year end", "period end", "observation date")
_YEAR_SYNONYMS = ("years", "yr", *(f"{sort} year" for sort in ("calendar", "accident", "financial", "underwriting")))
_SYNONYMS = {"date": _DATE_SYNONYMS, "year": _YEAR_SYNONYMS, "quarter": ("qtr",)}
_INFLATION = re.compile(r"inflation|(?<![a-z])(cpi|rpi|hicp)|(consumer|retail).prices?|deflator", re.IGNORECASE)


@dataclass(frozen=True)
class Figures:
    """A column in the file's order. `values` is NaN where a cell is blank or no number, and 0.031 for 3.1%."""

    values: Floats
    per_cent: Bools


@dataclass(frozen=True, eq=False)
class History:
    table: "Table"
    # "loss" or "inflation": the header that needs no asking.
    name: str
    # By header, every column that could be the one to study.
    figures: dict[str, Figures]
    timeline: Timeline | None


def columns(name: str) -> tuple[Column, ...]:
    times = (
        Column(time, time.capitalize(), "date" if time == "date" else "text", _SYNONYMS.get(time, ()))
        for time in TIME_NAMES
    )
    return (Column(name, name.capitalize(), "number", stands_alone=True), *times)


def load(table: "Table", name: str) -> History:
    named = table.found.get(name)
    times = time_headers(table, named)
    timeline = find_timeline(table, times)
    figures = {header: _figures(table, name if header == named else header) for header in _numeric(table, name, times)}
    table.settle()
    return History(table, name, figures, timeline)


def suits(table: "Table", name: str) -> bool:
    """Whether the file is little but times and a column or two of numbers, under a header that fits."""
    if name in table.found:
        return True
    times = time_headers(table, None)
    numeric = _numeric(table, name, times)
    rest = len(table.headers) - len(times) - len(numeric)
    if sum(table.kind(header) == "date" for header in times) > 1 or not numeric:
        return False
    of_prices = [header for header in numeric if _INFLATION.search(header)]
    if name == "inflation":
        return bool(of_prices)
    return not of_prices and len(numeric) + rest <= (2 if times or rest else 1)


def options(history: History | None) -> dict[str, list[str]]:
    """For `Study.options`."""
    return {"column": list(history.figures) if history else []}


def _numeric(table: "Table", name: str, times: list[str]) -> list[str]:
    """A column that is partly words still counts, and is refused if used: else another might be taken unseen."""

    def mostly_numbers(header: str) -> bool:
        kind = table.kind(header)
        if kind != "text":
            return kind == "number"
        cells = table.text(header).drop_nulls()
        return 2 * int(cells.str.contains(r"^[\W\d]*\d[\W\d]*$").sum()) >= len(cells)

    named = table.found.get(name)
    return [header for header in table.headers if header == named or (header not in times and mostly_numbers(header))]


def _figures(table: "Table", name: str) -> Figures:
    values = table.numbers(name, mixed=True).values
    raw = table.cells[str(table.header(name))]
    per_cent = raw.str.contains("[%％]").fill_null(False) if raw.dtype == pl.String else values.is_null()
    return Figures(values.to_numpy(), per_cent.to_numpy())
