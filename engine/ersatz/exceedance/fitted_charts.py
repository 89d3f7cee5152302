"""Charts of the fits themselves: how estimates spread, and how they fare at other levels."""

import math

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine import wording
from engine.arrays import Floats
from engine.axes import round_limits, round_up
from engine.charts import SERIES, Axis, Band, Bars, Chart, Colour, Label, Line, Mark, Panel, Yardstick
from engine.ersatz import words
from engine.ersatz.exceedance.axes import loss_limits
from engine.ersatz.exceedance.params import ExceedanceParams
from engine.ersatz.exceedance.words import world
from engine.study import Row

ENLARGED_FROM = 0.75
# Lines beyond these are drawn faintly, with no name.
MOST_NAMED = 5


def histogram(params: ExceedanceParams, row: Row, bins: pl.DataFrame) -> Chart:
    truth = row["true_percentile"]
    low, high = loss_limits(params, truth, row["percentile_p05"], row["percentile_p95"])
    lower, upper, shares = (bins[name].to_numpy() for name in ("lower", "upper", "share"))
    middles, width = (lower + upper) / 2, float(np.median(upper - lower))
    shown = (low <= middles) & (middles <= high) & (np.abs(upper - lower - width) < width / 100)
    short = shown & (middles < truth)
    groups: tuple[tuple[NDArray[np.bool_], str, Colour], ...] = (
        (short, "Too little", "orange"),
        (shown & ~short, "Enough", "pale"),
    )
    marks: list[Mark] = [
        Bars(at=middles[part], length=shares[part], name=name, colour=colour, width=0.92 * width)
        for part, name, colour in groups
    ]
    tallest = float(shares[shown].max(initial=0.001))
    if row["share_below_true"] >= 0.005 and short.any():
        peak = int(np.argmax(shares * short))
        # The label stands on the tallest bar, and runs left so as to stay clear of the truth.
        room = upper[peak] - low > (high - low) / 6
        at = {"x": upper[peak] if room else lower[peak], "y": shares[peak] + 0.07 * tallest}
        marks.append(Label(**at, text="Too little", colour="orange", side="left" if room else "right"))
    marks.append(Yardstick(axis="x", at=truth, text=f"Truth: {params.money(truth)}"))
    beyond = 1 - shares[shown].sum()
    count = round(100 * row["share_below_true"])
    often = {0: "almost no history", 1: "1 history of 100", 100: "almost every history"}.get(count)
    return Chart(
        id="histogram",
        title=f"In {often or f'{count} histories of 100'} we would hold too little",
        subtitle=f"Estimates by {params.the_method(row['method'])}: the same world, different luck with the data",
        summary=f"Nine estimates in ten fall between {params.money(row['percentile_p05'])} and "
        f"{params.money(row['percentile_p95'])}; the true {params.promise} loss is {params.money(truth)}. "
        "Taller bars are likelier estimates, and orange ones are below the truth."
        + (f" {wording.percent(beyond)} of estimates lie off the chart." if beyond >= 0.005 else ""),
        table="histogram",
        finding=f"promise_{row['method']}",
        panels=(
            params.money_axes(
                Panel(
                    x=Axis(
                        title=f"The {params.promise} loss we would have estimated",
                        low=low,
                        high=high,
                    ),
                    y=Axis(
                        title="Share of histories", format="percent", low=0, high=round_up(1.15 * tallest), hidden=True
                    ),
                    marks=tuple(marks),
                ),
                "x",
            ),
        ),
    )


def curves(params: ExceedanceParams, row: Row, table: pl.DataFrame) -> Chart:
    levels = table["level"].to_numpy()
    names = ("true_percentile", "percentile_p05", "percentile_p50", "percentile_p95")
    truth, p05, median, p95 = (table[name].to_numpy() for name in names)
    low, high = loss_limits(params, row["true_percentile"], row["percentile_p05"], row["percentile_p95"])
    low, high = round_limits(min(low, truth[0], p05[0]), high)

    def fan(part: NDArray[np.bool_], heights: Floats, log: bool) -> tuple[Mark, ...]:
        # The band runs across, between two curves. It is drawn upright, through the corners of both.
        corners, straight = np.unique([p05[part], p95[part]]), np.log(heights) if log else heights
        edges = np.array([np.interp(corners, side[part], straight) for side in (p95, p05)])
        lowest, highest = np.exp(edges) if log else edges
        return (
            Band(x=corners, low=lowest, high=highest, name="Nine fits in ten"),
            Line(x=median[part], y=heights, name="Typical fit"),
            Line(x=truth[part], y=heights, name="Truth", colour="orange", dashed=True),
        )

    whole = Panel(
        x=Axis(low=low, high=high),
        y=Axis(title="Percentile", format="percent", low=0, high=1),
        marks=fan(levels > 0, levels, log=False),
        height=0.8,
        legend=True,
    )
    # Return periods open out the last few percentiles, where capital is set.
    tail = levels >= ENLARGED_FROM
    periods = 1 / (1 - levels[tail])
    promised = Yardstick(axis="y", at=1 / params.alpha, text=f"Promise: {wording.one_in(params.alpha)}")
    enlarged = Panel(
        x=Axis(title="Loss", low=low, high=high),
        y=_period_axis("Worst 25%", min(periods[0], 1 / params.alpha), 1.01 * periods[-1]),
        marks=(*fan(tail, periods, log=True), promised),
    )
    least, most, true = (params.money(row[name]) for name in ("percentile_p05", "percentile_p95", "true_percentile"))
    return Chart(
        id="curves",
        title=f"Nine fits in ten put the {params.promise} loss between {least} and {most}; the truth is {true}",
        subtitle=f"Fits by {params.the_method(row['method'])} to {world(params)}",
        summary="How rare each loss is, truly and as fitted. The band holds nine fits in ten: it shows luck with "
        f"the data, not doubt about the world. The lower panel enlarges the worst 25% of {params.period}s.",
        table="curves",
        finding=f"promise_{row['method']}",
        panels=tuple(params.money_axes(panel, "x") for panel in (whole, enlarged)),
    )


def _period_axis(title: str, low: float, high: float) -> Axis:
    powers = range(math.ceil(math.log10(low)), math.floor(math.log10(high)) + 1)
    ticks = tuple(10.0**power for power in powers[:: 1 + len(powers) // 6])
    return Axis(title=title, format="one_in", log=True, low=low, high=high, ticks=ticks)


def promise_curve(params: ExceedanceParams, table: pl.DataFrame) -> Chart:
    by_method = table.partition_by("method")
    promised = by_method[0]["promised_return_period"]
    least, most = float(promised[0]), float(promised[-1])
    low, high = 10.0 ** math.floor(math.log10(least)), 10.0 ** math.ceil(math.log10(most))
    top, bottom = 3 * high, max(1, low / 3) if (table["exceedance"] < 3 / low).all() else 1
    marks: list[Mark] = []
    # The method in use is drawn last, on top. Beyond four series, colours could not be told apart.
    for place, curve in reversed(list(enumerate(by_method))):
        colour = SERIES[place] if place < len(SERIES) else "grey"
        title, named = words.label(params.method(params.methods[place]).title), place < MOST_NAMED
        # A line that leaves by the top of the chart is named where it is last seen.
        delivered = curve["delivered_return_period"].to_numpy()
        seen = np.flatnonzero(delivered <= top)
        marks.append(Line(x=promised, y=delivered, name=title, colour=colour, faded=not named))
        if named and seen.size:
            marks.append(Label(x=promised[int(seen[-1])], y=delivered[seen[-1]], text=title, colour=colour))
    middle = math.sqrt(low * high)
    marks += [
        Line(x=[low, high], y=[low, high], name="As promised", colour="ink", dashed=True),
        Label(x=middle, y=1.6 * middle, text="As promised", side="left"),
    ]
    odds = words.delivered(by_method[0].row(-1, named=True), 1 / most)
    return Chart(
        id="promise_curve",
        title=f"Asked for {wording.one_in(1 / most)}, our method delivers {odds}",
        subtitle=f"Promised against delivered, with {world(params)}",
        summary="Each line is a method, asked for ever rarer losses; the darkest is the one in use. On the dashed line "
        "it delivers what it promises. Below it, the estimate is beaten more often than promised."
        + " The table names the faint lines."
        * (len(by_method) > MOST_NAMED),
        table="promise_curve",
        finding=f"promise_{params.methods[0]}",
        panels=(
            Panel(x=_period_axis("Promised", low, high), y=_period_axis("Delivered", bottom, top), marks=tuple(marks)),
        ),
    )
