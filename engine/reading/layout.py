"""Where the table is in a grid: its header, its data rows, and what lies around them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median_high

import polars as pl

from engine import wording
from engine.reading import headers, ragged
from engine.reading.cells import BLANK, ERROR, Remarks, blank
from engine.reading.footer import footer_length
from engine.reading.grid import OPENING_ROWS, Grid, filled_texts, texts
from engine.reading.numbers import CURRENCY
from engine.reading.spec import Column

_VALUE = re.compile(
    rf"\W*(?:{CURRENCY})?[\W\d]*\d[\W\d]*(?:{CURRENCY}\W*)?|[\W\d]+[eET][\W\d]+Z?|\d+\W*[A-Za-z]{{3,9}}\W*\d+"
)
# What people and programs write in place of a number. In a lone column it could otherwise pass for the header.
_SLIP = re.compile(
    rf"{BLANK}|{ERROR}|[-+]?inf(inity)?|tb[acd]|unknown|missing|nil|\?+"
    r"|(about|approx|circa|ca?|est)\W*\d[\W\d]*|[\W\d]*\d ?[a-z]{1,3}\W*"
)
_UNIT = re.compile(
    r"[-–=]+|\(\D*\)|\[\D*\]|%|bps?|years|[dmy]{2,4}([-/.][dmy]{2,4}){2}"
    r"|([£$€]|gbp|eur|usd) ?([km]|bn|'?000s?|p\.?a\.?)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Body:
    """A table's data rows, under headers that are all different."""

    cells: pl.DataFrame
    # Each row's position in the grid, and each header's column there.
    rows: pl.Series
    keys: dict[str, str]
    # The positions of the empty rows that were left out.
    empty: pl.Series


def _is_value(cell: str, *, alone: bool = False) -> bool:
    return bool(_VALUE.fullmatch(cell[:50]) or (alone and _SLIP.fullmatch(cell[:50])))


def find_header(grid: Grid, names: Callable[[list[str]], int]) -> int | None:
    """Of the well-filled opening rows, the one with most expected `names`, then most words. None if all are data."""
    opening = grid.cells.head(OPENING_ROWS).iter_rows()
    rows = {index: filled for index, row in enumerate(opening) if (filled := [*filter(str.strip, filter(None, row))])}
    if not rows:
        return None
    # Weighted by cells, so that a long preamble does not outvote a short table.
    usual = median_high(len(row) for row in rows.values() for _ in row)
    merits = {}
    after_data = False
    for index, row in rows.items():
        words = [cell for cell in texts(row) if not _is_value(cell, alone=usual == 1)]
        after_data |= usual == 1 and not words and index + 1 in rows
        if 2 * len(row) > usual and words and ((named := names(words)) or not after_data):
            # Among equals the first is the header, but in a lone column titles look the same and come before it.
            merits[index] = (named, len(words), index if usual == 1 and index + 1 in rows else -index)
        if len(words) < len(row) and len(merits) > 20:
            break
    best = max(merits, key=merits.__getitem__, default=None)
    if best is None or (not merits[best][0] and 4 * merits[best][1] <= 3 * len(rows[best])):
        return None
    return best


def opens_with_data(grid: Grid, header_row: int, names: Callable[[list[str]], int]) -> bool:
    """Whether a full row of values comes first, so that the words on `header_row` are a slip or a closing note."""
    rows = [filled for row in grid.cells.head(header_row + 1).iter_rows() if (filled := filled_texts(row))]
    first, header = rows[0], rows[-1]
    return not names(header) and len(first) >= len(header) and all(map(_is_value, first))


def header_cells(grid: Grid, header_row: int) -> list[str]:
    return texts(grid.cells.row(header_row))


def count_matches(columns: Sequence[Column], chosen: Sequence[str]) -> Callable[[list[str]], int]:
    """Counts a row's cells that name an expected column, or that the user has `chosen` for one."""
    chosen_keys = set(map(headers.key, chosen))
    return lambda row: len(headers.candidates(row, columns)) + len(chosen_keys.intersection(map(headers.key, row)))


def cut_out(grid: Grid, header_row: int | None, name: str, remarks: Remarks) -> Body:
    """The rows below `header_row` that hold data. Pass None where the grid has its own headers, or none."""
    if header_row is None:
        start, written = 0, texts(grid.headers or [""] * grid.cells.width)
    else:
        start, written = header_row + 1, header_cells(grid, header_row)
        if header_row:
            remarks.note(f"The header is on row {start}; what is above it was passed over.")
        under = list(filter(None, header_cells(grid, start))) if start < grid.cells.height else []
        # In a lone column, a dash is a missing value.
        if (
            under
            and (sum(map(bool, written)) > 1 or not _SLIP.fullmatch(under[0]))
            and all(map(_UNIT.fullmatch, under))
        ):
            remarks.note("The row under the header holds only units or dashes, and was left out.")
            start += 1
    below = grid.cells.slice(start)
    empty = _rows_where(below, blank)
    if below.width == 1:
        # A frame's null, or a written "", is a cell that was left blank.
        empty = empty.clear() if grid.headers else empty.filter(below.to_series().gather(empty).ne_missing(""))
    repeats = empty.clear() if header_row is None else _rows_where(below, lambda cells: _same(cells, grid, header_row))
    rows = pl.int_range(start, grid.cells.height, dtype=pl.UInt32, eager=True)
    if len(empty) or len(repeats):
        keep = pl.repeat(True, below.height, eager=True).scatter(empty, False).scatter(repeats, False)
        below, rows = below.filter(keep), rows.filter(keep)
    footer = 0 if grid.headers else footer_length(below, rows)
    below, rows = below.head(below.height - footer), rows.head(len(rows) - footer)
    left_out = {"empty row": len(empty), "repeated header": len(repeats), "closing total or note": footer}
    for what, count in left_out.items():
        if count:
            counted = wording.count(count, what, "closing totals or notes" if "total" in what else None)
            remarks.note(f"{counted} {'was' if count == 1 else 'were'} left out.")
    if grid.widths is not None and below.height:
        ragged.check_widths(grid, rows[0] if header_row is None else header_row, below, rows, name, remarks)
    used = [index for index, cells in enumerate(below) if written[index] or not blank(cells).all()]
    # polars would take these for patterns that select other columns.
    written = [f"({header})" if re.fullmatch(r"\*|\^.*\$", header) else header for header in written]
    names = headers.unique(written)
    if any(written[index] and written[index] != names[index] for index in used):
        remarks.note("Headers that repeat were numbered, from (2).")
    keys = {names[index]: below.columns[index] for index in used}
    cells = pl.DataFrame({header: below[key] for header, key in keys.items()})
    return Body(cells, rows, keys, empty + start)


def _same(cells: pl.Series, grid: Grid, header_row: int) -> pl.Series:
    header = grid.cells[header_row, cells.name]
    # Files joined end to end keep the byte order mark of each.
    return cells.is_null() if header is None else ((cells == header) | (cells == "\ufeff" + header)).fill_null(False)


def _rows_where(frame: pl.DataFrame, test: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """The rows in which every cell passes. The fullest column rules out nearly all, so the rest are barely read."""
    if not frame.width:
        return pl.Series(dtype=pl.UInt32)
    fullest, *rest = sorted(frame, key=pl.Series.null_count)
    rows = test(fullest).arg_true()
    for cells in rest:
        rows = rows.filter(test(cells.gather(rows))) if len(rows) else rows
    return rows
