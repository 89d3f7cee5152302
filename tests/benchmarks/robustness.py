"""The robustness study against a vectorised count of breaches in every case, and the time that a what-if takes."""

from functools import partial

import numpy as np
from scipy import special

import engine
from engine.ersatz import gpd
from tests.benchmarks.timing import Comparison, best_time

ALPHA, HISTORIES, BLOCK, BLOCKS = 0.005, (10, 20, 50), 4096, 4
CLOSED_FORMS = ["lognormal_mle", "lognormal_adjusted"]


def count_breaches(with_pareto):
    """The usual six models. All cases share their draws, and no fit depends on the scale."""
    rng, breaches = np.random.default_rng(1), []
    for _ in range(BLOCKS):
        size = (max(HISTORIES) + 1, BLOCK)
        scores, hazards = rng.standard_normal(size), rng.standard_exponential(size)
        models = [sd * scores for sd in (0.5, 1, 1.5)]
        models += [np.log(np.expm1(shape * hazards) if shape else hazards) for shape in (0, 0.25, 0.5)]
        for logs in models:
            losses = np.exp(logs) if with_pareto else None
            for n in HISTORIES:
                mean, sd = logs[:n].mean(axis=0), logs[:n].std(axis=0)
                multiples = special.ndtri(ALPHA), special.stdtrit(n - 1, ALPHA) * np.sqrt((n + 1) / (n - 1))
                breaches += [np.count_nonzero(logs[-1] > mean - multiple * sd) for multiple in multiples]
                if with_pareto:
                    # scipy's fit would be ten thousand times slower, so the count borrows ours.
                    breaches.append(np.count_nonzero(losses[-1] > gpd.maximum_likelihood(losses[:n]).percentile(ALPHA)))
    return breaches


def to_a_standard_error(work, methods, trials):
    """The count gets just enough histories to match our largest standard error, and prices nothing."""
    run = partial(engine.run, "robustness", methods=methods, trials=trials)
    grid = run().tables["grid"]
    chances, error = grid["exceedance"], grid["exceedance_se"].max()
    counted, timed = int((chances * (1 - chances)).max() / error**2), BLOCK * BLOCKS
    return Comparison(
        f"robustness of {work} in 18 cases, to a standard error of {error:.1e}",
        best_time(run, 3),
        2,
        "numpy count of breaches",
        best_time(partial(count_breaches, "gpd_mle" in methods), 2) * counted / timed,
        note=f"{trials:,} histories against {counted:,}, scaled up from {timed:,}.",
    )


def comparisons():
    yield to_a_standard_error("the three usual methods", [*CLOSED_FORMS, "gpd_mle"], 20_000)
    yield to_a_standard_error("the two lognormal methods", CLOSED_FORMS, 20_000)
    yield to_a_standard_error("the two lognormal methods", CLOSED_FORMS, 2000)
    yield Comparison("a what-if on the usual cases", best_time(partial(engine.run, "robustness", standard=0.98), 3), 1)
