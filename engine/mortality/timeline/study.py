from engine.mortality import experience, factors, rules
from engine.mortality.inputs import EARLIER, EXTRACT, LATER
from engine.mortality.timeline import charts, disclosure, extracts, findings, tables
from engine.mortality.timeline.params import TimelineParams
from engine.mortality.timeline.rules import RULES
from engine.study import Live, Study, TableSpec

STUDY = Study(
    name="mortality-timeline",
    title="Mortality through time",
    question="What is happening to mortality now, including deaths not yet reported?",
    summary="Follows the death rate day by day, finds seasons and shocks, measures how late deaths are reported, and "
    "estimates those still to come. A later extract checks the estimate.",
    params=TimelineParams,
    prepare=extracts.prepare,
    compute=tables.compute,
    judge=findings.judge,
    describe=charts.describe,
    seconds=lambda _params, work: 0.2 + (6e-7 + 2e-7 * len(work.design.numbers)) * len(work.design.cells),
    tables={
        "hazard_curve": TableSpec("The death rate each week, from pooled deaths"),
        "hazard": TableSpec("Lives, deaths and the death rate on each day", record_level=True),
        "shock": TableSpec("The worst four weeks"),
        "nowcast": TableSpec("Deaths each month, with those not yet reported"),
        "delay": TableSpec("Share of deaths reported, by days since death"),
        "delay_bands": TableSpec("Deaths in the earlier extract and in this one"),
        "delay_source": TableSpec("What the delay rests on"),
        "seasonality": TableSpec("Seasons and trend"),
        "level": TableSpec("The level of mortality, age for age"),
        "spline": TableSpec("The curve fitted to the level"),
        "knots": TableSpec("Curves with more and fewer knots, compared"),
        **experience.TABLES,
    },
    rules=(*RULES, *rules.CHECKS, rules.DATA_QUALITY),
    inputs=(EXTRACT, EARLIER, LATER),
    live=(Live("bandwidth_days", 7, 181, step=2), Live("knots_per_year", 1, 12)),
    options=lambda loaded: {"factors": factors.choices(loaded["extract"])},
    disclose=disclosure.disclose,
)
