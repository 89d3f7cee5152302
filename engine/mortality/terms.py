"""Sums over lives for a regression, without ever writing out its design matrix.

A unit is whatever shares all its terms: a cell where every factor is text, and otherwise a single life.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Floats, Ints
from engine.mortality.dates import in_years
from engine.mortality.risk_sets import Tally

# A numpy array or a scipy sparse one.
Matrix = Any
# Units, steps, and how much each pair counts.
Marks = tuple[Ints, Ints, Floats | float]


@dataclass(frozen=True)
class Terms:
    """x, the terms of each unit: its cell's row of `cell_terms`, and `numbers` at their positions in that row."""

    cells: Ints
    cell_terms: Floats
    numbers: Mapping[int, Floats]

    def __len__(self) -> int:
        return len(self.cells)

    def of(self, units: Ints) -> "Terms":
        numbers = {position: values.take(units) for position, values in self.numbers.items()}
        return Terms(self.cells.take(units), self.cell_terms, numbers)

    def columns(self) -> Iterator[Floats]:
        for position, by_cell in enumerate(self.cell_terms.T):
            yield self.numbers[position] if position in self.numbers else by_cell.take(self.cells)

    def effects(self, coefficients: Floats) -> Floats:
        """g, the sum of each unit's terms."""
        g: Floats = (self.cell_terms @ coefficients).take(self.cells)
        for position, values in self.numbers.items():
            g += coefficients[position] * values
        return g

    def totals(self, weights: Floats) -> Floats:
        """The sum of w x."""
        return self._totals(weights, self._by_cell(weights))

    def moments(self, weights: Floats) -> tuple[Floats, Floats]:
        """The sums of w x and of w x x'."""
        by_cell = self._by_cell(weights)
        second = (self.cell_terms.T * by_cell) @ self.cell_terms
        for position, values in self.numbers.items():
            second[position] = second[:, position] = self.totals(weights * values)
        return self._totals(weights, by_cell), second

    def _by_cell(self, weights: Floats) -> Floats:
        return np.asarray(np.bincount(self.cells, weights, len(self.cell_terms)), float)

    def _totals(self, weights: Floats, by_cell: Floats) -> Floats:
        totals = by_cell @ self.cell_terms
        for position, values in self.numbers.items():
            totals[position] = np.einsum("i,i", weights, values)
        return totals


@dataclass(frozen=True)
class Moves:
    """`counts` lives of each of `units` enter, leave or die at `ages`: in days, or in years and in ascending runs."""

    units: Ints
    ages: Ints | Floats
    counts: Floats | float

    @classmethod
    def of_cells(cls, tallies: Sequence[Tally]) -> "Moves":
        units = np.repeat(np.arange(len(tallies)), [len(tally.ages) for tally in tallies])
        counts = np.concatenate([tally.counts for tally in tallies], dtype=float)
        return cls(units, np.concatenate([tally.ages for tally in tallies]), counts)

    @classmethod
    def of_lives(cls, units: Ints, ages: Ints | Floats) -> "Moves":
        order = slice(None) if ages.dtype.kind == "i" else ages.argsort()
        return cls(units[order], ages[order], 1.0)

    def steps(self, grid: Floats) -> Ints:
        """How many of the ascending ages in `grid` each move is at or beyond."""
        if self.ages.dtype.kind == "i":
            days = np.arange(self.ages.max(initial=0) + 1)
            return np.searchsorted(grid, in_years(days), "right").astype(np.int32).take(self.ages.astype(np.intp))
        return np.searchsorted(grid, self.ages, "right")


def tabulate(units: int, steps: int, *marks: Marks) -> Matrix:
    """Units by steps, with the marks added up: in full, unless that would take more room than listing them."""
    if units * steps <= 10**6 + 2 * sum(len(unit) for unit, _, _ in marks):
        table = np.zeros(units * steps)
        for unit, step, count in marks:
            np.add.at(table, unit * np.intp(steps) + step, count)
        return table.reshape(units, steps)
    from scipy.sparse import coo_array  # Slow to import, and most runs do without it.

    place = [np.concatenate([mark[axis] for mark in marks], dtype=np.int32) for axis in (0, 1)]
    counts = np.concatenate([np.broadcast_to(count, len(unit)) for unit, _, count in marks])
    return coo_array((counts, tuple(place)), (units, steps))
