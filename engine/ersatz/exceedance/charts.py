"""The exceedance study's charts that compare methods."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Literal

import polars as pl

from engine import wording
from engine.axes import round_up
from engine.charts import SERIES, Axis, Bars, Chart, Colour, Label, Mark, Panel, Points, Yardstick
from engine.ersatz import words
from engine.ersatz.bars import breach_axis, breach_bars, breaches_listed, method_bars
from engine.ersatz.exceedance import fitted_charts
from engine.ersatz.exceedance.params import ExceedanceParams
from engine.ersatz.exceedance.words import world, worst_share
from engine.findings import NOISE_REACH, Finding
from engine.study import Row, Tables

# With more points than this, only the outermost and the one in use have room for a name.
MOST_NAMED = 6
CURVES = {"normal": "normal", "logistic": "logistic", "t4": "Student t4"}


def describe(params: ExceedanceParams, tables: Tables, findings: Sequence[Finding]) -> list[Chart]:
    rows = tables["results"].rows(named=True)
    greens = {finding.id for finding in findings if finding.status == "green"}
    asked = [_shortfall(params, tables["shortfall"])] if "shortfall" in tables else []
    asked += [_selection(params, tables["selection"])] if "selection" in tables else []
    if not params.charts:
        return [_exceedance(params, rows), *asked, _bias(params, rows, greens)]
    in_use = {
        name: tables[name].filter(tables[name]["method"] == rows[0]["method"]) for name in ("histogram", "curves")
    }
    return [
        _exceedance(params, rows),
        fitted_charts.histogram(params, rows[0], in_use["histogram"]),
        *asked,
        _bias(params, rows, greens),
        fitted_charts.curves(params, rows[0], in_use["curves"]),
        fitted_charts.promise_curve(params, tables["promise_curve"]),
    ]


def _title(params: ExceedanceParams, row: Row) -> str:
    return params.method(row["method"]).title


def _exceedance(params: ExceedanceParams, rows: list[Row]) -> Chart:
    return Chart(
        id="exceedance",
        title=f"Our method promises {wording.one_in(params.alpha)} "
        f"and delivers {words.delivered(rows[0], params.alpha)}",
        subtitle=f"{words.ways_of_fitting(len(rows))} {world(params)}",
        summary=f"How often the next loss beats each method's estimate: {breaches_listed(params, rows, params.alpha)}. "
        "A bar that passes the line is beaten more often than promised.",
        table="results",
        finding=f"promise_{params.methods[0]}",
        panels=(breach_bars(params, rows, params.alpha, "Promised"),),
    )


def _shortfall(params: ExceedanceParams, table: pl.DataFrame) -> Chart:
    rows = table.rows(named=True)
    # A method that is exactly right should not seem short through noise alone.
    needs = [
        0 if abs(row["residual_es"] or 0) <= NOISE_REACH * (row["residual_es_se"] or 0) else row["residual_es"]
        for row in rows
    ]
    texts = [
        "no finite estimate" if row["residual_es"] is None else _need(params, need)
        for row, need in zip(rows, needs, strict=True)
    ]
    reach = max(*map(abs, needs), abs(rows[0]["true_es"] - params.reference.future_mean) / 10) or 1
    axis = Axis(
        title="Sum still needed",
        low=-round_up(-1.1 * min(needs)) if min(needs) < 0 else 0,
        high=round_up(0.6 * reach + max(0, *needs)),
    )
    listed = "; ".join(f"{_title(params, row)}, {text}" for row, text in zip(rows, texts, strict=True))
    verb = "has" if needs[0] < 0 or rows[0]["residual_es"] is None else "is"
    return Chart(
        id="shortfall",
        title=f"For {worst_share(params)}, our method {verb} {texts[0]}",
        subtitle=f"Capital set at expected shortfall, truly {params.money(rows[0]['true_es'])}, with {world(params)}",
        summary=f"The fixed sum that each method needs on top of its estimate to cover the average loss in "
        f"{worst_share(params)}, allowing for the estimate's own error: {listed}.",
        table="shortfall",
        finding=f"shortfall_{params.methods[0]}",
        panels=(params.money_axes(method_bars(params, axis, needs, texts, 0, "Just enough"), "x"),),
    )


def _need(params: ExceedanceParams, need: float) -> str:
    return f"{params.money(abs(need), 2)} {'short' if need > 0 else 'to spare'}" if need else "about right"


def _selection(params: ExceedanceParams, table: pl.DataFrame) -> Chart:
    methods = [part.rows(named=True) for part in table.partition_by("method")]
    width = 0.7 / len(methods)
    marks = tuple(
        Bars(
            at=[place + width * (index - (len(methods) - 1) / 2) for place in range(len(rows))],
            length=[row["share"] for row in rows],
            name=_title(params, rows[0]),
            colour=SERIES[index],
            width=0.92 * width,
            horizontal=True,
            texts=tuple(f"{row['share'] or 0:.0%}" for row in rows),
        )
        for index, rows in enumerate(methods)
    )
    top = max(methods[0], key=lambda row: row["share"] or 0)
    curve, share = CURVES[top["family"]], f"{top['share'] or 0:.0%}"
    does = f"picks the {curve} curve {share} of the time"
    does = does if top["method"] == "sequential" else f"gives the {curve} curve {share} of the weight"
    curves = Axis(categories=tuple(wording.sentence_case(CURVES[row["family"]]) for row in methods[0]))
    shares = Axis(title="Share of choices, or of the weight", format="percent", low=0, high=1.12, ticks=(0, 0.5, 1))
    return Chart(
        id="selection",
        title=f"{wording.sentence_case(params.the_method(top['method']))} {does}",
        subtitle=f"Which curve is fitted, with {world(params)}",
        summary="Each bar is how often a curve is chosen or, for an average of curves, its mean weight. The curves "
        "run from the thinnest tail to the fattest. A short history seldom tells them apart.",
        table="selection",
        panels=(Panel(x=shares, y=curves, marks=marks, legend=len(methods) > 1),),
    )


def _bias(params: ExceedanceParams, rows: list[Row], greens: set[str]) -> Chart:
    drawn = [row for row in rows if row["relative_mean_bias"] is not None and abs(row["relative_mean_bias"]) < 100]
    axis = breach_axis(params, rows, params.alpha).model_copy(update={"title": f"Breaches in 1,000 {params.period}s"})
    biases = [row["relative_mean_bias"] for row in drawn]
    low, high = (
        -round_up(max([0.1, *(-1.2 * bias for bias in biases)])),
        round_up(max([0.3, *(1.4 * b for b in biases)])),
    )
    marks: list[Mark] = [
        Yardstick(axis="x", at=0, text="No bias"),
        Yardstick(axis="y", at=1000 * params.alpha, text=f"Promised: {wording.figure(1000 * params.alpha, 2)}"),
    ]
    for row, bias in zip(drawn, biases, strict=True):
        in_use, breaches = row is rows[0], 1000 * row["exceedance"]
        colour: Colour = "navy" if in_use else "grey"
        name = words.label(_title(params, row), in_use=in_use)
        # A label on either line would be struck through.
        on_line = abs(breaches - 1000 * params.alpha) < axis.high / 25
        crossing = on_line and abs(bias) < (high - low) / 10
        height, below = breaches - crossing * axis.high / 14, on_line and not crossing
        marks.append(Points(x=[bias], y=[breaches], name=name, colour=colour, size=11 if in_use else 8, keys=(name,)))
        if len(drawn) <= MOST_NAMED or in_use or row in _outermost(drawn):
            side: Literal["below", "right"] = "below" if below else "right"
            marks.append(Label(x=bias, y=height, text=name, colour="navy" if in_use else "ink", side=side))
    passes = [_title(params, row) for row in rows if {f"promise_{row['method']}", f"bias_{row['method']}"} <= greens]
    who = wording.listing(passes) if len(passes) == 1 else wording.count(len(passes), "method", words=True)
    title = (
        f"{wording.sentence_case(who)} {'passes' if len(passes) == 1 else 'pass'} on both the promise and the average"
    )
    missing = [_title(params, row) for row in rows if row not in drawn]
    base = "standard deviation" if params.reference.signed else "average"
    return Chart(
        id="bias",
        title=title if passes else "No method here passes on both the promise and the average",
        subtitle=f"Breaches against bias, with {world(params)}",
        summary="Each point is a method. A perfect one would sit where the lines cross: higher breaks the promise, "
        "and further right overstates the average loss."
        + (
            f" Left out, since the average is undefined, not given or far off the scale: {wording.listing(missing)}."
            * bool(missing)
        ),
        table="results",
        panels=(
            Panel(
                x=Axis(
                    title=f"Error in the average loss, as a share of the {base}", format="percent", low=low, high=high
                ),
                y=axis,
                marks=tuple(marks),
            ),
        ),
    )


def _outermost(rows: list[Row]) -> list[Row]:
    return [end(rows, key=itemgetter(key)) for end in (min, max) for key in ("relative_mean_bias", "exceedance")]
