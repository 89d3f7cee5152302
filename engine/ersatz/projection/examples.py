"""A fictional inflation history, to download, demonstrate and test with."""

import numpy as np
import polars as pl

from engine.ersatz.projection.wilkie import autoregress


def inflation_history(
    years: int = 30, *, mean: float = 0.03, persistence: float = 0.6, sd: float = 0.015, seed: int = 1, end: int = 2026
) -> pl.DataFrame:
    """Yearly inflation as simple fractions, from the Wilkie model. A `persistence` of 1 gives a random walk."""
    log_growth = mean + sd * autoregress(np.random.default_rng(seed).standard_normal(years), persistence)
    return pl.DataFrame({"year": np.arange(end - years, end) + 1, "inflation": np.expm1(log_growth).round(4)})
