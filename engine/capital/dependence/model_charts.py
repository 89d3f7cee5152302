"""Charts of the two copulas, which need no history."""

import polars as pl

from engine import wording
from engine.capital import words
from engine.capital.dependence.evidence import Evidence
from engine.charts import Axis, Chart, Colour, Line, Mark, Panel, Points, Yardstick
from engine.findings import Finding


def _rarity_axis(levels: pl.Series) -> Axis:
    rarest = 1 / (1 - levels[-1])
    ticks = tuple(1.0 * tick for tick in (2, 5, 20, 50, 200) if tick <= 1.01 * rarest) if rarest < 500 else ()
    return Axis(
        title="How rare an event for each risk", format="one_in", log=True, low=1.9, high=1.1 * rarest, ticks=ticks
    )


def _curve(levels: pl.Series, values: pl.Series, name: str, colour: Colour) -> Mark:
    """A line, or points where there are too few levels to make one."""
    mark = Line if len(levels) > 1 else Points
    return mark(x=1 / (1 - levels), y=values, name=name, colour=colour)


def joint_exceedance(run: Evidence, finding: Finding) -> Chart:
    curve, t = run.tables["tail_curve"].filter(tail="upper"), run.row("model", copula="t")
    rho, name = run.row("model", copula="gaussian")["rho"], f"Extremes cluster ({words.copula_tag(t['df'])})"
    return Chart(
        id="joint_exceedance",
        title=f"Clustering makes two {run.rarest} events at once {run.likelier}",
        subtitle="Chance that the second risk is as bad as the first, at a correlation of "
        + wording.listing(dict.fromkeys([words.correlation(rho), words.correlation(t["rho"])])),
        summary=f"The copulas nearly agree about ordinary events, and part as events get rarer. {finding.headline}",
        table="joint_exceedance",
        finding=finding.id,
        panels=(
            Panel(
                x=_rarity_axis(curve["level"]),
                y=Axis(format="percent", low=0, high=1),
                marks=(
                    _curve(curve["level"], curve["gaussian"], "No clustering (Gaussian)", "navy"),
                    _curve(curve["level"], curve["t"], name, "teal"),
                ),
                legend=True,
            ),
        ),
    )


def matching_rho(run: Evidence) -> Chart:
    joint, rho = run.tables["joint_exceedance"], run.row("model")["rho"]
    assumed = words.correlation(rho)
    rarest, needed = wording.one_in(1 - joint["level"][-1]), words.correlation(joint["matching_rho"][-1])
    return Chart(
        id="matching_rho",
        title=f"Without clustering, it takes a correlation of {needed} to match at {rarest}",
        subtitle="The Gaussian correlation that gives the t copula's chance of both risks being this bad",
        summary=f"No one correlation matches at every level: it takes {needed} at {rarest}, against {assumed}.",
        table="joint_exceedance",
        finding="joint_exceedance",
        panels=(
            Panel(
                x=_rarity_axis(joint["level"]),
                y=Axis(format="percent", low=-1 if rho < 0 else 0, high=1),
                marks=(
                    Yardstick(axis="y", at=rho, text=f"Assumed: {assumed}"),
                    _curve(joint["level"], joint["matching_rho"], "Correlation needed", "teal"),
                ),
            ),
        ),
    )
