"""Completed squares, whose outcomes are known, as the input of a retrospective test."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from engine.arrays import Floats
from engine.errors import InputError, LimitError
from engine.reading.cells import Remarks
from engine.reserving.examples import completed_squares
from engine.reserving.reading import doubts
from engine.reserving.reading.doubts import Basis
from engine.reserving.reading.entries import Entries, added, first_repeat, premium_by_origin
from engine.reserving.reading.file import COLUMNS, TriangleFile, loaded, open_triangle
from engine.reserving.reading.params import TriangleParams
from engine.reserving.reading.settle import Settled, check_size, settle
from engine.reserving.triangle import past_of
from engine.study import Input

_MOST_CELLS = 20_000_000


@dataclass(frozen=True)
class Squares:
    names: tuple[str, ...]
    groups: tuple[str, ...] | None
    # Squares by origins by lags.
    cumulative: Floats
    premium: Floats | None
    basis: Basis


def settle_squares(file: TriangleFile, params: TriangleParams) -> Squares | Settled:
    """A file with no column of squares is one triangle."""
    entries = file.contents
    if not isinstance(entries, Entries) or entries.squares is None:
        return settle(file, params)
    remarks = Remarks()
    column = doubts.amounts_column(entries, params.value, remarks)
    basis, figures = doubts.basis_of(entries, column, params), entries.columns[column]
    if entries.squares.has_nulls():
        raise InputError(f"{figures.example(entries.squares.is_null().arg_true()[0])}, on a row that names no square.")
    names = entries.squares.unique(maintain_order=True)
    square = entries.squares.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int64)
    # Squares may cover different years.
    first = np.full(len(names), entries.origin.max())
    np.minimum.at(first, square, entries.origin)
    origin = entries.origin - first[square]
    origins, lags = int(origin.max()) + 1, entries.shape[1]
    _check_shape(file.name, len(names), origins, lags)

    position = (square * origins + origin) * lags + entries.lag
    if params.cumulative is not False and (index := first_repeat(position)) is not None:
        raise InputError(
            f"{figures.example(index)}, a duplicate: {entries.cell(index)} appears more than once in square "
            f'"{entries.squares[index]}". Keep only one.'
        )
    amounts = added(position, figures.checked(), (len(names), origins, lags), np.nan)
    if len(missing := np.argwhere(np.isnan(amounts))):
        which, row, lag = map(int, missing[0])
        raise InputError(
            f'{file.name}: square "{names[which]}" is incomplete, with no amount for origin '
            f"{entries.grain.label(first[which] + row)}, lag {lag + 1}. Complete it, or leave it out."
        )
    if params.cumulative is None:
        doubts.check_cumulative(file.name, past_of(amounts.sum(axis=0), origins), origins, basis, remarks)
    remarks.settle()
    return Squares(
        names=tuple(names),
        groups=None if entries.groups is None else _groups(file.name, entries.squares, entries.groups),
        cumulative=amounts.cumsum(axis=2) if params.cumulative is False else amounts,
        premium=premium_by_origin(entries, square * origins + origin, (len(names), origins)),
        basis=basis,
    )


def _check_shape(name: str, squares: int, origins: int, lags: int) -> None:
    check_size(name, origins, lags)
    if lags > origins:
        raise InputError(
            f"The squares of {name} have {lags} lags but only {origins} origins, so no method could see the last lags. "
            f"Keep the first {origins}."
        )
    if squares * origins * lags > _MOST_CELLS:
        raise LimitError(f"The squares of {name} span more cells than the limit of {_MOST_CELLS:,}. Leave some out.")


def _groups(name: str, squares: pl.Series, groups: pl.Series) -> tuple[str, ...] | None:
    # In any case and spacing, a group is known by its first spelling.
    spelt = pl.first("group").over(pl.col("group").str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s", ""))
    rows = pl.DataFrame({"square": squares, "group": groups}).with_columns(spelt)
    named = rows.group_by("square", maintain_order=True)
    found = named.agg(pl.col("group").drop_nulls().unique())
    if (torn := found.filter(pl.col("group").list.len() > 1)).height:
        raise InputError(f'{name}: square "{torn["square"][0]}" is in more than one group. Give each its own name.')
    only = found["group"].list.first()
    return None if only.is_null().all() else tuple(only.fill_null("(no group)"))


SQUARES = Input(
    role="squares",
    title="Completed squares, or one triangle",
    help="Books that have run off, one row a cell, with a column that names the square. Or a triangle to imitate.",
    columns=COLUMNS,
    load=loaded,
    suits=lambda _file: True,
    example=completed_squares,
    required=False,
    opener=open_triangle,
)
