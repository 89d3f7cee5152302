"""A chart as a plain value, which `app.render` draws for the screen and for print.

Coordinates are numbers, ISO dates on a date axis, or positions 0, 1, ... on an axis with `categories`.
All text is plain text.
"""

import math
from datetime import date
from typing import Annotated, Any, Literal

import numpy as np
import polars as pl
from pydantic import BeforeValidator, Field

from engine.errors import Value

Colour = Literal["navy", "teal", "plum", "orange", "grey", "pale", "ink", "red", "amber", "green"]
SERIES: tuple[Colour, ...] = ("navy", "teal", "plum", "orange")
# Browsers draw more points than this slowly: thin the body and keep the tail.
MOST_POINTS = 3000


def _listed(values: Any) -> Any:
    listed = values.to_list() if isinstance(values, pl.Series) else values
    listed = listed.tolist() if isinstance(listed, np.ndarray) else listed
    return [value if type(value) is float and math.isfinite(value) else _scalar(value) for value in listed]


def _scalar(value: Any) -> Any:
    """As JSON can hold it. A figure that is not finite has no place on an axis."""
    plain = value.item() if isinstance(value, np.generic) else value
    if isinstance(plain, float):
        return plain if math.isfinite(plain) else None
    return plain.isoformat() if isinstance(plain, date) else plain


# Given as a list, a numpy array or a polars series; held as a list.
Values = Annotated[Any, BeforeValidator(_listed)]
Position = Annotated[Any, BeforeValidator(_scalar)]


class Axis(Value):
    title: str = ""
    format: Literal["number", "percent", "date", "one_in"] = "number"
    log: bool = False
    low: Position = None
    high: Position = None
    ticks: tuple[float, ...] = ()
    # On a vertical axis the first category is at the top.
    categories: tuple[str, ...] = ()
    hidden: bool = False


class Line(Value):
    """With `step`, each value holds until the next x."""

    kind: Literal["line"] = "line"
    x: Values
    y: Values
    name: str = ""
    colour: Colour = "navy"
    step: bool = False
    dashed: bool = False
    faded: bool = False


class Band(Value):
    kind: Literal["band"] = "band"
    x: Values
    low: Values
    high: Values
    name: str = ""
    colour: Colour = "navy"
    step: bool = False


class Points(Value):
    """`keys` name the points, on hovering and for clicks."""

    kind: Literal["points"] = "points"
    x: Values
    y: Values
    name: str = ""
    colour: Colour = "navy"
    shape: Literal["circle", "diamond", "square", "cross"] = "circle"
    size: float = 6
    keys: tuple[str, ...] = ()


class Bars(Value):
    """Bars from zero, centred on `at`. `texts` are written at their ends."""

    kind: Literal["bars"] = "bars"
    at: Values
    length: Values
    name: str = ""
    colour: Colour = "navy"
    width: float = 0.62
    horizontal: bool = False
    texts: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()


class Heatmap(Value):
    """Rows of cells on two category axes, coloured from teal at `low` through white to plum at `high`."""

    kind: Literal["heatmap"] = "heatmap"
    cells: tuple[tuple[float | None, ...], ...]
    low: float
    high: float
    texts: tuple[tuple[str, ...], ...] = ()
    # For each cell, the value that a click adds to or takes from the chart's `toggles` param, or None.
    keys: tuple[tuple[Any, ...], ...] = ()


class Yardstick(Value):
    """A labelled rule across the panel at `at` on the given axis, or with `to` a shaded zone."""

    kind: Literal["yardstick"] = "yardstick"
    axis: Literal["x", "y"]
    at: Position
    to: Position = None
    text: str = ""
    colour: Colour = "ink"


class Label(Value):
    """Text beside a point, to name a series where it runs. The renderers move labels apart where they collide."""

    kind: Literal["label"] = "label"
    x: Position
    y: Position
    text: str
    colour: Colour = "ink"
    side: Literal["left", "right", "above", "below", "centre"] = "right"


class Counts(Value):
    """A row of counts under the x axis, such as the numbers at risk."""

    kind: Literal["counts"] = "counts"
    x: Values
    counts: Values
    name: str
    colour: Colour = "ink"


Mark = Annotated[Line | Band | Points | Bars | Heatmap | Yardstick | Label | Counts, Field(discriminator="kind")]


class Panel(Value):
    """One pair of axes. Marks are drawn in order. `legend` lists the named marks, where labels would not do."""

    x: Axis
    y: Axis
    marks: tuple[Mark, ...]
    height: float = 1.0
    legend: bool = False


class Chart(Value):
    """Stacked panels under a title that states the message and a subtitle that gives measure, units and period.

    `summary` says in words what the picture shows, and what a band means. `table` holds its figures.
    """

    id: str
    title: str
    subtitle: str
    summary: str
    table: str
    finding: str | None = None
    # A live param with `choices`, which clicks on this chart also set.
    toggles: str | None = None
    panels: tuple[Panel, ...]
