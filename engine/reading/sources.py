"""The first step: a file or a frame to grids of cells. Stored files have no extension, so content decides."""

import hashlib
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, Literal

from engine.errors import InputError
from engine.reading import delimited, frames
from engine.reading.grid import Grid, check_bytes, check_cells
from engine.reading.overlap import meanwhile
from engine.reading.parquet import parquet_grid, parquet_size
from engine.reading.spec import Limits, NamedFile, Wanted

ZIP = b"PK\x03\x04"
_OPENING_BYTES = 1000
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old Excel workbook (.xls), or one with a password",
    b"%PDF": "a PDF",
    b"\x1f\x8b": "a compressed archive",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
}


@dataclass(frozen=True)
class Grids:
    name: str
    sha256: str | None
    sheets: list[Grid]


def open_grids(source: Any, limits: Limits, wanted: Wanted = bool) -> Grids:
    """Read a path, a `NamedFile`, or a polars or pandas frame. A sheet that is not `wanted` by its name is left empty.

    Grids are given back as they are, so that several inputs can look at a file that is read once.
    """
    if isinstance(source, Grids):
        return source
    if not isinstance(source, NamedFile | str | os.PathLike):
        return Grids(frames.NAME, None, [frames.frame_grid(source, frames.NAME, limits)])
    with _opened(source) as (name, file):
        if isinstance(source, NamedFile):
            unpacked_size(source, limits, wanted)
        else:
            _unpacked_size(file, name, limits, wanted)
        size = file.seek(0, io.SEEK_END)
        file.seek(0)
        # Without a size, a file that has been looked into is copied twice.
        data = file.read(size)
    if isinstance(source, NamedFile):
        return Grids(name, source.sha256, _grids(data, name, limits, wanted))
    with meanwhile(lambda: hashlib.sha256(data), len(data)) as digest:
        sheets = _grids(data, name, limits, wanted)
    return Grids(name, digest().hexdigest(), sheets)


@lru_cache(1000)
def unpacked_size(stored: NamedFile, limits: Limits, wanted: Wanted, /) -> int:
    """How many bytes a file stands for, found in little memory. One that is plainly past a limit is refused."""
    with _opened(stored) as (name, file):
        return _unpacked_size(file, name, limits, wanted)


def small_file(source: Any, most_bytes: int, kind: str) -> tuple[str, str, bytes]:
    """The name, fingerprint and bytes of a file of a `kind` that is never large, so a large one is not of that kind."""
    if not isinstance(source, NamedFile | str | os.PathLike):
        raise InputError(f"{frames.NAME} is not {kind}.")
    with _opened(source) as (name, file):
        data = file.read(most_bytes + 1)
        try:
            check_bytes(name, file.seek(0, io.SEEK_END), most_bytes)
        except InputError as error:
            raise InputError(f"{error} It must be {kind}.") from None
    return name, hashlib.sha256(data).hexdigest(), data


@contextmanager
def _opened(source: NamedFile | str | os.PathLike[str]) -> Iterator[tuple[str, IO[bytes]]]:
    path = Path(source.path if isinstance(source, NamedFile) else source)
    name = source.name if isinstance(source, NamedFile) else path.name or str(path)
    try:
        with path.open("rb") as file:
            # A pipe can be read only once.
            yield name, file if file.seekable() else io.BytesIO(file.read())
    except OSError as error:
        raise InputError(f"{name} cannot be opened: {error.strerror}. Check its name and folder.") from None


def _format(opening: bytes, name: str) -> Literal["workbook", "parquet", "text"]:
    for signature, what in _OTHER_FORMATS.items():
        if opening.startswith(signature):
            raise InputError(f"{name} is {what}, which cannot be read. Save the table as CSV or as a plain .xlsx.")
    if opening.startswith(ZIP):
        return "workbook"
    return "parquet" if opening.startswith(b"PAR1") and b"\0" in opening else "text"


def _unpacked_size(file: IO[bytes], name: str, limits: Limits, wanted: Wanted) -> int:
    size = file.seek(0, io.SEEK_END)
    check_bytes(name, size, limits.file_bytes)
    file.seek(0)
    kind = _format(file.read(_OPENING_BYTES), name)
    file.seek(0)
    if kind == "workbook":
        from engine.reading.workbook import workbook_size

        return max(size, workbook_size(file, name, limits, wanted))
    if kind == "parquet":
        return max(size, parquet_size(file, name, limits))
    if size > delimited.LONGEST_LINE:
        delimited.check_long_text(file, name, limits)
    return size


def _grids(data: bytes, name: str, limits: Limits, wanted: Wanted) -> list[Grid]:
    kind = _format(data[:_OPENING_BYTES], name)
    if kind == "workbook":
        from engine.reading.workbook import workbook_grids

        grids = workbook_grids(data, name, wanted)
    else:
        grids = [(parquet_grid if kind == "parquet" else delimited.text_grid)(data, name, limits)]
    for grid in grids:
        check_cells(name, grid)
    return grids
