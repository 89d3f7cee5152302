"""An extract as typed arrays, whatever the study's params: read once, then studied any number of times."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from engine import wording
from engine.arrays import Bools, Floats, Ints
from engine.errors import Choice, InputError, Question
from engine.memory import Memory
from engine.mortality import identity
from engine.mortality.columns import ALIVE, DEAD, OTHER, TITLES
from engine.mortality.dates import NEVER, day_number
from engine.reading.spec import Limits

if TYPE_CHECKING:
    from engine.mortality.experience import Experience
    from engine.mortality.grouping import Groups
    from engine.reading.table import Table

OPTIONAL_DATES = ("end_date", "date_of_death", "transfer_in_date", "date_reported")
# Systems write "no date" as one of these, or as one beyond them.
FAR_PAST, FAR_FUTURE = day_number(date(1900, 1, 1)), day_number(date(2099, 1, 1))


@dataclass(frozen=True)
class Dates:
    """Day numbers, NEVER where blank. A row begins once it has both commenced and been transferred in."""

    birth: Ints
    commencement: Ints
    transfer_in: Ints
    begin: Ints
    end: Ints
    reported: Ints


@dataclass(frozen=True)
class Ages:
    entry: Floats
    exit: Floats


@dataclass(frozen=True)
class Extract:
    """One element for each data row. `sex` and `status` are positions in SEXES and STATUSES, or -1 if unknown."""

    name: str
    # The file's header for each expected column that it has.
    found: Mapping[str, str]
    times: Dates | Ages
    sex: Ints
    status: Ints
    # NaN where blank.
    pension: Floats | None
    ids: pl.Series
    # Fingerprints, 0 where blank.
    postcodes: Ints | None
    # For each column that a row needs, the rows where it cannot be read.
    unreadable: Mapping[str, Bools]
    repeats: identity.Repeats
    notes: tuple[str, ...]
    # For the columns that are read only when something is grouped by them.
    table: "Table"
    levels: "Memory[Groups]" = field(default_factory=lambda: Memory(Limits.columns))
    windows: "Memory[Experience]" = field(default_factory=lambda: Memory(1))
    # The timeline's last reading of this file beside its other extracts.
    timelines: Memory[Any] = field(default_factory=lambda: Memory(1))
    # Stands for this file in another's memory, without keeping it alive.
    token: object = field(default_factory=object)

    @property
    def rows(self) -> int:
        return len(self.sex)

    @property
    def end_column(self) -> str:
        if isinstance(self.times, Ages):
            return "exit_age"
        return "end_date" if "end_date" in self.found else "date_of_death"


def suits(table: "Table") -> bool:
    return "date_of_birth" in table.found or {"entry_age", "exit_age"} <= table.found.keys()


def load(table: "Table") -> Extract:
    dated = _is_dated(table)
    _require_columns(table, dated)
    unreadable: dict[str, Bools] = {}
    notes: list[str] = []
    sex = _codes(table, "sex", unreadable) if "sex" in table.found else np.full(table.height, -1, np.int8)
    times: Dates | Ages
    if dated:
        times, status = _dates(table, unreadable, notes)
    else:
        times = Ages(_ages(table, "entry_age", unreadable), _ages(table, "exit_age", unreadable))
        status = _codes(table, "died" if "died" in table.found else "status", unreadable)
    pension = _pensions(table, notes) if "pension" in table.found else None
    table.settle()

    ids = table.text("id") if "id" in table.found else pl.repeat(None, table.height, dtype=pl.String, eager=True)
    postcodes = identity.postcode_prints(table.text("postcode")) if "postcode" in table.found else None
    repeats = identity.NO_REPEATS
    if isinstance(times, Dates):
        optional = (column for column in (pension, postcodes) if column is not None)
        read = [*vars(times).values(), status, *optional, *unreadable.values()]
        repeats = identity.repeats(ids, times.birth, sex, read, table.cells.select(table.others))
    return Extract(
        name=table.name,
        found=dict(table.found),
        times=times,
        sex=sex,
        status=status,
        pension=pension,
        ids=ids,
        postcodes=postcodes,
        unreadable={name: rows for name, rows in unreadable.items() if rows.any()},
        repeats=repeats,
        notes=(*table.notes, *notes),
        table=table,
    )


def _is_dated(table: "Table") -> bool:
    found = table.found.keys()
    if {"date_of_birth", "commencement_date"} <= found:
        return True
    if {"entry_age", "exit_age"} & found:
        return False
    return bool({"date_of_birth", "commencement_date"} & found) or "date" in map(table.kind, table.headers)


def _require_columns(table: "Table", dated: bool) -> None:
    found = table.found
    if not dated:
        table.require("entry_age", "exit_age", *([] if "status" in found else ["died"]))
        return
    outcome = [] if "date_of_death" in found else ["end_date"] if "status" in found else []
    table.require("id", "date_of_birth", "sex", "commencement_date", *outcome)
    if "status" not in found and "date_of_death" not in found:
        raise _no_sign_of_death(table)


def _no_sign_of_death(table: "Table") -> InputError:
    """An end date alone is never taken for a death."""
    texts = [header for header in table.others if table.kind(header) != "date"]
    texts += [table.found["died"]] if "died" in table.found else []
    dates = [header for header in table.headers if header in table.others or header == table.found.get("end_date")]
    name, headers, text = (
        ("status", texts, "Which column says whether each member is alive, dead or has left?")
        if texts and "end_date" in table.found
        else ("date_of_death", dates, "Which column holds dates of death, and no other kind of ending?")
    )
    choices = tuple(Choice(value=header, label=header) for header in headers)
    return InputError(
        f"{table.name} does not say who died: it needs a status column or a date_of_death column. An end date alone "
        "may be a transfer or a commutation. If such a column has another name, give it in columns.",
        [Question(text=text, param=("columns", name), choices=choices)] if choices else [],
    )


def _codes(table: "Table", name: str, unreadable: dict[str, Bools]) -> Ints:
    read: Ints = table.codes(name).values.to_physical().cast(pl.Int8).fill_null(-1).to_numpy()
    unreadable[name] = read < 0
    return read


def _ages(table: "Table", name: str, unreadable: dict[str, Bools]) -> Floats:
    ages: Floats = table.numbers(name).values.to_numpy()
    unreadable[name] = ~np.isfinite(ages)
    return ages


def _days(table: "Table", name: str, unreadable: dict[str, Bools]) -> Ints:
    if name not in table.found:
        return np.broadcast_to(np.int32(NEVER), table.height)
    parsed = table.dates(name)
    days: Ints = parsed.values.to_physical().fill_null(NEVER).to_numpy()
    unreadable[name] = parsed.unreadable.to_numpy() if name in OPTIONAL_DATES else days == NEVER
    return days


def _dates(table: "Table", unreadable: dict[str, Bools], notes: list[str]) -> tuple[Dates, Ints]:
    birth, commencement = (_days(table, name, unreadable) for name in ("date_of_birth", "commencement_date"))
    optional = {name: _days(table, name, unreadable) for name in OPTIONAL_DATES}
    for name in filter(table.found.__contains__, OPTIONAL_DATES):
        days = optional[name]
        placeholder = ((days >= FAR_FUTURE) & (days != NEVER)) | ((days <= FAR_PAST) & (days < commencement))
        if rows := int(np.count_nonzero(placeholder)):
            optional[name] = np.where(placeholder, NEVER, days)
            notes.append(f"The {TITLES[name]} is a placeholder on {wording.count(rows, 'row')}, and taken as blank.")
    end, death, transfer_in, reported = optional.values()

    if "status" in table.found:
        status = _codes(table, "status", unreadable)
    else:
        dead = (death != NEVER) | unreadable["date_of_death"]
        status = np.select([dead, end != NEVER], [DEAD, OTHER], ALIVE).astype(np.int8)
        notes.append("With no status column, a row is dead if it has a date of death, and has left if it has ended.")
    if "date_of_death" in table.found:
        end = np.where((death != NEVER) & (status <= DEAD), death, end)
    begin = commencement
    if "transfer_in_date" in table.found:
        begin = np.where(transfer_in == NEVER, commencement, np.maximum(commencement, transfer_in))
    return Dates(birth, commencement, transfer_in, begin, end, reported), status


def _pensions(table: "Table", notes: list[str]) -> Floats:
    parsed = table.numbers("pension")
    if rows := int(parsed.unreadable.sum()):
        notes.append(f"The pension is not a number on {wording.count(rows, 'row')}, and taken as blank.")
    pensions: Floats = parsed.values.to_numpy()
    return pensions
