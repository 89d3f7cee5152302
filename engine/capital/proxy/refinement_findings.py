"""Verdicts on the refined proxy, from the scenarios kept back. They add to those on the unrefined proxy."""

from typing import Any

import polars as pl

from engine import wording
from engine.capital.proxy import rules
from engine.capital.proxy.checks import breach_status
from engine.capital.proxy.evidence import WHERE, Evidence, measure_words
from engine.capital.proxy.refinement import LEAST_NEAR_SCR
from engine.capital.proxy.sample import LEAST_IN_REGION
from engine.capital.proxy.tables import scenarios_to_vouch
from engine.findings import SEVERITY, Finding, Rule, Status, Use, worst


def judge(run: Evidence) -> list[Finding]:
    if "refinement" not in run.tables:
        return []
    summary = run.row("refinement", run.params.refinement)
    if not summary["spent"]:
        return [_not_made(run, summary["left_near_scr"])]
    return [
        _refined(run, "capital", rules.REFINED_CAPITAL, "capital"),
        _refined(run, "origin", rules.REFINED_ORIGIN, "monitoring"),
        _refined(run, "all", rules.REFINED_OVERALL, "all"),
        _spent(run, summary),
    ]


def _not_made(run: Evidence, near_scr: int) -> Finding:
    reason = "no rising line fits its test results"
    if near_scr < LEAST_NEAR_SCR:
        reason = f"that takes {LEAST_NEAR_SCR} scenarios near the 1-in-200 loss, and the test has {near_scr:,}"
    return Finding(
        id=rules.REFINEMENT_SPENT.id,
        status="amber",
        tested=False,
        headline=f"The proxy was not refined: {reason}.",
        detail=f"At least {LEAST_IN_REGION} varied scenarios near the SCR are needed to refine it, and as many others "
        "to judge the result.",
        rule=rules.REFINEMENT_SPENT.under(run.params),
        use="capital",
        table="refinement",
    )


def _spent(run: Evidence, row: dict[str, Any]) -> Finding:
    params, rule = run.params, rules.REFINEMENT_SPENT.under(run.params)
    needed = scenarios_to_vouch(rule["coverage"], 0)
    steps = [f"multiplied by {wording.figure(row['factor'], 4)}"] * (params.refinement != "shift")
    steps += [f"{'lowered' if row['shift'] < 0 else 'raised'} by {run.money(abs(row['shift']))}"] * (
        params.refinement != "rescale"
    )
    before, after = params.told_apart(params.of_scr(1), row["refined_scr"])
    enough = row["left"] >= needed
    return Finding(
        id=rule.id,
        status="info" if enough else "amber",
        headline=f"Refining the proxy used up {row['spent']:,} of the {row['spent'] + row['left']:,} test scenarios, "
        f"leaving {row['left']:,} to judge it{'' if enough else f', where {needed:,} are needed'}.",
        detail=f"Every loss is {wording.listing(steps)}, which takes the SCR from {before} to {after}. Near the SCR, "
        f"{row['spent_near_scr']:,} scenarios were spent and "
        f"{row['left_near_scr']:,} are left. Those spent can never test this proxy again. Choosing among several "
        "refinements or random seeds by their results spends the rest too, and fresh scenarios are then needed.",
        rule=rule,
        use="capital",
        table="refinement",
    )


def _refined(run: Evidence, region: str, declared: Rule, use: Use) -> Finding:
    params, rule, where = run.params, declared.under(run.params), WHERE[region]
    rows = run.tables["refined_errors"].filter(region=region).to_dicts()
    before, after = run.tables["refined_fit"].filter(region=region).to_dicts()
    common: dict[str, Any] = {"id": rule.id, "rule": rule, "use": use, "chart": "refinement", "table": "refined_errors"}
    if any(row["high"] is None for row in rows):
        headline = f"The refined proxy was not tested {where}: too few varied scenarios are left there."
        detail = f"It takes {LEAST_IN_REGION}, and the test leaves {after['n']:,}."
        return Finding(status="amber", tested=False, headline=headline, detail=detail, **common)
    limit = params.of_scr(rule["limit"])

    def grade(row: dict[str, Any]) -> Status:
        if row["measure"] == "scr_error":
            return run.against_limit(rule, row["low"], row["high"])
        return run.graded(rule, row["p_value"], row["after"], row["low"], row["high"])

    row = max(rows, key=lambda row: SEVERITY[grade(row)])
    # A line can bring any average to zero, so the single scenarios must pass too.
    misses = breach_status(rule, after["n"], after["breaches"], noise_explains=run.noise_explains(after["rmse_net"]))
    status = worst([grade(row), misses])
    what = measure_words(row)
    if status == "green":
        headline = f"Once refined, the proxy passes {where}, on {after['n']:,} scenarios that were kept back."
        # No line cures these, and the split may have put them out of sight.
        if "outlier" in run.tables["scatter"].filter(True if region == "all" else pl.col("region") == region)["flag"]:
            headline += " Its far-out scenarios still need explaining."
    elif status != grade(row):
        headline = (
            f"Once refined, the proxy misses by more than {run.sized(params.of_scr(rule['tolerance']))} in "
            f"{after['breaches']:,} of {after['n']:,} scenarios kept back{f' {where}' * (region != 'all')}."
        )
    else:
        verdict = "beyond the limit" if status == "red" else "which may be material"
        headline = (
            f"Once the proxy is refined, {what} is {run.sized(row['after'])}, {verdict}; it was "
            f"{run.money(abs(row['before']))}."
        )
    return Finding(
        status=status,
        headline=headline,
        detail=f"In the {after['n']:,} scenarios kept back, {what} goes from {run.money(row['before'])} to "
        f"{run.money(row['after'])} (95% range {run.money(row['low'])} to {run.money(row['high'])}), against a limit "
        f"of {run.money(limit)} either way. The typical error goes from {run.money(before['rmse'])} to "
        f"{run.money(after['rmse'])}, and the misses of tolerance from {before['breaches']:,} to "
        f"{after['breaches']:,}." + " This refinement cannot cure the fault: refit the proxy." * (status == "red"),
        amount=params.amount(row["after"]),
        **common,
    )
