"""The board's pictures of the reserve: the methods side by side, its distribution and how claims develop."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from engine import wording
from engine.axes import round_limits
from engine.charts import SERIES, Axis, Chart, Label, Line, Mark, Panel, Points, Yardstick
from engine.findings import Finding
from engine.reserving.reserve import heat_maps
from engine.reserving.reserve.facts import Facts
from engine.reserving.reserve.findings import distinct
from engine.reserving.reserve.params import ReserveParams
from engine.study import Tables

DOT_COLUMNS = 24
NAMED_ORIGINS = 3
# More lines than these run together.
MOST_ORIGINS = 20


def describe(params: ReserveParams, tables: Tables, findings: Sequence[Finding]) -> list[Chart]:
    facts, by_id = Facts(params, tables), {finding.id: finding for finding in findings}
    charts = [
        _methods(facts, by_id),
        _distribution(facts),
        _development(facts),
        heat_maps.residuals(facts, by_id["calendar_effect"]),
        heat_maps.link_ratios(facts, by_id["settlement_rate"]),
        heat_maps.triangle(facts),
        _lasso_inflation(facts),
        heat_maps.neural_ratio(facts),
    ]
    return [chart for chart in charts if chart]


def _booked_mark(params: ReserveParams) -> list[Mark]:
    if params.booked is None:
        return []
    return [Yardstick(axis="x", at=params.booked, text=f"Booked {params.money(params.booked)}", colour="orange")]


def _reserve_axis(facts: Facts, amounts: Sequence[float]) -> Axis:
    shown = [*amounts, *([] if facts.params.booked is None else [facts.params.booked])]
    margin = 0.06 * (max(shown) - min(shown)) or 0.1 * abs(shown[0]) or 1
    low, high = min(shown) - margin, max(shown) + margin
    return Axis(title=wording.sentence_case(facts.reserve), low=round_limits(low, high)[0], high=high)


def _methods(facts: Facts, findings: Mapping[str, Finding]) -> Chart | None:
    params, rows = facts.params, facts.fitted
    if not rows:
        return None
    lows = dict(facts.tables["distribution"].filter(probability=0.05).select("method", "reserve").rows())
    ranged = {at: row for at, row in enumerate(rows) if row["p995"] is not None}
    reserves, extremes = [row["reserve"] for row in rows], [row["p995"] for row in ranged.values()]
    marks = _booked_mark(params)
    for at, row in ranged.items():
        name = "9 outcomes in 10" if at == min(ranged) else ""
        marks.append(Line(x=[lows[row["method"]], row["p95"]], y=[at, at], colour="teal", name=name))
    marks.append(Points(x=reserves, y=range(len(rows)), name="Estimate", size=10))
    if ranged:
        marks.append(Points(x=extremes, y=list(ranged), name="1 in 200", colour="plum", shape="diamond", size=8))
    low, high = (params.money(distinct(facts)[end]["reserve"]) for end in (0, -1))
    title = f"The {facts.reserve} is put at " + (low if low == high else f"{low} to {high}, depending on the method")
    if params.booked is not None:
        gap = params.booked - reserves[0]
        side = f"{params.money(abs(gap))} {'above' if gap > 0 else 'below'}" if gap else "equal to"
        title = f"The booked reserve is {side} the estimate of {params.money(reserves[0])}"
    x = _reserve_axis(facts, [*reserves, *extremes, *lows.values()])
    y = Axis(categories=tuple(row["title"] + " (in use)" * (at == 0 and len(rows) > 1) for at, row in enumerate(rows)))
    return Chart(
        id="methods",
        title=title,
        subtitle=f"Undiscounted {facts.reserve} by method, origins {facts.origins[0]} to {facts.origins[-1]}",
        summary="Each dot is a method's estimate. If the method is right, 9 outcomes in 10 fall on its line and 1 in "
        f"200 beyond its diamond. {findings['method_spread'].headline}",
        table="summary",
        finding="booked_reserve" if "booked_reserve" in findings else "method_spread",
        panels=(params.money_axes(Panel(x=x, y=y, marks=tuple(marks), legend=True), "x"),),
    )


def _distribution(facts: Facts) -> Chart | None:
    params, row = facts.params, facts.ranged
    if row is None:
        return None
    # The odd percentiles are the middles of fifty equally likely slices.
    dots = facts.tables["distribution"].filter(method=row["method"])["reserve"].to_list()[1:-1:2]
    x = _reserve_axis(facts, [*dots, row["p995"], row["reserve"]])
    width = (x.high - x.low) / DOT_COLUMNS
    stacks = Counter(round((dot - row["reserve"]) / width) for dot in dots)
    places = [(row["reserve"] + column * width, level + 0.7) for column, n in stacks.items() for level in range(n)]
    tallest = max(stacks.values())
    marks = (
        Yardstick(axis="x", at=row["p995"], text="1 in 200", colour="plum"),
        *_booked_mark(params),
        Points(x=[place[0] for place in places], y=[place[1] for place in places], size=min(15, 150 / tallest)),
    )
    return Chart(
        id="distribution",
        title=f"The {facts.reserve} needed is about {params.money(row['reserve'])}, "
        f"with a 1 in 200 chance of over {params.money(row['p995'])}",
        subtitle=f"Fifty equally likely outcomes of the whole run-off ({row['title']})",
        summary=f"Each dot is a 1 in 50 chance. They run from {params.money(dots[0])} to {params.money(dots[-1])}, "
        "and assume that the method is right.",
        table="distribution",
        finding="reserve_range",
        panels=(params.money_axes(Panel(x=x, y=Axis(hidden=True, low=0, high=max(tallest + 2, 9)), marks=marks), "x"),),
    )


def _development(facts: Facts) -> Chart:
    cells = pl.concat([facts.tables["triangle"].drop("incremental"), facts.tables["projection"]])
    amounts = np.array(heat_maps.Grid(facts, cells).of(cells["cumulative"]), dtype=float)
    lags, latest_lags = np.arange(1, facts.lags + 1), facts.tables["origins"]["latest_lag"].to_list()
    older, every = len(amounts) - NAMED_ORIGINS, math.ceil(len(amounts) / MOST_ORIGINS)
    marks: list[Mark] = []
    for at in (*range(0, older, every), *range(older, len(amounts))):
        origin, seen, row = facts.origins[at], latest_lags[at], amounts[at]
        colour = SERIES[len(amounts) - 1 - at] if at >= older else "grey"
        marks.append(Line(x=lags[:seen], y=row[:seen], name=origin, colour=colour, faded=at < older))
        if at >= older:
            marks += [
                Line(x=lags[seen - 1 :], y=row[seen - 1 :], colour=colour, dashed=True),
                Points(x=[seen], y=[row[seen - 1]], colour=colour),
                Label(x=facts.lags, y=row[-1], text=origin, colour=colour),
            ]
    y = Axis(title="Cumulative amount", low=None if (amounts < 0).any() else 0)
    growth = facts.tables["factors"]["factor"][-1] - 1
    change = f"{'grow' if growth > 0 else 'fall'} by {wording.percent(abs(growth))}"
    x = Axis(title=f"Development {facts.grain}", low=1, high=facts.lags)
    return Chart(
        id="development",
        title=f"Claims {change if abs(growth) >= 5e-5 else 'do not grow'} in {facts.grain} {facts.lags}, the last seen",
        subtitle=f"Cumulative {facts.amounts} for each origin; dashed lines are the chain ladder's projection",
        summary=f"Each line is the claims of one {facts.grain}, and the latest three are named. "
        + f"Of the others, one in {wording.spelt(every)} is drawn. " * (every > 1)
        + "Lines that still rise at the right-hand edge call for a tail.",
        table="triangle",
        finding="tail_factor",
        panels=(facts.params.money_axes(Panel(x=x, y=y, marks=tuple(marks)), "y"),),
    )


def _lasso_inflation(facts: Facts) -> Chart | None:
    rates = facts.tables.get("lasso_inflation")
    if rates is None or (rates := rates.drop_nulls("rate")).is_empty():
        return None
    marks = (
        Yardstick(axis="x", at=facts.reading["periods"], text="Valuation"),
        Line(x=rates["calendar"], y=rates["rate"], step=True),
    )
    x = Axis(title=f"Calendar {facts.grain}, where 1 is {facts.origins[0]}")
    return Chart(
        id="lasso_inflation",
        title=f"The lasso's forecast has inflation of {wording.percent(round(rates['rate'][-1], 4))} a {facts.grain}",
        subtitle="The rate implied by the calendar terms that it chose",
        summary="The last trend that the lasso found runs on for ever, and can dominate its reserve. Growth from one "
        "origin to the next may hide more inflation.",
        table="lasso_inflation",
        panels=(Panel(x=x, y=Axis(title=f"Rate a {facts.grain}", format="percent"), marks=marks),),
    )
