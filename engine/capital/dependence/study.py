"""The dependence study, declared."""

from collections.abc import Mapping, Sequence

from engine.capital import examples
from engine.capital.dependence import history
from engine.capital.dependence.charts import describe
from engine.capital.dependence.findings import judge
from engine.capital.dependence.params import DependenceParams
from engine.capital.dependence.rules import RULES
from engine.capital.dependence.tables import compute, prepare, seconds
from engine.study import Input, Live, Loaded, Study, Tables, TableSpec


def _options(loaded: Loaded) -> Mapping[str, Sequence[str]]:
    return dict.fromkeys(("pair", "flip", "transform", "factors"), loaded["history"].factors) if loaded else {}


def _resolved_rho(tables: Tables) -> float | None:
    return tables["model"].filter("under_test")["rho"].item() if "model" in tables else None


def _resolved_df(tables: Tables) -> float | None:
    return tables["model"].filter(copula="t")["df"].item() if "model" in tables else None


STUDY = Study(
    name="dependence",
    title="Tail dependence",
    question="Do our risks go wrong together more often than the model allows?",
    summary="Counts how often two risks had their worst periods together, against what a Gaussian or t copula allows. "
    "It also follows their correlation through time, and checks a correlation matrix.",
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
        "tail_match": TableSpec("The Gaussian correlation that matches the tail"),
        "power": TableSpec("The excess that would have been caught", simulated=("critical_count", "detectable_ratio")),
        "fits": TableSpec("Copulas fitted to the history"),
        "model": TableSpec("The copulas behind the curves"),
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
    ),
    live=(
        Live("rho", -0.95, 0.95, step=0.01, percent=True, resolved=_resolved_rho),
        Live("df", 2, 50, step=0.5, resolved=_resolved_df),
        Live("reference"),
    ),
    options=_options,
)
