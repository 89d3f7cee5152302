"""What is never guessed: which amounts, up to when, paid or incurred, and whether they are running totals."""

import re
from typing import Literal

import numpy as np

from engine import wording
from engine.arrays import Floats
from engine.errors import Choice, InputError, Question
from engine.reading import headers
from engine.reading.cells import Remarks, shorten
from engine.reserving.reading.entries import Entries
from engine.reserving.reading.params import TriangleParams

Basis = Literal["paid", "incurred", "unknown"]
_FEWEST_LAGS = 6
_LEAST_KEPT = 0.75
_MOST_FALLS = 0.25


def amounts_column(entries: Entries, wanted: str | None, remarks: Remarks) -> str:
    """Where there is a doubt, the likeliest stands in, so that the other questions can be asked with this one."""
    offered = entries.offered
    written = {figures.header: name for name, figures in entries.columns.items()}
    choices = tuple(Choice(value=name, label=shorten(entries.columns[name].header)) for name in offered)
    question = Question(
        text="Which column holds the amounts?", param=("value",), choices=choices, suggestion=offered[0]
    )
    if wanted and not entries.wide:
        if name := headers.lookup(wanted, entries.columns) or written.get(headers.lookup(wanted, written) or ""):
            return name
        raise InputError(f'{entries.name} has no column "{wanted}".', [question])
    rivals = [name for name in offered if name in ("paid", "incurred")] or offered
    if offered[0] != "value" and len(rivals) > 1:
        remarks.doubt(f"{entries.name} has more than one column of amounts: {wording.listing(rivals)}.", question)
    return offered[0]


def basis_of(entries: Entries, column: str, params: TriangleParams) -> Basis:
    name = f"{params.value or ''} {column} {entries.columns[column].header}".casefold()
    paid, incurred = bool(re.search("(?<!un)paid", name)), "incurred" in name
    return params.basis or ("unknown" if paid == incurred else "paid" if paid else "incurred")


def valuation_period(entries: Entries, amounts: Floats, remarks: Remarks) -> int:
    """With no date given it is the last origin's period, unless the figures run on past that or stop short of it."""
    origins, lags = amounts.shape
    calendar = np.add.outer(np.arange(origins), np.arange(lags))
    real = np.abs(amounts) > 0
    later, last = calendar >= origins, int(entries.origin.max())
    latest = amounts[np.arange(origins), np.minimum(np.arange(origins)[::-1], lags - 1)]
    repeats = (np.isnan(amounts) | (amounts == latest[:, None]))[later].all()
    if real[later].any() and not repeats:
        news = later & real & (amounts != latest[:, None])
        row, lag = np.argwhere(news if news.any() else later & real)[0]
        problem = (
            f"{entries.name} has figures after {entries.labels[-1]}, its last origin, as at origin "
            f"{entries.labels[row]}, lag {lag + 1}. They may be a closed book's history, or someone's projection."
        )
        # A rectangle filled to its far corner is more often a projection.
        suggested = last if real[-1, -1] else entries.first + int(calendar[real].max())
    elif not real[calendar == origins - 1].any():
        problem = (
            f"The latest diagonal of {entries.name}, which ends at origin {entries.labels[-1]}, lag 1, is all zeros or "
            f"blanks: that {entries.grain.name} may not have happened yet."
        )
        suggested = entries.first + int(calendar[real].max(initial=0))
    else:
        return last
    if not entries.grain.dated(last):
        raise InputError(f"{problem} Label the origins with their years, and then set valuation_date.")
    remarks.doubt(problem, entries.grain.question(suggested))
    return suggested


def check_cumulative(name: str, past: Floats, periods: int, basis: Basis, remarks: Remarks) -> None:
    """Ask, unless the amounts behave as running totals do. `past` is NaN in the future."""
    origins, lags = past.shape
    oldest = np.arange((origins + 1) // 2)
    latest = past[oldest, np.minimum(periods - 1 - oldest, lags - 1)]
    peaks = np.fmax.reduce(past[oldest], axis=1)[~np.isnan(latest)]
    steps = np.diff(past, axis=1)
    falls, known = np.count_nonzero(steps < 0), np.count_nonzero(~np.isnan(steps))
    fading = bool(np.nansum(latest) < _LEAST_KEPT * peaks.sum())
    if fading:
        reason = "the oldest origins end well below their peaks"
    elif basis != "incurred" and falls > _MOST_FALLS * known:
        reason = f"{falls} of its {known} steps from one lag to the next are falls"
    elif lags < _FEWEST_LAGS:
        reason = f"with under {_FEWEST_LAGS} lags, the figures cannot show which"
    else:
        return
    remarks.doubt(f"{name} may be incremental and not cumulative: {reason}.", cumulative_question(not fading))


def cumulative_question(suggestion: bool | None) -> Question:
    choices = (
        Choice(value=True, label="Cumulative: each is the total to date"),
        Choice(value=False, label="Incremental: each is one period's amount"),
    )
    return Question(
        text="Are the amounts running totals?", param=("cumulative",), choices=choices, suggestion=suggestion
    )
