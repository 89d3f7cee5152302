"""The declaration of the `robustness` study."""

from engine.ersatz.exceedance import cost
from engine.ersatz.robustness import charts, findings, tables
from engine.ersatz.robustness.params import RobustnessParams
from engine.ersatz.rules import PROMISE
from engine.study import Live, Study, TableSpec


def _seconds(_params: RobustnessParams, cases: tables.Cases) -> float:
    return sum(cost.seconds(trial, roots=1) for trial in cases.values())


STUDY = Study(
    name="robustness",
    title="Robustness",
    question="Which method survives being wrong about the model?",
    summary="Tries each fitting method on histories from several models that might be true, and judges it on the "
    "worst. It needs no data.",
    params=RobustnessParams,
    prepare=tables.prepare,
    compute=tables.compute,
    judge=findings.judge,
    describe=charts.describe,
    seconds=_seconds,
    tables={
        "grid": TableSpec("Every method, model and length", simulated=("delivered_return_period", "failed_fits")),
        "worst_case": TableSpec(
            "Each method's worst model", simulated=("reference", "delivered_return_period", "robust_confidence")
        ),
    },
    rules=(PROMISE,),
    live=(
        Live("confidence", 0.9, 0.999, step=0.001, percent=True),
        Live("standard", 0.9, 0.999, step=0.001, percent=True, resolved=lambda tables: tables["grid"]["standard"][0]),
    ),
)
