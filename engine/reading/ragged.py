"""Rows of a text file that have too few or too many fields."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine import wording
from engine.arrays import Bools
from engine.errors import InputError
from engine.reading.cells import Remarks, blank
from engine.reading.grid import Grid, texts


def check_widths(
    grid: Grid, header_row: int, below: pl.DataFrame, rows: pl.Series, name: str, remarks: Remarks
) -> None:
    """Refuse rows whose values may be in the wrong columns. `rows` are the positions of `below` in the grid."""
    assert grid.widths is not None
    header_width = int(grid.widths[header_row])
    if (grid.widths[header_row:] == header_width).all():
        return
    widths = grid.widths[rows.to_numpy()]
    named = max((index for index, header in enumerate(texts(grid.cells.row(header_row)), 1) if header), default=1)
    short, faulty = widths < named, _shifted(below, widths, header_width, named)
    if faulty.any():
        first, count = int(faulty.argmax()), int(faulty.sum())
        others = f" ({wording.count(count, 'row')} in all)" if count > 1 else ""
        remedy = "Add the missing cells" if short[first] else "Put quote marks around any cell that holds the separator"
        raise InputError(
            f"{name}, row {rows[first] + 1}, has {wording.count(int(widths[first]), 'field')} where the header has "
            f"{named}{others}, so its values may be in the wrong columns. {remedy}, or delete the row."
        )
    if short.any():
        remarks.note(f"Cells missing from the end of {wording.count(int(short.sum()), 'row')} were read as blank.")


def _shifted(cells: pl.DataFrame, widths: NDArray[np.int64], header_width: int, named: int) -> Bools:
    """The rows whose values may be in the wrong columns. Separators missing or spare at a row's end do no harm.

    The header row has `header_width` fields, and the last that is not blank is number `named`.
    """
    short, long = widths < named, widths > header_width
    last = cells.to_series(named - 1)
    faulty = widths > cells.width
    for beyond in cells.get_columns()[header_width:]:
        faulty |= ~blank(beyond).to_numpy()
    # A field too many pushes the last cell out of the table, which shows unless that cell is blank.
    if long.any() and not _habit(long) and blank(last).any():
        faulty |= long
    # A field too few leaves the last cell in an earlier column, which shows if they are of different sorts.
    if short.any() and not _habit(short):
        endings = (
            cells.filter(short).select(pl.concat_list(pl.all())).to_series().list.get(pl.Series(widths[short] - 1))
        )
        faulty[short] |= _sort(endings).is_in(["blank", *_sort(last).unique()]).to_numpy()
        # The file may have been cut off.
        faulty[-1] |= short[-1] and short.sum() == 1
    return faulty


def _habit(rows: Bools) -> bool:
    """Whether so many rows do this that it is how the file was written, and not damage."""
    return bool(rows.sum() >= max(5, len(rows) / 10) or (rows.all() and len(rows) > 1))


def _sort(cells: pl.Series) -> pl.Series:
    text = pl.first().str.strip_chars()
    return (
        cells.to_frame()
        .select(
            pl.when(text.fill_null("") == "")
            .then(pl.lit("blank"))
            .when(text.str.contains(r"^\d+[-/.]\w+[-/.]\d+"))
            .then(pl.lit("date"))
            .when(text.str.contains(r"^\W*\d"))
            .then(pl.lit("number"))
            .otherwise(pl.lit("words"))
        )
        .to_series()
    )
