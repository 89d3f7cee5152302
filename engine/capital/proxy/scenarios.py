"""The out-of-sample file: scenarios valued by both models."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from engine import wording
from engine.arrays import Floats
from engine.capital import ranks
from engine.capital.factors import LARGEST_VALUE, numeric_columns
from engine.errors import InputError
from engine.memory import Memory
from engine.reading.spec import Column

if TYPE_CHECKING:
    from engine.capital.proxy.losses import Losses
    from engine.reading.table import Table

LEAST_SCENARIOS = 10


def _results(*models: str) -> tuple[str, ...]:
    endings = ("", " value", " result", " loss", " own funds", " OF")
    return tuple(model + word + ending for model in models for word in ("", " model") for ending in endings)


COLUMNS = (
    Column(
        "scenario",
        "Scenario",
        "text",
        ("scenario id", "scenario name", "scenario number", "scenario no", "scen", "sim", "simulation", "run id", "id"),
    ),
    Column(
        "heavy",
        "Full model",
        "number",
        (*_results("heavy", "full", "actual"), "exact", "true value", "cashflow model"),
    ),
    Column(
        "proxy",
        "Proxy model",
        "number",
        (*_results("proxy", "fitted", "lsmc"), "predicted", "lite model", "light model"),
    ),
    Column(
        "heavy_se",
        "Standard error of the full model",
        "number",
        ("heavy standard error", "heavy std error", "full model se", "standard error", "std error", "std err", "se"),
    ),
)


@dataclass(frozen=True, eq=False)
class Scenarios:
    """The results as written. The table is kept so that other columns are read only when named as factors."""

    table: "Table"
    names: pl.Series
    heavy: Floats
    proxy: Floats
    heavy_se: Floats | None
    losses: "Memory[Losses]" = field(default_factory=Memory)

    @cached_property
    def factor_options(self) -> list[str]:
        return numeric_columns(self.table)

    @cached_property
    def both_ranks(self) -> tuple[Floats, Floats]:
        return ranks.average_ranks(self.heavy), ranks.average_ranks(self.proxy)

    @cached_property
    def spearman(self) -> float:
        return float(ranks.correlation(*self.both_ranks))

    @cached_property
    def spreads(self) -> tuple[float, float]:
        """The interquartile ranges of the heavy and the proxy results."""
        low, high = (ranks.quantile_rank(level, len(self.heavy)) - 1 for level in (0.25, 0.75))
        heavy, proxy = np.sort(self.heavy), np.sort(self.proxy)
        return float(heavy[high] - heavy[low]), float(proxy[high] - proxy[low])


def suits(table: "Table") -> bool:
    return "heavy" in table.found and "proxy" in table.found


def load(table: "Table") -> Scenarios:
    table.require("heavy", "proxy")
    if table.height < LEAST_SCENARIOS:
        raise InputError(
            f"{table.name} has {wording.count(table.height, 'scenario')}. The test needs at least {LEAST_SCENARIOS}."
        )
    names = scenario_names(table)
    has_noise = "heavy_se" in table.found and table.kind("heavy_se") != "empty"
    heavy, proxy, *noise = complete_columns(table, names, ["heavy", "proxy", *["heavy_se"] * has_noise])
    if has_noise and noise[0].min() < 0:
        row = int(noise[0].argmin())
        raise InputError(f"{table.place(row, 'heavy_se')}: scenario {names[row]} has a negative standard error.")
    return Scenarios(table, names, heavy, proxy, noise[0] if has_noise else None)


def complete_columns(table: "Table", names: pl.Series, columns: list[str]) -> list[Floats]:
    """Columns with a number for every scenario. None is dropped, since runs that fail tend to be the extreme ones."""
    parsed = [table.numbers(column).values.to_numpy() for column in columns]
    table.settle()
    for column, values in zip(columns, parsed, strict=True):
        missing = np.flatnonzero(~(np.abs(values) <= LARGEST_VALUE))
        if len(missing):
            listed = [*names.gather(missing[:5]), *[f"{len(missing) - 5:,} more"] * (len(missing) > 5)]
            raise InputError(
                f"{table.place(int(missing[0]), column)}: there is no usable number for "
                f"{'scenario' if len(missing) == 1 else 'scenarios'} {wording.listing(listed)}. Fill it in or rerun "
                "it. Leaving it out could hide a fault, since runs that fail tend to be the extreme ones."
            )
    return parsed


def scenario_names(table: "Table") -> pl.Series:
    if "scenario" not in table.found:
        table.notes.append("There is no scenario column, so the scenarios are numbered from 1 in file order.")
        return pl.int_range(1, table.height + 1, eager=True).cast(pl.String)
    names = table.text("scenario")
    if names.has_nulls():
        row = names.is_null().arg_true()[0]
        raise InputError(f"{table.place(row, 'scenario')}: the scenario has no name. Name it, or remove the row.")
    if names.n_unique() < len(names):
        row = (~names.is_first_distinct()).arg_true()[0]
        raise InputError(
            f"{table.place(row, 'scenario')}: scenario {names[row]} appears more than once. Keep one row for each."
        )
    return names
