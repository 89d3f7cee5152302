"""A chart as a plotly figure. Plain dicts, since `go.Figure` takes twenty times as long to build."""

import html
import json
import math
from datetime import date
from typing import Any

from app.render import layout
from app.render.layout import COLOURS, Frame, Words
from app.render.scales import Scale, shortened
from engine.charts import Band, Bars, Chart, Heatmap, Line, Mark, Points, Yardstick

Json = dict[str, Any]

# Left to itself, plotly offers to send a chart to its own cloud.
CONFIG: Json = {"showSendToCloud": False, "displaylogo": False, "displayModeBar": False}


def figure(chart: Chart) -> Json:
    plan = layout.lay_out(chart)
    page: Json = {
        "height": plan.height,
        "margin": {"l": plan.left, "r": plan.right, "t": 0, "b": 0, "autoexpand": False},
        "font": {"family": "Inter, system-ui, sans-serif", "size": layout.FONT, "color": layout.MUTED},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "barmode": "overlay",
        "hovermode": "closest",
        "dragmode": False,
        "annotations": [],
        "shapes": [],
    }
    traces = []
    for index, frame in enumerate(plan.frames):
        suffix = str(index + 1) if index else ""
        top, foot = 1 - frame.top / plan.height, 1 - (frame.top + frame.height) / plan.height
        page[f"xaxis{suffix}"] = _axis(frame.x) | {"anchor": f"y{suffix}", "showgrid": False, "showline": True}
        page[f"yaxis{suffix}"] = _axis(frame.y) | {"anchor": f"x{suffix}", "domain": [foot, top]}
        page[f"legend{suffix}"] = {
            "orientation": "h",
            "xref": "container",
            "x": layout.LEGEND_X,
            "y": top + 16 / plan.height,
            "yanchor": "bottom",
        }
        page["annotations"] += [_annotation(words, suffix) for words in frame.words]
        if frame.panel.y.title:
            title = Words(shortened(frame.panel.y.title, 40), layout.MUTED, 0, 0.5, right=10 - plan.left)
            page["annotations"].append(_annotation(title, suffix) | {"textangle": -90})
        for mark in frame.panel.marks:
            if isinstance(mark, Yardstick):
                page["shapes"].append(_shape(mark, suffix))
            else:
                place = {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}", "legend": f"legend{suffix}"}
                traces += [place | trace for trace in _traces(mark, frame)]
    return {"data": traces, "layout": page | {"showlegend": any(panel.legend for panel in chart.panels)}}


def key_text(key: Any) -> str:
    """A value as the text that a click or a list of choices hands back."""
    return json.dumps(key, sort_keys=True)


def _text(text: str) -> str:
    """plotly reads its labels as markup."""
    return html.escape(text, quote=False)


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
        "tickangle": 0,
        "hoverformat": {"percent": ".1%", "date": "%Y-%m-%d"}.get(axis.format, ",.4~r"),
        "visible": not axis.hidden,
        "showgrid": not axis.categories,
        "gridcolor": layout.GRID,
        "linecolor": layout.AXIS,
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
    return place | {"type": "rect", "fillcolor": colour, "opacity": layout.ZONE_OPACITY, "line": {"width": 0}}


def _traces(mark: Mark, frame: Frame) -> list[Json]:
    if isinstance(mark, Heatmap):
        return [_heatmap(mark)]
    if not isinstance(mark, Line | Band | Points | Bars):
        return []
    colour = COLOURS[mark.colour]
    named = {
        "name": _text(shortened(mark.name)),
        "showlegend": frame.panel.legend and bool(mark.name),
        "hoverinfo": "x+y+text" + "+name" * bool(mark.name),
    }
    if isinstance(mark, Points | Bars) and mark.keys:
        named |= {"hovertext": [_text(key) for key in mark.keys], "customdata": mark.keys}
    match mark:
        case Line():
            line = {"color": colour, "width": 1.5 if mark.dashed else 2.2, "shape": "hv" if mark.step else "linear"}
            line["dash"] = "5px,4px" if mark.dashed else "solid"
            opacity = layout.FADED_OPACITY if mark.faded else 1
            return [named | {"mode": "lines", "x": mark.x, "y": mark.y, "line": line, "opacity": opacity}]
        case Band():
            known = [row for row in zip(mark.x, mark.low, mark.high, strict=True) if None not in row]
            x, low, high = zip(*known, strict=True) if known else ((), (), ())
            line = {"width": 0, "shape": "hv" if mark.step else "linear"}
            edge = {"mode": "lines", "x": x, "line": line, "hoverinfo": "skip"}
            fill = {"fill": "tonexty", "fillcolor": _tint(colour, layout.BAND_OPACITY)}
            return [edge | {"y": low, "showlegend": False}, named | edge | fill | {"y": high}]
        case Points():
            symbol = "x" if mark.shape == "cross" else mark.shape
            marker = {"color": colour, "size": mark.size, "symbol": symbol, "opacity": 0.8 if len(mark.x) > 60 else 1}
            return [named | {"mode": "markers", "x": mark.x, "y": mark.y, "marker": marker, "cliponaxis": False}]
        case Bars():
            x, y = (mark.length, mark.at) if mark.horizontal else (mark.at, mark.length)
            day = 86_400_000 if frame.x.axis.format == "date" else 1
            bars = {"type": "bar", "x": x, "y": y, "orientation": "h" if mark.horizontal else "v"}
            texts = {"text": [_text(text) for text in mark.texts], "textposition": "outside", "constraintext": "none"}
            return [
                named | bars | texts | {"width": mark.width * day, "marker": {"color": colour}, "cliponaxis": False}
            ]


def _heatmap(mark: Heatmap) -> Json:
    return {
        "type": "heatmap",
        "z": mark.cells,
        "customdata": [[key_text(key) for key in row] for row in mark.keys],
        "zmin": mark.low,
        "zmax": mark.high,
        "colorscale": list(zip((0, 0.5, 1), layout.HEAT, strict=True)),
        "showscale": False,
        "xgap": 1,
        "ygap": 1,
        "hoverinfo": "x+y+z",
        "text": [[_text(text) for text in row] for row in mark.texts],
        "texttemplate": "%{text}" if mark.texts else "",
        "textfont": {"color": COLOURS["ink"], "size": layout.FONT},
    }


def _tint(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"
