"""The history file: a date, and a column of numbers for each risk factor."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine import wording
from engine.arrays import Bools, Floats, Ints
from engine.capital.factors import LARGEST_VALUE, numeric_columns
from engine.errors import InputError
from engine.memory import Memory
from engine.reading.spec import Column

if TYPE_CHECKING:
    from engine.capital.dependence.observed import Observed
    from engine.reading.table import Parsed, Table

Dates = NDArray[np.datetime64]

# How market data vendors and statistics packages write a missing value.
NO_QUOTE = (".", "..", "-", "na", "nan", "nd", "n.a.", "#n/a n/a")
DATE_SYNONYMS = ("month", "month end", "period", "period end", "day", "week", "quarter", "as at", "as of", "as of date")
COLUMNS = (
    Column("date", "Date", "date", (*DATE_SYNONYMS, "observation date", "valuation date", "trade date", "dates")),
)


@dataclass(frozen=True, eq=False)
class History:
    """In date order. `rows` are the table's rows in that order, to name a cell."""

    table: "Table"
    rows: Ints
    dates: Dates
    # NaN where a cell is blank or `unreadable`.
    values: dict[str, Floats]
    unreadable: dict[str, Bools]
    # The columns of numbers, less any that only counts the rows.
    factors: list[str]
    observed: "Memory[Observed]" = field(default_factory=Memory)

    def place(self, position: int, factor: str) -> str:
        return self.table.place(int(self.rows[position]), factor)


def suits(table: "Table") -> bool:
    # A portfolio extract has dates and numbers too, but it is mostly of other kinds.
    header = _date_header(table)
    factors = set(numeric_columns(table)) - {header} if header else set()
    return len(factors) >= max(2, len(table.headers) - 2)


def load(table: "Table") -> History:
    date_header = _date_header(table) or "date"
    table.require(date_header)
    dates = _dates(table, "date" if "date" in table.found else date_header)
    # A column that is partly words stays a factor, and is refused if used: dropping it would change the pair unseen.
    kinds = {name: table.kind(name) for name in table.others if name != date_header}
    parsed = {name: table.numbers(name) for name, kind in kinds.items() if kind in ("number", "text")}
    parsed = {name: cells for name, cells in parsed.items() if kinds[name] == "number" or cells.values.count() >= 10}
    table.settle()
    if len(parsed) < 2:
        found = f'only "{next(iter(parsed))}"' if parsed else "none"
        raise InputError(
            f"{table.name} needs a column of numbers for each of two risk factors or more. It has {found}."
        )
    columns = {name: cells.values.to_numpy() for name, cells in parsed.items()}
    rows = _in_date_order(table, date_header, dates, has_figures=np.isfinite(list(columns.values())).sum(axis=0) > 0)
    counters = [name for name, values in columns.items() if _counts_up(values[np.sort(rows)])]
    if unused := [f'"{name}"' for name in table.others if name in counters or name not in [*parsed, date_header]]:
        table.notes.append(f"Not taken as risk factors, being row numbers or not numbers: {wording.listing(unused)}.")
    return History(
        table,
        rows,
        dates.gather(rows).to_numpy(),
        values={name: values[rows] for name, values in columns.items()},
        unreadable={name: _unreadable(table, name, cells)[rows] for name, cells in parsed.items()},
        factors=[name for name in parsed if name not in counters],
    )


def _counts_up(values: Floats) -> bool:
    return len(values) > 2 and bool((np.diff(values) == 1).all())


def _date_header(table: "Table") -> str | None:
    """The column named as the date, or else the only one that holds dates, or else the year."""
    if "date" in table.found:
        return table.found["date"]
    dated = [header for header in table.others if table.kind(header) == "date"]
    return dated[0] if len(dated) == 1 else None if dated else table.header("year")


def _dates(table: "Table", name: str) -> pl.Series:
    """An annual history often gives the year alone, which stands for its last day."""
    years = table.text(name).cast(pl.Float64, strict=False)
    if years.count() > table.height / 2 and ((years % 1 == 0) & years.is_between(1500, 2500)).all():
        return pl.select(pl.date(pl.lit(years.cast(pl.Int32)), 12, 31)).to_series()
    return table.dates(name, history=True).values


def _in_date_order(table: "Table", header: str, dates: pl.Series, has_figures: Bools) -> Ints:
    for row in np.flatnonzero(dates.is_null().to_numpy() & has_figures).tolist():
        place = table.place(row, header)
        raise InputError(f"{place}: the row has figures but no date that can be read. Correct it, or remove the row.")
    for row in (dates.is_not_null() & ~dates.is_first_distinct()).arg_true():
        raise InputError(f"{table.place(row, header)}: the date {dates[row]} is repeated. Keep one row for each date.")
    if dates.has_nulls():
        table.notes.append(f"Rows with neither a date nor a figure were left out: {dates.null_count():,}.")
    return dates.arg_sort().to_numpy()[dates.null_count() :].astype(np.int64)


def _unreadable(table: "Table", name: str, cells: "Parsed") -> Bools:
    unreadable = cells.unreadable
    if unreadable.any():
        unreadable &= ~table.text(name).str.to_lowercase().is_in(NO_QUOTE)
    return np.asarray((unreadable | (cells.values.abs() > LARGEST_VALUE)).fill_null(False).to_numpy())
