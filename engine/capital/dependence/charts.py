"""Charts of the history, and the order of all the study's charts."""

from collections.abc import Sequence

import polars as pl

from engine import wording
from engine.capital.dependence import model_charts
from engine.capital.dependence.evidence import Evidence, points
from engine.capital.dependence.params import DependenceParams
from engine.charts import MOST_POINTS, Axis, Band, Chart, Counts, Label, Line, Mark, Panel, Points, Yardstick
from engine.findings import Finding
from engine.study import Tables


def describe(params: DependenceParams, tables: Tables, findings: Sequence[Finding]) -> list[Chart]:
    run, by_id = Evidence(params, tables), {finding.id: finding for finding in findings}
    charts = []
    if "history" in tables:
        charts += [_tail_curve(run, by_id["tail_fit"]), _ranks(run, by_id["lopsidedness"])]
        if by_id["stability"].tested:
            charts.append(_through_time(run, by_id["stability"]))
    if "model" in tables:
        charts.append(model_charts.joint_exceedance(run, by_id["joint_exceedance"]))
        if "history" not in tables:
            charts.append(model_charts.matching_rho(run))
    if "matrix_check" in tables:
        charts.append(model_charts.matrix(run, by_id["matrix_valid"]))
    return charts


def _tail_title(run: Evidence, finding: Finding) -> str:
    model = f"a fitted {run.family} copula" if run.is_fitted else "the model"
    assert finding.rule is not None
    if not finding.tested:
        return f"These {run.period}s are not independent, so the tail is not tested"
    if finding.status == "green":
        return f"Bad {run.period}s coincide no more than {model} allows"
    if run.tested["p_value"] is None or finding.rule.grade(run.tested["p_value"]) == "green":
        return f"Too few bad {run.period}s to judge {model}"
    return f"Bad {run.period}s coincide more than {model} expects"


def _tail_curve(run: Evidence, finding: Finding) -> Chart:
    params, (first, second) = run.params, run.names
    curve = run.tables["tail_curve"].filter(tail="upper")
    # One or two points in a tail can only give shares of nothing, a half or all.
    seen = curve.filter((pl.col("tail_count") >= 3) | (pl.col("level") == params.tested_level)).drop_nulls("empirical")
    name, other = (
        ("Fitted " + run.family if run.is_fitted else "Our model"),
        "t" if params.reference == "gaussian" else "gaussian",
    )
    marks: list[Mark] = [Yardstick(axis="x", at=params.tested_level, text="Tested here", colour="grey")]
    if finding.tested:
        marks.append(
            Band(x=seen["level"], low=seen["envelope_low"], high=seen["envelope_high"], name="What chance allows")
        )
    alternative = f"t, {wording.figure(run.row('model', copula='t')['df'], 2)} df" if other == "t" else "Gaussian"
    early, last = curve.row(curve.height // 3, named=True), curve.row(-1, named=True)
    marks += [
        Line(x=curve["level"], y=curve[other], name=alternative, colour="teal", dashed=True),
        Line(x=curve["level"], y=curve[params.reference], name=name),
        Points(x=seen["level"], y=seen["empirical"], name="What happened", colour="orange", size=5),
        Label(x=last["level"], y=last[other], text=alternative, colour="teal"),
        Label(
            x=early["level"],
            y=max(0.04, (early["envelope_low"] or early[params.reference]) - 0.12),
            text=f"{name}, and what chance allows" if finding.tested else name,
            colour="navy",
            side="centre",
        ),
    ]
    if seen.height:
        middle = seen.row(seen.height // 2, named=True)
        top = max(middle["empirical"], middle["envelope_high"] or 0)
        marks.append(
            Label(x=middle["level"], y=min(top + 0.12, 0.96), text="What happened", colour="orange", side="centre")
        )
    tenths = curve.filter(pl.col("level").is_in([0.5, 0.6, 0.7, 0.8, 0.9]))
    marks.append(Counts(x=tenths["level"], counts=tenths["joint_count"], name="Both bad", colour="orange"))
    return Chart(
        id="tail_curve",
        title=_tail_title(run, finding),
        subtitle=f"Chance that a {run.period} this bad for {first} is as bad for {second}, {run.span}",
        summary="The dots are history and the solid line is the copula under test. At any one level, 95 in 100 histories "
        f"drawn from that copula fall in the band, so a few dots will stray by chance. {finding.headline}",
        table="tail_curve",
        finding=finding.id,
        panels=(
            Panel(
                x=Axis(
                    title=f"How bad a {run.period} (percentile)",
                    format="percent",
                    low=0.49,
                    high=1.07,
                    ticks=(0.5, 0.6, 0.7, 0.8, 0.9, 1),
                ),
                y=Axis(format="percent", low=0, high=1),
                marks=tuple(marks),
            ),
        ),
    )


def _thinned(table: pl.DataFrame, most: int = MOST_POINTS) -> pl.DataFrame:
    return table.gather_every(-(-table.height // most) or 1)


def _ranks(run: Evidence, finding: Finding) -> Chart:
    level, every, (first, second) = run.params.tested_level, run.tables["pseudo_observations"], run.names
    beyond = level + 1e-9 / (every.height + 1)
    bad, good = pl.min_horizontal("u", "v") > beyond, 1 - pl.max_horizontal("u", "v") > beyond
    groups = (
        (~(bad | good), "Others", "pale", "circle"),
        (good, "Both very good", "teal", "square"),
        (bad, "Both very bad", "orange", "diamond"),
    )
    marks: list[Mark] = [
        Line(x=[level, level, 1], y=[1, level, level], colour="orange"),
        Line(x=[1 - level, 1 - level, 0], y=[0, 1 - level, 1 - level], colour="teal"),
    ]
    drawn = 0
    for rows, name, colour, shape in groups:
        shown = _thinned(every.filter(rows), MOST_POINTS // 3)
        keys, size, drawn = tuple(shown["date"].cast(pl.String)), 5 if every.height < 600 else 3, drawn + shown.height
        marks.append(Points(x=shown["u"], y=shown["v"], name=name, colour=colour, shape=shape, size=size, keys=keys))
    both_bad, both_good = (run.row("tail_curve", tail=tail, level=level)["joint_count"] for tail in ("upper", "lower"))
    marks += [
        Label(x=1, y=1.07, text=f"Both very bad: {both_bad:,}", colour="orange", side="left"),
        Label(x=0, y=-0.07, text=f"Both very good: {both_good:,}", colour="teal"),
    ]
    ticks = (0, 0.25, 0.5, 0.75, 1)
    return Chart(
        id="ranks",
        title=f"Both were very bad in {wording.count(both_bad, run.period)}, and very good in {both_good:,}",
        subtitle=f"Each {run.period} by its rank for both risks, {run.span}"
        + f"; {drawn:,} of {every.height:,} drawn" * (drawn < every.height),
        summary=f"Points crowd into the top right corner when the two risks go wrong together. {finding.headline}",
        table="pseudo_observations",
        finding=finding.id,
        panels=(
            Panel(
                x=Axis(
                    title=f"{wording.sentence_case(first)}: best to worst",
                    format="percent",
                    low=-0.02,
                    high=1.02,
                    ticks=ticks,
                ),
                y=Axis(
                    title=f"{wording.sentence_case(second)}: best to worst",
                    format="percent",
                    low=-0.13,
                    high=1.13,
                    ticks=ticks,
                ),
                marks=tuple(marks),
            ),
        ),
    )


def _through_time(run: Evidence, finding: Finding) -> Chart:
    every, from_start = run.tables["spearman_rolling"], _thinned(run.tables["spearman_from_start"], MOST_POINTS // 3)
    by_size = every.drop_nulls().sort("spearman")
    rolling = pl.concat([_thinned(every), by_size[[0, -1]]]).unique("end").sort("end")
    dates = {"format": "date", "low": run.history["first_date"], "high": run.history["last_date"]}
    whole = Yardstick(axis="y", at=run.pair["spearman"], colour="grey")
    band = Band(x=from_start["start"], low=from_start["low"], high=from_start["high"], name="95% range", colour="teal")
    return Chart(
        id="through_time",
        title=f"Over {run.spell} spells the correlation ran from {points(by_size['spearman'][0])} to "
        f"{points(by_size['spearman'][-1])}",
        subtitle=f"Rank correlation of {wording.listing(run.names)}; the rule is the whole history's, "
        f"{points(run.pair['spearman'])}",
        summary="The upper plot measures each spell alone. The lower uses everything from each start date onwards; its "
        f"band is the 95% range, which widens as fewer {run.period}s remain. {finding.headline}",
        table="spearman_rolling",
        finding=finding.id,
        panels=(
            Panel(
                x=Axis(**dates),
                y=Axis(title="Spell to date", format="percent"),
                marks=(whole, Line(x=rolling["end"], y=rolling["spearman"], name=f"{run.spell} spell")),
            ),
            Panel(
                x=Axis(**dates),
                y=Axis(title="From date on", format="percent"),
                marks=(
                    *[band] * run.history["independent"],
                    whole,
                    Line(x=from_start["start"], y=from_start["spearman"], name="From this start", colour="teal"),
                ),
            ),
        ),
    )
