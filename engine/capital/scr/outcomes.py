"""From scenarios, simulated or supplied, to their losses and the tables that depend on nothing else."""

import numpy as np
import polars as pl

from engine.arrays import Floats
from engine.capital.order_statistics import window
from engine.capital.ranks import quantile_rank
from engine.capital.scr.inputs import ScenarioFile
from engine.capital.scr.likeliest import FURTHEST
from engine.capital.scr.params import CapitalParams
from engine.capital.scr.plan import Plan
from engine.capital.scr.remembered import Outcome
from engine.capital.scr.reruns import could_matter, rerun_measures, rerun_tables
from engine.capital.scr.summary import measures, summarise
from engine.capital.simulating import Scenarios, Simulator
from engine.errors import LimitError
from engine.simulation import Job
from engine.study import Tables

MOST_LISTED_VALUES = 5_000_000


def supplied(params: CapitalParams, plan: Plan, scenarios: ScenarioFile) -> Outcome:
    values, names = scenarios.values(plan.model), scenarios.names.cast(pl.String)
    losses = plan.loss(values)
    order, ranks = np.argsort(losses, kind="stable"), window(params.level, len(losses))
    rows = order[ranks.start - 1 : ranks.stop - 1]
    latent = plan.copula.latent(plan.model.scores(values[rows]).clip(-FURTHEST, FURTHEST))
    tables = summarise(plan, params.level, losses[order], names.gather(rows), values[rows], latent)
    if params.error_bound is not None:
        rank = quantile_rank(params.level, len(losses))
        reruns = rerun_tables(
            plan.model, names, losses, values, rank=rank, bound=params.error_bound, exact=plan.exact, base=plan.base
        )
        tables = _with(tables, reruns)
    return Outcome(losses[order], None, tables)


def simulated(params: CapitalParams, plan: Plan, job: Job) -> Outcome:
    simulator = Simulator(plan.model, plan.copula, plan.base)
    run = simulator.run(params.level, trials=params.trials, seed=params.seed, job=job)
    near = run.window
    tables = summarise(plan, params.level, run.losses, _names(near), _values(plan, near), near.latent.astype(float))
    if params.error_bound is not None:
        places = np.flatnonzero(could_matter(run.losses, run.tail.scr.value, params.error_bound))
        if len(places) * len(plan.model.factors) > MOST_LISTED_VALUES:
            raise LimitError(
                f"The re-run list would have {len(places):,} scenarios, and the limit is {MOST_LISTED_VALUES:,} "
                "factor values. Lower trials or error_bound."
            )
        low, high = run.losses[places[[0, -1]]]
        listed = simulator.between(low, high, trials=params.trials, seed=params.seed, job=Job(job.executor))
        reruns = rerun_tables(
            plan.model,
            _names(listed),
            listed.losses,
            _values(plan, listed),
            rank=quantile_rank(params.level, params.trials) - int(places[0]),
            bound=params.error_bound,
            exact=plan.exact,
            base=plan.base,
        )
        tables = _with(tables, reruns)
    return Outcome(run.losses, run.tail, tables)


def _names(scenarios: Scenarios) -> pl.Series:
    return pl.Series(scenarios.numbers + 1).cast(pl.String)


def _values(plan: Plan, scenarios: Scenarios) -> Floats:
    return plan.model.values(plan.copula.scores(scenarios.latent.astype(float)))


def _with(tables: Tables, reruns: Tables) -> Tables:
    return tables | reruns | {"capital": pl.concat([tables["capital"], measures(rerun_measures(reruns))])}
