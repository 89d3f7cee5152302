"""A chart as a plotly figure. Plain dicts, since `go.Figure` takes twenty times as long to build."""

import html
import json
import math
from datetime import date
from itertools import groupby
from typing import Any

from app.render import layout, palette
from app.render.lettering import FONT, fitted
from app.render.palette import COLOURS
from app.render.scales import Scale
from app.render.words import LONGEST_NAME, Words
from engine.charts import Band, Bars, Chart, Heatmap, Line, Mark, Points, Yardstick

Json = dict[str, Any]

# Left to itself, plotly offers to send a chart to its own cloud.
CONFIG: Json = {"showSendToCloud": False, "displaylogo": False, "displayModeBar": False}


def figure(chart: Chart) -> Json:
    plan = layout.lay_out(chart)
    page: Json = {
        "height": plan.height,
        "margin": {"l": plan.left, "r": plan.right, "t": 0, "b": 0, "autoexpand": False},
        "font": {"family": "Inter, system-ui, sans-serif", "size": FONT, "color": palette.MUTED},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "barmode": "overlay",
        "hovermode": "closest",
        "dragmode": False,
        "showlegend": False,
        "annotations": [],
        "shapes": [],
    }
    traces = []
    for index, frame in enumerate(plan.frames):
        suffix = str(index + 1) if index else ""
        top, foot = 1 - frame.top / plan.height, 1 - (frame.top + frame.height) / plan.height
        page[f"xaxis{suffix}"] = _axis(frame.x) | {"anchor": f"y{suffix}", "showgrid": False, "showline": True}
        page[f"yaxis{suffix}"] = _axis(frame.y) | {"anchor": f"x{suffix}", "domain": [foot, top]}
        page["annotations"] += [_annotation(words, suffix) for words in frame.words]
        for mark in frame.marks:
            if isinstance(mark, Yardstick):
                page["shapes"].append(_shape(mark, suffix))
            else:
                place = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}
                traces += [place | trace for trace in _traces(mark, frame)]
    return {"data": traces, "layout": page}


def key_text(key: Any) -> str:
    """A value as the text that a click or a list of choices hands back."""
    return json.dumps(key, sort_keys=True)


def _text(text: str) -> str:
    """plotly reads its labels as markup."""
    return html.escape(text, quote=False).replace("\n", "<br>")


def _axis(scale: Scale) -> Json:
    axis = scale.axis
    ends: list[Any] = [scale.start, scale.end]
    ticks: list[Any] = list(scale.ticks)
    if axis.format == "date":
        ends, ticks = ([date.fromordinal(round(day)).isoformat() for day in days] for days in (ends, ticks))
    return {
        "type": "date" if axis.format == "date" else "log" if axis.log else "linear",
        "range": [math.log10(end) for end in ends] if axis.log else ends,
        "tickvals": ticks,
        "ticktext": [_text(text) for text in scale.ticks.values()],
        "ticklabelstandoff": 4,
        "tickangle": -45 * scale.slanted,
        "hoverformat": {"percent": ".1%", "date": "%Y-%m-%d"}.get(axis.format, ",.4~r"),
        "visible": not axis.hidden,
        "showgrid": not axis.categories,
        "gridcolor": palette.GRID,
        "linecolor": palette.AXIS,
        "zeroline": False,
        "ticks": "",
        "fixedrange": True,
    }


def _annotation(words: Words, suffix: str) -> Json:
    return {
        "text": _text(words.text),
        "font": {"color": words.colour},
        "xref": f"x{suffix} domain",
        "yref": f"y{suffix} domain",
        "x": words.x,
        "y": words.y,
        "xshift": words.right,
        "yshift": words.up,
        "xanchor": {0: "left", 0.5: "center", 1: "right"}[words.anchor],
        "yanchor": "middle",
        "showarrow": False,
        "borderpad": 0,
        "borderwidth": 0,
        "textangle": -90 * words.upright,
    }


def _shape(mark: Yardstick, suffix: str) -> Json:
    along, across = (mark.axis, "y" if mark.axis == "x" else "x")
    place = {
        f"{along}ref": f"{along}{suffix}",
        f"{along}0": mark.at,
        f"{along}1": mark.at if mark.to is None else mark.to,
        f"{across}ref": f"{across}{suffix} domain",
        f"{across}0": 0,
        f"{across}1": 1,
    }
    colour = COLOURS[mark.colour]
    if mark.to is None:
        return place | {"type": "line", "line": {"color": colour, "width": 1.5, "dash": "4px,3px"}}
    shading = {"fillcolor": colour, "opacity": palette.ZONE_OPACITY, "line": {"width": 0}}
    return place | shading | {"type": "rect", "layer": "below"}


def _traces(mark: Mark, frame: layout.Frame) -> list[Json]:
    if isinstance(mark, Heatmap):
        return [_heatmap(mark)]
    if not isinstance(mark, Line | Band | Points | Bars):
        return []
    colour = COLOURS[mark.colour]
    named: Json = {"name": _text(fitted(mark.name, LONGEST_NAME)), "hoverinfo": "x+y+text" + "+name" * bool(mark.name)}
    if isinstance(mark, Points | Bars) and mark.keys:
        named |= {"hovertext": [_text(fitted(key, layout.NARROWEST)) for key in mark.keys], "customdata": mark.keys}
    match mark:
        case Line():
            line = {"color": colour, "width": 1.5 if mark.dashed else 2.2, "shape": "hv" if mark.step else "linear"}
            line["dash"] = "5px,4px" if mark.dashed else "solid"
            opacity = palette.FADED_OPACITY if mark.faded else 1
            return [named | {"mode": "lines", "x": mark.x, "y": mark.y, "line": line, "opacity": opacity}]
        case Band():
            return _band(mark)
        case Points():
            symbol = "x" if mark.shape == "cross" else mark.shape
            marker = {"color": colour, "size": mark.size, "symbol": symbol, "opacity": 0.8 if len(mark.x) > 60 else 1}
            return [named | {"mode": "markers", "x": mark.x, "y": mark.y, "marker": marker, "cliponaxis": False}]
        case Bars():
            x, y = (mark.length, mark.at) if mark.horizontal else (mark.at, mark.length)
            day = 86_400_000 if frame.x.axis.format == "date" else 1
            bars = {"type": "bar", "x": x, "y": y, "orientation": "h" if mark.horizontal else "v"}
            return [named | bars | {"width": mark.width * day, "marker": {"color": colour}}]


def _band(mark: Band) -> list[Json]:
    """Two edges for each unbroken stretch, since plotly would fill across a gap."""
    edge = {"mode": "lines", "line": {"width": 0, "shape": "hv" if mark.step else "linear"}, "hoverinfo": "skip"}
    red, green, blue = bytes.fromhex(COLOURS[mark.colour][1:])
    fill = {"fill": "tonexty", "fillcolor": f"rgba({red},{green},{blue},{palette.BAND_OPACITY})"}
    edges = []
    for known, rows in groupby(zip(mark.x, mark.low, mark.high, strict=True), key=lambda row: None not in row):
        if known:
            x, low, high = zip(*rows, strict=True)
            edges += [edge | {"x": x, "y": low}, edge | fill | {"x": x, "y": high}]
    return edges


def _heatmap(mark: Heatmap) -> Json:
    return {
        "type": "heatmap",
        "z": mark.cells,
        "customdata": [[key_text(key) for key in row] for row in mark.keys],
        "zmin": mark.low,
        "zmax": mark.high,
        "colorscale": list(zip((0, 0.5, 1), palette.HEAT, strict=True)),
        "showscale": False,
        "xgap": 1,
        "ygap": 1,
        "hoverinfo": "x+y+z",
        "text": [[_text(text) for text in row] for row in mark.texts],
        "texttemplate": "%{text}" if mark.texts else "",
        # With no size, plotly fits the texts to their cells.
        "textfont": {"color": COLOURS["ink"]},
    }
