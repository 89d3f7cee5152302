"""The death rate through time, the nowcast, the delay and the level, drawn from what a viewer may see."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Literal

import polars as pl

from engine.charts import Axis, Band, Bars, Chart, Colour, Label, Line, Mark, Panel, Points, Yardstick
from engine.findings import Finding
from engine.mortality import audit_charts
from engine.mortality.risk_sets import Z_95
from engine.mortality.timeline.findings import clearest_peak, is_confirmed
from engine.mortality.timeline.params import TimelineParams
from engine.mortality.timeline.rules import LEAST_REPORTED, SHOCK
from engine.mortality.words import period, share
from engine.study import Tables
from engine.wording import count, figure, month, percent, sentence_case

Findings = dict[str, Finding]
LINES: tuple[tuple[str, str, Colour], ...] = (
    ("seasonal_norm", "Seasonal norm", "grey"),
    ("later_hazard", "Later extract", "teal"),
    ("nowcast_hazard", "Nowcast", "orange"),
    ("hazard", "As reported", "navy"),
)
# Where these two are named in a shock, since they end together.
PEAK_SIDES: dict[str, Literal["left", "right"]] = {"later_hazard": "left", "nowcast_hazard": "right"}
YEAR = timedelta(365)
# A shock is hidden if less of it than this had been reported.
HIDDEN = 0.75
MONTHS_SHOWN = 9


def describe(params: TimelineParams, tables: Tables, findings: Sequence[Finding]) -> list[Chart]:
    by_id = {finding.id: finding for finding in findings}
    charts = [_timeline(params, tables, by_id["shock"])]
    if by_id["nowcast"].chart:
        charts.append(_nowcast(tables["nowcast"], by_id))
    if by_id["reporting_delay"].chart:
        charts.append(_delay(tables["delay"], by_id["reporting_delay"]))
    if by_id["level"].chart:
        charts.append(_level(tables, by_id["level"]))
    if tables["in_force"]["lives"].count():
        charts.append(audit_charts.lives_in_force(tables["in_force"], by_id["bulk_transfer"]))
    return [*charts, audit_charts.row_accounting(tables["row_accounting"])]


def _period(dates: pl.Series) -> str:
    return period(dates[0], dates[-1]) if len(dates) else "in the period studied"


def _with_room(dates: pl.Series, room: float) -> Axis:
    """With this share added on the right, for names."""
    first, last = dates[0], dates[-1]
    return Axis(format="date", low=first, high=last + (last - first) * room + timedelta(1))


def _timeline(params: TimelineParams, tables: Tables, shock: Finding) -> Chart:
    curve, worst = tables["hazard_curve"], tables["shock"].filter(shock.is_weakness)
    late = curve["nowcast_hazard"].count() > 0
    if late or worst.height:
        # Close enough to see weeks, with a winter or two for comparison.
        focus = next(iter(worst["date"]), None) or curve["date"][-1]
        curve = curve.filter(pl.col("date").is_between(focus - 1.5 * YEAR, focus + 1.5 * YEAR))
    elif curve.height:
        curve = curve.filter(pl.col("date") > curve["date"][-1] - 10 * YEAR)
    drawn = [line for line in LINES if curve[line[0]].count()]
    marks = [mark for line in drawn for mark in _line(curve, *line, at_peak=late and worst.height > 0)]
    if drawn:
        x = _with_room(curve["date"], 0.3)
    else:
        x = Axis(low=0, high=1, hidden=True)
        marks.append(Label(x=0.5, y=0.5, text="Too few deaths to draw without revealing them", side="centre"))
    nowcast = (
        f" The nowcast adds the deaths not yet reported, and fades where under {percent(LEAST_REPORTED)} are in."
        if late
        else ""
    )
    return Chart(
        id="timeline",
        title=_message(params, worst, shock, late),
        subtitle=f"Yearly death rate, averaged over {count(params.bandwidth_days, 'day')}, {_period(curve['date'])}",
        summary=f"{shock.headline}{nowcast} Deaths are pooled in tens or more, so that no one date of death shows.",
        table="hazard_curve",
        finding="shock",
        panels=(Panel(x=x, y=Axis(format="percent", low=0), marks=tuple(marks)),),
    )


def _line(curve: pl.DataFrame, column: str, name: str, colour: Colour, at_peak: bool) -> list[Mark]:
    dates, rates, marks = curve["date"], curve[column], list[Mark]()
    points, side = curve.select("date", column).drop_nulls(), PEAK_SIDES.get(column) if at_peak else None
    day, rate = points.row(points[column].arg_max() or 0) if side else points.row(-1)
    clear = timedelta({"left": -20, "right": 20}.get(side or "", 0))
    if column == "nowcast_hazard":
        marks.append(Line(x=dates, y=rates, colour=colour, faded=True))
        rates = rates.set((curve["reported_share"] < LEAST_REPORTED).fill_null(True), None)
    return [
        *marks,
        Line(x=dates, y=rates, name=name, colour=colour, dashed=column == "seasonal_norm"),
        Label(x=day + clear, y=rate, text=name, colour=colour, side=side or "right"),
    ]


def _message(params: TimelineParams, worst: pl.DataFrame, shock: Finding, late: bool) -> str:
    if not shock.tested:
        return "The death rate through time"
    if not shock.is_weakness:
        return "No shock stands out, even allowing for late reports" if late else "No shock stands out from the seasons"
    if worst.is_empty():
        return "A few deaths came unusually close together"
    run = worst.row(0, named=True)
    if run["reported_share"] >= HIDDEN:
        return f"Deaths ran at {figure(run['ratio'], 2)} times the norm in {month(run['date'])}"
    if run["later_deaths"] is None:
        return f"Late reports hide a shock in {month(run['date'])}; allowing for them reveals it"
    if is_confirmed(run, SHOCK.under(params)):
        return f"Late reports hid a shock in {month(run['date'])}, and a later extract confirms it"
    return f"We estimated a shock in {month(run['date'])}, but a later extract shows none"


def _nowcast(nowcast: pl.DataFrame, findings: Findings) -> Chart:
    months, check = nowcast.tail(MONTHS_SHOWN).with_row_index("at"), findings["nowcast_check"]
    starts = [date.fromisoformat(f"{name}-01") for name in months["month"]]
    firm = pl.col("reported_share") >= LEAST_REPORTED
    estimated = months.drop_nulls("nowcast_deaths")
    bars: tuple[tuple[pl.DataFrame, str, str, Colour], ...] = (
        (estimated.filter(firm), "nowcast_deaths", "Nowcast", "orange"),
        (estimated.filter(~firm), "nowcast_deaths", "", "pale"),
        (months.drop_nulls("reported"), "reported", "As reported", "navy"),
    )
    marks: list[Mark] = [
        Bars(at=rows["at"], length=rows[column], name=name, colour=colour)
        for rows, column, name, colour in bars
        if rows.height
    ]
    for at, deaths, error in estimated.filter(firm).select("at", "nowcast_deaths", "std_error").rows():
        marks.append(Line(x=[at, at], y=[max(deaths - Z_95 * error, 0), deaths + Z_95 * error], colour="ink"))
    for at, deaths in estimated.filter(~firm).select("at", "nowcast_deaths").head(1).rows():
        marks.append(Label(x=at, y=1.1 * deaths, text="Too early", colour="grey", side="above"))
    if months["later_deaths"].count():
        marks.append(
            Points(
                x=months["at"], y=months["later_deaths"], name="Later extract", colour="teal", shape="diamond", size=11
            )
        )
    title = {
        "green": "A later extract bears out our estimate of unreported deaths",
        "amber": "Our estimate came closer than the first reports, but missed",
        "red": "Our estimate did no better than the first reports",
    }.get(check.status, "Recent deaths, with those still to be reported")
    x = Axis(categories=tuple(f"{start:%b}" for start in starts))
    return Chart(
        id="nowcast",
        title=title,
        subtitle=f"Deaths in each month, {_period(pl.Series(starts))}",
        summary=f"{(check if check.tested else findings['nowcast']).headline} The nowcast adds the deaths not yet "
        "reported, and upright lines are its 95% ranges. Counts are rounded to tens, and those under ten are left out. "
        "The last month may be a part month.",
        table="nowcast",
        finding="nowcast_check" if check.tested else "nowcast",
        panels=(Panel(x=x, y=Axis(title="Deaths", low=0), marks=tuple(marks), legend=True),),
    )


def _delay(delay: pl.DataFrame, finding: Finding) -> Chart:
    assert finding.rule
    year, by_then = delay.filter(pl.col("days") <= 371), dict(delay.rows())[91]
    marks = (
        Points(x=[91], y=[finding.rule["amber"]], colour="ink", shape="diamond", size=9),
        Label(x=86, y=finding.rule["amber"], text="Pass mark", side="left"),
        Line(x=year["days"], y=year["reported_share"], name="Reported"),
        Points(x=[91], y=[by_then], colour="orange", size=10),
        Label(x=98, y=by_then - 0.05, text=f"{share(by_then)} at three months", colour="navy"),
    )
    x = Axis(title="Days since death", low=0, high=371, ticks=(0, 30, 91, 182, 273, 365))
    return Chart(
        id="delay",
        title=f"{sentence_case(share(by_then))} of deaths are reported within three months",
        subtitle="Share of deaths reported, by the time since the death",
        summary=finding.detail,
        table="delay",
        finding="reporting_delay",
        panels=(Panel(x=x, y=Axis(format="percent", low=0, high=1.05), marks=marks),),
    )


def _level(tables: Tables, finding: Finding) -> Chart:
    level = tables["level"]
    shown = level.with_columns(stretch=pl.col("upper").is_null().cum_sum()).drop_nulls()
    peak = clearest_peak(shown)
    # The range is widest at the ends, and would flatten the rest.
    top = max(2, 1.35 * max(shown["multiplier"]))
    marks = (
        *(
            Band(x=part["date"], low=part["lower"], high=part["upper"].clip(upper_bound=top))
            for part in shown.partition_by("stretch")
        ),
        Yardstick(axis="y", at=1, text="Average"),
        Line(x=level["date"], y=level["multiplier"], name="Level"),
    )
    return Chart(
        id="level",
        title=f"Age for age, mortality peaked in {month(peak[0])}" if peak else "Age for age, no peak stands out",
        subtitle=f"Mortality as a multiple of its average, {_period(level['date'])}",
        summary=f"{finding.headline} The band is a 95% range. Stretches with under "
        f"ten deaths, or under {percent(LEAST_REPORTED)} reported, are left out.",
        table="level",
        finding="level",
        panels=(Panel(x=_with_room(level["date"], 0.17), y=Axis(low=0, high=top), marks=marks),),
    )
