"""A panel with one of its axes redrawn in another unit."""

from typing import Any, Literal

from engine.charts import Band, Bars, Heatmap, Mark, Panel, Yardstick

Side = Literal["x", "y"]


def _along(mark: Mark, side: Side) -> tuple[str, ...]:
    """The mark's fields that are measured along this axis."""
    match mark:
        case Heatmap():
            return ()
        case Yardstick():
            return ("at", "to") if mark.axis == side else ()
        case Bars():
            return ("length",) if mark.horizontal == (side == "x") else ("at", "width")
        case Band() if side == "y":
            return ("low", "high")
    return (side,) if hasattr(mark, side) else ()


def reach(panel: Panel, side: Side) -> float:
    """The largest size on an axis. Its own limits decide where it has both, so that a what-if holds its unit."""
    axis = getattr(panel, side)
    values = [axis.low, axis.high]
    if None in values:
        for field in (getattr(mark, name) for mark in panel.marks for name in _along(mark, side)):
            values += field if isinstance(field, list) else [field]
    return float(max((abs(value) for value in values if value is not None), default=0))


def rescaled(panel: Panel, side: Side, factor: float, title: str) -> Panel:
    def times(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return type(value)(each and each * factor for each in value)
        return value and value * factor

    def scaled(part: Any, names: tuple[str, ...], **others: str) -> Any:
        return part.model_copy(update={name: times(getattr(part, name)) for name in names} | others)

    axis = scaled(getattr(panel, side), ("low", "high", "ticks"), title=title)
    marks = tuple(scaled(mark, _along(mark, side)) for mark in panel.marks)
    return panel.model_copy(update={side: axis, "marks": marks})
