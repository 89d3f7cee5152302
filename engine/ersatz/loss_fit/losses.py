"""From a history of losses, profits, returns or prices to losses that are large when bad."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from engine import wording
from engine.arrays import Floats
from engine.errors import Choice, InputError, Question
from engine.ersatz import series
from engine.ersatz.loss_fit.params import KINDS, LossFitParams, LossKind
from engine.ersatz.series import History, Seen, Series
from engine.reading.cells import shorten

LEAST_VALUES = 5
_OF_LOSSES = re.compile("loss|claim|incurred|paid|cost|amount", re.IGNORECASE)
_OF_PROFITS = re.compile("profit|gain", re.IGNORECASE)
_OF_RESULTS = re.compile("p ?[&n] ?l|result|earning|income|surplus", re.IGNORECASE)
_OF_RETURNS = re.compile("return|change|growth|%", re.IGNORECASE)
_OF_PRICES = re.compile("price|level|index|close", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Losses:
    """`each` is a row's loss, oldest first. For prices and log returns it is a log-loss."""

    source: Series
    each: Floats

    @property
    def in_money(self) -> bool:
        return self.source.kind in ("loss", "profit")

    @property
    def in_logs(self) -> bool:
        return self.source.kind == "price" or self.source.units == "log"

    def blocked(self, block: int, start: int = 0) -> Floats:
        """Whole blocks from `start`. Losses add, but simple returns compound."""
        kept = self.each[start:]
        blocks = kept[: len(kept) // block * block].reshape(-1, block)
        if self.in_money or self.in_logs or block == 1:
            return np.asarray(blocks.sum(axis=1))
        with np.errstate(over="ignore"):
            return np.asarray(1 - (1 - blocks).prod(axis=1))

    def with_falls(self, table: pl.DataFrame, *columns: str) -> pl.DataFrame:
        """Beside each of these columns of losses, the share of value lost. An amount of money has none."""
        return table.hstack([pl.Series(fall_column(name), self._falls(table[name].to_numpy())) for name in columns])

    def _falls(self, losses: Floats) -> Floats:
        return losses * np.nan if self.in_money else -np.expm1(-losses) if self.in_logs else losses


def fall_column(column: str) -> str:
    return "fall" if column in ("percentile", "loss") else f"{column}_fall"


def read(history: History, params: LossFitParams) -> Losses:
    source = _read_or_ask(history, params)
    values = source.values
    each = -np.diff(np.log(values)) if source.kind == "price" else values if source.kind == "loss" else -values
    return Losses(source, each + 0.0)


def check_usable(values: Floats, what: str) -> None:
    """Refuse a history to which nothing can be fitted. Rounding is not variation."""
    size = np.abs(values).max(initial=0)
    if size > 1e120:
        raise InputError(f"{what} compounds to more than can be real. Check the units.")
    if len(values) > 1 and np.ptp(values) <= max(1e-11 * size, 1e-100):
        raise InputError(f"{what} is constant, and no curve can be fitted to values with no variation.")
    if len(values) < LEAST_VALUES:
        raise InputError(f"{what} has {wording.count(len(values), 'value')}, and at least {LEAST_VALUES} are needed.")


def _read_or_ask(history: History, params: LossFitParams) -> Series:
    """Follow each suggestion to the questions behind it, so that as many as can be are asked at once."""
    doubts: list[InputError] = []
    while True:
        try:
            seen = series.look(history, params, params.kind)
            check_usable(seen.values, f'"{shorten(seen.header)}"')
            source = series.read(history, params, params.kind or _plain_kind(seen))
        except InputError as error:
            answers = {question.param[0]: question.suggestion for question in error.questions}
            if not answers and not doubts:
                raise
            if not answers:
                break
            doubts.append(error)
            if None in answers.values():
                break
            params = params.model_copy(update=answers)
        else:
            if not doubts:
                return source
            break
    questions = [question for doubt in doubts for question in doubt.questions]
    raise InputError(" ".join(doubt.problem for doubt in doubts), questions)


def _plain_kind(seen: Seen) -> LossKind:
    """Figures are taken for losses only if their header, signs and order all say so."""
    values, header = seen.values, seen.header
    # Independent losses give about twice the right side; levels, running totals and sorted lists far less.
    drifts = np.square(np.diff(values)).sum() < np.square(values - values.mean()).sum()
    signs = {
        "its header does not say that it holds losses": not _OF_LOSSES.search(header) or _OF_PROFITS.search(header),
        "some of its values are negative": values.min() < 0,
        "each value stays near the last, as in an index, a running total or a sorted list": drifts,
    }
    if not any(signs.values()):
        return "loss"
    question = Question(
        text="What kind of figures are being studied?",
        param=("kind",),
        choices=tuple(Choice(value=kind, label=label) for kind, label in KINDS.items()),
        suggestion=_likely_kind(seen, drifts),
    )
    found = wording.listing(sign for sign, present in signs.items() if present)
    raise InputError(f'"{shorten(header)}" may not hold losses: {found}.', [question])


def _likely_kind(seen: Seen, drifts: bool) -> LossKind:
    values, header = seen.values, seen.header
    steps, of_losses = np.diff(values), _OF_LOSSES.search(header)
    if _OF_PROFITS.search(header) or _OF_RESULTS.search(header):
        return "profit"
    if values.min() > 0 and not seen.per_cent.any():
        wanders = drifts and steps.min() < 0 < steps.max() and np.median(np.abs(np.diff(np.log(values)))) < 0.25
        if wanders or (_OF_PRICES.search(header) and not of_losses):
            return "price"
    if of_losses:
        return "loss"
    if _OF_RETURNS.search(header) or seen.per_cent.any() or (values.min() < 0 and np.abs(values).max() < 1):
        return "return"
    return "profit" if values.min() < 0 else "loss"
