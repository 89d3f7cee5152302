"""The loss-fit study's charts of the estimates: by method, by rarity, by test of fit and from the tail alone."""

from collections.abc import Sequence
from typing import Literal

import polars as pl

from engine import wording
from engine.charts import SERIES, Axis, Band, Bars, Chart, Colour, Label, Line, Mark, Panel, Points, Yardstick
from engine.ersatz.loss_fit import rules, time_charts, words
from engine.ersatz.loss_fit.params import FAMILY_TITLES, LossFitParams
from engine.ersatz.loss_fit.words import Words
from engine.ersatz.words import label, ways_of_fitting
from engine.findings import Finding
from engine.study import Tables

# One wild method must not flatten the rest: an axis stops at this multiple of the typical estimate.
REACH = 5


def describe(params: LossFitParams, tables: Tables, findings: Sequence[Finding]) -> list[Chart]:
    say, by_id = Words(params, tables), {finding.id: finding for finding in findings}
    charts = [_methods(say), _curves(say)]
    if "backtest" in tables:
        charts.append(time_charts.backtest(say))
    if by_id["tail_interval"].tested:
        charts.append(_tail(say))
    if tables["fit_tests"]["p_value"].count():
        charts.append(_fits(say, by_id))
    if by_id["start_date"].tested:
        charts.append(time_charts.start_dates(say))
    return charts


def _headline_range(say: Words) -> str:
    low, high = words.ends([row for row in say.methods.values() if row["compared"]] or say.methods.values())
    span = say.span(low, high)
    return span if say.size(low) == say.size(high) else f"{span}, depending on the method"


def _methods(say: Words) -> Chart:
    table, value = say.tables["percentiles"], say.shown()
    rows = table.sort("percentile", descending=True, maintain_order=True).rows(named=True)
    worst = say.tables["observed"].row(-1, named=True)
    sizes = sorted(abs(row[value] or 0) for row in rows)
    cap = REACH * sizes[len(sizes) // 2]
    # A cut that saves little room is not worth the explaining.
    cap = cap if 0 < 2 * cap < sizes[-1] else sizes[-1] or 1
    lengths = [max(-cap, min(row[value] or 0, cap)) for row in rows]
    texts = [say.size(row) + " (bar cut)" * (abs(row[value] or 0) > cap) for row in rows]
    in_use = [row["method"] == say.in_use["method"] for row in rows]
    groups: tuple[tuple[bool, str, Colour], ...] = ((True, "In use", "navy"), (False, "For comparison", "pale"))
    marks: list[Mark] = []
    for used, name, colour in groups:
        if places := [place for place in range(len(rows)) if in_use[place] == used]:
            bars, labels = [lengths[place] for place in places], tuple(texts[place] for place in places)
            marks.append(Bars(at=places, length=bars, name=name, colour=colour, horizontal=True, texts=labels))
    low, high = min(0, *lengths), max(0, *lengths)
    room = (high - low or 1) * (0.55 if sizes[-1] > cap else 0.2)
    names = tuple(label(row["title"], in_use=used) for row, used in zip(rows, in_use, strict=True))
    return Chart(
        id="methods",
        title=f"The {say.target} is {_headline_range(say)}",
        subtitle=f"{ways_of_fitting(len(rows))} {say.history}; the worst {say.noun} seen is {say.size(worst, 'loss')}",
        summary="Each bar is one method's estimate from the same history, and the dark one is in use. "
        "The differences come from the curves assumed, not from the data.",
        table="percentiles",
        finding="method_spread",
        panels=(
            Panel(
                x=say.axis("Estimate", low=low and low - room, high=high + room),
                y=Axis(categories=names),
                marks=tuple(marks),
            ),
        ),
    )


def _rarity_axis(say: Words, low: float, high: float) -> Axis:
    ticks = tuple(10.0**power for power in range(12) if low <= 10**power <= high)
    title = f"How rare, in {say.period}s"
    return Axis(title=title, format="one_in", log=True, low=low, high=high, ticks=ticks if len(ticks) > 1 else ())


def _seen(say: Words, low: float, high: float) -> tuple[pl.DataFrame, Points]:
    seen = say.tables["observed"].filter(pl.col("return_period").is_between(low, high))
    size = 7 if seen.height < 40 else 4
    return seen, Points(x=seen["return_period"], y=seen[say.shown("loss")], name="Seen", colour="ink", size=size)


def _asked(say: Words) -> Yardstick:
    return Yardstick(axis="x", at=1 / say.params.alpha, text=wording.one_in(say.params.alpha))


def _curves(say: Words) -> Chart:
    table, value, count = say.tables["percentiles"], say.shown(), say.series["observations"]
    smooth = [row for name, row in say.methods.items() if name != "empirical"]
    extremes = words.ends(smooth) if smooth else ()
    drawn = {row["method"]: row for row in (say.in_use, *extremes)}
    rarest = max(1000, 1 / say.params.alpha)
    seen, points = _seen(say, 2, rarest)
    marks: list[Mark] = [_asked(say), points]
    heights = [*seen[say.shown("loss")].drop_nulls(), *(row[value] or 0 for row in drawn.values())]
    cap = REACH * max(abs(table.select(pl.col(value).median()).item() or 0), *map(abs, heights[: seen.height]), 0)
    for (name, row), colour in zip(drawn.items(), SERIES, strict=False):
        curve = say.tables["curves"].filter(pl.col("method") == name, pl.col("level") >= 0.5, pl.col(value) <= cap)
        if curve.height:
            periods, title = 1 / (1 - curve["level"]), label(row["title"])
            marks.append(Line(x=periods, y=curve[value], name=title, colour=colour))
            # A line that leaves early by the top is named clear of the yardstick.
            side: Literal["left", "right"] = "left" if periods[-1] < 1.01 / say.params.alpha < rarest else "right"
            marks.append(Label(x=periods[-1], y=curve[value][-1], text=title, colour=colour, side=side))
    reach = "stop short of" if say.series["only_the_maximum"] else "reach"
    return Chart(
        id="curves",
        title=f"{wording.sentence_case(say.history)} {reach} the {say.target}",
        subtitle="Dots are what was seen; the dark line is the method in use"
        + ", drawn with those that differ most" * (len(drawn) > 1),
        summary=f"Each dot is a {say.noun}, placed by how often it was matched or beaten. No dot can be rarer than "
        f"1 in {count:,}: beyond that, the curves show only what each method assumes.",
        table="curves",
        finding="short_history",
        panels=(Panel(x=_rarity_axis(say, 1.8, 1.1 * rarest), y=say.axis(), marks=tuple(marks)),),
    )


def _tail(say: Words) -> Chart:
    curve, row = say.tables["tail_curve"], say.tables["tail"].row(0, named=True)
    periods, asked = curve["return_period"], 1 / say.params.alpha
    estimate, lower, upper = (say.size(row, column) for column in ("percentile", "lower", "upper"))
    marks: list[Mark] = [
        Band(x=periods, low=curve[say.shown("lower")], high=curve[say.shown("upper")], name="95% interval"),
        _asked(say),
        _seen(say, periods[0], periods[-1])[1],
        Line(x=periods, y=curve[say.shown()], name="Fitted tail"),
    ]
    for column, text in (("upper", upper), ("lower", lower)):
        if (height := row[say.shown(column)]) is not None:
            marks.append(Points(x=[asked], y=[height], colour="orange", shape="diamond", size=9, name=""))
            marks.append(
                Label(x=asked, y=height, text=text, colour="orange", side="left" if column == "upper" else "right")
            )
    span = f"{lower} to {upper}" if lower != upper else f"about {estimate}"
    threshold = say.size(say.tables["tail_threshold"].row(0, named=True), "threshold")
    return Chart(
        id="tail",
        title=f"The worst {say.nouns} are too extreme for any fit: {estimate} may be far too low"
        if row["at_bound"]
        else f"On the worst {say.nouns} alone, the {say.target} is {span}",
        subtitle=f"A generalised Pareto curve through the {say.periods(row['excesses'])} above {threshold}",
        summary=f"The best estimate is {estimate}. The band holds the values that the data cannot rule out, with 95% "
        "confidence, if the tail has this form. It widens as events get rarer.",
        table="tail_curve",
        finding="tail_interval",
        panels=(Panel(x=_rarity_axis(say, periods[0], periods[-1]), y=say.axis(), marks=tuple(marks), legend=True),),
    )


def _fits(say: Words, findings: dict[str, Finding]) -> Chart:
    table = say.tables["fit_tests"].drop_nulls("p_value").sort("p_value", "log_likelihood", descending=True)
    rows, mark = table.rows(named=True), rules.FIT.under(say.params)["amber"]
    passing = [findings[f"fit_{row['family']}"].status == "green" for row in rows]
    passes, curves = sum(passing), wording.count(len(rows), "curve", words=True)
    if not passes:
        return _misfits(say, table.sort("ks"))
    some = f"{'only ' * (2 * passes < len(rows))}{wording.spelt(passes)} of the {curves} tested"
    title = f"{wording.sentence_case(some)} {'fits' if passes == 1 else 'fit'} the data"
    if len(rows) == 1:
        title = f"The data are consistent with {words.curve(rows[0]['family'])}"
    elif passes == len(rows):
        title = f"The data cannot choose among the {curves} tested"
    names = tuple(f"{FAMILY_TITLES[row['family']]}: {_chance(row['p_value'])}" for row in rows)
    places = list(range(len(rows)))
    marks: tuple[Mark, ...] = (
        Bars(at=places, length=table["p_value"], name="Honest test", horizontal=True),
        Points(x=table["p_value_naive"], y=places, name="Naive test", colour="orange", shape="diamond", size=8),
        Yardstick(axis="x", at=mark, text=f"Pass mark: {wording.percent(mark)}"),
    )
    return Chart(
        id="fits",
        title=title,
        subtitle=f"Tests of fit on {say.history}: bars are the honest test, diamonds the naive one",
        summary="A bar short of the line marks a curve that the data speak against. The honest test allows for the "
        "curve having been fitted to these same data; the naive one forgets that, and flatters it.",
        table="fit_tests",
        panels=(
            Panel(
                x=Axis(title="Chance of so poor a fit, if the curve were true", format="percent", low=-0.02, high=1.02),
                y=Axis(categories=names),
                marks=marks,
            ),
        ),
    )


def _misfits(say: Words, table: pl.DataFrame) -> Chart:
    """Where every curve fails, p-values are all near zero, and what matters is by how much each one misses."""
    gaps, closest = table["ks"], words.curve(table["family"][0])
    texts = tuple(map(wording.percent, gaps))
    return Chart(
        id="fits",
        title=f"No curve tested fits the data; {closest} comes closest"
        if table.height > 1
        else f"The data do not support {closest}",
        subtitle=f"How far each fitted curve strays from {say.history}",
        summary="Each bar is the largest gap between the share of losses that lie below some level and the share "
        "that the curve puts there. All are larger than chance readily explains.",
        table="fit_tests",
        panels=(
            Panel(
                x=Axis(title="Largest gap, as a share of the data", format="percent", low=0, high=1.2 * gaps[-1]),
                y=Axis(categories=tuple(FAMILY_TITLES[family] for family in table["family"])),
                marks=(Bars(at=range(table.height), length=gaps, name="Largest gap", horizontal=True, texts=texts),),
            ),
        ),
    )


def _chance(p_value: float) -> str:
    return wording.percent(p_value, 2 if p_value >= 0.01 else 1)
