"""A correlation matrix as a param: given as names and values, or pasted from a spreadsheet."""

from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from engine.arrays import Floats
from engine.reading import headers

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
    from engine.reading.pasted import named_rows

    rows = named_rows(text, square=True)
    factors = list(next(iter(rows.values())))
    names = [name for factor in factors if (name := headers.lookup(factor, rows))]
    if not len(factors) == len(set(names)) == len(rows):
        raise ValueError("the first row and the first column must name the same factors, with no values beyond them")
    return {"factors": factors, "values": [list(rows[name].values()) for name in names]}
