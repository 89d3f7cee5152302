"""From a history's file to one series, oldest first, in known units."""

import math
import re
from dataclasses import dataclass

import numpy as np

from engine import wording
from engine.arrays import Bools, Floats, Ints
from engine.errors import Choice, InputError, ParamError, Question
from engine.ersatz.series.history import History
from engine.ersatz.series.params import ORDERS, UNITS, Kind, SeriesParams
from engine.ersatz.series.timeline import Timeline
from engine.reading.cells import shorten

# Squares of sums of larger values would overflow.
LARGEST_VALUE = 1e100
_RATES = ("return", "inflation")
_NEED_AN_ORDER = ("price", "inflation")
_CHAINED = ("price", "return", "inflation")
_OF_FIGURES = re.compile(
    r"loss|claim|amount|incurred|paid|cost|profit|gain|p ?[&n] ?l\b|return|price|level|close|inflation|[cr]pi", re.I
)
_OF_COUNTS = re.compile(r"(?<![a-z])(n|nos?|num|nr|numbers?|counts?|freq|frequency|id|ref|reference)(?![a-z])|#", re.I)


@dataclass(frozen=True, eq=False)
class Seen:
    """The chosen column as written, oldest first as far as is known. 3.1% is 0.031, and marked in `per_cent`."""

    header: str
    values: Floats
    per_cent: Bools
    # The table's rows in this order, to name a cell.
    rows: Ints
    timeline: Timeline | None
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Series:
    """Oldest first. Losses, profits and price levels are as written. Inflation is log growth.

    Returns are simple fractions or, where `units` is "log", logs. `units` is None for all but returns and inflation.
    """

    header: str
    kind: Kind
    units: str | None
    values: Floats
    # One time for each loss or rate, so one fewer than there are price levels.
    timeline: Timeline | None
    notes: tuple[str, ...]

    def period(self, block: int = 1) -> str:
        """How far apart the observations are, once `block` of them make one."""
        return self.timeline[block - 1 :: block].period() if self.timeline else "observation"


def look(history: History, params: SeriesParams, kind: Kind | None = None) -> Seen:
    """What can be seen before the kind of history is known. The only question is which column to study."""
    table, timeline = history.table, history.timeline
    header = _header(history, params, kind)
    figures = history.figures[header]
    _check_cells(history, header)
    if kind not in _CHAINED:
        _check_total(history, header)
    rows, notes = np.arange(table.height), []
    if timeline:
        for row in np.flatnonzero(np.isnan(timeline.ticks)).tolist():
            raise InputError(f"{table.place(row, timeline.headers[-1])}: the time is missing or cannot be read.")
        rows = np.argsort(timeline.ticks, kind="stable")
        if (np.diff(rows) < 0).any():
            notes.append(f"The rows were sorted by {_quoted(timeline.headers)}, oldest first.")
    elif params.order == "newest_first":
        rows = rows[::-1]
        notes.append("The rows were reversed, to put the oldest first.")
    else:
        notes.append("The file has no time column, so its first row was taken as the oldest.")
    return Seen(header, figures.values[rows], figures.per_cent[rows], rows, timeline and timeline[rows], tuple(notes))


def read(history: History, params: SeriesParams, kind: Kind) -> Series:
    if kind == "return" and params.units == "index":
        raise ParamError('units: "index" is for inflation. For the levels of an index, set kind to "price".')
    seen = look(history, params, kind)
    if kind in _CHAINED:
        _check_unbroken(history, seen)
    doubts = _order_doubt(history, params, kind) | (_units_doubt(seen, params, kind) if kind in _RATES else {})
    if doubts:
        raise InputError(" ".join(doubts), list(doubts.values()))
    units = _units(seen, params) if kind in _RATES else None
    values = np.where(seen.per_cent, seen.values, seen.values / 100) if units == "percent" else seen.values
    levels, simple = kind == "price" or units == "index", units in ("fraction", "percent")
    if units in (None, "index") and seen.per_cent.any():
        bare = ~seen.per_cent & (values != 0)
        _refuse(history, seen, min(bare, seen.per_cent, key=np.sum), "Write every value as a percentage, or none.")
    if levels:
        _refuse(history, seen, values < 1 / LARGEST_VALUE, "A price or an index level must be positive.")
    if simple:
        _refuse(history, seen, values <= -1, "A rate cannot be −100% or lower. Check the cell, and the units.")
    if kind == "inflation":
        values = np.diff(np.log(values)) if levels else np.log1p(values) if simple else values
    timeline = seen.timeline[1:] if seen.timeline and levels else seen.timeline
    return Series(seen.header, kind, units, values, timeline, (*history.table.notes, *seen.notes))


def _quoted(headers: tuple[str, ...] | list[str]) -> str:
    return wording.listing(f'"{shorten(header)}"' for header in headers[:30])


def _header(history: History, params: SeriesParams, kind: Kind | None) -> str:
    table, candidates = history.table, list(history.figures)
    if not candidates:
        raise InputError(
            f"{table.name} has no column of numbers to study; they are missing or written as text. "
            f"Its columns are {_quoted(table.headers)}."
        )
    if params.column is not None:
        header = params.column if params.column in candidates else table.header(params.column)
        problem = f'{table.name} has no column of numbers to study called "{shorten(params.column)}".'
    else:
        header = table.found.get(history.name) or (candidates[0] if len(candidates) == 1 else None)
        problem = f"{table.name} has more than one column of numbers: {_quoted(candidates)}."
    if header in candidates:
        return header
    likely = [name for name in candidates if _names_figures(name) and not _counts_rows(history.figures[name].values)]
    question = Question(
        text="Which column should be studied?",
        param=("column",),
        choices=tuple(Choice(value=name, label=shorten(name)) for name in candidates),
        # A suggestion is often accepted unread, so a guess among several is worse than none.
        suggestion=likely[0] if len(likely) == 1 else None,
    )
    doubts = {problem: question} | _order_doubt(history, params, kind)
    raise InputError(" ".join(doubts), list(doubts.values()))


def _names_figures(header: str) -> bool:
    """Such as "Net loss", but not "No. of claims" or "ClaimCount"."""
    return bool(_OF_FIGURES.search(header)) and not _OF_COUNTS.search(re.sub("(?<=[a-z])(?=[A-Z])", " ", header))


def _counts_rows(values: Floats) -> bool:
    return len(values) > 2 and bool((np.diff(values) == 1).all() or (np.diff(values) == -1).all())


def _check_cells(history: History, header: str) -> None:
    table, values = history.table, history.figures[header].values
    if (missing := np.isnan(values)).any():
        row, count = int(missing.argmax()), int(missing.sum())
        cell = table.text(header)[row]
        cause = "the cell is blank" if cell is None else f'"{shorten(cell)}" is not a number'
        others = f" ({count:,} are missing in all)" if count > 1 else ""
        raise InputError(f"{table.place(row, header)}: the value is missing, as {cause}{others}. Fill it in.")
    if (huge := abs(values) > LARGEST_VALUE).any():
        raise InputError(f"{table.place(int(huge.argmax()), header)}: the value is too large to be real. Correct it.")


def _check_total(history: History, header: str) -> None:
    """The reader drops a row labelled as a total. One with no label may be a loss, so the user must decide."""
    values = history.figures[header].values
    # The tolerance lets through a total of figures that were rounded afterwards.
    if np.count_nonzero(values[:-1]) > 1 and math.isclose(values[-1], values[:-1].sum(), rel_tol=1e-5):
        raise InputError(
            f"{history.table.place(len(values) - 1, header)}: the last value is the sum of the others, "
            "so it looks like a total. Delete the row."
        )


def _check_unbroken(history: History, seen: Seen) -> None:
    table, timeline = history.table, seen.timeline
    if timeline is None:
        # In a lone column an empty row is a blank cell, unless the whole file is double spaced.
        if len(table.headers) == 1 and 0 < len(empty := table.empty_rows()) < table.height - 1:
            raise InputError(
                f"{table.name}, row {empty[0]}, is empty, so a value may be missing. Fill it in, or delete the row."
            )
        return
    header = timeline.headers[-1]
    if (repeats := timeline.steps == 0).any():
        place = table.place(int(seen.rows[repeats.argmax() + 1]), header)
        raise InputError(f"{place}: the date is repeated. Keep one row for each date.")
    if gap := timeline.first_gap():
        place = table.place(int(seen.rows[gap[0]]), header)
        raise InputError(f"{place}: there is a gap in the dates just before this one. Give a row for every {gap[1]}.")


def _order_doubt(history: History, params: SeriesParams, kind: Kind | None) -> dict[str, Question]:
    if history.timeline or params.order or kind not in _NEED_AN_ORDER:
        return {}
    counts_down = any(_counts_rows(f.values) and f.values[0] > f.values[-1] for f in history.figures.values())
    question = Question(
        text="Which way round are the rows?",
        param=("order",),
        choices=tuple(Choice(value=order, label=label) for order, label in ORDERS.items()),
        suggestion="newest_first" if counts_down else "oldest_first",
    )
    return {f"{history.table.name} has no dates, and read backwards its falls would be rises.": question}


def _units(seen: Seen, params: SeriesParams) -> str:
    if seen.per_cent.all() and params.units != "log":
        return "percent"
    return params.units or "fraction"


def _units_doubt(seen: Seen, params: SeriesParams, kind: Kind) -> dict[str, Question]:
    bare = seen.values[~seen.per_cent]
    if params.units or not bare.any() or (abs(bare).max() < 1 and np.median(abs(bare)) <= 0.1):
        return {}
    # An index is positive and moves little beside its level.
    like_levels = len(bare) > 1 and bare.min() > 0 and np.median(abs(np.diff(np.log(bare)))) < 0.12 < bare.max() / 100
    likely = "index" if kind == "inflation" and like_levels else "percent"
    question = Question(
        text="How are the rates written?",
        param=("units",),
        choices=tuple(Choice(value=u, label=text) for u, text in UNITS.items() if u != "index" or kind == "inflation"),
        suggestion=likely,
    )
    span = f"{wording.figure(bare.min())} to {wording.figure(bare.max())}"
    return {f'"{shorten(seen.header)}" runs from {span}, which is large for fractions.': question}


def _refuse(history: History, seen: Seen, faulty: Bools, reason: str) -> None:
    if faulty.any():
        row = int(seen.rows[faulty.argmax()])
        cell = shorten(history.table.text(seen.header)[row])
        raise InputError(f'{history.table.place(row, seen.header)} holds "{cell}". {reason}')
