"""Several pensions of one life that overlap in time are one spell, or the life would die several times."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from engine.arrays import Floats, Ints
from engine.mortality.columns import DEAD


@dataclass(frozen=True)
class Payments:
    """When each row's pension began and ended, why it ended, and its yearly amount."""

    begin: Ints
    end: Ints
    status: Ints
    pension: Floats | None


def merge(payments: Payments, rows: Ints, lives: Ints) -> tuple[Payments, Ints]:
    """The payments once those among `rows` are merged into the first row of each spell, and the rows absorbed.

    A spell has the earliest entry and the summed pension. It ends at the earliest death, or else as the last to end.
    """
    if not len(rows):
        return payments, rows
    columns = {name: column for name, column in vars(payments).items() if column is not None}
    begin, end, status, pension = (pl.col(name) for name in ("begin", "end", "status", "pension"))
    overlaps = (begin < end.cum_max().shift().over("life")).fill_null(False)
    spells = (
        pl.DataFrame({"row": rows, "life": lives} | {name: column[rows] for name, column in columns.items()})
        .fill_nan(None)
        .sort("life", "begin", "end", "row")
        .with_columns(spell=(~overlaps).cum_sum())
        .sort("spell", status != DEAD, pl.when(status == DEAD).then(end).otherwise(-end), "row")
        .group_by("spell")
        .agg(
            pl.col("row").min(),
            begin.min(),
            end.first(),
            status.first(),
            *([pl.when(pension.count() > 0).then(pension.sum())] if "pension" in columns else []),
        )
    )
    first_rows = spells["row"].to_numpy()
    merged = {name: column.copy() for name, column in columns.items()}
    for name, column in merged.items():
        column[first_rows] = spells[name].to_numpy()
    kept = Payments(merged["begin"], merged["end"], merged["status"], merged.get("pension"))
    return kept, np.setdiff1d(rows, first_rows, assume_unique=True)
