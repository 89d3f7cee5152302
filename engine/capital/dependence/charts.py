"""Charts of the history, and the order of all the study's charts."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from engine import wording
from engine.capital import words
from engine.capital.dependence import model_charts, notes, pair_charts
from engine.capital.dependence.evidence import Evidence
from engine.capital.dependence.params import DependenceParams
from engine.charts import MOST_POINTS, Axis, Band, Chart, Counts, Label, Line, Mark, Panel, Points, Yardstick
from engine.findings import Finding
from engine.reading.cells import shorten
from engine.study import Tables


def describe(params: DependenceParams, tables: Tables, findings: Sequence[Finding]) -> list[Chart]:
    run, by_id = Evidence(params, tables), {finding.id: finding for finding in findings}
    charts = []
    if "history" in tables:
        charts += [_tail_curve(run, by_id["tail_fit"]), _ranks(run, by_id["lopsidedness"])]
        if "all_pairs" in tables and by_id["all_pairs"].tested:
            charts += pair_charts.all_pairs(run, by_id["all_pairs"])
        if by_id["stability"].tested:
            charts.append(_through_time(run, by_id["stability"]))
    if "model" in tables:
        charts.append(model_charts.joint_exceedance(run, by_id["joint_exceedance"]))
        if "history" not in tables:
            charts.append(model_charts.matching_rho(run))
    if "matrix_check" in tables:
        charts.append(pair_charts.matrix(run, by_id["matrix_valid"]))
    return charts


def _tail_title(run: Evidence, finding: Finding) -> str:
    model = "a fitted model" if run.is_fitted else "the model"
    assert finding.rule is not None
    if not finding.tested:
        return f"These {run.period}s are not independent, so the tail is not tested"
    if finding.status == "green":
        return f"Bad {run.period}s coincide no more than {model} allows"
    if run.tested["p_value"] is None or finding.rule.grade(run.tested["p_value"]) == "green":
        return f"Too few bad {run.period}s to judge {model}"
    return f"Bad {run.period}s coincide more than {model} expects"


def _tail_marks(run: Evidence) -> Iterator[Mark]:
    params, curve = run.params, run.tables["tail_curve"].filter(tail="upper")
    # One or two points in a tail can only give shares of nothing, a half or all.
    seen = curve.filter((pl.col("tail_count") >= 3) | (pl.col("level") == params.tested_level)).drop_nulls("empirical")
    name = "Fitted model" if run.is_fitted else "Our model"
    other, other_name = ("gaussian", "No clustering") if params.reference == "t" else ("t", "Clustering")
    yield Yardstick(axis="x", at=params.tested_level, text="Tested here", colour="grey")
    if run.history["independent"]:
        yield Band(x=seen["level"], low=seen["envelope_low"], high=seen["envelope_high"], name="What chance allows")
    yield Line(x=curve["level"], y=curve[other], name=other_name, colour="teal", dashed=True)
    yield Line(x=curve["level"], y=curve[run.reference], name=name)
    yield Points(x=seen["level"], y=seen["empirical"], name="What happened", colour="orange", size=5)
    yield Label(x=curve["level"][-1], y=curve[other][-1], text=other_name, colour="teal")
    yield from _long_labels(run, curve.row(curve.height // 2, named=True), name)
    tenths = curve.filter(pl.col("level").is_in([0.5, 0.6, 0.7, 0.8, 0.9]))
    yield Counts(x=tenths["level"], counts=tenths["joint_count"], name="Both bad", colour="orange")


def _long_labels(run: Evidence, middle: dict[str, Any], name: str) -> Iterator[Label]:
    """The model's label and history's, in the free space on the side where their own marks lie."""
    model, happened = middle[run.reference], middle["empirical"] or 0
    over, under = (0.55, min(max(model, happened) + 0.28, 0.95)), (0.5, max(min(model, happened) - 0.28, 0.06))
    if model < 0.25:  # No room beneath the curve.
        places = (0.55, model + 0.22), (0.55, max(over[1], model + 0.35))
    else:
        places = (over, under) if model - happened > 0.1 else (under, over)
    (x, y), (history_x, history_y) = places
    yield Label(x=x, y=y, text=name + ", and what chance allows" * run.history["independent"], colour="navy")
    yield Label(x=history_x, y=history_y, text="What happened", colour="orange")


def _tail_curve(run: Evidence, finding: Finding) -> Chart:
    first, second = run.names
    across = Axis(title=f"How bad a {run.period} (percentile)", format="percent", low=0.49, high=1)
    return Chart(
        id="tail_curve",
        title=_tail_title(run, finding),
        subtitle=f"Chance that a {run.period} this bad for {first} is as bad for {second}, {run.span}",
        summary=f"The dots are history, the solid line is the {run.family} copula under test, and the dashed line is "
        "the other kind. At any one level the band holds 95 in 100 histories drawn from the copula under test, so a "
        f"few dots will stray. {finding.headline}",
        table="tail_curve",
        finding=finding.id,
        panels=(Panel(x=across, y=Axis(format="percent", low=0, high=1), marks=tuple(_tail_marks(run))),),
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
    # Thinned as a whole, or the corners would look more crowded than they are.
    drawn = _thinned(every)
    for rows, name, colour, shape in groups:
        shown, size = drawn.filter(rows), 5 if every.height < 600 else 3
        keys = tuple(shown["date"].cast(pl.String))
        marks.append(Points(x=shown["u"], y=shown["v"], name=name, colour=colour, shape=shape, size=size, keys=keys))
    both_bad, both_good = (run.row("tail_curve", tail=tail, level=level)["joint_count"] for tail in ("upper", "lower"))
    marks += [
        Label(x=1, y=1.07, text=f"Both very bad: {both_bad:,}", colour="orange", side="left"),
        Label(x=0, y=-0.07, text=f"Both very good: {both_good:,}", colour="teal"),
    ]
    return Chart(
        id="ranks",
        title=wording.sentence_case(notes.bad_and_good(run)),
        subtitle=f"Each {run.period} by its rank for both risks, {run.span}"
        + f"; {drawn.height:,} of {every.height:,} drawn" * (drawn.height < every.height),
        summary=f"Points crowd into the top right corner when the two risks go wrong together. {finding.headline}",
        table="pseudo_observations",
        finding=finding.id,
        panels=(Panel(x=_rank_axis(first, 0.02), y=_rank_axis(second, 0.13), marks=tuple(marks)),),
    )


def _rank_axis(name: str, room: float) -> Axis:
    title = f"{wording.sentence_case(shorten(name, 20))}: best to worst"
    return Axis(title=title, format="percent", low=-room, high=1 + room, ticks=(0, 0.25, 0.5, 0.75, 1))


def _through_time(run: Evidence, finding: Finding) -> Chart:
    every, from_start = run.tables["spearman_rolling"], _thinned(run.tables["spearman_from_start"], MOST_POINTS // 3)
    by_size = every.drop_nulls().sort("spearman")
    rolling = pl.concat([_thinned(every), by_size[[0, -1]]]).unique("end").sort("end")
    dates = {"format": "date", "low": run.history["first_date"], "high": run.history["last_date"]}
    whole = Yardstick(axis="y", at=run.pair["spearman"], colour="grey")
    band = Band(x=from_start["start"], low=from_start["low"], high=from_start["high"], name="95% range", colour="teal")
    return Chart(
        id="through_time",
        title=f"Over {run.spell} spells the correlation ran from {words.correlation(by_size['spearman'][0])} to "
        f"{words.correlation(by_size['spearman'][-1])}",
        subtitle=f"Rank correlation of {wording.listing(run.names)}; dashed: the whole history's "
        f"{words.correlation(run.pair['spearman'])}",
        summary="The upper plot measures each spell alone. The lower uses everything from each start date onwards; its "
        f"band is the 95% range, which widens as fewer {run.period}s remain. {finding.headline}",
        table="spearman_rolling",
        finding=finding.id,
        panels=(
            Panel(
                x=Axis(**dates),
                y=Axis(title="Each spell", format="percent"),
                marks=(whole, Line(x=rolling["end"], y=rolling["spearman"], name=f"{run.spell} spell")),
                height=0.65,
            ),
            Panel(
                x=Axis(**dates),
                y=Axis(title="From then on", format="percent"),
                marks=(
                    *[band] * run.history["independent"],
                    whole,
                    Line(x=from_start["start"], y=from_start["spearman"], name="From this start", colour="teal"),
                ),
                height=0.65,
            ),
        ),
    )
