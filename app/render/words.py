"""The words in and around a panel: labels, the legend, counts and titles."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from app.render import lettering
from app.render.lettering import FONT, GAP, ROW, fitted
from app.render.palette import BAND_OPACITY, COLOURS, FADED_OPACITY, MUTED, TEXT_COLOURS, tint
from app.render.scales import Scale
from engine.charts import Band, Bars, Counts, Label, Line, Panel, Points, Yardstick

HEADROOM, SWATCH = 20, 20
LONGEST_LABEL, LONGEST_NAME, LONGEST_BAR_TEXT, LONGEST_COUNTS_NAME = 290, 160, 130, 90
# A label to the right of a point this far along names the end of a line, and may run on into the margin.
LINE_END = 0.6
SHAPES = {"circle": "●", "diamond": "◆", "square": "■", "cross": "✖"}


@dataclass(frozen=True)
class Words:
    """Text at (`x`, `y`), as shares of the panel, moved by pixels. `anchor` is 0 at its left and 1 at its right."""

    text: str
    colour: str
    x: float
    y: float
    right: float = 0
    up: float = 0
    anchor: float = 0.5
    upright: bool = False

    def above(self, height: float) -> float:
        """How far its top is above a panel of this height."""
        return (self.y - 1) * height + self.up + ROW / 2

    def span(self, width: float) -> tuple[float, float]:
        size = lettering.width(self.text)
        left = self.x * width + self.right - self.anchor * size
        return left, left + size

    def meets(self, other: "Words", width: float) -> bool:
        """Whether they would touch if they were on one line."""
        (left, right), (other_left, other_right) = self.span(width), other.span(width)
        return other_left < right + 2 and left - 2 < other_right


@dataclass(frozen=True)
class Room:
    """A panel's size in pixels: its nominal and least widths, its height, and the margin to its right."""

    width: float
    least: float
    height: float
    right: float


def labels(panel: Panel, x: Scale, y: Scale, room: Room) -> list[Words]:
    placed: list[Words] = []
    for words in _wanted(panel, x, y):
        placed.append(_clear_of(placed, _inside(words, room), room))
    return placed


def reaches(panel: Panel, x: Scale, y: Scale) -> Iterator[tuple[float, float]]:
    """Words that may run into the right margin: where each starts along the axis, and how far it goes on."""
    ends = [words for words in _wanted(panel, x, y) if _ends_a_line(words)]
    bars = [words for mark in panel.marks if isinstance(mark, Bars) for words in bar_texts(mark, x, y)]
    return ((words.x, words.span(0)[1]) for words in (*ends, *bars))


def _wanted(panel: Panel, x: Scale, y: Scale) -> Iterator[Words]:
    for mark in panel.marks:
        if isinstance(mark, Label | Yardstick) and mark.text:
            words = _label(mark, x, y) if isinstance(mark, Label) else _rule_label(mark, x, y)
            yield replace(words, text=fitted(words.text, LONGEST_NAME if _ends_a_line(words) else LONGEST_LABEL))


def _ends_a_line(words: Words) -> bool:
    return words.anchor == 0 and words.x > LINE_END


def _label(mark: Label, x: Scale, y: Scale) -> Words:
    right, up, anchor = {
        "left": (-GAP - 2, 0, 1),
        "right": (GAP + 2, 0, 0),
        "above": (0, ROW - GAP + 2, 0.5),
        "below": (0, GAP - ROW - 2, 0.5),
        "centre": (0, 0, 0.5),
    }[mark.side]
    colour = TEXT_COLOURS[mark.colour]
    return Words(mark.text, colour, _within(x.share(mark.x)), _within(y.share(mark.y)), right, up, anchor)


def _rule_label(mark: Yardstick, x: Scale, y: Scale) -> Words:
    along, colour = x if mark.axis == "x" else y, TEXT_COLOURS[mark.colour]
    shares = [_within(along.share(at)) for at in (mark.at, mark.to) if at is not None]
    if mark.axis == "x":
        return Words(mark.text, colour, sum(shares) / len(shares), 1, up=ROW / 2 + 1)
    if mark.to is None:
        return Words(mark.text, colour, 1, shares[0], up=ROW / 2 + 1, anchor=1)
    return Words(mark.text, colour, 0, max(shares), right=GAP, up=-ROW / 2 - 1, anchor=0)


def _within(share: float) -> float:
    return min(max(share, 0), 1)


def _inside(words: Words, room: Room) -> Words:
    """Slid into the panel. Words at a line's end would then cover it, so they are cut to the margin instead."""
    if _ends_a_line(words):
        return replace(words, text=fitted(words.text, (1 - words.x) * room.least + room.right - words.right))
    left, right = words.span(room.width)
    return replace(words, right=words.right + min(max(0, GAP - left), room.width - right))


def _clear_of(placed: list[Words], words: Words, room: Room) -> Words:
    """At the nearest height at which they cover no others."""
    height = room.height
    beside = (other for other in placed if words.meets(other, room.width) or words.meets(other, room.least))
    taken = [other.y * height + other.up for other in beside]
    wanted = words.y * height + words.up
    # Words above the panel stack upwards, where no rule strikes them through.
    lowest, highest = (wanted, math.inf) if wanted > height + GAP else (ROW / 2, height + HEADROOM - ROW / 2)
    candidates = [min(max(wanted, lowest), highest), *(at + step for at in taken for step in (-ROW, ROW))]
    free = [at for at in candidates if lowest <= at <= highest and all(abs(at - other) > ROW - 1 for other in taken)]
    return replace(words, up=words.up + min(free, key=lambda at: abs(at - wanted), default=wanted) - wanted)


def bar_texts(bars: Bars, x: Scale, y: Scale) -> Iterator[Words]:
    """Each just beyond its bar's end."""
    for at, length, whole in zip(bars.at, bars.length, bars.texts, strict=False):
        if not whole or length is None:
            continue
        text, sign = fitted(whole, LONGEST_BAR_TEXT), -1 if length < 0 else 1
        if bars.horizontal:
            yield Words(text, MUTED, _within(x.share(length)), y.share(at), sign * GAP, anchor=(1 - sign) / 2)
        else:
            yield Words(text, MUTED, x.share(at), _within(y.share(length)), up=sign * (ROW / 2 + 1))


def legible_bar_texts(panel: Panel, x: Scale, y: Scale, room: Room) -> Iterator[Words]:
    """Moved past any rule that would strike them through. Crowded ones are left to the chart's table."""
    rules = sorted(
        x.share(mark.at) for mark in panel.marks if isinstance(mark, Yardstick) and mark.axis == "x" and mark.to is None
    )
    for bars in (mark for mark in panel.marks if isinstance(mark, Bars)):
        texts = [_past(rules, words, room) if bars.horizontal else words for words in bar_texts(bars, x, y)]
        if bars.horizontal:
            places = sorted((words.y * room.height, float(FONT)) for words in texts)
        else:
            places = sorted((words.x * room.least, lettering.width(words.text)) for words in texts)
        if lettering.stride([at for at, _ in places], [size for _, size in places]) == 1:
            yield from (words for words in texts if _is_whole(words, room))


def _past(rules: list[float], words: Words, room: Room) -> Words:
    for at in rules if words.anchor == 0 else ():
        moved = replace(words, x=at)
        if words.x < at and at * room.width < words.span(room.width)[1] and _is_whole(moved, room):
            words = moved
    return words


def _is_whole(words: Words, room: Room) -> bool:
    left, right = words.span(room.least)
    return left > -2 * GAP and right <= room.least + room.right + 1


def legend(panel: Panel, left: float, room: float, up: float) -> list[Words]:
    """In rows from `up` pixels above the panel. It starts at the chart's edge, since the panel can be narrow."""
    named = [
        mark for mark in panel.marks if panel.legend and isinstance(mark, Line | Band | Points | Bars) and mark.name
    ]
    words, at, row = [], 0.0, 0
    for name, swatch, colour in dict.fromkeys((fitted(mark.name, room - SWATCH), *_swatch(mark)) for mark in named):
        size = SWATCH + lettering.width(name)
        if at + size > room:
            at, row = 0, row + 1
        words.append(Words(swatch, colour, 0, 1, at - left + SWATCH / 2 - 1, -ROW * row))
        words.append(Words(name, MUTED, 0, 1, at - left + SWATCH, -ROW * row, anchor=0))
        at += size + 2 * GAP
    return [replace(part, up=part.up + up + ROW * (row + 0.5)) for part in words]


def _swatch(mark: Line | Band | Points | Bars) -> tuple[str, str]:
    colour = COLOURS[mark.colour]
    match mark:
        case Line():
            return "╍╍" if mark.dashed else "━━", tint(colour, FADED_OPACITY if mark.faded else 1)
        case Band():
            # A small patch needs more colour than a band does to be seen.
            return SHAPES["square"], tint(colour, 2 * BAND_OPACITY)
    return SHAPES[mark.shape if isinstance(mark, Points) else "square"], colour


def counts_room(panel: Panel) -> tuple[float, float]:
    """Left of the panel: how far the counts reach, and how far their names do."""
    rows = [mark for mark in panel.marks if isinstance(mark, Counts)]
    reach = max((lettering.width(_count(count)) / 2 for row in rows for count in row.counts), default=0) + GAP
    return reach, reach + max((lettering.width(fitted(row.name, LONGEST_COUNTS_NAME)) for row in rows), default=0)


def counts(panel: Panel, x: Scale, width: float, drop: float) -> Iterator[Words]:
    """In rows from `drop` pixels below the panel."""
    rows = [
        (mark, [(x.share(at), _count(count)) for at, count in zip(mark.x, mark.counts, strict=True) if x.holds(at)])
        for mark in panel.marks
        if isinstance(mark, Counts)
    ]
    steps = (
        lettering.stride([at * width for at, _ in row], [lettering.width(text) + GAP for _, text in row])
        for _, row in rows
    )
    step, reach = max(steps, default=1), counts_room(panel)[0]
    for number, (mark, row) in enumerate(rows):
        colour, up = TEXT_COLOURS[mark.colour], -drop - ROW * (number + 0.5)
        yield Words(fitted(mark.name, LONGEST_COUNTS_NAME), colour, 0, 0, -reach, up, anchor=1)
        yield from (Words(text, colour, at, 0, up=up) for at, text in row[::step])


def _count(count: float | None) -> str:
    return "–" if count is None else f"{count:,.0f}"
