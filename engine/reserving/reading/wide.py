"""A triangle as it is drawn: origins down, lags across, with whatever titles and totals surround it."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from engine import wording
from engine.errors import InputError
from engine.reading import headers, numbers
from engine.reading.cells import Cells, Parsed, Remarks, blank, blanked, shorten
from engine.reading.grid import Grid
from engine.reading.spec import Reading
from engine.reserving.reading.entries import Entries, Figures
from engine.reserving.reading.long import ORIGIN, PREMIUM
from engine.reserving.reading.periods import LAG, NOT_A_PERIOD, TOTAL, is_period, read_lags, read_periods

_OPENING_ROWS = 200
_MOST_ROWS = 2000
_LIKE_AN_ORIGIN = re.compile(r"prior|earlier|^\S*\d\S*$", re.IGNORECASE)


@dataclass(frozen=True)
class Wide:
    """Where the triangle is in a grid. A frame's header is on row -1."""

    grid: Grid
    header_row: int
    header: list[str]
    origin_column: int
    lag_columns: list[int]

    def place(self, name: str, row: int, column: int) -> str:
        where = name if self.grid.sheet is None else f'{name}, sheet "{self.grid.sheet}"'
        return f'{where}, row {row + 1}, column "{self.header[column] or column + 1}"'


def _texts(grid: Grid, rows: int) -> list[list[str]]:
    return [
        ["" if cell is None else unicodedata.normalize("NFKC", str(cell)).strip() for cell in row]
        for row in grid.cells.head(rows).iter_rows()
    ]


def find_wide(grid: Grid) -> Wide | None:
    """The first row with three or more evenly rising numbers after its first cell, if origins stand below it."""
    if grid.cells.height > _MOST_ROWS:
        return None
    rows = _texts(grid, _OPENING_ROWS)
    for at, row in enumerate(rows) if grid.headers is None else [(-1, grid.headers)]:
        lags = {column: int(lag[1]) for column, cell in enumerate(row) if column and (lag := LAG.fullmatch(cell))}
        steps = [later - earlier for earlier, later in pairwise(lags.values())]
        if len(steps) >= 2 and min(steps) > 0 and steps[0] == steps[1]:
            before = range(min(lags))
            named = [column for column in before if headers.candidates([row[column]], [ORIGIN])]
            for column in (*named, *before):
                if any(is_period(below[column]) for below in rows[at + 1 :]):
                    return Wide(grid, at, row, column, list(lags))
    return None


def read_wide(wide: Wide, name: str, reading: Reading, remarks: Remarks) -> Entries:
    rows, lags = _origin_rows(wide, name, remarks), wide.lag_columns
    labels = wide.grid.cells.to_series(wide.origin_column).gather(rows)
    origins, grain = read_periods(Cells("origin", labels, lambda n: wide.place(name, rows[n], wide.origin_column)))
    heads = pl.Series([wide.header[column].strip() for column in lags])
    lag, how = read_lags(Cells("lag", heads, lambda _: f"the header of {name}"), origins[:, None], grain)
    remarks.note(f"The file has a row for each origin and a column for each lag. {how}")
    if wide.header_row > 0:
        remarks.note(f"The header is on row {wide.header_row + 1}; what is above it was passed over.")

    premium = _premium_column(wide, name, reading)
    used = [*lags, *premium]
    _check_ends(wide, name, rows, int(lag.min()), premium)
    if unused := [
        f'"{shorten(head)}"' for at, head in enumerate(wide.header) if head and at not in (*used, wide.origin_column)
    ]:
        remarks.note(f"Columns left out: {wording.listing(unused)}.")
    figures = _figures(wide, name, rows, used, reading, remarks)
    row, column = np.indices(lag.shape).reshape(2, -1)
    columns = {"value": figures.at(column * len(rows) + row)}
    if premium:
        columns["premium"] = figures.at(len(lags) * len(rows) + row)
    return Entries(name, grain, origins[row], lag.ravel(), columns, ("value",), wide=True)


def _origin_rows(wide: Wide, name: str, remarks: Remarks) -> list[int]:
    """The triangle ends where an origin comes round again below a row of something else."""
    origins: dict[int, str] = {}
    others: dict[int, list[str]] = {}
    for at, row in list(enumerate(_texts(wide.grid, _MOST_ROWS)))[wide.header_row + 1 :]:
        label = row[wide.origin_column]
        if not is_period(label):
            others |= {at: row} if any(row) and row != wide.header else {}
        elif label in origins.values() and at - 1 not in origins:
            remarks.note(f"A second table, from row {at + 1}, was left out.")
            break
        else:
            origins[at] = label
    last = max(origins)
    for at, row in others.items():
        label = row[wide.origin_column]
        has_figures = any(re.fullmatch(r"\W*\d[\W\d]*", row[column]) for column in wide.lag_columns)
        among = at < last or (at == last + 1 and _LIKE_AN_ORIGIN.search(label))
        if has_figures and among and not any(re.search(TOTAL, cell) for cell in row[: wide.lag_columns[0]]):
            raise InputError(
                f'{wide.place(name, at, wide.origin_column)} holds "{shorten(label)}", {NOT_A_PERIOD}, '
                "or delete the row."
            )
    if others:
        remarks.note(f"Left out as totals or notes: {wording.count(len(others), 'row')}.")
    return list(origins)


def _check_ends(wide: Wide, name: str, rows: list[int], first_lag: int, premium: list[int]) -> None:
    """A slip in the header must not cost the triangle its first or last column."""
    if first_lag > 0:
        raise InputError(f"The header of {name} starts at lag {first_lag + 1}. Add the earlier lags, or correct it.")
    last, after = wide.lag_columns[-1], wide.lag_columns[-1] + 1
    if after < len(wide.header) and after not in premium:
        filled = [~blank(wide.grid.cells.to_series(column).gather(rows)) for column in (last, after)]
        # A total has a figure for every origin, and a further lag has one for fewer than the lag before it.
        if 0 < filled[1].sum() < filled[0].sum() and not re.fullmatch(r"(?i)notes?|comments?", wide.header[after]):
            raise InputError(
                f"{wide.place(name, rows[filled[1].arg_true()[0]], after)} seems to continue the triangle, but its "
                "header is not a lag. Give the column its lag, or delete it."
            )


def _premium_column(wide: Wide, name: str, reading: Reading) -> list[int]:
    heads = headers.unique(wide.header)
    if "premium" not in reading.columns:
        found = headers.candidates(heads, [PREMIUM]).get("premium", [])
        if len(found) > 1:
            raise InputError(f"{name} has more than one column of premium. Name one in columns, or delete the others.")
        return list(map(heads.index, found))
    if (wanted := reading.columns["premium"]) is None:
        return []
    if (header := headers.lookup(wanted, heads)) is None:
        raise InputError(f'{name} has no column "{wanted}".')
    return [heads.index(header)]


def _figures(wide: Wide, name: str, rows: list[int], used: list[int], reading: Reading, remarks: Remarks) -> Figures:
    """The columns end to end, so that they share one decimal mark."""
    columns = [wide.grid.cells.to_series(column) for column in used]
    in_sheet = wide.grid.stored_numbers()
    nothing = pl.repeat(None, wide.grid.cells.height, dtype=pl.Float64, eager=True)
    stored = pl.concat(
        (column if column.dtype.is_numeric() else in_sheet.get_column(column.name, default=nothing))
        .gather(rows)
        .cast(pl.Float64)
        for column in columns
    )
    text = pl.concat(column.gather(rows).cast(pl.String) for column in columns)
    cells = Cells("the triangle", text, lambda n: wide.place(name, rows[n % len(rows)], used[n // len(rows)]))
    survey = numbers.NumberSurvey(blanked(text, stored.is_not_null()))
    mark = reading.decimal or numbers.decimal_mark(cells, survey, list, wide.grid.separator, remarks)
    parsed = numbers.parse(cells, survey, mark, remarks, mixed=False)
    remarks.settle()
    return Figures.of(cells, Parsed(parsed.values.fill_null(stored), parsed.unreadable))
