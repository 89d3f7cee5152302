"""Fictional runs and scenarios that go with the template's model."""

import numpy as np
import polars as pl

from engine.arrays import Floats
from engine.capital.model.checks import checked
from engine.capital.model.model import CapitalModel
from engine.capital.model.template import life_insurer
from engine.capital.ranks import quantile_rank

# The template's proxy is never this far from the fictional heavy model.
ERROR_BOUND = 30


def example_model(df: float | None = None) -> CapitalModel:
    return checked(life_insurer(df), "The example model", str, [])


def heavy_model(values: Floats) -> Floats:
    """The template's proxy, and a guarantee that bites when shares fall, which the proxy lacks."""
    proxy = example_model().proxy
    assert proxy is not None
    return np.asarray(proxy(values) + 0.9 * ERROR_BOUND * np.tanh((np.minimum(values[:, 0], 0) / 0.3) ** 2))


def calibration_runs(size: int = 400, *, noise: float = 5, seed: int = 1) -> pl.DataFrame:
    """Runs spread evenly over each factor's range, out to a normal score of 5, with the heavy model's own `noise`."""
    model, rng = example_model(), np.random.default_rng(seed)
    low, high = model.values(np.outer([-5, 5], np.ones(len(model.factors))))
    values = rng.uniform(low, high, (size, len(low))).round(4)
    heavy = heavy_model(values) + noise * rng.standard_normal(size)
    return pl.DataFrame(values, schema=model.names, orient="row").with_columns(heavy=heavy.round(2))


def scenario_set(size: int = 10_000, *, seed: int = 1) -> pl.DataFrame:
    model = example_model()
    normals = np.random.default_rng(seed).standard_normal((size, len(model.factors)))
    values = model.values(normals @ np.linalg.cholesky(model.correlations).T).round(4)
    names = "S" + pl.int_range(1, size + 1, eager=True).cast(pl.String).str.zfill(5)
    return pl.DataFrame(values, schema=model.names, orient="row").insert_column(0, names.alias("scenario"))


def exact_runs(size: int = 10_000, *, seed: int = 1) -> pl.DataFrame:
    """Heavy results for the re-run list of `scenario_set`, at 99.5% and `ERROR_BOUND`."""
    proxy, scenarios = example_model().proxy, scenario_set(size, seed=seed)
    assert proxy is not None
    values = scenarios.drop("scenario").to_numpy()
    losses = proxy(values)
    scr = np.sort(losses)[quantile_rank(0.995, size) - 1]
    return scenarios.select("scenario", heavy=heavy_model(values).round(2)).filter(abs(losses - scr) <= 2 * ERROR_BOUND)
