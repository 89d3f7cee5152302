"""A model's design from the columns of an extract, and the refusal of any factor whose effect cannot be estimated.

Designs are remembered, so ask for each leading part of the factors freely.
"""

from collections.abc import Sequence
from datetime import date

import numpy as np

from engine import wording
from engine.arrays import Floats, Ints
from engine.errors import InputError, LimitError, Question
from engine.mortality import grouping, thinness
from engine.mortality.design import Design, Factor, Lives
from engine.mortality.experience import MOST_FACTORS, Experience
from engine.mortality.extract import Extract
from engine.mortality.params import ExtractParams
from engine.mortality.risk_sets import Spells

MOST_CELLS = 1000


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


def default_start_age(seen: Experience, params: ExtractParams) -> int:
    return thinness.default_start_age([thinness.Group("all", 0, seen.pooled)], thinness.THIN_RISK_SET.under(params))


def design(seen: Experience, params: ExtractParams, names: Sequence[str], start_age: float) -> Design:
    """The terms of the factors `names`, in that order. Refuses any whose effect cannot be estimated."""
    columns = tuple(dict.fromkeys(grouping.resolve(seen.ledger.extract, name, "factors") for name in names))
    if len(columns) > MOST_FACTORS:
        raise LimitError(f"factors: a model can have {MOST_FACTORS} at most.")
    seen.refuse_wiped_pensions(columns, "factors")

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
