"""A chart as SVG, for print and download. It needs no browser, and the same chart gives the same bytes."""

import io
import threading
import warnings
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from app import resources
from app.render import layout
from app.render.layout import COLOURS, Frame, Words
from app.render.scales import number, shortened
from engine.charts import Band, Bars, Chart, Heatmap, Line, Mark, Points, Yardstick

# One point stands for one pixel of the shared layout.
POINTS_PER_INCH = 72
STYLE: Any = {
    # Dollar signs in a user's text are not mathematics.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "tailwise",
    "font.family": ["Inter", "DejaVu Sans", "sans-serif"],
    "font.size": layout.FONT - 0.5,
    "text.color": layout.MUTED,
    "axes.edgecolor": layout.AXIS,
    "axes.axisbelow": True,
    "grid.color": layout.GRID,
}
# matplotlib's settings belong to the process, and pages are served by many threads.
_DRAWING = threading.Lock()
fontManager.addfont(resources.folder("static") / "pack" / "Inter-Regular.otf")


def svg(chart: Chart, full_width: float = layout.WIDTH) -> str:
    plan = layout.lay_out(chart, full_width)
    with _DRAWING, matplotlib.rc_context(STYLE), warnings.catch_warnings():
        # Text stays text in the file, so the reader's fonts supply any letter that ours lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(full_width / POINTS_PER_INCH, plan.height / POINTS_PER_INCH))
        left, width = plan.left / full_width, 1 - (plan.left + plan.right) / full_width
        for frame in plan.frames:
            foot = 1 - (frame.top + frame.height) / plan.height
            axes = figure.add_axes((left, foot, width, frame.height / plan.height))
            _draw_panel(axes, frame, legend_x=(layout.LEGEND_X - left) / width)
            _write(
                axes, Words(shortened(frame.panel.y.title, 40), layout.MUTED, 0, 0.5, right=10 - plan.left), rotation=90
            )
        drawing = io.StringIO()
        figure.savefig(drawing, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return drawing.getvalue()


def _draw_panel(axes: Axes, frame: Frame, legend_x: float) -> None:
    axes.set(xscale="log" if frame.x.axis.log else "linear", yscale="log" if frame.y.axis.log else "linear")
    keyed = [(_draw(axes, mark), getattr(mark, "name", "")) for mark in frame.panel.marks]
    for axis, scale in ((axes.xaxis, frame.x), (axes.yaxis, frame.y)):
        axis.set_ticks(list(scale.ticks), list(scale.ticks.values()))
        axis.set_visible(not scale.axis.hidden)
    axes.set(xlim=(frame.x.start, frame.x.end), ylim=(frame.y.start, frame.y.end))
    axes.minorticks_off()
    axes.tick_params(length=0, pad=6, labelcolor=layout.MUTED)
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.yaxis.grid(not frame.y.axis.categories)
    for words in frame.words:
        _write(axes, words)
    if frame.panel.legend:
        entries = [(drawn, shortened(name)) for drawn, name in keyed if drawn and name]
        place = (legend_x, 1 + 12 / frame.height)
        axes.legend(*zip(*entries, strict=True), loc=place, ncols=5, frameon=False, columnspacing=1, handlelength=1.2)


def _write(axes: Axes, words: Words, rotation: float = 0) -> None:
    axes.annotate(
        words.text,
        (words.x, words.y),
        xycoords="axes fraction",
        xytext=(words.right, words.up),
        textcoords="offset points",
        color=words.colour,
        ha={0: "left", 0.5: "center", 1: "right"}[words.anchor],
        va="center",
        rotation=rotation,
        annotation_clip=False,
    )


def _numbers(values: list[Any]) -> list[float]:
    return [number(value) for value in values]


def _draw(axes: Axes, mark: Mark) -> Any:
    match mark:
        case Line():
            return axes.plot(
                _numbers(mark.x),
                _numbers(mark.y),
                color=COLOURS[mark.colour],
                linewidth=1.3 if mark.dashed else 2,
                linestyle="--" if mark.dashed else "-",
                drawstyle="steps-post" if mark.step else "default",
                alpha=layout.FADED_OPACITY if mark.faded else 1,
            )[0]
        case Band():
            return axes.fill_between(
                _numbers(mark.x),
                _numbers(mark.low),
                _numbers(mark.high),
                step="post" if mark.step else None,
                color=COLOURS[mark.colour],
                alpha=layout.BAND_OPACITY,
                linewidth=0,
            )
        case Points():
            return axes.plot(
                _numbers(mark.x),
                _numbers(mark.y),
                {"circle": "o", "diamond": "D", "square": "s", "cross": "X"}[mark.shape],
                color=COLOURS[mark.colour],
                markersize=mark.size,
                markeredgewidth=0,
                alpha=0.8 if len(mark.x) > 60 else 1,
            )[0]
        case Bars():
            draw = axes.barh if mark.horizontal else axes.bar
            bars = draw(_numbers(mark.at), _numbers(mark.length), mark.width, color=COLOURS[mark.colour])
            if mark.texts:
                axes.bar_label(bars, mark.texts, padding=4)
            return bars
        case Yardstick() if mark.to is None:
            rule = axes.axvline if mark.axis == "x" else axes.axhline
            rule(number(mark.at), color=COLOURS[mark.colour], linewidth=1.3, linestyle=(0, (3, 2)), zorder=3)
        case Yardstick():
            zone = axes.axvspan if mark.axis == "x" else axes.axhspan
            zone(number(mark.at), number(mark.to), color=COLOURS[mark.colour], alpha=layout.ZONE_OPACITY, linewidth=0)
        case Heatmap():
            cells = np.array(mark.cells, dtype=float)
            edges = [np.arange(size + 1) - 0.5 for size in cells.shape[::-1]]
            shades = LinearSegmentedColormap.from_list("heat", layout.HEAT)
            axes.pcolormesh(*edges, cells, cmap=shades, vmin=mark.low, vmax=mark.high, edgecolors="white", linewidth=1)
            for row, texts in enumerate(mark.texts):
                for column, text in enumerate(texts):
                    axes.text(column, row, text, ha="center", va="center", color=COLOURS["ink"])
    return None
