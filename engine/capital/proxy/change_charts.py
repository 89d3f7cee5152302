"""Errors before and after: from calibration to test, from the earlier date to today, and with the refinement."""

from dataclasses import dataclass

import polars as pl

from engine.capital.proxy.evidence import Evidence
from engine.charts import Axis, Band, Chart, Label, Line, Mark, Panel, Points
from engine.findings import Finding, lead

ROWS = {
    ("capital", "scr_error"): "In the SCR",
    ("capital", "mean_error"): "Average near the SCR",
    ("capital", "rmse_net"): "Typical near the SCR",
    ("origin", "mean_error"): "Average, everyday",
    ("origin", "rmse_net"): "Typical, everyday",
    ("all", "mean_error"): "Average, overall",
    ("all", "rmse_net"): "Typical, overall",
}


@dataclass(frozen=True)
class Words:
    id: str
    table: str
    before: str
    after: str
    # For green, amber and red.
    titles: tuple[str, str, str]
    subtitle: str


GROWTH = "Size of error as a share of the SCR; the line is the 95% range of the change, the shading its limit"
CHARTS = (
    Words(
        "roll_forward",
        "roll_forward",
        "At calibration",
        "Rolled forward",
        (
            "Rolling forward added no material error",
            "Rolling forward may have added a material error",
            "Rolling forward added a material error",
        ),
        GROWTH,
    ),
    Words(
        "overfit",
        "overfit",
        "Calibration",
        "Fresh scenarios",
        (
            "The fit holds up on fresh scenarios",
            "The fit may be materially worse on fresh scenarios",
            "The fit is materially worse on fresh scenarios",
        ),
        GROWTH,
    ),
    Words(
        "refinement",
        "refined_errors",
        "Unrefined",
        "Refined",
        (
            "The refined proxy passes on the scenarios kept back",
            "The refined proxy is unproven on the scenarios kept back",
            "The refined proxy fails on the scenarios kept back",
        ),
        "Error as a share of the SCR, with its 95% range once refined; the shading is the limit",
    ),
)


def describe(run: Evidence, findings: list[Finding]) -> list[Chart]:
    return [
        _chart(run, words, [finding for finding in findings if finding.chart == words.id])
        for words in CHARTS
        if words.table in run.tables
    ]


def _chart(run: Evidence, words: Words, findings: list[Finding]) -> Chart:
    speaker, table = lead(findings), run.tables[words.table]
    title = words.titles[("green", "amber", "red").index(speaker.status)]
    return Chart(
        id=words.id,
        title=title if speaker.tested else "Too few scenarios to test every use",
        subtitle=words.subtitle,
        summary=f"Grey diamonds: {words.before.lower()}. Dots: {words.after.lower()}, with a line that must stay "
        "inside the shading. " + " ".join(finding.headline for finding in findings),
        table=words.table,
        finding=speaker.id,
        panels=(_panel(run, words, table), *([_misses(run)] if words.id == "refinement" else [])),
    )


def _panel(run: Evidence, words: Words, table: pl.DataFrame) -> Panel:
    scr, sizes = run.params.of_scr(1), "added" in table.columns
    marks, reach = list[Mark](), 0.03
    places, befores, afters = list[int](), list[float](), list[float]()
    for at, row in enumerate(table.to_dicts()):
        if row["high"] is None:
            marks.append(Label(x=0, y=at, text="Not tested", colour="grey"))
            continue
        limit = run.params.limit(row["region"]) / scr
        before, after, low, high = (row[name] / scr for name in ("before", "after", "low", "high"))
        allowed = [-limit, limit]
        if sizes:
            before, after = abs(before), abs(after)
            allowed, low, high = [0, before + limit], max(before + low, 0), before + high
        marks += [
            Band(x=allowed, low=[at - 0.3] * 2, high=[at + 0.3] * 2, colour="teal"),
            Line(x=[low, high], y=[at + 0.1] * 2),
        ]
        places.append(at)
        befores.append(before)
        afters.append(after)
        reach = max(reach, allowed[1], abs(before), -low, high)
    marks += [
        Points(x=befores, y=[at - 0.1 for at in places], name=words.before, colour="grey", shape="diamond", size=8),
        Points(x=afters, y=[at + 0.1 for at in places], name=words.after, size=8),
    ]
    return Panel(
        x=Axis(
            title="Size of error" if sizes else "← Understates   ·   Overstates →",
            format="percent",
            low=-reach / 40 if sizes else -1.15 * reach,
            high=1.15 * reach,
        ),
        y=Axis(categories=tuple(ROWS[key] for key in table.select("region", "measure").rows())),
        marks=tuple(marks),
        legend=True,
    )


def _misses(run: Evidence) -> Panel:
    """An average can be cured while the single scenarios stay as wrong as they were."""
    fits = run.tables["refined_fit"].filter(pl.col("n") > 0)
    names = {"all": "Overall", "origin": "Everyday", "capital": "Near the SCR"}
    shares = fits.select("proxy", "region", share=pl.col("breaches") / pl.col("n")).reverse()
    before, after = (shares.filter(proxy=name) for name in ("unrefined", "refined"))
    allowed, places = 1 - run.params.coverage, range(before.height)
    marks = (
        Band(x=[0, allowed], low=[-0.4] * 2, high=[before.height - 0.6] * 2, colour="teal"),
        Points(x=before["share"], y=[at - 0.1 for at in places], colour="grey", shape="diamond", size=8),
        Points(x=after["share"], y=[at + 0.1 for at in places], size=8),
    )
    reach = 1.1 * max(2 * allowed, *shares["share"])
    return Panel(
        x=Axis(title="Scenarios outside tolerance", format="percent", low=-reach / 40, high=reach),
        y=Axis(categories=tuple(names[region] for region in before["region"])),
        marks=marks,
        height=0.6,
    )
