"""The cells of a long or wide file, each with its origin and lag, before anything is assumed about them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from engine import wording
from engine.arrays import Bools, Floats, Ints
from engine.errors import InputError
from engine.reading.cells import Cells, Parsed
from engine.reserving.reading.periods import Grain, check_span

_LARGEST = 1e18


@dataclass(frozen=True)
class Figures:
    """One figure an entry, NaN where blank. Text is refused only if its entry comes to be used."""

    header: str
    values: Floats
    unreadable: Bools
    example: Callable[[int], str]

    @classmethod
    def of(cls, cells: Cells, parsed: Parsed) -> "Figures":
        values = parsed.values.to_numpy()
        unreadable = parsed.unreadable.fill_null(False).to_numpy() | (np.abs(values) > _LARGEST)
        return cls(cells.header, np.where(unreadable, np.nan, values), unreadable, cells.example)

    def at(self, chosen: Ints) -> "Figures":
        return Figures(
            self.header, self.values[chosen], self.unreadable[chosen], lambda n: self.example(int(chosen[n]))
        )

    def checked(self) -> Floats:
        if count := int(self.unreadable.sum()):
            others = f" ({wording.count(count, 'cell')} in all)" if count > 1 else ""
            raise InputError(
                f"{self.example(int(self.unreadable.argmax()))}, which is not a number that can be used{others}. "
                "Correct it, or leave it blank if it is unknown."
            )
        return self.values


@dataclass(frozen=True)
class Entries:
    name: str
    grain: Grain
    origin: Ints
    lag: Ints
    columns: dict[str, Figures]
    # The columns that could be the amounts, the likeliest first.
    offered: tuple[str, ...]
    wide: bool = False
    squares: pl.Series | None = None
    groups: pl.Series | None = None

    def __post_init__(self) -> None:
        check_span(self.name, int(np.ptp(self.origin)) + 1, f"{self.grain.name}s of origin")
        check_span(self.name, int(self.lag.max()) + 1, "lags")

    @property
    def first(self) -> int:
        return int(self.origin.min())

    @property
    def shape(self) -> tuple[int, int]:
        return int(np.ptp(self.origin)) + 1, int(self.lag.max()) + 1

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(map(self.grain.label, range(self.first, int(self.origin.max()) + 1)))

    @property
    def position(self) -> Ints:
        """Each entry's cell in the flattened triangle."""
        return (self.origin - self.first) * self.shape[1] + self.lag

    def only(self, kept: Bools) -> "Entries":
        if not kept.any():
            raise InputError(f"{self.name} has no figures between its origins and the valuation date.")
        chosen = np.flatnonzero(kept)
        return replace(
            self,
            origin=self.origin[chosen],
            lag=self.lag[chosen],
            columns={name: figures.at(chosen) for name, figures in self.columns.items()},
            squares=None if self.squares is None else self.squares.gather(chosen),
            groups=None if self.groups is None else self.groups.gather(chosen),
        )

    def spread(self, values: Floats, absent: float = np.nan) -> Floats:
        """Origins by lags, with repeated entries added."""
        return added(self.position, values, self.shape, absent)

    def cell(self, index: int) -> str:
        return f"origin {self.grain.label(self.origin[index])}, lag {self.lag[index] + 1}"


def added(position: Ints, values: Floats, shape: tuple[int, ...], absent: float) -> Floats:
    size = int(np.prod(shape))
    present = np.bincount(position, minlength=size) > 0
    return np.where(present, np.bincount(position, values, size), absent).reshape(shape)


def largest(position: Ints, values: Floats, shape: tuple[int, ...]) -> Floats:
    result = np.full(shape, np.nan)
    np.fmax.at(result.reshape(-1), position, values)
    return result


def first_repeat(position: Ints) -> int | None:
    repeated = np.ones(len(position), bool)
    repeated[np.unique(position, return_index=True)[1]] = False
    return int(repeated.argmax()) if repeated.any() else None


def premium_by_origin(entries: Entries, position: Ints, shape: tuple[int, ...]) -> Floats | None:
    """It may be on every row of an origin or on only one. None unless every origin has it."""
    if "premium" not in entries.columns:
        return None
    written = entries.columns["premium"]
    premium = largest(position, written.checked(), shape)
    differs = written.values < premium.ravel()[position]
    if differs.any():
        index = int(differs.argmax())
        raise InputError(
            f"{written.example(index)}, but origin {entries.grain.label(entries.origin[index])} has a different "
            "premium on another row. Give each origin one premium."
        )
    return None if np.isnan(premium).any() else premium
