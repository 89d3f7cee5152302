"""The curves, the lives in force and where the rows went, drawn from what a viewer may see."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from engine.charts import SERIES, Axis, Band, Chart, Colour, Counts, Label, Line, Mark, Panel
from engine.findings import Finding
from engine.mortality import audit_charts
from engine.mortality.survival.params import SurvivalParams
from engine.mortality.words import group_name, quoted, shortened
from engine.study import Tables
from engine.wording import count, sentence_case

# A curve fades where fewer than this are at risk.
FEW = 30
MOST_CURVE_CHARTS = 3
LONGEST_LABEL = 24
# Where the upper and the lower of two curves are named: the survival, the edge of the band, and the side.
BESIDE: tuple[tuple[float, str, Literal["left", "right"]], ...] = ((0.7, "upper", "right"), (0.5, "lower", "left"))
Findings = dict[str, Finding]
SEX_COLOURS: dict[str, Colour] = {"female": "plum", "male": "teal"}


@dataclass(frozen=True)
class Series:
    name: str
    colour: Colour
    steps: pl.DataFrame


def describe(params: SurvivalParams, tables: Tables, findings: Sequence[Finding]) -> list[Chart]:
    by_id = {finding.id: finding for finding in findings}
    drawn = set(tables["curve_steps"]["group"].unique())
    summary = tables["summary"].filter(pl.col("group").is_in(drawn))
    largest = summary["lives"].rank("ordinal", descending=True) <= MOST_CURVE_CHARTS * len(SERIES)
    charted = summary.filter(largest)
    # Six groups make two charts of three.
    each = math.ceil(charted.height / max(1, math.ceil(charted.height / len(SERIES))))
    pages = list(charted.iter_slices(each)) if each else [summary]
    charts = [_curves(params, tables, page, number, by_id) for number, page in enumerate(pages)]
    if tables["in_force"]["lives"].count():
        charts.append(audit_charts.lives_in_force(tables["in_force"], by_id["bulk_transfer"]))
    return [*charts, audit_charts.row_accounting(tables["row_accounting"])]


def _curves(params: SurvivalParams, tables: Tables, page: pl.DataFrame, number: int, findings: Findings) -> Chart:
    groups = tables["summary"].height
    start_age = next(iter(tables["summary"]["start_age"]), params.start_age or 60)
    steps = tables["curve_steps"].partition_by("group", as_dict=True)
    # The same ages for any start from 60, so that the axis holds still as the start moves.
    low = min(start_age, 60) // 10 * 10
    oldest = max([100, *(curve["age"][-1] for curve in steps.values())])
    ticks = range(low, int(oldest) + 1, 10 if low >= 30 else 20)
    by_sex = set(page["group"]) <= set(SEX_COLOURS)
    curves = [
        Series(
            sentence_case(shortened(group_name(label), LONGEST_LABEL)),
            SEX_COLOURS[label] if by_sex else colour,
            steps[label,],
        )
        for label, colour in zip(page["group"], SERIES, strict=False)
    ]
    marks = [*map(_band, curves), *(mark for curve in curves for mark in _line(curve, ticks)), *_labels(curves, low)]
    if not curves:
        marks.append(Label(x=(low + oldest) / 2, y=0.5, text="Try another start age, or broader groups", side="centre"))
    title, finding = _message(page, findings)
    part = f"; {page.height} of {groups} groups" if 0 < page.height < groups else ""
    x = Axis(title="Age", low=low, high=oldest, ticks=tuple(ticks))
    return Chart(
        id=f"curves_{number + 1}" if number else "curves",
        title=title,
        subtitle=f"Share still alive, of those alive at {start_age}, with numbers at risk{part}",
        summary=f"{findings['life_expectancy'].headline} Bands are 95% ranges for each curve. A line fades where fewer "
        f"than about {FEW} lives are at risk, and stops before it could reveal fewer than ten. "
        "Numbers at risk are rounded to tens.",
        table="curve",
        finding=finding,
        panels=(Panel(x=x, y=Axis(format="percent", low=0, high=1), marks=tuple(marks)),),
    )


def _band(curve: Series) -> Band:
    low, high = (curve.steps[limit].fill_null(curve.steps["survival"]) for limit in ("lower", "upper"))
    return Band(x=curve.steps["age"], low=low, high=high, colour=curve.colour, step=True)


def _line(curve: Series, ticks: range) -> list[Mark]:
    age, survival, at_risk = (curve.steps[column] for column in ("age", "survival", "at_risk"))
    firm, counted = np.where(at_risk.to_numpy() < FEW, np.nan, survival), np.flatnonzero(np.isin(age, ticks))
    return [
        Line(x=age, y=survival, colour=curve.colour, step=True, faded=True),
        Line(x=age, y=firm, name=curve.name, colour=curve.colour, step=True),
        Counts(x=age.gather(counted), counts=at_risk.gather(counted), name=curve.name, colour=curve.colour),
    ]


def _labels(curves: list[Series], youngest: int) -> list[Label]:
    """Two curves are named one on each side. More run too close for that, and are listed beneath, highest first."""
    shared = min((curve.steps.height for curve in curves), default=0)
    ranked = sorted(curves, key=lambda curve: -float(curve.steps["survival"].head(shared).sum()))
    if len(ranked) > 2:
        heights = 0.07 + 0.09 * np.arange(len(ranked))[::-1]
        return [Label(x=youngest, y=y, text=c.name, colour=c.colour) for c, y in zip(ranked, heights, strict=True)]
    labels = []
    for curve, (level, limit, side) in zip(ranked, BESIDE, strict=False):
        position = min(int((curve.steps["survival"] > level).sum()), curve.steps.height * 3 // 4)
        point = curve.steps.row(position, named=True)
        y = point[limit] or point["survival"]
        labels.append(Label(x=point["age"], y=y, text=curve.name, colour=curve.colour, side=side))
    return labels


def _message(page: pl.DataFrame, findings: Findings) -> tuple[str, str]:
    """The title, and the finding whose status goes beside it."""
    if findings["missing_deaths"].status == "red":
        return "Early deaths are missing, so these curves are too high", "missing_deaths"
    if findings["sex_gap"].status == "red" and findings["sex_gap"].chart:
        return "Women should outlive men at every age; here they do not", "sex_gap"
    if page.is_empty() or findings["thin_risk_set"].is_weakness:
        return "There are too few lives for a reliable curve", "thin_risk_set"
    years = page.sort("restricted_life_expectancy").select("group", "restricted_life_expectancy").rows()
    (shortest, least), (longest, most) = years[0], years[-1]
    if least is None:
        title = _medians(page)
    elif page.height == 1:
        title = f"Those alive at {page['start_age'][0]} live {count(round(most), 'more year')} on average"
    elif most - least < 0.5:
        title = "These groups live about as long as each other"
    elif (longest, shortest) in (("female", "male"), ("male", "female")):
        title = f"{group_name(longest).capitalize()} outlive {group_name(shortest)} by {most - least:.1f} years"
    else:
        title = f"Lives last {most - least:.1f} years longer for {quoted(longest)} than for {quoted(shortest)}"
    return title, "data_quality"


def _medians(page: pl.DataFrame) -> str:
    medians = dict(page.select("group", "median_age").rows())
    if None in medians.values():
        return "The data does not reach the oldest ages"
    if list(medians) == ["female", "male"]:
        return f"Half of women live to {medians['female']:.0f}, and half of men to {medians['male']:.0f}"
    least, most = min(medians.values()), max(medians.values())
    if least == most:
        return f"Half live to about {most:.0f}"
    return f"Half live to {least:.0f} in one group, and to {most:.0f} in another"
