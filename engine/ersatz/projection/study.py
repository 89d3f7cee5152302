"""The declaration of the `projection` study."""

from functools import partial

from engine.ersatz import series
from engine.ersatz.projection import charts, findings, tables
from engine.ersatz.projection.examples import inflation_history
from engine.ersatz.projection.params import ProjectionParams
from engine.ersatz.rules import PROMISE, REVERSION
from engine.study import Input, Live, Study, TableSpec

# Rough seconds of one core, for each history: to generate a year, to fit it, to project one, and to test a bound.
YEAR_SECONDS, FIT_SECONDS, STEP_SECONDS, BOUND_SECONDS = 15e-9, 5e-9, 5e-9, 35e-9
ROOT_PASSES = 4


def _seconds(_params: ProjectionParams, work: tables.Work) -> float:
    trial = work.trial
    each = (
        YEAR_SECONDS * max(trial.walks)
        + FIT_SECONDS * sum(trial.walks)
        + STEP_SECONDS * len(trial.histories) * trial.horizons[-1]
        + BOUND_SECONDS * trial.rows * (1 + bool(trial.shift))
    )
    return trial.trials * each + trial.kept * trial.rows * ROOT_PASSES * BOUND_SECONDS


INFLATION = Input(
    role="inflation",
    title="Inflation history",
    help="One row a year: the year, and the rate of inflation or the level of a price index.",
    columns=series.columns("inflation"),
    load=partial(series.load, name="inflation"),
    suits=partial(series.suits, name="inflation"),
    example=inflation_history,
    required=False,
)

STUDY = Study(
    name="projection",
    title="Long-term projection",
    question="Can we trust a 1-in-100 bound on inflation, twenty years out?",
    summary="Calibrates the Wilkie inflation model to many generated histories, and measures how often the future "
    "breaks its bound. Give your own inflation history, or run it with no data.",
    params=ProjectionParams,
    prepare=tables.prepare,
    compute=tables.compute,
    judge=findings.judge,
    describe=charts.describe,
    seconds=_seconds,
    tables={
        "coverage": TableSpec("How often each bound is broken"),
        "calibration": TableSpec("The persistence that calibration finds"),
        "random_walk": TableSpec("Mean reversion found in random walks"),
        "series": series.SERIES_TABLE,
        "fitted": TableSpec("The model fitted to the file"),
        "fan": TableSpec("The projection at each horizon, in logs"),
        "fan_path": TableSpec("The projection year by year, in logs"),
        "rates": TableSpec("The history, as log growth"),
        "walk_ratios": TableSpec("The scores of random walks", simulated=("share",)),
    },
    rules=(PROMISE, REVERSION),
    inputs=(INFLATION,),
    live=(
        Live("mean_shift", -0.03, 0.03, step=0.0025, percent=True),
        Live("confidence", 0.9, 0.999, step=0.001, percent=True),
        Live("tail"),
    ),
    options=lambda loaded: series.options(loaded.get("inflation")),
)
