"""What every reserving method takes and gives."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import polars as pl

from engine.arrays import Bools, Floats
from engine.reserving.triangle import Triangle

Need = Literal["premium", "loss_ratio", "reported", "finalised", "claims"]


class CannotFitError(Exception):
    """The method does not suit these numbers. The message says why, to a reader; other methods still run."""


@dataclass(frozen=True)
class Choices:
    """The actuary's choices, as the methods need them. Each method reads its own."""

    draws: int = 10_000
    tail: float = 1.0
    # Origins by steps: the link ratios that were left out by hand.
    excluded: Bools | None = None
    last_n: int | None = None
    loss_ratio: float | None = None
    inflation: float | None = None
    power: float = 2.0
    calendar: Literal["none", "trend", "free"] = "none"
    penalty: float | None = None
    level_drift: float = 0.2
    drift: float = 0.05
    epochs: int = 1000
    # False where only the point estimate is scored, so that a method need not refit for its error.
    with_error: bool = True

    @property
    def chooses_links(self) -> bool:
        return self.excluded is not None or self.last_n is not None


@dataclass(frozen=True)
class Estimate:
    """Amounts to the last lag. The caller applies the tail, unless the method has `own_tail`."""

    # By origin.
    reserves: Floats
    # Of the total, and by origin.
    se: float | None = None
    origin_se: Floats | None = None
    one_year_se: float | None = None
    origin_one_year_se: Floats | None = None
    # Draws of the total reserve, from a method that simulates.
    draws: Floats | None = None
    # Where the reserves are themselves simulated: the standard error of their total, and of each.
    noise: float | None = None
    origin_noise: Floats | None = None
    # Each value with its standard error.
    parameters: Mapping[str, tuple[float, float | None]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    tables: Mapping[str, pl.DataFrame] = field(default_factory=dict)


# An estimate for each triangle, or why it has none.
Fits = Iterator[Estimate | CannotFitError]
FitEach = Callable[[Sequence[Triangle], Choices, np.random.Generator], Fits]


@dataclass(frozen=True)
class Method:
    # Takes triangles that have the same cells known, so that a method may fit them as one stack.
    fit_each: FitEach
    # A rough time for one fit, from the number of origins, of lags and of draws.
    seconds: Callable[[int, int, int], float]
    needs: tuple[Need, ...] = ()
    honours_link_choices: bool = False
    own_tail: bool = False
    simulates: bool = False

    def fit(self, triangle: Triangle, choices: Choices, rng: np.random.Generator) -> Estimate:
        estimate = next(self.fit_each([triangle], choices, rng))
        if isinstance(estimate, CannotFitError):
            raise estimate
        return estimate


def one_by_one(fit: Callable[[Triangle, Choices, np.random.Generator], Estimate]) -> FitEach:
    def fit_each(triangles: Sequence[Triangle], choices: Choices, rng: np.random.Generator) -> Fits:
        for triangle in triangles:
            try:
                yield fit(triangle, choices, rng)
            except CannotFitError as error:
                yield error

    return fit_each
