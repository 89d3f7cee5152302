"""What a Parquet file says that it unpacks to. polars does not show a file's footer, so it is read here.

The footer is a `FileMetaData` of parquet.thrift, in Thrift's compact protocol.
"""

import io
from collections.abc import Iterator
from typing import IO, Any

from engine.errors import InputError
from engine.reading.grid import check_bytes, check_size
from engine.reading.spec import Limits

DAMAGED = "{} is a damaged or incomplete Parquet file. Export it again."
_LONGEST_FOOTER = 10**8
_BYTES_A_VALUE = 8
# Field numbers: of the file, a row group, a column chunk, and its metadata.
_ROWS, _ROW_GROUPS, _COLUMNS, _GROUP_ROWS, _METADATA, _PATH, _VALUES, _UNPACKED = 3, 4, 1, 3, 3, 3, 5, 6
_TRUE, _FALSE, _BYTE, _DOUBLE, _BINARY, _LIST, _SET, _STRUCT = 1, 2, 3, 7, 8, 9, 10, 12
_INTEGERS = (4, 5, 6)


def parquet_size(file: IO[bytes], name: str, limits: Limits) -> int:
    """A run of equal values packs to nothing, so each counts for at least the bytes of a number."""
    try:
        file.seek(-8, io.SEEK_END)
        length = min(int.from_bytes(file.read(4), "little"), _LONGEST_FOOTER)
        file.seek(-8 - length, io.SEEK_END)
        footer = _value(io.BytesIO(file.read(length)), _STRUCT)
        groups = footer[_ROW_GROUPS]
        chunks = [chunk[_METADATA] for group in groups for chunk in group[_COLUMNS]]
        rows = max(footer[_ROWS], sum(abs(group[_GROUP_ROWS]) for group in groups))
        columns = len({chunk[_PATH][0] for chunk in chunks})
        size = sum(max(abs(chunk[_UNPACKED]), _BYTES_A_VALUE * abs(chunk[_VALUES])) for chunk in chunks)
    except (OSError, ValueError, LookupError, TypeError, OverflowError, RecursionError):
        raise InputError(DAMAGED.format(name)) from None
    check_size(name, limits, rows=rows, columns=columns)
    check_bytes(f"Unpacked, {name}", size, limits.file_bytes)
    return int(size)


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
        return stream.read(_varint(stream))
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
