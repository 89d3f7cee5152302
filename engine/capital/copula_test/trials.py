"""Generate histories, fit each by every method, and find how often its forecast would really be passed."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.capital import copulas, fitting, tails
from engine.capital.copula_test.params import ORACLE, CopulaTestParams
from engine.simulation import Chunk

Fitted = tuple[Floats, Floats | None]


@dataclass(frozen=True)
class Totals:
    """One method's sums over trials. The first axis holds the sum of the values, then of their squares."""

    rho: Floats
    # For each level, the true chance of passing the fitted percentile, and the share of held-back months that did.
    chance: Floats
    passed: Floats
    squared_miss: Floats
    # How many fits chose each value of `fitting.DF_GRID`, which gives the median without keeping the trials.
    df_counts: Ints

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(**{name: total + getattr(other, name) for name, total in vars(self).items()})


def histories(
    rng: np.random.Generator, trials: int, months: int, rho: float, df: float | None
) -> tuple[Floats, Floats]:
    """The ranks of both risks, a row for each history."""
    x_ranks = tails.partners(rng, trials, months, rho, df).astype(np.float64) + 1
    return x_ranks, np.broadcast_to(np.arange(1.0, months + 1), x_ranks.shape)


def fit_all(x_ranks: Floats, y_ranks: Floats, methods: list[str], tail_level: float) -> dict[str, Fitted]:
    """Each method's correlation and degrees of freedom for every history."""
    sample = fitting.Sample(x_ranks, y_ranks)

    def fitted(method: str) -> Fitted:
        if method == "gaussian_tail_match":
            joint, alone = tails.observed_counts(x_ranks, y_ranks, np.array([tail_level]))
            return fitting.rho_from_tail(tail_level, joint[0, :, 0], alone[0, 0, 0]), None
        fit = sample.fit(*method.split("_"))
        return fit.rho, fit.df

    return {method: fitted(method) for method in methods}


def _sums(values: Floats) -> Floats:
    return np.asarray(np.stack([values, values**2]).sum(axis=-1))


def run_trials(params: CopulaTestParams, chunk: Chunk) -> dict[str, Totals]:
    rng, levels = chunk.rng(), np.array(params.levels)[:, None]
    ranks = histories(rng, chunk.trials, params.months, params.rho, params.true_df)
    # A month passes m just when J(its joint stress) is under J(m), and the former is uniform. So that is what is drawn.
    held_back = rng.random((chunk.trials, params.holdout))

    def totals(rho: Floats, df: Floats | None, chance: Floats) -> Totals:
        tested = chance[params.levels.index(params.tested_level)]
        squared_miss = np.log(np.maximum(tested, 1e-300) / (1 - params.tested_level)) ** 2
        passed = (held_back < chance[..., None]).mean(axis=-1)
        df_counts = np.bincount(np.searchsorted(fitting.DF_GRID, [] if df is None else df), None, len(fitting.DF_GRID))
        return Totals(_sums(rho), _sums(chance), _sums(passed), _sums(squared_miss), df_counts)

    outcome = {}
    for method, (rho, df) in fit_all(*ranks, params.compared, params.tail_level).items():
        percentile = copulas.joint_percentile(levels, rho, df)
        outcome[method] = totals(rho, df, copulas.joint_exceedance(percentile, params.rho, params.true_df))
    truth = np.full(chunk.trials, params.rho)
    return outcome | {ORACLE: totals(truth, None, (1 - levels) * np.ones(chunk.trials))}
