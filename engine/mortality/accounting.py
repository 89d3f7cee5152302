"""Every row accounted for: under the first reason that applies, or as a spell of exposure."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from engine import wording
from engine.arrays import Bools, Floats, Ints
from engine.mortality.columns import ALIVE, DEAD, OTHER
from engine.mortality.dates import NEVER, YEAR, day_number
from engine.mortality.extract import Ages, Dates, Extract
from engine.mortality.merging import Payments, merge
from engine.mortality.params import ExtractParams
from engine.mortality.risk_sets import Spells, from_the_end

FAULTS = ("unreadable", "duplicate", "missing_end_date", "date_order", "implausible_age")
REASONS = ("used", *FAULTS, "merged", "no_exposure")
USED, UNREADABLE, DUPLICATE, MISSING_END_DATE, DATE_ORDER, IMPLAUSIBLE_AGE, MERGED, NO_EXPOSURE = range(len(REASONS))
ENDED_AS = {"dead": (DEAD, "dead"), "leaver": (OTHER, "leavers"), "ignore": (ALIVE, "still alive")}
OLDEST_AGE = 115


class Reasons:
    """The reason of each row, as a position in REASONS, and the rows that each column's fault took."""

    def __init__(self, rows: int) -> None:
        self.codes = np.zeros(rows, np.uint8)
        self.taken: dict[tuple[int, str], Ints] = {}

    def give(self, reason: int, column: str, rows: Bools | Ints) -> None:
        positions = np.flatnonzero(rows) if rows.dtype == bool else rows
        positions = positions[self.codes[positions] == USED]
        self.codes[positions] = reason
        self.taken[reason, column] = np.append(self.taken.get((reason, column), positions[:0]), positions)

    def rows(self, reasons: Iterable[int]) -> Ints:
        wanted = set(reasons)
        parts = [rows for (reason, _), rows in self.taken.items() if reason in wanted]
        return np.concatenate([np.array([], np.intp), *parts])

    def count(self, *reasons: int) -> int:
        return len(self.rows(reasons))


@dataclass(frozen=True)
class Calendar:
    """The window's first and last days, and each row's time in it: (entry, exit], which is empty unless observed."""

    first_day: int
    last_day: int
    birth: Ints
    entry: Ints
    exit: Ints
    payments: Payments

    def by_day(self, days: Ints, weights: Floats | None = None) -> NDArray[Any]:
        """Totals for each day, from the eve of the window to its last."""
        eve = self.first_day - 1
        return np.bincount(np.subtract(days, eve, dtype=np.intp), weights, self.last_day - eve + 1)

    def in_view(self, weights: Floats | None = None) -> NDArray[Any]:
        """Totals on each of those days over the rows with entry < day <= exit."""
        return from_the_end(self.by_day(self.exit, weights) - self.by_day(self.entry, weights))


@dataclass(frozen=True)
class Ledger:
    """The rows in one calendar window, whatever the start age. A row that is not observed has an empty spell."""

    extract: Extract
    reasons: Reasons
    observed: Bools
    spells: Spells
    status: Ints
    # As it would be at the extract date; NaN where blank.
    pension: Floats | None
    # Rows that die as they enter, so that their death is never seen.
    dead_on_entry: Ints
    calendar: Calendar | None
    notes: tuple[str, ...] = ()

    @cached_property
    def outcome(self) -> Ints:
        """Each row's status when the window closes: one that ends after that is alive."""
        if not self.calendar:
            return self.status
        return self.status * (self.calendar.payments.end <= self.calendar.last_day)

    def tables(self, used: Bools) -> dict[str, pl.DataFrame]:
        """`row_accounting` and `rejected_rows`, once a start age has left only `used` of the observed rows."""
        rows = np.flatnonzero(~used)
        reasons = self.reasons.codes[rows]
        reasons[reasons == USED] = NO_EXPOSURE
        counts = np.bincount(reasons, minlength=len(REASONS))
        counts[USED] = len(used) - len(rows)
        names = pl.Series(REASONS)
        rejected = {"row": rows + 1, "id": self.extract.ids.filter(pl.Series(~used)), "reason": names.gather(reasons)}
        return {
            "row_accounting": pl.DataFrame({"reason": names, "rows": counts}),
            "rejected_rows": pl.DataFrame(rejected),
        }


def screen(extract: Extract) -> Reasons:
    """The reasons that no setting can change."""
    reasons = Reasons(extract.rows)
    for column, rows in extract.unreadable.items():
        reasons.give(UNREADABLE, column, rows)
    reasons.give(DUPLICATE, "id", extract.repeats.duplicates)
    return reasons


def account_by_age(extract: Extract, ages: Ages, reasons: Reasons) -> Ledger:
    reasons.give(DATE_ORDER, "exit_age", ages.exit < ages.entry)
    reasons.give(IMPLAUSIBLE_AGE, "exit_age", ages.exit > OLDEST_AGE)
    reasons.give(IMPLAUSIBLE_AGE, "entry_age", ages.entry < 0)
    reasons.give(NO_EXPOSURE, "exit_age", ages.exit == ages.entry)
    observed, dead = reasons.codes == USED, extract.status == DEAD
    entry, exit, unobserved = ages.entry.copy(), ages.exit.copy(), np.flatnonzero(~observed)
    entry[unobserved] = exit[unobserved] = 0
    spells = Spells(entry, exit, np.flatnonzero(observed & dead))
    unexposed = reasons.rows([NO_EXPOSURE])
    return Ledger(extract, reasons, observed, spells, extract.status, extract.pension, unexposed[dead[unexposed]], None)


def account_by_date(extract: Extract, dates: Dates, reasons: Reasons, params: ExtractParams) -> Ledger:
    assert params.extract_date
    extract_day = day_number(params.extract_date)
    payments, notes = _payments(extract, dates, params, extract_day)
    _find_faults(extract, dates, payments, reasons, extract_day)
    sound = reasons.codes[extract.repeats.rows] == USED
    payments, absorbed = merge(payments, extract.repeats.rows[sound], extract.repeats.lives[sound])
    reasons.give(MERGED, "id", absorbed)

    sound, dead = reasons.codes == USED, payments.status == DEAD
    dead_on_entry = np.flatnonzero(sound & dead & (payments.end == payments.begin))
    last_day = min(extract_day, day_number(params.study_end or params.extract_date))
    first_entry = int(np.min(payments.begin, where=sound, initial=last_day))
    first_day = day_number(params.study_start) if params.study_start else first_entry
    entry, exit = np.maximum(payments.begin, first_day - 1), np.minimum(payments.end, last_day)
    reasons.give(NO_EXPOSURE, "end_date", exit <= entry)

    observed = reasons.codes == USED
    birth, unobserved = dates.birth.copy(), np.flatnonzero(~observed)
    birth[unobserved] = entry[unobserved] = exit[unobserved] = first_day
    deaths = np.flatnonzero(observed & dead & (payments.end <= last_day))
    spells = Spells(entry - birth, exit - birth, deaths)
    calendar = Calendar(first_day, last_day, birth, entry, exit, payments)
    return Ledger(extract, reasons, observed, spells, payments.status, payments.pension, dead_on_entry, calendar, notes)


def alive_but_ended(extract: Extract, dates: Dates, extract_day: int) -> Bools:
    return np.asarray((extract.status == ALIVE) & (dates.end < extract_day))


def _payments(
    extract: Extract, dates: Dates, params: ExtractParams, extract_day: int
) -> tuple[Payments, tuple[str, ...]]:
    status, end, pension, notes = extract.status, dates.end, extract.pension, []
    ended = alive_but_ended(extract, dates, extract_day)
    if params.alive_with_end_date and (rows := int(np.count_nonzero(ended))):
        meaning, outcome = ENDED_AS[params.alive_with_end_date]
        status = np.where(ended, meaning, status)
        notes.append(f"Members marked alive with an end date, on {wording.count(rows, 'row')}, count as {outcome}.")
    if len(as_at := np.flatnonzero((status == ALIVE) & (end != NEVER))):
        end = end.copy()
        end[as_at] = NEVER
        notes.append(f"The end date of a living member is taken as blank on {wording.count(len(as_at), 'row')}.")
    if pension is not None and params.pension_increase:
        years = np.clip(extract_day - end, 0, 1000 * YEAR) / YEAR
        pension = pension * (1 + params.pension_increase) ** years
        notes.append(
            f"Ended pensions rise by {wording.percent(params.pension_increase, 3)} a year to the extract date."
        )
    return Payments(dates.begin, end, status, pension), tuple(notes)


def _find_faults(extract: Extract, dates: Dates, payments: Payments, reasons: Reasons, extract_day: int) -> None:
    end, ended = payments.end, payments.end != NEVER
    end_column = extract.end_column
    reasons.give(MISSING_END_DATE, end_column, (payments.status != ALIVE) & ~ended)
    reasons.give(
        DATE_ORDER, "commencement_date", (dates.commencement < dates.birth) | (dates.commencement > extract_day)
    )
    reasons.give(DATE_ORDER, "transfer_in_date", dates.begin > extract_day)
    reasons.give(DATE_ORDER, end_column, (end < dates.begin) | (ended & (end > extract_day)))
    reasons.give(IMPLAUSIBLE_AGE, "date_of_birth", np.minimum(end, extract_day) - dates.birth > int(OLDEST_AGE * YEAR))


def in_force(ledger: Ledger, calendar: Calendar, days: Ints) -> Ints:
    """The fault-free rows begun on or before each of the ascending `days`, and not ended on or before it."""
    faulty = ledger.reasons.rows(range(UNREADABLE, NO_EXPOSURE))
    eve, later = calendar.first_day - 1, calendar.last_day + 1

    def reached(day: Ints) -> Ints:
        within = np.clip(day, eve, later)
        within[faulty] = later
        return calendar.by_day(within).cumsum()[days - eve]

    return reached(calendar.payments.begin) - reached(calendar.payments.end)
