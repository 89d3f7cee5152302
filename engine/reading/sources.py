"""The first step: a file or a frame to grids of cells. Stored files have no extension, so content decides."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.errors import InputError, LimitError
from engine.reading import delimited, frames
from engine.reading.grid import Grid, check_bytes
from engine.reading.spec import Limits, NamedFile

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


def open_grids(source: Any, limits: Limits) -> Grids:
    """Read a path, a `NamedFile`, or a polars or pandas frame."""
    if isinstance(source, NamedFile):
        data = _read(Path(source.path), source.name, limits)
        return Grids(source.name, source.sha256, _grids(data, source.name, limits))
    if not isinstance(source, str | os.PathLike):
        return Grids(frames.NAME, None, [frames.frame_grid(source, frames.NAME, limits)])
    path = Path(source)
    name = path.name or str(path)
    data = _read(path, name, limits)
    with ThreadPoolExecutor(1) as pool:
        digest = pool.submit(hashlib.sha256, data)
        sheets = _grids(data, name, limits)
    return Grids(name, digest.result().hexdigest(), sheets)


def small_file(source: Any, most_bytes: int, kind: str) -> tuple[str, str, bytes]:
    """The name, fingerprint and bytes of a file of a `kind` that is never large, so a large one is not of that kind."""
    if not isinstance(source, NamedFile | str | os.PathLike):
        raise InputError(f"{frames.NAME} is not {kind}.")
    path = Path(source.path if isinstance(source, NamedFile) else source)
    name = source.name if isinstance(source, NamedFile) else path.name or str(path)
    try:
        data = _read(path, name, Limits(file_bytes=most_bytes))
    except LimitError as error:
        raise InputError(f"{error} It must be {kind}.") from None
    return name, hashlib.sha256(data).hexdigest(), data


def _read(path: Path, name: str, limits: Limits) -> bytes:
    try:
        check_bytes(name, path.stat().st_size, limits.file_bytes)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{name} cannot be opened: {error.strerror}. Check its name and folder.") from None


def _grids(data: bytes, name: str, limits: Limits) -> list[Grid]:
    for signature, what in _OTHER_FORMATS.items():
        if data.startswith(signature):
            raise InputError(f"{name} is {what}, which cannot be read. Save the table as CSV or as a plain .xlsx.")
    if data.startswith(b"PK\x03\x04"):
        from engine.reading.workbook import workbook_grids

        return workbook_grids(data, name, limits)
    if data.startswith(b"PAR1") and b"\0" in data[:1000]:
        return [frames.parquet_grid(data, name, limits)]
    return [delimited.text_grid(data, name, limits)]
