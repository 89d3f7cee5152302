"""The dependence study, declared."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from engine.capital import examples
from engine.capital.dependence import history
from engine.capital.dependence.charts import describe
from engine.capital.dependence.findings import judge
from engine.capital.dependence.params import DependenceParams
from engine.capital.dependence.plan import prepare, seconds
from engine.capital.dependence.rules import RULES
from engine.capital.dependence.tables import compute
from engine.capital.model.file import MODEL
from engine.study import Input, Live, Loaded, Study, Tables, TableSpec


def _options(loaded: Loaded) -> Mapping[str, Sequence[str]]:
    if "history" not in loaded:
        return {}
    factors = loaded["history"].factors
    options = dict.fromkeys(("pair", "flip", "transform", "factors"), factors)
    if "model" in loaded:
        options |= dict.fromkeys(("in_model", "orientation"), factors)
        options |= {f"in_model.{name}": loaded["model"].names for name in factors}
    return options


def _resolved_rho(tables: Tables) -> float | None:
    return tables["model"].filter("under_test")["rho"].item() if "model" in tables else None


def _resolved_df(tables: Tables) -> float | None:
    return tables["model"].filter(copula="t")["df"].item() if "model" in tables else None


STUDY = Study(
    name="dependence",
    title="Tail dependence",
    question="Do our risks go wrong together more often than the model allows?",
    summary="Counts how often two risks had their worst periods together, against what a Gaussian or t copula allows. "
    "It also looks over all pairs, follows the correlation through time, and checks a correlation matrix. Given a "
    "capital model, it prices each finding as a change in the SCR.",
    params=DependenceParams,
    prepare=prepare,
    compute=compute,
    judge=judge,
    describe=describe,
    seconds=seconds,
    tables={
        "tail_curve": TableSpec(
            "How often both risks are in their tails, at each level", simulated=("envelope_low", "envelope_high")
        ),
        "scr_effect": TableSpec("The SCR with the add-on, and with the fitted t copula"),
        "all_pairs": TableSpec("Joint bad periods for every pair, against its copula"),
        "tail_match": TableSpec("The Gaussian correlation that matches the tail"),
        "power": TableSpec("The excess that would have been caught", simulated=("critical_count", "detectable_ratio")),
        "fits": TableSpec("Copulas fitted to the history"),
        "model": TableSpec("The copulas behind the curves"),
        "capital_model": TableSpec("What the capital model assumes of the pair"),
        "joint_exceedance": TableSpec("The chance that both risks pass a level, under each copula"),
        "pairs": TableSpec("Rank correlations of every pair"),
        "spearman_rolling": TableSpec("The correlation over each spell"),
        "spearman_from_start": TableSpec("The correlation from each start date"),
        "lagged": TableSpec("The correlation with the second risk a row earlier or later"),
        "correlation_matrix": TableSpec("The correlations, and the nearest valid ones"),
        "matrix_check": TableSpec("Whether the correlations are consistent"),
        "history": TableSpec("The rows used"),
        "pseudo_observations": TableSpec("Each date's rank for both risks"),
    },
    rules=RULES,
    money_in="model",
    inputs=(
        Input(
            role="history",
            title="Market history",
            help="One row for each date, evenly spaced, with a column for each risk factor: its level or its change.",
            columns=history.COLUMNS,
            load=history.load,
            suits=history.suits,
            example=lambda: examples.market_history(df=3, seed=4),
            required=False,
        ),
        replace(MODEL, required=False, help="The model whose correlations are tested, to price the findings."),
    ),
    live=(
        Live("rho", -0.95, 0.95, step=0.01, percent=True, resolved=_resolved_rho),
        Live("df", 2, 50, step=0.5, resolved=_resolved_df),
        Live("reference"),
    ),
    options=_options,
)
