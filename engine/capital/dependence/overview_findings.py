"""The verdict on all pairs together, and its charts."""

from collections.abc import Iterator

import polars as pl

from engine import wording
from engine.capital.dependence import model_charts, rules
from engine.capital.dependence.evidence import Evidence
from engine.capital.factors import in_words
from engine.charts import Axis, Chart
from engine.findings import Finding

# The excess, in standard deviations, at which a cell's colour is full.
FULL_COLOUR = 4


def _tested(run: Evidence) -> pl.DataFrame:
    """The pairs that could be tested, the most surprising first."""
    return run.tables["all_pairs"].drop_nulls("p_value").sort("p_value", maintain_order=True)


def _against(pairs: pl.DataFrame) -> str:
    return "a fitted copula" if pairs["fitted"].any() else "the model"


def all_pairs(run: Evidence) -> Finding:
    rule, pairs, every = rules.ALL_PAIRS.under(run.params), _tested(run), run.tables["all_pairs"]
    if pairs.is_empty() or (pairs["tail_count"] < rules.TAIL_FIT.under(run.params)["least_count"]).all():
        reason = "there is too little history" if run.history["independent"] else "rows are not independent"
        headline = f"The {every.height:,} pairs of risks were not tested together: {reason}."
        return Finding(id=rule.id, status="info", tested=False, headline=headline, rule=rule, table="all_pairs")
    top, among = pairs.row(0, named=True), wording.count(pairs.height, "pair", words=True)
    status, standing_out = rule.grade(top["adjusted_p"]), int((pairs["adjusted_p"] < rule["amber"]).sum())
    both = f"{in_words(top['factor_1'])} and {in_words(top['factor_2'])}"
    counts = (
        f"were very bad together in {wording.count(top['joint_count'], run.period)}, where {_against(pairs.head(1))} "
        f"expects {wording.figure(round(top['expected_count'], 1), 2)}"
    )
    headline = f"Across {among} of risks, none goes wrong together more than chance allows when so many are tested."
    if status != "green":
        lead = "one stands out:" if standing_out <= 1 else f"{wording.spelt(standing_out)} stand out. Above all,"
        headline = f"Of {among} of risks, {lead} {both} {counts}."
    singly, fitted = int((pairs["p_value"] < rule["amber"]).sum()), int(pairs["fitted"].sum())
    detail = [
        f"The nearest to failing are {both}, which {counts}." * (status == "green"),
        f"Taken singly, {wording.count(singly, 'pair', words=True)} would fail, but chance alone would fail up to "
        f"{wording.figure(rule['amber'] * pairs.height, 2)} on average. So the pass mark is stricter here (Holm's "
        "method), and a real excess is easier to miss than in one pair chosen beforehand.",
        f"The correlation is fitted to the same history for {wording.count(fitted, 'pair', words=True)}, which makes "
        "the test lenient." * bool(fitted),
        f"Left untested: {wording.count(every.height - pairs.height, 'pair', words=True)}."
        * (every.height > pairs.height),
    ]
    return Finding(
        id=rule.id,
        status=status,
        headline=headline,
        detail=" ".join(filter(None, detail)),
        rule=rule,
        chart="all_pairs",
        table="all_pairs",
    )


def charts(run: Evidence, finding: Finding) -> Iterator[Chart]:
    assert finding.rule is not None
    pairs, stands_out = _tested(run), pl.col("adjusted_p") < finding.rule["amber"]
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
    panel = model_charts.triangle(cells, FULL_COLOUR)
    has_figures = len(panel.y.categories) < model_charts.MOST_WITH_FIGURES
    yield Chart(
        id="all_pairs",
        title=f"{wording.sentence_case(wording.spelt(count))} of {among} {'goes' if count == 1 else 'go'} wrong "
        "together too often"
        if count
        else f"Tested all at once, none of {among} stands out",
        subtitle=f"Joint bad {run.period}s, seen v expected; plum is more than expected"
        + "; * beyond chance" * (has_figures and count > 0),
        summary=f"Each cell is a pair, counted over {run.worst}. Plum is more than {_against(pairs)} expects, and teal "
        f"fewer; full colour is {FULL_COLOUR} standard deviations. Some colour is bound to appear by chance. "
        f"{finding.headline}",
        table="all_pairs",
        finding=finding.id,
        panels=(panel,),
    )
    if not has_figures:
        most = pairs.head(model_charts.MOST_MOVES).select("factor_1", "factor_2", "expected_count", "joint_count")
        first, second, *_ = most.row(0)
        across = Axis(title=f"Joint bad {run.period}s", low=0)
        yield Chart(
            id="leading_pairs",
            title=f"{wording.sentence_case(in_words(first))} and {in_words(second)} are the most surprising pair",
            subtitle=f"The {wording.spelt(most.height)} most surprising of {among}; some gaps arise by chance",
            summary=finding.headline,
            table="all_pairs",
            panels=(model_charts.moves(most, across, "Expected", "What happened"),),
        )
