from engine.mortality import experience, grouping, rules
from engine.mortality.inputs import EXTRACT
from engine.mortality.survival import charts, disclosure, findings, tables
from engine.mortality.survival.params import SurvivalParams
from engine.mortality.thinness import THIN_RISK_SET
from engine.study import Live, Study, TableSpec

STUDY = Study(
    name="survival",
    title="Pensioner survival",
    question="How long do our pensioners live, and can the data be trusted?",
    summary="Draws survival curves from a pension or annuity extract, accounts for every row, and checks the data "
    "for the faults that administration systems are known to leave.",
    params=SurvivalParams,
    prepare=tables.prepare,
    compute=tables.compute,
    judge=findings.judge,
    describe=charts.describe,
    seconds=lambda _params, work: 0.05 + 5e-8 * len(work.codes),
    tables={
        "summary": TableSpec("Each group in brief"),
        "curve": TableSpec("Survival at each age"),
        "curve_steps": TableSpec("Survival at each month of age"),
        "tests": TableSpec("Do the groups differ?"),
        **experience.TABLES,
        "reach": TableSpec("The ages that each group's data reaches", record_level=True),
    },
    rules=(*rules.CHECKS, rules.DATA_QUALITY, THIN_RISK_SET),
    inputs=(EXTRACT,),
    live=(
        Live("group_by"),
        Live("start_age", 50, 90, resolved=lambda shown: next(iter(shown["summary"]["start_age"]), None)),
    ),
    options=lambda loaded: {"group_by": grouping.choices(loaded["extract"])},
    disclose=disclosure.disclose,
)
