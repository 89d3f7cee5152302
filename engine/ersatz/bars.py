"""A bar for each method, against a yardstick."""

import math
from collections.abc import Sequence

from engine import wording
from engine.axes import round_up
from engine.charts import Axis, Bars, Colour, Label, Panel, Yardstick
from engine.ersatz.params import PromiseParams
from engine.ersatz.words import delivered, label
from engine.study import Row


def steady_top(promised: float, needed: float) -> float:
    """An axis reaches four times the promise and grows only by doubling, so that it holds still in a what-if."""
    least = round_up(4 * promised)
    return least * 2.0 ** math.ceil(math.log2(max(needed / least, 1)))


def breach_axis(params: PromiseParams, rows: Sequence[Row], alpha: float) -> Axis:
    """There is room for the words beside a bar."""
    high = min(1250, steady_top(1000 * alpha, 1250 * max(row["exceedance"] for row in rows)))
    return Axis(title=f"{params.period.capitalize()}s in 1,000 that capital runs out", low=0, high=high)


def breach_bars(params: PromiseParams, rows: Sequence[Row], alpha: float, rule: str) -> Panel:
    """How often each method is beaten, against a line at `alpha` that is named `rule`."""
    lengths, texts = [1000 * row["exceedance"] for row in rows], [delivered(row, alpha) for row in rows]
    line = f"{rule}: {wording.figure(1000 * alpha, 2)}"
    return method_bars(params, breach_axis(params, rows, alpha), lengths, texts, 1000 * alpha, line)


def breaches_listed(params: PromiseParams, rows: Sequence[Row], alpha: float) -> str:
    """The same bars in words."""
    return wording.listing(f"{delivered(row, alpha)} for {params.method(row['method']).title}" for row in rows)


def method_bars(
    params: PromiseParams, axis: Axis, lengths: Sequence[float], texts: Sequence[str], at: float, rule: str
) -> Panel:
    """The method in use leads; the others keep the order given, so that bars do not swap places in a what-if."""
    keys = tuple(map(str, params.methods))
    # Words that the yardstick would strike through, or that would run into the names, are written beyond it.
    span = axis.high - axis.low
    struck = [length < 0 or (0 < length < at and span / 100 < at - length < span / 4) for length in lengths]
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
    names = Axis(categories=(label(first, in_use=True), *others))
    return Panel(x=axis, y=names, marks=(*bars, Yardstick(axis="x", at=at, text=rule), *labels))
