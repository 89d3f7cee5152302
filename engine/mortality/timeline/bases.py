"""Functions of calendar time, f(t), as sums of terms of which only a few are not zero on any one day."""

import math
from dataclasses import dataclass
from datetime import date

import numpy as np

from engine.arrays import Floats, Ints
from engine.mortality.dates import YEAR, day_number

MILLENNIUM = day_number(date(2000, 1, 1))
MOST_INTERVALS = 600


@dataclass(frozen=True)
class Basis:
    """Row i of `values` holds, for each day, the value of the term that row i of `terms` names."""

    terms: Ints
    values: Floats
    # The coefficients that make f = 1.
    constant: Floats

    def at(self, coefficients: Floats) -> Floats:
        return np.asarray((self.values * coefficients[self.terms]).sum(axis=0))

    def totals(self, weights: Floats) -> Floats:
        """The sum over days of w x, where x is a day's terms."""
        return np.asarray(np.bincount(self.terms.ravel(), (self.values * weights).ravel(), len(self.constant)), float)

    def products(self, weights: Floats) -> Floats:
        """The sum over days of w x x'."""
        size = len(self.constant)
        pairs, values = self.terms[:, None] * size + self.terms, self.values[:, None] * (self.values * weights)
        return np.asarray(np.bincount(pairs.ravel(), values.ravel(), size**2), float).reshape(size, size)

    def variances(self, covariance: Floats) -> Floats:
        """x' V x on each day."""
        pairs = covariance[self.terms[:, None], self.terms]
        return np.asarray(np.einsum("it,ijt,jt->t", self.values, pairs, self.values))


def seasons(days: Ints) -> Basis:
    """A constant, a trend a year, and the cosine and sine of the time of year (Richards et al. 2020)."""
    y = (days - MILLENNIUM + 0.5) / YEAR
    values = np.array([np.ones(len(y)), y - y.mean(), np.cos(2 * np.pi * y), np.sin(2 * np.pi * y)])
    return Basis(np.broadcast_to(np.arange(4)[:, None], values.shape), values, np.eye(4)[0])


def spline(days: int, intervals: int) -> Basis:
    """Cubic B-splines on equal intervals that span the window, at the middle of each day."""
    interval, s = np.divmod((np.arange(days) + 0.5) * intervals / days, 1)
    values = np.array([(1 - s) ** 3, 4 - 3 * s**2 * (2 - s), 4 - 3 * (1 - s) ** 2 * (1 + s), s**3]) / 6
    return Basis(interval.astype(int) + np.arange(4)[:, None], values, np.ones(intervals + 3))


def intervals_asked(days: int, knots_per_year: float) -> int:
    return max(1, math.ceil(knots_per_year * days / YEAR - 0.05))


def intervals_possible(deaths: Ints, asked: int) -> int:
    """The most intervals, up to those asked, that each hold a death. In one with none, f would fall without end."""
    middles = np.flatnonzero(deaths) + 0.5
    for intervals in range(min(asked, len(middles), MOST_INTERVALS), 1, -1):
        if np.bincount((middles * intervals / len(deaths)).astype(int), minlength=intervals).all():
            return intervals
    return 1
