"""Where a chart's panels and words go, in pixels at a nominal width, for both renderers."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from app.render import lettering, words
from app.render.lettering import FONT, GAP, ROW, fitted, stride, wrapped
from app.render.palette import MUTED
from app.render.scales import Scale, scale
from app.render.words import HEADROOM, Room, Words
from engine.charts import Band, Bars, Chart, Heatmap, Label, Line, Mark, Panel, Points, Yardstick

# The screen stretches a chart to its card. Words must clear each other in the narrowest, half of an upright tablet.
WIDTH, NARROWEST, PANEL_HEIGHT = 480, 350, 230
# Past this many, only some of an upright axis's categories are named.
MOST_ROWS = 50
LONGEST_CATEGORY, LONGEST_SLANTED, TICK_DROP = 150, 120, 24
SMALLEST_FONT = 7


@dataclass(frozen=True)
class Frame:
    marks: list[Mark]
    x: Scale
    y: Scale
    top: float
    height: float
    words: list[Words]
    # For the texts of a heatmap.
    cell_font: float


@dataclass(frozen=True)
class Layout:
    frames: list[Frame]
    left: float
    right: float
    height: float


def lay_out(chart: Chart, full_width: float = WIDTH, narrowest: float = NARROWEST) -> Layout:
    panels = [_drawable(panel) for panel in chart.panels]
    uprights = [_upright_axis(panel) for panel in panels]
    left = max(_left_margin(panel, *upright) for panel, upright in zip(panels, uprights, strict=True))
    levels = [_with_room_for_texts(panel, y, narrowest - left) for panel, (y, _) in zip(panels, uprights, strict=True)]
    right = max(
        _right_margin(panel, x, y, narrowest - left) for panel, x, (y, _) in zip(panels, levels, uprights, strict=True)
    )
    width, least = full_width - left - right, narrowest - left - right
    frames, top = [], 0.0
    for panel, level, (y, height) in zip(panels, levels, uprights, strict=True):
        x, drop = _level_axis(level, least, left)
        x_title = list(_x_title(panel.x.title, drop, left, least, narrowest))
        counts = list(words.counts(panel, x, least, drop + ROW * len(x_title) + GAP))
        room = Room(width, least, height, right)
        labels = [*words.labels(panel, x, y, room), *words.legible_bar_texts(panel, x, y, room)]
        legend_foot = max([GAP, *(label.above(height) for label in labels)]) + GAP
        legend = words.legend(panel, left - GAP, narrowest - 2 * GAP, legend_foot)
        top += max([HEADROOM, *(part.above(height) + 2 for part in (*labels, *legend))])
        marks = [_legible(mark, room) for mark in panel.marks]
        around = [*legend, *x_title, *counts, *_y_title(panel, height, left)]
        frames.append(Frame(marks, x, y, top, height, [*labels, *around], _cell_font(marks, width, height)))
        top += height + max([drop, *(ROW / 2 - part.up for part in (*x_title, *counts))]) + 2
    return Layout(frames, left, right, top)


def _drawable(panel: Panel) -> Panel:
    """Without marks that have no place, and with something to see where a line or a band is a single point."""
    marks: list[Mark] = []
    for mark in panel.marks:
        match mark:
            case Label(x=None) | Label(y=None) | Yardstick(at=None):
                continue
            case Line() if len(mark.x) == 1 or None in mark.y:
                ys = [None, *mark.y, None]
                lone = [at for at, y in enumerate(mark.y) if y is not None and ys[at] is None and ys[at + 2] is None]
                dots = Points(x=[mark.x[at] for at in lone], y=[mark.y[at] for at in lone], colour=mark.colour, size=5)
                marks += [dots] * bool(lone)
            case Band() if len(mark.x) == 1:
                marks.append(Line(x=mark.x * 2, y=mark.low + mark.high, colour=mark.colour, faded=True))
        marks.append(mark)
    return panel.model_copy(update={"marks": tuple(marks)})


def _upright_axis(panel: Panel) -> tuple[Scale, float]:
    """The y axis with the ticks that fit, and its height."""
    y, rows = scale(panel, "y"), len(panel.y.categories)
    fit = wrapped if rows <= MOST_ROWS / 3 else fitted
    ticks = {at: fit(text, LONGEST_CATEGORY) for at, text in y.ticks.items()}
    row = 2 * ROW if any("\n" in text for text in ticks.values()) else 20
    height = max(PANEL_HEIGHT * panel.height, min(row * rows, (ROW - 1) * MOST_ROWS))
    return _thinned(replace(y, ticks=ticks), height, [FONT + 2] * len(ticks)), height


def _level_axis(x: Scale, width: float, left: float) -> tuple[Scale, float]:
    """The x axis with the ticks that fit, and the depth that they take. Names wrap or slant; figures are thinned."""
    slot = width / max(len(x.axis.categories), 1)
    are_figures = all(lettering.width(text) < 45 and any(map(str.isdigit, text)) for text in x.ticks.values())
    if not x.axis.categories or are_figures:
        return _thinned(x, width, [lettering.width(text) + 2 * GAP for text in x.ticks.values()]), TICK_DROP
    ticks = {at: wrapped(text, slot - GAP) for at, text in x.ticks.items()}
    if slot > LONGEST_SLANTED or not any("…" in text for text in ticks.values()):
        return replace(x, ticks=ticks), TICK_DROP + ROW * any("\n" in text for text in ticks.values())
    slant = math.sqrt(2)
    ticks = {
        at: fitted(text, min(LONGEST_SLANTED, slant * (left + slot * (at + 0.5) - 2 * GAP)))
        for at, text in x.ticks.items()
    }
    slanted = _thinned(replace(x, ticks=ticks, slanted=True), width, [FONT * slant] * len(ticks))
    return slanted, TICK_DROP + max(map(lettering.width, ticks.values())) / slant


def _thinned(along: Scale, length: float, sizes: list[float]) -> Scale:
    """Every nth tick, so that none touches the next. Zero stays."""
    places = list(along.ticks)
    step = stride([along.share(at) * length for at in places], sizes)
    step += -step % 5 if step > 5 else 0
    first = places.index(0) % step if 0 in places else 0
    return replace(along, ticks={at: along.ticks[at] for at in places[first::step]})


def _with_room_for_texts(panel: Panel, y: Scale, room: float) -> Scale:
    """The x axis. It starts further out where the texts of bars that point left would cover the categories."""
    x = scale(panel, "x")
    texts = (text for mark in panel.marks if isinstance(mark, Bars) for text in words.bar_texts(mark, x, y))
    # Each text's place and width, as shares of the axis, with a fifth of the room set aside for the right margin.
    needs = [(text.x, min(-text.span(0)[0] / (0.8 * room), 0.5)) for text in texts if text.anchor == 1]
    start = x.start + (x.end - x.start) * min([0, *((at - size) / (1 - size) for at, size in needs)])
    if x.axis.log or start == x.start:
        return x
    return scale(panel.model_copy(update={"x": x.axis.model_copy(update={"low": start, "high": x.end})}), "x")


def _left_margin(panel: Panel, y: Scale, height: float) -> float:
    ticks = 0 if panel.y.hidden else max(map(lettering.width, y.ticks.values()), default=0)
    title = ROW * len(_y_title(panel, height, 0))
    # The first tick of the x axis may stand half in this margin.
    return max(5 * GAP, ticks + 3 * GAP + title + GAP * bool(title), words.counts_room(panel)[1] + GAP)


def _right_margin(panel: Panel, x: Scale, y: Scale, room: float) -> float:
    """Enough for the last tick, the texts of bars, and labels at the ends of lines."""
    ticks = [(x.share(at), lettering.width(text) / 2) for at, text in x.ticks.items() if not x.axis.categories]
    needs = (room - (room - size - 2) / at for at, size in (*ticks, *words.reaches(panel, x, y)) if at > 0)
    return max(4 * GAP, min(max(needs, default=0), room / 2))


def _x_title(title: str, drop: float, left: float, width: float, full_width: float) -> Iterator[Words]:
    for row, line in enumerate(wrapped(title, full_width - 2 * GAP).splitlines()):
        half = lettering.width(line) / 2 + GAP
        centre = min(max(left + width / 2, half), full_width - half)
        yield Words(line, MUTED, 0.5, 0, right=centre - left - width / 2, up=-drop - ROW * (row + 0.5))


def _y_title(panel: Panel, height: float, left: float) -> list[Words]:
    lines = wrapped(panel.y.title, height + 2 * HEADROOM - GAP).splitlines()
    return [Words(line, MUTED, 0, 0.5, right=10 - left + ROW * row, upright=True) for row, line in enumerate(lines)]


def _cell_font(marks: list[Mark], width: float, height: float) -> float:
    """The largest size at which a heatmap's texts fit their cells."""
    rows = [row for mark in marks if isinstance(mark, Heatmap) for row in mark.texts if row]
    sizes = (FONT * (width / len(row) - 3) / max(1, *map(lettering.width, row)) for row in rows)
    return min(FONT, height / max(len(rows), 1) - 2, *sizes)


def _legible(mark: Mark, room: Room) -> Mark:
    """Texts too small to read are left to the chart's table."""
    crowded = isinstance(mark, Heatmap) and _cell_font([mark], room.width, room.height) < SMALLEST_FONT
    return mark.model_copy(update={"texts": ()}) if crowded else mark
