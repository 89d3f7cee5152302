"""A Parquet file to a grid, once its footer and page headers have shown what it unpacks to.

polars trusts them and does not show them, so they are read here.
They are the `FileMetaData` and `PageHeader` of parquet.thrift, in Thrift's compact protocol.
"""

import io
from collections.abc import Iterator
from typing import IO, Any

import polars as pl
import polars.selectors as cs

from engine.errors import InputError
from engine.reading.frames import frame_grid
from engine.reading.grid import Grid, check_bytes, check_size
from engine.reading.spec import Limits

_DAMAGED = "{} is a damaged or incomplete Parquet file. Export it again."
_BYTES_A_VALUE = 8
_LONGEST_TEXT = 10**8
# Field numbers: of the file and a row group, of a column chunk and its metadata, and of a page.
_ROWS, _ROW_GROUPS, _COLUMNS = 3, 4, 1
_METADATA, _PATH, _VALUES, _FIRST_PAGE, _DICTIONARY_PAGE = 3, 3, 5, 9, 11
_UNPACKED, _PACKED, _DATA, _DICTIONARY, _DATA_V2, _PAGE_VALUES = 2, 3, 5, 7, 8, 1
_TRUE, _FALSE, _BYTE, _DOUBLE, _BINARY, _LIST, _SET, _STRUCT = 1, 2, 3, 7, 8, 9, 10, 12
_INTEGERS = (4, 5, 6)


def parquet_grid(data: bytes, name: str, limits: Limits) -> Grid:
    try:
        frame = pl.read_parquet(io.BytesIO(data))
        # The footer counts a repeated text once. So far it is held once, but parsing would copy it.
        text = frame.with_columns(pl.col(pl.Categorical).cast(pl.String), cs.enum().cast(pl.String))
        check_bytes(f"Unpacked, {name}", int(text.estimated_size()), limits.file_bytes)
        return frame_grid(text, name, limits)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, OverflowError):
        raise InputError(_DAMAGED.format(name)) from None


def parquet_size(file: IO[bytes], name: str, limits: Limits) -> int:
    """A run of equal values packs to nothing, so each counts for at least the bytes of a number."""
    try:
        file.seek(-8, io.SEEK_END)
        file.seek(-8 - int.from_bytes(file.read(4), "little"), io.SEEK_END)
        footer = _value(file, _STRUCT)
        groups = footer[_ROW_GROUPS]
        chunks = [chunk[_METADATA] for group in groups for chunk in group[_COLUMNS]]
        check_size(name, limits, rows=footer[_ROWS], columns=len({chunk[_PATH][0] for chunk in chunks}))
        if footer[_ROWS] != sum(group[_ROWS] for group in groups) or any(
            not 0 <= group[_ROWS] <= chunk[_METADATA][_VALUES] for group in groups for chunk in group[_COLUMNS]
        ):
            raise ValueError
        size = sum(max(sum(_pages(file, chunk)), _BYTES_A_VALUE * chunk[_VALUES]) for chunk in chunks)
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        raise InputError(_DAMAGED.format(name)) from None
    check_bytes(f"Unpacked, {name}", size, limits.file_bytes)
    return int(size)


def _pages(file: IO[bytes], chunk: dict[int, Any]) -> Iterator[int]:
    """The unpacked size of each page. polars sets aside room for a damaged count, and so aborts the process."""
    file.seek(chunk.get(_DICTIONARY_PAGE) or chunk[_FIRST_PAGE])
    left = chunk[_VALUES]
    while left:
        page = _value(file, _STRUCT)
        counts = page.get(_DICTIONARY) or page.get(_DATA) or page[_DATA_V2]
        most = page[_UNPACKED] + 1 if _DICTIONARY in page else left
        if min(page[_UNPACKED], page[_PACKED], counts[_PAGE_VALUES]) < 0 or counts[_PAGE_VALUES] > most:
            raise ValueError
        left -= 0 if _DICTIONARY in page else counts[_PAGE_VALUES]
        file.seek(page[_PACKED], io.SEEK_CUR)
        yield page[_UNPACKED]


def _value(stream: IO[bytes], kind: int) -> Any:
    if kind in _INTEGERS:
        zigzag = _varint(stream)
        return (zigzag >> 1) ^ -(zigzag & 1)
    if kind == _STRUCT:
        return dict(_fields(stream))
    if kind in (_LIST, _SET):
        count, item = divmod(stream.read(1)[0], 16)
        return [_value(stream, item) for _ in range(_varint(stream) if count == 15 else count)]
    if kind == _BINARY:
        return stream.read(min(_varint(stream), _LONGEST_TEXT))
    return stream.read({_TRUE: 1, _FALSE: 1, _BYTE: 1, _DOUBLE: 8}[kind])[0]


def _fields(stream: IO[bytes]) -> Iterator[tuple[int, Any]]:
    number = 0
    while head := stream.read(1)[0]:
        step, kind = divmod(head, 16)
        number = number + step if step else _value(stream, _INTEGERS[0])
        yield number, kind == _TRUE if kind in (_TRUE, _FALSE) else _value(stream, kind)


def _varint(stream: IO[bytes]) -> int:
    value = 0
    for shift in range(0, 70, 7):
        byte = stream.read(1)[0]
        value |= (byte & 127) << shift
        if byte < 128:
            return value
    raise OverflowError
