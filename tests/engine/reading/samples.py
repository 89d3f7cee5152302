import io
from datetime import date

import pytest
import xlsxwriter

from engine.errors import InputError
from engine.reading.spec import Column

COLUMNS = (
    Column("id", "Member", "text", ("Member No", "Policy Number")),
    Column("born", "Date of birth", "date", ("DOB",)),
    Column("sex", "Sex", "code", ("Gender",), {"male": ("M",), "female": ("F",)}),
    Column("pension", "Pension", "number", ("Annual Pension",)),
    Column("died", "Date of death", "date"),
)
HEADER = "id,born,sex,pension,died\n"
ROWS = "001,1940-11-23,M,1269.6,2020-01-15\n002,1951-08-15,F,15000,\n003,1899-02-01,F,0.5,\n"
CLEAN = HEADER + ROWS
MEMBERS = {
    "id": ["001", "002", "003"],
    "born": [date(1940, 11, 23), date(1951, 8, 15), date(1899, 2, 1)],
    "sex": ["male", "female", "female"],
    "pension": [1269.6, 15000, 0.5],
    "died": [date(2020, 1, 15), None, None],
}


def typed(table):
    """Every expected column that the table has, as a study would take it. An unreadable cell is "?"."""
    parse = {"date": table.dates, "code": table.codes, "number": table.numbers}
    columns = {}
    for column in COLUMNS:
        if column.name in table.found and column.kind == "text":
            columns[column.name] = table.text(column.name).to_list()
        elif column.name in table.found:
            parsed = parse[column.kind](column.name)
            assert not parsed.unreadable.has_nulls()
            columns[column.name] = ["?" if bad else v for v, bad in zip(parsed.values, parsed.unreadable, strict=True)]
    table.settle()
    return columns


def refusal(table):
    with pytest.raises(InputError) as caught:
        typed(table)
    return caught.value


def listed(separator="\t", **columns):
    """A file with these columns after an id."""
    rows = [["id", *columns], *([f"P{n}", *row] for n, row in enumerate(zip(*columns.values(), strict=True)))]
    return "".join(separator.join(f'"{c}"' if separator in c else c for c in row) + "\n" for row in rows)


def workbook(sheets, corner=(0, 0), **options):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"default_date_format": "dd/mm/yyyy", **options}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for row, cells in enumerate(rows, corner[0]):
                for column, cell in enumerate(cells, corner[1]):
                    if isinstance(cell, str) and cell.startswith("#"):
                        sheet.write_formula(row, column, "=1/0", None, cell)
                    else:
                        sheet.write(row, column, cell)
    return stream.getvalue()
