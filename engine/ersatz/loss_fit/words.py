"""A run's history and figures in words, shared by the findings and the charts."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from engine import wording
from engine.charts import Axis
from engine.ersatz.loss_fit.losses import fall_column
from engine.ersatz.loss_fit.params import LossFitParams
from engine.study import Tables

Row = dict[str, Any]
# Each fits "a ... curve".
CURVE_NAMES = {"weibull": "Weibull", "gpd": "generalised Pareto", "t4": "fat-tailed Student t"}


@dataclass(frozen=True)
class Words:
    params: LossFitParams
    tables: Tables

    @property
    def series(self) -> Row:
        return self.tables["series"].row(0, named=True)

    @property
    def in_money(self) -> bool:
        return self.series["kind"] in ("loss", "profit")

    @property
    def noun(self) -> str:
        return "loss" if self.in_money else "fall"

    @property
    def period(self) -> str:
        """What one observation is called."""
        period = str(self.series["period"])
        if period == "observation" and self.params.block > 1 and self.series["row_period"] != "observation":
            return f"{self.params.block}-{self.series['row_period']} period"
        return period

    def periods(self, count: int) -> str:
        return wording.count(count, self.period, words=True)

    @property
    def history(self) -> str:
        """Such as "ten years"."""
        return self.periods(self.series["observations"])

    @property
    def odds(self) -> str:
        """Such as "200"."""
        return wording.figure(1 / self.params.alpha)

    @property
    def target(self) -> str:
        """Such as "1-in-200-year loss". One in 200 days or claims must never read as years."""
        if self.series["period"] == "observation":
            return f"{self.noun} exceeded once in {self.odds} {self.period}s"
        return f"1-in-{self.odds}-{self.period} {self.noun}"

    @property
    def in_use(self) -> Row:
        return self.tables["percentiles"].row(0, named=True)

    def method(self, name: str) -> Row:
        return self.tables["percentiles"].row(by_predicate=pl.col("method") == name, named=True)

    def the_method(self, name: str) -> str:
        return f"the {self.method(name)['name_in_text']} method"

    def shown(self, column: str = "percentile") -> str:
        """The column to quote or draw: a log-loss is never shown as a percentage."""
        return column if self.in_money else fall_column(column)

    def size(self, row: Row, column: str = "percentile") -> str:
        value = row[self.shown(column)]
        if value is None:
            return "too large to state"
        return self.params.money(value) if self.in_money else wording.percent(value)

    def axis(self, title: str = "", **rest: Any) -> Axis:
        title = wording.sentence_case(title or self.noun)
        if self.in_money:
            return Axis(title=self.params.money_axis(title), **rest)
        return Axis(title=title, format="percent", **rest)


def curve(family: str) -> str:
    return f"{'an' if family == 'exponential' else 'a'} {CURVE_NAMES.get(family, family)} curve"


def times_in_100(chance: float) -> str:
    count = round(100 * chance)
    return {0: "under 1 time", 1: "1 time", 100: "over 99 times"}.get(count, f"{count} times") + " in 100"


def ends(table: pl.DataFrame) -> tuple[Row, Row]:
    """The rows with the smallest and the largest percentile."""
    ordered = table.sort("percentile", maintain_order=True)
    return ordered.row(0, named=True), ordered.row(-1, named=True)


def most_moved(start_dates: pl.DataFrame) -> pl.DataFrame:
    """The rows of the method that the start date moves most: as a multiple, or if there is none, as a difference."""
    rows, estimate = start_dates.drop_nulls("percentile"), pl.col("percentile")
    positive = (rows["percentile"] > 0).all()
    movement = (estimate.max() / estimate.min() if positive else estimate.max() - estimate.min()).over("method")
    return rows.filter(pl.col("method") == pl.col("method").get(movement.arg_max())) if rows.height else rows
