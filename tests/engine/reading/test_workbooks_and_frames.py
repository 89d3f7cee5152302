import io
import re
import zipfile
from datetime import date, datetime

import pandas as pd
import polars as pl
import pytest

from engine.errors import InputError, LimitError, ParamError
from engine.reading.spec import Limits
from tests.engine.reading.samples import CLEAN, MEMBERS, refusal, typed, workbook

SHEET = [
    ["Member No", "DOB", "Sex", "Pension", "Date of death"],
    ["001", date(1940, 11, 23), "M", 1269.6, datetime(2020, 1, 15, 9, 30)],
    ["002", "15/08/1951", "F", "£15,000", None],
    ["003", "01/02/1899", "F", 0.5, "N/A"],
]


@pytest.mark.parametrize("from_1904", [False, True])
def test_a_sheet_with_a_title_and_mixed_cells_reads_as_the_clean_file(read, from_1904):
    table = read(workbook({"Data": [["Pensioners"], [], *SHEET]}, corner=(2, 1), date_1904=from_1904))

    assert typed(table) == MEMBERS
    assert table.place(0, "born") == 'members, sheet "Data", row 6, column "DOB"'


@pytest.mark.parametrize(("serial", "from_1904"), [(40729, False), (39267, True)])
def test_a_workbook_knows_its_epoch(read, serial, from_1904):
    assert typed(read(workbook({"a": [["born"], [serial]]}, date_1904=from_1904))) == {"born": [date(2011, 7, 5)]}


def test_years_alone_are_not_taken_for_serial_days(read):
    assert "looks like a year" in refusal(read(workbook({"a": [["born"], [1940], [1951]]}))).problem


def test_stored_numbers_are_exact_and_only_text_is_ambiguous(read):
    numbers = [1.234, 1.23456789012e-7, 3e15]

    assert typed(read(workbook({"a": [["pension"], *([n] for n in numbers)]}), decimal=","))["pension"] == numbers
    assert refusal(read(workbook({"a": [["pension"], [5], ["1.234"]]}))).questions[0].param == ("decimal",)


def test_an_error_cell_is_not_a_blank(read):
    table = read(workbook({"a": [["id", "pension", "died"], [1, "#DIV/0!", "#REF!"], [2, True, "#N/A"]]}, (1, 2)))

    assert typed(table) == {"id": ["1", "2"], "pension": ["?", "?"], "died": ["?", None]}


@pytest.mark.parametrize(
    ("old", "new"),
    [(rb"<(/?)(?=\w)|(xmlns)(?==)", None), (rb' r="\w+"', b""), (b"#REF!", b"#SPILL!")],
    ids=["prefixed tags", "no cell references", "a newer error"],
)
def test_an_error_cell_is_found_however_it_is_written(read, old, new):
    def prefixed(found):
        return b"xmlns:x" if found[2] else b"<%bx:" % found[1]

    stream, plain = io.BytesIO(), io.BytesIO(workbook({"a": [["id", "died"], [1, "#REF!"]]}))
    with zipfile.ZipFile(plain) as book, zipfile.ZipFile(stream, "w") as edited:
        for name in book.namelist():
            xml = book.read(name)
            edited.writestr(name, re.sub(old, prefixed if new is None else new, xml) if "sheet1" in name else xml)

    assert typed(read(stream.getvalue())) == {"id": ["1"], "died": ["?"]}


def test_the_only_sheet_that_suits_is_read(read):
    table = read(workbook({"Empty": [], "Notes": [["Field", "Meaning"], ["DOB", "birth"], ["a", "b"]], "Data": SHEET}))

    assert typed(table) == MEMBERS
    assert 'The sheet "Data" was read.' in table.notes


def test_two_sheets_that_suit_are_asked_about(read):
    book = workbook({"2023": SHEET[:2], "This Year": SHEET})
    for reading in ({}, {"sheet": "2022"}):
        with pytest.raises(InputError) as caught:
            read(book, **reading)
        assert [choice.value for choice in caught.value.questions[0].choices] == ["2023", "This Year"]

    assert typed(read(book, sheet="this year")) == MEMBERS


def test_a_workbook_past_a_limit_is_refused_before_it_is_loaded(read):
    with pytest.raises(LimitError, match="Unpacked"):
        read(workbook({"a": SHEET}), Limits(unpacked_bytes=1000))
    with pytest.raises(LimitError, match="1,001 columns"):
        read(workbook({"a": SHEET}, corner=(0, 996)))
    with pytest.raises(LimitError, match="stray cells"):
        read(workbook({"a": SHEET}, corner=(1_000_000, 900)))


def parquet(frame):
    stream = io.BytesIO()
    frame.write_parquet(stream)
    return stream.getvalue()


def test_a_date_past_the_end_of_the_calendar_is_unreadable(read):
    died = pl.Series([0, 2**31 - 1, None], dtype=pl.Int32).cast(pl.Date)

    assert typed(read(parquet(pl.DataFrame({"died": died}))))["died"] == [date(1970, 1, 1), "?", None]


def test_a_parquet_page_with_a_negative_count_does_not_end_the_process(read):
    # In Thrift: the data page's header opens, and its first field counts 3 values, or -64.
    sound, damaged = b"\x2c\x15\x06", b"\x2c\x15\x7f"
    content = parquet(pl.DataFrame(MEMBERS))
    assert sound in content

    with pytest.raises(InputError, match="damaged"):
        read(content.replace(sound, damaged))


FRAMES = {
    "polars": pl.DataFrame(MEMBERS),
    "polars with other types": pl.DataFrame(MEMBERS, strict=False).cast(
        {"born": pl.Datetime, "sex": pl.Categorical, "pension": pl.Decimal(10, 2)}
    ),
    "parquet": parquet(pl.DataFrame(MEMBERS).with_columns(tags=[1, 2])),
    "pandas objects": pd.DataFrame(MEMBERS),
    "pandas text": pd.read_csv(io.StringIO(CLEAN), dtype=str),
    "pandas dates and an index": pd.read_csv(
        io.StringIO(CLEAN), dtype={"id": str, "sex": "category", "pension": "Float64"}, parse_dates=["born", "died"]
    ).set_index("id"),
    "pandas mixed": pd.DataFrame(MEMBERS | {"pension": [1269.6, "£15,000", 0.5]}),
}


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_a_frame_reads_as_the_clean_file(read, frame):
    assert typed(read(frame)) == MEMBERS


def test_a_frames_undefined_numbers_are_never_values(read):
    table = read(pl.DataFrame({"id": [1.0, 2.0, 3.0], "pension": [1.234, float("nan"), float("inf")]}))

    assert typed(table) == {"id": ["1", "2", "3"], "pension": [1.234, None, "?"]}


@pytest.mark.parametrize("frame", [pl.DataFrame(), pd.DataFrame(), pl.DataFrame(MEMBERS).clear()])
def test_an_empty_frame_is_refused(read, frame):
    with pytest.raises(InputError, match="no rows"):
        read(frame)


def test_other_objects_are_refused(read):
    with pytest.raises(ParamError, match="not list"):
        read([1, 2])
