"""The projection study's figures in words, shared by its findings and charts."""

import math
from typing import Any

from engine import wording
from engine.ersatz.projection.params import ProjectionParams
from engine.study import Tables

Row = dict[str, Any]
# Rarer chances than this are beyond what the histories can resolve.
RAREST = 1e-10
# Log growth is drawn and told no further than this, where its exponential still fits an axis.
MOST_GROWTH = 30.0
SUBJECTS = {"index": ("prices", "end"), "rate": ("inflation", "ends")}


def worst_row(tables: Tables) -> Row:
    """Of equals, the one for prices: a year ahead the two measures are the same."""
    rows = tables["coverage"].rows(named=True)
    return max(rows, key=lambda row: (row["exceedance"], row["measure"] == "index"))


def walk_row(tables: Tables) -> Row:
    """The random walk as long as the file, or else the longest."""
    if "fitted" not in tables:
        return tables["random_walk"].row(-1, named=True)
    row = tables["fitted"].row(0, named=True)
    return row | {"history": row["observations"]}


def years(number: int) -> str:
    return wording.count(number, "year", words=True)


def bound(params: ProjectionParams) -> str:
    """Such as "1-in-100 lower bound"."""
    return f"{wording.one_in(params.alpha).replace(' ', '-')} {params.tail} bound"


def beyond(params: ProjectionParams) -> str:
    return "below" if params.tail == "lower" else "above"


def odds(chance: float, *, times: bool = False) -> str:
    """Such as "1 in 5", or with `times` "1 time in 5"."""
    one, many = ("1 time in", " times in") if times else ("1 in", " in")
    if chance > 0.3:
        return f"{'over 99' if chance > 0.99 else round(100 * chance)}{many} 100"
    if chance < RAREST:
        return f"under {one} {1 / RAREST:,.0f}"
    period = 1 / chance
    return f"{one} {round(period if period < 300 else float(f'{period:.2g}')):,}"


def shift(params: ProjectionParams) -> str:
    """Such as "an unnoticed 1-point fall in inflation"."""
    size, way = wording.figure(100 * abs(params.mean_shift), 2), "rise" if params.mean_shift > 0 else "fall"
    return f"an unnoticed {size}-point {way} in inflation"


def simple(log_growth: float) -> float:
    return math.expm1(min(log_growth, MOST_GROWTH))


def growth(log_growth: float) -> str:
    return wording.percent(simple(log_growth))


def price_change(log_growth: float) -> str:
    """Such as "12% lower" or "4.1 times as high"."""
    change = simple(log_growth)
    if change >= 2:
        return f"{'over ' * (log_growth > MOST_GROWTH)}{wording.figure(1 + change, 2)} times as high"
    return f"{wording.percent(abs(change))} {'higher' if change >= 0 else 'lower'}"
