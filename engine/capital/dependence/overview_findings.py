"""The verdict on all pairs together."""

import polars as pl

from engine import wording
from engine.capital.dependence import rules
from engine.capital.dependence.evidence import Evidence, about
from engine.capital.words import in_words
from engine.findings import Finding


def tested_pairs(run: Evidence) -> pl.DataFrame:
    """The pairs that could be tested, the most surprising first."""
    return run.tables["all_pairs"].drop_nulls("p_value").sort("p_value", maintain_order=True)


def all_pairs(run: Evidence) -> Finding:
    rule, pairs, every = rules.ALL_PAIRS.under(run.params), tested_pairs(run), run.tables["all_pairs"]
    if pairs.is_empty() or (pairs["tail_count"] < rules.TAIL_FIT.under(run.params)["least_count"]).all():
        reason = "there is too little history" if run.history["independent"] else "rows are not independent"
        headline = f"The {wording.spelt(every.height)} pairs of risks were not tested together: {reason}."
        return Finding(id=rule.id, status="info", tested=False, headline=headline, rule=rule, table="all_pairs")
    top, among = pairs.row(0, named=True), wording.count(pairs.height, "pair", words=True)
    status, standing_out = rule.grade(top["adjusted_p"]), int((pairs["adjusted_p"] < rule["amber"]).sum())
    both = f"{in_words(top['factor_1'])} and {in_words(top['factor_2'])}"
    counts = f"were {run.both('bad', top['joint_count'])}, against {about(top['expected_count'])} expected"
    headline = f"No pair of risks goes wrong together more than chance allows, among the {among} tested."
    if status != "green":
        which = "one stands out:" if standing_out <= 1 else f"{wording.spelt(standing_out)} stand out. Above all,"
        headline = f"Of {among} of risks, {which} {both} {counts}."
    singly, fitted = int((pairs["p_value"] < rule["amber"]).sum()), int(pairs["fitted"].sum())
    detail = [
        f"The nearest to failing are {both}, which {counts}." * (status == "green"),
        f"Taken singly, {wording.count(singly, 'pair', words=True)} would fail, but chance alone fails up to "
        f"{wording.percent(rule['amber'])} of sound pairs. So the pass mark is stricter here (Holm's method), and a "
        "real excess is easier to miss than in one pair chosen beforehand.",
        f"The correlation is fitted to the same history for {wording.count(fitted, 'pair', words=True)}, which makes "
        "the test lenient." * bool(fitted),
        f"Left untested: {wording.count(every.height - pairs.height, 'pair', words=True)}."
        * (every.height > pairs.height),
    ]
    return Finding(
        id=rule.id,
        status=status,
        headline=headline,
        detail=wording.sentences(*detail),
        rule=rule,
        chart="all_pairs",
        table="all_pairs",
    )
