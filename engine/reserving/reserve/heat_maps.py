"""Pictures in the shape of the triangle."""

import math
from collections.abc import Callable
from typing import Any

import polars as pl

from engine import wording
from engine.charts import Axis, Chart, Heatmap, Panel
from engine.findings import Finding
from engine.reserving.reserve.facts import Facts, Row

# More columns or rows than these leave no room for figures in the cells.
WRITTEN_LAGS, WRITTEN_ORIGINS = 12, 20
# In standard deviations. Colours stop short of full strength, so that the figures stay legible.
REACH = 4.0
UNITS = ("", ", in thousands", ", in millions", ", in billions")


def _has_room(facts: Facts) -> bool:
    return facts.lags <= WRITTEN_LAGS and len(facts.origins) <= WRITTEN_ORIGINS


def _panel(
    facts: Facts,
    cells: pl.DataFrame,
    colour: str,
    reach: float,
    text: Callable[[Row], str],
    *,
    centre: float = 0.0,
    key: Callable[[Row], Any] | None = None,
    sign: Callable[[Row], str] | None = None,
    steps: bool = False,
) -> tuple[Panel]:
    """`cells` has a row for each origin and development. `sign` stands in for `text` where there is no room.

    With `steps` the columns lie between the lags.
    """
    lags = range(1, facts.lags + (not steps))
    found = {(row["origin"], row["development"]): row for row in cells.iter_rows(named=True)}

    def grid(read: Callable[[Row], Any], absent: Any) -> tuple[tuple[Any, ...], ...]:
        return tuple(
            tuple(read(found[origin, lag]) if (origin, lag) in found else absent for lag in lags)
            for origin in facts.origins
        )

    heat = Heatmap(
        cells=grid(lambda row: row[colour], None),
        low=centre - reach,
        high=centre + reach,
        texts=grid(text, "") if _has_room(facts) else grid(sign, "") if sign else (),
        keys=grid(key, None) if key else (),
    )
    title = f"From development {facts.grain}" if steps else f"Development {facts.grain}"
    x = Axis(title=title, categories=tuple(map(str, lags)))
    return (Panel(x=x, y=Axis(categories=tuple(facts.origins)), marks=(heat,)),)


def _signed(value: float | None) -> str:
    return "" if value is None else f"{value:z.1f}".replace("-", "−")


def residuals(facts: Facts, finding: Finding) -> Chart:
    titles = {"green": f"No calendar {facts.grain} stands out", "info": "There is too little to test the diagonals"}
    cells = facts.tables["residuals"]
    return Chart(
        id="residuals",
        title=titles.get(finding.status, f"Whole calendar {facts.grain}s depart from the pattern"),
        subtitle="Actual less fitted, in standard deviations: plum is more than expected, teal less",
        summary=f"Each rising diagonal is one calendar {facts.grain}. If every origin develops alike, the colours are "
        f"scattered. {finding.headline}",
        table="residuals",
        finding=finding.id,
        panels=_panel(facts, cells, "residual", _reach(cells["residual"]), lambda row: _signed(row["residual"])),
    )


def _reach(deviations: pl.Series) -> float:
    return max([REACH, *(1.5 * deviations.drop_nulls().abs().top_k(1))])


def link_ratios(facts: Facts, finding: Finding) -> Chart:
    cells = facts.tables["link_ratios"].with_columns(
        # A cell with no colour could not be clicked.
        shade=pl.when("used").then("deviation").fill_null(0.0),
        has_peers=pl.len().over("development") > 1,
    )

    def text(row: Row) -> str:
        ratio = row["ratio"]
        figure = "–" if ratio is None else f"{ratio:.2f}" if abs(ratio) < 10 else wording.figure(ratio, 2)
        return figure if row["used"] else f"({figure})"

    def sign(row: Row) -> str:
        return "" if row["used"] else "×"

    def key(row: Row) -> Row | None:
        return {"origin": row["origin"], "development": row["development"]} if row["has_peers"] else None

    titles = {"green": "Recent origins develop much as older ones did", "info": "How each origin grew at each step"}
    left_out = cells.filter(~pl.col("used")).height
    return Chart(
        id="link_ratios",
        title=titles.get(finding.status, "Recent origins develop at a different pace from older ones"),
        subtitle="Link ratios: plum is above the column's factor, teal below"
        + f"; {left_out:,} left out, {'in brackets' if _has_room(facts) else 'crossed'}" * bool(left_out),
        summary=f"Each cell is an origin's growth from one lag to the next. {finding.headline}",
        table="link_ratios",
        finding=finding.id,
        toggles="exclude",
        panels=_panel(facts, cells, "shade", _reach(cells["shade"]), text, key=key, sign=sign, steps=True),
    )


def triangle(facts: Facts) -> Chart:
    cells = facts.tables["triangle"]
    largest = cells["cumulative"].drop_nulls().abs().top_k(1)[0] or 1.0
    thousands = min(max(math.floor(math.log10(largest / 10) / 3), 0), len(UNITS) - 1)

    def text(row: Row) -> str:
        if row["cumulative"] is None:
            return "?"
        shown = row["cumulative"] / 1000**thousands
        return f"{shown:z.{0 if largest >= 100 * 1000**thousands else 1}f}".replace("-", "−")

    currency, scale = facts.params.currency, facts.params.scale
    if currency and scale:
        unit = f", in units of {wording.money(scale * 1000**thousands, currency)}"
    else:
        unit = UNITS[thousands]
    return Chart(
        id="triangle",
        title=f"The triangle as read holds {facts.params.rounded(sum(facts.tables['origins']['latest']))} to date",
        subtitle=f"Cumulative {facts.amounts}{unit * _has_room(facts)}",
        summary=f"Origins run down and lags across; darker is more, and a blank past cell is unknown. "
        f"{facts.reading['readings']}",
        table="triangle",
        finding="data",
        panels=_panel(facts, cells, "cumulative", 2.5 * largest, text),
    )


def neural_ratio(facts: Facts) -> Chart | None:
    if "neural_ratio" not in facts.tables:
        return None
    cells = facts.tables["neural_ratio"].drop_nulls("ratio")
    reserves = facts.tables["neural_reserves"]["reserve"].sort()
    low, high = facts.params.rounded(reserves[0]), facts.params.rounded(reserves[-1])
    reach = max([0.1, *(1.5 * (cells["ratio"] - 1).abs().top_k(1))])
    return Chart(
        id="neural_ratio",
        title=f"The {wording.spelt(len(reserves))} neural networks put the reserve between {low} and {high}",
        subtitle="Their fit over the chain ladder's, before any tail: plum is more, teal less",
        summary="Colour shows where the networks depart from the chain ladder, in the past and in the forecast. A "
        "close fit to the past does not make the forecast right.",
        table="neural_ratio",
        panels=_panel(facts, cells, "ratio", reach, lambda row: f"{row['ratio']:.2f}", centre=1.0),
    )
