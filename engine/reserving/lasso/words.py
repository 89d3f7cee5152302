"""A term of the lasso as an actuary would say it."""

import math
from collections.abc import Sequence

from engine.reserving.lasso.basis import CALENDAR, LAG, ORIGIN, Term
from engine.wording import figure, percent


def in_words(term: Term, effect: float, origins: Sequence[str]) -> str:
    """`effect` is the change in the log of the amount: once for a step, and each period for a ramp."""
    if len(term.starts) == 1:
        ((axis, start),) = term.starts.items()
        unit = {ORIGIN: "origin", LAG: "lag", CALENDAR: "calendar period"}[axis]
        turn = f"{'up' if effect > 0 else 'down'} by {_size(effect)}"
        return f"From {_period(axis, start, origins)}, the trend by {unit} turns {turn} a period"
    starts = dict(term.starts)
    # A calendar condition that the other one implies says nothing.
    if CALENDAR in starts and starts[CALENDAR] <= starts.get(ORIGIN, starts.get(LAG, 0)):
        del starts[CALENDAR]
    who = f"Origins from {origins[starts.pop(ORIGIN)]}" if ORIGIN in starts else "All origins"
    when = " and".join(f" from {_period(axis, start, origins)}" for axis, start in starts.items())
    return f"{who} pay {_size(effect)} {'more' if effect > 0 else 'less'}{when}"


def _period(axis: int, start: int, origins: Sequence[str]) -> str:
    if axis == LAG:
        return f"lag {start + 1}"
    if axis == ORIGIN:
        return f"origin {origins[start]}"
    return f"calendar period {origins[start] if start < len(origins) else f'number {start + 1}'}"


def _size(effect: float) -> str:
    if effect > math.log(10):
        return f"{figure(math.expm1(min(effect, 700)), 2)} times"
    return percent(abs(math.expm1(effect)))
