"""Risk factors as the terms of a model, for the rows used beyond a start age.

Lives with the same levels share a cell, so a fit on text factors costs the same for any number of lives. Numeric
factors vary within a cell. They are standardised for fitting: divide a fitted coefficient by `scales` to report it,
and take the sum of those times `centres` off the intercept.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Ints
from engine.mortality.risk_sets import RiskSet, Spells, risk_sets
from engine.mortality.terms import Moves, Terms


@dataclass(frozen=True)
class Lives:
    """The rows used. Every other array here has an element for each of `rows`, their positions in the extract."""

    start_age: float
    rows: Ints
    # Entry ages as observed, and so perhaps below the start age. `spells.dead` holds positions among `rows`.
    spells: Spells


@dataclass(frozen=True)
class Factor:
    """A text factor has `levels`, the baseline first, and each life's position among them.

    A numeric one has standardised `values`. Its blanks stand at the mean, with a level `unknown` to themselves.
    """

    name: str
    levels: tuple[str, ...] = ()
    codes: Ints | None = None
    values: Floats | None = None
    centre: float = 0
    scale: float = 1

    @property
    def terms(self) -> list[str]:
        linear = [] if self.values is None else [self.name]
        return linear + [f"{self.name}={level}" for level in self.levels[1:]]


@dataclass(frozen=True)
class Design:
    lives: Lives
    factors: tuple[Factor, ...]
    # Each life's cell. No cell is empty.
    cells: Ints
    # Cells by factors: the cell's level, or 0 for a factor with none.
    cell_levels: Ints
    # The number of lives in each cell.
    cell_lives: Ints

    @cached_property
    def terms(self) -> list[str]:
        return [term for factor in self.factors for term in factor.terms]

    @cached_property
    def cell_terms(self) -> Floats:
        """Cells by terms: 1 for each of the cell's levels, and 0 for every numeric term."""
        columns = [
            np.eye(len(factor.terms) + 1)[levels + (levels > 0) * (factor.values is not None), 1:]
            for factor, levels in zip(self.factors, self.cell_levels.T, strict=True)
        ]
        return np.hstack([np.empty((len(self.cell_lives), 0)), *columns])

    @cached_property
    def numbers(self) -> dict[int, Floats]:
        """Each life's value of each numeric term, by the term's position."""
        return {self.terms.index(f.name): f.values for f in self.factors if f.values is not None}

    @property
    def centres(self) -> Floats:
        return np.array([f.centre if term == f.name else 0 for f in self.factors for term in f.terms], float)

    @property
    def scales(self) -> Floats:
        return np.array([f.scale if term == f.name else 1 for f in self.factors for term in f.terms], float)

    @cached_property
    def risk_sets(self) -> list[RiskSet]:
        """Each cell's entries, exits and deaths by age. Only entries can be at or below the start age."""
        return risk_sets(self.lives.spells, self.cells, len(self.cell_lives))

    @cached_property
    def death_totals(self) -> Floats:
        """Each term summed over the deaths."""
        dead = self.lives.spells.dead
        totals: Floats = np.bincount(self.cells.take(dead), minlength=len(self.cell_lives)) @ self.cell_terms
        for position, values in self.numbers.items():
            totals[position] = values.take(dead).sum()
        return totals

    @cached_property
    def units(self) -> Terms:
        """What a fit must tell apart: the cells or, with a numeric factor, every life."""
        cells = self.cells.astype(np.intp) if self.numbers else np.arange(len(self.cell_lives))
        return Terms(cells, self.cell_terms, self.numbers)

    @property
    def unit_codes(self) -> Ints:
        """Each life's position among the `units`."""
        return np.arange(len(self.cells), dtype=np.int32) if self.numbers else self.cells

    @cached_property
    def moves(self) -> tuple[Moves, Moves, Moves]:
        """The entries, exits and deaths of the `units`."""
        if self.numbers:
            spells, everyone = self.lives.spells, self.unit_codes
            deaths = Moves.of_lives(spells.dead, spells.exit.take(spells.dead))
            return Moves.of_lives(everyone, spells.entry), Moves.of_lives(everyone, spells.exit), deaths
        entries, exits, dying = zip(*((cell.entries, cell.exits, cell.deaths) for cell in self.risk_sets), strict=True)
        return Moves.of_cells(entries), Moves.of_cells(exits), Moves.of_cells(dying)
