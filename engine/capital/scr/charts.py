"""The capital study's charts."""

import math
from collections.abc import Sequence

import numpy as np

from engine import wording
from engine.axes import round_limits, round_up
from engine.capital.scr.evidence import Evidence, alternative_words, signed
from engine.capital.scr.params import CapitalParams
from engine.capital.scr.rules import COPULA_SENSITIVITY
from engine.capital.scr.source_charts import allocation, diversification, year
from engine.capital.words import period, size
from engine.charts import Axis, Bars, Chart, Colour, Label, Line, Mark, Panel, Points, Yardstick
from engine.findings import Finding
from engine.reading.cells import shorten
from engine.study import Tables

MOST_NAMED = 8


def describe(params: CapitalParams, tables: Tables, findings: Sequence[Finding]) -> list[Chart]:
    run, by_id = Evidence(params, tables), {finding.id: finding for finding in findings}
    charts = [_choices(run, by_id["copula_sensitivity"])] if run.scr > 0 else []
    charts += [year(run, by_id["representative"]), _losses(run), _odds(run, by_id.get("named_scenario"))]
    return [*charts, allocation(run), diversification(run, by_id["matrix_gap"])]


def _choices(run: Evidence, finding: Finding) -> Chart:
    rule, df = COPULA_SENSITIVITY.under(run.params), run.tables["copula"]["df"][0]
    bars: list[tuple[str, float, Colour]] = []
    for row in sorted(run.rows("sensitivity"), key=lambda row: -row["change_pct"]):
        label, share = alternative_words(row["alternative"], df)[0], row["change_pct"] / 100
        # An alternative that is the copula in use moves nothing, and says nothing.
        if share:
            graded: Colour = "navy" if rule.grade(abs(share)) == "green" else "plum"
            bars.append((label, share, "grey" if row["alternative"] == "independent" else graded))
    bars.append(("Correlation formula", run["correlation_matrix"] / run.scr - 1, "teal"))
    if run["corrected_scr"] is not None:
        bars.append(("Full-model reruns", run["corrected_scr"] / run.scr - 1, "teal"))
    texts = [signed(share) for _, share, _ in bars]
    if run.noise is not None:
        bars.append(("Simulation noise", run.noise / run.scr, "grey"))
        texts.append(f"±{wording.percent(run.noise / run.scr, 1)}")
    labels, shares, _ = zip(*bars, strict=True)
    low, high = min(*shares, -rule["amber"]), max(*shares, rule["red"], 0.01)
    room = 0.18 * (high - low)
    left, right = _outward(min(low, min(shares) - room)), _outward(high + room)
    marks: list[Mark] = [
        Yardstick(axis="x", at=-rule["amber"], to=rule["amber"], text="Small", colour="teal"),
        Yardstick(axis="x", at=rule["red"], to=right, text="Large", colour="orange"),
        *(
            Bars(at=[at], length=[share], colour=colour, horizontal=True, texts=(text,))
            for at, ((_, share, colour), text) in enumerate(zip(bars, texts, strict=True))
        ),
    ]
    if finding.tested:
        largest = max(abs(row["change_pct"]) for row in run.rows("sensitivity") if row["alternative"] != "independent")
        title = f"How the risks are joined moves the SCR by {'up to ' * (largest >= 0.1)}{size(largest / 100)}"
    else:
        title = f"The correlation formula moves the SCR by {size(run['correlation_matrix'] / run.scr - 1)}"
    return Chart(
        id="choices",
        title=title,
        subtitle=f"Change in the SCR of {run.money(run.scr)} under each alternative",
        summary=f"Each bar is one choice made differently. Changes in the zone around zero, within "
        f"{wording.percent(rule['amber'])}, are small. {finding.headline}",
        table="sensitivity" if finding.tested else "capital",
        finding=finding.id if finding.tested else None,
        panels=(
            Panel(
                x=Axis(title="Change in the SCR", format="percent", low=left, high=right),
                y=Axis(categories=labels),
                marks=tuple(marks),
                height=min(1, 0.3 + 0.2 * len(bars)),
            ),
        ),
    )


def _outward(share: float) -> float:
    """To the next twentieth, so that a small what-if leaves the axis where it was."""
    return float(np.copysign(np.ceil(abs(share) * 20) / 20, share))


def _losses(run: Evidence) -> Chart:
    bins, params = run.tables["loss_distribution"], run.params
    starts, ends, shares = (bins[column].to_numpy() for column in bins.columns)
    middles, width = (starts + ends) / 2, ends[0] - starts[0]
    beyond, top = middles > run.scr, round_up(1.1 * shares.max())
    marks = (
        Bars(at=middles[~beyond], length=shares[~beyond], name="Covered by the SCR", width=0.9 * width),
        Yardstick(axis="x", at=run.scr, to=ends[-1], colour="orange"),
        Bars(at=middles[beyond], length=shares[beyond], name="Beyond the SCR", colour="plum", width=0.9 * width),
        Yardstick(axis="x", at=run.scr, text=f"SCR {run.money(run.scr)}"),
    )
    scenarios = wording.count(int(run["scenario_count"]), "one-year scenario")
    shortfall = run["expected_shortfall"]
    worse = "" if shortfall is None else f" Those years lose {run.money(shortfall)} on average."
    return Chart(
        id="losses",
        title=f"One year in {period(1 - params.level)} loses more than {run.money(run.scr)}",
        subtitle=f"Share of {scenarios}, by loss" + "; the rarest are off the chart" * bool(shares.sum() < 1 - 1e-9),
        summary=f"Gains lie to the left of zero. The shaded zone holds the years that the SCR would not cover.{worse}",
        table="loss_distribution",
        finding="simulation_error",
        panels=(
            params.money_axes(
                Panel(
                    x=Axis(title="Loss", low=starts[0], high=ends[-1]),
                    y=Axis(title="Share of years", format="percent", low=0, high=top),
                    marks=marks,
                ),
                "x",
            ),
        ),
    )


def _odds(run: Evidence, finding: Finding | None) -> Chart:
    curve, scr_period = run.tables["loss_curve"], 1 / (1 - run.params.level)
    periods, losses = curve["return_period"].to_list(), curve["loss"].to_list()
    seen = [row for row in run.rows("named_scenarios") if row["return_period"]]
    named = sorted(seen, key=lambda row: -row["loss"])[:MOST_NAMED]
    points = [
        (scr_period, run.scr, "SCR"),
        *((row["return_period"], row["loss"], shorten(row["scenario"], 24)) for row in named),
    ]
    rarest = round_up(1.5 * max(periods[-1], *(x for x, _, _ in points)))
    # With few scenarios the curve stops short, and the SCR is its last point.
    along = sorted((dict(zip(periods, losses, strict=True)) | {round(scr_period, 6): run.scr}).items())
    marks: list[Mark] = [Line(x=[x for x, _ in along], y=[y for _, y in along], name="Loss")]
    for at, (x, y, name) in enumerate(points):
        colour: Colour = "orange" if at else "navy"
        side = "above" if not at else "right" if x < math.sqrt(rarest) * 2 else "left"
        marks += [
            Points(x=[x], y=[y], name=name, colour=colour, shape="diamond" if at else "circle", size=10),
            Label(x=x * {"right": 1.15, "left": 0.87}.get(side, 1), y=y, text=name, colour=colour, side=side),
        ]
    heights = [0, *losses, *(y for _, y, _ in points)]
    low, high = round_limits(min(heights), 1.05 * max(heights))
    return Chart(
        id="odds",
        title=f"A 1-in-{periods[-1]:,} year loses {run.money(losses[-1])}, against an SCR of {run.money(run.scr)}"
        if periods[-1] > 1.01 * scr_period
        else f"These scenarios say little of losses beyond the SCR of {run.money(run.scr)}",
        subtitle="The loss reached or passed once in so many years" + ", with the named scenarios" * bool(named),
        summary="The further to the right, the rarer the loss." + (f" {finding.headline}" if finding else ""),
        table="loss_curve",
        finding=finding.id if finding else None,
        panels=(
            run.params.money_axes(
                Panel(
                    x=Axis(title="How rare a year", format="one_in", log=True, low=1, high=rarest),
                    y=Axis(title="Loss", low=low, high=high),
                    marks=tuple(marks),
                ),
                "y",
            ),
        ),
    )
