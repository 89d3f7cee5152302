"""A run's tables, as the findings and charts read them, and its figures in everyday words."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from engine import wording
from engine.capital import words
from engine.capital.scr.params import CapitalParams
from engine.study import Row, Tables


@dataclass(frozen=True)
class Evidence:
    params: CapitalParams
    tables: Tables

    @cached_property
    def measures(self) -> dict[str, Row]:
        return {row["measure"]: row for row in self.tables["capital"].iter_rows(named=True)}

    def __getitem__(self, measure: str) -> Any:
        return self.measures.get(measure, {}).get("value")

    @property
    def scr(self) -> float:
        return float(self["scr"])

    @property
    def noise(self) -> float | None:
        """Half the width of the SCR's 95% range."""
        row = self.measures["scr"]
        return None if row["high"] is None else (row["high"] - row["low"]) / 2

    def rows(self, table: str) -> list[Row]:
        return self.tables[table].to_dicts() if table in self.tables else []

    def money(self, amount: float, digits: int = 3) -> str:
        return self.params.money(amount, digits)

    @cached_property
    def year(self) -> list[Row]:
        """Each factor's value in the year that sets capital, with the largest share of the SCR first."""
        year = self.tables["representative"]
        column = "smoothed" if year["most_likely"].has_nulls() else "most_likely"
        return (
            year.select("factor", "label", "unit", value=column, percentile=f"{column}_percentile")
            .hstack(self.tables["allocation"].head(year.height).drop("factor"))
            .hstack(self.tables["factors"].select("base", reach=pl.col("high") - pl.col("low")))
            .sort(pl.col("euler").abs(), descending=True, nulls_last=True, maintain_order=True)
            .to_dicts()
        )


def signed(share: float) -> str:
    return "0%" if abs(share) < 0.0005 else "+" * (share > 0) + wording.percent(round(share, 3))


def is_fraction(unit: str) -> bool:
    return unit.casefold() == "fraction"


def move(factor: Row) -> str:
    """A row of `Evidence.year` in its own unit: "−24%", "+180 bp". A level, unlike a change, gets no plus sign."""
    value, unit = factor["value"], factor["unit"]
    value = 0 if abs(value) < 1e-4 * factor["reach"] else value
    is_change = abs(factor["base"]) < 0.1 * factor["reach"]
    sign, digits = "+" * (value > 0 and is_change), 2 if is_change else 3
    if is_fraction(unit):
        return sign + wording.percent(value, digits)
    return f"{sign}{wording.figure(value, digits)}{'' if unit == '%' else ' '}{unit}".rstrip()


def in_sentence(label: str) -> str:
    """Lower the first letter, unless it opens an abbreviation."""
    return label[:1].lower() + label[1:] if label[1:2].islower() else label


def alternative_words(name: str, df_in_use: float | None) -> tuple[str, str]:
    """An alternative as a bar's label, and as the subject of a sentence."""
    kind, _, amount = name.partition(":")
    if kind == "independent":
        return "Independent risks", "Treating the risks as independent"
    if kind == "shift":
        gap, way = words.points(float(amount)), "worse" if float(amount) >= 0 else "milder"
        return f"Correlations {gap.replace('percentage ', '')} {way}", f"Making every correlation {gap} {way}"
    if kind == "gaussian":
        return "No clustering (Gaussian)", "Assuming that extreme events do not cluster"
    more = "" if df_in_use is None else " more" if float(amount) < df_in_use else " less"
    return f"Clustering ({words.copula_tag(float(amount))})", f"Letting extreme events cluster{more}"
