"""The curves, the lives in force and where the rows went, drawn from what a viewer may see."""

from collections.abc import Sequence

import polars as pl

from engine.charts import SERIES, Axis, Band, Bars, Chart, Colour, Counts, Label, Line, Mark, Panel
from engine.findings import Finding
from engine.mortality.accounting import FAULTS
from engine.mortality.audit_findings import REASON_WORDS
from engine.mortality.survival.findings import group_name
from engine.mortality.survival.params import SurvivalParams
from engine.study import Tables
from engine.wording import count, sentence_case

# A curve fades where fewer than this are at risk.
FEW = 30
MOST_CURVE_CHARTS = 3
SEX_COLOURS: dict[str, Colour] = {"female": "plum", "male": "teal"}


def describe(params: SurvivalParams, tables: Tables, findings: Sequence[Finding]) -> list[Chart]:
    by_id = {finding.id: finding for finding in findings}
    drawn = set(tables["curve_steps"]["group"].unique())
    summary = tables["summary"].filter(pl.col("group").is_in(drawn))
    largest = summary["lives"].rank("ordinal", descending=True) <= MOST_CURVE_CHARTS * len(SERIES)
    pages = list(summary.filter(largest).iter_slices(len(SERIES))) or [summary]
    charts = [_curves(params, tables, page, number, summary.height, by_id) for number, page in enumerate(pages)]
    if tables["in_force"]["lives"].count():
        charts.append(_in_force(tables["in_force"], by_id["bulk_transfer"]))
    return [*charts, _rows(tables["row_accounting"])]


def _curves(
    params: SurvivalParams, tables: Tables, page: pl.DataFrame, number: int, groups: int, findings: dict[str, Finding]
) -> Chart:
    start_age = tables["summary"]["start_age"][0] if tables["summary"].height else params.start_age or 60
    steps = tables["curve_steps"].partition_by("group", as_dict=True)
    # The same ages for any start from 60, so that the axis holds still as the start moves.
    low = min(start_age, 60) // 10 * 10
    ticks = range(low, 101, 10 if low >= 30 else 20)
    marks: list[Mark] = []
    for position, label in enumerate(page["group"]):
        colour = (
            SEX_COLOURS.get(label, SERIES[position]) if set(page["group"]) <= set(SEX_COLOURS) else SERIES[position]
        )
        marks += _curve(steps[label,], sentence_case(group_name(label)), colour, ticks)
    marks.sort(key=lambda mark: mark.kind != "band")
    marks += _labels({label: steps[label,] for label in page["group"]}, marks)
    title, finding = _message(page, findings)
    part = f"; {page.height} of {groups} groups" if page.height < groups else ""
    oldest = max([100, *(curve["age"][-1] for curve in steps.values())])
    x = Axis(title="Age", low=low, high=oldest, ticks=tuple(ticks))
    return Chart(
        id=f"curves_{number + 1}" if number else "curves",
        title=title,
        subtitle=f"Share still alive, of those alive at {start_age}, with numbers at risk{part}",
        summary=f"{findings['life_expectancy'].headline} Bands are 95% ranges for each curve. A line fades where fewer "
        f"than about {FEW} lives are at risk, and stops where fewer than ten are. Numbers at risk are rounded to tens.",
        table="curve",
        finding=finding,
        panels=(Panel(x=x, y=Axis(format="percent", low=0, high=1), marks=tuple(marks)),),
    )


def _curve(steps: pl.DataFrame, name: str, colour: Colour, ticks: range) -> list[Mark]:
    age, survival = steps["age"], steps["survival"]
    counted = steps.filter(age.is_in([float(tick) for tick in ticks]))
    low, high = (steps[limit].fill_null(survival) for limit in ("lower", "upper"))
    return [
        Band(x=age, low=low, high=high, colour=colour, step=True),
        Line(x=age, y=survival, colour=colour, step=True, faded=True),
        Line(x=age, y=survival.clone().set(steps["at_risk"] < FEW, None), name=name, colour=colour, step=True),
        Counts(x=counted["age"], counts=counted["at_risk"], name=name, colour=colour),
    ]


def _labels(curves: dict[str, pl.DataFrame], marks: Sequence[Mark]) -> list[Label]:
    """Each name beside its curve, at its own height: right of the upper curves, left of the lower ones."""
    lines = [mark for mark in marks if isinstance(mark, Line) and mark.name]
    last_shared = min((steps["age"][-1] for steps in curves.values()), default=0)
    areas = [steps.filter(steps["age"] <= last_shared)["survival"].sum() for steps in curves.values()]
    labels = []
    for rank, (_, line) in enumerate(sorted(zip(areas, lines, strict=True), key=lambda pair: -pair[0])):
        steps, upper = list(curves.values())[lines.index(line)], rank < len(lines) / 2
        point = steps.row(
            min(int((steps["survival"] > (0.72, 0.5, 0.52, 0.3)[rank]).sum()), steps.height - 1), named=True
        )
        height = point["upper" if upper else "lower"] or point["survival"]
        side = "right" if upper else "left"
        labels.append(Label(x=point["age"], y=height, text=line.name, colour=line.colour, side=side))
    return labels


def _message(page: pl.DataFrame, findings: dict[str, Finding]) -> tuple[str, str]:
    """The title, and the finding whose status goes beside it."""
    if findings["missing_deaths"].status == "red":
        return "Early deaths are missing, so these curves are too high", "missing_deaths"
    if findings["sex_gap"].status == "red" and findings["sex_gap"].chart:
        young = "up to age" in findings["sex_gap"].headline
        return f"Women should outlive men; {'before 75' if young else 'in this file'} they do not", "sex_gap"
    if page.is_empty() or findings["thin_risk_set"].is_weakness:
        return "Too few lives are in view to draw every curve", "thin_risk_set"
    years = page.sort("restricted_life_expectancy").select("group", "restricted_life_expectancy").rows()
    (shortest, least), (longest, most) = years[0], years[-1]
    if least is None:
        known = page.drop_nulls("median_age")["median_age"].sort().to_list()
        ages = " to ".join(dict.fromkeys(f"{age:.0f}" for age in known[:1] + known[-1:]))
        title = f"Half live to about {ages}" if len(known) == page.height else "The data does not reach the oldest ages"
    elif page.height == 1:
        title = f"Those alive at {page['start_age'][0]} live {most:.0f} more years on average"
    elif most - least < 0.5:
        title = "These groups live about as long as each other"
    elif (longest, shortest) in (("female", "male"), ("male", "female")):
        title = f"{group_name(longest).capitalize()} outlive {group_name(shortest)} by {most - least:.1f} years"
    else:
        title = f"“{sentence_case(group_name(longest))}” live longest, by up to {most - least:.1f} years"
    return title, "data_quality"


def _in_force(in_force: pl.DataFrame, bulk_transfer: Finding) -> Chart:
    peak_date, peak = in_force.row(in_force["lives"].arg_max() or 0)
    last_date, last = in_force.drop_nulls().row(-1)
    title = f"Lives in force peaked at about {peak:,} in {peak_date.year}"
    if last >= 0.98 * peak:
        title = f"Lives in force stood at about {last:,} in {last_date.year}"
    line = Line(x=in_force["date"], y=in_force["lives"], name="Lives in force")
    return Chart(
        id="in_force",
        title="A block of members moved on a single day" if bulk_transfer.is_weakness else title,
        subtitle=f"Pensions in payment at each month end, {in_force['date'][0].year} to {last_date.year}",
        summary=f"{title}. A sudden step marks a bulk transfer or a change of system. Counts are rounded to tens, and "
        "those under ten are left out.",
        table="in_force",
        finding="bulk_transfer",
        panels=(Panel(x=Axis(format="date"), y=Axis(title="Lives", low=0), marks=(line,)),),
    )


def _rows(accounting: pl.DataFrame) -> Chart:
    rows = dict(accounting.rows())
    faulty = sum(rows[reason] for reason in FAULTS)
    bars = []
    for position, (reason, number) in enumerate(rows.items()):
        exact = reason not in ("used", "no_exposure")
        text = "under 10" if number is None else f"{number:,}" if exact else f"about {number:,}"
        colour: Colour = "navy" if reason == "used" else "orange" if reason in FAULTS else "grey"
        bars.append(Bars(at=[position], length=[number or 0], colour=colour, horizontal=True, texts=(text,)))
    reasons = Axis(categories=tuple(sentence_case(REASON_WORDS[reason]) for reason in rows))
    return Chart(
        id="rows",
        title=f"Faults kept {count(faulty, 'row')} out of the study" if faulty else "No row was lost to a fault",
        subtitle="Every row of the file, under the first reason that applies",
        summary="Orange bars are faults. Second pensions, and rows outside the ages or period studied, are not.",
        table="row_accounting",
        finding="rejected_rows",
        panels=(Panel(x=Axis(title="Rows", low=0), y=reasons, marks=tuple(bars)),),
    )
