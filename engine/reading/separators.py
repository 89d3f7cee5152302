"""Which separator a text file uses, judged on its opening lines."""

import csv
import io
import re
from itertools import dropwhile, islice
from statistics import mode

from engine.reading.grid import OPENING_ROWS

# In order of preference: a comma is the likeliest to be there for another reason.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "vertical bars", ",": "commas"}
_NO_SEPARATOR = "\x1f"
_VALUE = re.compile(r"^\W*\d[\W\d]*$|\d[.,;/-]\d")
_LONE_NUMBER = re.compile(r"\W*+[\d. '’\u00a0\u202f]++(,\d+|(,\d{3})+[.\d]*)\W*")
_TITLE_WITH_COMMAS = re.compile(r"[^\W\d][^,;|\t]*(, [^,;|\t]*)+")


def find_separator(opening: str) -> str:
    lines = list(islice(filter(str.strip, io.StringIO(opening, newline=None)), OPENING_ROWS))
    if not lines:
        return _NO_SEPARATOR
    merits = {separator: _merit(lines, separator) for separator in SEPARATORS}
    best = max(merits, key=merits.__getitem__)
    # Under a lone header, "1,5" is a number. With no header at all, most rows must be split.
    first, *rest = list(dropwhile(_TITLE_WITH_COMMAS.fullmatch, lines)) or lines
    numbers = best not in first and all(_LONE_NUMBER.fullmatch(line) for line in rest if best in line)
    headed_lines, _, splits_most = merits[best]
    return best if headed_lines or (splits_most and not numbers) else _NO_SEPARATOR


def _merit(lines: list[str], separator: str) -> tuple[int, int, bool]:
    """How many lines in a row this separator splits from a header on, into how many fields, and if it splits most."""
    if not any(separator in line for line in lines):
        return 0, 0, False
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
    widths = [len(row) for row in rows if len(row) > 1]
    usual = mode(widths or [0])
    longest, header_start = 0, None
    for row, start, end in zip(rows, (0, *ends), ends, strict=False):
        if len(row) < 2:
            header_start = None
        elif header_start is not None:
            longest = max(longest, end - header_start)
        elif len(row) >= usual - 1 and any(row) and not any(map(_VALUE.search, row)):
            header_start = start
    # A few title rows may look like a table, above a real one whose header is numbers.
    longest *= 4 * len(widths) > len(rows)
    return longest, usual if longest else 0, 2 * len(widths) > len(rows)
