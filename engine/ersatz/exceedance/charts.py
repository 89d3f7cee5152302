"""The exceedance study's charts."""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl

from engine import wording
from engine.charts import SERIES, Axis, Band, Bars, Chart, Colour, Label, Line, Mark, Panel, Points, Yardstick
from engine.ersatz.exceedance import words
from engine.ersatz.exceedance.axes import loss_limits, round_limits, round_up
from engine.ersatz.exceedance.params import ExceedanceParams
from engine.ersatz.exceedance.words import Row
from engine.ersatz.methods import METHODS
from engine.findings import Finding
from engine.study import Tables

ENLARGED_FROM = 0.75
BREACHES = "Years in 1,000 that capital runs out"


def describe(params: ExceedanceParams, tables: Tables, findings: Sequence[Finding]) -> list[Chart]:
    rows = tables["results"].rows(named=True)
    greens = {finding.id for finding in findings if finding.status == "green"}
    if not params.charts:
        return [_exceedance(params, rows), _bias(params, rows, greens)]
    return [
        _exceedance(params, rows),
        _histogram(params, rows[0], _of(tables["histogram"], params.methods[0])),
        _bias(params, rows, greens),
        _curves(params, rows[0], _of(tables["curves"], params.methods[0])),
        _promise_curve(params, tables["promise_curve"]),
    ]


def _of(table: pl.DataFrame, method: str) -> pl.DataFrame:
    return table.filter(table["method"] == method)


def _title(row: Row) -> str:
    return METHODS[row["method"]].title


def _breach_axis(params: ExceedanceParams, rows: list[Row]) -> Axis:
    """It reaches four times the promise, and grows only by doubling. There is room for the words beside a bar."""
    least = round_up(4000 * params.alpha)
    needed = 1250 * max(row["exceedance"] for row in rows)
    return Axis(title=BREACHES, low=0, high=min(1250, least * 2 ** math.ceil(math.log2(max(needed / least, 1)))))


def _promised(params: ExceedanceParams) -> str:
    return f"Promised: {wording.figure(1000 * params.alpha, 2)}"


def _exceedance(params: ExceedanceParams, rows: list[Row]) -> Chart:
    # The method in use leads; the others keep the order given, so that bars do not swap places in a what-if.
    odds = [words.odds(params, row["exceedance"]) for row in rows]
    lengths = [1000 * row["exceedance"] for row in rows]
    groups: tuple[tuple[slice, str, Colour], ...] = (
        (slice(1), "In use", "navy"),
        (slice(1, None), "For comparison", "pale"),
    )
    bars = [
        Bars(
            at=list(range(len(rows)))[part],
            length=lengths[part],
            name=name,
            colour=colour,
            horizontal=True,
            texts=tuple(odds[part]),
            keys=tuple(params.methods[part]),
        )
        for part, name, colour in groups
        if rows[part]
    ]
    names = (f"{_title(rows[0])} (in use)", *map(_title, rows[1:]))
    ways = "Fitted to" if len(rows) == 1 else f"{wording.spelt(len(rows)).capitalize()} ways of fitting the same"
    delivered = wording.listing(f"{_title(row)} {text}" for row, text in zip(rows, odds, strict=True))
    promised = Yardstick(axis="x", at=1000 * params.alpha, text=_promised(params))
    return Chart(
        id="exceedance",
        title=f"Our method promises {wording.one_in(params.alpha)} and delivers {odds[0]}",
        subtitle=f"{ways} {words.world(params)}",
        summary=f"How often next year's loss beats each method's estimate: {delivered}. "
        "A bar that passes the line is beaten more often than promised.",
        table="results",
        finding=f"promise_{params.methods[0]}",
        panels=(Panel(x=_breach_axis(params, rows), y=Axis(categories=names), marks=(*bars, promised)),),
    )


def _histogram(params: ExceedanceParams, row: Row, bins: pl.DataFrame) -> Chart:
    truth = row["true_percentile"]
    low, high = loss_limits(params, truth, row["percentile_p05"], row["percentile_p95"])
    lower, upper, shares = (bins[name].to_numpy() for name in ("lower", "upper", "share"))
    middles, width = (lower + upper) / 2, float(np.median(upper - lower))
    shown = (low <= middles) & (middles <= high) & (np.abs(upper - lower - width) < width / 100)
    short = shown & (middles < truth)
    groups: tuple[tuple[np.ndarray, str, Colour], ...] = (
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
        subtitle=f"{_title(row)} estimates: the same world, different luck with the data",
        summary=f"Nine estimates in ten fall between {params.money(row['percentile_p05'])} and "
        f"{params.money(row['percentile_p95'])}; the true {words.promise(params)} loss is {params.money(truth)}. "
        "Taller bars are likelier estimates, and orange ones are below the truth."
        + (f" {wording.percent(beyond)} of estimates lie off the chart." if beyond >= 0.005 else ""),
        table="histogram",
        finding=f"promise_{row['method']}",
        panels=(
            Panel(
                x=Axis(
                    title=params.money_axis(f"The {words.promise(params)} loss we would have estimated"),
                    low=low,
                    high=high,
                ),
                y=Axis(title="Share of histories", format="percent", low=0, high=round_up(1.15 * tallest), hidden=True),
                marks=tuple(marks),
            ),
        ),
    )


def _bias(params: ExceedanceParams, rows: list[Row], greens: set[str]) -> Chart:
    drawn = [row for row in rows if row["relative_mean_bias"] is not None and abs(row["relative_mean_bias"]) < 100]
    biases = [row["relative_mean_bias"] for row in drawn]
    low, high = (
        -round_up(max([0.1, *(-1.2 * bias for bias in biases)])),
        round_up(max([0.3, *(1.4 * b for b in biases)])),
    )
    marks: list[Mark] = [
        Yardstick(axis="x", at=0, text="No bias"),
        Yardstick(axis="y", at=1000 * params.alpha, text=_promised(params)),
    ]
    for row, bias in zip(drawn, biases, strict=True):
        in_use, breaches = row is rows[0], 1000 * row["exceedance"]
        colour: Colour = "navy" if in_use else "grey"
        name = f"{_title(row)}{' (in use)' * in_use}"
        marks += [
            Points(x=[bias], y=[breaches], name=name, colour=colour, size=11 if in_use else 8, keys=(name,)),
            Label(x=bias, y=breaches, text=name, colour="navy" if in_use else "ink"),
        ]
    passes = [_title(row) for row in rows if {f"promise_{row['method']}", f"bias_{row['method']}"} <= greens]
    who = wording.listing(passes) if len(passes) == 1 else wording.count(len(passes), "method", words=True)
    title = (
        f"{wording.sentence_case(who)} {'passes' if len(passes) == 1 else 'pass'} on both the promise and the average"
    )
    missing = [_title(row) for row in rows if row not in drawn]
    base = "standard deviation" if params.reference.signed else "average"
    return Chart(
        id="bias",
        title=title if passes else "No method here passes on both the promise and the average",
        subtitle=f"Breaches against bias, with {words.world(params)}",
        summary="Each point is a method. A perfect one would sit where the lines cross: higher breaks the promise, "
        "and further right overstates the average loss."
        + (
            f" Left out, since the average is undefined or far off the scale: {wording.listing(missing)}."
            * bool(missing)
        ),
        table="results",
        finding=f"bias_{params.methods[0]}",
        panels=(
            Panel(
                x=Axis(
                    title=f"Error in the average loss, as a share of the {base}", format="percent", low=low, high=high
                ),
                y=_breach_axis(params, rows).model_copy(update={"title": "Breaches in 1,000 years"}),
                marks=tuple(marks),
            ),
        ),
    )


def _curves(params: ExceedanceParams, row: Row, curves: pl.DataFrame) -> Chart:
    levels = curves["level"].to_numpy()
    names = ("true_percentile", "percentile_p05", "percentile_p50", "percentile_p95")
    truth, p05, median, p95 = (curves[name].to_numpy() for name in names)
    promised = int(np.searchsorted(levels, round(params.confidence, 10)))
    _, high = loss_limits(params, row["true_percentile"], row["percentile_p05"], row["percentile_p95"])
    low, high = round_limits(min(params.reference.origin, truth[0], p05[0]), high)

    def panel(start: float, extra: list[Mark], x_title: str, y_title: str) -> Panel:
        part = levels >= start
        # The band runs across, between two curves; it is drawn upright, through the corners of both.
        corners = np.unique([p05[part], p95[part]])
        lowest, highest = np.interp(corners, p95[part], levels[part]), np.interp(corners, p05[part], levels[part])
        return Panel(
            x=Axis(title=x_title, low=low, high=high),
            y=Axis(title=y_title, format="percent", low=start, high=1),
            marks=(
                Band(x=corners, low=lowest, high=highest, name="Nine fits in ten"),
                Line(x=median[part], y=levels[part], name="Typical fit"),
                Line(x=truth[part], y=levels[part], name="Truth", colour="orange", dashed=True),
                *extra,
            ),
            legend=start == 0,
        )

    level = Yardstick(axis="y", at=params.confidence, text=f"Promise: {wording.percent(params.confidence, 9)}")
    least, most = (params.money(row[name]) for name in ("percentile_p05", "percentile_p95"))
    return Chart(
        id="curves",
        title=f"The fitted {words.promise(params)} loss ranges from {least} to {most}; "
        f"the truth is {params.money(truth[promised])}",
        subtitle=f"{_title(row)} fits to {words.world(params)}",
        summary="The chance that a year's loss stays below each amount, truly and as fitted. The band holds nine fits "
        "in ten: it shows luck with the data, not doubt about the world. The lower panel enlarges the worst quarter.",
        table="curves",
        finding=f"promise_{row['method']}",
        panels=(panel(0, [], "", "Percentile"), panel(ENLARGED_FROM, [level], params.money_axis("Loss"), "Enlarged")),
    )


def _promise_curve(params: ExceedanceParams, table: pl.DataFrame) -> Chart:
    curves = {name: _of(table, name) for name in params.methods}
    in_use = curves[params.methods[0]]
    promised = in_use["promised_return_period"]
    least, most = float(promised[0]), float(promised[-1])
    low, high = 10.0 ** math.floor(math.log10(least)), 10.0 ** math.ceil(math.log10(most))
    marks: list[Mark] = [Line(x=[low, high], y=[low, high], name="Promise kept", colour="ink", dashed=True)]
    # The method in use is drawn last, on top. Beyond four series, colours could not be told apart.
    for place, (name, curve) in reversed(list(enumerate(curves.items()))):
        colour = SERIES[place] if place < len(SERIES) else "grey"
        title = f"{METHODS[name].title}{' (in use)' * (place == 0)}"
        marks.append(Line(x=promised, y=curve["delivered_return_period"], name=title, colour=colour))
        if (end := curve["delivered_return_period"][-1]) is not None and end <= 10 * high:
            marks.append(Label(x=most, y=end, text=title, colour=colour))
    marks.append(Label(x=math.sqrt(low * high), y=1.3 * math.sqrt(low * high), text="Promise kept", side="left"))
    return Chart(
        id="promise_curve",
        title=f"Asked for {wording.one_in(1 / most)}, our method delivers {words.odds(params, in_use['exceedance'][-1])}",
        subtitle=f"Promised against delivered, with {words.world(params)}",
        summary="Each line is a method, asked for ever rarer losses. On the dashed line it delivers what it promises; "
        "below it, the estimate is beaten more often than promised.",
        table="promise_curve",
        finding=f"promise_{params.methods[0]}",
        panels=(
            Panel(
                x=Axis(title="Promised", format="one_in", log=True, low=low, high=high),
                y=Axis(title="Delivered", format="one_in", log=True, low=1, high=10 * high),
                marks=tuple(marks),
            ),
        ),
    )
