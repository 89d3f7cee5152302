"""The history file: a date, and a column of numbers for each risk factor."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.capital.factors import LARGEST_VALUE, numeric_columns
from engine.capital.memory import Memory
from engine.capital.ranks import Integers, Mask
from engine.errors import InputError
from engine.reading.spec import Column
from engine.simulation import Floats

if TYPE_CHECKING:
    from engine.capital.dependence.observed import Observed
    from engine.reading.table import Table

Dates = NDArray[np.datetime64]

DATE_SYNONYMS = ("month", "month end", "period", "period end", "day", "week", "quarter", "as at", "as of", "as of date")
COLUMNS = (
    Column("date", "Date", "date", (*DATE_SYNONYMS, "observation date", "valuation date", "trade date", "dates")),
)


@dataclass(frozen=True, eq=False)
class History:
    """In date order. `rows` are the table's rows in that order, to name a cell."""

    table: "Table"
    rows: Integers
    dates: Dates
    # NaN where a cell is blank or `unreadable`.
    values: dict[str, Floats]
    unreadable: dict[str, Mask]
    # The columns of numbers, less any that only counts the rows.
    factors: list[str]
    observed: "Memory[Observed]" = field(default_factory=Memory)

    def place(self, position: int, factor: str) -> str:
        return self.table.place(int(self.rows[position]), factor)


def suits(table: "Table") -> bool:
    # A portfolio extract has dates and numbers too, but it is mostly of other kinds.
    return "date" in table.found and len(numeric_columns(table)) >= max(2, len(table.others) - 1)


def load(table: "Table") -> History:
    table.require("date")
    dates, parsed = table.dates("date").values, {name: table.numbers(name) for name in numeric_columns(table)}
    table.settle()
    if len(parsed) < 2:
        found = f'only "{next(iter(parsed))}"' if parsed else "none"
        raise InputError(
            f"{table.name} needs a column of numbers for each of two risk factors or more. It has {found}."
        )
    numbers = pl.DataFrame({name: column.values for name, column in parsed.items()})
    undated = (
        dates.is_null() & numbers.select(pl.any_horizontal(pl.nth(range(numbers.width)).is_not_null())).to_series()
    )
    if undated.any():
        place = table.place(undated.arg_true()[0], "date")
        raise InputError(f"{place}: the row has figures but no date that can be read. Correct it, or remove the row.")
    if dates.has_nulls():
        table.notes.append(f"Rows with neither a date nor a figure were left out: {dates.null_count():,}.")
    rows = dates.arg_sort().to_numpy()[dates.null_count() :].astype(np.int64)
    in_order = dates.gather(rows).to_numpy()
    for position in np.flatnonzero(in_order[1:] == in_order[:-1]):
        place = table.place(int(rows[position : position + 2].max()), "date")
        raise InputError(f"{place}: the date {in_order[position]} is repeated. Keep one row for each date.")
    columns = {name: column.values.to_numpy() for name, column in parsed.items()}
    counters = [name for name, values in columns.items() if (np.diff(values[np.sort(rows)]) == 1).all()]
    table.notes.extend(f'"{name}" only counts the rows, so it is not taken as a risk factor.' for name in counters)
    return History(
        table,
        rows,
        in_order,
        values={name: values[rows] for name, values in columns.items()},
        unreadable={
            name: (column.unreadable.to_numpy() | (np.abs(columns[name]) > LARGEST_VALUE))[rows]
            for name, column in parsed.items()
        },
        factors=[name for name in parsed if name not in counters],
    )
