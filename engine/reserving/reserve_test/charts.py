"""The reserving test's charts."""

from collections.abc import Callable, Sequence

from engine import wording
from engine.axes import round_up
from engine.charts import SERIES, Axis, Band, Bars, Chart, Label, Line, Mark, Panel, Yardstick
from engine.findings import Finding
from engine.reserving.catalogue import IN_A_SENTENCE, TITLES
from engine.reserving.reserve_test.findings import passed, pooled, range_fault
from engine.reserving.reserve_test.params import ReserveTestParams
from engine.reserving.reserve_test.rules import BIAS
from engine.reserving.reserve_test.tables import LEVELS
from engine.reserving.reserve_test.words import setting, world_of
from engine.study import Row, Tables


def describe(params: ReserveTestParams, tables: Tables, findings: Sequence[Finding]) -> list[Chart]:
    rows = [row for row in pooled(tables) if row["squares"]]
    ranged, where = [row for row in rows if row["ranged"]], setting(tables)
    where += " (* could not fit some cases)" * any(row["failed"] for row in rows)
    linked = {finding.chart: finding for finding in findings}
    by_id = {finding.id: finding for finding in findings}
    charts = []
    if measured := [row for row in rows if row["mean_outcome"]]:
        charts.append(_bias(params, measured, where, by_id[f"bias_{measured[0]['method']}"]))
    if ranged:
        first = ranged[0]["method"]
        charts.append(_exceedance(params, ranged, where, by_id[f"tail_{first}"]))
        # On real squares a few large insurers make the bias, so the p-p plot speaks for the test.
        place = 0 if world_of(tables)["source"] == "real" else len(charts)
        charts.insert(place, _pp(tables, ranged, where, by_id[f"calibration_{first}"]))
    if rows:
        charts.append(_error(params, rows, where))
    return [
        chart.model_copy(update={"finding": linked[chart.id].id}) if chart.id in linked else chart for chart in charts
    ]


def _subject(row: Row) -> str:
    return wording.sentence_case(IN_A_SENTENCE[row["method"]])


def _name(params: ReserveTestParams, row: Row) -> str:
    return TITLES[row["method"]] + "*" * bool(row["failed"]) + " (in use)" * bool(row["method"] == params.methods[0])


def _bars(
    params: ReserveTestParams,
    rows: list[Row],
    lengths: list[float],
    text: Callable[[float], str],
    across: Axis,
    *yardsticks: Yardstick,
) -> tuple[Panel]:
    """A bar for each method, with the one in use standing out."""
    marks: list[Mark] = [
        Bars(
            at=[at],
            length=[length],
            colour="navy" if row["method"] == params.methods[0] else "pale",
            horizontal=True,
            texts=(text(length),),
        )
        for at, (row, length) in enumerate(zip(rows, lengths, strict=True))
    ]
    names = tuple(_name(params, row) for row in rows)
    return (Panel(x=across, y=Axis(categories=names), marks=(*yardsticks, *marks)),)


def _signed(share: float) -> str:
    return "+" * (round(share, 3) > 0) + wording.percent(round(share, 3))


def _bias(params: ReserveTestParams, rows: list[Row], where: str, finding: Finding) -> Chart:
    shares, mark = [row["bias"] / abs(row["mean_outcome"]) for row in rows], BIAS.under(params)["amber"]
    reach = max(0.4, round_up(1.35 * max(map(abs, shares)) + 0.01))
    size = f"{wording.percent(abs(shares[0]))} too {'high' if shares[0] > 0 else 'low'}"
    across = Axis(title="Reserve too low (−) or too high (+)", format="percent", low=-reach, high=reach)
    zone = Yardstick(axis="x", at=-mark, to=mark, text=f"Within {wording.percent(mark)}", colour="grey")
    verdict = {"green": "right on average", "info": f"{size}, which may be chance"}
    return Chart(
        id="bias",
        title=f"{_subject(rows[0])} is {verdict.get(finding.status, f'{size} on average')}",
        subtitle=f"Average estimate against average outcome, {where}",
        summary=f"A bar outside the shaded zone marks a method that is out on average. {finding.headline}",
        table="summary",
        panels=_bars(params, rows, shares, _signed, across, zone),
    )


def _exceedance(params: ReserveTestParams, rows: list[Row], where: str, finding: Finding) -> Chart:
    rates = [row["observed"] for row in rows]
    across = Axis(title="Share of cases", format="percent", low=0, high=round_up(max(0.02, 1.2 * max(rates))))
    intended = Yardstick(axis="x", at=1 - LEVELS[-1], text="Intended: 0.5%")
    return Chart(
        id="exceedance",
        title=f"The '1 in 200' level was passed in {passed(rows[0])}",
        subtitle=f"Outcomes above each method's 1-in-200 level for the whole run-off, {where}",
        summary=f"A bar well past the line marks a level that is set too low. {finding.headline}",
        table="exceedance",
        panels=_bars(params, rows, rates, wording.percent, across, intended),
    )


def _pp(tables: Tables, rows: list[Row], where: str, finding: Finding) -> Chart:
    gap = min(rows[0]["ks_critical"], 1.0)
    corners = sorted({0.0, gap, 1 - gap, 1.0})
    marks: list[Mark] = [
        Band(x=corners, low=[max(x - gap, 0) for x in corners], high=[min(x + gap, 1) for x in corners], colour="grey"),
        Line(x=[0, 1], y=[0, 1], colour="ink", dashed=True),
    ]
    # The lines run together, so they are named in the corner that they leave empty.
    runs_low = rows[0]["high"] < 0.3
    for place, (row, colour) in enumerate(zip(rows, SERIES, strict=False)):
        points = tables["pp"].filter(method=row["method"])
        name = f"{TITLES[row['method']]}{'*' * bool(row['failed'])}: gap {wording.percent(row['ks'], 3)}"
        marks.append(Line(x=points["expected"], y=points["observed"], name=name, colour=colour))
        x, y = (0.01, 0.94 - 0.09 * place) if runs_low else (0.99, 0.33 - 0.09 * place)
        marks.append(Label(x=x, y=y, text=name, colour=colour, side="right" if runs_low else "left"))
    across = Axis(title="Where it should fall in the range", format="percent", low=0, high=1)
    up = Axis(title="Where it fell", format="percent", low=0, high=1)
    return Chart(
        id="pp",
        title=f"The ranges from {IN_A_SENTENCE[rows[0]['method']]} {range_fault(rows[0], finding.status)[0]}",
        subtitle=f"Each outcome's percentile, in order, {where}",
        summary="A sound method stays within the shaded band 19 times in 20. Below it reserves were too high, and "
        f"above it too low. {finding.headline}",
        table="pp",
        panels=(Panel(x=across, y=up, marks=tuple(marks)),),
    )


def _error(params: ReserveTestParams, rows: list[Row], where: str) -> Chart:
    misses = [row["rmsep"] for row in rows]
    best = rows[misses.index(min(misses))]
    title = f"{_subject(best)} comes closest"
    # Methods that failed on some squares were not scored on the same ones, so they cannot be ranked.
    if len(rows) == 1 or any(row["failed"] for row in rows):
        title = f"{_subject(rows[0])} typically misses by {params.money(misses[0])}"
    elif max(misses) <= 1.05 * min(misses):
        title = "The methods miss by much the same amount"
    span = dict.fromkeys(params.money(end(misses)) for end in (min, max))
    across = Axis(title="Typical miss", low=0, high=round_up(1.2 * max(misses) or 1))
    return Chart(
        id="error",
        title=title,
        subtitle=f"Root mean square error of the reserve, {where}",
        summary=f"Shorter is better. The {'miss is' if len(span) == 1 else 'misses run from'} {' to '.join(span)}.",
        table="summary",
        panels=(params.money_axes(_bars(params, rows, misses, params.money, across)[0], "x"),),
    )
