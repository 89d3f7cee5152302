"""Tables as CSV and xlsx, in which text stays text and numbers stay numbers."""

import io
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import Any

import polars as pl
import polars.selectors as cs

ROWS_PER_SHEET = 1_048_575
LONGEST_SHEET_NAME = 31


def table_file(name: str, table: pl.DataFrame, kind: str) -> bytes:
    return csv(table) if kind == "csv" else workbook([(name, table)])


def example_file(example: pl.DataFrame | Mapping[str, pl.DataFrame]) -> tuple[str, bytes]:
    """An input's example, and its file's ending."""
    return ("csv", csv(example)) if isinstance(example, pl.DataFrame) else ("xlsx", workbook(example.items()))


def csv(table: pl.DataFrame) -> bytes:
    # A spreadsheet would run text that starts like a formula. A leading apostrophe stops it.
    text = (cs.string() | cs.enum() | cs.categorical()).cast(pl.String)
    safe = table.with_columns(text.str.replace(r"^(\s*[=+\-@]|[\t\r])", "'$1"))
    # Excel needs the mark to read the file as UTF-8.
    return safe.write_csv(include_bom=True).encode()


def workbook(sheets: Iterable[tuple[str, pl.DataFrame]], created: datetime | None = None) -> bytes:
    """A sheet for each named table. One longer than Excel allows runs on over further sheets."""
    from xlsxwriter import Workbook

    file = io.BytesIO()
    with Workbook(file, {"constant_memory": True}) as book:
        book.set_properties({"created": created} if created else {})
        heading = book.add_format({"bold": True, "font_color": "white", "bg_color": "#12436D"})
        day = book.add_format({"num_format": "yyyy-mm-dd"})
        for name, table in sheets:
            for part, first in enumerate(range(0, max(table.height, 1), ROWS_PER_SHEET), start=1):
                suffix = f" ({part})" if first else ""
                sheet = book.add_worksheet(name[: LONGEST_SHEET_NAME - len(suffix)] + suffix)
                _fill(sheet, table.slice(first, ROWS_PER_SHEET), heading, day)
    return file.getvalue()


def _fill(sheet: Any, table: pl.DataFrame, heading: Any, day: Any) -> None:
    sheet.freeze_panes(1, 0)
    for column, name in enumerate(table.columns):
        longest = max([len(name), *(len(str(cell)) for cell in table[name].head(100))])
        sheet.set_column(column, column, min(longest + 2, 60))
        sheet.write_string(0, column, name, heading)
    for row, cells in enumerate(table.iter_rows(), start=1):
        for column, cell in enumerate(cells):
            # Excel has no dates before 1900.
            if isinstance(cell, date) and cell.year > 1900:
                sheet.write_datetime(row, column, cell, day)
            elif isinstance(cell, int | float):
                sheet.write(row, column, cell)
            elif cell is not None:
                sheet.write_string(row, column, str(cell))
