"""A correlation matrix as a param: given as names and values, or pasted from a spreadsheet."""

import csv
from itertools import dropwhile
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from engine.arrays import Floats

MOST_FACTORS = 200


class Matrix(BaseModel):
    """A blank cell takes its mirror's value, so one triangle is enough."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    factors: list[str] = Field(min_length=2, max_length=MOST_FACTORS)
    values: list[list[float | None]]

    def filled(self) -> Floats:
        cells = np.array(self.values, dtype=float)
        np.fill_diagonal(cells, np.nan_to_num(cells.diagonal(), nan=1))
        return np.where(np.isnan(cells), cells.T, cells)

    @model_validator(mode="after")
    def _is_a_table_of_correlations(self) -> Self:
        size = len(self.factors)
        if repeated := [name for name in self.factors if self.factors.count(name) > 1]:
            raise ValueError(f'the factor "{repeated[0]}" is named twice')
        if len(self.values) != size or any(len(row) != size for row in self.values):
            raise ValueError(f"{size} factors need {size} rows of {size} values")
        cells = self.filled()
        faults = {
            "is missing": np.isnan(cells),
            "must lie between −1 and 1 (write 0.25 or 25%)": np.abs(cells) > 1 + 1e-9,
            "must be 1": np.diag(np.abs(cells.diagonal() - 1) > 1e-9),
            "differs on the two sides of the diagonal": np.abs(cells - cells.T) > 1e-9,
        }
        for fault, where in faults.items():
            for row, column in np.argwhere(where):
                raise ValueError(f'the correlation of "{self.factors[row]}" with "{self.factors[column]}" {fault}')
        return self


def pasted(text: str) -> dict[str, object]:
    """A square table with names in its first row and column. Rows are matched to columns by name."""
    separator = next((mark for mark in "\t;," if mark in text), " ")
    try:
        lines = list(csv.reader(text.splitlines(), delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise ValueError("the pasted text is not a table") from error
    filled = [[cell.strip() for cell in line] for line in lines if any(cell.strip() for cell in line)]
    # A title above the table fills one cell.
    grid = list(dropwhile(lambda line: sum(map(bool, line)) < 2, filled))
    if len(grid) < 3:
        raise ValueError("paste a square table of two factors or more, with names in its first row and first column")
    header, *rows = grid
    # The corner may be blank, hold a heading, or have been trimmed away.
    factors = [name for name in header if name][-len(rows) if header[0] else 0 :]
    by_name = {row[0].casefold(): row[1:] for row in rows}
    if sorted(row[0].casefold() for row in rows) != sorted(name.casefold() for name in factors):
        raise ValueError("the first row and the first column must name the same factors")
    values = []
    for name in factors:
        cells = by_name[name.casefold()]
        if any(cells[len(factors) :]):
            raise ValueError(f'the row "{name}" has more values than there are factors')
        values.append([_number(cell, name) for cell in [*cells, *[""] * len(factors)][: len(factors)]])
    return {"factors": factors, "values": values}


def _number(cell: str, row: str) -> float | None:
    # No correlation reaches a thousand, so a comma can only be a decimal mark.
    plain = cell.replace(",", ".").replace("−", "-").replace("(", "-").strip("%) \N{NO-BREAK SPACE}")
    try:
        return float(plain) / (100 if "%" in cell else 1) if plain else None
    except ValueError:
        raise ValueError(f'"{cell}" in the row "{row}" is not a number') from None
