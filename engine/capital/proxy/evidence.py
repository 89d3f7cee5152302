"""A run's tables, as the findings and charts read them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Bools, Floats
from engine.capital import words
from engine.capital.proxy.params import ProxyParams
from engine.findings import Rule, Status, Use
from engine.study import Tables

WHERE = {"capital": "near the 1-in-200 loss", "origin": "in everyday movements", "all": "over all scenarios"}
MEASURES = {"scr_error": "the error in the SCR", "mean_error": "the average error", "rmse_net": "the typical error"}


@dataclass(frozen=True)
class Evidence:
    params: ProxyParams
    tables: Tables

    def row(self, table: str, key: str) -> dict[str, Any]:
        """The row whose first column is `key`."""
        frame = self.tables[table]
        return frame.row(frame.to_series().to_list().index(key), named=True)

    def money(self, amount: float) -> str:
        return self.params.money(amount, 2)

    def share(self, amount: float) -> str:
        """An error's size against the SCR: "6%"."""
        return words.size(amount / self.params.of_scr(1))

    def sized(self, amount: float) -> str:
        """An error's size both ways: "£60m (6% of the SCR)"."""
        return f"{self.money(abs(amount))} ({self.share(amount)} of the SCR)"

    def graded(self, rule: Rule, p_value: float, size: float, low: float, high: float) -> Status:
        """Significance alone sets no light: every polynomial's error is real, however small."""
        limit = self.params.of_scr(rule["limit"])
        if p_value < rule["significance"] and abs(size) > limit:
            return "red"
        return "green" if -limit <= low and high <= limit else "amber"

    def against_limit(self, rule: Rule, low: float, high: float) -> Status:
        """Green for a range wholly inside the limit, red for one wholly outside."""
        limit = self.params.of_scr(rule["limit"])
        return "green" if -limit <= low and high <= limit else "red" if high < -limit or low > limit else "amber"

    def noise_explains(self, rmse_net: float) -> bool:
        return "noise" in self.tables and rmse_net <= self.params.limit("all")

    def bearing(self, shows_fault: Callable[[Floats, Bools], Any], flags: Sequence[str] = ()) -> Use:
        """The use that a test of the whole file bears on: monitoring only if everyday scenarios show the fault.

        `shows_fault` takes some scenarios' errors, and which of them have one of the `flags`.
        """
        scatter = self.tables["scatter"]
        error, flagged = scatter["error"].to_numpy(), np.zeros(scatter.height, bool)
        for flag in flags:
            flagged |= (scatter["flag"] == flag).to_numpy()
        everyday = (scatter["region"] == "origin").to_numpy()
        near, away = (rows.any() and shows_fault(error[rows], flagged[rows]) for rows in (everyday, ~everyday))
        return "all" if near == away else "monitoring" if near else "capital"


def measure_words(row: dict[str, Any]) -> str:
    """A row's measure and region: "the average error in everyday movements"."""
    return MEASURES[row["measure"]] + ("" if row["measure"] == "scr_error" else f" {WHERE[row['region']]}")


def misstates(error: float) -> str:
    return "understates" if error < 0 else "overstates"


def may_misstate(low: float, high: float) -> tuple[str, float]:
    """The further end of an error's range, and its verb: "understate"."""
    furthest = max(low, high, key=abs)
    return misstates(furthest).removesuffix("s"), furthest
