"""The files beside the model: calibration runs, a set of scenarios, and heavy results for the re-run list."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from engine import wording
from engine.arrays import Floats
from engine.capital.factors import LARGEST_VALUE, numeric_columns
from engine.capital.model import example_runs
from engine.capital.model.model import CapitalModel
from engine.capital.proxy import scenarios
from engine.errors import InputError
from engine.memory import Memory
from engine.reading.spec import Column
from engine.study import Input

if TYPE_CHECKING:
    from engine.reading.table import Table

_KNOWN = {column.name: column for column in scenarios.COLUMNS}
_SCENARIO = replace(_KNOWN["scenario"], synonyms=(*_KNOWN["scenario"].synonyms, "run", "run no", "run number"))
_HEAVY = replace(_KNOWN["heavy"], synonyms=(*_KNOWN["heavy"].synonyms, "loss", "own funds", "result"))
# The last two are not used. They are listed so as not to be taken for risk factors that the model lacks.
_COLUMNS: tuple[Column, ...] = (_SCENARIO, _HEAVY, _KNOWN["proxy"], _KNOWN["heavy_se"])


@dataclass(frozen=True, eq=False)
class ScenarioFile:
    """A row for each scenario. Which columns are risk factors is known only once there is a model."""

    table: "Table"
    names: pl.Series
    # As written, before `base` and the convention. Empty in a scenario set.
    heavy: Floats
    memory: Memory[Any] = field(default_factory=Memory)

    def values(self, model: CapitalModel) -> Floats:
        """A row for each scenario and a column for each of the model's factors."""
        values: Floats = self.memory.recall(model.factors, lambda: self._values(model))
        return values

    def _values(self, model: CapitalModel) -> Floats:
        table, headers = self.table, dict[int, str]()
        for header in table.headers:
            at = model.lookup.find(header)
            if at is None and header in table.others and _could_be_a_factor(table, header):
                model.lookup.position(header, f'{table.name}, column "{header}" (rename or remove it)')
            if at is not None and headers.setdefault(at, header) != header:
                raise InputError(
                    f'{table.name} has two columns for {model.names[at]}: "{headers[at]}" and "{header}". Keep one.'
                )
        if missing := [name for at, name in enumerate(model.names) if at not in headers]:
            raise InputError(f"{table.name} has no column for {wording.listing(missing)}. Give one for every factor.")
        ordered = [headers[at] for at in range(len(headers))]
        values = np.column_stack(scenarios.complete_columns(table, self.names, ordered))
        for factor, header, column in zip(model.factors, ordered, values.T, strict=True):
            says_per_cent = "%" in header and "%" not in factor.name + factor.label + factor.unit
            if says_per_cent and np.median(np.abs(column)) > 10 * np.abs(factor.quantile([0.1, 0.9])).max():
                raise InputError(
                    f'{table.name}, column "{header}", is in per cent, and the model\'s {factor.name} is not. '
                    "Divide the column by 100."
                )
        values.setflags(write=False)
        return values


def _could_be_a_factor(table: "Table", header: str) -> bool:
    """Words and a count of the rows are passed over."""
    return table.kind(header) == "number" and not (table.numbers(header).values.diff() == 1).all()


def _load_scenarios(table: "Table", *results: str) -> ScenarioFile:
    table.require(*results)
    names = scenarios.scenario_names(table)
    # Read now, so that any question about them is asked of this file.
    for header in numeric_columns(table):
        table.numbers(header)
    heavy = scenarios.complete_columns(table, names, list(results))
    return ScenarioFile(table, names, heavy[0] if heavy else np.empty(0))


def _load_exact(table: "Table") -> ScenarioFile:
    table.require("scenario", "heavy")
    names = scenarios.scenario_names(table)
    # The re-run list may come back with only some of its rows done. Those left blank are reported as missing.
    heavy = table.numbers("heavy")
    done = (heavy.values.is_not_null() | heavy.unreadable).to_numpy()
    table.settle()
    values = heavy.values.to_numpy()
    if not done.any() or not (np.abs(values[done]) <= LARGEST_VALUE).all():
        row = int((done & ~(np.abs(values) <= LARGEST_VALUE)).argmax())
        raise InputError(
            f"{table.place(row, 'heavy')}: there is no usable number for scenario {names[row]}. Fill it in or rerun it."
        )
    return ScenarioFile(table, names.filter(done), values[done])


RUNS = Input(
    role="runs",
    title="Calibration runs",
    help="To fit the proxy: one row for each run of the full (heavy) model, with a column for each risk factor and "
    "the result in heavy.",
    columns=_COLUMNS,
    load=lambda table: _load_scenarios(table, "heavy"),
    suits=lambda table: "heavy" in table.found,
    example=example_runs.calibration_runs,
    required=False,
)
SCENARIO_SET = Input(
    role="scenario_set",
    title="Your own scenarios",
    help="Used in place of a simulation: one row for each equally likely scenario, with its name and a column for "
    "each risk factor.",
    columns=_COLUMNS,
    load=_load_scenarios,
    suits=lambda table: "scenario" in table.found,
    example=example_runs.scenario_set,
    required=False,
)
EXACT = Input(
    role="exact",
    title="Heavy results for the re-run list",
    help="Each scenario's name, and its result in the full (heavy) model. The example goes with the example "
    f"scenarios and an error bound of {example_runs.ERROR_BOUND}.",
    columns=(_SCENARIO, _HEAVY),
    load=_load_exact,
    suits=lambda table: {"scenario", "heavy"} <= table.found.keys(),
    example=example_runs.exact_runs,
    required=False,
)
