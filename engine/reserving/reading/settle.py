"""From a file and its params to the triangle that the methods see."""

from dataclasses import dataclass

import numpy as np

from engine import wording
from engine.arrays import Floats
from engine.errors import Choice, InputError, Question
from engine.reading.cells import Remarks
from engine.reserving.reading import doubts
from engine.reserving.reading.claims import Transactions
from engine.reserving.reading.doubts import Basis
from engine.reserving.reading.entries import Entries, first_repeat, largest, premium_by_origin
from engine.reserving.reading.file import TriangleFile
from engine.reserving.reading.params import GRAIN_LABELS, TriangleParams
from engine.reserving.reading.periods import GRAINS, Grain
from engine.reserving.triangle import Triangle, past_of

_FEWEST = 3
_BASES = {
    "paid": "The amounts are payments.",
    "incurred": "The amounts are incurred, so the reserve leaves out case reserves.",
    "unknown": "The file does not say whether its amounts are paid or incurred.",
}


@dataclass(frozen=True)
class Settled:
    triangle: Triangle
    basis: Basis
    # Payments to date by origin, where they are known.
    paid_latest: Floats | None
    # Sentences on the valuation date, the basis and whether the amounts were cumulative.
    readings: tuple[str, ...]


def settle(file: TriangleFile, params: TriangleParams) -> Settled:
    if file.squares > 1:
        raise InputError(
            f"{file.name} holds {file.squares:,} squares, and a reserve is for one triangle. "
            "Keep the rows of one, or use the file to test reserving methods."
        )
    if isinstance(file.contents, Transactions):
        return _from_claims(file.contents, params)
    return _from_entries(file.contents, params)


def check_size(name: str, origins: int, lags: int) -> None:
    if min(origins, lags) < _FEWEST:
        raise InputError(
            f"{name} has {wording.count(origins, 'origin')} and {wording.count(lags, 'lag')} up to the valuation "
            f"date, which is too few. A triangle needs at least {_FEWEST} origins and {_FEWEST} lags."
        )


def _from_claims(transactions: Transactions, params: TriangleParams) -> Settled:
    grain = GRAINS[params.grain]
    valuation = transactions.valuation(grain, params.valuation_date)
    triangle = transactions.triangle(grain, valuation)
    if triangle.periods < _FEWEST and grain.months > 1:
        finer = tuple(
            Choice(value=name, label=GRAIN_LABELS[name]) for name in GRAINS if GRAINS[name].months < grain.months
        )
        raise InputError(
            f"{transactions.name} covers only {wording.count(triangle.periods, grain.name, words=True)} up to the "
            f"valuation date, which is too few. A triangle needs at least {_FEWEST} origins.",
            [Question(text="Which shorter periods should claims be grouped by?", param=("grain",), choices=finer)],
        )
    check_size(transactions.name, *triangle.cumulative.shape)
    basis = params.basis or "paid"
    readings = (_valued(grain, valuation, params), _BASES[basis], f"Transactions were added up by {grain.name}.")
    return Settled(triangle, basis, triangle.latest if basis == "paid" else None, readings)


def _from_entries(entries: Entries, params: TriangleParams) -> Settled:
    remarks, grain = Remarks(), entries.grain
    column = doubts.amounts_column(entries, params.value, remarks)
    basis = doubts.basis_of(entries, column, params)
    written = entries.spread(entries.columns[column].values)
    _check_grains(entries, written)
    if params.valuation_date is None:
        entries.columns[column].checked()
        check_size(entries.name, *entries.shape)
        valuation = doubts.valuation_period(entries, written, remarks)
    elif grain.dated(entries.first):
        valuation = grain.ending(params.valuation_date)
    else:
        raise InputError(f"The origins of {entries.name} are not years, so it cannot have a valuation_date.")
    last_origin = entries.labels[-1]
    entries = entries.only(entries.origin + entries.lag <= valuation)
    periods = valuation - entries.first + 1
    _check_repeats(entries, column, params.cumulative, remarks)
    if params.cumulative is None:
        doubts.check_cumulative(entries.name, entries.spread(entries.columns[column].values), periods, basis, remarks)
    remarks.settle()
    if params.valuation_date is None and entries.labels[-1] != last_origin:
        raise InputError(f"{entries.name} has no amount for origin {last_origin}, lag 1. Add it, with 0 if it is nil.")
    check_size(entries.name, *entries.shape)

    incremental = params.cumulative is False
    triangle = Triangle(
        origins=entries.labels,
        cumulative=_cumulative(entries, column, periods, incremental),
        periods=periods,
        periods_a_year=grain.periods_a_year,
        premium=premium_by_origin(entries, entries.origin - entries.first, entries.shape[:1]),
        reported=_counts(entries, "reported"),
        finalised=_counts(entries, "finalised"),
    )
    _check_latest(entries.name, triangle, incremental)
    paid = triangle.latest if basis == "paid" else None
    if basis == "incurred" and "paid" in entries.columns:
        paid = _cumulative(entries, "paid", periods, incremental)[np.arange(entries.shape[0]), triangle.latest_lag]
    how = "incremental, and added up" if incremental else "cumulative"
    readings = [_valued(grain, valuation, params), _BASES[basis], f"They were read as {how}."]
    if "premium" in entries.columns and triangle.premium is None:
        readings.append("Premium was left out, since some origins have none.")
    return Settled(triangle, basis, None if paid is None or np.isnan(paid).any() else paid, tuple(readings))


def _valued(grain: Grain, valuation: int, params: TriangleParams) -> str:
    if params.valuation_date:
        return f"The valuation date is {wording.full_date(params.valuation_date)}; anything later was ignored."
    period = grain.label(valuation) if grain.dated(valuation) else "the last origin's period"
    return f"The figures end in {period}, which was taken as the valuation {grain.name}."


def _cumulative(entries: Entries, column: str, periods: int, incremental: bool) -> Floats:
    amounts = entries.spread(entries.columns[column].checked(), 0.0 if incremental and not entries.wide else np.nan)
    return past_of(amounts.cumsum(axis=1) if incremental else amounts, periods)


def _counts(entries: Entries, column: str) -> Floats | None:
    if column not in entries.columns:
        return None
    counts = largest(entries.position, entries.columns[column].checked(), entries.shape)
    return None if np.isnan(counts).all() else counts


def _check_grains(entries: Entries, amounts: Floats) -> None:
    """Where lags count shorter periods than the origins do, each origin is seen for 3, 4 or 12 lags fewer."""
    seen = np.where(np.abs(amounts) > 0, np.arange(amounts.shape[1]), -1).max(axis=1)
    steps, months = set(-np.diff(seen[seen >= 0][-4:])), entries.grain.months
    if len(seen) >= _FEWEST and steps in [
        {months // finer.months} for finer in GRAINS.values() if finer.months < months
    ]:
        raise InputError(
            f"Origin and development are on different grains in {entries.name}: the origins are {entries.grain.name}s, "
            f"but each has {steps.pop()} lags fewer than the one before. Give both in years, quarters or months."
        )


def _check_repeats(entries: Entries, column: str, cumulative: bool | None, remarks: Remarks) -> None:
    index = first_repeat(entries.position)
    if index is None or (cumulative is False and not entries.wide):
        return
    problem = (
        f"{entries.columns[column].example(index)}, a duplicate: {entries.cell(index)} appears more than once. "
        "Keep only one"
    )
    if cumulative or entries.wide:
        remarks.doubt(f"{problem}.")
    else:
        remarks.doubt(f"{problem}, unless the rows are increments to be added.", doubts.cumulative_question(None))


def _check_latest(name: str, triangle: Triangle, incremental: bool) -> None:
    if (unknown := np.isnan(triangle.latest)).any():
        row = int(unknown.argmax())
        lag = np.isnan(triangle.cumulative[row]).argmax() if incremental else triangle.latest_lag[row]
        raise InputError(
            f"{name} has no amount for origin {triangle.origins[row]}, lag {lag + 1}, so that origin's latest value is "
            "unknown. Fill in the blank, with 0 if it is nil, or set an earlier valuation_date."
        )
