"""The cohort test's tables."""

import math

import numpy as np
import polars as pl

from engine.mortality.cohort_test import model, trial
from engine.mortality.cohort_test.params import LAST_PROJECTED_YEAR, LAST_YEAR, CohortParams
from engine.simulation import Job
from engine.study import Tables

HORIZON = LAST_PROJECTED_YEAR - LAST_YEAR
# The fit is no more precise. Its error must not give an effect of zero a sign, or push one over a pass mark.
DECIMALS = 8


def compute(params: CohortParams, world: trial.World, job: Job) -> Tables:
    outcome = trial.run(params, world, job)
    return {
        "cohort_effect": _cohort_effect(params, world, outcome),
        "summary": _summary(world, outcome),
        **_projections(params, world),
        "histories": pl.DataFrame({"generated": [params.trials], "failed_fits": [params.trials - outcome.histories]}),
    }


def _cohort_effect(params: CohortParams, world: trial.World, outcome: trial.Outcome) -> pl.DataFrame:
    lower, upper = np.quantile(outcome.gammas, [0.05, 0.95], axis=0) if outcome.histories else (np.nan, np.nan)
    return pl.DataFrame(
        {
            "cohort": np.arange(params.first_year - params.max_age, LAST_YEAR - params.min_age + 1),
            "fitted": world.fit.gamma[0].round(DECIMALS) + 0.0,
            "lower": lower,
            "upper": upper,
            "truth": 0.0,
        }
    )


def _summary(world: trial.World, outcome: trial.Outcome) -> pl.DataFrame:
    histories = outcome.histories or math.nan
    # One history added on each side, so that a rate of 0 or 1 does not pass for exact.
    smoothed = (outcome.detections + 1) / (histories + 2)
    rows = [
        ("cohort_range", round(float(np.ptp(world.fit.gamma)), DECIMALS), 0.0),
        ("lr_statistic", round(float(model.likelihood_ratio(world.deaths, world.fit)[0]), 6), 0.0),
        ("df", world.degrees_of_freedom, 0.0),
        ("detection_rate", outcome.detections / histories, math.sqrt(smoothed * (1 - smoothed) / histories)),
    ]
    return pl.DataFrame(rows, schema={"measure": str, "value": float, "value_se": float}, orient="row")


def _projections(params: CohortParams, world: trial.World) -> Tables:
    ages, years = np.arange(params.min_age, params.max_age + 1), LAST_YEAR + np.arange(1, HORIZON + 1)
    projected = world.fit.extended(HORIZON).log_means()[0]
    errors = (projected - trial.log_expected_deaths(params, params.years + HORIZON))[:, -HORIZON:]
    ratios = np.exp(errors.round(DECIMALS)).ravel()
    falls = (projected[:, -1 - HORIZON] - projected[:, -1]) / HORIZON
    return {
        "projection": pl.DataFrame(
            {"age": ages.repeat(HORIZON), "year": np.tile(years, len(ages)), "ratio_to_truth": ratios}
        ),
        "improvement": pl.DataFrame({"age": ages, "truth": trial.improvements(params), "projected": falls}),
    }
