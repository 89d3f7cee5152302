"""polars and pandas frames: their columns come named and typed."""

import sys
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs

from engine.errors import ParamError
from engine.reading.cells import blanked
from engine.reading.grid import Grid, check_size
from engine.reading.spec import Limits

# It stands where a file's name would, which is as often the start of a sentence as the middle.
NAME = "DataFrame"
# Years 1 to 9999, in days from 1970.
_CALENDAR = (-719_162, 2_932_896)


def frame_grid(frame: Any, name: str, limits: Limits) -> Grid:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        lazy = frame.lazy()
        check_size(name, limits, rows=lazy.select(pl.len()).collect().item(), columns=len(lazy.collect_schema()))
        whole = lazy.collect()
        return _grid(whole.get_columns(), whole.columns)
    # Whoever holds a pandas frame has imported pandas.
    if "pandas" in sys.modules and isinstance(frame, sys.modules["pandas"].DataFrame):
        check_size(name, limits, rows=frame.shape[0], columns=frame.shape[1])
        return _pandas_grid(frame)
    raise ParamError(f"Data must be a path, a polars frame or a pandas frame, not {type(frame).__name__}.")


def _grid(columns: list[pl.Series], headers: list[str]) -> Grid:
    """Leave only text, whole numbers, Float64 and dates."""
    cells = pl.DataFrame({str(index): _flat(column.alias("")) for index, column in enumerate(columns)})
    return Grid(cells.with_columns(cs.float().fill_nan(None)), headers=headers)


def _flat(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if dtype in (pl.Date, pl.Datetime):
        return _dates(column)
    if dtype.is_integer() or dtype == pl.Float64:
        return column
    if dtype.is_numeric():
        return column.cast(pl.Float64)
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary, pl.Duration):
        return pl.Series([None if cell is None else str(cell) for cell in column.to_list()], dtype=pl.String)
    return column.cast(pl.String)


def _dates(column: pl.Series) -> pl.Series:
    """Databases store "infinity" as a day past the end of the calendar, which is unreadable here."""
    ticks_a_second = {"ms": 10**3, "us": 10**6, "ns": 10**9}.get(getattr(column.dtype, "time_unit", ""))
    day = column.to_physical() // (86_400 * ticks_a_second if ticks_a_second else 1)
    beyond = ~day.is_between(*_CALENDAR).fill_null(True)
    dates = blanked(column, beyond).dt.date()
    return dates.cast(pl.String).set(beyond, "out of range") if beyond.any() else dates


def _pandas_grid(frame: Any) -> Grid:
    """Column by column, because `pl.from_pandas` needs pyarrow for text."""
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        dated = frame.index.inferred_type in ("datetime64", "date", "period") and not frame.index.name
        frame = (frame.rename_axis("date") if dated else frame).reset_index(allow_duplicates=True)
    columns = [column for _, column in frame.infer_objects().items()]
    grid = _grid([_from_pandas(column) for column in columns], [str(header) for header in frame.columns])
    mixed = {
        str(index): pl.Series([cell if isinstance(cell, float) else None for cell in column], dtype=pl.Float64)
        for index, column in enumerate(columns)
        if column.dtype == object
    }
    return replace(grid, stored_numbers=lambda: pl.DataFrame(mixed).fill_nan(None))


def _from_pandas(column: Any) -> pl.Series:
    blank = column.isna().to_numpy()
    if column.dtype.kind == "M":
        return pl.Series(column.dt.tz_localize(None).to_numpy().astype("datetime64[D]"))
    if column.dtype.kind in "iuf":
        values = pl.Series(column.fillna(0).to_numpy())
    else:
        values = pl.Series(list(map(str, column.tolist())), dtype=pl.String)
    return values.scatter(np.flatnonzero(blank), None)
