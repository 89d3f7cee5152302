"""Files past each default limit. Each function writes one, and is listed with the words that must refuse it."""

import io
import zipfile
from functools import partial

import polars as pl
import pytest

from tests.engine.reading.samples import workbook

MB = 10**6
SHEET, TEXTS = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"
ROW = b"A0000001,1948-10-30,M,2014-04-20,,alive,2308.99,North\n"
HEADER = b"id,date_of_birth,sex,commencement_date,end_date,status,pension,region\n"


def extract(size):
    """An ordinary CSV of a little under `size` bytes, in blocks."""
    yield HEADER
    yield from [ROW * (MB // len(ROW))] * (size // MB)


def text(*blocks):
    def write(path):
        with path.open("wb") as file:
            file.writelines(blocks)

    return write


def sparse(path):
    with path.open("wb") as file:
        file.truncate(2001 * MB)


def edited_workbook(path, *edits):
    """A small workbook, with each (member, old, new) made to its XML."""
    book = workbook({"factors": [["date_of_birth", "sex"], ["1950-01-01", "M"]]})
    with zipfile.ZipFile(io.BytesIO(book)) as small, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as edited:
        for name in small.namelist():
            xml = small.read(name)
            for old, new in (edit for member, *edit in edits if member == name):
                assert old in xml
                xml = xml.replace(old, new)
            edited.writestr(name, xml)


def with_rows(rows, *edits):
    return lambda path: edited_workbook(path, (SHEET, b"</sheetData>", rows + b"</sheetData>"), *edits)


def swollen(path, member, stated=None):
    """A workbook, and as much a pack, whose `member` unpacks to 1.1 GB."""
    with (
        zipfile.ZipFile(io.BytesIO(workbook({"factors": [["id"]]}))) as small,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name in set(small.namelist()) - {member}:
            archive.writestr(name, small.read(name))
        with archive.open(member, "w") as stream:
            stream.writelines([b" " * MB] * 1100)
        if stated:
            archive.getinfo(member).file_size = stated


def parquet(rows, columns, value=0, **options):
    def write(path):
        frame = pl.LazyFrame().select(pl.repeat(value, rows).alias("first"))
        frame.select(**{f"c{n}": "first" for n in range(columns)}).sink_parquet(path, **options)

    return write


def long(*case):
    return pytest.param(*case[1:], id=case[0], marks=pytest.mark.long)


def quick(*case):
    return pytest.param(*case[1:], id=case[0])


GB_UNPACKED, ROWS, COLUMNS = "limit is 1 GB", "limit of 20,000,000", "limit is 1,000"
CELLS, LINE = "limit is 62,500,000 cells", "limit of 25 MB"
FAR = b'<row r="1048576">%b</row>'
TABLES = [
    quick("over 2 GB", sparse, "limit (is 2 GB|of 2,000,000,000)"),
    long("workbook of 1.1 GB", partial(swollen, member=SHEET), GB_UNPACKED),
    long("workbook that understates a sheet", partial(swollen, member=SHEET, stated=500), GB_UNPACKED),
    long("workbook that understates its texts", partial(swollen, member=TEXTS, stated=500), GB_UNPACKED),
    quick("cell at XFD1048576", with_rows(FAR % b'<c r="XFD1048576"><v>1</v></c>'), COLUMNS),
    quick("cell at ALL1048576", with_rows(FAR % b'<c r="ALL1048576"><v>1</v></c>'), CELLS),
    quick("far cell, written another way", with_rows(FAR % b"<c t='n' r='all1048576'><v>1</v></c>"), CELLS),
    quick("far cells that do not say where they are", with_rows(FAR % (b"<c><v>1</v></c>" * 900)), CELLS),
    quick(
        "workbook that repeats a long text",
        with_rows(
            b"".join(b'<row r="%d"><c r="A%d" t="s"><v>1</v></c></row>' % (row, row) for row in range(3, 50_000)),
            (TEXTS, b">sex<", b">%b<" % (b"x" * 32_000)),
        ),
        GB_UNPACKED,
    ),
    quick("21 million short rows", text(b"id,sex\n", *[b"1,M\n" * MB] * 21), ROWS),
    long("21 million rows in 1.1 GB", text(*extract(21 * MB * len(ROW))), ROWS),
    quick("21 million rows in Parquet", parquet(21 * MB, 1), ROWS),
    long("Parquet of 400 million equal numbers", parquet(4 * MB, 100), "limit is 2 GB"),
    long("Parquet that repeats a long text", parquet(100_000, 1, "x" * 32_000), "limit is 2 GB"),
    quick("1,001 columns in CSV", text(b"a," * 1000 + b"a\n", b"1," * 1000 + b"1\n"), COLUMNS),
    long("1,001 columns in 1 GB", text(b"a," * 1000 + b"a\n", *[(b"1," * 1000 + b"1\n") * 500] * 1000), COLUMNS),
    quick("1,001 columns in a workbook", lambda path: path.write_bytes(workbook({"a": [["a"] * 1001] * 2})), COLUMNS),
    quick("1,001 columns in Parquet", parquet(2, 1001), COLUMNS),
    quick("cell of 10 MB", text(HEADER, ROW, b"x" * 10 * MB, ROW), "limit is 1 MB"),
    quick("line of 30 MB", text(HEADER, *[b"x" * MB] * 30), LINE),
    long("line of 1 GB", text(*[b"1," * (MB // 2)] * 1000), LINE),
]
MODELS = [
    quick("deep JSON", text(b'{"factors": ', b"[" * MB), "nested"),
    quick("JSON of 30 MB", text(b'{"factors": [\n', *[b"0,\n" * MB] * 10, b"0]}"), "limit is 20 MB"),
    quick("JSON of 6 million factors", text(b'{"factors": [', b"{}," * 6 * MB, b"{}]}"), "limit of 1,000,000"),
    long("model workbook of 1.1 GB", partial(swollen, member=SHEET, stated=500), GB_UNPACKED),
]
PACKS = [
    long("pack of 1.1 GB", partial(swollen, member="manifest.json"), GB_UNPACKED),
    quick("pack that understates its size", partial(swollen, member="manifest.json", stated=500), GB_UNPACKED),
]
