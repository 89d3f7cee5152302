"""How long the lives last, and whether to believe it. Figures and names come from what a viewer may see."""

from typing import Any

import polars as pl

from engine.findings import SEVERITY, Finding, worst
from engine.mortality import audit_findings
from engine.mortality.disclosure import FEWEST_LIVES
from engine.mortality.survival.disclosure import shown_summary
from engine.mortality.survival.params import SurvivalParams
from engine.mortality.thinness import THIN_RISK_SET
from engine.mortality.words import quoted
from engine.study import Tables
from engine.wording import listing


def judge(params: SurvivalParams, tables: Tables) -> list[Finding]:
    summary = shown_summary(tables)
    checks = audit_findings.check_findings(params, tables)
    graded = [*checks, _thin_risk_set(params, tables, summary)]
    graded = [f.model_copy(update={"chart": "curves"}) if _shows_in_curves(f, summary) else f for f in graded]
    graded.sort(key=lambda finding: -SEVERITY[finding.status])
    return [
        *(finding for finding in graded if finding.is_weakness),
        audit_findings.data_quality(checks),
        _life_expectancy(params, tables, summary),
        *(finding for finding in graded if not finding.is_weakness),
        audit_findings.file_reading(tables),
    ]


def _shows_in_curves(finding: Finding, summary: pl.DataFrame) -> bool:
    return finding.id == "sex_gap" and finding.tested and summary["group"].to_list() == ["female", "male"]


def _thin_risk_set(params: SurvivalParams, tables: Tables, summary: pl.DataFrame) -> Finding:
    start_age = tables["summary"]["start_age"][0]
    grades = dict(tables["reach"].select("group", "thin_risk_set").rows())
    status = worst(grades.values())
    named = [quoted(label) for label in summary["group"] if grades[label] == status]
    who = listing(named) if 0 < len(named) <= 2 else "some groups"
    headline = {
        "red": f"The file has too few lives at or soon after age {start_age} to draw a curve for {who}. "
        "Start at a later age.",
        "amber": f"For {who}, an early death falls among very few lives and moves the whole curve. "
        "Start at a later age.",
    }.get(status, f"The file has enough lives from age {start_age} that no single early death distorts a curve.")
    return Finding(
        id="thin_risk_set",
        status=status,
        headline=headline,
        detail="Lives join at different ages, and each point of a curve multiplies all those before it. "
        "Charts leave out whatever rests on, or would reveal, fewer than ten lives; analysts have the whole tables.",
        rule=THIN_RISK_SET.under(params),
        chart="curves",
        table="curve",
    )


def _life_expectancy(params: SurvivalParams, tables: Tables, summary: pl.DataFrame) -> Finding:
    alive = f"those alive at {tables['summary']['start_age'][0]}"
    years = summary.drop_nulls("restricted_life_expectancy").sort("restricted_life_expectancy", maintain_order=True)
    medians = summary.drop_nulls("median_age").sort("median_age", maintain_order=True)
    if years.height and years.height >= medians.height:
        spread = _spread(years, "restricted_life_expectancy", "{:.1f} years")
        headline = f"Of {alive}, life expectancy (up to age {params.horizon_age:g}) is {spread}."
    elif medians.height:
        headline = f"Of {alive}, the age that half reach is {_spread(medians, 'median_age', '{:.0f}')}."
    else:
        headline = f"This data cannot say how long {alive} will live on average."
    details = [_difference(tables, summary), *_gaps(params, tables, summary)]
    return Finding(
        id="life_expectancy",
        status="info",
        headline=headline,
        detail=" ".join(
            filter(None, [*details, "This is past experience, with no allowance for future improvements."])
        ),
        chart="curves",
        table="summary",
    )


def _spread(ordered: pl.DataFrame, column: str, template: str) -> str:
    def said(row: dict[str, Any]) -> str:
        return template.format(row[column]) + ("" if row["group"] == "all" else f" for {quoted(row['group'])}")

    if ordered.height > 1 and ordered[column].n_unique() == 1:
        return f"{template.format(ordered[column][0])} in each group shown"
    least, most = said(ordered.row(0, named=True)), said(ordered.row(-1, named=True))
    return {1: most, 2: f"{most} and {least}"}.get(ordered.height, f"between {least} and {most}")


def _difference(tables: Tables, summary: pl.DataFrame) -> str:
    if summary.height < tables["summary"].height:
        return "Groups of fewer than ten lives are not shown."
    if tables["tests"].is_empty():
        return ""
    verdict = "more than" if tables["tests"]["p_value"][0] < 0.05 else "no more than"
    return f"The groups differ by {verdict} chance would explain (log-rank test, at the 5% level)."


def _gaps(params: SurvivalParams, tables: Tables, summary: pl.DataFrame) -> list[str]:
    """Why a life expectancy is missing."""
    if ("missing_deaths", "red") in tables["audit"].select("check", "status").rows():
        return ["Early deaths are missing, so the curves are only evidence of that fault."]
    lacking = set(summary.filter(pl.col("restricted_life_expectancy").is_null())["group"])
    exact = dict(tables["summary"].select("group", "restricted_life_expectancy").rows())
    grades = dict(tables["reach"].select("group", "thin_risk_set").rows())
    short = [label for label in lacking if exact[label] is None and grades[label] != "red"]
    gaps = ["No average is given for a group with too few lives at the start."] if len(short) < len(lacking) else []
    if short:
        # The last age with ten in view, since the very last is one person's.
        broad = tables["curve"].filter(pl.col("group").is_in(short), pl.col("at_risk") >= FEWEST_LIVES)
        ages = broad.group_by("group").agg(pl.col("age").max())["age"].to_list()
        advice = f": set the horizon age to {min(ages)}, which the data does reach" if ages else ""
        gaps.append(f"Where the data stops short of age {params.horizon_age:g} no average is given{advice}.")
    return gaps
