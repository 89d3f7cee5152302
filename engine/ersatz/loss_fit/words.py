"""A run's history and figures in words, shared by the findings and the charts."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from engine import wording
from engine.charts import Axis, Panel
from engine.ersatz.loss_fit.losses import fall_column
from engine.ersatz.loss_fit.params import LossFitParams
from engine.rescaling import Side
from engine.study import Row, Tables

# Each fits "a ... curve".
CURVE_NAMES = {"weibull": "Weibull", "gpd": "generalised Pareto", "t4": "fat-tailed Student t"}


@dataclass(frozen=True)
class Words:
    params: LossFitParams
    tables: Tables

    @cached_property
    def series(self) -> Row:
        return self.tables["series"].row(0, named=True)

    @property
    def in_money(self) -> bool:
        return self.series["kind"] in ("loss", "profit")

    @property
    def noun(self) -> str:
        return "loss" if self.in_money else "fall"

    @property
    def nouns(self) -> str:
        return "losses" if self.in_money else "falls"

    @property
    def period(self) -> str:
        """What one observation is called."""
        return "period" if self._length else str(self.series["period"])

    @property
    def _length(self) -> str:
        """Such as " of five months", for blocks that make no period with a name of its own."""
        row, block = self.series["row_period"], self.params.block
        unnamed = self.series["period"] == "observation" and block > 1 and row != "observation"
        return f" of {wording.count(block, row, words=True)}" if unnamed else ""

    def periods(self, count: int) -> str:
        return wording.count(count, self.period, words=True) + self._length

    @property
    def history(self) -> str:
        """Such as "ten years"."""
        return self.periods(self.series["observations"])

    @property
    def target(self) -> str:
        """Such as "1-in-200-year loss". One in 200 days or claims must never read as years."""
        if self.series["period"] == "observation":
            odds = wording.return_period(self.params.alpha)
            return f"{self.noun} exceeded once in {odds} {self.period}s{self._length}"
        return f"{self.params.promise}-{self.period} {self.noun}"

    @cached_property
    def methods(self) -> dict[str, Row]:
        """Each method's row of estimates, in the order given."""
        return {row["method"]: row for row in self.tables["percentiles"].iter_rows(named=True)}

    @property
    def in_use(self) -> str | None:
        """The first method that the user named. One that ran by default is nobody's."""
        return str(self.params.methods[0]) if self.params.methods else None

    def whose(self, name: str) -> str:
        return "our" if name == self.in_use else f"{self.params.the_method(name)}'s"

    @cached_property
    def starts(self) -> dict[str, list[Row]]:
        """Each method's estimates from the later starts, where it has any."""
        found: dict[str, list[Row]] = {}
        for row in self.tables["start_dates"].iter_rows(named=True):
            if row["percentile"] is not None:
                found.setdefault(row["method"], []).append(row)
        return found

    @cached_property
    def starts_positive(self) -> bool:
        return all(row["percentile"] > 0 for rows in self.starts.values() for row in rows)

    @cached_property
    def most_moved(self) -> list[Row]:
        """The rows of the method that the start moves most: as a multiple, or if there is none, as a difference."""

        def movement(rows: list[Row]) -> float:
            low, high = (row["percentile"] for row in ends(rows))
            return float(high / low if self.starts_positive else high - low)

        return max(self.starts.values(), key=movement, default=[])

    def shown(self, column: str = "percentile") -> str:
        """The column to quote or draw: a log-loss is never shown as a percentage."""
        return column if self.in_money else fall_column(column)

    def size(self, row: Row, column: str = "percentile") -> str:
        value = row[self.shown(column)]
        if value is None:
            return "too large to state"
        return self.params.money(value) if self.in_money else wording.percent(value)

    def span(self, low: Row, high: Row, opening: str = "") -> str:
        """Such as "530 to 803". Ends that round alike are given once."""
        least, most = self.size(low), self.size(high)
        return f"about {least}" if least == most else f"{opening}{least} to {most}"

    def axis(self, title: str = "", **rest: Any) -> Axis:
        form: Literal["number", "percent"] = "number" if self.in_money else "percent"
        return Axis(title=wording.sentence_case(title or self.noun), format=form, **rest)

    def in_units(self, panel: Panel, side: Side) -> Panel:
        """A panel that has `axis` on this side."""
        return self.params.money_axes(panel, side) if self.in_money else panel


def curve(family: str) -> str:
    return f"{'an' if family == 'exponential' else 'a'} {CURVE_NAMES.get(family, family)} curve"


def times_in_100(chance: float) -> str:
    count = round(100 * chance)
    return {0: "under 1 time", 1: "1 time", 100: "over 99 times"}.get(count, f"{count} times") + " in 100"


def ends(rows: Iterable[Row]) -> tuple[Row, Row]:
    """The rows with the smallest and the largest percentile."""
    ordered = sorted(rows, key=lambda row: row["percentile"])
    return ordered[0], ordered[-1]
