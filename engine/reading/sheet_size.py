"""How much a worksheet would hold once loaded, from its XML as it streams by. Its stated dimension may be wrong."""

import re
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from string import ascii_letters, digits

import numpy as np

from engine.arrays import Ints

# A cell that is only formatted closes its own tag.
_REFERENCE = re.compile(rb"r=[\"']([A-Za-z]{1,9}+\d{1,12}+)[\"'][^<>/]*+>")
_ROW_NUMBER = re.compile(rb"r=[\"'](\d{1,12})[\"'][^<>/]*+>")
_SHARED = re.compile(rb"t=[\"']s[\"'][^<>/]*+>\s*+<(?:\w+:)?v>(\d{1,9})<")
_TEXT_END = re.compile(rb"/(?:\w{1,20}:)?si>|si/>")
_TEXT_COUNT = re.compile(rb"uniqueCount=[\"']0*(\d{1,30})")
_LONGEST_TAG = 1000
# Texts no longer than this cost little more than the XML of the cells that repeat them.
_SHORT_TEXT = 200


@dataclass(frozen=True)
class SheetSize:
    rows: int
    columns: int
    # The bytes of shared text, once each cell has its own copy.
    text: int


def shared_lengths(blocks: Iterable[bytes]) -> Ints:
    """The length of each of a workbook's shared texts."""
    ends: list[Ints] = [np.zeros(1, np.int64)]
    stated = 0
    for start, xml in _whole_tags(blocks):
        ends.append(np.fromiter((start + end.end() for end in _TEXT_END.finditer(xml)), np.int64))
        if not start and (count := _TEXT_COUNT.search(xml)):
            stated = int(count[1])
    lengths: Ints = np.diff(np.concatenate(ends))
    # The loader sets aside room for as many as are stated.
    if stated > len(lengths) + 10**7:
        raise zipfile.BadZipFile("shared texts are missing")
    return lengths


def sheet_size(blocks: Iterable[bytes], shared: Ints) -> SheetSize:
    """The rectangle from A1 that holds every filled cell."""
    rows = columns = text = rows_met = 0
    repeats_matter = shared.max(initial=0) > _SHORT_TEXT
    for _, xml in _whole_tags(blocks):
        references = _REFERENCE.findall(xml)
        placed = b" ".join(references)
        rows = max([rows, *map(int, set(placed.translate(None, ascii_letters.encode()).split()))])
        columns = max([columns, *map(_column_number, set(placed.translate(None, digits.encode()).split()))])
        if len(references) < _filled(xml):
            # A cell need not say where it is, nor a row: each then follows the one before.
            for row in xml.split(b"row>"):
                numbered = _ROW_NUMBER.findall(row)
                rows_met = int(numbered[-1]) if numbered else rows_met + 1
                if filled := _filled(row):
                    rows, columns = max(rows, rows_met), max(columns, filled)
            # The last row goes on in the next block.
            rows_met -= 1
        if repeats_matter:
            text += int(shared.take(np.array(_SHARED.findall(xml)).astype(np.int64), mode="clip").sum())
    return SheetSize(rows, columns, text)


def _filled(xml: bytes) -> int:
    return sum(map(xml.count, (b"/v></", b":v></", b"is></")))


def _whole_tags(blocks: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each block and its position, after any tag that the one before left unfinished."""
    start, rest = 0, b""
    for block in blocks:
        xml = rest + block
        end = xml.rfind(b"<", -_LONGEST_TAG)
        end = len(xml) if end < 0 or xml.endswith(b">") else end
        yield start, xml[:end]
        start, rest = start + end, xml[end:]


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters.upper())))
