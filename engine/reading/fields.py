"""Counts the fields of every row of a text file, since polars pads a short row without a word.

Each kind of character becomes a bitmap, one bit a byte, so that the work is done 64 bytes at a time.
"""

import re

import numpy as np
from numpy.typing import NDArray

Bitmap = NDArray[np.uint64]
_BLOCK = 1 << 18  # small enough to stay in the processor's cache


def count_fields(data: bytes, separator: str) -> tuple[bytes, NDArray[np.int64]]:
    """The data with any irregular quoting put right, and the number of fields in each of its rows."""
    separators, breaks = _bitmaps(data, separator + "\n")
    if b'"' in data:
        quotes, returns = _bitmaps(data, '"\r')
        quoted = _between(quotes)
        edges = separators | breaks | returns | quotes
        edges[-1] |= np.uint64(1 << len(data) % 64)
        opens_midway = quotes & quoted & ~(edges << 1 | np.insert(edges[:-1] >> 63, 0, 1))
        closes_midway = quotes & ~quoted & ~(edges >> 1 | np.append(edges[1:] << 63, np.uint64(0)))
        if opens_midway.any() or closes_midway.any() or quoted[-1] >> 63:
            data = _requote(data, separator)
            separators, breaks, quotes = _bitmaps(data, separator + '\n"')
            quoted = _between(quotes)
        separators, breaks = separators & ~quoted, breaks & ~quoted
    ends = _positions(breaks)
    if not data.endswith(b"\n"):
        ends = np.append(ends, len(data))
    return data, np.diff(_count_before(separators, ends), prepend=0) + 1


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


def _positions(bitmap: Bitmap) -> NDArray[np.int64]:
    octets = bitmap.view(np.uint8)
    return np.concatenate(
        [
            np.flatnonzero(np.unpackbits(octets[start : start + _BLOCK // 8], bitorder="little").view(bool)) + 8 * start
            for start in range(0, len(octets), _BLOCK // 8)
        ]
    )


def _count_before(bitmap: Bitmap, positions: NDArray[np.int64]) -> NDArray[np.int64]:
    words = positions >> 6
    to_end_of_word = np.cumsum(np.bitwise_count(bitmap), dtype=np.int64)[words]
    counts: NDArray[np.int64] = to_end_of_word - np.bitwise_count(bitmap[words] >> (positions & 63).view(np.uint64))
    return counts


def _requote(data: bytes, separator: str) -> bytes:
    """Drop spaces, or Excel's "=", around a quoted field. Any other quote mark is part of its field's text."""
    end = re.escape(separator.encode()) + rb"\r\n"
    field = rb'(?<![^%b])(?: *+=?("(?:[^"]++|"")*+") *+(?![^%b])|([^"%b]*+"[^%b]*+))' % ((end,) * 4)
    return re.sub(field, lambda found: found[1] or b'"%b"' % found[2].replace(b'"', b'""'), data)
