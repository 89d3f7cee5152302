"""Counts the fields of every row of a text file, since polars pads a short row without a word.

Each kind of character becomes a bitmap, one bit a byte, so that the work is done 64 bytes at a time.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Bitmap = NDArray[np.uint64]
_BLOCK = 1 << 18  # small enough to stay in the processor's cache


@dataclass(frozen=True)
class Fields:
    """Text whose quoting is regular, and where its fields and rows end."""

    data: bytes
    separators: Bitmap
    breaks: Bitmap

    @classmethod
    def of(cls, data: bytes, separator: str) -> "Fields":
        separators, breaks = _bitmaps(data, separator + "\n")
        if b'"' in data:
            quotes, returns = _bitmaps(data, '"\r')
            edges = separators | breaks | returns | quotes
            edges[-1] |= np.uint64(1 << len(data) % 64)
            if _irregular(quotes, edges):
                data = _requote(data, separator)
                separators, breaks, quotes = _bitmaps(data, separator + '\n"')
            outside = ~_between(quotes)
            separators, breaks = separators & outside, breaks & outside
        if not data.endswith(b"\n"):
            breaks[-1] |= np.uint64(1 << len(data) % 64)
        return cls(data, separators, breaks)

    def rows(self) -> int:
        return int(np.bitwise_count(self.breaks).sum())

    def widths(self) -> Iterator[NDArray[np.int64]]:
        """The number of fields in each row, a block of rows at a time."""
        before_block = before_row = 0
        for start in range(0, len(self.breaks), _BLOCK // 16):
            block = slice(start, start + _BLOCK // 16)
            separators = self.separators[block]
            running = np.cumsum(np.bitwise_count(separators), dtype=np.int64) + before_block
            ends = np.flatnonzero(np.unpackbits(self.breaks[block].view(np.uint8), bitorder="little").view(bool))
            words = ends >> 6
            before_ends = running[words] - np.bitwise_count(separators[words] >> (ends & 63).view(np.uint64))
            if len(ends):
                yield np.diff(before_ends, prepend=before_row) + 1
                before_row = before_ends[-1]
            before_block = running[-1]


def breaks_outside_quotes(data: bytes, line_end: str) -> int:
    breaks, quotes = _bitmaps(data, line_end + '"')
    return int(np.bitwise_count(breaks & ~_between(quotes)).sum())


def _bitmaps(data: bytes, characters: str) -> list[Bitmap]:
    codes = np.frombuffer(data, np.uint8)
    bitmaps = [np.zeros(len(data) // 64 + 1, np.uint64) for _ in characters]
    for start in range(0, len(data), _BLOCK):
        for character, bitmap in zip(characters, bitmaps, strict=True):
            bits = np.packbits(codes[start : start + _BLOCK] == ord(character), bitorder="little")
            bitmap.view(np.uint8)[start // 8 :][: len(bits)] = bits
    return bitmaps


def _between(quotes: Bitmap) -> Bitmap:
    """Set from each opening quote up to its closing one: a running exclusive-or, within words and then across."""
    inside = quotes.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        inside ^= inside << shift
    inside[1:] ^= -np.bitwise_xor.accumulate(inside[:-1] >> 63)
    return inside


def _irregular(quotes: Bitmap, edges: Bitmap) -> bool:
    """Whether a quote opens or closes in the middle of a field, or is never closed."""
    quoted = _between(quotes)
    after_edge = edges << 1 | np.insert(edges[:-1] >> 63, 0, 1)
    before_edge = edges >> 1 | np.append(edges[1:] << 63, np.uint64(0))
    return bool((quotes & ~(quoted & after_edge | ~quoted & before_edge)).any() or quoted[-1] >> 63)


def _requote(data: bytes, separator: str) -> bytes:
    """Drop spaces, or Excel's "=", around a quoted field. Any other quote mark is part of its field's text."""
    end = re.escape(separator.encode()) + rb"\r\n"
    field = rb'(?<![^%b])(?: *+=?("(?:[^"]++|"")*+") *+(?![^%b])|([^"%b]*+"[^%b]*+))' % ((end,) * 4)
    return re.sub(field, lambda found: found[1] or b'"%b"' % found[2].replace(b'"', b'""'), data)
