"""The capital study, declared."""

import math

from engine import wording
from engine.capital.model.file import MODEL
from engine.capital.scr.charts import describe
from engine.capital.scr.evidence import is_fraction
from engine.capital.scr.findings import judge
from engine.capital.scr.inputs import EXACT, RUNS, SCENARIO_SET
from engine.capital.scr.params import USUAL_DF, YOUR_SCENARIO, CapitalParams
from engine.capital.scr.plan import prepare
from engine.capital.scr.rules import RULES
from engine.capital.scr.tables import compute, seconds
from engine.study import Live, Row, Study, Tables, TableSpec

MOST_STOPS = 150
EVERY = ("*",)


def scenario_sliders(tables: Tables) -> list[Live]:
    return (
        [_slider(factor) for factor in tables["factors"].to_dicts() if factor["high"] > factor["low"]]
        if "factors" in tables
        else []
    )


def _slider(factor: Row) -> Live:
    least = (factor["high"] - factor["low"]) / MOST_STOPS
    decimals = -math.floor(math.log10(least))
    step = next(size for rung in (1, 2, 5, 10) if (size := round(rung / 10**decimals, decimals)) >= least)
    percent = is_fraction(factor["unit"])
    return Live(
        "scenarios",
        # Inwards, so that no stop is a value that the factor cannot take.
        low=round(math.ceil(factor["low"] / step) * step, decimals),
        high=round(math.floor(factor["high"] / step) * step, decimals),
        step=step,
        percent=percent,
        resolved=lambda _tables: factor["base"],
        keys=(YOUR_SCENARIO, factor["factor"]),
        label=wording.sentence_case(factor["label"])
        + (f", {factor['unit']}" if factor["unit"] and not percent else ""),
        group="Name a bad scenario",
        finding="named_scenario",
    )


STUDY = Study(
    name="capital",
    title="Capital requirement",
    question="What is the SCR, how sure is it, and what does that year look like?",
    summary="Simulates a capital model to find the 1-in-200 loss and the year that causes it, and shows how far the "
    "way that risks are joined moves the answer.",
    params=CapitalParams,
    prepare=prepare,
    compute=compute,
    judge=judge,
    describe=describe,
    seconds=seconds,
    tables={
        "capital": TableSpec("The SCR and the figures beside it", simulated=EVERY),
        "sensitivity": TableSpec("The SCR under each alternative"),
        "allocation": TableSpec("Each risk's capital, alone and as a share of the SCR", simulated=("euler", "share")),
        "representative": TableSpec("The year that sets the SCR", simulated=EVERY),
        "window_scenarios": TableSpec("Ten scenarios that lose about the SCR", simulated=EVERY),
        "named_scenarios": TableSpec("The named scenarios", simulated=("probability", "se", "return_period")),
        "loss_distribution": TableSpec("The share of scenarios by loss", simulated=EVERY),
        "loss_curve": TableSpec("The loss at each return period"),
        "proxy_terms": TableSpec("The proxy fitted to the runs, as a loss"),
        "run_range": TableSpec("The runs' range, and the share of scenarios near the SCR outside it", simulated=EVERY),
        "rerun": TableSpec("The scenarios to re-run in the full model", simulated=EVERY),
        "rerun_check": TableSpec("The full model's results against the error bound", simulated=EVERY),
        "effects": TableSpec("The formula less the SCR, and half the width of the SCR's range"),
        "factors": TableSpec("The risk factors, with their medians and 1-in-10,000 moves"),
        "copula": TableSpec("The copula in use"),
    },
    rules=RULES,
    money_in="model",
    inputs=(MODEL, RUNS, SCENARIO_SET, EXACT),
    live=(
        Live("copula", finding="simulation_error"),
        Live(
            "df",
            2,
            30,
            resolved=lambda tables: tables["copula"]["df"][0] or USUAL_DF,
            label="Degrees of freedom of a t copula",
            finding="simulation_error",
        ),
    ),
    more_live=scenario_sliders,
)
