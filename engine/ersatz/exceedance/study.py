"""The declaration of the `ersatz` study."""

from engine.ersatz.exceedance import charts, findings, tables
from engine.ersatz.exceedance.params import ExceedanceParams
from engine.ersatz.exceedance.trial import KEPT_HISTORIES, Trial
from engine.ersatz.rules import BIAS, PROMISE
from engine.study import Live, Study, TableSpec

# Rough seconds of one core: to generate a loss, to fit it, and to find one history's chance of a breach.
LOSS_SECONDS, FIT_SECONDS, CHANCE_SECONDS = 6e-9, 1.5e-9, 8e-9
# And to place a history on the lattice, whatever its length.
HISTORY_SECONDS = 60e-9
SLOW_FAMILIES = {"gamma": 10, "student_t": 20}
ROOT_STEPS = 12


def _seconds(params: ExceedanceParams, trial: Trial) -> float:
    histories, methods, linked = trial.plan.histories, len(trial.methods), bool(params.reference.rho)
    chances = methods * (histories * len(trial.promise_alphas) + min(histories, KEPT_HISTORIES) * ROOT_STEPS)
    per_chance = CHANCE_SECONDS * (SLOW_FAMILIES.get(params.reference.family, 1) + linked)
    per_history = HISTORY_SECONDS + params.history * (LOSS_SECONDS * (1 + linked) + methods * FIT_SECONDS)
    return histories * per_history + chances * per_chance


STUDY = Study(
    name="ersatz",
    title="Exceedance",
    question="Is our 1-in-200 estimate really beaten only 1 year in 200?",
    summary="Generates many histories from a known model, fits each one our way, and measures how often next year's "
    "loss beats the estimate. It needs no data.",
    params=ExceedanceParams,
    prepare=tables.prepare,
    compute=tables.compute,
    judge=findings.judge,
    describe=charts.describe,
    seconds=_seconds,
    tables={
        "results": TableSpec(
            "Each method's promise and bias",
            simulated=(
                "delivered_return_period",
                "percentile_mean",
                "percentile_sd",
                "percentile_p05",
                "percentile_p95",
                "share_below_true",
                "mean_bias",
                "adjusted_confidence",
                "failed_fits",
            ),
        ),
        "curves": TableSpec(
            "Fitted percentiles against the truth", simulated=("percentile_p05", "percentile_p50", "percentile_p95")
        ),
        "promise_curve": TableSpec("Promised against delivered", simulated=("delivered_return_period",)),
        "histogram": TableSpec("The spread of estimates", simulated=("*",)),
    },
    rules=(PROMISE, BIAS),
    live=(Live("history", 5, 100), Live("confidence", 0.9, 0.999, step=0.001, percent=True)),
)
