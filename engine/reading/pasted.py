"""A small table pasted into a form: a name on each row, and numbers under the headers."""

import re
from dataclasses import replace

import polars as pl

from engine.errors import InputError
from engine.reading import layout
from engine.reading.cells import shorten
from engine.reading.delimited import text_grid
from engine.reading.grid import Grid
from engine.reading.sources import Grids
from engine.reading.spec import Limits, Reading
from engine.reading.table import table_in

_NAME = "the pasted table"
_LIMITS = Limits(rows=1000)


def named_rows(text: str, *, square: bool = False) -> dict[str, dict[str, float | None]]:
    """{name: {header: number}}, with None for a blank. A `square` table may be a triangle, or lack its corner."""
    if not re.search(r"[\t;,|]", text):
        # As a statistics package prints it.
        text = re.sub(r'("[^"]*")| +', lambda found: found[1] or "\t", text)
    grid = text_grid(text.encode(), _NAME, _LIMITS)
    table = table_in(Grids(_NAME, None, [_headed(grid) if square else grid]), (), Reading(), _LIMITS)
    first, *headers = table.headers
    names = table.text(first).to_list()
    if not headers or None in names or len(set(names)) < len(names):
        raise InputError("give each row a name of its own in the first column, and put its numbers beside it")
    columns = {header: table.numbers(header, mixed=True) for header in headers}
    table.settle()
    for header, column in columns.items():
        for row in column.unreadable.arg_true():
            cell = shorten(table.text(header)[row])
            raise InputError(f'"{cell}" in the row "{names[row]}", under "{header}", is not a number')
    return {name: {header: columns[header].values[row] for header in headers} for row, name in enumerate(names)}


def _headed(grid: Grid) -> Grid:
    """The header is the first row of two cells or more, since a title fills one. Rows may stop short."""
    rows = {at: row for at in range(grid.cells.height) if any(row := layout.header_cells(grid, at))}
    top = next((at for at, row in rows.items() if sum(map(bool, row)) > 1), None)
    below = [at for at in rows if top is not None and at > top]
    if top is None or len(below) < 2:
        raise InputError("paste a square table of two factors or more, with names in its first row and first column")
    header = rows[top]
    if header[0] and sum(map(bool, header)) == len(below):
        header = ["", *header]
    cells = grid.cells[below]
    cells = cells.with_columns(spare=pl.lit(None, pl.String)) if len(header) > cells.width else cells
    return replace(grid, cells=cells, headers=header, widths=None)
