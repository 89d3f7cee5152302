"""The declaration of the `loss-fit` study."""

from functools import partial

from engine.ersatz import series
from engine.ersatz.loss_fit import charts, examples, findings, plan, rules, tables
from engine.ersatz.loss_fit.params import LossFitParams
from engine.study import Input, Live, Study, TableSpec

STUDY = Study(
    name="loss-fit",
    title="Loss history",
    question="How much does our own history really say about a 1-in-200 loss?",
    summary="Fits your losses, returns or prices in every way, side by side. It tests each curve, puts a range on the "
    "tail, moves the start date and, if you ask, runs a backtest.",
    params=LossFitParams,
    prepare=plan.prepare,
    compute=tables.compute,
    judge=findings.judge,
    describe=charts.describe,
    seconds=plan.seconds,
    tables={
        "percentiles": TableSpec("Each method's estimate"),
        "selection": TableSpec("The curves that the selecting methods chose"),
        "curves": TableSpec("Each method's estimate at every level"),
        "observed": TableSpec("The losses in order of size"),
        "fit_tests": TableSpec("Tests of fit"),
        # Simulated p-values set the order of the rows.
        "worlds": TableSpec("Reference models fitted to the history", simulated=("*",)),
        "tail": TableSpec("The estimate from the tail alone"),
        "tail_curve": TableSpec("The tail's estimates at other levels"),
        "tail_threshold": TableSpec("Where the tail starts"),
        "start_dates": TableSpec("Estimates from later starts"),
        "backtest": TableSpec("Each method's backtest"),
        "power": TableSpec("The chance that a bad model would look as clean"),
        "backtest_curve": TableSpec("The running count of breaches"),
        "backtest_path": TableSpec("Each forecast and its outcome", record_level=True),
        "series": series.SERIES_TABLE,
    },
    rules=rules.RULES,
    money_in="losses",
    inputs=(
        Input(
            role="losses",
            title="Loss history",
            help="One column of losses, profits, returns or prices, with a column of dates or years if you have one.",
            columns=series.columns("loss"),
            load=partial(series.load, name="loss"),
            suits=partial(series.suits, name="loss"),
            example=examples.annual_losses,
        ),
    ),
    live=(Live("confidence", 0.9, 0.999, step=0.001, percent=True),),
    options=lambda loaded: series.options(loaded.get("losses")),
)
