"""Does the model report a generation effect, and what does that do to its projection?"""

import math

import polars as pl

from engine import wording
from engine.findings import Finding, Rule, ceilings
from engine.mortality.cohort_test.params import CohortParams
from engine.mortality.cohort_test.trial import SIGNIFICANCE
from engine.study import Tables

SPURIOUS_COHORT = Rule(
    id="spurious_cohort",
    measure="The gap that the model reports between its highest and lowest generations, in logs of mortality",
    template="Green if the false gap between generations is at most {amber:g} (in logs, where 0.01 is about 1%), "
    "amber up to {red:g}, and red beyond.",
    marks=ceilings(amber=0.02, red=0.1),
)
QUOTED_YEAR = 2040
# A smaller error is not worth a figure.
NEGLIGIBLE = 0.0005


def quoted_ages(params: CohortParams) -> list[int]:
    """A young, a middle and an old age, a little inside the data: 65, 75 and 85 for ages 60 to 89."""
    return sorted({params.min_age + params.ages * sixths // 6 for sixths in (1, 3, 5)})


def measures(tables: Tables) -> dict[str, float]:
    return dict(tables["summary"].select("measure", "value").iter_rows())


def gap(cohort_range: float) -> str:
    if cohort_range < NEGLIGIBLE:
        return "no gap"
    if cohort_range > math.log(3):
        return f"a gap of {wording.figure(math.exp(cohort_range), 2)} times"
    return f"a gap of {wording.percent(math.expm1(cohort_range))}"


def error(ratio: float) -> str:
    if abs(ratio - 1) < NEGLIGIBLE:
        return "about right"
    if ratio > 3:
        return f"{wording.figure(ratio, 2)} times too high"
    size = "over 99%" if ratio < 0.01 else wording.percent(abs(ratio - 1))
    return f"{size} too {'high' if ratio > 1 else 'low'}"


def worst_error(projection: pl.DataFrame) -> tuple[int, int, float]:
    """The age, year and ratio furthest from the truth."""
    age, year, ratio = projection.sort(pl.col("ratio_to_truth").log().abs(), "age", "year").row(-1)
    return age, year, ratio


def quoted_error(params: CohortParams, tables: Tables) -> tuple[int, int, float]:
    return worst_error(tables["projection"].filter(pl.col("age").is_in(quoted_ages(params)), year=QUOTED_YEAR))


def judge(params: CohortParams, tables: Tables) -> list[Finding]:
    rule, cohort_range = SPURIOUS_COHORT.under(params), measures(tables)["cohort_range"]
    status = rule.grade(cohort_range)
    if cohort_range < NEGLIGIBLE:
        headline = "The model rightly finds no gap between generations when mortality improves evenly across ages."
        details = [_detection(tables)]
    else:
        age, year, ratio = quoted_error(params, tables)
        headline = (
            f"The model reports {gap(cohort_range)} between generations in data that has none, "
            f"and by {year} it puts mortality for {age}-year-olds {error(ratio)}."
        )
        details = [_cause(params), _detection(tables), _damage(tables)]
    if status == "green":
        details.append(_worth(params, rule))
    details.append("This does not deny real cohort effects. It shows that this model alone cannot prove one.")
    if status != "green":
        details.append("Before relying on one, fit a model that lets improvement vary by age and see if it survives.")
    return [
        Finding(
            id="spurious_cohort",
            status=status,
            headline=headline,
            detail=" ".join(details),
            rule=rule,
            chart="cohort_effect",
            table="cohort_effect",
        )
    ]


def _cause(params: CohortParams) -> str:
    young, old = (wording.percent(rate, 3) for rate in (params.improvement_young, params.improvement_old))
    return (
        f"Mortality here improves by {young} a year at age {params.min_age} and {old} at {params.max_age}, and year of "
        "birth plays no part. The model has one rate of improvement for all ages, so it puts the difference down to "
        "generations. It fits the expected deaths exactly, so no check of its fit can reveal the mistake."
    )


def _detection(tables: Tables) -> str:
    generated, failed = tables["histories"].row(0)
    if failed == generated:
        return "No generated history gave a fit that converged, so the usual significance test was not tried."
    fitted = generated - failed
    detections = round(measures(tables)["detection_rate"] * fitted)
    left_out = f" {wording.count(failed, 'fit')} did not converge, and gave no figures." if failed else ""
    return (
        f"The usual test finds a significant generation effect in {detections:,} of "
        f"{wording.count(fitted, 'generated history', 'generated histories')}; "
        f"it is meant to do so in {wording.percent(SIGNIFICANCE)}.{left_out}"
    )


def _damage(tables: Tables) -> str:
    age, year, ratio = worst_error(tables["projection"])
    effect = "overstate" if ratio < 1 else "understate"
    return (
        f"At its worst the projection is {error(ratio)}, at age {age} in {year}, "
        f"which would {effect} the cost of pensions at that age."
    )


def _worth(params: CohortParams, rule: Rule) -> str:
    # The fitted gamma is a parabola in the cohort, with half the slope of improvement by age as its curvature.
    cohorts = params.ages + params.years - 1
    range_per_difference = ((cohorts - 1) ** 2 // 4) / (2 * (params.ages - 1))
    points = wording.figure(100 * rule["amber"] / range_per_difference, 2)
    return (
        "The pass would be lost if yearly improvement at the youngest and oldest ages differed by more than "
        f"{points} percentage points."
    )
