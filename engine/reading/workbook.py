"""An xlsx workbook to one grid a sheet. Real dates arrive as ISO text, in either epoch."""

import io
import re
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from typing import IO
from xml.etree import ElementTree

import fastexcel
import polars as pl

from engine.errors import InputError, LimitError
from engine.reading import zips
from engine.reading.grid import Grid, check_bytes, check_size
from engine.reading.sheet_size import shared_lengths, sheet_size
from engine.reading.spec import Limits, Wanted

_BOOK, _LINKS, _SHARED = "xl/workbook.xml", "xl/_rels/workbook.xml.rels", "xl/sharedstrings.xml"
_LONGEST_INDEX = 50 * 10**6
_ERROR_TYPE = re.compile(rb"""(<(?:\w+:)?c\s[^<>]*?\bt=)(?:"e"|'e')""")
# A sheet is held as a full rectangle, at about this much a cell, however little of it is filled.
_BYTES_A_CELL = 16


def workbook_size(file: IO[bytes], name: str, limits: Limits, wanted: Wanted) -> int:
    """The largest of its XML, its cells and their text. The loader trusts a workbook, so this must come first."""
    with _undamaged(name), zipfile.ZipFile(file) as archive:
        if _BOOK not in archive.namelist():
            raise InputError(f"{name} is an archive or a document, not an .xlsx workbook. Save it as .xlsx or CSV.")
        unpacking = zips.Unpacking(archive, name, limits.unpacked_bytes)
        unread = archive.infolist().copy()

        def taken(path: str) -> zipfile.ZipInfo:
            unread.remove(member := archive.getinfo(path))
            return member

        for index in map(taken, (_BOOK, _LINKS)):
            unpacking.check(index)
            check_bytes(f"The index of {name}", index.file_size, _LONGEST_INDEX)
        texts = next((path for path in archive.namelist() if path.lower() == _SHARED), None)
        shared = shared_lengths(unpacking.blocks(taken(texts)) if texts else ())
        cells, text, most_cells = 0, 0, limits.unpacked_bytes // _BYTES_A_CELL
        for sheet, path in _worksheets(archive).items():
            if wanted(sheet):
                size, where = sheet_size(unpacking.blocks(taken(path)), shared), f'{name}, sheet "{sheet}",'
                cells, text = cells + size.rows * size.columns, text + size.text
                check_size(where, limits, columns=size.columns)
                if cells > most_cells:
                    raise LimitError(
                        f"{where} spans {size.rows:,} rows by {size.columns:,} columns, and the limit is "
                        f"{most_cells:,} cells in all. Clear any stray cells far from the table, or save it as CSV."
                    )
        check_bytes(f"Unpacked, the text of {name}", text, limits.unpacked_bytes)
        for member in unread:
            unpacking.check(member)
        return max(unpacking.size, cells * _BYTES_A_CELL, text)


def workbook_grids(data: bytes, name: str, wanted: Wanted) -> list[Grid]:
    """A sheet that is not `wanted` by its name is left unread, and its grid is empty."""
    with _undamaged(name), zipfile.ZipFile(io.BytesIO(data)) as archive:
        settings = ElementTree.fromstring(archive.read(_BOOK)).iterfind("{*}workbookPr")
        epoch = "excel_1904" if any(part.get("date1904") in ("1", "true") for part in settings) else "excel"
        sheets = _worksheets(archive)
        erring = {path for sheet, path in sheets.items() if wanted(sheet) and _has_errors(archive.read(path))}
        data = _errors_as_text(archive, erring) if erring else data
        reader = fastexcel.read_excel(data)
        return [
            _grid(reader, data, sheet, epoch) if wanted(sheet) else Grid(pl.DataFrame(), sheet=sheet)
            for sheet in sheets
        ]


@contextmanager
def _undamaged(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except BaseException as error:
        # A panic in Rust arrives as a class that cannot be imported.
        known = (*zips.DAMAGE, LookupError, ElementTree.ParseError, fastexcel.FastExcelError)
        if not isinstance(error, known) and type(error).__name__ != "PanicException":
            raise
        raise InputError(f"{name} is a damaged or incomplete workbook. Open it and save it again.") from None


def _worksheets(archive: zipfile.ZipFile) -> dict[str, str]:
    """Each sheet's path in the archive, leaving out those that are only a chart."""
    paths = {
        link.attrib["Id"]: "xl/" + link.attrib["Target"].removeprefix("/xl/")
        for link in ElementTree.fromstring(archive.read(_LINKS))
        if link.attrib["Type"].endswith("/worksheet")
    }
    return {
        sheet.attrib["name"]: paths[link]
        for sheet in ElementTree.fromstring(archive.read(_BOOK)).iterfind("{*}sheets/{*}sheet")
        for attribute, link in sheet.items()
        if attribute.endswith("}id") and link in paths
    }


def _has_errors(xml: bytes) -> bool:
    return b't="e"' in xml or b"t='e'" in xml


def _errors_as_text(archive: zipfile.ZipFile, paths: set[str]) -> bytes:
    """fastexcel gives an error cell as a blank, and a date of death of #REF! would then be a survivor."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as rewritten:
        for path in set(archive.namelist()):
            content = archive.read(path)
            rewritten.writestr(path, _ERROR_TYPE.sub(rb'\1"str"', content) if path in paths else content)
    return stream.getvalue()


def _grid(reader: fastexcel.ExcelReader, data: bytes, sheet: str, epoch: str) -> Grid:
    loaded = reader.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string")
    cells = _by_position(loaded)
    stored_numbers = cache(partial(_numbers, data, sheet, cells))
    return Grid(cells, sheet=sheet, hidden=loaded.visible != "visible", epoch=epoch, stored_numbers=stored_numbers)


def _numbers(data: bytes, sheet: str, text: pl.DataFrame) -> pl.DataFrame:
    """Read as text, numbers are rounded; read as floats, text is converted too. Only numbers have a truth value."""

    def load(kind: fastexcel.DType) -> pl.DataFrame:
        # A reader serves one thread at a time.
        return _by_position(fastexcel.read_excel(data).load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind))

    with ThreadPoolExecutor(1) as pool:
        loading = pool.submit(load, "boolean")
        floats, truths = load("float"), loading.result()
    return floats.select(
        pl.when(truths[key].is_not_null() & ~text[key].is_in(["true", "false"])).then(key) for key in floats.columns
    )


def _by_position(sheet: fastexcel.ExcelSheet) -> pl.DataFrame:
    cells = sheet.to_polars()
    cells.columns = [str(column.absolute_index + 1) for column in sheet.selected_columns]
    return cells
