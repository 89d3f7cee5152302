"""Charts of every pair at once: their joint bad periods, and the correlation matrix."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from engine import wording
from engine.capital import words
from engine.capital.dependence.evidence import Evidence
from engine.capital.dependence.overview_findings import tested_pairs
from engine.capital.words import in_words
from engine.charts import Axis, Chart, Heatmap, Line, Panel, Points
from engine.findings import Finding
from engine.reading.cells import shorten

MOST_MOVES = 8
# The excess, in standard deviations, at which a cell's colour is full.
FULL_COLOUR = 4
# More factors than this leave no room for figures in the cells, or for names down the side.
MOST_WITH_FIGURES, MOST_WITH_NAMES = 8, 32
# The letters that fit along the foot of a heat map, and in each half of a pair's label.
FOOT_LETTERS, HALF_LABEL = 45, 22


def all_pairs(run: Evidence, finding: Finding) -> Iterator[Chart]:
    assert finding.rule is not None
    pairs, stands_out = tested_pairs(run), pl.col("adjusted_p") < finding.rule["amber"]
    count, among = pairs.filter(stands_out).height, wording.count(pairs.height, "pair", words=True)
    cells = run.tables["all_pairs"].select(
        "factor_1",
        "factor_2",
        pl.col("excess").clip(-FULL_COLOUR, FULL_COLOUR),
        text=pl.format(
            "{} v {}{}",
            "joint_count",
            pl.col("expected_count").round().cast(pl.Int64),
            pl.when(stands_out).then(pl.lit("*")).otherwise(pl.lit("")),
        ),
    )
    panel, has_figures = _triangle(cells, FULL_COLOUR), cells["factor_1"].n_unique() < MOST_WITH_FIGURES
    yield Chart(
        id="all_pairs",
        title=f"{wording.sentence_case(wording.spelt(count))} of {among} {'goes' if count == 1 else 'go'} wrong "
        "together too often"
        if count
        else f"Tested all at once, none of {among} stands out",
        subtitle=f"Joint bad {run.period}s, seen v expected; pink is more than expected"
        + "; * beyond chance" * (has_figures and count > 0),
        summary=f"Each cell is a pair, counted over {run.worst}. Pink is more than expected, and teal "
        f"fewer; full colour is {FULL_COLOUR} standard deviations. Some colour is bound to appear by chance. "
        f"{finding.headline}",
        table="all_pairs",
        finding=finding.id,
        panels=(panel,),
    )
    if not has_figures:
        most = pairs.head(MOST_MOVES).select("factor_1", "factor_2", "expected_count", "joint_count")
        first, second, *_ = most.row(0)
        across = f"Joint bad {run.period}s"
        yield Chart(
            id="leading_pairs",
            title=f"{wording.sentence_case(in_words(first))} and {in_words(second)} are the most surprising pair",
            subtitle=f"The {wording.spelt(most.height)} most surprising of {among}; some gaps arise by chance",
            summary=finding.headline,
            table="all_pairs",
            panels=(_moves(most, Axis(title=across, low=0), "Expected", "What happened"),),
        )


def matrix(run: Evidence, finding: Finding) -> Chart:
    entries, valid = run.tables["correlation_matrix"], finding.status == "green"
    as_given = run.params.matrix or "capital_model" in run.tables
    source = "Correlations as given" if as_given else "Correlations implied by history, with higher as worse"
    if valid:
        cells = entries.select("factor_1", "factor_2", "raw", text=pl.Series(map(words.correlation, entries["raw"])))
        title, subtitle, panel = "These correlations can all be true at once", source, _triangle(cells, 1)
    else:
        most = entries.sort((pl.col("repaired") - pl.col("raw")).abs(), descending=True, maintain_order=True)
        title = "These correlations cannot all be true at once"
        panel = _moves(most.head(MOST_MOVES), Axis(title="Correlation", format="percent"), "As it stands", "Repaired")
        subtitle = "The correlations that move most in the nearest valid matrix"
    return Chart(
        id="matrix",
        title=title,
        subtitle=subtitle,
        summary=finding.headline,
        table="correlation_matrix",
        finding=finding.id,
        panels=(panel,),
    )


def _triangle(entries: pl.DataFrame, reach: float) -> Panel:
    """A heat map of pairs, from rows of two factors, a value and its text."""
    values = {(first, second): value for first, second, value, _ in entries.rows()}
    texts = {(first, second): text for first, second, _, text in entries.rows()}
    across, down = (entries[name].unique(maintain_order=True).to_list() for name in ("factor_1", "factor_2"))
    foot, side = list(map(in_words, across)), list(map(in_words, down))
    if len(foot) * max(map(len, foot)) > FOOT_LETTERS:
        # Numbers stand for the names, so the first factor needs a row too.
        down = [across[0], *down]
        foot = [str(number) for number in range(1, len(down))]
        side = [f"{number}. {in_words(name)}" for number, name in enumerate(down, 1)]
    cells = tuple(tuple(values.get((first, second)) for first in across) for second in down)
    figures = tuple(tuple(texts.get((first, second), "") for first in across) for second in down)
    crowded = len(across) >= MOST_WITH_NAMES
    return Panel(
        x=Axis(categories=tuple(foot), hidden=crowded),
        y=Axis(categories=tuple(side), hidden=crowded),
        marks=(Heatmap(cells=cells, low=-reach, high=reach, texts=figures if len(across) < MOST_WITH_FIGURES else ()),),
    )


def _moves(most: pl.DataFrame, across: Axis, before: str, after: str) -> Panel:
    """From rows of two factors and two values, a line between the values."""
    rows, values = list(range(most.height)), most[:, 2:].to_numpy()
    labels = (", ".join(shorten(in_words(name), HALF_LABEL) for name in pair) for pair in most[:, :2].rows())
    room = np.ptp(values) / 10 or 0.01
    low = values.min() - room if across.low is None else across.low
    return Panel(
        x=across.model_copy(update={"low": float(low), "high": float(values.max() + room)}),
        y=Axis(categories=tuple(labels)),
        marks=(
            *(Line(x=ends, y=[at, at], colour="grey") for at, ends in enumerate(values)),
            Points(x=most[:, 2], y=rows, name=before, size=9),
            Points(x=most[:, 3], y=rows, name=after, colour="orange", shape="diamond", size=9),
        ),
        legend=True,
    )
