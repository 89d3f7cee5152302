"""The charts that follow the history through time: later starts, and the backtest."""

import polars as pl

from engine import wording
from engine.charts import SERIES, Axis, Band, Chart, Label, Line, Mark, Panel, Points
from engine.ersatz.loss_fit import words
from engine.ersatz.loss_fit.backtest_findings import record
from engine.ersatz.loss_fit.words import Words
from engine.ersatz.words import label

MOST_TICKS = 12


def start_dates(say: Words) -> Chart:
    table, value = say.tables["start_dates"], say.shown()
    low, high = words.ends(say.most_moved)
    marks: list[Mark] = []
    starts = table["start"].unique().sort()
    for name, colour in zip(dict.fromkeys([say.in_use or low["method"], low["method"]]), SERIES, strict=False):
        rows = table.filter(pl.col("method") == name)
        title = label(say.methods[name]["title"], in_use=name == say.in_use)
        marks.append(Line(x=rows["start"], y=rows[value], name=title, colour=colour))
        if len(starts) <= MOST_TICKS:
            marks.append(Points(x=rows["start"], y=rows[value], colour=colour))
    if low[value] is not None and high[value] is not None:
        marks.append(Label(x=high["start"], y=high[value], text=say.size(high), side="above"))
        marks.append(Label(x=low["start"], y=low[value], text=say.size(low), side="below"))
    margin = (starts[-1] - starts[0]) / 15
    heights = [0, *(y for mark in marks if isinstance(mark, Line) for y in mark.y if y is not None)]
    across = Axis(
        title=f"Oldest {say.series['row_period']}s left out",
        low=starts[0] - margin,
        high=starts[-1] + margin,
        ticks=tuple(starts) if len(starts) <= MOST_TICKS else (),
    )
    up = say.axis("Estimate", low=1.2 * min(heights), high=1.2 * max(heights) or None)
    return Chart(
        id="start_dates",
        title=f"Depending on the start date, {say.whose(low['method'])} estimate is {say.span(low, high)}",
        subtitle=f"The {say.target}, refitted with the history starting later",
        summary="A flat line is a method that does not depend on where the history starts. Drawn is the method "
        f"that moves most{', beside the one in use' * (say.in_use not in (None, low['method']))}.",
        table="start_dates",
        finding="start_date",
        panels=(say.in_units(Panel(x=across, y=up, marks=tuple(marks), legend=True), "y"),),
    )


def backtest(say: Words) -> Chart:
    row, curve = say.tables["backtest"].row(0, named=True), say.tables["backtest_curve"]
    # The counts start from nothing, so that even one forecast draws a line.
    first, last = curve["position"][0] - 1, curve["position"][-1]
    positions, forecasts = [first, *curve["position"]], curve[say.shown("forecast")]
    most_green, expected, found = ([0, *curve[column]] for column in ("most_green", "expected", "exceptions"))
    across = Axis(low=first, high=last, ticks=tuple(positions) * (len(positions) < 6))
    top = max(row["exceptions"], curve["most_green"][-1], row["expected"], 2)
    counts = Panel(
        x=across,
        y=Axis(title="Breaches so far", low=-top / 30, high=1.1 * top, ticks=tuple(range(int(top) + 1)) * (top < 6)),
        marks=(
            Band(x=positions, low=[0] * len(found), high=most_green, name="Within chance", colour="grey", step=True),
            Line(x=positions, y=expected, name="Expected", colour="ink", dashed=True),
            Line(x=positions, y=found, name="Found", colour="orange", step=True),
        ),
        height=0.8,
        legend=True,
    )
    estimates = Panel(
        x=across.model_copy(update={"title": f"{say.period.capitalize()}s into the history"}),
        y=say.axis("Estimate"),
        marks=(Line(x=positions, y=[forecasts[0], *forecasts], name="Estimate"),),
        height=0.5,
    )
    return Chart(
        id="backtest",
        title=f"{wording.sentence_case(say.whose(row['method']))} estimate was {record(say, row)}, "
        f"against {wording.figure(row['expected'], 2)} expected",
        subtitle=f"The {say.target} by {say.params.the_method(row['method'])}, "
        f"each time from the {say.periods(say.params.window or 0)} before",
        summary="A count that climbs above the shaded zone is more than chance readily explains, and a steep rise is "
        "a bunch of breaches. The lower panel shows the estimate itself, which rises only after bad times arrive.",
        table="backtest_curve",
        finding=f"backtest_{row['method']}",
        panels=(counts, say.in_units(estimates, "y")),
    )
