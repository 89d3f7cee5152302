from engine.mortality import experience, rules
from engine.mortality.graduation import charts, disclosure, findings, profile, tables
from engine.mortality.graduation.params import GraduationParams
from engine.mortality.graduation.rules import ACTUAL_EXPECTED, FACTOR_CREDIBILITY, FIT
from engine.mortality.graduation.standard_table import TABLE
from engine.mortality.inputs import EXTRACT
from engine.study import Live, Study, TableSpec

STUDY = Study(
    name="graduation",
    title="Mortality basis",
    question="What death rates should we assume, for whom, and how far could they be out?",
    summary="Fits laws of mortality to each life's own record, adds risk factors one at a time, compares the deaths "
    "with a standard table, and prices the risk of having too little data.",
    params=GraduationParams,
    prepare=tables.prepare,
    compute=tables.compute,
    judge=findings.judge,
    describe=charts.describe,
    seconds=tables.seconds,
    tables={
        "models": TableSpec("The laws compared"),
        "parameters": TableSpec("Parameters of each law"),
        "steps": TableSpec("What each factor adds"),
        "effects": TableSpec("The effect of each factor level"),
        "rates": TableSpec("Death rates at the ages quoted"),
        "life_table": TableSpec("Death rates at every age"),
        "annuities": TableSpec("Annuities, and how far they could be out"),
        "valuation": TableSpec("The value of pensions in payment"),
        "actual_expected": TableSpec("Actual deaths against expected"),
        "crude_rates": TableSpec("Observed and fitted death rates"),
        "residuals": TableSpec("The fit at each age"),
        "cox": TableSpec("The factors in a Cox model"),
        "comparison": TableSpec("Individual, grouped and yearly models"),
        "decrements": TableSpec("Chance of leaving by each cause"),
        "exits": TableSpec("How the lives left the study"),
        **experience.TABLES,
    },
    rules=(FACTOR_CREDIBILITY, FIT, ACTUAL_EXPECTED, *rules.CHECKS, rules.DATA_QUALITY),
    money_in="extract",
    inputs=(EXTRACT, TABLE),
    live=(Live("factors"), Live("laws"), Live("interest", 0, 0.08, 0.0025, percent=True)),
    options=profile.options,
    disclose=disclosure.disclose,
)
