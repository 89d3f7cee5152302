"""The totals and notes below a table."""

import re

import polars as pl

from engine.reading.cells import ERROR
from engine.reading.grid import filled_texts

_CLOSING_ROWS = 50
_TOTAL = re.compile(r"((grand |sub-?)?totals?|sum|summe|gesamt|totaal)\W*(\(.*\))?", re.IGNORECASE)
_DATE = re.compile(r"\d\d?([-/.])\w+\1\d{4}\b|\d{4}([-/.])\d\d?\2\d|[A-Za-z]{3,9} \d+, \d{4}")
# These could also begin the name of a member or a scenario.
_SUMMARY = re.compile(r"((grand |sub-?)?totals?|sum|average|mean|count|number of)\b", re.IGNORECASE)
_NOTE = re.compile(
    rf"(?!{ERROR}$)"
    r"[*#©†]|[-=_~`]{3,}$|\(?\d[\d,]* (rows?|records?)\b"
    r"|(notes?|sources?|end of|eof|generated|exported|printed|created|prepared|confidential|page|rows|records)\b",
    re.IGNORECASE,
)


def footer_length(below: pl.DataFrame, rows: pl.Series) -> int:
    """How many closing rows are unmistakably totals or notes."""
    closing = [filled_texts(row) for row in below.tail(_CLOSING_ROWS).iter_rows()]
    positions = rows.tail(_CLOSING_ROWS).to_list()
    fullest = max(map(len, closing), default=0)
    length = 0
    for index in reversed(range(1, len(closing))):
        first, *rest = closing[index] or [""]
        few = not rest or 2 * (1 + len(rest)) <= fullest
        prose = len(re.findall(r"[^\W\d]{2,}", first))
        set_apart = positions[index] > positions[index - 1] + 1
        sparse = len(closing[index]) < len(closing[0]) - (fullest > 3)
        summary = _TOTAL.fullmatch(first) or (_SUMMARY.match(first) and (set_apart or sparse))
        # In a column of words, "Total" may be one more of them.
        total = summary and all(row[:1] != [first] for row in closing[:index])
        # Dates are not added up, so a well-filled row with one is a record that happens to bear the word.
        total = total and not (len(rest) > 2 and any(map(_DATE.match, rest)))
        if total or (few and _NOTE.match(first)) or (not rest and fullest > 1 and prose >= (2 if set_apart else 3)):
            length = len(closing) - index
        elif rest or not prose:
            break
        elif index + length + 1 == len(closing) and length and not set_apart and not first.endswith(":"):
            # Words alone on a row may be a record with its other cells missing.
            break
    return length
