"""The copula test, declared."""

from engine.capital.copula_test.charts import describe
from engine.capital.copula_test.findings import judge
from engine.capital.copula_test.params import USUAL_DF, CopulaTestParams
from engine.capital.copula_test.rules import METHOD_IN_USE
from engine.capital.copula_test.tables import compute, prepare, seconds
from engine.study import Live, Study, TableSpec

STUDY = Study(
    name="copula-test",
    title="Copula fitting test",
    question="Which way of fitting a copula would have got next year right?",
    summary="Generates histories of two risks from a known copula, fits each by several methods, and finds how often "
    "each method's 1-in-200 joint shock really comes.",
    params=CopulaTestParams,
    prepare=prepare,
    compute=compute,
    judge=judge,
    describe=describe,
    seconds=seconds,
    tables={
        "coverage": TableSpec("How often each method's joint shock comes", simulated=("observed_rate", "se")),
        "methods": TableSpec("The methods, ranked", simulated=("sd_rho", "median_df", "rank")),
    },
    rules=(METHOD_IN_USE,),
    live=(
        Live("family"),
        Live("df", 2, 50, step=0.5, resolved=lambda _tables: USUAL_DF, label="Degrees of freedom, if it is a t"),
        Live("rho", -0.9, 0.9, step=0.05, percent=True),
        Live("months", 24, 600, step=12),
        Live("methods"),
    ),
)
