"""The declaration of the `cohort-test` study."""

from engine.mortality.cohort_test import charts, findings, tables, trial
from engine.mortality.cohort_test.params import CohortParams
from engine.study import Live, Study, TableSpec

STUDY = Study(
    name="cohort-test",
    title="Cohort effect",
    question="Does our mortality model find a generation effect that is not there?",
    summary="Generates deaths in which year of birth plays no part, fits the age-period-cohort model to them, and "
    "measures the generation effect that it reports and the error in its projection. It needs no data.",
    params=CohortParams,
    prepare=trial.prepare,
    compute=tables.compute,
    judge=findings.judge,
    describe=charts.describe,
    seconds=trial.seconds,
    tables={
        "cohort_effect": TableSpec("The fitted effect of each year of birth", simulated=("lower", "upper")),
        "summary": TableSpec("The size and significance of the effect"),
        "projection": TableSpec("Projected mortality against the truth"),
        "improvement": TableSpec("True and projected improvement by age"),
        "histories": TableSpec("Histories generated", simulated=("failed_fits",)),
    },
    rules=(findings.SPURIOUS_COHORT,),
    live=(
        Live("improvement_young", 0, 0.05, step=0.001, percent=True),
        Live("improvement_old", 0, 0.05, step=0.001, percent=True),
        Live("exposure", 1000, 200_000, step=1000),
    ),
)
