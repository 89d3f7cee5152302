"""The proxy study, declared."""

from dataclasses import replace

from engine.capital import examples
from engine.capital.proxy import scenarios
from engine.capital.proxy.charts import describe
from engine.capital.proxy.findings import judge
from engine.capital.proxy.params import ProxyParams
from engine.capital.proxy.plan import prepare
from engine.capital.proxy.rules import RULES
from engine.capital.proxy.tables import compute, seconds, thinned
from engine.study import Input, Live, Study, TableSpec

SCENARIOS = Input(
    role="scenarios",
    title="Out-of-sample scenarios",
    help="One row for each scenario, with its result in the full (heavy) model and in the proxy. Risk factors "
    "and the full model's standard error are optional. The example holds losses, with an SCR of 1,000.",
    columns=scenarios.COLUMNS,
    load=scenarios.load,
    suits=scenarios.suits,
    example=lambda: examples.out_of_sample(understates_tail=True),
)

STUDY = Study(
    name="proxy",
    title="Proxy model fit",
    question="Is the fast model close enough, for each use we make of it?",
    summary="Compares the proxy with the full model on scenarios it was not fitted to, separately for setting capital "
    "and for monitoring, and estimates the error in the SCR.",
    params=ProxyParams,
    prepare=prepare,
    compute=compute,
    judge=judge,
    describe=describe,
    seconds=seconds,
    tables={
        "scr_error": TableSpec("The error in the SCR"),
        "fit": TableSpec("The error in each region"),
        "trend": TableSpec("How the error changes with the loss"),
        "ranking": TableSpec("Agreement on the order of scenarios"),
        "drivers": TableSpec("What explains the error"),
        "noise": TableSpec("The error against the full model's own noise"),
        "sample_size": TableSpec("Scenarios needed and tested"),
        "power": TableSpec("The bias that would have been caught"),
        "in_sample": TableSpec("The fit in calibration and out of sample"),
        "overfit": TableSpec("The error added out of sample"),
        "overlap": TableSpec("Test scenarios that were used in calibration"),
        "roll_forward": TableSpec("The error added by rolling forward"),
        "refinement": TableSpec("The refinement, and the scenarios it spent"),
        "refined_errors": TableSpec("The error before and after refining, on scenarios kept back"),
        "refined_fit": TableSpec("The fit before and after refining, on scenarios kept back"),
        "scatter": TableSpec("The scenarios (viewers and packs get at most 3,000, with the extremes)"),
    },
    rules=RULES,
    money_in="scenarios",
    inputs=(
        SCENARIOS,
        replace(
            SCENARIOS,
            role="calibration",
            title="Calibration scenarios",
            help="The scenarios that the proxy was fitted to, with the same columns, units and unstressed value. "
            "They show whether the fit holds up out of sample.",
            example=lambda: examples.out_of_sample(1000, seed=2),
            required=False,
        ),
        replace(
            SCENARIOS,
            role="earlier",
            title="Out-of-sample scenarios at an earlier date",
            help="For a proxy that has been rolled forward: its test when it was calibrated. It shows how much error "
            "the roll added. The example holds losses, with an SCR of 900.",
            example=lambda: examples.out_of_sample(scr=900, seed=3),
            required=False,
        ),
    ),
    live=(
        Live("tolerance", 0.005, 0.15, step=0.005, percent=True),
        Live("materiality", 0.0025, 0.1, step=0.0025, percent=True),
        Live("origin_materiality", 0.0025, 0.05, step=0.0025, percent=True),
        Live("refinement"),
    ),
    options=lambda loaded: {"factors": loaded["scenarios"].factor_options} if loaded else {},
    disclose=thinned,
)
