"""The fan charts. The tables hold logs, and these show eˣ − 1."""

import math
from functools import partial

import polars as pl
import polars.selectors as cs

from engine import wording
from engine.charts import Axis, Band, Chart, Label, Line, Mark, Panel, Points
from engine.ersatz.projection import words
from engine.ersatz.projection.params import ProjectionParams
from engine.study import Tables

# The past is drawn for up to this many times the horizon, but at least for the fewest years.
PAST_SHARE, FEWEST_PAST_YEARS = 1.5, 10
# Beyond a twentyfold rise the top of the fan would flatten the rest, so multiples are drawn on a log scale.
STEEP = math.log(20)


def year_ticks(first: int, last: int) -> tuple[int, ...]:
    step = next(step for step in (1, 2, 5, 10, 20, 50) if (last - first) / step <= 6)
    return tuple(year for year in range(first, last + 1) if year % step == 0)


def fan(params: ProjectionParams, tables: Tables, measure: str) -> Chart:
    logs = tables["fan_path"].filter(measure=measure)
    steep = measure == "index" and (logs["upper"] > STEEP).any()
    drawn = partial(_drawn, as_multiples=steep)
    path, end = drawn(logs), logs.row(-1, named=True)
    x, last, odds = path["horizon"], end["horizon"], wording.one_in(params.alpha)
    marks: list[Mark] = [
        Band(x=x, low=path["lower"], high=path["upper"], name=f"All but {odds} on each side"),
        Band(x=x, low=path["lower_quartile"], high=path["upper_quartile"], name="Middle half"),
        Line(x=x, y=path["expected"], name="Central"),
        Label(x=last, y=path["upper"][-1], text=f"{odds} high", colour="navy"),
        Label(x=last, y=path["expected"][-1], text="Central", colour="navy"),
        Label(x=last, y=path["lower"][-1], text=f"{odds} low", colour="navy"),
    ]
    summary = (
        f"The darker band holds the middle half of outcomes. The model puts {odds} beyond each edge of the lighter."
    )
    first, reach = 0, [*path["lower"], *path["upper"], *path["shifted"]]
    if measure == "rate" and "rates" in tables:
        past = drawn(tables["rates"].filter(pl.col("horizon") >= -max(PAST_SHARE * last, FEWEST_PAST_YEARS)))
        first, reach = past["horizon"][0], [*reach, *past["rate"]]
        marks.append(Line(x=past["horizon"], y=past["rate"], name="History", colour="ink"))
        summary += " The black line is the history."
    if params.mean_shift:
        marks += [
            Line(x=x, y=path["shifted"], name="After the shift", colour="orange", dashed=True),
            Label(x=last, y=path["shifted"][-1], text="After the shift", colour="orange"),
        ]
        summary += f" The dashed line is the central path after {words.shift(params)}."
    if "fan" in tables and (widened := drawn(tables["fan"].filter(measure=measure).drop_nulls("widened"))).height:
        marks += [
            Points(x=widened["horizon"], y=widened["widened"], name=f"A true {odds}", colour="plum", shape="diamond"),
            Label(x=widened["horizon"][-1], y=widened["widened"][-1], text=f"A true {odds}", colour="plum"),
        ]
        reach += widened["widened"].to_list()
        summary += f" Diamonds mark the {params.tail} bound, widened for the calibration's error to keep its promise."
    if measure == "rate":
        span = f"inflation at {words.growth(end['lower'])} to {words.growth(end['upper'])}"
    else:
        span = f"prices from {words.price_change(end['lower'])} to {words.price_change(end['upper'])}"
    source = "the stated model, starting at its mean"
    if "fitted" in tables:
        source = f"the model fitted to {words.years(tables['fitted']['observations'][0])}"
    what = "Yearly inflation" if measure == "rate" else "Rise in prices"
    years = Axis(
        title="Years from the latest rate" if first else "Years ahead",
        low=first,
        high=last + 0.36 * (last - first),
        ticks=year_ticks(first, last),
    )
    # Room for two labels beyond the band, which would otherwise change places.
    room = max(0.12 * (max(reach) - min(reach)), 1e-6)
    growth = Axis(title=what, format="percent", low=min(reach) - room, high=max(reach) + room)
    if steep:
        growth = Axis(title="Prices, as a multiple of today's", log=True, low=min(reach) / 2, high=2 * max(reach))
    return Chart(
        id=f"fan_{measure}",
        title=f"In {words.years(last)} the model puts {span}",
        subtitle=f"{what} under {source}",
        summary=summary,
        table="fan_path",
        panels=(Panel(x=years, y=growth, marks=tuple(marks)),),
    )


def _drawn(logs: pl.DataFrame, *, as_multiples: bool) -> pl.DataFrame:
    multiples = cs.float().clip(-words.MOST_GROWTH, words.MOST_GROWTH).exp()
    return logs.with_columns(multiples if as_multiples else multiples - 1)
