"""The projection study's figures in words, shared by its findings and charts."""

import math

from engine import wording
from engine.ersatz.projection.params import ProjectionParams
from engine.ersatz.words import promise
from engine.study import Row, Tables

# Log growth is drawn and told no further than this: a millionfold rise.
MOST_GROWTH = math.log(1e6)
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
    return f"{promise(params.alpha)} {params.tail} bound"


def beyond(params: ProjectionParams) -> str:
    return "below" if params.tail == "lower" else "above"


def shift(params: ProjectionParams) -> str:
    """Such as "an unnoticed 1-point fall in inflation"."""
    size, way = wording.figure(100 * abs(params.mean_shift), 2), "rise" if params.mean_shift > 0 else "fall"
    return f"an unnoticed {size}-point {way} in inflation"


def growth(log_growth: float) -> str:
    return "over 100,000,000%" if log_growth > MOST_GROWTH else wording.percent(math.expm1(log_growth))


def price_change(log_growth: float) -> str:
    """Such as "12% lower" or "4.1 times as high"."""
    if log_growth > MOST_GROWTH:
        return "over a million times as high"
    multiple = math.exp(log_growth)
    if multiple >= 2:
        return f"{wording.about(multiple, 2)} times as high"
    if multiple < 0.01:
        return "over 99% lower"
    return f"{wording.percent(abs(multiple - 1))} {'higher' if multiple >= 1 else 'lower'}"
