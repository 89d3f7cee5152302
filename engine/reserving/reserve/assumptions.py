"""Verdicts on what the chain ladder assumes: whole data, no calendar effects, a steady pace and an end to growth."""

import math
import re

import polars as pl

from engine import wording
from engine.findings import Finding, Status
from engine.reserving.catalogue import IN_A_SENTENCE, TITLES, find
from engine.reserving.reserve.facts import Facts
from engine.reserving.reserve.rules import CALENDAR, DATA, SETTLEMENT, TAIL

UNTESTABLE = "The claims history is too short, or too regular,"
# A headline counts things, where there are more than this many to name.
MOST_NAMED = 3
BLIND_SPOTS = (
    "Steady inflation is invisible to these tests, and the chain ladder assumes that it continues. Amounts alone "
    "cannot tell accelerating inflation from slower settlement, so both findings often fire together; counts of "
    "finalised claims decide."
)


def _by_chance(p_value: float) -> str:
    return "less than 1 time in 1,000" if p_value < 0.001 else f"{wording.percent(p_value)} of the time"


def calendar_effect(facts: Facts) -> Finding:
    rule = CALENDAR.under(facts.params)
    (_, p_value), (_, by_ranks) = facts.test("calendar_f"), facts.test("calendar_mack")
    status: Status = "info" if p_value is None else rule.grade(p_value)
    if status == "green" and by_ranks is not None and rule.grade(by_ranks) != "green":
        status = "amber"
    if p_value is None:
        headline, evidence = f"{UNTESTABLE} to test whether any one {facts.grain}'s {facts.amounts} stand out.", ""
    else:
        evidence = f"Chance alone would make calendar {facts.grain}s differ this much {_by_chance(p_value)}. "
        if by_ranks is not None:
            evidence += f"By Mack's test of high and low link ratios, it would {_by_chance(by_ranks)}. "
        if status == "green":
            headline = (
                f"No {facts.grain}'s {facts.amounts} stand out from the usual pattern by more than chance explains."
            )
        elif rule.grade(p_value) == "green":
            headline = (
                f"One of two tests suggests that claims grew unusually in some {facts.grain}s; {_meaning(facts)}."
            )
        else:
            headline = f"{_oddest_period(facts)}; {_meaning(facts)}."
    return Finding(
        id=rule.id,
        status=status,
        tested=p_value is not None,
        headline=headline,
        detail=evidence + BLIND_SPOTS,
        rule=rule,
        chart="residuals",
        table="tests",
    )


def _meaning(facts: Facts) -> str:
    if facts.incurred:
        return "case reserving may have changed, which would mislead the chain ladder"
    return "the chain ladder does not allow for that, so its reserve may be wrong"


def _oddest_period(facts: Facts) -> str:
    periods = facts.tables["residual_summary"].filter(pl.col("fitted") > 0, axis="calendar")
    oddness = (pl.col("actual") - pl.col("fitted")).abs() / pl.col("fitted").sqrt()
    period, ratio = periods.sort(oddness).select("period", "ratio").row(-1)
    when = f"the latest {facts.grain}" if period == facts.reading["periods"] else facts.period(period)
    return (
        f"{facts.amounts.capitalize()} in {when} ran {wording.percent(abs(ratio - 1))} "
        f"{'above' if ratio > 1 else 'below'} the usual pattern"
    )


def settlement_rate(facts: Facts) -> Finding:
    rule, counted = SETTLEMENT.under(facts.params), facts.reading["has_counts"]
    statistic, p_value = facts.test("settlement_counts" if counted else "settlement_trend")
    status: Status = "info" if p_value is None else rule.grade(p_value)
    if statistic is None or p_value is None:
        headline, evidence = f"{UNTESTABLE} to test whether claims settle faster or slower.", ""
    else:
        measured = "counts of finalised claims" if counted else facts.amounts
        evidence = f"Judged on {measured}, chance alone would show this much change {_by_chance(p_value)}. "
        pace, error = ("faster", "overstates") if statistic < 0 else ("more slowly", "understates")
        if status == "green":
            headline = f"Claims from recent {facts.grain}s show no clear sign of developing faster or more slowly."
        elif facts.incurred:
            headline = (
                f"Claims from recent {facts.grain}s are developing {pace}: case reserving may have changed, "
                f"and if so the chain ladder {error} the reserve."
            )
        else:
            headline = (
                f"Claims from recent {facts.grain}s are settling {pace}, so the chain ladder probably {error} the "
                "reserve."
            )
    return Finding(
        id=rule.id,
        status=status,
        tested=p_value is not None,
        headline=headline,
        detail=evidence + BLIND_SPOTS,
        rule=rule,
        chart="link_ratios",
        table="tests",
    )


def tail_factor(facts: Facts) -> Finding:
    params, reading = facts.params, facts.reading
    rule, end = TAIL.under(params), f"{facts.grain} {facts.lags}"
    tail, cost, weight = reading["tail"], reading["indicated_cost"], reading["tail_weight"]
    status: Status = "info" if tail != 1 else rule.grade(math.inf if weight is None else weight)
    if cost is None:
        trend = "the growth shows no sign of slowing"
        detail = "No tail can be fitted to factors that do not fall, so it must come from outside the triangle."
    else:
        trend = f"the trend points to {params.money(cost)} more"
        trend += "" if weight is None else f" ({wording.percent(weight)} of the reserve)"
        detail = (
            f"The indicated tail factor is {reading['indicated_tail']:.4f}: the larger of a fitted exponential tail "
            "and the last factor, or 1 where the last two factors show no growth."
        )
    if tail != 1:
        source = "fitted to the trend" if reading["tail_is_fitted"] else "chosen by judgement"
        change = f"{'grow' if tail > 1 else 'fall'} by a further {wording.percent(abs(tail - 1))}"
        headline = f"The reserve allows for claims to {change} after {end}, a figure {source}."
        detail += f" The factor held is {tail:.4f}. The ranges leave out its uncertainty, so are too narrow."
    elif cost == 0:
        headline = f"Claims have stopped growing by {end}, so nothing is held for later."
    elif status == "green":
        headline = f"Little growth is left after {end}: nothing is held for it, and {trend}."
    else:
        headline = f"Claims are still growing at {end} and nothing is held for later; {trend}."
    return Finding(
        id=rule.id,
        status=status,
        headline=headline,
        detail=detail,
        rule=rule,
        amount=params.amount(cost) if tail == 1 else None,
        chart="development",
        table="factors",
    )


def _some(names: list[str], many: str) -> str:
    return wording.listing(names) if len(names) <= MOST_NAMED else f"{wording.spelt(len(names))} {many}"


def data(facts: Facts) -> Finding:
    params, reading = facts.params, facts.reading
    empty, blanks = reading["empty_origins"], reading["blank_cells"]
    chooses_links = bool(params.exclude or params.last_n)
    skipped = {
        name: note
        for name, note in facts.tables["summary"].filter(status="skipped").select("method", "note").rows()
        if not chooses_links or find(name).honours_link_choices
    }
    defaulted = facts.tables["factors"].filter("defaulted")["development"]
    faults = []
    if empty:
        when = _some(re.split(", | and ", empty), f"recent {facts.grain}s")
        faults.append(f"Claims to date are zero for {when}, so the chain ladder holds nothing for those still to come.")
    if blanks:
        cells = wording.count(blanks, "past amount is blank and was", "past amounts are blank and were", words=True)
        faults.append(f"{wording.sentence_case(cells)} left out, not read as zero.")
    if skipped:
        methods = _some([IN_A_SENTENCE[name] for name in skipped], "of the chosen methods")
        faults.append(f"{wording.sentence_case(methods)} could not be fitted to these figures, and gave no estimate.")
    if len(defaulted):
        steps = _some([f"{facts.grain} {lag + 1}" for lag in defaulted], f"{facts.grain}s")
        faults.append(f"Nothing shows how claims grow in {steps} of their development, so no growth is assumed there.")
    origins, lags = (wording.count(n, facts.grain, words=True) for n in (len(facts.origins), facts.lags))
    whole = f"The claims history has no gaps: it covers {origins} of claims, followed for up to {lags}."
    tail = "fitted" if reading["tail_is_fitted"] else "as given" if params.tail else "since none was given"
    detail = [
        *faults[1:],
        *(f"{TITLES[name]}: {note}" for name, note in skipped.items()),
        reading["readings"],
        f"Empty origins were allowed: {empty}." if empty else "No young origin goes without a reserve.",
        f"The tail factor is {wording.figure(reading['tail'], 5)}, {tail}.",
    ]
    return Finding(
        id=DATA.id,
        status="red" if empty else "amber" if faults else "green",
        headline=faults[0] if faults else whole,
        detail=" ".join(detail),
        rule=DATA.under(params),
        chart="triangle",
        table="triangle",
    )
