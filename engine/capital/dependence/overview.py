"""Every pair's joint bad periods beside its copula, allowing for how many pairs are looked at."""

import numpy as np
import polars as pl

from engine.capital import copulas, fitting, tails
from engine.capital.dependence.link import Link
from engine.capital.dependence.observed import Observed
from engine.capital.dependence.params import DependenceParams


def all_pairs(
    params: DependenceParams, observed: Observed, link: Link | None, pair_rho: float, df: float | None
) -> pl.DataFrame:
    """The chosen pair has the correlation under test. Any other has the capital model's, or else one fitted to it."""
    pairs, level, changes = observed.tables["pairs"], params.tested_level, observed.changes
    names, size = pairs["factor_1", "factor_2"].rows(), pairs["n"].to_numpy()
    assumed = np.array([link.rho(*pair) if link else None for pair in names], dtype=float)
    rho = np.where(np.isnan(assumed), fitting.rho_from_kendall(pairs["kendall"].to_numpy()), assumed)
    chosen = np.array([set(pair) == set(changes.pair) for pair in names])
    rho = np.clip(np.where(chosen, pair_rho, rho), -fitting.MOST_RHO, fitting.MOST_RHO)
    joint, x_alone, y_alone = observed.tail_counts(level)
    alone = (x_alone + y_alone) / 2
    testable = np.array([not set(pair) <= changes.persistent for pair in names]) & (x_alone * y_alone > 0)
    p_value, excess = np.where(testable, tails.chance_of_count(joint, x_alone, y_alone, size, rho, df), np.nan)
    return pairs.select(
        "factor_1",
        "factor_2",
        rho=rho,
        fitted=np.where(chosen, params.rho is None, np.isnan(assumed)),
        tail_count=alone,
        joint_count=joint,
        expected_count=alone * copulas.joint_exceedance(level, rho, df) / (1 - level),
        excess=excess,
        p_value=pl.Series(p_value, nan_to_null=True),
    ).with_columns(adjusted_p=_holm(pl.col("p_value")))


def _holm(p_value: pl.Expr) -> pl.Expr:
    """Holm's step-down adjustment, which holds however the pairs depend on one another."""
    stepped = (p_value * (p_value.count() + 1 - p_value.rank("ordinal"))).clip(upper_bound=1)
    return stepped.cum_max().over(pl.lit(0), order_by=p_value)
