"""Findings that inform and set no light."""

from collections.abc import Iterator

from engine import wording
from engine.capital import words
from engine.capital.dependence.evidence import Evidence, about
from engine.capital.ranks import Z_95
from engine.findings import Finding


def on_history(run: Evidence) -> list[Finding]:
    return [_add_on(run), _power(run), _stability(run), _lopsidedness(run), *_timing(run), _rows_used(run)]


def detectable(run: Evidence) -> str:
    ratio = run.row("power")["detectable_ratio"]
    if not run.history["independent"]:
        return "What this history could detect was not tested: rows are not independent."
    if ratio is None:
        return f"This history could not show that joint bad {run.period}s are too common, however common they were."
    return (
        f"Joint bad {run.period}s would have to be {wording.figure(ratio, 2)} times as common as expected for this "
        "test to catch it 4 times in 5."
    )


def _power(run: Evidence) -> Finding:
    row = run.row("power")
    critical = "" if row["critical_count"] is None else f"; it takes {row['critical_count']:,} to fail the test"
    return Finding(
        id="power",
        status="info",
        tested=run.history["independent"],
        headline=detectable(run),
        detail=f"Among {run.worst}, {run.model} expects {about(row['expected_count'])} to be bad for both{critical}.",
        table="power",
    )


def _add_on(run: Evidence) -> Finding:
    seen, by_t = (run.row("tail_match", target=target) for target in ("empirical", "t"))
    base = f"the {words.correlation(seen['base_rho'])} {'fitted' if run.is_fitted else 'assumed'}"
    headline = f"There is too little history to match a correlation to {run.worst}."
    if seen["matching_rho"] is not None:
        matching = "Without clustering, matching" if run.reference == "t" else "Matching"
        headline = (
            f"The two risks were {run.both('bad', run.tested['joint_count'])}. {matching} that needs a correlation of "
            f"{words.correlation(seen['matching_rho'])}, against {base}."
        )
    return Finding(
        id="add_on",
        status="info",
        tested=seen["matching_rho"] is not None,
        headline=headline,
        detail=f"These are correlations in a Gaussian copula, matched on {run.worst}. A count like this is too noisy "
        f"to set a light. Matching the t copula, which is steadier, takes {words.correlation(by_t['matching_rho'])}.",
        chart="tail_curve",
        table="tail_match",
    )


def _stability(run: Evidence) -> Finding:
    rolling = run.tables["spearman_rolling"].drop_nulls().sort("spearman", maintain_order=True)
    if rolling.height < 2:
        headline = f"The correlation through time was not tested: the history is too short for {run.spell} spells."
        return Finding(id="stability", status="info", tested=False, headline=headline, table="spearman_rolling")
    (low_end, low), (high_end, high) = rolling.row(0), rolling.row(-1)
    return Finding(
        id="stability",
        status="info",
        headline=f"Over {run.spell} spells the correlation of {wording.listing(run.names)} ran from "
        f"{words.correlation(low)} to {words.correlation(high)}.",
        detail=f"It was lowest in the spell ending {run.when(low_end)}, and highest in the one ending "
        f"{run.when(high_end)}. Over the whole history it is {words.correlation(run.pair['spearman'])}. Short spells "
        "swing widely by chance alone.",
        chart="through_time",
        table="spearman_rolling",
    )


def bad_and_good(run: Evidence) -> str:
    good = run.row("tail_curve", tail="lower", level=run.params.tested_level)["joint_count"]
    return f"{run.both('bad', run.tested['joint_count'])}, and {run.both('good', good)}"


def _lopsidedness(run: Evidence) -> Finding:
    return Finding(
        id="lopsidedness",
        status="info",
        headline=f"{wording.sentence_case(wording.listing(run.names))} were {bad_and_good(run)}.",
        detail=f"That compares {run.worst} with as many of the best. Gaussian and t copulas both expect the two counts "
        "to be alike, so neither can reproduce a real gap between them.",
        chart="ranks",
        table="tail_curve",
    )


def _timing(run: Evidence) -> Iterator[Finding]:
    """Unrelated risks often show a small lagged correlation, so only one beyond chance is worth a word."""
    same = run.row("lagged", lag=0)["spearman"]
    lag, size, lagged = max(run.tables["lagged"].drop_nulls().rows(), key=lambda row: (abs(row[2]), row[0] == 0))
    if lag and abs(lagged) * size**0.5 > Z_95 and run.history["independent"]:
        leader, follower = run.names[::lag]
        yield Finding(
            id="timing",
            status="info",
            headline=f"{wording.sentence_case(follower)} follows the previous {run.period}'s {leader} "
            f"({words.correlation(lagged)}) more closely than the same {run.period}'s "
            f"({words.correlation(same)}). Check their timing.",
            detail="This happens when one series is taken at the end of each period and the other is an average over "
            "it. The mismatch hides part of their correlation.",
            table="lagged",
        )


def _rows_used(run: Evidence) -> Finding:
    history = run.history
    dropped = wording.count(history["dropped"], "incomplete row was", "incomplete rows were", words=True)
    dropped = dropped if history["dropped"] else "no row was"
    return Finding(
        id="rows_used",
        status="info",
        headline=f"The test uses {history['n']:,} {run.period}s, from {run.when(history['first_date'])} to "
        f"{run.when(history['last_date'])}; {dropped} dropped.",
        detail="A row is incomplete if either risk is blank. A change is also missing in the first row, beside a "
        "blank, and across a gap in the dates: nothing is bridged or filled in.",
        table="history",
    )


def joint_exceedance(run: Evidence) -> Finding:
    row, t = run.tables["joint_exceedance"].row(-1, named=True), run.row("model", copula="t")
    fitted = ", on fits to this history" * run.is_fitted
    return Finding(
        id="joint_exceedance",
        status="info",
        headline=f"Two {run.rarest} events at once are {run.likelier} if extremes cluster as if they do not{fitted}.",
        detail=f"That compares {words.copula(t['df'])} and a correlation of {words.correlation(t['rho'])} with a "
        f"Gaussian copula, which would need {words.correlation(row['matching_rho'])} to match it at that level.",
        chart="joint_exceedance",
        table="joint_exceedance",
    )
