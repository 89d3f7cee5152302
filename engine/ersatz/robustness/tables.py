"""Every method on every reference and length of history, and the worst reference for each."""

import numpy as np
import polars as pl

from engine.ersatz.exceedance import trial as trials
from engine.ersatz.exceedance.trial import Trial, plan_for
from engine.ersatz.robustness.params import RobustnessParams
from engine.simulation import Job
from engine.study import Loaded, Row, Tables

# A trial for each label and length of history.
Cases = dict[tuple[str, int], Trial]


def prepare(params: RobustnessParams, _loaded: Loaded) -> Cases:
    methods = tuple(map(params.method, params.methods))
    return {
        (str(reference.label), length): Trial(
            reference, methods, plan_for(params.trials, length, reference, methods), params.alpha, (params.alpha,)
        )
        for reference in params.references
        for length in params.histories
    }


def compute(params: RobustnessParams, cases: Cases, job: Job) -> Tables:
    rows = []
    for done, ((label, _), trial) in enumerate(cases.items()):
        rows += _case(params, label, trial, job.part(done, len(cases)))
    grid = pl.DataFrame(sorted(rows, key=lambda row: params.methods.index(row["method"])))
    # The model that is beaten most often need not be the one that needs most money.
    worst = grid.group_by("method", "history", maintain_order=True).agg(
        _at_largest("exceedance", "reference", "exceedance", "exceedance_se", "delivered_return_period"),
        _at_largest("residual_var", "residual_var", "residual_var_se"),
        robust_confidence=1 - pl.col("exceedance").max(),
    )
    return {"grid": grid, "worst_case": worst}


def _at_largest(measure: str, *columns: str) -> pl.Expr:
    return (
        pl.col(*columns)
        .sort_by(pl.col(measure).fill_nan(None), descending=True, nulls_last=True, maintain_order=True)
        .first()
    )


def _case(params: RobustnessParams, label: str, trial: Trial, job: Job) -> list[Row]:
    # One seed for all, so that cases differ by their model and length, and hardly by luck.
    outcome = trials.run(trial, params.seed, job)
    standard = outcome.promise(trial, params.allowed)
    rows = []
    with np.errstate(all="ignore"):
        for index, name in enumerate(params.methods):
            exceedance = np.minimum(outcome.exceedance.mean[index, 0], 1)
            residual = standard.residual(outcome.estimates(index), outcome.delivered(index))
            rows.append(
                {
                    "method": str(name),
                    "reference": label,
                    "history": trial.plan.years,
                    "exceedance": exceedance,
                    "exceedance_se": outcome.exceedance.standard_error[index, 0],
                    "delivered_return_period": 1 / exceedance,
                    "standard": params.standard or params.confidence,
                    "residual_var": residual.value,
                    "residual_var_se": residual.standard_error,
                    "failed_fits": int(outcome.failed_fits[index]),
                }
            )
    return rows
