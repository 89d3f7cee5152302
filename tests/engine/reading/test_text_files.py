import hashlib

import pytest

from engine.errors import InputError, LimitError
from engine.reading.spec import Limits, NamedFile
from tests.engine.reading.samples import CLEAN, HEADER, MEMBERS, ROWS, typed

SAVED = {
    "clean": CLEAN,
    "no last line break": CLEAN.rstrip(),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "doubled cr after quotes": CLEAN.replace(",\n", ',""\n').replace("\n", "\r\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r", 1).replace("\n", "\r\n", 1),
    "end of file mark": CLEAN + "\x1a",
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "commas in the title of a semicolon file": "Scheme A, B, C\nJune, 2024\n" + CLEAN.replace(",", ";"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.replace("pension", "Annual Pension (£)").encode("cp1252"),
    "euro signs in utf-8": CLEAN.replace("15000", "15000€"),
    "titles": "Pensioners\nDate of birth:,any\n\n" + CLEAN,
    "padded titles": "Pensioners,,,,\n,,,,\n" + CLEAN,
    "leading empty lines": "\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n , ,,,\n  \n"),
    "empty columns": "".join(f",{line.replace(',', ',,', 1)},,\n" for line in CLEAN.splitlines()),
    "trailing separators on the data": HEADER + ROWS.replace("\n", ",\n"),
    "trailing separator on the header": HEADER.replace("\n", ",\n") + ROWS,
    "blank last cells omitted": CLEAN.replace(",\n", "\n"),
    "spaces": CLEAN.replace(",", " , "),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\r\n' for line in CLEAN.splitlines()),
    "spaces before quotes": "".join('"' + line.replace(",", '", "') + '"\n' for line in CLEAN.splitlines()),
    "ids kept as text by a formula": CLEAN.replace("001", '="001"'),
    "repeated header": CLEAN.replace("002", HEADER + "002"),
    "ruled header": HEADER + "--,----,---,-------,----\n" + ROWS,
    "units under the header": HEADER + ",yyyy-mm-dd,(M/F),£ p.a.,-\n" + ROWS,
    "nulls as padding": CLEAN.replace(",F", ",F\0\0"),
    "full-width characters": CLEAN.replace("M,1269.6", "Ｍ,１２６９．６").replace("1951", "１９５１"),
    "ruled off": CLEAN + "=====\n",
    "total": CLEAN + "Total,,,16270.1,\n",
    "notes": CLEAN + "\nGrand total,,,16270.1,\nNotes:\nAmounts are before tax\nSource: payroll, June\n",
    "row count": CLEAN + "\n(3 rows affected)\n",
    "synonyms": " MEMBER NO ,D.O.B.,gender,Pension GBP,Date_Of_Death (dd/mm/yyyy)\n" + ROWS,
    "line break in a header": CLEAN.replace("pension", '"Annual\nPension"'),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, content):
    table = read(content)

    assert typed(table) == MEMBERS
    assert (table.height, table.others) == (3, [])


def test_quote_marks_within_a_field_are_its_text(read):
    table = read('id,name\n1,Jo "Red\n2,"a, ""b""\nc"\n3,5" pipe\n4,"Al" Smith\n5,"open\n')

    assert table.text("NAME").to_list() == ['Jo "Red', 'a, "b"\nc', '5" pipe', '"Al" Smith', '"open']


def test_a_place_is_the_row_that_a_spreadsheet_shows(read):
    table = read('sep=,\nTitle\n\nid,DOB\n"a\nb",1940-01-01\n\nc,1950-01-01\n')

    assert table.place(1, "born") == 'members, row 6, column "DOB"'


def test_what_was_left_out_is_said_without_quoting_it(read):
    notes = " ".join(read("Secret scheme\n" + CLEAN + "\nTotal,,,16270.1,\n").notes)

    assert "row 2" in notes
    assert "1 empty row" in notes
    assert "total or note" in notes
    assert "Secret" not in notes


@pytest.mark.parametrize(
    "last", ["004,,,,", "Smith,,,,", "Total Care Ltd,1950-01-01,M,5,", "Page,1950-01-01,M,5,", "Total,1950-01-01,M,5,"]
)
def test_a_last_row_that_may_be_a_record_is_kept(read, last):
    assert read(CLEAN + last).height == 4


@pytest.mark.parametrize(
    ("row", "fields"),
    [("004,1950-01-01,500,", 4), ("004,1950-01-01,M,1,500,", 6), ("004,1950-01-01,M,1,500,2020-01-01", 6)],
)
@pytest.mark.parametrize("repeats", [1, 100])
def test_a_row_that_may_have_shifted_is_refused(read, row, fields, repeats):
    with pytest.raises(InputError, match=f"members, row {3 * repeats + 2}, has {fields} fields where the header has 5"):
        read(HEADER + ROWS * repeats + row + "\n" + ROWS)


def test_a_few_rows_that_lack_a_middle_cell_are_not_taken_for_a_habit(read):
    with pytest.raises(InputError, match="row 5, has 2 fields"):
        read("id,pension,died\n" + "1,5,2020-01-01\n" * 3 + "2,2020-01-01\n" * 3)


def test_a_file_cut_off_in_its_last_row_is_refused(read):
    with pytest.raises(InputError, match="row 5, has 4 fields"):
        read(CLEAN + "004,1950-01-01,M,12")


@pytest.mark.parametrize("title", ["Payroll for June", "Payroll, June 2024"])
def test_a_lone_column_keeps_its_decimal_commas(read, title):
    assert typed(read(title + "\n\npension\n1,5\n2\n1.200,25\n")) == {"pension": [1.5, 2, 1200.25]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b" \r\n\n", "is empty"),
        (b",,\n,,\n", "is empty"),
        ("\u2028".encode("utf-16"), "no header row"),
        (HEADER, "no rows of data"),
        (ROWS, "no header row"),
        (b"%PDF-1.7 ...", "a PDF"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "old Excel workbook"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"PAR1\0 cut short", "damaged"),
        (bytes(range(256)), "not a table"),
        ("<html><table>", "not a table"),
        ('[{"id": 1, "sex": "M"}]', "not a table"),
    ],
)
def test_what_is_not_a_table_is_refused_by_name(read, content, cause):
    with pytest.raises(InputError, match=f"members .*{cause}"):
        read(content)


def test_a_missing_file_is_refused(read, tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv cannot be opened"):
        read(tmp_path / "gone.csv")


@pytest.mark.parametrize("limit", [{"file_bytes": 50}, {"rows": 2}, {"columns": 4}])
def test_a_file_past_a_limit_is_refused(read, limit):
    with pytest.raises(LimitError, match=f"limit (is|of) {next(iter(limit.values()))}"):
        read(CLEAN, Limits(**limit))


def test_a_small_file_cannot_fill_memory_with_missing_fields(read):
    with pytest.raises(LimitError, match="lack over"):
        read("id,sex" + ",x" * 900 + "\n" + "1,M\n" * 100_000)


def test_spare_separators_late_in_a_file_do_no_harm(read):
    assert read(HEADER + ROWS * 100 + ROWS.replace("\n", ",,,\n") * 100).height == 600


def test_a_file_at_the_limits_is_read(read):
    assert read(CLEAN, Limits(file_bytes=len(CLEAN), rows=3, columns=5)).height == 3


@pytest.mark.parametrize("header", ["*", "^GSPC in $"])
def test_a_header_is_never_a_pattern(read, header):
    table = read(f"id,{header}\na,1\nb,2\n")

    assert table.numbers(table.others[0]).values.to_list() == [1, 2]


def test_line_breaks_within_cells_do_not_count_as_rows_of_a_long_file(read):
    content = "id,name\n" + ('1,"' + "a,b\n" * 10_000 + '"\n') * 700

    assert read(content, Limits(rows=700, columns=2)).height == 700


def test_a_file_is_named_and_fingerprinted(read, tmp_path):
    assert read(CLEAN).sha256 == hashlib.sha256(CLEAN.encode()).hexdigest()

    stored = read(NamedFile(tmp_path / "members", "June.csv", "abc"))

    assert (stored.name, stored.sha256) == ("June.csv", "abc")
