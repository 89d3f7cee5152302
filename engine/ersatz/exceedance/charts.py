"""The exceedance study's charts, and the two that compare methods from the results table."""

import math
from collections.abc import Sequence

from engine import wording
from engine.charts import Axis, Bars, Chart, Colour, Label, Mark, Panel, Points, Yardstick
from engine.ersatz.exceedance import fitted_charts, words
from engine.ersatz.exceedance.axes import round_up
from engine.ersatz.exceedance.params import ExceedanceParams, PromiseParams
from engine.ersatz.exceedance.words import Row
from engine.findings import Finding
from engine.study import Tables


def describe(params: ExceedanceParams, tables: Tables, findings: Sequence[Finding]) -> list[Chart]:
    rows = tables["results"].rows(named=True)
    greens = {finding.id for finding in findings if finding.status == "green"}
    if not params.charts:
        return [_exceedance(params, rows), _bias(params, rows, greens)]
    in_use = {
        name: tables[name].filter(tables[name]["method"] == params.methods[0]) for name in ("histogram", "curves")
    }
    return [
        _exceedance(params, rows),
        fitted_charts.histogram(params, rows[0], in_use["histogram"]),
        _bias(params, rows, greens),
        fitted_charts.curves(params, rows[0], in_use["curves"]),
        fitted_charts.promise_curve(params, tables["promise_curve"]),
    ]


def breach_axis(params: PromiseParams, rows: list[Row], alpha: float) -> Axis:
    """It reaches four times the promise, and grows only by doubling. There is room for the words beside a bar."""
    least = round_up(4000 * alpha)
    needed = 1250 * max(row["exceedance"] for row in rows)
    high = min(1250, least * 2 ** math.ceil(math.log2(max(needed / least, 1))))
    return Axis(title=f"{params.period.capitalize()}s in 1,000 that capital runs out", low=0, high=high)


def method_bars(
    params: PromiseParams, axis: Axis, lengths: Sequence[float | None], texts: Sequence[str], at: float, rule: str
) -> Panel:
    """The method in use leads; the others keep the order given, so that bars do not swap places in a what-if."""
    keys = tuple(map(str, params.methods))
    groups: tuple[tuple[slice, str, Colour], ...] = (
        (slice(1), "In use", "navy"),
        (slice(1, None), "For comparison", "pale"),
    )
    bars = [
        Bars(
            at=range(len(keys))[part],
            length=lengths[part],
            name=name,
            colour=colour,
            horizontal=True,
            texts=tuple(texts[part]),
            keys=keys[part],
        )
        for part, name, colour in groups
        if keys[part]
    ]
    first, *others = (params.method(key).title for key in keys)
    names = Axis(categories=(f"{first} (in use)", *others))
    return Panel(x=axis, y=names, marks=(*bars, Yardstick(axis="x", at=at, text=rule)))


def _promised(params: ExceedanceParams) -> str:
    return f"Promised: {wording.figure(1000 * params.alpha, 2)}"


def _exceedance(params: ExceedanceParams, rows: list[Row]) -> Chart:
    odds = [words.odds(params, row) for row in rows]
    axis, lengths = breach_axis(params, rows, params.alpha), [1000 * row["exceedance"] for row in rows]
    ways = "Fitted to" if len(rows) == 1 else f"{wording.spelt(len(rows)).capitalize()} ways of fitting the same"
    delivered = wording.listing(f"{text} for {words.title(params, row)}" for row, text in zip(rows, odds, strict=True))
    return Chart(
        id="exceedance",
        title=f"Our method promises {wording.one_in(params.alpha)} and delivers {odds[0]}",
        subtitle=f"{ways} {words.world(params)}",
        summary=f"How often the next loss beats each method's estimate: {delivered}. "
        "A bar that passes the line is beaten more often than promised.",
        table="results",
        finding=f"promise_{params.methods[0]}",
        panels=(method_bars(params, axis, lengths, odds, 1000 * params.alpha, _promised(params)),),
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
        Yardstick(axis="y", at=1000 * params.alpha, text=_promised(params)),
    ]
    for row, bias in zip(drawn, biases, strict=True):
        in_use, breaches = row is rows[0], 1000 * row["exceedance"]
        colour: Colour = "navy" if in_use else "grey"
        name = f"{words.title(params, row)}{' (in use)' * in_use}"
        # A label on either line would be struck through.
        on_line = abs(breaches - 1000 * params.alpha) < axis.high / 25
        crossing = on_line and abs(bias) < (high - low) / 10
        height, below = breaches - crossing * axis.high / 14, on_line and not crossing
        marks += [
            Points(x=[bias], y=[breaches], name=name, colour=colour, size=11 if in_use else 8, keys=(name,)),
            Label(x=bias, y=height, text=name, colour="navy" if in_use else "ink", side="below" if below else "right"),
        ]
    passes = [
        words.title(params, row) for row in rows if {f"promise_{row['method']}", f"bias_{row['method']}"} <= greens
    ]
    who = wording.listing(passes) if len(passes) == 1 else wording.count(len(passes), "method", words=True)
    title = (
        f"{wording.sentence_case(who)} {'passes' if len(passes) == 1 else 'pass'} on both the promise and the average"
    )
    missing = [words.title(params, row) for row in rows if row not in drawn]
    base = "standard deviation" if params.reference.signed else "average"
    return Chart(
        id="bias",
        title=title if passes else "No method here passes on both the promise and the average",
        subtitle=f"Breaches against bias, with {words.world(params)}",
        summary="Each point is a method. A perfect one would sit where the lines cross: higher breaks the promise, "
        "and further right overstates the average loss."
        + (
            f" Left out, since the average is undefined, not given or far off the scale: {wording.listing(missing)}."
            * bool(missing)
        ),
        table="results",
        finding=f"bias_{params.methods[0]}",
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
