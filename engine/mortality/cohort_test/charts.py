"""The cohort test's charts: the false effect, the error in the projection, and its cause."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from engine import wording
from engine.axes import round_up
from engine.charts import SERIES, Axis, Band, Chart, Label, Line, Mark, Panel
from engine.findings import Finding
from engine.mortality.cohort_test import findings
from engine.mortality.cohort_test.params import LAST_PROJECTED_YEAR, LAST_YEAR, CohortParams
from engine.study import Tables


def describe(params: CohortParams, tables: Tables, _findings: Sequence[Finding]) -> list[Chart]:
    return [_cohort_effect(params, tables), _projection(params, tables), _improvement(params, tables)]


def _years(title: str, first: int, last: int, *, room: float = 0) -> Axis:
    """A date axis, since a year as a number would take a thousands separator."""
    return Axis(title=title, format="date", low=_day(first), high=_day(last + round(room * (last - first))))


def _day(year: int) -> str:
    return f"{year}-01-01"


def _cohort_effect(params: CohortParams, tables: Tables) -> Chart:
    effect, cohort_range = tables["cohort_effect"], findings.measures(tables)["cohort_range"]
    fitted, lower, upper = (np.expm1(effect[name].to_numpy()) for name in ("fitted", "lower", "upper"))
    births, middle = [_day(year) for year in effect["cohort"]], len(effect) // 2
    # A corner cohort with few deaths has a band that would flatten the curve, so the axis follows it only so far.
    band_reach = min(1, np.nan_to_num(np.abs([lower, upper])).max())
    reach = round_up(max(0.3, 1.2 * np.abs(fitted).max(), band_reach))
    # The curve peaks or dips in the middle, which leaves room for a label on either side of it there.
    peaks = fitted[middle] >= 0
    gap = findings.gap(cohort_range)
    return Chart(
        id="cohort_effect",
        title=f"The model finds {gap} between generations"
        + (", and there is none" if cohort_range < findings.NEGLIGIBLE else " where there is none"),
        subtitle=f"Mortality of each generation against the trend, ages {params.min_age} to {params.max_age}, "
        f"{params.first_year} to {LAST_YEAR}",
        summary=f"The solid line is the generation effect that the model fits to deaths with no chance variation: "
        f"{gap} from highest to lowest. The true effect is the dashed line at zero. At each year of birth, the band "
        "holds the fits to nine in ten generated histories.",
        table="cohort_effect",
        finding="spurious_cohort",
        panels=(
            Panel(
                x=_years("Year of birth", effect["cohort"][0], effect["cohort"][-1]),
                y=Axis(title="Extra mortality", format="percent", low=-min(reach, 1), high=reach),
                marks=(
                    Band(x=births, low=lower, high=upper, name="Nine in ten histories"),
                    Line(x=births, y=fitted, name="What the model finds"),
                    Line(x=births, y=effect["truth"], name="The truth", colour="ink", dashed=True),
                    Label(
                        x=births[middle],
                        y=fitted[middle],
                        text="What the model finds",
                        colour="navy",
                        side="above" if peaks else "below",
                    ),
                    Label(x=births[middle], y=0, text="The truth: no effect", side="below" if peaks else "above"),
                ),
            ),
        ),
    )


def _projection(params: CohortParams, tables: Tables) -> Chart:
    ages, end = findings.quoted_ages(params), _day(LAST_PROJECTED_YEAR)
    drawn = tables["projection"].filter(pl.col("age").is_in(ages)).with_columns(error=pl.col("ratio_to_truth") - 1)
    marks: list[Mark] = [
        Line(x=[_day(LAST_YEAR), end], y=[0, 0], name="The truth", colour="ink", dashed=True),
        Label(x=end, y=0, text="The truth"),
    ]
    endings = []
    for age, colour in zip(ages, SERIES, strict=False):
        rows = drawn.filter(age=age)
        endings.append(f"{findings.error(rows['ratio_to_truth'][-1])} at age {age}")
        marks += [
            Line(x=[_day(year) for year in rows["year"]], y=rows["error"], name=f"Age {age}", colour=colour),
            Label(x=end, y=rows["error"][-1], text=f"Age {age}", colour=colour),
        ]
    age, year, ratio = findings.quoted_error(params, tables)
    reach = round_up(max(0.6, np.abs(drawn["error"].to_numpy()).max()))
    return Chart(
        id="projection",
        title=f"By {year} the model puts mortality for {age}-year-olds {findings.error(ratio)}",
        subtitle=f"Projected mortality against the truth, {LAST_YEAR + 1} to {LAST_PROJECTED_YEAR}",
        summary=f"In {LAST_PROJECTED_YEAR} projected mortality is {wording.listing(endings)}. "
        "Below the dashed line the model expects too few deaths.",
        table="projection",
        panels=(
            Panel(
                x=_years("Year", LAST_YEAR, LAST_PROJECTED_YEAR, room=0.2),
                y=Axis(title="Error in mortality", format="percent", low=-min(reach, 1), high=reach),
                marks=tuple(marks),
            ),
        ),
    )


def _improvement(params: CohortParams, tables: Tables) -> Chart:
    rates = tables["improvement"]
    ages, truth, projected = (rates[name].to_numpy() for name in ("age", "truth", "projected"))
    low, high = min(truth.min(), projected.min()), max(truth.max(), projected.max())
    true_rate, model_rate = (wording.percent(round(float(rate[-1]), 6)) for rate in (truth, projected))
    oldest = f"At age {params.max_age} the model projects improvement of {model_rate} a year"
    return Chart(
        id="improvement",
        title=f"{oldest}, which is right" if true_rate == model_rate else f"{oldest}, against a true {true_rate}",
        subtitle=f"Average yearly improvement in mortality by age, {LAST_YEAR} to {LAST_PROJECTED_YEAR}",
        summary="In truth each age keeps its own rate of improvement. The model ties improvement to generations, "
        "and carries it with them as they grow older.",
        table="improvement",
        panels=(
            Panel(
                x=Axis(title="Age", low=params.min_age, high=params.max_age + 0.22 * (params.ages - 1)),
                y=Axis(
                    title="Improvement a year",
                    format="percent",
                    low=-round_up(-low) if low < -1e-9 else 0,
                    high=round_up(max(0.04, high)),
                ),
                marks=(
                    Line(x=ages, y=projected, name="The model"),
                    Line(x=ages, y=truth, name="The truth", colour="ink", dashed=True),
                    Label(x=params.max_age, y=projected[-1], text="The model", colour="navy"),
                    Label(x=params.max_age, y=truth[-1], text="The truth"),
                ),
            ),
        ),
    )
