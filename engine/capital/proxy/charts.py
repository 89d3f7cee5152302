"""The proxy study's charts."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from engine import wording
from engine.capital.proxy import change_charts
from engine.capital.proxy.evidence import Evidence, misstates
from engine.capital.proxy.params import ProxyParams
from engine.capital.proxy.sample import LEAST_IN_REGION
from engine.capital.words import in_words
from engine.charts import Axis, Band, Bars, Chart, Colour, Label, Line, Mark, Panel, Points, Yardstick
from engine.findings import Finding
from engine.reading.cells import shorten
from engine.study import Tables

REGIONS = {"capital": "Near the SCR", "origin": "Everyday", "all": "All scenarios"}
FLAGS = {
    "ok": ("Within tolerance", "navy", "circle"),
    "breach": ("Outside tolerance", "orange", "diamond"),
    "outlier": ("Far out", "plum", "cross"),
}
MOST_DRIVERS = 8
# The letters that fit in a bar's label.
LABEL = 44


def describe(params: ProxyParams, tables: Tables, findings: Sequence[Finding]) -> list[Chart]:
    run, by_id = Evidence(params, tables), {finding.id: finding for finding in findings}
    charts = [_scatter(run, by_id), _regions(run, by_id)]
    if "drivers" in tables:
        charts.append(_drivers(run, by_id["error_driver"]))
    return charts + change_charts.describe(run, list(findings))


def _scatter_title(run: Evidence, findings: dict[str, Finding]) -> tuple[str, str]:
    """The message, and the finding that it speaks for."""
    error, everyday = run.row("scr_error", "capital")["scr_error"], run.row("fit", "origin")["mean_error"]
    scr, origin = findings["scr_error"], findings["origin_fit"]
    if scr.status == "red":
        return f"Near the 1-in-200 loss, the proxy {'falls short' if error < 0 else 'overshoots'}", scr.id
    if findings["outliers"].status == "red":
        return "The proxy misses a severe loss by a wide margin", "outliers"
    if origin.status == "red":
        return f"The proxy {misstates(everyday)} everyday losses", origin.id
    if not scr.tested:
        return "Too few tests lie near the 1-in-200 loss", scr.id
    if scr.status == "amber":
        return "Near the 1-in-200 loss, the proxy may be materially out", scr.id
    return "Near the 1-in-200 loss, the proxy tracks the full model", scr.id


def _dots(scatter: pl.DataFrame) -> tuple[list[Points], list[Points]]:
    """Each scenario as the proxy against the full model, and as its error against the proxy."""
    agreement, errors, by_flag = [], [], scatter.partition_by("flag", as_dict=True)
    for flag, (name, colour, shape) in FLAGS.items():
        if (rows := by_flag.get((flag,))) is not None:
            size = 8 if flag == "outlier" and rows.height < 50 else 4 if scatter.height < 1000 else 2.5
            style = {"name": name, "colour": colour, "shape": shape, "size": size, "keys": rows["scenario"].to_list()}
            agreement.append(Points(x=rows["heavy_loss"], y=rows["proxy_loss"], **style))
            errors.append(Points(x=rows["proxy_loss"], y=rows["error"], **style))
    return agreement, errors


def _scatter(run: Evidence, findings: dict[str, Finding]) -> Chart:
    params, scatter, size = run.params, run.tables["scatter"], run.row("fit", "all")["n"]
    near, far, tolerance = (params.of_scr(share) for share in (1 - params.band, 1 + params.band, params.tolerance))
    losses = np.append(scatter["heavy_loss"].to_numpy(), scatter["proxy_loss"].to_numpy())
    low, high = min(losses.min(), 0), max(losses.max(), far)
    span = high - low
    low, high = low - span / 25, high + span / 25
    # The error axis holds still as the tolerance moves over its usual range.
    reach = 1.15 * max(run.row("fit", "all")["max_abs_error"], tolerance, params.of_scr(0.08))
    against_heavy, against_proxy = _dots(scatter)
    agreement = Panel(
        x=Axis(title="Loss in the full model", low=low, high=high),
        y=Axis(title="Proxy", low=low, high=high),
        marks=(
            Yardstick(axis="y", at=near, to=far, text="Sets capital", colour="orange"),
            Line(x=[low, high], y=[low, high], name="Agreement", colour="grey", dashed=True),
            *against_heavy,
            Label(x=low + 0.2 * span, y=low + 0.52 * span, text="Overstates loss", colour="grey", side="centre"),
            Label(x=low + 0.7 * span, y=low + 0.25 * span, text="Understates loss", colour="grey", side="centre"),
        ),
    )
    errors = Panel(
        x=Axis(title="Loss in the proxy", low=low, high=high),
        y=Axis(title="Error", low=-reach, high=reach),
        marks=(
            Yardstick(axis="x", at=near, to=far, colour="orange"),
            Yardstick(axis="y", at=tolerance, text="Tolerance", colour="grey"),
            Yardstick(axis="y", at=-tolerance, colour="grey"),
            *against_proxy,
        ),
        height=0.5,
    )
    title, finding = _scatter_title(run, findings)
    drawn = f"; {scatter.height:,} drawn, with the extremes" if scatter.height < size else ""
    return Chart(
        id="scatter",
        title=title,
        subtitle=f"{size:,} scenarios run through both models{drawn}",
        summary="Each point is a scenario; below the diagonal the proxy understates the loss. The shaded zone sets "
        "capital. The lower plot magnifies the errors: diamonds are outside tolerance and crosses far out. "
        + findings[finding].headline,
        table="scatter",
        finding=finding,
        panels=tuple(params.money_axes(panel, "x", "y") for panel in (agreement, errors)),
    )


def _regions(run: Evidence, findings: dict[str, Finding]) -> Chart:
    scr, marks, names, reach = run.params.of_scr(1), list[Mark](), [], 0.03
    verdicts = {"capital": findings["capital_fit"], "origin": findings["origin_fit"], "all": findings["bias"]}
    for at, (region, name) in enumerate(REGIONS.items()):
        row, limit = run.row("fit", region), run.params.limit(region) / scr
        names.append(f"{name} ({row['n']:,})")
        marks.append(Band(x=[-limit, limit], low=[at - 0.2] * 2, high=[at + 0.2] * 2, name="Limit", colour="teal"))
        reach = max(reach, limit)
        if row["n"] < LEAST_IN_REGION:
            marks.append(Label(x=limit, y=at, text="Not tested", colour="grey"))
            continue
        mean, low, high = (row[column] / scr for column in ("mean_error", "mean_low", "mean_high"))
        colour: Colour = "navy" if verdicts[region].status == "green" else "plum"
        marks += [
            Line(x=[low, high], y=[at, at], name="95% range", colour=colour),
            Points(x=[mean], y=[at], name="Average error", colour=colour, size=9),
            Label(x=mean, y=at - 0.36, text=wording.percent(round(mean, 3)), colour=colour, side="centre"),
        ]
        reach = max(reach, -low, high)
    words = {"green": "fit", "amber": "unproven", "red": "unfit"}
    capital, origin = (words[verdicts[region].status] for region in ("capital", "origin"))
    uses = "setting capital and for monitoring" if capital == origin else f"setting capital, {origin} for monitoring"
    speaker = max((verdicts["capital"], verdicts["origin"]), key=lambda finding: list(words).index(finding.status))
    return Chart(
        id="regions",
        title=f"On average error, the proxy is {capital} for {uses}",
        subtitle="Average error as a share of the SCR, with its 95% range; the shading is the limit",
        summary="A region passes when the whole range of its average error lies inside the shaded limit. "
        + " ".join(finding.headline for finding in verdicts.values()),
        table="fit",
        finding=speaker.id,
        panels=(
            Panel(
                x=Axis(
                    title="← Understates loss   ·   Overstates loss →",
                    format="percent",
                    low=-1.2 * reach,
                    high=1.2 * reach,
                ),
                y=Axis(categories=tuple(names)),
                marks=tuple(marks),
            ),
        ),
    )


def _drivers(run: Evidence, finding: Finding) -> Chart:
    drivers = run.tables["drivers"]
    terms = [in_words(term).split("*") for term in drivers["term"].head(MOST_DRIVERS)]
    labels = tuple(" × ".join(shorten(name, LABEL // len(term)) for name in term) for term in terms)
    shares = drivers["r2"].head(MOST_DRIVERS).fill_null(0).to_list()
    texts, found = tuple(wording.percent(round(share, 3)) for share in shares), finding.status == "amber"
    assert finding.rule is not None
    marks = (
        Bars(at=[0], length=shares[:1], colour="plum" if found else "navy", horizontal=True, texts=texts[:1]),
        Bars(at=list(range(1, len(terms))), length=shares[1:], colour="pale", horizontal=True, texts=texts[1:]),
    )
    return Chart(
        id="drivers",
        title=f"The error follows {wording.listing(terms[0])}{' together' * (len(terms[0]) > 1)}"
        if found
        else "No risk factor drives a material error",
        subtitle="Share of the error that each risk or pair explains alone"
        + f"; the top {len(terms)} of {drivers.height:,}" * (len(terms) < drivers.height),
        summary=f"Each bar is one risk factor, or two moving together. {finding.headline}",
        table="drivers",
        finding=finding.id,
        panels=(Panel(x=Axis(format="percent", low=0, high=1), y=Axis(categories=labels), marks=marks),),
    )
