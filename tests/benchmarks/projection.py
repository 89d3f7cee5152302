"""The projection study against a vectorised count of breaches, and the time that a what-if takes."""

from functools import partial

import engine
from engine.ersatz.projection.examples import inflation_history
from tests.benchmarks.timing import Comparison, best_time
from tests.engine.ersatz.projection.plain import count_breaches


def to_a_standard_error(histories, horizons, trials):
    """The count gets just enough paths to match our largest standard error, and does none of the study's other work."""
    run = partial(engine.run, "projection", histories=histories, horizons=horizons, trials=trials)
    coverage = run().tables["coverage"]
    chances, error = coverage["exceedance"], coverage["exceedance_se"].max()
    counted = int((chances * (1 - chances)).max() / error**2)
    return Comparison(
        f"histories {histories} and horizons {horizons}, to a standard error of {error:.1e}",
        best_time(run),
        3,
        "numpy count of breaches",
        best_time(partial(count_breaches, counted, histories, horizons), 2),
        note=f"{trials:,} histories against {counted:,}.",
    )


def comparisons():
    yield to_a_standard_error([10, 20, 50], [1, 5, 10, 20], 100_000)
    yield to_a_standard_error([10], [20], 10_000)
    yield to_a_standard_error([10], [20], 1_000_000)
    yield to_a_standard_error([73], [1, 10], 50_000)
    for name, data in (("no data", None), ("75 years", engine.read("projection", inflation_history(75)))):
        yield Comparison(
            f"a what-if on {name}", best_time(partial(engine.run, "projection", data, mean_shift=-0.01)), 1
        )
