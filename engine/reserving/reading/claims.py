"""Claim transactions, and the triangles of payments and counts that they make."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import polars as pl
import polars.selectors as cs

from engine import wording
from engine.errors import InputError
from engine.reading.spec import Column
from engine.reading.table import Table
from engine.reserving.reading.entries import Figures
from engine.reserving.reading.long import cells_of
from engine.reserving.reading.periods import Grain, check_span
from engine.reserving.triangle import Claims, Triangle

COLUMNS = (
    Column("claim_id", "Claim", "text", ("claim number", "claim no", "claim ref", "claim reference")),
    Column("accident_date", "Date of accident", "date", ("loss date", "date of loss", "occurrence date")),
    Column("report_date", "Date reported", "date", ("reported date", "notification date", "date notified")),
    Column("payment_date", "Date of payment", "date", ("paid date", "date paid", "transaction date")),
    Column("amount", "Amount paid", "number", ("payment", "payment amount", "paid amount", "paid")),
    Column("close_date", "Date closed", "date", ("closed date", "closure date", "settlement date")),
)
_NEEDED = ("accident_date", "payment_date", "amount")
_LAST_DAYS = 7


@dataclass(frozen=True, eq=False)
class Transactions:
    name: str
    # claim_id, accident_date, report_date and close_date.
    claims: pl.DataFrame
    # claim (its row in `claims`), payment_date and amount.
    payments: pl.DataFrame
    # Whether the file tells when each claim was reported, and when closed. If not, there is no such count.
    has_reports: bool
    has_closures: bool

    @cached_property
    def last_date(self) -> date:
        columns = [*self.claims.select(cs.date()), self.payments["payment_date"]]
        return max(day for column in columns if isinstance(day := column.max(), date))

    def valuation(self, grain: Grain, given: date | None) -> int:
        if given:
            return grain.ending(given)
        period = grain.of(self.last_date)
        if not grain.dated(period) or (grain.last_day(period) - self.last_date).days >= _LAST_DAYS:
            raise InputError(
                f"{self.name} stops on {wording.full_date(self.last_date)}, part-way through a {grain.name}. "
                f"Read as a whole {grain.name}, that would understate every origin, so a valuation date is needed.",
                [grain.question(period - 1)],
            )
        return period

    def triangle(self, grain: Grain, valuation: int) -> Triangle:
        period = (12 * cs.date().dt.year() + cs.date().dt.month() - 1).cast(pl.Int64) // grain.months
        claims = self.claims.with_columns(period.name.keep())
        seen = claims["report_date"] <= valuation
        claims = claims.filter(seen)
        if claims.is_empty():
            raise InputError(f"{self.name} has no claim reported by the valuation date.", [grain.question(0)])
        first = int(claims["accident_date"].to_numpy().min())
        periods = valuation - first + 1
        check_span(self.name, periods, f"{grain.name}s")
        payments = self.payments.with_columns(period.name.keep()).filter(pl.col("payment_date") <= valuation)
        closed = claims["close_date"].fill_null(valuation + 1).to_numpy()
        known = Claims(
            ids=claims["claim_id"],
            origin=claims["accident_date"].to_numpy() - first,
            reported=claims["report_date"].to_numpy() - first,
            closed=np.where(closed <= valuation, closed - first, -1),
            payment_claim=(seen.to_numpy().cumsum() - 1)[payments["claim"].to_numpy()],
            payment_period=payments["payment_date"].to_numpy() - first,
            payment_amount=payments["amount"].to_numpy(),
        )
        # A recent origin with no claim reported yet is kept, or its reserve would be nil without a word.
        paid, reported, finalised = known.accumulated(periods, periods, periods)
        return Triangle(
            origins=tuple(map(grain.label, range(first, valuation + 1))),
            cumulative=paid,
            periods=periods,
            periods_a_year=grain.periods_a_year,
            reported=reported if self.has_reports else None,
            finalised=finalised if self.has_closures else None,
            claims=known if self.has_reports and self.has_closures else None,
        )


def read_claims(table: Table, notes: list[str]) -> Transactions:
    table.require(*_NEEDED)
    dates = {c.name: table.dates(c.name) for c in COLUMNS if c.kind == "date" and c.name in table.found}
    amounts, named = table.numbers("amount"), "claim_id" in table.found
    ids = table.text("claim_id") if named else pl.int_range(table.height, eager=True).cast(pl.String).alias("claim_id")
    table.settle()
    for name, parsed in dates.items():
        _refuse_any(table, parsed.unreadable, name, "is not a date")
    Figures.of(cells_of(table, "amount"), amounts).checked()
    rows = pl.DataFrame([ids, amounts.values, *(parsed.values for parsed in dates.values())])
    reports = "report_date" in dates and not rows["report_date"].is_null().all()
    rows = rows.with_row_index().with_columns(
        report_date=pl.col("report_date" if reports else "accident_date"),
        close_date=pl.col("close_date") if "close_date" in dates else pl.lit(None, pl.Date),
        first_row=pl.first("index").over("claim_id"),
    )
    _check(table, rows, "the claim was reported" if reports else "the accident")

    # A claim that has been paid is known of, whatever its report date says.
    if (rows["payment_date"] < rows["report_date"]).any():
        notes.append("A claim paid before its report date was taken as reported on the day of that payment.")
    rows = rows.with_columns(claim=(pl.col("first_row") == pl.col("index")).cum_sum().gather("first_row") - 1)
    claims = rows.group_by("claim", maintain_order=True).agg(
        pl.col("claim_id", "accident_date").first(),
        pl.min_horizontal("report_date", "payment_date").min(),
        pl.col("close_date").max(),
    )
    payments = rows.select("claim", "payment_date", "amount").drop_nulls()
    on_claims = f" on {wording.count(claims.height, 'claim')}" * named
    notes.append(f"The file holds {wording.count(payments.height, 'payment')}{on_claims}.")
    given = {"claim_id": named, "report_date": reports, "close_date": "close_date" in dates}
    if absent := [name for name in given if not given[name]]:
        notes.append(f"It has no {wording.listing(absent, 'or')}, so methods that follow claims to closure cannot run.")
    return Transactions(table.name, claims.drop("claim"), payments, named and reports, named and given["close_date"])


def _check(table: Table, rows: pl.DataFrame, opening: str) -> None:
    accident, report, payment, close = map(pl.col, ("accident_date", "report_date", "payment_date", "close_date"))
    faults = [
        *((pl.col(name).is_null(), name, "is blank") for name in ("claim_id", "accident_date", "report_date")),
        (payment.is_null() & (pl.col("amount") != 0), "payment_date", "is blank, though the row has an amount"),
        (payment.is_not_null() & pl.col("amount").is_null(), "amount", "is blank, though the row has a payment date"),
        (report < accident, "report_date", "is before the accident"),
        (payment < accident, "payment_date", "is before the accident"),
        (close < report, "close_date", f"is before {opening}"),
        (accident != accident.gather("first_row"), "accident_date", "differs from the claim's first row"),
        (report != report.gather("first_row"), "report_date", "differs from the claim's first row"),
    ]
    for faulty, name, fault in faults:
        _refuse_any(table, rows.select(faulty).to_series(), name, fault)


def _refuse_any(table: Table, faulty: pl.Series, name: str, fault: str) -> None:
    if len(where := faulty.arg_true()):
        others = f" ({wording.count(len(where), 'row')} in all)" if len(where) > 1 else ""
        raise InputError(f"{table.place(where[0], name)} {fault}{others}. Correct it, or delete the row.")
