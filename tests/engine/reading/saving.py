"""The ordinary ways in which a table is saved, as strategies."""

import csv
import io
from dataclasses import dataclass
from datetime import date

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from tests.engine.reading.samples import workbook

# A property is tried briefly in every run, and at length by `pytest -m long`.
brief_and_long = pytest.mark.parametrize("effort", [1, pytest.param(15, marks=pytest.mark.long)])

DATES = ("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%b-%Y", "%b %d, %Y", "%Y/%m/%d", "%Y-%m-%d %H:%M:%S")
TITLES = ([], [["Scheme A"]], [["Données, June 2024"], []], [[], ["Extract"], ["Run on:", "2024-06-30"], []])


def tried(examples):
    return settings(
        derandomize=True, database=None, deadline=None, max_examples=examples, suppress_health_check=list(HealthCheck)
    )


@dataclass(frozen=True)
class Style:
    # With no separator, a workbook.
    separator: str | None
    encoding: str
    quoting: int
    line_end: str
    titles: list
    padded: bool
    empty_rows: list
    case: object
    marks: tuple
    money: str
    negative: str
    short: bool
    date_spelling: str
    # In a workbook: whether numbers and dates are stored as such, where the table starts, and the date system.
    stored: bool
    corner: tuple
    from_1904: bool

    def cell(self, value):
        if value is None or isinstance(value, str) or (self.separator is None and self.stored):
            return value
        if isinstance(value, date):
            return value.strftime(self.date_spelling)
        if isinstance(value, int):
            return str(value)
        digits = f"{abs(value):,.6f}".rstrip("0").rstrip(".") if self.short else f"{abs(value):,.6f}"
        size = self.money.format(digits.translate(dict(zip(b",.", self.marks, strict=True))))
        return self.negative.format(size) if value < 0 else size

    def rows(self, header, body):
        rows = [[self.cell(value) for value in row] for row in body]
        for at in self.empty_rows:
            rows.insert(at, [])
        rows = [*self.titles, [self.case(name) for name in header], *rows]
        return [row + [None] * (len(header) - len(row)) * self.padded for row in rows]

    def book(self, sheets):
        return workbook(sheets, self.corner, date_1904=self.from_1904, in_memory=True)

    def saved(self, header, body):
        rows = self.rows(header, body)
        if self.separator is None:
            return self.book({"Data": rows})
        text = io.StringIO()
        csv.writer(text, delimiter=self.separator, quoting=self.quoting, lineterminator=self.line_end).writerows(rows)
        return text.getvalue().encode(self.encoding)

    def answer(self, question):
        """What whoever saved the file would say. No other question is needed."""
        known = {"decimal": self.marks[1], "date_format": "mdy" if self.date_spelling.startswith("%m") else "dmy"}
        return {question.param[0]: known[question.param[0]]}


def styles(separators=(",", ";", "\t", "|", None), money=("{}", "£{}", "{} €")):
    return st.builds(
        Style,
        separator=st.sampled_from(separators),
        encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        line_end=st.sampled_from(["\n", "\r\n", "\r"]),
        titles=st.sampled_from(TITLES),
        padded=st.booleans(),
        empty_rows=st.lists(st.integers(0, 12), max_size=3),
        case=st.sampled_from([str, str.upper, str.title, lambda name: f" {name.replace('_', ' ')} "]),
        marks=st.sampled_from([("", "."), (",", "."), ("'", "."), ("", ","), (".", ","), ("\u00a0", ",")]),
        money=st.sampled_from(money),
        negative=st.sampled_from(["-{}", "({})", "{}-"]),
        short=st.booleans(),
        date_spelling=st.sampled_from(DATES),
        stored=st.booleans(),
        corner=st.tuples(st.integers(0, 3), st.integers(0, 3)),
        from_1904=st.booleans(),
    )
