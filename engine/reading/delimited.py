"""A text file with any usual separator to a grid."""

import math
import re
from contextlib import suppress
from typing import IO

import charset_normalizer
import numpy as np
import polars as pl

from engine.errors import InputError, LimitError
from engine.reading.fields import Fields, breaks_outside_quotes
from engine.reading.grid import OPENING_ROWS, Grid, check_size, in_bytes
from engine.reading.overlap import meanwhile
from engine.reading.separators import SEPARATORS, find_separator
from engine.reading.spec import Limits

_OPENING_BYTES = 100_000
_MOST_PADDING = 50_000_000
_BLOCK = 1 << 20
# More than the largest capital model, which may be one line of JSON.
LONGEST_LINE = 25 * 10**6
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x1f]")
_MARKUP = re.compile(r'\s*(<[?!a-zA-Z][^>]*>\s*<|\[?\s*\{\s*")')
_NO_TABLE = "{} is not a table that can be read. Save it as CSV (UTF-8), .xlsx or Parquet."


def check_long_text(file: IO[bytes], name: str, limits: Limits) -> None:
    """Refuse a text that is plainly past a limit, without holding it. `text_grid` makes the exact count."""
    block = file.read(_BLOCK)
    opening = re.sub(rb"\r\n?", b"\n", block.replace(b"\0", b""))
    separator = find_separator(opening[:_OPENING_BYTES].decode("latin-1"))
    # The last row is cut off, perhaps inside quote marks.
    widths = next(Fields.of(opening + b'"' * (opening.count(b'"') % 2), separator).widths())
    check_size(name, limits, columns=int(widths[: min(len(widths) - 1, OPENING_ROWS)].max(initial=0)))
    rows = quotes = line = 0
    while block:
        ends = b"\n" if b"\n" in block else b"\r"
        if line + (block.find(ends) if ends in block else len(block)) > LONGEST_LINE:
            raise LimitError(f"{name} has a line longer than the limit of {in_bytes(LONGEST_LINE)}. Export it again.")
        line = len(block) - block.rfind(ends) - 1 + line * (ends not in block)
        rows += breaks_outside_quotes(b'"' * (quotes % 2) + block, ends.decode())
        quotes += block.count(b'"') if b'"' in block else 0
        check_size(name, limits, rows=rows - OPENING_ROWS)
        block = file.read(_BLOCK)


def text_grid(data: bytes, name: str, limits: Limits) -> Grid:
    # Older systems end a file with Ctrl-Z, and pad fields with nulls.
    data = _utf8(data, name).removesuffix(b"\x1a").replace(b"\0", b"")
    opening = data[:_OPENING_BYTES].decode(errors="ignore")
    if len(_CONTROL.findall(opening)) > len(opening) / 100 or _MARKUP.match(opening):
        raise InputError(_NO_TABLE.format(name))
    if not opening.removeprefix("sep=").strip(",; \t\r\n"):
        raise InputError(f"{name} is empty. Export it again, with a header row and its data.")
    if re.search(r"\r[^\n]", opening):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if declared := re.match(rb'"?sep=([ -~\t])"?[,;\t]*\r?\n', data, re.IGNORECASE):
        # Excel does not show this line, so it has no row number.
        separator, data = declared[1].decode(), data[declared.end() :]
    else:
        separator = find_separator(opening)
    fields = Fields.of(data, separator)
    # One runaway row must not widen all the others. `widths` keeps the evidence of it.
    width = int(next(fields.widths())[:OPENING_ROWS].max())
    check_size(name, limits, rows=fields.rows() - OPENING_ROWS, columns=width)
    if fields.rows() * width > len(data) + _MOST_PADDING:
        raise LimitError(f"{name} has rows that lack over {_MOST_PADDING:,} fields in all. Export it again.")
    with meanwhile(lambda: np.concatenate(list(fields.widths())), len(data)) as widths:
        cells = _cells(fields, separator, width, name)
        # Later rows may end in spare separators, and what follows those has to be seen to be blank.
        widest = int(widths().max())
        if width < widest and (widest - width) * fields.rows() <= _MOST_PADDING and widest <= limits.columns:
            cells = _cells(fields, separator, widest, name)
    return Grid(cells, separator=separator if separator in SEPARATORS else None, widths=widths())


def _utf8(data: bytes, name: str) -> bytes:
    # Judged on its looks, UTF-8 with "€" or "−" beside digits is taken for Windows-1252. With a sample of one
    # character, the first of these encodings that fits the whole file wins.
    text = charset_normalizer.from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf, steps=1, chunk_size=1
    ).best()
    if text is None:
        raise InputError(_NO_TABLE.format(name))
    return str(text).encode()


def _cells(fields: Fields, separator: str, width: int, name: str) -> pl.DataFrame:
    with suppress(pl.exceptions.PolarsError):
        cells = pl.read_csv(
            fields.data,
            has_header=False,
            separator=separator,
            schema={str(index): pl.String for index in range(width)},
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
            raise_if_empty=False,
        )
        if cells.height == fields.rows():
            return cells
    raise InputError(f"{name} has stray quote marks or line breaks that run its rows together. Save it again as CSV.")
