"""Whatever the bytes, every input reads them or refuses them, and Rust never panics."""

import io
import json
import re
import zipfile
from contextlib import suppress
from functools import cache

import polars as pl
import pytest
from hypothesis import given, note
from hypothesis import strategies as st

from engine import registry
from engine.capital.model.file import MODEL
from engine.capital.model.template import life_insurer
from engine.errors import InputError
from engine.reading.spec import Limits, Reading
from tests.engine.reading.samples import workbook
from tests.engine.reading.saving import brief_and_long, tried

INPUTS = {file.title: file for study in registry.studies() for file in study.inputs}
inputs = st.sampled_from(list(INPUTS))
WORDS = [
    *("", " ", "0", "-1", "1e308", "1e999", "-1e-320", "9" * 30, "4294967296", "NaN", "inf", "5%", "(", "1,234", "٣"),
    *("0000-00-00", "9999-12-31", "0001-01-01", "31/02/2020", "01/02/03", "2020Q5", "Total", "#REF!", "^a.*$", "*"),
    *('"', ",", ";", "\t", "\n", "\r", "\0", "\ufeff", "sep=", "²", "A0", "XFD1", "e", "s", "b", "d", "inlineStr"),
]
words = st.sampled_from(WORDS)
places = st.integers(0, 10**6)


@cache
def example(title):
    """The input's own example, cut short, by sheet."""
    given = INPUTS[title].example()
    return {"Data": given.head(30)} if isinstance(given, pl.DataFrame) else given


def rows_of(title):
    return {sheet: [table.columns, *map(list, table.rows())] for sheet, table in example(title).items()}


@cache
def saved(title, kind):
    if kind == "xlsx":
        return workbook(rows_of(title), in_memory=True)
    if kind == "json":
        return json.dumps(life_insurer()).encode()
    stream, table = io.BytesIO(), next(iter(example(title).values()))
    table.write_csv(stream) if kind == "csv" else table.write_parquet(stream, compression="uncompressed")
    return stream.getvalue()


@st.composite
def damaged(draw, content):
    """With a few bytes changed, put in or cut out, or a few of its words and numbers replaced."""
    pieces = re.split(rb"([\w.-]+)", content) if draw(st.booleans()) else [bytes([byte]) for byte in content]
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.randoms(use_true_random=False)).randrange(len(pieces) or 1)
        new = draw(st.binary(min_size=1, max_size=1) | words.map(str.encode))
        pieces[at : at + draw(st.sampled_from([1, 1, 1, 1, 0, 20, 10**6]))] = [new]
    return b"".join(pieces)


@pytest.fixture
def survives(tmp_path):
    def survives(title, content):
        note(content)
        (path := tmp_path / "file").write_bytes(content)
        expected = INPUTS[title]
        with suppress(InputError):
            opened = expected.open(path, Reading(), Limits())
            expected.suits(opened)
            assert isinstance(opened.cells, pl.DataFrame)
            expected.load(opened)

    return survives


@brief_and_long
def test_any_bytes(survives, effort):
    @tried(60 * effort)
    @given(inputs, st.sampled_from([b"", b"PK\3\4", b"PAR1\0", b"{", b"\xff\xfe"]), st.binary() | st.lists(words))
    def check(title, start, rest):
        survives(title, start + (rest if isinstance(rest, bytes) else "".join(rest).encode()))

    check()


@brief_and_long
@pytest.mark.parametrize("kind", ["csv", "xlsx", "parquet", "json"])
def test_a_damaged_file(survives, effort, kind):
    @tried(40 * effort)
    @given(st.just(MODEL.title) if kind == "json" else inputs, st.data())
    def check(title, data):
        survives(title, data.draw(damaged(saved(title, kind))))

    check()


@brief_and_long
def test_a_sound_archive_of_damaged_xml(survives, effort):
    parts = st.sampled_from(["worksheets/", "worksheets/", "sharedStrings", "workbook", "styles"])

    @tried(40 * effort)
    @given(inputs, parts, st.data())
    def check(title, part, data):
        stream = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(saved(title, "xlsx"))) as book, zipfile.ZipFile(stream, "w") as edited:
            chosen = data.draw(st.sampled_from([name for name in book.namelist() if part in name]))
            for name in book.namelist():
                edited.writestr(name, data.draw(damaged(book.read(name))) if name == chosen else book.read(name))
        survives(title, stream.getvalue())

    check()


@brief_and_long
def test_a_sound_workbook_of_odd_cells(survives, effort):
    cells = words | st.none() | st.booleans() | st.floats(allow_nan=False, allow_infinity=False) | st.dates()

    @tried(40 * effort)
    @given(inputs, st.lists(st.tuples(places, places, places, st.booleans(), cells), min_size=1, max_size=3))
    def check(title, changes):
        sheets = rows_of(title)
        for sheet, row, column, downwards, cell in changes:
            rows = list(sheets.values())[sheet % len(sheets)]
            for changed in rows[row % len(rows) :][: None if downwards else 1]:
                changed[column % len(changed)] = cell
        survives(title, workbook(sheets, in_memory=True))

    check()


@brief_and_long
def test_sound_parquet_of_odd_types(survives, effort):
    values = st.one_of(
        *(st.none(), st.booleans(), st.floats(), st.integers(-(2**63), 2**63 - 1), words, st.binary(max_size=3)),
        *(st.dates(), st.datetimes(), st.times(), st.decimals(-9, 9, places=2), st.just([1]), st.just({"a": 1})),
    )
    far_off = st.sampled_from([pl.lit(2**31 - 1).cast(pl.Date), pl.lit(-(2**62)).cast(pl.Datetime("ms"))])

    @tried(40 * effort)
    @given(inputs, places, st.none() | words, values.map(pl.lit) | far_off)
    def check(title, place, header, cell):
        stream, table = io.BytesIO(), next(iter(example(title).values()))
        column = table.columns[place % table.width]
        table.with_columns(cell.alias(column if header is None else header)).write_parquet(stream)
        survives(title, stream.getvalue())

    check()


@brief_and_long
def test_sound_json_of_odd_values(survives, effort):
    odd = st.recursive(
        st.none() | st.booleans() | st.floats() | st.integers() | words,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=2),
        max_leaves=3,
    )

    @tried(40 * effort)
    @given(st.lists(places, min_size=1, max_size=4), odd)
    def check(path, value):
        part = model = json.loads(saved(MODEL.title, "json"))
        for place in path:
            if isinstance(part, list | dict) and part:
                holder, key = part, list(part)[place % len(part)] if isinstance(part, dict) else place % len(part)
                part = holder[key]
        holder[key] = value
        survives(MODEL.title, json.dumps(model).encode())

    check()
