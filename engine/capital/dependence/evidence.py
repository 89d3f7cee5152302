"""A run's tables, as the findings and charts read them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from engine import wording
from engine.capital import words
from engine.capital.dependence.params import DependenceParams
from engine.capital.words import in_words
from engine.study import Tables


@dataclass(frozen=True)
class Evidence:
    given: DependenceParams
    tables: Tables

    @cached_property
    def params(self) -> DependenceParams:
        own = self.tables["capital_model"]["rho", "df"].row(0) if "capital_model" in self.tables else ()
        return self.given.assuming(*own)

    @property
    def reference(self) -> str:
        return self.params.reference or "gaussian"

    def row(self, table: str, **where: Any) -> dict[str, Any]:
        frame = self.tables[table]
        return (frame.filter(**where) if where else frame).row(0, named=True)

    @cached_property
    def history(self) -> dict[str, Any]:
        return self.row("history")

    @cached_property
    def tested(self) -> dict[str, Any]:
        """The upper tail at the level chosen beforehand."""
        return self.row("tail_curve", tail="upper", level=self.params.tested_level)

    @cached_property
    def pair(self) -> dict[str, Any]:
        names = [self.history["factor_1"], self.history["factor_2"]]
        return (
            self.tables["pairs"]
            .filter(pl.col("factor_1").is_in(names), pl.col("factor_2").is_in(names))
            .row(0, named=True)
        )

    @property
    def names(self) -> tuple[str, str]:
        return in_words(self.history["factor_1"]), in_words(self.history["factor_2"])

    @property
    def period(self) -> str:
        return str(self.history["period"])

    @property
    def span(self) -> str:
        """The years covered: "1999 to 2018"."""
        return " to ".join(dict.fromkeys(str(self.history[end].year) for end in ("first_date", "last_date")))

    @property
    def worst(self) -> str:
        """The tail under test: "the worst 10% of months"."""
        return f"the worst {wording.percent(1 - self.params.tested_level, 4)} of {self.period}s"

    @property
    def family(self) -> str:
        return "Gaussian" if self.params.reference == "gaussian" else "t"

    @property
    def is_fitted(self) -> bool:
        return self.params.rho is None

    @property
    def model(self) -> str:
        """A copula fitted to the history is nobody's model, so it is never called that."""
        return f"a {self.family} copula fitted to this history" if self.is_fitted else "the model"

    @property
    def spell(self) -> str:
        """The rolling window: "two-year", "60-day"."""
        years, rest = divmod(self.params.window, {"month": 12, "quarter": 4, "week": 52}.get(self.period, 10**9))
        return f"{wording.spelt(self.params.window)}-{self.period}" if rest else f"{wording.spelt(years)}-year"

    @property
    def rarest(self) -> str:
        """The highest level: "1-in-200"."""
        return f"1-in-{words.period(1 - self.tables['joint_exceedance']['level'][-1])}"

    @property
    def likelier(self) -> str:
        """The t copula's joint chance against the Gaussian's at the highest level, which can be too small to hold."""
        ratio = self.tables["joint_exceedance"]["ratio"][-1]
        multiple = "over a million" if ratio is None or ratio > 1e6 else wording.about(ratio, 2)
        return "about as likely" if multiple == "1" else f"{multiple} times as likely"

    def during(self, periods: int) -> str:
        """How often something happened: "in 17 months", "on 23 days", "in no month"."""
        counted = wording.count(periods, self.period) if periods else f"no {self.period}"
        return f"{'on' if self.period == 'day' else 'in'} {counted}"

    def both(self, how: str, periods: int) -> str:
        """What the pair "were": "both very bad in 17 months", "never both very good"."""
        return f"both very {how} {self.during(periods)}" if periods else f"never both very {how}"

    def when(self, day: Any) -> str:
        month = wording.month(day)
        return {"month": month, "quarter": month, "year": str(day.year)}.get(self.period, str(day))


def about(expected: float) -> str:
    """An expected count."""
    return f"about {expected:,.0f}" if expected >= 1 else "less than one"
