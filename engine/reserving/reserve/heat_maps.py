"""Pictures in the shape of the triangle."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from engine import wording
from engine.charts import Axis, Chart, Heatmap, Panel
from engine.findings import Finding
from engine.reserving.reserve.facts import Facts

# More columns or rows than these leave no room for figures in the cells.
WRITTEN_LAGS, WRITTEN_ORIGINS = 12, 20
# In standard deviations.
LEAST_REACH = 2.7
# Under figures, colours stop this far short of full strength, so that the figures stay legible.
PALER = 1.5
UNITS = ("", ", in thousands", ", in millions", ", in billions")


class Grid:
    """Where a table's rows lie, by origin and development. With `steps` the columns lie between the lags."""

    def __init__(self, facts: Facts, cells: pl.DataFrame, *, steps: bool = False) -> None:
        self.has_room = facts.lags <= WRITTEN_LAGS and len(facts.origins) <= WRITTEN_ORIGINS
        row_of = {origin: row for row, origin in enumerate(facts.origins)}
        self._places = [row_of[origin] for origin in cells["origin"].to_list()], cells["development"].to_numpy() - 1
        title = f"From development {facts.grain}" if steps else f"Development {facts.grain}"
        self._x = Axis(title=title, categories=tuple(map(str, range(1, facts.lags + (not steps)))))
        self._y = Axis(categories=tuple(facts.origins))

    def of(self, values: Iterable[Any], absent: Any = None) -> Any:
        """Rows of cells, from a value for each of the table's rows."""
        grid = np.full((len(self._y.categories), len(self._x.categories)), absent, dtype=object)
        grid[self._places] = values.to_list() if isinstance(values, pl.Series) else list(values)
        return grid.tolist()

    def panels(self, shades: pl.Series, least_reach: float, centre: float = 0.0, **parts: Any) -> tuple[Panel]:
        """The colours reach to the furthest of `shades` from the centre, and at least `least_reach`."""
        reach = float(np.nanmax(np.abs(shades.to_numpy() - centre), initial=least_reach))
        reach *= PALER if self.has_room else 1
        heat = Heatmap(cells=self.of(shades), low=centre - reach, high=centre + reach, **parts)
        return (Panel(x=self._x, y=self._y, marks=(heat,)),)

    def written(self, texts: Iterable[str]) -> Any:
        return self.of(texts, "") if self.has_room else ()


def _signed(value: float | None) -> str:
    return "" if value is None else f"{value:z.1f}".replace("-", "−")


def residuals(facts: Facts, finding: Finding) -> Chart:
    titles = {
        "green": f"No calendar {facts.grain} stands out",
        "amber": f"Some calendar {facts.grain}s may depart from the pattern",
        "red": f"Whole calendar {facts.grain}s depart from the pattern",
        "info": f"There is too little to show whether any calendar {facts.grain} stands out",
    }
    cells = facts.tables["residuals"]
    grid = Grid(facts, cells)
    return Chart(
        id="residuals",
        title=titles[finding.status],
        subtitle="Actual less fitted, in standard deviations: plum is more than expected, teal less",
        summary=f"Each rising diagonal is one calendar {facts.grain}. If every origin develops alike, the colours are "
        f"scattered. {finding.headline}",
        table="residuals",
        finding=finding.id,
        panels=grid.panels(cells["residual"], LEAST_REACH, texts=grid.written(map(_signed, cells["residual"]))),
    )


def link_ratios(facts: Facts, finding: Finding) -> Chart:
    cells = facts.tables["link_ratios"]
    grid, used, lags = Grid(facts, cells, steps=True), cells["used"].to_list(), cells["development"].to_list()
    # A cell with no colour could not be clicked.
    shades = cells["deviation"].fill_null(0.0) * cells["used"]

    def text(ratio: float | None, kept: bool) -> str:
        figure = "–" if ratio is None else f"{ratio:.2f}" if abs(ratio) < 10 else wording.figure(ratio, 2)
        return figure if kept else f"({figure})"

    left_out, pairs = used.count(False), Counter(lags)
    texts = grid.written(map(text, cells["ratio"], used))
    if left_out and not texts:
        texts = grid.of(("" if kept else "×" for kept in used), "")
    links = zip(cells["origin"].to_list(), lags, strict=True)
    keys = grid.of({"origin": origin, "development": lag} if pairs[lag] > 1 else None for origin, lag in links)
    titles = {"green": "Recent origins develop much as older ones did", "info": "How each origin grew at each step"}
    return Chart(
        id="link_ratios",
        title=titles.get(finding.status, "Recent origins develop at a different pace from older ones"),
        subtitle="Link ratios: plum is above the column's factor, teal below"
        + f"; {left_out:,} left out, {'in brackets' if grid.has_room else 'crossed'}" * bool(left_out),
        summary=f"Each cell is an origin's growth from one lag to the next. {finding.headline}",
        table="link_ratios",
        finding=finding.id,
        toggles="exclude",
        panels=grid.panels(shades, LEAST_REACH, texts=texts, keys=keys),
    )


def triangle(facts: Facts) -> Chart:
    cells = facts.tables["triangle"]
    grid, amounts = Grid(facts, cells), cells["cumulative"]
    largest = float(np.nanmax(np.abs(amounts.to_numpy()))) or 1.0
    thousands = min(max(math.floor(math.log10(largest / 10) / 3), 0), len(UNITS) - 1)

    def text(amount: float | None) -> str:
        if amount is None:
            return "?"
        shown = amount / 1000**thousands
        return f"{shown:z.{0 if largest >= 100 * 1000**thousands else 1}f}".replace("-", "−")

    currency, scale = facts.params.currency, facts.params.scale
    if currency and scale:
        unit = f", in units of {wording.money(scale * 1000**thousands, currency)}"
    else:
        unit = UNITS[thousands]
    return Chart(
        id="triangle",
        title=f"The triangle as read holds {facts.params.money(sum(facts.tables['origins']['latest']))} to date",
        subtitle=f"Cumulative {facts.amounts}{unit * grid.has_room}",
        summary=f"Origins run down and lags across; darker is more, and a blank past cell is unknown. "
        f"{facts.reading['readings']}",
        table="triangle",
        finding="data",
        panels=grid.panels(amounts, PALER * largest, texts=grid.written(map(text, amounts))),
    )


def neural_ratio(facts: Facts) -> Chart | None:
    if "neural_ratio" not in facts.tables:
        return None
    cells = facts.tables["neural_ratio"].drop_nulls("ratio")
    reserves = facts.tables["neural_reserves"]["reserve"].sort()
    low, high = facts.params.money(reserves[0]), facts.params.money(reserves[-1])
    grid = Grid(facts, cells)
    texts = grid.written(f"{ratio:.2f}" for ratio in cells["ratio"])
    return Chart(
        id="neural_ratio",
        title=f"The {wording.spelt(len(reserves))} neural networks put the reserve between {low} and {high}",
        subtitle="Their fit over the chain ladder's, before any tail: plum is more, teal less",
        summary="Colour shows where the networks depart from the chain ladder, in the past and in the forecast. A "
        "close fit to the past does not make the forecast right.",
        table="neural_ratio",
        panels=grid.panels(cells["ratio"], 0.07, centre=1.0, texts=texts),
    )
