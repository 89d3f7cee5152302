"""A run-off triangle. Origins run down and lags across, both from 0 here and from 1 in tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from engine.arrays import Bools, Floats, Ints

# By the number of them in a year.
PERIODS = {1: "year", 4: "quarter", 12: "month"}


@dataclass(frozen=True)
class Claims:
    """Single claims as known at the valuation date. Periods count from 0 at the first origin."""

    # None where the claims were generated, so that no one will look one up.
    ids: pl.Series | None
    origin: Ints
    reported: Ints
    # -1 while the claim is open.
    closed: Ints
    # For each payment: its claim's position, its period and its amount.
    payment_claim: Ints
    payment_period: Ints
    payment_amount: Floats

    def accumulated(self, origins: int, lags: int, periods: int) -> tuple[Floats, Floats, Floats]:
        """Cumulative payments, claims reported and claims finalised, each by origin and lag."""

        def running(origin: Ints, period: Ints, amounts: Floats | None = None) -> Floats:
            cells = np.bincount(origin * lags + period - origin, amounts, origins * lags).reshape(origins, lags)
            return past_of(cells.cumsum(axis=1, dtype=np.float64), periods)

        shut = self.closed >= 0
        paid = running(self.origin[self.payment_claim], self.payment_period, self.payment_amount)
        return paid, running(self.origin, self.reported), running(self.origin[shut], self.closed[shut])


@dataclass(frozen=True)
class Triangle:
    """One triangle, or from `stack` several with the same cells known, along a first axis."""

    origins: tuple[str, ...]
    # NaN where the amount is unknown or in the future. Each origin's latest amount is known.
    cumulative: Floats
    # Calendar periods seen: as many as there are origins, or more for a closed book.
    periods: int
    periods_a_year: int = 1
    premium: Floats | None = None
    # Cumulative counts of claims, shaped like the amounts.
    reported: Floats | None = None
    finalised: Floats | None = None
    claims: Claims | None = None

    @cached_property
    def calendar(self) -> Ints:
        origins, lags = self.cumulative.shape[-2:]
        return np.arange(origins)[:, None] + np.arange(lags)

    @cached_property
    def future(self) -> Bools:
        return self.calendar >= self.periods

    @cached_property
    def incremental(self) -> Floats:
        return np.diff(self.cumulative, axis=-1, prepend=0.0)

    @cached_property
    def known(self) -> Bools:
        """The increments that were seen. One blank amount hides two of them."""
        first: Floats = self.incremental.reshape(-1, *self.future.shape)[0]
        return ~np.isnan(first)

    @cached_property
    def latest_lag(self) -> Ints:
        seen: Ints = np.count_nonzero(~self.future, axis=1)
        return seen - 1

    @cached_property
    def latest(self) -> Floats:
        return self.cumulative[..., np.arange(len(self.origins)), self.latest_lag]


def stack(triangles: Sequence[Triangle]) -> Triangle:
    first = triangles[0]
    cumulative = np.array([triangle.cumulative for triangle in triangles])
    return Triangle(first.origins, cumulative, first.periods, first.periods_a_year)


def past_of(full: Floats, periods: int) -> Floats:
    """Squares with their future blanked out."""
    origins, lags = full.shape[-2:]
    return np.where(np.arange(origins)[:, None] + np.arange(lags) < periods, full, np.nan)
