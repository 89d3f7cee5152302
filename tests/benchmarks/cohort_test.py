"""The cohort test against a loop of statsmodels fits, and its what-ifs."""

from functools import partial

import numpy as np

import engine
from engine.mortality.cohort_test import trial
from engine.mortality.cohort_test.params import CohortParams
from tests.benchmarks.timing import Comparison, best_time
from tests.engine.mortality import cohort_peer

LOOPED = 3


def against_statsmodels(**given):
    params = CohortParams(**given)
    expected, rng = np.exp(trial.log_expected_deaths(params, params.years)), np.random.default_rng(1)
    return Comparison(
        f"cohort-test on {params.ages} ages by {params.years} years, {params.trials} histories",
        best_time(partial(engine.run, "cohort-test", **given)),
        2,
        "loop of statsmodels GLM fits",
        best_time(lambda: cohort_peer.fit(rng.poisson(expected)), LOOPED) * params.trials,
        f"Scaled up from the best of {LOOPED} histories.",
    )


def comparisons():
    yield against_statsmodels()
    yield against_statsmodels(min_age=40, max_age=99, years=50)
    corners = [
        partial(engine.run, "cohort-test", improvement_young=young, improvement_old=0.05 - young, exposure=exposure)
        for young in (0, 0.05)
        for exposure in (1000, 200_000)
    ]
    yield Comparison("the slowest cohort-test what-if", max(map(best_time, corners)), 0.5)
