"""Ramps and steps in origin, lag and calendar period.

Every column is a shape on one axis times a shape on another, so the design matrix is never formed whole.
"""

from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from engine.arrays import Bools, Floats, Ints

ORIGIN, LAG, CALENDAR = AXES = range(3)


@dataclass(frozen=True)
class Term:
    """A ramp on one axis or a step on two. `starts` maps each to the first period affected, counted from 0."""

    starts: dict[int, int]
    scale: float


class Basis:
    """The candidate terms for a triangle's known cells. Shape 0 is the constant, which a ramp is paired with."""

    def __init__(self, known: Bools) -> None:
        origin, lag = np.indices(known.shape)
        self.periods = np.stack([origin, lag, origin + lag])
        self.sizes = self.periods.max(axis=(1, 2)) + 1
        seen = self.periods[:, known]
        self.deviations = seen.std(axis=1)
        starts = [np.arange(1, last + 1) for last in seen.max(axis=1)]
        since = [np.arange(size) - start[:, None] + 1 for size, start in zip(self.sizes, starts, strict=True)]
        self.ramps = [np.maximum(gap, 0.0) for gap in since]
        self.steps = [np.minimum(ramp, 1.0) for ramp in self.ramps]

        self._axes = np.concatenate([[0], np.repeat([*AXES, *AXES], [len(start) for start in starts] * 2)])
        self._starts = np.concatenate([[0], *starts, *starts])
        _, *rows = np.split(np.arange(len(self._axes)), np.flatnonzero(self._starts == 1))
        blocks = [(ramps, np.zeros(1, dtype=int)) for ramps in rows[:3]] + list(combinations(rows[3:], 2))
        self.pairs = np.concatenate([np.reshape(np.meshgrid(*block, indexing="ij"), (2, -1)) for block in blocks], 1)
        self.scales = np.where(self.pairs > 0, 1 / self.deviations[self._axes[self.pairs]], 1.0).prod(axis=0)

    def term(self, index: int) -> Term:
        shapes = [shape for shape in self.pairs[:, index] if shape]
        return Term({int(self._axes[s]): int(self._starts[s]) for s in shapes}, float(self.scales[index]))

    def shapes(self, periods: Ints) -> Floats:
        """Shapes by cells, scaled."""
        tables = product((self.ramps, self.steps), AXES)
        scaled = (table[axis][:, periods[axis]] / self.deviations[axis] for table, axis in tables)
        return np.vstack([np.ones(periods.shape[1]), *scaled])


class Design:
    """The basis on some cells."""

    def __init__(self, basis: Basis, cells: Bools) -> None:
        self._basis = basis
        self._periods = basis.periods[:, cells]
        self._shapes = np.ascontiguousarray(basis.shapes(self._periods))
        self._sizes = (self._periods.max(axis=1, initial=0) + 1).tolist()
        self._steps = [steps[:, :size].copy() for steps, size in zip(basis.steps, self._sizes, strict=True)]
        self._places = {(x, z): self._periods[x] * self._sizes[z] + self._periods[z] for x, z in combinations(AXES, 2)}

    def columns(self, terms: Ints) -> Floats:
        """Terms by cells."""
        first, second = self._basis.pairs[:, terms]
        columns: Floats = self._shapes[first]
        columns *= self._shapes[second]
        return columns

    def products(self, values: Floats) -> Floats:
        """X' values, for every term."""
        products: Floats = self._totals(values) * self._basis.scales
        return products

    def _totals(self, values: Floats) -> Floats:
        sizes, ramps = self._sizes, self._basis.ramps
        parts = [ramps[x][:, : sizes[x]] @ np.bincount(self._periods[x], values) for x in AXES]
        for (x, z), places in self._places.items():
            plane = np.bincount(places, values, sizes[x] * sizes[z]).reshape(sizes[x], -1)
            parts.append((self._steps[x] @ plane @ self._steps[z].T).ravel())
        return np.concatenate(parts)

    def distinct(self) -> Bools:
        """The columns that are neither zero on these cells nor a copy of an earlier one."""
        # Whole numbers of this size add exactly, so equal columns, and no others, share both fingerprints.
        probes = np.random.default_rng(0).integers(1, 2**30, (2, self._periods.shape[1])).astype(float)
        keys = np.stack([np.log(self._basis.scales).round(9), *map(self._totals, probes)])
        order = np.lexsort(keys)
        first = np.zeros(len(order), dtype=bool)
        first[order] = np.diff(keys[:, order], prepend=np.nan).any(axis=0)
        kept: Bools = first & (keys[-1] > 0)
        return kept
