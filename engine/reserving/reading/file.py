"""A triangle as a study's input. Its headers tell its layout."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl

from engine import wording
from engine.arrays import Floats
from engine.errors import Choice, InputError, ParamError, Question
from engine.reading import headers, layout
from engine.reading.cells import Remarks
from engine.reading.grid import Grid
from engine.reading.sources import Grids, open_grids
from engine.reading.spec import Column, Limits, Reading
from engine.reading.table import Table, table_in
from engine.reserving.examples import paid_triangle
from engine.reserving.reading import claims, long
from engine.reserving.reading.claims import Transactions
from engine.reserving.reading.entries import Entries
from engine.reserving.reading.periods import Grain
from engine.reserving.reading.wide import Wide, find_wide, read_wide
from engine.study import Input, Loaded

COLUMNS = (*long.COLUMNS, *claims.COLUMNS)
_WANTED = (
    "A triangle has columns for origin, development and an amount; or origins down the side and at least 3 lags "
    "across the top; or one row for each payment on a claim."
)
Layout = Literal["long", "claims"] | Wide


@dataclass(frozen=True, eq=False)
class TriangleFile:
    """A file laid out as a triangle. It is read only when loaded, so that one with a slip is known for what it is."""

    name: str
    sha256: str | None
    height: int
    notes: list[str]
    squares: int
    read: Callable[[], Entries | Transactions]

    @cached_property
    def contents(self) -> Entries | Transactions:
        contents = self.read()
        return _from_origin(contents) if isinstance(contents, Entries) else contents

    @cached_property
    def cells(self) -> pl.DataFrame:
        """Origins by lags: the likeliest amounts, of the first square if there are several. Claims go by year."""
        try:
            origins, amounts = self._amounts()
        except InputError:
            return pl.DataFrame(schema={"origin": pl.String})
        lags = {str(lag): pl.Series(column, nan_to_null=True) for lag, column in enumerate(amounts.T, 1)}
        return pl.DataFrame({"origin": origins, **lags})

    def _amounts(self) -> tuple[tuple[str, ...], Floats]:
        contents = self.contents
        if isinstance(contents, Transactions):
            triangle = contents.triangle(Grain(1), contents.last_date.year)
            return triangle.origins, triangle.cumulative
        if contents.squares is not None:
            contents = contents.only(contents.squares.eq_missing(contents.squares[0]).to_numpy())
        return contents.labels, contents.spread(contents.columns[contents.offered[0]].values)


def _from_origin(entries: Entries) -> Entries:
    """Where development is a valuation period, the cells before an origin began can only be filler."""
    early, amounts = entries.lag < 0, entries.columns[entries.offered[0]]
    if (faulty := early & (np.abs(amounts.values) > 0)).any():
        raise InputError(f"{amounts.example(int(faulty.argmax()))}, which is valued before its origin. Correct it.")
    return entries.only(~early) if early.any() else entries


def open_triangle(source: Any, reading: Reading, limits: Limits) -> TriangleFile:
    known = [column.name for column in COLUMNS]
    for name in sorted(reading.columns.keys() - known):
        raise ParamError(f"columns: {name} is not an expected column. They are {wording.listing(known)}.")
    grids = open_grids(source, limits)
    grid, found = _sheet(grids, reading)
    remarks = Remarks()
    if len(grids.sheets) > 1:
        remarks.note(f'The sheet "{grid.sheet}" was read.')
    if isinstance(wide := found, Wide):
        height = grid.cells.height - wide.header_row - 1
        return TriangleFile(
            grids.name, grids.sha256, height, remarks.notes, 0, lambda: read_wide(wide, grids.name, reading, remarks)
        )
    table = _table(
        replace(grids, sheets=[grid]), claims.COLUMNS if found == "claims" else long.COLUMNS, reading, limits
    )
    table.notes.extend(remarks.notes)
    if found is None:
        try:
            table.require("origin", "development")
        except InputError as error:
            raise InputError(f"{error.problem} {_WANTED}", error.questions) from None
    read = claims.read_claims if found == "claims" else long.read_long
    squares = table.text("square").n_unique() if "square" in table.found else 0
    return TriangleFile(table.name, table.sha256, table.height, table.notes, squares, lambda: read(table, table.notes))


def _table(grids: Grids, columns: tuple[Column, ...], reading: Reading, limits: Limits) -> Table:
    said = {column.name: reading.columns[column.name] for column in columns if column.name in reading.columns}
    try:
        return table_in(grids, columns, reading.model_copy(update={"columns": said}), limits)
    except InputError as error:
        if "no header row" in error.problem:
            raise InputError(f"{error.problem} {_WANTED}") from None
        raise


def _sheet(grids: Grids, reading: Reading) -> tuple[Grid, Layout | None]:
    """The sheet asked for, or the only one that holds a triangle."""
    filled = {str(grid.sheet): grid for grid in grids.sheets if grid.cells.height}
    if not filled:
        raise InputError(f"{grids.name} has no rows of data. Export it again, with a header row and its data.")
    wanted = reading.sheet if grids.sheets[0].sheet else None
    if wanted and (name := headers.lookup(wanted, filled)):
        return filled[name], _layout(filled[name], reading)
    shown = {name: grid for name, grid in filled.items() if not grid.hidden} or filled
    layouts = {name: found for name, grid in shown.items() if (found := _layout(grid, reading))}
    first, *rivals = layouts or shown
    if not wanted and not rivals:
        return filled[first], layouts.get(first)
    problem = f'no data on a sheet "{wanted}"' if wanted else "more than one sheet that could hold the triangle"
    choices = tuple(Choice(value=name, label=name) for name in filled)
    question = Question(text="Which sheet should be read?", param=("sheet",), choices=choices, suggestion=first)
    raise InputError(f"{grids.name} has {problem}.", [question])


def _layout(grid: Grid, reading: Reading) -> Layout | None:
    chosen = {name: header for name, header in reading.columns.items() if header}
    header = grid.headers
    if header is None:
        row = layout.find_header(grid, layout.count_matches(COLUMNS, list(chosen.values())))
        header = [] if row is None else layout.header_cells(grid, row)
    named = {*headers.candidates(header, COLUMNS), *chosen}
    if {"origin", "development"} <= named and sum(map(bool, header)) > 2:
        return "long"
    if len(named & {"claim_id", "accident_date", "report_date", "payment_date"}) >= 2:
        return "claims"
    return find_wide(grid)


def loaded(file: TriangleFile) -> TriangleFile:
    _ = file.contents
    return file


def options(files: Loaded) -> dict[str, tuple[str, ...]]:
    """The columns that could be the amounts. Only a file with one row a cell has any to choose from."""
    contents = next((file.contents for file in files.values()), None)
    return {"value": contents.offered} if isinstance(contents, Entries) and not contents.wide else {}


TRIANGLE = Input(
    role="triangle",
    title="Claims triangle",
    help="Origins down and lags across, or one row a cell, or one row for each payment on a claim.",
    columns=COLUMNS,
    load=loaded,
    suits=lambda file: file.squares <= 1,
    example=paid_triangle,
    opener=open_triangle,
)
