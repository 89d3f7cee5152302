"""How much room text takes in a chart, and how to make it take less."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

from PIL import ImageFont

from app import resources
from engine import wording

FONT, ROW, GAP = 12, 16, 5
FONT_FILE = resources.folder("static") / "pack" / "Inter-Regular.otf"
# Measured large, since small letters are rounded to whole pixels.
_ZOOM = 100
_INTER = ImageFont.truetype(FONT_FILE, _ZOOM * FONT, layout_engine=ImageFont.Layout.BASIC)


@lru_cache(4096)
def _letter_width(letter: str) -> float:
    """Another font draws East Asian letters, which are square."""
    return FONT if unicodedata.east_asian_width(letter) in ("W", "F") else _INTER.getlength(letter) / _ZOOM


def width(text: str) -> float:
    """Of its longest line."""
    return max(sum(map(_letter_width, line)) for line in text.split("\n"))


def _one_line(text: str) -> str:
    return " ".join(wording.printable(text).split())


def shortened(text: str, most: int) -> str:
    text = _one_line(text)
    return text if len(text) <= most else f"{text[: most - 1]}…"


def fitted(text: str, room: float) -> str:
    """On one line. It loses its middle, since long names often differ only at the end."""
    text = _one_line(text)
    if width(text) <= room:
        return text

    def letters(part: str, share: float) -> int:
        return sum(size <= share * (room - width("…")) for size in accumulate(map(_letter_width, part)))

    return f"{text[: letters(text, 0.6)].rstrip()}…{text[len(text) - letters(text[::-1], 0.4) :].lstrip()}"


def wrapped(text: str, room: float) -> str:
    """On two lines of much the same length, if one is too short."""
    text = _one_line(text)
    if width(text) <= room or " " not in text:
        return fitted(text, room)
    spaces = (at for at, letter in enumerate(text) if letter == " ")
    middle = min(spaces, key=lambda at: abs(2 * at - len(text)))
    return f"{fitted(text[:middle], room)}\n{fitted(text[middle:], room)}"


def stride(centres: Sequence[float], sizes: Sequence[float]) -> int:
    """The least n for which every nth of a row of things clears the next, wherever the count starts."""
    things = list(zip(centres, sizes, strict=True))

    def clear(step: int) -> bool:
        pairs = (pair for first in range(step) for pair in pairwise(things[first::step]))
        return all(abs(here - there) >= (size + other) / 2 for (here, size), (there, other) in pairs)

    return next(step for step in range(1, len(things) + 2) if clear(step))
