"""The loss-fit study's charts of the estimates: by rarity, by test of fit and from the tail alone."""

from collections.abc import Sequence
from typing import Literal

import polars as pl

from engine import wording
from engine.charts import SERIES, Axis, Band, Bars, Chart, Label, Line, Mark, Panel, Points, Yardstick
from engine.ersatz.loss_fit import method_charts, rules, time_charts, words
from engine.ersatz.loss_fit.method_charts import REACH
from engine.ersatz.loss_fit.params import FAMILY_TITLES, LossFitParams
from engine.ersatz.loss_fit.words import Words
from engine.ersatz.words import label
from engine.findings import Finding
from engine.study import Tables


def describe(params: LossFitParams, tables: Tables, findings: Sequence[Finding]) -> list[Chart]:
    say, by_id = Words(params, tables), {finding.id: finding for finding in findings}
    board, *in_full = method_charts.describe(say)
    charts = [board, _curves(say)]
    if "backtest" in tables:
        charts.append(time_charts.backtest(say))
    if by_id["tail_interval"].tested:
        charts.append(_tail(say))
    if tables["fit_tests"]["p_value"].count():
        charts.append(_fits(say, by_id))
    if by_id["start_date"].tested:
        charts.append(time_charts.start_dates(say))
    return [*charts, *in_full]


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
    in_use = [say.methods[say.in_use]] if say.in_use else []
    drawn = {row["method"]: row for row in (*in_use, *extremes)}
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
    lines = "the dark line is the method in use" + ", drawn with those that differ most" * (len(drawn) > 1)
    return Chart(
        id="curves",
        title=f"{wording.sentence_case(say.history)} {reach} the {say.target}",
        subtitle=f"Dots are what was seen; {lines if in_use else 'the lines are the methods that differ most'}",
        summary=f"Each dot is a {say.noun}, placed by how often it was matched or beaten. No dot can be rarer than "
        f"1 in {count:,}: beyond that, the curves show only what each method assumes.",
        table="curves",
        finding="short_history",
        panels=(say.in_units(Panel(x=_rarity_axis(say, 1.8, 1.1 * rarest), y=say.axis(), marks=tuple(marks)), "y"),),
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
        panels=(
            say.in_units(
                Panel(x=_rarity_axis(say, periods[0], periods[-1]), y=say.axis(), marks=tuple(marks), legend=True), "y"
            ),
        ),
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
