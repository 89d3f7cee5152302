"""What every format is read into, before anything is known of headers or types."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine.errors import LimitError
from engine.reading.spec import Limits

LONGEST_CELL = 10**6
# The rows among which a table must begin.
OPENING_ROWS = 200
Kind = Literal["number", "date", "text", "empty"]


@dataclass(frozen=True)
class Grid:
    """The cells of a text file, a sheet or a frame. Row 0 is a spreadsheet's row 1."""

    cells: pl.DataFrame
    # A frame or a Parquet file names its columns, and they keep their types. All other cells are text.
    headers: list[str] | None = None
    sheet: str | None = None
    hidden: bool = False
    separator: str | None = None
    # How many fields each row of a text file had before it was padded or cut to fit `cells`.
    widths: NDArray[np.int64] | None = None
    # How a workbook counts serial days.
    epoch: str | None = None
    # Those cells of text columns that were stored as numbers, which no decimal mark can affect. Costly, so on demand.
    stored_numbers: Callable[[], pl.DataFrame] = pl.DataFrame
    # What each stretch of a column has been found to hold, for the several inputs that look at one file.
    kinds: dict[Hashable, Kind] = field(default_factory=dict, init=False)


def texts(row: Sequence[object]) -> list[str]:
    return ["" if cell is None else " ".join(str(cell).split()) for cell in row]


def filled_texts(row: Sequence[object]) -> list[str]:
    return list(filter(None, texts(row)))


def check_size(name: str, limits: Limits, *, rows: int = 0, columns: int = 0) -> None:
    if rows > limits.rows:
        raise LimitError(f"{name} has more rows than the limit of {limits.rows:,}. Split it, or leave some out.")
    if columns > limits.columns:
        raise LimitError(
            f"{name} has {columns:,} columns, and the limit is {limits.columns:,}. Delete those that are not needed."
        )


def check_cells(name: str, grid: Grid) -> None:
    """Every later step would copy an enormous cell, and some a character at a time."""
    lengths = grid.cells.select(pl.col(pl.String).str.len_bytes().max())
    check_bytes(f"A cell of {name}", max((column[0] or 0 for column in lengths), default=0), LONGEST_CELL)


def check_bytes(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise LimitError(
            f"{what} is {in_bytes(size)}, and the limit is {in_bytes(limit)}. Leave out what is not needed."
        )


def in_bytes(count: int) -> str:
    unit, name = next(((u, n) for u, n in ((1e9, "GB"), (1e6, "MB"), (1e3, "kB")) if count >= u), (1, "bytes"))
    return f"{count / unit:.4g} {name}"
