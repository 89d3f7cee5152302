"""A bar for each method, against a yardstick."""

import math
from collections.abc import Sequence

from engine.axes import round_up
from engine.charts import Axis, Bars, Colour, Label, Panel, Yardstick
from engine.ersatz.exceedance.words import Row
from engine.ersatz.params import PromiseParams


def breach_axis(params: PromiseParams, rows: list[Row], alpha: float) -> Axis:
    """It reaches four times the promise, and grows only by doubling. There is room for the words beside a bar."""
    least = round_up(4000 * alpha)
    needed = 1250 * max(row["exceedance"] for row in rows)
    high = min(1250, least * 2 ** math.ceil(math.log2(max(needed / least, 1))))
    return Axis(title=f"{params.period.capitalize()}s in 1,000 that capital runs out", low=0, high=high)


def method_bars(
    params: PromiseParams, axis: Axis, lengths: Sequence[float], texts: Sequence[str], at: float, rule: str
) -> Panel:
    """The method in use leads; the others keep the order given, so that bars do not swap places in a what-if."""
    keys = tuple(map(str, params.methods))
    # Words that the yardstick would strike through are written beyond it.
    span = axis.high - axis.low
    struck = [0 < length < at and span / 100 < at - length < span / 4 for length in lengths]
    at_ends = tuple("" if moved else text for text, moved in zip(texts, struck, strict=True))
    labels = [Label(x=at, y=place, text=text) for place, text in enumerate(texts) if struck[place]]
    groups: tuple[tuple[slice, str, Colour], ...] = (
        (slice(1), "In use", "navy"),
        (slice(1, None), "For comparison", "pale"),
    )
    bars = [
        Bars(
            at=range(len(keys))[part],
            length=lengths[part],
            name=name,
            colour=colour,
            horizontal=True,
            texts=at_ends[part],
            keys=keys[part],
        )
        for part, name, colour in groups
        if keys[part]
    ]
    first, *others = (params.method(key).title for key in keys)
    names = Axis(categories=(f"{first} (in use)", *others))
    return Panel(x=axis, y=names, marks=(*bars, Yardstick(axis="x", at=at, text=rule), *labels))
