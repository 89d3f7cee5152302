"""The declaration of the `ersatz` study."""

from engine.ersatz.exceedance import charts, cost, findings, tables
from engine.ersatz.exceedance.params import ExceedanceParams
from engine.ersatz.rules import BIAS, PROMISE, SHORTFALL
from engine.study import Live, Study, TableSpec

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
    seconds=lambda _params, trial: cost.seconds(trial),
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
        "shortfall": TableSpec("Expected shortfall, and the risk that remains"),
        "selection": TableSpec("The curves that a method chooses among"),
        "curves": TableSpec(
            "Fitted percentiles against the truth", simulated=("percentile_p05", "percentile_p50", "percentile_p95")
        ),
        "promise_curve": TableSpec("Promised against delivered", simulated=("delivered_return_period",)),
        "histogram": TableSpec("The spread of estimates", simulated=("*",)),
    },
    rules=(PROMISE, BIAS, SHORTFALL),
    live=(Live("history", 5, 100), Live("confidence", 0.9, 0.999, step=0.001, percent=True)),
)
