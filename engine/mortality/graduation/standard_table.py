"""A published table of death rates, to compare the experience with."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from engine import wording
from engine.arrays import Floats
from engine.errors import InputError
from engine.mortality import examples
from engine.mortality.columns import COLUMNS, SEXES
from engine.mortality.experience import Experience
from engine.reading.spec import Column
from engine.study import Input

if TYPE_CHECKING:
    from engine.reading.table import Table

AGES = np.arange(121)


@dataclass(frozen=True)
class StandardTable:
    name: str
    # A row for each of SEXES, or one for all lives, and a column for each of AGES. NaN where there is none.
    qx: Floats

    @property
    def by_sex(self) -> bool:
        return len(self.qx) > 1

    def mu(self) -> Floats:
        """-ln(1 - qx) on (x, x + 1]. Gaps, at ages that nobody studied has lived, take the rates beside them."""
        usable = (self.qx >= 0) & (self.qx < 1)
        return np.array(
            [
                np.interp(AGES, AGES[known], -np.log1p(-qx[known])) if known.any() else np.zeros(len(AGES))
                for qx, known in zip(self.qx, usable, strict=True)
            ]
        )

    def require_ages(self, seen: Experience, start_age: int) -> None:
        if self.by_sex and not seen.sexes:
            raise InputError(f"{self.name} gives rates by sex, but {seen.ledger.extract.name} has no sex column.")
        groups = zip(SEXES, seen.sexes, strict=True) if self.by_sex else [("", seen.pooled)]
        problems = []
        for qx, (sex, lives) in zip(self.qx, groups, strict=True):
            needed = (start_age <= AGES) & (lives.entries.before(AGES + 1) > lives.exits.up_to(AGES))
            for wrong, words in ((np.isnan(qx), "no qx"), ((qx < 0) | (qx >= 1), "a qx outside 0 to just under 1")):
                if len(ages := AGES[needed & wrong]):
                    where = f"age {ages[0]}" if len(ages) == 1 else f"{len(ages)} ages from {ages[0]} to {ages[-1]}"
                    problems.append(f"{words} at {where}" + f" ({sex})" * bool(sex))
        if problems:
            raise InputError(
                f"The table {self.name} has {wording.listing(problems)}. Every age that the lives studied pass "
                "through needs its chance of death: 0.012 for 12 in 1,000."
            )


def load(table: "Table") -> StandardTable:
    table.require("age", "qx")
    by_sex = "sex" in table.found
    age, qx = table.numbers("age").values, table.numbers("qx").values
    sex = table.codes("sex").values.to_physical() if by_sex else pl.zeros(table.height, pl.UInt8, eager=True)
    table.settle()
    rows = pl.DataFrame({"sex": sex, "age": age, "qx": qx}).with_row_index().drop_nulls()
    rows = rows.filter(pl.col("age").is_in(AGES.astype(float).tolist())).unique(["sex", "age", "qx"], keep="first")
    if len(clashes := rows.sort("index").filter(~pl.struct("sex", "age").is_first_distinct())):
        raise InputError(
            f"The table gives a second, different qx for age {clashes['age'][0]:g} at "
            f"{table.place(clashes['index'][0], 'qx')}. Keep one row for each age, or for each age and sex."
        )
    rates = np.full((1 + by_sex, len(AGES)), np.nan)
    rates[rows["sex"].to_numpy(), rows["age"].to_numpy().astype(int)] = rows["qx"].to_numpy()
    return StandardTable(table.name, rates)


def example_table(level: float = 1.0) -> pl.DataFrame:
    """A fictional table: `level` times the mortality of the example annuitant with a middling pension."""
    age, male = np.tile(np.arange(50, 120), 2), np.repeat([False, True], 70)
    mu = np.exp(examples.INTERCEPT + examples.MALE * male + examples.SLOPE * age)
    qx = -np.expm1(-level * mu * np.expm1(examples.SLOPE) / examples.SLOPE)
    return pl.DataFrame({"age": age, "sex": np.where(male, "M", "F"), "qx": qx.round(6)})


TABLE = Input(
    role="table",
    title="Mortality table to compare with",
    help="One row for each whole age, or each age and sex, with the chance of dying within the year.",
    columns=(
        Column("age", "Age", "number", ("x", "Age x", "Attained Age")),
        Column("qx", "Chance of death in the year", "number", ("q", "q(x)", "Mortality Rate", "Death Probability")),
        next(column for column in COLUMNS if column.name == "sex"),
    ),
    load=load,
    suits=lambda table: {"age", "qx"} <= table.found.keys(),
    example=example_table,
    required=False,
)
