"""Verdicts on what the chain ladder assumes: whole data, no calendar effects, a steady pace and an end to growth."""

import math

import polars as pl

from engine import wording
from engine.findings import Finding, Status
from engine.reserving.catalogue import TITLES, find
from engine.reserving.reserve.facts import Facts
from engine.reserving.reserve.rules import CALENDAR, DATA, SETTLEMENT, TAIL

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
        headline, evidence = "This triangle holds too little to test whether some calendar periods stand out.", ""
    else:
        evidence = f"Chance alone would make calendar {facts.grain}s differ this much {_by_chance(p_value)}. "
        if by_ranks is not None:
            evidence += f"By Mack's test of high and low link ratios, it would {_by_chance(by_ranks)}. "
        if status == "green":
            headline = f"No calendar {facts.grain} stands out from the usual pattern of {facts.amounts}."
        elif rule.grade(p_value) == "green":
            headline = (
                f"One of two tests finds that high and low growth fall across calendar {facts.grain}s in a way that "
                f"chance rarely gives; {_meaning(facts)}."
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
    return "the chain ladder cannot follow such effects"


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
        headline, evidence = "This triangle holds too little to test whether claims settle faster or slower.", ""
    else:
        measured = "counts of finalised claims" if counted else facts.amounts
        evidence = f"Judged on {measured}, chance alone would show this much change {_by_chance(p_value)}. "
        pace, error = ("faster", "overstates") if statistic < 0 else ("more slowly", "understates")
        if status == "green":
            headline = f"Recent {facts.grain}s show no clear sign of developing faster or more slowly than older ones."
        elif facts.incurred:
            headline = (
                f"Recent {facts.grain}s are developing {pace}: case reserving may have changed, "
                f"and if so the chain ladder {error} the reserve."
            )
        else:
            headline = f"Recent {facts.grain}s are settling {pace}, so the chain ladder probably {error} the reserve."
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
        trend = f"the trend points to {params.rounded(cost)} more"
        trend += "" if weight is None else f" ({wording.percent(weight)} of the reserve)"
        detail = (
            f"The indicated tail factor is {reading['indicated_tail']:.4f}: the larger of a fitted exponential tail "
            "and the last factor, or 1 where the last two factors show no growth."
        )
    if tail != 1:
        source = "fitted to the trend" if reading["tail_is_fitted"] else "chosen by judgement"
        headline = f"A tail factor of {wording.figure(tail, 4)}, {source}, allows for what comes after {end}."
        detail += " The ranges leave out the tail's own uncertainty, so they are too narrow by that much."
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


def data(facts: Facts) -> Finding:
    params, reading = facts.params, facts.reading
    empty, blanks = reading["empty_origins"], reading["blank_cells"]
    chooses_links = bool(params.exclude or params.last_n)
    skipped = {
        TITLES[name]: note
        for name, note in facts.tables["summary"].filter(status="skipped").select("method", "note").rows()
        if not chooses_links or find(name).honours_link_choices
    }
    defaulted = facts.tables["factors"].filter("defaulted")["development"]
    faults = []
    if empty:
        faults.append(f"The amount to date is zero for {empty}, so the chain ladder holds nothing for claims to come.")
    if blanks:
        cells = wording.count(blanks, "cell is blank and was", "cells are blank and were", words=True)
        faults.append(f"{wording.sentence_case(cells)} left out, not read as zero.")
    if skipped:
        methods = wording.count(len(skipped), "method", words=True).capitalize()
        faults.append(f"{methods} could not be fitted to these numbers: {wording.listing(skipped)}.")
    if len(defaulted):
        lags = f"lag{'s' * (len(defaulted) > 1)} {wording.listing(map(str, defaulted))}"
        faults.append(f"There is nothing to measure growth from at {lags}, so none is assumed there.")
    whole = f"The triangle is whole: {len(facts.origins)} origin {facts.grain}s and {facts.lags} lags, with no blanks."
    tail = "fitted" if reading["tail_is_fitted"] else "as given" if params.tail else "since none was given"
    detail = [
        *faults[1:],
        *(f"{title}: {note}" for title, note in skipped.items()),
        reading["readings"],
        "Empty origins were allowed." if empty else "No young origin is left without a reserve for being empty.",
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
