"""A text file with any usual separator to a grid."""

import csv
import io
import math
import re
from concurrent.futures import ThreadPoolExecutor
from statistics import mode

import charset_normalizer
import numpy as np
import polars as pl

from engine.errors import InputError
from engine.reading.fields import Fields
from engine.reading.grid import Grid, check_size
from engine.reading.spec import Limits

# In order of preference: a comma is the likeliest to be there for another reason.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "vertical bars", ",": "commas"}
_NO_SEPARATOR = "\x1f"
_OPENING_BYTES = 100_000
_OPENING_ROWS = 200
_SPARE_COLUMNS = 20
_MARKUP = re.compile(r'\s*(<[?!a-zA-Z][^>]*>\s*<|\[?\s*\{\s*")')
_NO_TABLE = "{} is not a table that can be read. Save it as CSV (UTF-8), .xlsx or Parquet."


def text_grid(data: bytes, name: str, limits: Limits) -> Grid:
    data = _utf8(data, name).removesuffix(b"\x1a")
    opening = data[:_OPENING_BYTES].decode(errors="ignore")
    if "\0" in opening or _MARKUP.match(opening):
        raise InputError(_NO_TABLE.format(name))
    if not opening.strip(",; \t\r\n"):
        raise InputError(f"{name} is empty. Export it again, with a header row and its data.")
    if opening.count("\r") > 2 * opening.count("\n") + opening.count("\r\r"):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if declared := re.match(rb'"?sep=([ -~\t])"?[,;\t]*\r?\n', data, re.IGNORECASE):
        # Excel does not show this line, so it has no row number.
        separator, data = declared[1].decode(), data[declared.end() :]
    else:
        separator = _separator(opening)
    fields = Fields.of(data, separator)
    # One runaway row must not widen all the others. `widths` keeps the evidence of it.
    width = int(next(fields.widths())[:_OPENING_ROWS].max())
    check_size(name, limits, rows=fields.rows() - _OPENING_ROWS, columns=width)
    with ThreadPoolExecutor(1) as pool:
        widths = pool.submit(lambda: np.concatenate(list(fields.widths())))
        cells = _cells(fields.data, separator, width, name)
        # Later rows may end in a few spare separators, and what follows those has to be seen to be blank.
        if width < (widest := min(int(widths.result().max()), width + _SPARE_COLUMNS)):
            cells = _cells(fields.data, separator, widest, name)
    return Grid(cells, separator=separator if separator in SEPARATORS else None, widths=widths.result())


def _utf8(data: bytes, name: str) -> bytes:
    # Judged on its looks, UTF-8 with "€" or "−" beside digits is taken for Windows-1252. With a sample of one
    # character, the first of these encodings that fits the whole file wins.
    text = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf, steps=1, chunk_size=1
    ).best()
    if text is None:
        raise InputError(_NO_TABLE.format(name))
    return str(text).encode()


def _cells(data: bytes, separator: str, width: int, name: str) -> pl.DataFrame:
    try:
        return pl.read_csv(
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
