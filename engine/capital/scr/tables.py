"""The capital study's tables."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from engine.arrays import Floats
from engine.capital.latent import Copula
from engine.capital.scr.params import CapitalParams
from engine.capital.scr.plan import Plan
from engine.capital.scr.remembered import Outcome
from engine.capital.scr.summary import measures, summarise
from engine.capital.simulating import Simulation, Tail, seconds_to_simulate, simulate_losses
from engine.simulation import Job
from engine.study import Tables

# A slider reaches each factor's 1-in-10,000 moves.
SLIDER_REACH = 1e-4


def compute(params: CapitalParams, plan: Plan, job: Job) -> Tables:
    remembered, others = plan.remembered, [plan.own, *plan.alternatives.values()]
    steps = list(dict.fromkeys(map(remembered.key, [plan.copula, *others])))

    def simulated(copula: Copula) -> Simulation:
        done = steps.index(remembered.key(copula))
        part = replace(job, progress=lambda share: job.progress((done + share) / len(steps)))
        return simulate_losses(
            plan.model, copula, base=plan.base, level=params.level, trials=params.trials, seed=params.seed, job=part
        )

    def tail(copula: Copula) -> Tail:
        return simulated(copula).tail

    outcome = remembered.outcomes.recall(steps[0], lambda: _outcome(params, plan, simulated(plan.copula)))
    remembered.tails.recall(steps[0], lambda: outcome.tail)
    own, *tails = (remembered.tails.recall(remembered.key(copula), partial(tail, copula)) for copula in others)
    tables = outcome.tables | _described(plan) | {"named_scenarios": _named(plan, outcome.losses)}
    if plan.copula.df != plan.own.df:
        tables["capital"] = pl.concat([tables["capital"], measures({"own_copula_scr": own.scr})])
    return tables | {"sensitivity": _sensitivity(dict(zip(plan.alternatives, tails, strict=True)), outcome.tail)}


def seconds(params: CapitalParams, plan: Plan) -> float:
    remembered, each = plan.remembered, seconds_to_simulate(plan.model, params.trials)
    first = remembered.key(plan.copula)
    others = {key for key in map(remembered.key, [plan.own, *plan.alternatives.values()]) if key != first}
    summary = 0 if first in remembered.outcomes else each + 0.02 + 2e-5 * len(plan.model.factors) ** 2
    return 0.02 + summary + each * sum(key not in remembered.tails for key in others)


def _outcome(params: CapitalParams, plan: Plan, simulation: Simulation) -> Outcome:
    latent, names = simulation.window_latent, [str(number + 1) for number in simulation.window_numbers.tolist()]
    values = plan.model.values(plan.copula.scores(latent))
    return Outcome(
        simulation.losses, simulation.tail, summarise(plan, params.level, simulation.losses, names, values, latent)
    )


def _described(plan: Plan) -> Tables:
    factors = plan.model.factors
    lows, highs = np.array([factor.quantile([SLIDER_REACH, 1 - SLIDER_REACH]) for factor in factors]).T
    copula = {
        "family": "gaussian" if plan.copula.df is None else "t",
        "df": plan.copula.df,
        "own_df": plan.own.df,
        "largest_repair": np.abs(plan.own.correlations - plan.model.correlations).max(),
    }
    return {
        "copula": pl.DataFrame([copula], schema_overrides={"df": pl.Float64, "own_df": pl.Float64}),
        "factors": pl.DataFrame(
            {
                "factor": plan.model.names,
                "label": [factor.label for factor in factors],
                "unit": [factor.unit for factor in factors],
                "base": plan.model.bases,
                "low": lows,
                "high": highs,
            }
        ),
    }


def _named(plan: Plan, losses: Floats) -> pl.DataFrame:
    values = np.reshape(list(plan.named.values()), (-1, len(plan.model.factors)))
    loss = plan.loss(values) + 0.0
    # A scenario that is one of the set must count itself, however the two sums were rounded.
    chance = 1 - np.searchsorted(losses, loss - 1e-12 * np.abs(loss)) / len(losses)
    return pl.DataFrame(
        {
            "scenario": pl.Series(list(plan.named), dtype=pl.String),
            "loss": loss,
            "probability": chance,
            "se": np.sqrt(chance * (1 - chance) / len(losses)),
            "return_period": 1 / np.where(chance > 0, chance, np.nan),
            "depth": np.array([plan.copula.depth(scores) for scores in plan.model.scores(values)]),
        }
    )


def _sensitivity(tails: dict[str, Tail], first: Tail) -> pl.DataFrame:
    per_cent = 100 / first.scr.value if first.scr.value > 0 else np.nan
    changes = {name: tail.change_from(first) for name, tail in tails.items()}
    rows = [
        (name, moved.scr, moved.se, moved.change * per_cent, moved.change_se * per_cent)
        for name, moved in changes.items()
    ]
    figures = dict.fromkeys(("scr", "scr_se", "change_pct", "change_pct_se"), pl.Float64)
    return pl.DataFrame(rows, schema={"alternative": pl.String, **figures}, orient="row")
