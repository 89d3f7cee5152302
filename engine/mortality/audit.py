"""Can the data be trusted? Each check looks for the trace that a known fault of administration leaves."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import polars as pl

from engine.findings import Rule, Status
from engine.mortality import accounting, identity, rules
from engine.mortality.accounting import Ledger
from engine.mortality.columns import DEAD
from engine.mortality.dates import YEAR, as_date, new_years_days
from engine.mortality.deviance import deviances
from engine.mortality.extract import Dates
from engine.mortality.risk_sets import RiskSet, log_rank
from engine.params import Params


@dataclass(frozen=True)
class Check:
    """`sign` says which part of the rule fired, or why it could not be applied; `rows` how many records bear it out."""

    status: Status
    value: float | None = None
    subject: str | None = None
    sign: str | None = None
    rows: int | None = None


NO_COLUMNS = Check("info", sign="no_columns")


def audit(ledger: Ledger, params: Params) -> dict[str, Check]:
    """Every check but `sex_gap`, which alone depends on the start age."""
    checks: tuple[tuple[Rule, Callable[[Ledger, Rule], Check]], ...] = (
        (rules.MISSING_DEATHS, missing_deaths),
        (rules.POSTCODE_ON_DEATHS, postcode_on_deaths),
        (rules.PENSION_ON_DEATHS, pension_on_deaths),
        (rules.DEFAULT_BIRTH_DATES, default_birth_dates),
        (rules.DUPLICATES, duplicates),
        (rules.REJECTED_ROWS, rejected_rows),
        (rules.DATE_ORDER, date_order),
        (rules.BULK_TRANSFER, bulk_transfer),
    )
    with ThreadPoolExecutor(2) as pool:
        running = {rule.id: pool.submit(check, ledger, rule.under(params)) for rule, check in checks}
    return {name: check.result() for name, check in running.items()}


def audit_table(checks: dict[str, Check]) -> pl.DataFrame:
    schema = {"check": str, "status": str, "value": float, "subject": str, "sign": str, "rows": int}
    return pl.DataFrame([(name, *vars(check).values()) for name, check in checks.items()], schema, orient="row")


def sex_gap(sexes: Sequence[RiskSet], start_age: float, rule: Rule) -> Check:
    """Men die sooner than women in every large population, so a file where they do not has a bad sex column."""
    if not sexes:
        return NO_COLUMNS
    men_first = sexes[::-1]
    test = log_rank(men_first, start_age)
    deaths = int(test.observed.sum())
    if not (test.observed.all() and test.expected.all()):
        return Check("info", sign="few_deaths", rows=deaths)
    men, women = test.observed / test.expected
    ratio = float(men / women)
    if test.observed.min() < rule["deaths"]:
        return Check("info", ratio, sign="few_deaths", rows=deaths)
    if test.z < rule["least_z"]:
        return Check("red", ratio, sign="reversed" if test.z < -2 else "no_gap", rows=deaths)
    young = log_rank(men_first, start_age, 75)
    if young.observed.min() >= 200 and young.z < 0:
        return Check("red", ratio, sign="reversed_young", rows=deaths)
    return Check("green" if rule["low"] <= ratio <= rule["high"] else "amber", ratio, rows=deaths)


def postcode_on_deaths(ledger: Ledger, rule: Rule) -> Check:
    """Some administrators move the dead to their own address, which makes that postcode look lethal."""
    prints, dead = ledger.extract.postcodes, ledger.spells.dead
    if prints is None:
        return NO_COLUMNS
    suspects = np.unique(identity.recurring(prints[dead], max(1, int(np.ceil(rule["deaths"])))))
    rows = identity.rows_among(prints, suspects)
    rows = rows[ledger.observed[rows]]
    died = np.zeros(len(prints), bool)
    died[dead] = True
    deaths, records = pl.col("died").sum(), pl.len()
    elsewhere = (len(dead) - deaths) / (int(np.count_nonzero(ledger.observed)) - records)
    lethal = (
        pl.DataFrame({"row": rows, "postcode": prints[rows], "died": died[rows]})
        .group_by("postcode")
        .agg(pl.col("row").min(), deaths, lethal=(deaths / records >= rule["share"]) & (elsewhere < 0.8))
        .filter("lethal")
        .sort(-pl.col("died").cast(pl.Int64), "row")
    )
    if lethal.is_empty():
        return Check("green")
    postcode = ledger.extract.table.text("postcode")[lethal["row"][0]]
    return Check("red", lethal["died"][0], postcode or "", "shared" if postcode else "blank")


def pension_on_deaths(ledger: Ledger, rule: Rule) -> Check:
    """Some systems wipe the pension at death, which makes small pensions look lethal."""
    if ledger.pension is None:
        return NO_COLUMNS
    wiped = ((ledger.pension == 0) | np.isnan(ledger.pension)) & ledger.observed
    deaths, wiped_deaths = len(ledger.spells.dead), int(np.count_nonzero(wiped[ledger.spells.dead]))
    others, wiped_others = int(np.count_nonzero(ledger.observed)) - deaths, np.count_nonzero(wiped) - wiped_deaths
    excess = float(wiped_deaths / deaths - wiped_others / max(others, 1))
    # Rounded, so that a difference that is exactly on a mark reaches it.
    reached = [name for name in ("red", "amber") if round(excess, 12) >= rule[name] and wiped_deaths >= rule["deaths"]]
    return Check("red" if "red" in reached else "amber" if reached else "green", excess, rows=wiped_deaths)


def default_birth_dates(ledger: Ledger, rule: Rule) -> Check:
    dates = ledger.extract.times
    if not isinstance(dates, Dates):
        return NO_COLUMNS
    births = np.delete(
        dates.birth, ledger.reasons.rows([accounting.UNREADABLE, accounting.DUPLICATE, accounting.MERGED])
    )
    first, last = int(births.min()), int(births.max())
    counts = np.bincount(births - first)
    around = np.convolve(counts, np.ones(61, int))[30:-30] - counts
    heaps = counts * ((counts >= 10) & (60 * counts > rule["multiple"] * around))
    if heaps.any():
        return Check("red", int(heaps.max()), as_date(first + heaps.argmax()).isoformat())
    days = new_years_days(first, last)
    on_new_year = counts[days - first]
    rows = int(on_new_year.sum())
    if rows >= 20 and rows / len(births) > rule["new_year"]:
        return Check("amber", rows, as_date(days[on_new_year.argmax()]).isoformat())
    return Check("green")


def duplicates(ledger: Ledger, rule: Rule) -> Check:
    extract = ledger.extract
    if not ledger.calendar:
        return NO_COLUMNS
    repeats, matches = ledger.reasons.count(accounting.DUPLICATE), 0
    if extract.postcodes is not None:
        people = identity.with_birth_and_sex(extract.postcodes, ledger.calendar.birth, extract.sex)
        matches = len(identity.recurring(people[ledger.observed & (extract.postcodes != 0)]))
    suspect = repeats > 0 or matches / extract.rows > rule["amber"]
    status: Status = "red" if (repeats + matches) / extract.rows > rule["red"] else "amber" if suspect else "green"
    return Check(status, repeats + matches, rows=repeats)


def rejected_rows(ledger: Ledger, rule: Rule) -> Check:
    rows = ledger.reasons.count(*range(accounting.UNREADABLE, accounting.MERGED))
    return Check(rule.grade(rows / ledger.extract.rows), rows, rows=ledger.extract.rows)


def date_order(ledger: Ledger, rule: Rule) -> Check:
    rows = ledger.reasons.count(accounting.DATE_ORDER)
    return Check(rule.grade(rows / ledger.extract.rows), rows, rows=ledger.extract.rows)


def bulk_transfer(ledger: Ledger, rule: Rule) -> Check:
    calendar, dates = ledger.calendar, ledger.extract.times
    if not (calendar and isinstance(dates, Dates)):
        return NO_COLUMNS
    left = ledger.observed & (ledger.outcome > DEAD)
    joined = ledger.observed & (dates.transfer_in == calendar.entry) & (calendar.entry >= calendar.first_day)
    found = []
    for sign, days in (("out", calendar.exit[left]), ("in", calendar.entry[joined])):
        moves = calendar.by_day(days)
        if moves.max() >= rule["rows"]:
            bulk = moves * ((moves >= rule["rows"]) & (moves / np.maximum(calendar.in_view(), 1) >= rule["share"]))
            found.append((int(bulk.max()), as_date(calendar.first_day - 1 + bulk.argmax()).isoformat(), sign))
    rows, day, sign = max(found, key=lambda move: move[0], default=(0, "", ""))
    return Check("amber", rows, day, sign) if rows else Check("green")


def missing_deaths(ledger: Ledger, rule: Rule) -> Check:
    """Deaths from before a change of system are often left behind, while the survivors keep their start dates."""
    calendar = ledger.calendar
    if not calendar:
        return NO_COLUMNS
    # exp(0.1 age) is a life's own term times the day's. Both are centred so that neither overflows.
    centre, slope = (calendar.first_day + calendar.last_day) / 2, 0.1 / YEAR
    days = np.arange(calendar.first_day - 1, calendar.last_day + 1)
    lives = np.exp(slope * (centre - calendar.birth)) * ledger.observed
    weight = np.cumsum(calendar.in_view(lives) * np.exp(slope * (days - centre)))
    deaths = np.cumsum(calendar.by_day(calendar.exit[ledger.spells.dead]))

    splits = new_years_days(calendar.first_day, calendar.last_day)
    share = weight[splits - calendar.first_day] / weight[-1]
    inside = (share > 1e-9) & (share < 1 - 1e-9)
    if not inside.any():
        return Check("green")
    splits, p = splits[inside], share[inside]
    before, total = deaths[splits - calendar.first_day], deaths[-1]
    deviance = deviances(before, total * p) + deviances(total - before, total * (1 - p))
    with np.errstate(divide="ignore"):
        ratio = (before / p) / ((total - before) / (1 - p))
    fired = (ratio < rule["ratio"]) & (deviance > rule["deviance"])
    split = np.argmax(deviance * fired if fired.any() else deviance)
    return Check("red" if fired.any() else "green", float(ratio[split]), as_date(splits[split]).isoformat())
