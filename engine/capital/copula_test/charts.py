"""The copula test's charts."""

from collections.abc import Callable, Sequence

import polars as pl

from engine import wording
from engine.axes import round_up
from engine.capital.copula_test.findings import event, odds, standings, tied_for_best, world
from engine.capital.copula_test.params import METHODS, CopulaTestParams
from engine.charts import SERIES, Axis, Bars, Chart, Colour, Line, Mark, Panel, Points, Yardstick
from engine.findings import Finding
from engine.study import Tables


def describe(params: CopulaTestParams, tables: Tables, findings: Sequence[Finding]) -> list[Chart]:
    rows, (in_use, best) = standings(params, tables), findings
    return [_coverage(params, rows, in_use), _ranking(params, rows, best), _by_level(params, tables, rows)]


def _name(params: CopulaTestParams, method: str) -> str:
    return METHODS[method] + " (ours)" * (params.methods is not None and method == params.methods[0])


def _bars(
    params: CopulaTestParams, rows: pl.DataFrame, column: str, text: Callable[[float], str], picked: Sequence[str]
) -> tuple[Axis, list[Mark]]:
    """A bar for each method, with those `picked` standing out."""
    marks: list[Mark] = []
    groups: dict[Colour, pl.Expr] = {"pale": ~pl.col("method").is_in(picked), "navy": pl.col("method").is_in(picked)}
    for colour, chosen in groups.items():
        if (part := rows.with_row_index().filter(chosen)).height:
            texts = tuple(map(text, part[column]))
            marks.append(Bars(at=part["index"], length=part[column], colour=colour, horizontal=True, texts=texts))
    return Axis(categories=tuple(_name(params, method) for method in rows["method"])), marks


def _coverage(params: CopulaTestParams, rows: pl.DataFrame, finding: Finding) -> Chart:
    # In the order listed, so that no bar changes place during a what-if.
    rows = rows.sort(pl.col("method").cast(pl.Enum(params.compared)))
    nominal, ours = rows["nominal_rate"][0], (params.methods or [])[:1]
    names, bars = _bars(params, rows, "multiple", lambda multiple: odds(multiple * nominal), ours or params.compared)
    commonest = rows["expected_rate"].sort()[-1]
    title = (
        f"Our {event(params)} really comes {odds(rows['expected_rate'][0], 'month')}"
        if ours
        else f"A supposed {event(params)} comes up to {odds(commonest, 'month')}"
    )
    across = Axis(title="Times as often as intended", low=0, high=max(2.5, round_up(1.3 * commonest / nominal)))
    return Chart(
        id="coverage",
        title=title,
        subtitle=f"How often each method's shock really comes, if {world(params)}",
        summary=f"A bar that passes the line marks a method that understates joint bad months. {finding.headline}",
        table="coverage",
        finding=finding.id,
        panels=(Panel(x=across, y=names, marks=(*bars, Yardstick(axis="x", at=1, text=f"Intended: {odds(nominal)}"))),),
    )


def _ranking(params: CopulaTestParams, rows: pl.DataFrame, finding: Finding) -> Chart:
    best = tied_for_best(rows)
    names, bars = _bars(params, rows, "score", "{:.2f}".format, best)
    tie = f"{wording.sentence_case(wording.spelt(len(best)))} methods tie for the closest forecast"
    across = Axis(
        title="Typical miss (0.2 is about 20%)", low=0, high=max(0.8, round_up(1.2 * rows["score"][-1] + 0.01))
    )
    return Chart(
        id="ranking",
        title=tie
        if len(best) > 1
        else f"{METHODS[best[0]]} {'comes closest' if rows.height > 1 else 'alone was tried'}",
        subtitle=f"Miss in the chance of the {event(params)}, if {world(params)}",
        summary=f"Shorter is better, and the dark bars are the best or tie with it. {finding.headline}",
        table="methods",
        finding=finding.id,
        panels=(Panel(x=across, y=names, marks=tuple(bars)),),
    )


def _by_level(params: CopulaTestParams, tables: Tables, rows: pl.DataFrame) -> Chart:
    """The method in use, with the best and the worst."""
    shown = dict.fromkeys([*(params.methods or [])[:1], rows["method"][-1], rows["method"][0]])
    curves = tables["coverage"].with_columns(
        rarity=1 / pl.col("nominal_rate"), multiple=pl.col("expected_rate") / pl.col("nominal_rate")
    )
    marks: list[Mark] = [Yardstick(axis="y", at=1, text="Intended")]
    for method, colour in zip(shown, SERIES, strict=False):
        _, x, y = curves.filter(method=method)["method", "rarity", "multiple"]
        name = _name(params, method)
        marks += [Line(x=x, y=y, name=name, colour=colour), Points(x=x, y=y, colour=colour)]
    first = curves.filter(method=next(iter(shown)))
    mild, rare = (f"{first['multiple'][at]:.2f} times at {odds(first['nominal_rate'][at])}" for at in (0, -1))
    grows = abs(first["multiple"][-1] - 1) > abs(first["multiple"][0] - 1) + 0.05
    ticks = tuple(round(rarity, 1) for rarity in first["rarity"])
    across = Axis(
        title="How rare a shock is forecast",
        format="one_in",
        log=True,
        low=0.9 * ticks[0],
        high=1.1 * ticks[-1],
        ticks=ticks,
    )
    highest = curves.filter(pl.col("method").is_in(list(shown)))["multiple"].sort()[-1]
    return Chart(
        id="by_level",
        title="The rarer the shock, the larger the miss" if grows else "The miss does not grow as shocks get rarer",
        subtitle=f"How often the shock comes against what was intended, if {world(params)}",
        summary=f"With {METHODS[first['method'][0]]} the multiple is {mild} and {rare}.",
        table="coverage",
        panels=(
            Panel(
                x=across,
                y=Axis(title="Times as often", low=0, high=max(2, round_up(highest))),
                marks=tuple(marks),
                legend=True,
            ),
        ),
    )
