"""The capital study's tables."""

from dataclasses import astuple
from functools import partial

import numpy as np
import polars as pl

from engine.arrays import Floats
from engine.capital.latent import Copula
from engine.capital.scr import outcomes
from engine.capital.scr.params import CapitalParams
from engine.capital.scr.plan import Plan
from engine.capital.scr.remembered import Outcome
from engine.capital.scr.summary import measures
from engine.capital.simulating import Simulator, Tail, seconds_to_simulate
from engine.simulation import Job
from engine.study import Tables

# A slider reaches each factor's 1-in-10,000 moves.
SLIDER_REACH = 1e-4


def compute(params: CapitalParams, plan: Plan, job: Job) -> Tables:
    remembered, others = plan.remembered, _others(plan)
    steps = list(dict.fromkeys(map(remembered.key, [plan.copula, *others])))

    def part(copula: Copula) -> Job:
        return job.part(steps.index(remembered.key(copula)), len(steps))

    def whole() -> Outcome:
        if plan.scenario_set:
            return outcomes.supplied(params, plan, plan.scenario_set)
        return outcomes.simulated(params, plan, part(plan.copula))

    def tail(copula: Copula) -> Tail:
        simulator = Simulator(plan.model, copula, plan.base)
        return simulator.run(params.level, trials=params.trials, seed=params.seed, job=part(copula)).tail

    outcome = remembered.outcomes.recall(steps[0], whole)
    tables = outcome.tables | _described(plan) | {"named_scenarios": _named(plan, outcome.losses)}
    if (first := outcome.tail) is None:
        return tables
    remembered.tails.recall(steps[0], lambda: first)
    own, *tails = (remembered.tails.recall(remembered.key(copula), partial(tail, copula)) for copula in others)
    if plan.copula.df != plan.own.df:
        tables["capital"] = pl.concat([tables["capital"], measures({"own_copula_scr": own.scr})])
    return tables | {"sensitivity": _sensitivity(dict(zip(plan.alternatives, tails, strict=True)), first)}


def seconds(params: CapitalParams, plan: Plan) -> float:
    assert plan.model.proxy is not None
    remembered, each = plan.remembered, seconds_to_simulate(plan.model, params.trials)
    first, terms = remembered.key(plan.copula), len(plan.model.proxy.coefficients)
    waiting = {key for key in map(remembered.key, _others(plan)) if key != first and key not in remembered.tails}
    if plan.scenario_set:
        losses = len(plan.scenario_set.names) * (2e-7 + 4e-9 * terms)
    else:
        losses = each * (1 if params.error_bound is None else 2)
    likeliest = 0.02 + 3e-7 * terms * len(plan.model.factors)
    return 0.02 + each * len(waiting) + (0 if first in remembered.outcomes else losses + likeliest)


def _others(plan: Plan) -> list[Copula]:
    """The copulas that the one in use is compared with."""
    return [] if plan.scenario_set else [plan.own, *plan.alternatives.values()]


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
        (name, *astuple(moved), moved.change * per_cent, moved.change_se * per_cent) for name, moved in changes.items()
    ]
    figures = dict.fromkeys(("scr", "scr_se", "change", "change_se", "change_pct", "change_pct_se"), pl.Float64)
    return pl.DataFrame(rows, schema={"alternative": pl.String, **figures}, orient="row")
