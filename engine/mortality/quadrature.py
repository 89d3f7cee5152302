"""Lives as weighted points of age, so that a sum over their deaths or their exposure is a sum over points.

Lives that share their factor values (a cell) share points too, five in each year of age, whose weights are exact for
any quartic within the year: the work of a fit then does not grow with the lives. Where nearly every life has its own
cell, each spell has its own Gauss-Legendre points instead.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from engine.arrays import Floats, Ints
from engine.mortality.dates import in_years
from engine.mortality.risk_sets import Spells

ORDER = 5
_ROOTS, _WEIGHTS = np.polynomial.legendre.leggauss(ORDER)
# Gauss-Legendre on (0, 1).
NODES, WEIGHTS = (_ROOTS + 1) / 2, _WEIGHTS / 2
# Row p holds the coefficients of t^p in each node's Lagrange polynomial.
LAGRANGE = np.linalg.inv(np.vander(NODES, increasing=True))
# Row p holds those of t^(p + 1) in its integral from 0.
INTEGRAL = LAGRANGE / np.arange(1, ORDER + 1)[:, None]
# About how many years of age a portfolio spans.
TYPICAL_SPAN = 50
MANY_SPELLS = 100_000
# Few enough for every intermediate array to stay in the processor's cache.
POINTS_AT_ONCE = 40_000


@dataclass(frozen=True)
class Points:
    """Each column of `age` and `weight` belongs to one cell. A lone column of ages serves them all."""

    cell: Ints
    age: Floats
    weight: Floats

    def blocks(self) -> Iterator["Points"]:
        width = max(1, POINTS_AT_ONCE // len(self.weight))
        for first in range(0, len(self.cell), width):
            columns = slice(first, first + width)
            age = self.age if self.age.shape[1] == 1 else self.age[:, columns]
            yield Points(self.cell[columns], age, self.weight[:, columns])


@dataclass(frozen=True)
class Pieces:
    """Parts of spells: each one's cell, first age and length. Their points are made as needed, to save memory."""

    parts: Sequence[tuple[Ints, Floats, Floats]]

    def blocks(self) -> Iterator[Points]:
        for cell, start, length in self.parts:
            yield Points(cell, start + NODES[:, None] * length, WEIGHTS[:, None] * length)


@dataclass(frozen=True)
class Cells:
    """Spells that last beyond the start age, and the cell of each."""

    spells: Spells
    cell: Ints
    count: int
    # Spells that begin before this age count only from it.
    start_age: int

    @cached_property
    def by_year(self) -> Points:
        return exposure_by_year(self)

    @property
    def share_points(self) -> bool:
        return self.count * TYPICAL_SPAN <= len(self.cell)


def deaths(lives: Cells) -> Points:
    ages, cell = lives.spells.exit.take(lives.spells.dead), lives.cell.take(lives.spells.dead)
    if not lives.share_points:
        return Points(cell, in_years(ages)[None], np.ones((1, len(cell))))
    return _shared(lives, _moments(lives, ages, cell, None)[..., :-1] @ LAGRANGE)


def exposure(lives: Cells) -> Points | Pieces:
    return lives.by_year if lives.share_points else _pieces(lives)


def exposure_by_year(lives: Cells, amounts: Floats | None = None) -> Points:
    """The years lived, each spell's multiplied by its amount.

    That is the time to each exit less the time to each entry: all of every earlier year of age, and part of its own.
    """
    net = _moments(lives, lives.spells.exit, lives.cell, amounts) - _moments(
        lives, lives.spells.entry, lives.cell, amounts
    )
    later = np.cumsum(net[:, ::-1, 0], axis=1)[:, ::-1] - net[..., 0]
    return _shared(lives, later[..., None] * WEIGHTS + net[..., 1:] @ INTEGRAL)


def _moments(lives: Cells, ages: Ints | Floats, cell: Ints, amounts: Floats | None) -> Floats:
    """By cell and year of age (x, x + 1] from the start age, the sums of t^0 to t^ORDER, where t = age - x."""
    span = int(np.ceil(in_years(lives.spells.exit.max(keepdims=True))[0])) - lives.start_age
    if ages.dtype.kind == "i" and lives.count * (width := int(ages.max()) + 1) < len(ages):
        # Ages in days are few enough to count in place.
        totals = np.bincount(cell * np.intp(width) + ages, amounts)
        filled = np.flatnonzero(totals != 0)
        (cell, ages), amounts = np.divmod(filled, width), totals[filled].astype(float)
    t = np.maximum(in_years(ages) - lives.start_age, 0)
    year = np.maximum(np.ceil(t) - 1, 0)
    t -= year
    place = cell * np.intp(span) + year.astype(np.intp)
    power = np.ones(len(t)) if amounts is None else amounts.copy()
    sums = []
    for _ in range(ORDER + 1):
        sums.append(np.bincount(place, power, lives.count * span))
        power *= t
    return np.stack(sums, axis=1, dtype=float).reshape(lives.count, span, ORDER + 1)


def _shared(lives: Cells, weight: Floats) -> Points:
    ages = lives.start_age + np.arange(weight.shape[1])[:, None] + NODES
    return Points(np.arange(lives.count), ages.reshape(-1, 1), weight.reshape(lives.count, -1).T.copy())


def _pieces(lives: Cells) -> Pieces:
    """Spells are cut at 50 and 110, where the Hermite law bends, and between them to keep five points accurate."""
    cuts = [0, *range(20, 111, 30 if len(lives.cell) > MANY_SPELLS else 10), np.inf]
    parts = []
    for first in range(0, len(lives.cell), POINTS_AT_ONCE):
        block = slice(first, first + POINTS_AT_ONCE)
        entry, exit = (
            np.maximum(in_years(lives.spells.entry[block]), lives.start_age),
            in_years(lives.spells.exit[block]),
        )
        cut = []
        for low, high in pairwise(cuts):
            spell = np.flatnonzero((entry < high) & (exit > low))
            start = np.maximum(entry.take(spell), low)
            cut.append((lives.cell[block].take(spell), start, np.minimum(exit.take(spell), high) - start))
        count = 1 + ORDER * sum(len(cell) for cell, _, _ in cut) // POINTS_AT_ONCE
        cells, starts, lengths = (np.array_split(np.concatenate(column), count) for column in zip(*cut, strict=True))
        parts += list(zip(cells, starts, lengths, strict=True))
    return Pieces(parts)
