"""A chart as SVG, for print and download. It needs no browser, and the same chart gives the same bytes."""

import io
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from app.render import layout, palette
from app.render.lettering import FONT, FONT_FILE
from app.render.palette import COLOURS
from app.render.scales import number
from app.render.words import Words
from engine.charts import Band, Bars, Chart, Heatmap, Line, Mark, Points, Yardstick

# One point stands for one pixel of the shared layout.
POINTS_PER_INCH = 72
STYLE: Any = {
    # Dollar signs in a user's text are not mathematics.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "tailwise",
    "font.family": ["Inter", "DejaVu Sans", "sans-serif"],
    "font.size": FONT - 0.5,
    "text.color": palette.MUTED,
    "axes.edgecolor": palette.AXIS,
    "axes.axisbelow": True,
    "grid.color": palette.GRID,
}
# matplotlib's settings belong to the process, and pages are served by many threads.
_DRAWING = threading.Lock()
fontManager.addfont(FONT_FILE)


def svg(chart: Chart, full_width: float = layout.WIDTH) -> str:
    file = io.StringIO()
    with drawn(chart, full_width) as figure:
        figure.savefig(file, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return file.getvalue()


@contextmanager
def drawn(chart: Chart, full_width: float) -> Iterator[Figure]:
    """The figure, for as long as matplotlib has our settings."""
    plan = layout.lay_out(chart, full_width, narrowest=full_width)
    with _DRAWING, matplotlib.rc_context(STYLE), warnings.catch_warnings():
        # Text stays text in the file, so the reader's fonts supply any letter that ours lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(full_width / POINTS_PER_INCH, plan.height / POINTS_PER_INCH))
        left, width = plan.left / full_width, 1 - (plan.left + plan.right) / full_width
        for frame in plan.frames:
            foot = 1 - (frame.top + frame.height) / plan.height
            axes = figure.add_axes((left, foot, width, frame.height / plan.height))
            _draw_panel(axes, frame)
        yield figure


def _draw_panel(axes: Axes, frame: layout.Frame) -> None:
    axes.set(xscale="log" if frame.x.axis.log else "linear", yscale="log" if frame.y.axis.log else "linear")
    for mark in frame.marks:
        _draw(axes, mark, frame)
    for axis, scale in ((axes.xaxis, frame.x), (axes.yaxis, frame.y)):
        slant: Any = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if scale.slanted else {}
        axis.set_ticks(list(scale.ticks), list(scale.ticks.values()), **slant)
        axis.set_visible(not scale.axis.hidden)
    axes.set(xlim=(frame.x.start, frame.x.end), ylim=(frame.y.start, frame.y.end))
    axes.minorticks_off()
    axes.tick_params(length=0, pad=7, labelcolor=palette.MUTED)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.yaxis.grid(not frame.y.axis.categories)
    for words in frame.words:
        _write(axes, words)


def _write(axes: Axes, words: Words) -> None:
    axes.annotate(
        words.text,
        (words.x, words.y),
        xycoords="axes fraction",
        xytext=(words.right, words.up),
        textcoords="offset points",
        color=words.colour,
        ha={0: "left", 0.5: "center", 1: "right"}[words.anchor],
        va="center",
        rotation=90 * words.upright,
        annotation_clip=False,
    )


def _numbers(values: list[Any]) -> list[float]:
    return [number(value) for value in values]


def _draw(axes: Axes, mark: Mark, frame: layout.Frame) -> None:
    match mark:
        case Line():
            axes.plot(
                _numbers(mark.x),
                _numbers(mark.y),
                color=COLOURS[mark.colour],
                linewidth=1.3 if mark.dashed else 2,
                linestyle="--" if mark.dashed else "-",
                drawstyle="steps-post" if mark.step else "default",
                alpha=palette.FADED_OPACITY if mark.faded else 1,
            )
        case Band():
            axes.fill_between(
                _numbers(mark.x),
                _numbers(mark.low),
                _numbers(mark.high),
                step="post" if mark.step else None,
                color=COLOURS[mark.colour],
                alpha=palette.BAND_OPACITY,
                linewidth=0,
            )
        case Points():
            # A point on the edge is drawn whole, so those beyond it must be left out.
            within = [(x, y) for x, y in zip(mark.x, mark.y, strict=True) if frame.x.holds(x) and frame.y.holds(y)]
            axes.plot(
                [number(x) for x, _ in within],
                [number(y) for _, y in within],
                {"circle": "o", "diamond": "D", "square": "s", "cross": "X"}[mark.shape],
                color=COLOURS[mark.colour],
                markersize=mark.size,
                markeredgewidth=0,
                clip_on=False,
                alpha=0.8 if len(mark.x) > 60 else 1,
            )
        case Bars():
            draw = axes.barh if mark.horizontal else axes.bar
            draw(_numbers(mark.at), _numbers(mark.length), mark.width, color=COLOURS[mark.colour])
        case Yardstick() if mark.to is None:
            rule = axes.axvline if mark.axis == "x" else axes.axhline
            rule(number(mark.at), color=COLOURS[mark.colour], linewidth=1.3, linestyle=(0, (3, 2)), zorder=3)
        case Yardstick():
            zone = axes.axvspan if mark.axis == "x" else axes.axhspan
            zone(number(mark.at), number(mark.to), color=COLOURS[mark.colour], alpha=palette.ZONE_OPACITY, linewidth=0)
        case Heatmap():
            cells = np.array(mark.cells, dtype=float)
            edges = [np.arange(size + 1) - 0.5 for size in cells.shape[::-1]]
            shades = LinearSegmentedColormap.from_list("heat", palette.HEAT)
            axes.pcolormesh(*edges, cells, cmap=shades, vmin=mark.low, vmax=mark.high, edgecolors="white", linewidth=1)
            for row, texts in enumerate(mark.texts):
                for column, text in enumerate(texts):
                    axes.text(
                        column, row, text, ha="center", va="center", color=COLOURS["ink"], size=frame.cell_font - 0.5
                    )
