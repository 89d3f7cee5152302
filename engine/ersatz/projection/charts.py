"""The projection study's charts: breaches by horizon, the fans, and the test for mean reversion."""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl

from engine import wording
from engine.charts import SERIES, Axis, Bars, Chart, Label, Line, Mark, Panel, Points, Yardstick
from engine.ersatz.bars import steady_top
from engine.ersatz.projection import fans, words
from engine.ersatz.projection.params import ProjectionParams
from engine.ersatz.words import delivered
from engine.findings import Finding
from engine.study import Tables


def describe(params: ProjectionParams, tables: Tables, findings: Sequence[Finding]) -> list[Chart]:
    worst = words.worst_row(tables)["measure"]
    (other,) = words.SUBJECTS.keys() - {worst}
    return [
        _coverage(params, tables, worst).model_copy(update={"id": "coverage", "finding": "projection_promise"}),
        fans.fan(params, tables, "rate"),
        fans.fan(params, tables, "index"),
        _coverage(params, tables, other),
        _reversion(tables),
    ]


def _coverage(params: ProjectionParams, tables: Tables, measure: str) -> Chart:
    coverage, (subject, ends) = tables["coverage"].filter(measure=measure), words.SUBJECTS[measure]
    worst = words.worst_row({"coverage": coverage})
    lengths = coverage["history"].unique().sort().to_list()
    others = [length for length in lengths if length != worst["history"]]
    spaced = np.linspace(len(others) - 1, 0, min(len(others), len(SERIES) - 1)).round().astype(int)
    drawn = sorted([worst["history"], *(others[position] for position in spaced)])
    promised, last = 100 * params.alpha, max(params.horizons)
    marks: list[Mark] = [Line(x=[0, last], y=[promised, promised], name="Promised", colour="ink", dashed=True)]
    endings = []
    for length, colour in zip(drawn, SERIES, strict=False):
        rows, name = coverage.filter(history=length), f"{length:,} years of data"
        x, y, ending = rows["horizon"], 100 * rows["exceedance"], rows.row(-1, named=True)
        endings.append(f"{delivered(ending, params.alpha, 'time')} with {name}")
        marks += [
            Line(x=x, y=y, name=name, colour=colour),
            Points(x=x, y=y, name=name, colour=colour),
            Label(x=last, y=y[-1], text=f"{length:,} years’ data: {delivered(ending, params.alpha)}", colour=colour),
        ]
    marks.append(Label(x=last, y=promised, text=f"Promised: {wording.one_in(params.alpha)}"))
    top = min(105, steady_top(promised, 110 * worst["exceedance"]))
    shifted = f", after {words.shift(params)}" * bool(params.mean_shift)
    return Chart(
        id=f"coverage_{measure}",
        title=f"For {subject} {words.years(worst['horizon'])} ahead, the model promises {wording.one_in(params.alpha)} "
        f"and delivers {delivered(worst, params.alpha)}",
        subtitle=f"How often {subject} {ends} {words.beyond(params)} the {params.tail} bound{shifted}",
        summary=f"At {words.years(last)} the bound is broken {wording.listing(endings)}. A line above the dashed one "
        f"breaks the promise.{' The table has the other lengths of history.' * (len(drawn) < len(lengths))}",
        table="coverage",
        panels=(
            Panel(
                x=Axis(title="Years ahead", low=0, high=1.75 * last, ticks=fans.year_ticks(0, last)),
                y=Axis(title="Breaches in 100 futures", low=0, high=top),
                marks=tuple(marks),
            ),
        ),
    )


def _reversion(tables: Tables) -> Chart:
    walk = words.walk_row(tables)
    naive, critical, own = walk["naive_critical_t"], walk["critical_t"], walk.get("reversion_t")
    low, high = math.floor(min(-6, critical - 2)), 2
    bins = tables["walk_ratios"].with_columns(middle=(pl.col("lower") + pl.col("upper")) / 2)
    bins = bins.filter(pl.col("middle").is_between(low, high))
    top, width = 1.45 * float(bins["share"].to_numpy().max()), 0.85 * (bins["upper"][0] - bins["lower"][0])
    fooled, rest = bins.filter(pl.col("middle") < naive), bins.filter(pl.col("middle") >= naive)
    share, span = wording.percent(walk["share_significant"]), words.years(walk["history"])
    marks: list[Mark] = [
        Bars(at=fooled["middle"], length=fooled["share"], width=width, name="Pass the usual test"),
        Bars(at=rest["middle"], length=rest["share"], width=width, name="Do not pass", colour="pale"),
        Yardstick(axis="x", at=critical),
        Label(x=critical, y=0.93 * top, text="True mark: 5% pass", side="left"),
        Yardstick(axis="x", at=naive, colour="navy"),
        Label(x=naive, y=0.93 * top, text=f"Usual mark: {share} pass", colour="navy"),
    ]
    title = f"The usual test is fooled by {share} of histories that only drift"
    summary = (
        "The bars are the scores of random walks, which never revert to a mean. Those left of a mark pass it, wrongly: "
        f"{share} for the usual mark of {wording.figure(naive)}, "
        f"and 5% for the true one of {wording.figure(critical)}."
    )
    if own is not None:
        at, name = min(max(own, low + 0.2), high - 0.2), f"This history: {wording.figure(own)}"
        marks += [
            Points(x=[at], y=[0.78 * top], name=name, colour="orange", shape="diamond", size=9),
            Label(x=at, y=0.78 * top, text=name, colour="orange", side="left" if low + 2.2 < at < naive else "right"),
        ]
        title = (
            f"Inflation that only drifts {'would rarely' if own < critical else 'could well'} look like this history"
        )
        summary += f" This history scores {wording.figure(own)}."
    return Chart(
        id="reversion",
        title=title,
        subtitle=f"The test for mean reversion, on random walks of {span}",
        summary=summary,
        table="walk_ratios",
        finding="spurious_reversion",
        panels=(
            Panel(
                x=Axis(title="Test score (further left looks more like mean reversion)", low=low, high=high),
                y=Axis(title="Share of random walks", format="percent", low=0, high=top),
                marks=tuple(marks),
            ),
        ),
    )
