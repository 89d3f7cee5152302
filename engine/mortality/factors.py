"""Risk factors as the terms of a model, for the rows used beyond a start age.

    seen = experience(extract, params)
    require_whole_history(seen, params)
    start_age = default_start_age(seen, params)  # or 0, for every observed row
    model = design(seen, params, ["sex", "region", "pension"], start_age)

Lives with the same levels share a cell, so a fit on text factors needs only `model.cell_terms` and `model.risk_sets`,
and costs the same for any number of lives. Numeric factors vary within a cell, and are in `model.numbers`. They are
standardised for fitting: divide a fitted coefficient by `model.scales` to report it, and take the sum of those times
`model.centres` off the intercept. Designs are remembered, so ask for each leading part of the factors freely.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np

from engine import wording
from engine.arrays import Floats, Ints
from engine.errors import InputError, LimitError, Question
from engine.mortality import grouping, thinness
from engine.mortality.experience import MOST_FACTORS, Experience
from engine.mortality.extract import Extract
from engine.mortality.params import ExtractParams
from engine.mortality.risk_sets import RiskSet, Spells, risk_sets
from engine.mortality.terms import Moves, Terms, in_years, merged

MOST_CELLS = 1000


@dataclass(frozen=True)
class Lives:
    """The rows used. Every other array here has an element for each of `rows`, their positions in the extract."""

    start_age: float
    rows: Ints
    # Entry ages as observed, and so perhaps below the start age. `spells.dead` holds positions among `rows`.
    spells: Spells

    @cached_property
    def entry_age(self) -> Floats:
        """In years, raised to the start age."""
        return np.maximum(in_years(self.spells.entry), self.start_age)

    @cached_property
    def exit_age(self) -> Floats:
        return in_years(self.spells.exit)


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

    def effects(self, coefficients: Floats) -> Floats:
        """g, the sum of each life's terms."""
        return Terms(self.cells, self.cell_terms, self.numbers).effects(coefficients)

    def moments(self, weights: Floats) -> tuple[Floats, Floats]:
        """The sums over lives of w x and of w x x', where x is a life's terms."""
        return Terms(self.cells, self.cell_terms, self.numbers).moments(weights)


def choices(extract: Extract) -> list[str]:
    """The columns on offer as factors."""
    numeric = [name for name in ("pension", *extract.table.others) if _is_numeric(extract, name)]
    return list(dict.fromkeys([*grouping.choices(extract), *filter(grouping.is_anonymous, numeric)]))


def require_whole_history(seen: Experience, params: ExtractParams) -> None:
    """A model fitted across years whose deaths were lost would understate mortality."""
    check = seen.checks["missing_deaths"]
    if check.status == "red" and not params.study_start:
        text = "Deaths seem to be missing from the early years. On what date should the study start?"
        raise InputError(
            f"Deaths before {wording.full_date(date.fromisoformat(str(check.subject)))} seem to be missing from "
            f"{seen.ledger.extract.name}, so mortality would look too light. Set study_start to {check.subject} "
            "or later.",
            [Question(text=text, param=("study_start",), kind="date", suggestion=check.subject)],
        )


def pooled(seen: Experience) -> RiskSet:
    """All lives together."""

    def pool() -> RiskSet:
        spells = seen.ledger.spells
        if not seen.sexes:
            return risk_sets(spells, np.zeros(len(spells.exit), np.int8), 1)[0]
        return RiskSet(*map(merged, zip(*((sex.entries, sex.exits, sex.deaths) for sex in seen.sexes), strict=True)))

    return seen.pooled.recall(None, pool)


def default_start_age(seen: Experience, params: ExtractParams) -> int:
    return thinness.default_start_age([thinness.Group("all", 0, pooled(seen))], thinness.THIN_RISK_SET.under(params))


def design(seen: Experience, params: ExtractParams, names: Sequence[str], start_age: float) -> Design:
    """The terms of the factors `names`, in that order. Refuses any whose effect cannot be estimated."""
    columns = tuple(dict.fromkeys(grouping.resolve(seen.ledger.extract, name, "factors") for name in names))
    if len(columns) > MOST_FACTORS:
        raise LimitError(f"factors: a model can have {MOST_FACTORS} at most.")
    if {"pension", "pension_band"} & set(columns) and seen.checks["pension_on_deaths"].status == "red":
        raise grouping.wiped_pensions("factors")

    def build() -> Design:
        if not columns:
            return _without_factors(seen, start_age)
        earlier = design(seen, params, columns[:-1], start_age)
        return _add(earlier, _factor(seen, params, columns[-1], earlier.lives))

    return seen.designs.recall((start_age, columns, tuple(params.pension_bands)), build)


def _without_factors(seen: Experience, start_age: float) -> Design:
    spells = seen.ledger.spells
    rows = np.flatnonzero(spells.last_beyond(start_age))
    died = np.zeros(len(spells.exit), bool)
    died[spells.dead] = True
    used = Spells(spells.entry.take(rows), spells.exit.take(rows), np.flatnonzero(died.take(rows)))
    if not len(used.dead):
        raise InputError(f"No death is left to study after age {start_age:g}. Choose a lower start_age.")
    cells = np.zeros(len(rows), np.int16)
    return Design(Lives(start_age, rows, used), (), cells, np.zeros((1, 0), int), np.array([len(rows)]))


def _is_numeric(extract: Extract, name: str) -> bool:
    if name in ("pension", "entry_age", "exit_age"):
        return name in extract.found
    if name not in extract.table.others:
        return False
    # A spread of cells without a digit among them saves a look at the whole column.
    spread = extract.table.cells[name].gather_every(1 + extract.rows // 1000).drop_nulls().cast(str)
    return (spread.is_empty() or spread.str.contains(r"\d").any()) and extract.table.kind(name) == "number"


def _factor(seen: Experience, params: ExtractParams, name: str, lives: Lives) -> Factor:
    ledger = seen.ledger
    if name == "pension" and ledger.pension is not None:
        return _numeric(name, ledger.pension.take(lives.rows))
    if _is_numeric(ledger.extract, name):
        values = ledger.extract.table.numbers(name).values.to_numpy()
        ledger.extract.table.settle()
        return _numeric(name, values.take(lives.rows))
    groups = grouping.levels_of(ledger, name, params.pension_bands, "factors")
    codes = groups.codes.take(lives.rows)
    present = [code for code in range(len(groups.labels)) if (codes == code).any()]
    present.sort(key=lambda code: groups.labels[code].casefold())
    if present != list(range(len(present))):
        position = np.zeros(len(groups.labels), np.int8)
        position[present] = range(len(present))
        codes = position.take(codes)
    return Factor(name, tuple(groups.labels[code] for code in present), codes)


def _numeric(name: str, values: Floats) -> Factor:
    blank = np.isnan(values)
    known = values[~blank] if blank.any() else values
    if not len(known) or known.min() == known.max():
        raise InputError(f"factors: {name} is the same for every life used that has it, so it can explain nothing.")
    with np.errstate(over="ignore", invalid="ignore"):
        centre, scale = float(known.mean()), float(known.std())
    if not 0 < scale < np.inf:
        raise InputError(f"factors: the numbers in {name} are too extreme to fit. Rescale them.")
    standard = (values - centre) / scale
    if not blank.any():
        return Factor(name, (), None, standard, centre, scale)
    standard[blank] = 0
    return Factor(name, ("known", grouping.UNKNOWN), blank.view(np.int8), standard, centre, scale)


def _add(earlier: Design, factor: Factor) -> Design:
    cells, lives, width = earlier.cells, earlier.cell_lives, max(len(factor.levels), 1)
    if factor.codes is not None:
        _require_deaths(factor, factor.codes, earlier.lives)
        cells = cells * np.int32(width) + factor.codes
        lives = np.bincount(cells)
    present = np.flatnonzero(lives)
    if len(present) > MOST_CELLS:
        raise LimitError(f"factors: {factor.name} would make more than {MOST_CELLS:,} kinds of life, the limit.")
    if len(present) < len(lives):
        cells = (np.cumsum(lives > 0) - 1).take(cells)
    levels = np.column_stack([earlier.cell_levels[present // width], present % width])
    added = Design(earlier.lives, (*earlier.factors, factor), cells.astype(np.int16), levels, lives[present])
    if _is_collinear(added):
        others = wording.listing(other.name for other in earlier.factors)
        raise InputError(
            f"factors: {factor.name} repeats what {others} already says, at least in part, so their effects "
            "cannot be told apart. Leave one out."
        )
    return added


def _require_deaths(factor: Factor, codes: Ints, lives: Lives) -> None:
    deaths = np.bincount(codes.take(lives.spells.dead), minlength=len(factor.levels))
    if empty := [repr(level) for level, count in zip(factor.levels, deaths, strict=True) if not count]:
        raise InputError(
            f"factors: nobody dies where {factor.name} is {wording.listing(empty[:5], 'or')}, so no death rate can "
            f"be fitted there. Merge or fill in such values in the file, or leave {factor.name} out."
        )


def _is_collinear(model: Design) -> bool:
    count = len(model.cells)
    first, second = model.units.moments(np.ones(count) if model.numbers else model.cell_lives.astype(float))
    covariance = second - np.outer(first, first) / count
    spread = np.sqrt(covariance.diagonal())
    return bool((np.linalg.eigvalsh(covariance / np.outer(spread, spread)) < 1e-9).any())
