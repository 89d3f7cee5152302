"""Refuse rather than draw a wrong curve. Where a setting would settle the doubt, the refusal asks for it."""

import math
from collections import Counter
from datetime import date

import numpy as np
import polars as pl

from engine import wording
from engine.arrays import Ints
from engine.errors import Choice, InputError, Question
from engine.mortality import accounting
from engine.mortality.accounting import Calendar, Ledger, Reasons
from engine.mortality.columns import DEAD
from engine.mortality.dates import NEVER, as_date, day_number, month_ends
from engine.mortality.extract import Dates, Extract
from engine.mortality.params import ALIVE_WITH_END_DATE, ExtractParams

# Fewer rows or deaths than this are stray faults, which never stop a study.
STRAY = 5
FAULT_WORDS = {
    accounting.UNREADABLE: "a blank or unreadable cell",
    accounting.MISSING_END_DATE: "no end date",
    accounting.DATE_ORDER: "dates or ages out of order",
    accounting.IMPLAUSIBLE_AGE: "an impossible age",
}


def likely_extract_date(dates: Dates) -> date | None:
    """The month end on or after the latest date with another in the 90 days before it: a lone one may be mistyped.

    Where deaths are reported almost daily and then every date stops dead, it is that last day. Weeks in which nothing
    could have been reported would pass for weeks in which nobody died.
    """
    columns = (dates.commencement, dates.transfer_in, dates.end, dates.reported)
    days = pl.concat([pl.Series(column) for column in columns]).unique().sort().to_numpy()
    days = days[days != NEVER]
    close = days[1:][np.diff(days) <= 90]
    latest = close if len(close) else days
    if not len(latest):
        return None
    last = int(latest[-1])
    recent = np.unique(dates.reported[(dates.reported > last - 90) & (dates.reported <= last)])
    stops_dead = len(recent) >= 45 and _month_end(last) - last > 2 * np.diff(recent).max()
    return as_date(last if stops_dead else _month_end(last))


def _month_end(day: int) -> int:
    return int(month_ends(day, day)[0])


def date_param(role: str) -> str:
    return "extract_date" if role == "extract" else f"{role}_extract_date"


def _extract_date_question(suggestion: date | None, role: str = "extract") -> Question:
    file = "this file" if role == "extract" else f"the {role} extract"
    text = f"On what date was {file} taken from the administration system?"
    return Question(text=text, param=(date_param(role),), kind="date", suggestion=suggestion and suggestion.isoformat())


def check_dates(extract: Extract, dates: Dates, reasons: Reasons, params: ExtractParams, role: str = "extract") -> None:
    """The doubts that must be settled before rows can be accounted for, all asked at once."""
    problems, questions = [], []
    extract_date = params.extract_date or likely_extract_date(dates)
    if not params.extract_date:
        problems.append(f"We need the extract date of {extract.name}: the living are counted as alive up to that day.")
        problems += ["The date suggested is only a guess from the latest dates in the file."] * bool(extract_date)
        if extract_date and (month_end := as_date(_month_end(day_number(extract_date)))) != extract_date:
            problems.append(f"Its dates stop on {extract_date}, short of the month end, {month_end}.")
        questions.append(_extract_date_question(extract_date, role))
    extract_day = day_number(extract_date) if extract_date else NEVER
    sound = reasons.codes == accounting.USED

    ended = np.flatnonzero(accounting.alive_but_ended(extract, dates, extract_day) & sound)
    if len(ended) and not params.alive_with_end_date:
        place = extract.table.place(int(ended[0]), extract.end_column)
        rows = wording.count(len(ended), "row")
        problems.append(f"On {rows} a member is marked alive but has a past end date, first at {place}.")
        choices = tuple(Choice(value=value, label=label) for value, label in ALIVE_WITH_END_DATE.items())
        text = "What happened to members who are marked alive but have an end date?"
        questions.append(Question(text=text, param=("alive_with_end_date",), choices=choices))

    late = np.count_nonzero((extract.status == DEAD) & (dates.end > extract_day) & (dates.end != NEVER) & sound)
    if late >= STRAY and params.extract_date:
        problems.append(
            f"{late:,} deaths in {extract.name} are dated after the extract date, "
            f"{wording.full_date(params.extract_date)}. "
            f"Correct {date_param(role)}; to stop the study earlier than that, use study_end."
        )
        questions.append(_extract_date_question(likely_extract_date(dates), role))
    if problems:
        raise InputError(" ".join(problems), questions)


def check_losses(ledger: Ledger, params: ExtractParams) -> None:
    """Rows are seldom lost at random, so losing many biases the curves."""
    extract, reasons = ledger.extract, ledger.reasons
    lost = np.append(reasons.rows(FAULT_WORDS), ledger.dead_on_entry)
    dead = ledger.status == DEAD
    deaths = int(np.count_nonzero(dead) - dead[reasons.rows([accounting.DUPLICATE, accounting.MERGED])].sum())
    losses = ((lost, extract.rows, "rows"), (lost[dead[lost]], deaths, "deaths"))
    for rows, whole, noun in losses:
        if len(rows) >= STRAY and len(rows) / whole > params.max_rejected_share:
            enough = min(1, math.ceil(100 * max(len(rows) / max(whole, 1) for rows, whole, _ in losses) + 1e-9) / 100)
            # No suggestion: a biased curve should not be one click away.
            question = Question(
                text="It is best to correct the file. To go on without the faulty rows, what share of the rows or "
                f"deaths may be lost? This file needs {enough:g}, which is {enough:.0%}.",
                param=("max_rejected_share",),
                kind="number",
            )
            raise InputError(
                f"{len(rows):,} of the {whole:,} {noun} in {extract.name} ({wording.percent(len(rows) / whole, 3)}) "
                f"cannot be used, which is more than max_rejected_share allows "
                f"({wording.percent(params.max_rejected_share, 3)}). {_commonest(ledger, rows)}",
                [question] if len(ledger.spells.dead) else [],
            )
    if not len(ledger.spells.dead):
        cause = _commonest(ledger, lost) if len(lost) else "Check the status column, study_start and study_end."
        raise InputError(f"There is no death left to study in {extract.name}, whatever max_rejected_share is. {cause}")


def _commonest(ledger: Ledger, lost: Ints) -> str:
    causes = {
        (f"{FAULT_WORDS[reason]} ({accounting.REASONS[reason]})", column): np.intersect1d(
            rows, lost, assume_unique=True
        )
        for (reason, column), rows in ledger.reasons.taken.items()
        if reason in FAULT_WORDS
    }
    end_column = ledger.extract.end_column
    causes["a death at the moment of entry", end_column] = ledger.dead_on_entry
    (words, column), count = Counter({cause: len(rows) for cause, rows in causes.items()}).most_common(1)[0]
    place = ledger.extract.table.place(int(causes[words, column].min()), column)
    return f"The commonest reason, on {wording.count(count, 'row')}, is {words} in {column}, first at {place}."


def check_recent_deaths(ledger: Ledger, dates: Dates, calendar: Calendar) -> None:
    """Deaths that dry up before the end mean a wrong extract date, or deaths still to be reported."""
    ago = calendar.last_day - calendar.exit[ledger.spells.dead]
    gap = int(ago.min())
    recent, year_before = (int(np.count_nonzero((ago >= start) & (ago < start + 91))) for start in (0, 365))
    study_end = pl.Series([as_date(calendar.last_day)]).dt.offset_by("-6mo").item()
    if gap > 180 and np.count_nonzero(ago < gap + 365) >= 20:
        sign = f"The last death in {ledger.extract.name} is {gap:,} days before the extract date."
        study_end = min(study_end, as_date(calendar.last_day - gap))
    elif year_before - recent > 4 * np.sqrt(year_before + recent):
        sign = (
            f"The last three months of {ledger.extract.name} hold {wording.count(recent, 'death')}, "
            f"against {year_before:,} a year earlier."
        )
    else:
        return
    likely = likely_extract_date(dates)
    if likely and calendar.last_day - day_number(likely) > 31:
        question = _extract_date_question(likely)
    else:
        text = "Recent deaths seem not to have been reported yet. On what date should the study stop?"
        question = Question(text=text, param=("study_end",), kind="date", suggestion=study_end.isoformat())
    raise InputError(
        f"{sign} Either extract_date is too late, or deaths are still to be reported: then set study_end to "
        f"{study_end}. A study_end on the extract date accepts the file as it is.",
        [question],
    )
