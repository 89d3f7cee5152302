"""Where a chart's panels and words go, in pixels at a nominal width, for both renderers."""

from dataclasses import dataclass, replace

from app.render.scales import Scale, scale, shortened
from engine.charts import Chart, Colour, Counts, Label, Panel, Yardstick

COLOURS: dict[Colour, str] = {
    "navy": "#12436D",
    "teal": "#28A197",
    "plum": "#801650",
    "orange": "#F46A25",
    "grey": "#6B7A89",
    "pale": "#7F96AD",
    "ink": "#16202A",
    "red": "#B3261E",
    "amber": "#9A5B00",
    "green": "#1B6E3C",
}
# Text needs more contrast than marks do.
TEXT_COLOURS = COLOURS | {"teal": "#14756D", "orange": "#B8460B", "grey": "#55626F", "pale": "#55626F"}
GRID, AXIS, MUTED = "#E9EDF1", "#B9C3CD", "#44515E"
HEAT = (COLOURS["teal"], "#FFFFFF", "#C0558E")
BAND_OPACITY, ZONE_OPACITY, FADED_OPACITY = 0.14, 0.11, 0.35

WIDTH, PANEL_HEIGHT = 480, 230
# As a share of the whole chart, since long labels can leave the plot too narrow for a legend.
LEGEND_X = 0.03
FONT, LETTER, ROW, GAP = 12, 6.5, 16, 5
# From the foot of a panel: the axis title, then any rows of counts.
TITLE_DROP, COUNTS_DROP = 24, 46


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

    def span(self, width: float) -> tuple[float, float]:
        size = LETTER * len(self.text)
        left = self.x * width + self.right - self.anchor * size
        return left, left + size


@dataclass(frozen=True)
class Frame:
    panel: Panel
    x: Scale
    y: Scale
    top: float
    height: float
    words: list[Words]


@dataclass(frozen=True)
class Layout:
    frames: list[Frame]
    left: float
    right: float
    height: float


def lay_out(chart: Chart, full_width: float = WIDTH) -> Layout:
    scales = [(scale(panel, "x"), scale(panel, "y")) for panel in chart.panels]
    left = max(_left_margin(panel, y) for panel, (_, y) in zip(chart.panels, scales, strict=True))
    width = full_width - left - 20
    frames, top, overhang = [], 0.0, 0.0
    for panel, (x, y) in zip(chart.panels, scales, strict=True):
        top += 20 + 1.5 * ROW * panel.legend
        height = max(PANEL_HEIGHT * panel.height, 20 * len(y.ticks) * bool(y.axis.categories))
        words = _apart(_labels(panel, x, y, width), width, height)
        overhang = max([overhang, *(text.span(width)[1] - width for text in words)])
        rows = [mark for mark in panel.marks if isinstance(mark, Counts)]
        words += [text for row, counts in enumerate(rows) for text in _counts(counts, row, x)]
        if panel.x.title:
            words.append(Words(shortened(panel.x.title, 70), MUTED, 0.5, 0, up=-TITLE_DROP - ROW / 2))
        frames.append(Frame(panel, x, y, top, height, words))
        top += height + (COUNTS_DROP + ROW * len(rows) if rows else TITLE_DROP + ROW * bool(panel.x.title) + 2)
    return Layout(frames, left, max(20, overhang + 3 * GAP), top)


def _left_margin(panel: Panel, y: Scale) -> float:
    ticks = 0 if panel.y.hidden else max(map(len, y.ticks.values()), default=0)
    names = max((len(shortened(mark.name, 20)) + 5.5 for mark in panel.marks if isinstance(mark, Counts)), default=0)
    return max(LETTER * ticks + 16 + 22 * bool(panel.y.title), LETTER * names, 16)


def _labels(panel: Panel, x: Scale, y: Scale, width: float) -> list[Words]:
    labels = []
    for mark in panel.marks:
        if not isinstance(mark, Label | Yardstick) or not mark.text:
            continue
        text, colour = shortened(mark.text, 48), TEXT_COLOURS[mark.colour]
        if isinstance(mark, Label):
            right, up, anchor = {
                "left": (-GAP - 2, 0, 1),
                "right": (GAP + 2, 0, 0),
                "above": (0, ROW - GAP + 2, 0.5),
                "below": (0, GAP - ROW - 2, 0.5),
                "centre": (0, 0, 0.5),
            }[mark.side]
            words = Words(text, colour, _within(x.share(mark.x)), _within(y.share(mark.y)), right, up, anchor)
        else:
            along = x if mark.axis == "x" else y
            shares = [_within(along.share(at)) for at in (mark.at, mark.to) if at is not None]
            if mark.axis == "x":
                words = Words(text, colour, sum(shares) / len(shares), 1, up=ROW / 2 + 1)
            elif mark.to is None:
                words = Words(text, colour, 1, shares[0], up=ROW / 2 + 1, anchor=1)
            else:
                words = Words(text, colour, 0, max(shares), right=GAP, up=-ROW / 2 - 1, anchor=0)
        labels.append(_inside(words, width))
    return labels


def _within(share: float) -> float:
    return min(max(share, 0), 1)


def _inside(words: Words, width: float) -> Words:
    """Slide words into the panel. Those that name a line at its right end may run on into the margin."""
    left, right = words.span(width)
    room = 130 if words.anchor == 0 and words.x > 0.85 else 0
    return replace(words, right=words.right + max(0, GAP - left) - max(0, right - width - room))


def _apart(labels: list[Words], width: float, height: float) -> list[Words]:
    """Move each label to the nearest height at which it covers no earlier one."""
    placed: list[Words] = []
    for words in labels:
        left, right = words.span(width)
        taken = [
            other.y * height + other.up
            for other in placed
            if other.span(width)[0] < right and left < other.span(width)[1]
        ]
        wanted = words.y * height + words.up
        candidates = [max(wanted, ROW / 2), *(at + step for at in taken for step in (-ROW, ROW))]
        free = [
            at
            for at in candidates
            if ROW / 2 <= at <= height + ROW and all(abs(at - other) > ROW - 1 for other in taken)
        ]
        nearest = min(free, key=lambda at: abs(at - wanted), default=wanted)
        placed.append(replace(words, up=words.up + nearest - wanted))
    return placed


def _counts(counts: Counts, row: int, x: Scale) -> list[Words]:
    colour, up = TEXT_COLOURS[counts.colour], -COUNTS_DROP - ROW * (row + 0.5)
    return [
        Words(shortened(counts.name, 20), colour, 0, 0, right=-3.5 * LETTER, up=up, anchor=1),
        *(
            Words("–" if count is None else f"{count:,.0f}", colour, x.share(at), 0, up=up)
            for at, count in zip(counts.x, counts.counts, strict=True)
            if 0 <= x.share(at) <= 1
        ),
    ]
