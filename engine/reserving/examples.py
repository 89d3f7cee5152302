"""Generated triangles of a fictional insurer, for the demo, the example files and the tests."""

import numpy as np
import polars as pl

from engine.arrays import Floats

_LOSS_RATIO = 0.7
_DISPERSION = 10.0
_MEAN_CLAIM = 8.0


def paid_triangle(
    size: int = 10, seed: int = 1, *, speed_up: float = 0.0, inflation: float = 0.0, last_year: int = 2025
) -> pl.DataFrame:
    """Cumulative payments in thousands, with premium and counts of claims.

    `speed_up` makes each year settle faster than the last. `inflation` is a yearly rate over the last three years.
    """
    square = _square(np.random.default_rng(seed), size, speed_up, inflation, last_year)
    return square.filter(pl.col("origin") + pl.col("development") <= last_year + 1)


def completed_squares(
    squares: int = 60,
    size: int = 10,
    seed: int = 1,
    *,
    speed_up: float = 0.0,
    inflation: float = 0.0,
    last_year: int = 2015,
) -> pl.DataFrame:
    """Books that have run off in full, in two groups."""
    random = np.random.default_rng(seed)
    return pl.concat(
        _square(random, size, speed_up, inflation, last_year).select(
            pl.lit(f"Book {number + 1}").alias("square"),
            pl.lit(("Motor", "Liability")[number % 2]).alias("group"),
            pl.exclude("reported", "finalised"),
        )
        for number in range(squares)
    )


def _square(random: np.random.Generator, size: int, speed_up: float, inflation: float, last_year: int) -> pl.DataFrame:
    origin, lag = np.indices((size, size))
    ultimate = 10_000 * 1.03 ** origin[:, 0]
    pace: Floats = (1 - speed_up) ** origin.astype(np.float64)
    prices = (1 + inflation) ** np.maximum(0, origin + lag - (size - 4))
    paid = ultimate[:, None] * _shares(size, 9, pace) * prices
    # A claim is reported by the time that it is finalised.
    claims = random.poisson(ultimate / _MEAN_CLAIM)
    finalised = random.multinomial(claims, _shares(size, 11, pace)).cumsum(axis=1)
    reported = np.maximum(finalised, random.multinomial(claims, _shares(size, 25, np.ones_like(pace))).cumsum(axis=1))
    columns = {
        "origin": last_year - size + 1 + origin,
        "development": lag + 1,
        "paid": _DISPERSION * random.poisson(paid / _DISPERSION).cumsum(axis=1),
        "premium": np.round(ultimate / _LOSS_RATIO)[origin],
        "reported": reported,
        "finalised": finalised,
    }
    return pl.DataFrame({name: cells.ravel().astype(np.int64) for name, cells in columns.items()})


def _shares(size: int, decay: float, pace: Floats) -> Floats:
    """Each lag's share of the whole, by origin."""
    lags = np.arange(1, size + 1)
    developed = np.cumsum(lags * np.exp(-decay * lags / size))
    shares: Floats = np.diff((developed / developed[-1]) ** pace, axis=1, prepend=0.0)
    return shares
