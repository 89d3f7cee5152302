"""Reference worlds: full squares of claims whose future is known, because it was generated."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.arrays import Floats
from engine.reserving.triangle import Triangle, past_of

Reference = Literal["odp", "mack", "gamma", "inflation", "settlement", "legislative", "claims"]
USUAL_STRENGTH: dict[Reference, float] = {"inflation": 0.10, "settlement": 0.03, "legislative": 0.3, "claims": 0.03}
LOSS_RATIO = 0.7


@dataclass(frozen=True)
class Book:
    """The mean payments by origin and lag before a world changes them, and how much of the square is seen."""

    means: Floats
    dispersion: float
    premium: Floats
    periods: int
    periods_a_year: int = 1


@dataclass(frozen=True)
class Square:
    """What a method sees, and the sum of the increments that are hidden from it."""

    triangle: Triangle
    outcome: float


def standard_book(size: int, dispersion: float) -> Book:
    lags = np.arange(1, size + 1)
    ultimates, pattern = 10_000 * 1.03 ** (lags - 1), lags * np.exp(-5 * lags / size)
    return Book(np.outer(ultimates, pattern / pattern.sum()), dispersion, ultimates / LOSS_RATIO, size)


def changed_means(book: Book, reference: Reference, strength: float) -> Floats:
    origins, lags = book.means.shape
    i, j = np.ogrid[1 : origins + 1, 1 : lags + 1]
    if reference == "inflation":
        return np.asarray(book.means * (1 + strength) ** np.maximum(0, i + j - 1 - (book.periods - 3)))
    if reference == "legislative":
        return np.where((i > origins - 4) & (j >= 3), 1 - strength, 1) * book.means
    if reference == "settlement":
        developed = _developed(book.means) ** ((1 - strength) ** (i - 1))
        return np.asarray(book.means.sum(axis=1, keepdims=True) * np.diff(developed, prepend=0.0).clip(0))
    return book.means


def generate(
    book: Book, reference: Reference, count: int, rng: np.random.Generator, *, strength: float, cv: float
) -> Floats:
    """Cumulative amounts: squares by origins by lags."""
    if reference == "mack":
        return _link_by_link(book, count, rng)
    means = changed_means(book, reference, strength)
    shape = (count, *means.shape)
    if reference == "gamma":
        return rng.gamma(cv**-2, means * cv**2, shape).cumsum(axis=2)
    amounts: Floats = book.dispersion * rng.poisson(means / book.dispersion, shape).cumsum(axis=2, dtype=np.float64)
    return amounts


def origin_names(count: int) -> tuple[str, ...]:
    return tuple(str(origin + 1) for origin in range(count))


def hide(cumulative: Floats, premium: Floats | None, periods: int, periods_a_year: int = 1) -> list[Square]:
    """Split each full square at the valuation date. `premium` is by origin, or by square and origin."""
    count, origins, lags = cumulative.shape
    rows, names = np.arange(origins), origin_names(origins)
    outcomes = (cumulative[:, :, -1] - cumulative[:, rows, np.minimum(periods - rows, lags) - 1]).sum(axis=1)
    premiums = [None] * count if premium is None else list(np.broadcast_to(premium, (count, origins)))
    return [
        Square(Triangle(names, past, periods, periods_a_year, earned), outcome)
        for past, earned, outcome in zip(past_of(cumulative, periods), premiums, outcomes.tolist(), strict=True)
    ]


def _developed(means: Floats) -> Floats:
    running = means.sum(axis=0).cumsum()
    return np.asarray(running / running[-1])


def _link_by_link(book: Book, count: int, rng: np.random.Generator) -> Floats:
    """Mack's world: the next increment is Gamma with mean (f − 1)C and variance φ f (f − 1) C."""
    developed = _developed(book.means)
    cumulative = np.zeros((count, *book.means.shape))
    so_far = cumulative[:, :, 0]
    for lag, (before, after) in enumerate(zip([0.0, *developed[:-1]], developed, strict=True)):
        factor = after / before if before else 1.0
        mean = (factor - 1) * so_far if before else book.means[:, lag]
        scale = book.dispersion * factor
        cumulative[:, :, lag] = so_far = so_far + rng.gamma(mean / scale, scale, so_far.shape)
    return cumulative
