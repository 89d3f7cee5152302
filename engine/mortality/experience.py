"""An extract's mortality experience in one calendar window: its rows accounted for, checked and audited."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from engine import wording
from engine.arrays import Floats
from engine.errors import InputError
from engine.memory import Memory
from engine.mortality import accounting, audit, grouping, refusals, rules
from engine.mortality.accounting import Ledger
from engine.mortality.dates import as_date, month_ends
from engine.mortality.design import Design
from engine.mortality.extract import Dates, Extract
from engine.mortality.grouping import Groups
from engine.mortality.params import ExtractParams
from engine.mortality.risk_sets import RiskSet, merged, risk_sets
from engine.study import Tables, TableSpec

# The params that the accounting, the refusals and the audit depend on.
WINDOW = {
    *("extract_date", "study_start", "study_end", "alive_with_end_date"),
    *("pension_increase", "max_rejected_share", "pass_marks"),
}
MOST_FACTORS = 8
TABLES = {
    "row_accounting": TableSpec("Where the rows went"),
    "in_force": TableSpec("Lives in force at each month end"),
    "reading": TableSpec("How the file was read"),
    "audit": TableSpec("Checks of the data", record_level=True),
    "rejected_rows": TableSpec("Rows not used, and why", record_level=True),
}


@dataclass(frozen=True)
class RowsUsed:
    """What follows from a start age, however the lives are grouped."""

    # Those named in TABLES.
    tables: Tables
    # Zero on a row that is not used, or has none.
    pensions: Floats | None


@dataclass(frozen=True)
class Experience:
    ledger: Ledger
    checks: dict[str, audit.Check]
    # Women, then men; none if the file does not say.
    sexes: Sequence[RiskSet]
    in_force: pl.DataFrame
    groupings: Memory[tuple[Groups, Sequence[RiskSet]]] = field(default_factory=lambda: Memory(1))
    starts: Memory[RowsUsed] = field(default_factory=lambda: Memory(1))
    # Room for each leading part of the longest list of factors.
    designs: Memory[Design] = field(default_factory=lambda: Memory(MOST_FACTORS + 2))
    # The graduation's fits and small tables.
    graduations: Memory[Any] = field(default_factory=lambda: Memory(300))
    # The timeline's last model of this window.
    fits: Memory[Any] = field(default_factory=lambda: Memory(1))

    @cached_property
    def pooled(self) -> RiskSet:
        """All lives together."""
        spells = self.ledger.spells
        if not self.sexes:
            return risk_sets(spells, np.zeros(len(spells.exit), np.int8), 1)[0]
        return RiskSet(*map(merged, zip(*((sex.entries, sex.exits, sex.deaths) for sex in self.sexes), strict=True)))

    def refuse_wiped_pensions(self, columns: Sequence[str], param: str) -> None:
        if {"pension", "pension_band"} & set(columns) and self.checks["pension_on_deaths"].status == "red":
            raise InputError(
                "The pension is zero or blank far more often for the dead than for the living, so small pensions "
                f"would seem to shorten life. Take pension and pension_band out of {param}, or correct the file."
            )

    def grouped(self, names: Sequence[str], params: ExtractParams) -> tuple[Groups, Sequence[RiskSet]]:
        columns = tuple(dict.fromkeys(grouping.resolve(self.ledger.extract, name) for name in names))
        self.refuse_wiped_pensions(columns, "group_by")

        def split() -> tuple[Groups, Sequence[RiskSet]]:
            groups = grouping.group(self.ledger, columns, params.pension_bands)
            if columns == ("sex",):
                return groups, self.sexes
            return groups, risk_sets(self.ledger.spells, groups.codes, len(groups.labels))

        return self.groupings.recall((columns, tuple(params.pension_bands)), split)

    def beyond(self, start_age: float, params: ExtractParams) -> RowsUsed:
        return self.starts.recall(start_age, lambda: self._rows_used(start_age, params))

    def _rows_used(self, start_age: float, params: ExtractParams) -> RowsUsed:
        ledger = self.ledger
        used = ledger.spells.last_beyond(start_age)
        sex_gap = audit.sex_gap(self.sexes, start_age, rules.SEX_GAP.under(params))
        notes = [*ledger.extract.notes, *ledger.notes]
        if calendar := ledger.calendar:
            first, last = (wording.full_date(as_date(day)) for day in (calendar.first_day, calendar.last_day))
            notes.append(f"The study runs from {first if params.study_start else 'the first entry'} to {last}.")
        tables = ledger.tables(used) | {
            "in_force": self.in_force,
            "reading": pl.DataFrame({"note": notes}, {"note": str}),
            "audit": audit.audit_table({"sex_gap": sex_gap} | self.checks),
        }
        pensions = None if ledger.pension is None else np.where(used & ~np.isnan(ledger.pension), ledger.pension, 0)
        return RowsUsed(tables, pensions)


def experience(extract: Extract, params: ExtractParams) -> Experience:
    """Raises the first refusal that applies. The last window is remembered, so that a what-if only regroups."""
    return extract.windows.recall(params.model_dump_json(include=WINDOW), lambda: _examine(extract, params))


def _examine(extract: Extract, params: ExtractParams) -> Experience:
    ledger = _account(extract, params)
    with ThreadPoolExecutor(1) as beside:
        checks = beside.submit(audit.audit, ledger, params)
        sexes = risk_sets(ledger.spells, extract.sex.clip(0), 2) if "sex" in extract.found else []
        in_force = _in_force(ledger)
    return Experience(ledger, checks.result(), sexes, in_force)


def _account(extract: Extract, params: ExtractParams) -> Ledger:
    reasons, times = accounting.screen(extract), extract.times
    if isinstance(times, Dates):
        refusals.check_dates(extract, times, reasons, params)
        ledger = accounting.account_by_date(extract, times, reasons, params)
    elif params.study_start or params.study_end or params.pension_increase:
        raise InputError(
            f"{extract.name} holds ages, not dates: leave out study_start, study_end and pension_increase."
        )
    else:
        ledger = accounting.account_by_age(extract, times, reasons)
    refusals.check_losses(ledger, params)
    if isinstance(times, Dates) and ledger.calendar and not params.study_end:
        refusals.check_recent_deaths(ledger, times, ledger.calendar)
    return ledger


def _in_force(ledger: Ledger) -> pl.DataFrame:
    schema = pl.Schema({"date": pl.Date(), "lives": pl.Int64()})
    calendar = ledger.calendar
    if not calendar:
        return pl.DataFrame(schema=schema)
    days = month_ends(calendar.first_day, calendar.last_day)
    days = days[days <= calendar.last_day]
    return pl.DataFrame({"date": days, "lives": accounting.in_force(ledger, calendar, days)}).cast(schema)
