"""An xlsx workbook to one grid a sheet. Real dates arrive as ISO text, in either epoch."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from xml.etree import ElementTree

import fastexcel
import polars as pl

from engine.errors import InputError, LimitError
from engine.reading.grid import Grid, check_bytes, check_size
from engine.reading.spec import Limits

_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'c r="([A-Z]+)(\d+)"[^<>/]*>')
_ERROR_CELL = re.compile(rb'c r="([A-Z]+)(\d+)"[^<>]* t="e"[^<>]*>(?:<f[^<]*(?:</f>)?)?<v>([^<]*)')
# A sheet is held as a full rectangle, at about this much a cell, however little of it is filled.
_BYTES_A_CELL = 16
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, ElementTree.ParseError)


def workbook_grids(data: bytes, name: str, limits: Limits, wanted: Callable[[str], object] = bool) -> list[Grid]:
    """A sheet that is not `wanted` by its name is left unread, and its grid is empty."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                raise InputError(f"{name} is an archive or a document, not an .xlsx workbook. Save it as .xlsx or CSV.")
            check_bytes(f"Unpacked, {name}", sum(part.file_size for part in archive.infolist()), limits.unpacked_bytes)
            book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
            from_1904 = any(part.get("date1904") in ("1", "true") for part in book.iterfind("{*}workbookPr"))
            reader = fastexcel.read_excel(data)
            grids = []
            for sheet, path in _worksheets(archive, book).items():
                if not wanted(sheet):
                    grids.append(Grid(pl.DataFrame(), sheet=sheet))
                    continue
                xml = archive.read(path)
                _check_extent(xml, f'{name}, sheet "{sheet}",', limits)
                grids.append(_grid(reader, sheet, xml, "excel_1904" if from_1904 else "excel"))
            return grids
    except (*_DAMAGE, fastexcel.FastExcelError):
        raise InputError(f"{name} is a damaged or incomplete workbook. Open it and save it again.") from None


def _worksheets(archive: zipfile.ZipFile, book: ElementTree.Element) -> dict[str, str]:
    """Each sheet's path in the archive, leaving out those that are only a chart."""
    paths = {
        link.attrib["Id"]: "xl/" + link.attrib["Target"].removeprefix("/xl/")
        for link in ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        if link.attrib["Type"].endswith("/worksheet")
    }
    return {
        sheet.attrib["name"]: paths[link]
        for sheet in book.iterfind("{*}sheets/{*}sheet")
        for attribute, link in sheet.items()
        if attribute.endswith("}id") and link in paths
    }


def _check_extent(xml: bytes, name: str, limits: Limits) -> None:
    declared = _DIMENSION.search(xml, 0, 4096)
    columns, rows = (_column_number(declared[1]), int(declared[2])) if declared else (0, 0)
    most_cells = limits.unpacked_bytes // _BYTES_A_CELL
    if not declared or columns > limits.columns or rows * columns > most_cells:
        # The declared extent takes in cells that are only formatted.
        columns = rows = 0
        for cell in _FILLED_CELL.finditer(xml):
            columns, rows = max(columns, _column_number(cell[1])), max(rows, int(cell[2]))
    check_size(name, limits, columns=columns)
    if rows * columns > most_cells:
        raise LimitError(
            f"{name} spans {rows:,} rows by {columns:,} columns, and the limit is {most_cells:,} cells. "
            "Clear any stray cells far from the table, or save it as CSV."
        )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))


def _grid(reader: fastexcel.ExcelReader, sheet: str, xml: bytes, epoch: str) -> Grid:
    loaded = reader.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string")
    cells = _by_position(loaded)
    # fastexcel gives an error cell as a blank, and a date of death of #REF! would then be a survivor.
    errors: dict[str, dict[int, str]] = {}
    for letters, row, text in _ERROR_CELL.findall(xml) if b' t="e"' in xml else ():
        errors.setdefault(str(_column_number(letters)), {})[int(row) - 1] = text.decode()
    cells = cells.with_columns(cells[key].scatter(list(rows), list(rows.values())) for key, rows in errors.items())
    hidden = loaded.visible != "visible"
    return Grid(cells, sheet=sheet, hidden=hidden, epoch=epoch, stored_numbers=partial(_numbers, reader, sheet, cells))


def _numbers(reader: fastexcel.ExcelReader, sheet: str, text: pl.DataFrame) -> pl.DataFrame:
    """Read as text, numbers are rounded; read as floats, text is converted too. Only numbers have a truth value."""
    load = partial(reader.load_sheet, sheet, header_row=None, skip_rows=0)
    floats, truths = _by_position(load(dtypes="float")), _by_position(load(dtypes="boolean"))
    return floats.select(
        pl.when(truths[key].is_not_null() & ~text[key].is_in(["true", "false"])).then(key) for key in floats.columns
    )


def _by_position(sheet: fastexcel.ExcelSheet) -> pl.DataFrame:
    cells = sheet.to_polars()
    cells.columns = [str(column.absolute_index + 1) for column in sheet.selected_columns]
    return cells
