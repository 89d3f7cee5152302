"""The basis in pictures, drawn from what a viewer may see."""

import math
from collections.abc import Sequence

import polars as pl

from engine.charts import SERIES, Axis, Band, Bars, Chart, Colour, Label, Line, Mark, Panel, Points, Yardstick
from engine.findings import Finding
from engine.mortality.graduation import level_charts
from engine.mortality.graduation.findings import quoted_life
from engine.mortality.graduation.params import LAW_NAMES, GraduationParams
from engine.mortality.words import share
from engine.study import Tables
from engine.wording import count, figure, percent

Findings = dict[str, Finding]
CAUSES = {"dead": "Died", "transferred": "Transferred", "commuted": "Commuted", "other": "Other exits"}
MOST_AGES = 8


def describe(params: GraduationParams, tables: Tables, findings: Sequence[Finding]) -> list[Chart]:
    by_id = {finding.id: finding for finding in findings}
    charts = {
        **{"rates": _rates, "factors": level_charts.factors, "actual_expected": level_charts.actual_expected},
        **{"laws": _laws, "residuals": _residuals, "annuities": _annuities, "exits": _exits, "binomial": _binomial},
    }
    return [charts[name](params, tables, by_id) for name in _drawable(tables)]


def _drawable(shown: Tables) -> list[str]:
    """The charts that the viewers' tables have something for."""
    needs = {
        "rates": True,
        "factors": shown["effects"]["lower"].count(),
        "actual_expected": shown["actual_expected"].remove(basis="model", weight="lives")["ratio"].count(),
        "laws": shown["models"]["aic"].count() > 1,
        "residuals": shown["residuals"]["deviance_residual"].count(),
        "annuities": shown["annuities"]["mis_estimation"].count(),
        "exits": shown["decrements"].height,
        "binomial": shown["comparison"].filter(model="binomial")["deaths_used"].count(),
    }
    return [chart for chart, enough in needs.items() if enough]


def _age_axis(ages: pl.Series) -> Axis:
    listed = ages.to_list() or [60, 99]
    return Axis(title="Age", low=min(listed) // 5 * 5, high=(max(listed) // 5 + 1) * 5)


def _rates(params: GraduationParams, tables: Tables, findings: Findings) -> Chart:
    rates, law, fit = tables["crude_rates"], LAW_NAMES[params.laws[0]], findings["fit"]
    age = rates["age"]
    marks: list[Mark] = [
        Band(x=age, low=rates["lower"], high=rates["upper"], colour="grey"),
        Points(x=age, y=rates["crude"], name="Observed", colour="ink", size=5),
    ]
    if rates["table"].count():
        marks.append(Line(x=age, y=rates["table"], name="Table", colour="orange", dashed=True))
    if rates["fitted"].count():
        marks.append(Line(x=age, y=rates["fitted"], name=f"{law} curve", colour="teal"))
    if rates.is_empty():
        marks = [Label(x=80, y=0.03, text="Too few deaths to draw without revealing them", side="centre")]
    low = 10.0 ** math.floor(math.log10(min(rates["lower"].drop_nulls(), default=0.001)))
    high = max(1, max(rates["upper"].drop_nulls(), default=1))
    ticks = tuple(10.0**power for power in range(round(math.log10(low)), 1))
    title = {
        "green": f"The {law} curve fits the deaths as well as chance allows",
        "info": f"Too few deaths to test the {law} curve",
    }.get(fit.status, f"The {law} curve misses the deaths at some ages")
    y = Axis(format="percent", log=True, low=low, high=high, ticks=ticks)
    return Chart(
        id="rates",
        title=f"The {law} curve could not be fitted" if None in tables["models"]["aic"].head(1) else title,
        subtitle="Deaths per year lived, all lives together, on a log scale",
        summary=f"{fit.headline} The band is a 95% range for each observed rate. Ages are pooled until they hold ten "
        "deaths, and each line is the average over the lives of that age.",
        table="crude_rates",
        finding="fit",
        panels=(Panel(x=_age_axis(age), y=y, marks=tuple(marks), legend=not rates.is_empty()),),
    )


def _laws(params: GraduationParams, tables: Tables, findings: Findings) -> Chart:
    ranked = tables["models"].drop_nulls("aic").sort("aic", maintain_order=True)
    gaps = ranked.select("law", (pl.col("aic") - pl.col("aic").min()).round(1))
    marks = [
        Bars(
            at=[position],
            length=[aic],
            colour="navy" if law == params.laws[0] else "pale",
            horizontal=True,
            texts=(f"{figure(aic, 2)} behind" if position else "Best",),
        )
        for position, (law, aic) in enumerate(gaps.rows())
    ]
    names = tuple(LAW_NAMES[law] + " (in use)" * (law == params.laws[0]) for law in gaps["law"])
    x = Axis(title="AIC above the best", low=0, high=1.6 * max(gaps["aic"][-1], 4))
    return Chart(
        id="laws",
        title=f"The {LAW_NAMES[gaps['law'][0]]} curve fits these deaths best",
        subtitle="How far each law of mortality falls behind, allowing for its complexity; shorter is better",
        summary=f"{findings['law_choice'].headline} A gap under 2 means little, and one over 10 is decisive.",
        table="models",
        finding="law_choice",
        panels=(Panel(x=x, y=Axis(categories=names), marks=tuple(marks)),),
    )


def _residuals(_params: GraduationParams, tables: Tables, _findings: Findings) -> Chart:
    ages = tables["residuals"].drop_nulls("deviance_residual")
    far = pl.col("deviance_residual").abs() > 2
    outside, reach = ages.filter(far), max(4, *(ages["deviance_residual"].abs() * 1.15))
    groups: tuple[tuple[pl.DataFrame, Colour], ...] = ((ages.remove(far), "navy"), (outside, "orange"))
    marks = (
        Yardstick(axis="y", at=-2, to=2, colour="grey"),
        *(Points(x=rows["age"] + 0.5, y=rows["deviance_residual"], colour=c) for rows, c in groups if rows.height),
        Label(x=ages["age"][0], y=0.9 * reach, text="More deaths than the curve expects"),
        Label(x=ages["age"][0], y=-0.9 * reach, text="Fewer"),
    )
    return Chart(
        id="residuals",
        title=f"Deaths are unusual at {outside.height or 'none'} of {count(ages.height, 'age')}; chance gives 1 in 20",
        subtitle="Actual less expected deaths at each age, in standard errors (deviance residuals)",
        summary="Chance keeps about 19 points in 20 within the band. A run of points on one side of zero means that "
        "the curve has the wrong shape there.",
        table="residuals",
        panels=(Panel(x=_age_axis(ages["age"]), y=Axis(low=-reach, high=reach), marks=marks),),
    )


def _annuities(_params: GraduationParams, tables: Tables, findings: Findings) -> Chart:
    quoted = tables["annuities"].drop_nulls("mis_estimation")
    rows = quoted.gather_every(math.ceil(quoted.height / MOST_AGES))
    shares = rows["mis_estimation"]
    bars = Bars(at=range(rows.height), length=shares, horizontal=True, texts=tuple(map(percent, shares)))
    ages = Axis(
        categories=tuple(f"Age {age:g}, worth {value:.1f}" for age, value in rows.select("age", "annuity").rows())
    )
    return Chart(
        id="annuities",
        title=f"A pension from age {rows['age'][0]:g} could cost {percent(shares[0])} more than estimated",
        subtitle=f"Value of 1 a year{quoted_life(tables)}, and how much more it could be at the 1-in-200 level",
        summary=findings["mis_estimation"].headline,
        table="annuities",
        finding="mis_estimation",
        panels=(Panel(x=Axis(title="Rise in value", format="percent", low=0), y=ages, marks=(bars,)),),
    )


def _exits(_params: GraduationParams, tables: Tables, _findings: Findings) -> Chart:
    exits, marks, ends = tables["decrements"], list[Mark](), {}
    for (cause, name), colour in zip(CAUSES.items(), SERIES, strict=True):
        if (rows := exits.filter(cause=cause)).height:
            ends[cause] = rows["probability"][-1]
            marks.append(Line(x=rows["age"], y=rows["probability"], name=name, colour=colour))
    died, last, ages = ends.pop("dead", 0), max(exits["age"]), _age_axis(exits["age"])
    left = f" and {share(sum(ends.values()))} have left for other reasons" if ends else ""
    return Chart(
        id="exits",
        title=f"By age {last}, {share(died)} have died{left}",
        subtitle="Chance of having left by each cause since the start age, all lives together",
        summary="Each life can leave only once, so the causes compete: the lines add up to the share who have gone. "
        "Causes with under ten exits are left out.",
        table="decrements",
        panels=(Panel(x=ages, y=Axis(format="percent", low=0, high=1), marks=tuple(marks), legend=True),),
    )


def _binomial(_params: GraduationParams, tables: Tables, findings: Findings) -> Chart:
    deaths = dict(tables["comparison"].select("model", "deaths_used").rows())
    years = tables["comparison"].filter(model="binomial")["exposure_discarded"][0] or 0
    shares = [1 - deaths["binomial"] / deaths["individual"], years]
    texts = tuple(share(max(part, 0.001)) for part in shares)
    bars = Bars(at=[0, 1], length=shares, colour="orange", horizontal=True, texts=texts)
    x = Axis(title="Share ignored", format="percent", low=0, high=max(0.25, 1.2 * max(shares)))
    return Chart(
        id="binomial",
        title=f"A model of whole years would ignore {texts[1]} of the time lived",
        subtitle="What a binomial model throws away; the basis here keeps it all",
        summary=findings["binomial_discard"].headline,
        table="comparison",
        finding="binomial_discard",
        panels=(Panel(x=x, y=Axis(categories=("Deaths", "Time lived")), marks=(bars,)),),
    )
