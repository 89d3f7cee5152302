"""Charts that need no history: the two copulas, and the correlation matrix."""

import polars as pl

from engine import wording
from engine.capital.dependence.evidence import Evidence, points
from engine.capital.factors import in_words
from engine.charts import Axis, Chart, Colour, Heatmap, Label, Line, Mark, Panel, Points, Yardstick
from engine.findings import Finding

MOST_MOVES = 8
# More factors than this leave no room for figures in the cells, for names along the foot, or for names down the side.
MOST_WITH_FIGURES, MOST_WITH_NAMES, MOST_WITH_ROW_NAMES = 8, 16, 32


def _rarity_axis(levels: pl.Series) -> Axis:
    rarest = 1 / (1 - levels[-1])
    ticks = tuple(1.0 * tick for tick in (2, 5, 10, 20, 50, 100, 200) if tick <= 1.01 * rarest) if rarest < 500 else ()
    return Axis(title="How rare an event for each risk (1 in N)", log=True, low=1.9, high=1.1 * rarest, ticks=ticks)


def _curve(levels: pl.Series, values: pl.Series, name: str, colour: Colour) -> Mark:
    """A line, or points where there are too few levels to make one."""
    mark = Line if len(levels) > 1 else Points
    return mark(x=1 / (1 - levels), y=values, name=name, colour=colour)


def joint_exceedance(run: Evidence, finding: Finding) -> Chart:
    curve, t = run.tables["tail_curve"].filter(tail="upper"), run.row("model", copula="t")
    last, rho = curve.row(-1, named=True), run.row("model", copula="gaussian")["rho"]
    rarest, name = 1 / (1 - last["level"]), f"t, {wording.figure(t['df'], 2)} df"
    return Chart(
        id="joint_exceedance",
        title=f"A t copula makes joint {run.rarest} events {run.likelier}",
        subtitle="Chance that the second risk is as bad as the first, at a correlation of "
        + wording.listing(dict.fromkeys([points(rho), points(t["rho"])])),
        summary=f"The copulas nearly agree about ordinary events, and part as events get rarer. {finding.headline}",
        table="joint_exceedance",
        finding=finding.id,
        panels=(
            Panel(
                x=_rarity_axis(curve["level"]),
                y=Axis(format="percent", low=0, high=1),
                marks=(
                    _curve(curve["level"], curve["gaussian"], "Gaussian", "navy"),
                    _curve(curve["level"], curve["t"], name, "teal"),
                    Label(x=rarest, y=last["t"], text=name, colour="teal"),
                    Label(x=rarest, y=last["gaussian"], text="Gaussian", colour="navy"),
                ),
            ),
        ),
    )


def matching_rho(run: Evidence) -> Chart:
    joint, rho = run.tables["joint_exceedance"], run.row("model")["rho"]
    rarest, needed = wording.one_in(1 - joint["level"][-1]), points(joint["matching_rho"][-1])
    return Chart(
        id="matching_rho",
        title=f"To match the t copula at {rarest}, a Gaussian needs {needed}",
        subtitle="The Gaussian correlation that gives the same chance of both risks being this bad",
        summary=f"No one correlation matches at every level: it takes {needed} at {rarest}, against {points(rho)}.",
        table="joint_exceedance",
        finding="joint_exceedance",
        panels=(
            Panel(
                x=_rarity_axis(joint["level"]),
                y=Axis(format="percent", low=-1 if rho < 0 else 0, high=1),
                marks=(
                    Yardstick(axis="y", at=rho, text=f"Assumed: {points(rho)}"),
                    _curve(joint["level"], joint["matching_rho"], "Correlation needed", "teal"),
                ),
            ),
        ),
    )


def matrix(run: Evidence, finding: Finding) -> Chart:
    entries, valid = run.tables["correlation_matrix"], finding.status == "green"
    as_given = run.params.matrix or "capital_model" in run.tables
    source = "Correlations as given" if as_given else "Correlations implied by history, with higher as worse"
    if valid:
        cells = entries.select("factor_1", "factor_2", "raw", text=pl.Series(map(points, entries["raw"])))
        title, subtitle, panel = "These correlations can all be true at once", source, triangle(cells, 1)
    else:
        most = entries.sort((pl.col("repaired") - pl.col("raw")).abs(), descending=True, maintain_order=True)
        title = "These correlations cannot all be true at once"
        panel = moves(most.head(MOST_MOVES), Axis(title="Correlation", format="percent"), "As it stands", "Repaired")
        subtitle = "The correlations that move most in the nearest valid matrix"
    return Chart(
        id="matrix",
        title=title,
        subtitle=subtitle,
        summary=finding.headline,
        table="correlation_matrix",
        finding=finding.id,
        panels=(panel,),
    )


def triangle(entries: pl.DataFrame, reach: float) -> Panel:
    """A heat map of pairs, from rows of two factors, a value and its text."""
    values = {(first, second): value for first, second, value, _ in entries.rows()}
    words = {(first, second): text for first, second, _, text in entries.rows()}
    across, down = (entries[name].unique(maintain_order=True).to_list() for name in ("factor_1", "factor_2"))
    cells = tuple(tuple(values.get((first, second)) for first in across) for second in down)
    texts = tuple(tuple(words.get((first, second), "") for first in across) for second in down)
    return Panel(
        x=Axis(categories=tuple(map(in_words, across)), hidden=len(down) >= MOST_WITH_NAMES),
        y=Axis(categories=tuple(map(in_words, down)), hidden=len(down) >= MOST_WITH_ROW_NAMES),
        marks=(Heatmap(cells=cells, low=-reach, high=reach, texts=texts if len(down) < MOST_WITH_FIGURES else ()),),
    )


def moves(most: pl.DataFrame, across: Axis, before: str, after: str) -> Panel:
    """From rows of two factors and two values, a line between the values."""
    rows = list(range(most.height))
    return Panel(
        x=across,
        y=Axis(categories=tuple(f"{in_words(first)}, {in_words(second)}" for first, second, *_ in most.rows())),
        marks=(
            *(Line(x=ends, y=[at, at], colour="grey") for at, (_, _, *ends) in enumerate(most.rows())),
            Points(x=most[:, 2], y=rows, name=before, size=9),
            Points(x=most[:, 3], y=rows, name=after, colour="orange", shape="diamond", size=9),
        ),
        legend=True,
    )
