"""A text file with any usual separator to a grid."""

import csv
import io
import re
from statistics import mode

import charset_normalizer
import polars as pl

from engine.errors import InputError
from engine.reading.fields import count_fields
from engine.reading.grid import Grid, check_size
from engine.reading.spec import Limits

# In order of preference: a comma is the likeliest to be there for another reason.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "vertical bars", ",": "commas"}
_NO_SEPARATOR = "\x1f"
_OPENING_BYTES = 100_000
_OPENING_ROWS = 200
_SPARE_COLUMNS = 4


def text_grid(data: bytes, name: str, limits: Limits) -> Grid:
    text = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    opening = str(text)[:_OPENING_BYTES]
    if text is None or "\0" in opening or re.match(r'\s*(<[?!a-zA-Z][^,;\t]*>\s*<|\[?\s*\{\s*")', opening):
        raise InputError(f"{name} is not a table that can be read. Save it as CSV (UTF-8), .xlsx or Parquet.")
    if not opening.strip():
        raise InputError(f"{name} is empty. Export it again, with a header row and its data.")
    data = str(text).encode().removesuffix(b"\x1a")
    if opening.count("\r") > 2 * opening.count("\n") + opening.count("\r\r"):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if declared := re.match(rb'"?sep=([ -~\t])"?[,;\t]*\r?\n', data, re.IGNORECASE):
        # Excel does not show this line, so it has no row number.
        separator, data = declared[1].decode(), data[declared.end() :]
    else:
        separator = _separator(opening)
    data, widths = count_fields(data, separator)
    # One runaway row must not widen all the others. `widths` keeps the evidence of it.
    width = min(widths.max(), widths[:_OPENING_ROWS].max() + _SPARE_COLUMNS)
    check_size(name, limits, rows=len(widths) - _OPENING_ROWS, columns=width)
    try:
        cells = pl.read_csv(
            data,
            has_header=False,
            separator=separator,
            schema={str(index): pl.String for index in range(width)},
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
            raise_if_empty=False,
        )
    except pl.exceptions.PolarsError:
        raise InputError(f"{name} has rows that cannot be told apart. Open it and save it again as CSV.") from None
    return Grid(cells, separator=separator if separator in SEPARATORS else None, widths=widths[-cells.height :])


def _separator(opening: str) -> str:
    """The separator that splits most rows, and a header to match."""
    lines = [line for line in io.StringIO(opening, newline=None) if line.strip()][:_OPENING_ROWS]
    merits = {separator: _merit(lines, separator) for separator in SEPARATORS}
    best = max(merits, key=merits.__getitem__)
    splits_most, header_width, splits_any = merits[best]
    # Under a lone header, "1,5" is a number.
    split = [line for line in lines if best in line]
    numbers = best not in lines[0] and all(re.fullmatch(r"\W*[\d. ]+(,\d+|(,\d{3})+[.\d]*)\W*", line) for line in split)
    return best if splits_any and (header_width or splits_most) and not numbers else _NO_SEPARATOR


def _merit(lines: list[str], separator: str) -> tuple[bool, int, bool]:
    rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    split = [row for row in rows if len(row) > 1]
    if not split:
        return False, 0, False
    usual = mode(len(row) for row in split)
    headed = any(
        len(row) >= max(2, usual - 1) and any(row) and not any(re.search(r"^\W*\d|\d[.,;/-]\d", cell) for cell in row)
        for row in split
    )
    return 2 * len(split) > len(rows), usual * (headed and len(split) > 1), True
