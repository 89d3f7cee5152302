"""A triangle with one row a cell."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from engine.errors import InputError
from engine.reading.cells import Cells
from engine.reading.spec import Column
from engine.reading.table import Table
from engine.reserving.reading.entries import Entries, Figures
from engine.reserving.reading.periods import TOTAL, read_lags, read_periods

_PERIODS = ("year", "quarter", "month", "period")
_MOST_OTHERS = 50


def _amounts(word: str) -> tuple[str, ...]:
    nouns = ("", "claims", "loss", "losses", "amount", "to date")
    return (f"claims {word}", *(f"{how} {word} {noun}" for how in ("", "cum", "cumulative") for noun in nouns))


ORIGIN = Column(
    "origin",
    "Origin",
    "text",
    ("AY", "UY", "UWY", *(f"{of} {p}" for of in ("origin", "accident", "underwriting", "loss") for p in _PERIODS)),
)
PREMIUM = Column("premium", "Premium", "number", ("premiums", "earned premium", "net earned premium"))
COLUMNS = (
    ORIGIN,
    Column(
        "development",
        "Development",
        "text",
        (
            "dev",
            "lag",
            "valuation",
            *(f"{of} {p}" for of in ("development", "dev") for p in (*_PERIODS, "lag", "months")),
        ),
    ),
    Column("value", "Value", "number", ("values", "amount")),
    Column("paid", "Paid", "number", _amounts("paid")),
    Column("incurred", "Incurred", "number", _amounts("incurred")),
    PREMIUM,
    Column("reported", "Claims reported", "number", ("reported count", "number reported")),
    Column("finalised", "Claims finalised", "number", ("finalized", "finalised count", "closed count", "closed")),
    Column("square", "Square", "text"),
    Column("group", "Group", "text"),
)


def cells_of(table: Table, name: str) -> Cells:
    header = table.header(name) or name
    return Cells(header, table.cells[header], partial(table.place, name=name))


def read_long(table: Table, notes: list[str]) -> Entries:
    table.require("origin", "development")
    named = [column.name for column in COLUMNS if column.kind == "number" and column.name in table.found]
    others = table.others[:_MOST_OTHERS]
    columns = {name: Figures.of(cells_of(table, name), table.numbers(name)) for name in (*named, *others)}
    total = table.text("origin").str.contains(TOTAL) | table.text("development").str.contains(TOTAL)
    table.settle()
    rows = np.flatnonzero(~total.fill_null(False).to_numpy())
    offered = [name for name in named if name in ("value", "paid", "incurred")]
    offered += [name for name in others if table.kind(name) == "number"]
    if not offered or not len(rows):
        raise InputError(f"{table.name} has no column of amounts. Add one, headed value, paid or incurred.")
    if len(rows) < table.height:
        notes.append("Rows of totals were left out.")

    def kept(name: str) -> Cells:
        cells = cells_of(table, name)
        return replace(cells, raw=cells.raw.gather(rows), place=lambda index: cells.place(int(rows[index])))

    def names(name: str) -> pl.Series | None:
        return table.text(name).gather(rows) if name in table.found else None

    origin, grain = read_periods(kept("origin"))
    lag, how = read_lags(kept("development"), origin, grain)
    notes.append(f"The file has one row a cell. {how}")
    columns = {name: figures.at(rows) for name, figures in columns.items()}
    return Entries(table.name, grain, origin, lag, columns, tuple(offered), False, names("square"), names("group"))
