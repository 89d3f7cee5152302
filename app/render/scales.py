"""Axis ranges and ticks, settled once so that screen and print agree."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

from engine import wording
from engine.charts import Axis, Band, Bars, Label, Line, Panel, Points, Yardstick

Side = Literal["x", "y"]


@dataclass(frozen=True)
class Scale:
    """An axis from `start` to `end`, with dates as day numbers."""

    axis: Axis
    start: float
    end: float
    ticks: dict[float, str]
    slanted: bool = False

    def share(self, value: Any) -> float:
        """How far along the axis a coordinate lies."""
        at, start, end = number(value), self.start, self.end
        if self.axis.log:
            at, start, end = math.log(max(at, 1e-300)), math.log(start), math.log(end)
        return (at - start) / (end - start)

    def holds(self, value: Any) -> bool:
        return -1e-9 <= self.share(value) <= 1 + 1e-9


def number(value: Any) -> float:
    if value is None:
        return math.nan
    return date.fromisoformat(value).toordinal() if isinstance(value, str) else float(value)


def scale(panel: Panel, side: Side) -> Scale:
    axis: Axis = getattr(panel, side)
    if axis.categories:
        ends = (-0.5, len(axis.categories) - 0.5)
        names = {float(at): name for at, name in enumerate(axis.categories)}
        return Scale(axis, *(ends if side == "x" else ends[::-1]), names)
    start, end = _extent(panel, side, axis)
    if axis.format == "date":
        start, end = max(start, date.min.toordinal()), min(end, date.max.toordinal())
        return Scale(axis, start, end, _date_ticks(start, end))
    ticks = axis.ticks or (_log_ticks(start, end) if axis.log and end > 5 * start else _round_ticks(start, end))
    low, high = (start * (1 - 1e-9), end * (1 + 1e-9)) if axis.log else _widened(start, end, 1e-9)
    return Scale(axis, start, end, _tick_texts([tick for tick in sorted(ticks) if low <= tick <= high], axis))


def _widened(low: float, high: float, share: float) -> tuple[float, float]:
    return low - share * (high - low), high + share * (high - low)


def _coordinates(panel: Panel, side: Side) -> Iterator[list[Any]]:
    for mark in panel.marks:
        match mark:
            case Line() | Points():
                yield getattr(mark, side)
            case Band():
                yield mark.x if side == "x" else mark.low + mark.high
            case Bars() if mark.horizontal == (side == "x"):
                room_for_text = 1.12 if mark.texts and not mark.horizontal else 1
                yield [0, *(length * room_for_text for length in mark.length if length is not None)]
            case Bars():
                yield [number(at) + half * mark.width for at in mark.at for half in (-0.5, 0.5)]
            case Yardstick() if mark.axis == side:
                yield [mark.at, mark.to]
            case Label():
                yield [getattr(mark, side)]


def _extent(panel: Panel, side: Side, axis: Axis) -> tuple[float, float]:
    forward, back = (math.log, math.exp) if axis.log else (float, float)
    values = [axis.low, axis.high]
    if None in values:
        values += [value for values in _coordinates(panel, side) for value in values]
    known = [forward(at) for at in map(number, values) if at > 0 or (not axis.log and at <= 0)] or [0, 1]
    low = min(known) if axis.low is None else forward(number(axis.low))
    high = max(known) if axis.high is None else forward(number(axis.high))
    if high - low <= 1e-12 * abs(low):
        # One value sets no scale. Days, logarithms and whole numbers such as ages have a natural step.
        is_whole = low == 0 or (axis.format == "number" and low.is_integer() and abs(low) < 1e4)
        step = 1 if axis.log or axis.format == "date" or is_whole else abs(low) / 4
        return back(low - step * (axis.low is None and low != 0)), back(low + step)
    below, above = _widened(low, high, 0.04)
    return back(below if axis.low is None and low != 0 else low), back(above if axis.high is None else high)


def _round_ticks(start: float, end: float) -> list[float]:
    rough = (end - start) / 6
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(multiple * power for multiple in (1, 2, 5, 10) if multiple * power >= rough * (1 - 1e-9))
    return [index * step for index in range(math.floor(start / step), math.ceil(end / step) + 1)]


def _log_ticks(start: float, end: float) -> list[float]:
    powers = range(math.floor(math.log10(start)), math.ceil(math.log10(end)) + 1)
    multiples = (1, 2, 5) if end / start < 300 else (1,)
    return [multiple * 10.0**power for power in powers[:: math.ceil(len(powers) / 8)] for multiple in multiples]


def _date_ticks(start: float, end: float) -> dict[float, str]:
    first, last = date.fromordinal(int(start)), date.fromordinal(int(end))
    months = (end - start) / 30.44
    if months < 2:
        days = range(math.ceil(start), int(end) + 1, math.ceil((end - start) / 5))
        return {float(day): f"{date.fromordinal(day):%d %b}" for day in days}
    step = next((step for step in (1, 3, 6, 12, 24, 60, 120, 240, 600) if months / step <= 6), 12_000)
    starts = (date(month // 12, month % 12 + 1, 1) for month in range(first.year * 12, last.year * 12 + 12))
    return {
        float(day.toordinal()): str(day.year) if step >= 12 else f"{day:%b %Y}"
        for day in starts
        if first <= day <= last and (day.year * 12 + day.month - 1) % step == 0
    }


def _tick_texts(ticks: list[float], axis: Axis) -> dict[float, str]:
    """With as many figures as tell them apart."""
    largest = max(map(abs, ticks), default=0)
    for digits in range(3 if axis.format == "one_in" else 5, 17):
        texts = {tick: _tick_text(tick, axis, abs(tick) if axis.log else largest, digits) for tick in ticks}
        if len(set(texts.values())) == len(texts):
            break
    return texts


def _tick_text(value: float, axis: Axis, size: float, digits: int) -> str:
    """`size` decides the form, so that the ticks of an axis share one."""
    if axis.format == "percent":
        return f"{_tick_text(100 * value, Axis(), 100 * size, digits)}%"
    if value and not 1e-5 <= size < 1e13:
        mantissa, power = f"{value:.{digits - 1}e}".split("e")
        text = f"{mantissa.rstrip('0').rstrip('.')}e{int(power)}".replace("-", "−")
    elif value and size >= 1e5:
        text = wording.money(value, "¤", digits).replace("¤", "")
    else:
        text = wording.figure(value, digits)
    return f"1 in {text}" if axis.format == "one_in" else text
