"""Verdicts on the size of the reserve: its range, the methods' spread and the booked figure."""

import math
from statistics import median

from engine import wording
from engine.findings import Finding
from engine.reserving.reserve import assumptions
from engine.reserving.reserve.facts import Facts
from engine.reserving.reserve.params import ReserveParams
from engine.reserving.reserve.rules import BOOKED, SPREAD
from engine.reserving.reserve.work import CHAIN_LADDERS
from engine.study import Row, Tables

# A difference beyond this share of the reserve reads better in money alone.
LARGEST_SHARE = 3
TRUSTS_THE_METHOD = (
    "The range assumes that the method is right. Of 200 real US insurers, 9 on paid amounts and 14 on incurred went "
    "past Mack's run-off 1 in 200 level, where one should have."
)


def judge(params: ReserveParams, tables: Tables) -> list[Finding]:
    facts = Facts(params, tables)
    data = assumptions.data(facts)
    findings = [
        _booked(facts),
        _reserve_range(facts),
        _method_spread(facts),
        assumptions.calendar_effect(facts),
        assumptions.settlement_rate(facts),
        assumptions.tail_factor(facts),
        _one_year(facts),
    ]
    # A missing origin undoes every other figure.
    findings.insert(0 if data.status == "red" else -1, data)
    return [finding.model_copy(update={"use": "reserving"}) for finding in findings if finding]


def _share(part: float, whole: float) -> float:
    return part / abs(whole) if whole else math.copysign(math.inf, part) if part else 0.0


def _reserve_range(facts: Facts) -> Finding:
    money, row = facts.params.money, facts.ranged or next(iter(facts.fitted), None)
    if row is None:
        headline = "None of the chosen methods could be run, so there is no estimate of the reserve."
        notes = " ".join(dict.fromkeys(facts.tables["summary"]["note"]))
        return Finding(
            id="reserve_range", status="info", tested=False, headline=headline, detail=notes, table="summary"
        )
    known = row["unpaid"] is not None
    amount = row["unpaid"] if known else row["reserve"]
    unknown = "reserve on top of case reserves (IBNR)" if facts.incurred else "reserve"
    subject = "amount still to be paid" if known else unknown
    headline = f"{wording.sentence_case(row['name'])} puts the {subject} at {money(amount)}"
    detail = ["The figure is undiscounted."]
    if facts.incurred:
        detail.append(
            f"It is {money(amount - row['reserve'])} of case reserves and {money(row['reserve'])} of IBNR."
            if known
            else "It leaves out case reserves, which must be added."
        )
    if row["p995"] is None:
        headline += ", and gives no range."
    elif not row["se"]:
        headline += f", with no range, since {_why_certain(row)}."
    else:
        case_reserves = amount - row["reserve"]
        headline += f", with a 1 in 200 chance that it finally exceeds {money(row['p995'] + case_reserves)}."
        detail.append(
            f"The standard error is {money(row['se'])}. There is a 1 in 4 chance of more than "
            f"{money(row['p75'] + case_reserves)}, and 1 in 20 of more than {money(row['p95'] + case_reserves)}. "
            f"These cover the whole run-off. {TRUSTS_THE_METHOD}"
        )
    return Finding(
        id="reserve_range",
        status="info",
        headline=headline,
        detail=" ".join([*detail, row["note"] or ""]).strip(),
        chart="distribution" if facts.ranged else "methods",
        table="summary",
    )


def _why_certain(row: Row) -> str:
    return "past claims show no scatter" if row["reserve"] else "it expects nothing more to come"


def _one_year(facts: Facts) -> Finding | None:
    row = facts.ranged
    if row is None or row["one_year_p995"] is None:
        return None
    money = facts.params.money
    headline = (
        "There is a 1 in 200 chance that the estimate by Mack's method rises by more than "
        f"{money(row['one_year_p995'] - row['reserve'])} in the next twelve months."
    )
    if not row["one_year_se"]:
        headline = f"Mack's method expects its estimate not to move in the next twelve months, as {_why_certain(row)}."
    return Finding(
        id="one_year",
        status="info",
        headline=headline,
        detail=f"Over one year the estimate has a standard error of {money(row['one_year_se'])}, against "
        f"{money(row['se'])} over the whole run-off (Merz and Wüthrich's formula). {TRUSTS_THE_METHOD}",
        table="summary",
    )


def distinct(facts: Facts) -> list[Row]:
    """The different estimates, lowest first. The chain ladder's forms count once."""
    by_name = {row["method"]: row for row in facts.fitted}
    ladders = [by_name.pop(name) for name in CHAIN_LADDERS if name in by_name]
    return sorted([*ladders[:1], *by_name.values()], key=lambda row: row["reserve"])


def _method_spread(facts: Facts) -> Finding:
    rule, rows, money = SPREAD.under(facts.params), distinct(facts), facts.params.money
    once = "The chain ladder, Mack, the over-dispersed Poisson model and the bootstrap are one estimate and count once."
    finding = Finding(
        id=rule.id,
        status="info",
        tested=False,
        headline="We cannot say how far methods disagree, since no second, different estimate of the reserve was made.",
        detail=f"{once} Add another method, such as Cape Cod (which needs premium) or the adaptive GLM.",
        rule=rule,
        chart="methods" if rows else None,
        table="summary",
    )
    if len(rows) < 2:
        return finding
    low, high = rows[0], rows[-1]
    gap, middle = high["reserve"] - low["reserve"], median(row["reserve"] for row in rows)
    spread = _share(gap, middle)
    status = rule.grade(spread)
    size = wording.percent(max(spread, 0.001)) if spread < LARGEST_SHARE else money(gap)
    ends = money(low["reserve"]), money(high["reserve"])
    span = f"at {ends[0]}" if ends[0] == ends[1] else f"between {ends[0]} and {ends[1]}"
    noise = _share(math.hypot(low["simulation_error"] or 0, high["simulation_error"] or 0), middle)
    verdict = {
        "status": status,
        "tested": True,
        "headline": f"{wording.spelt(len(rows)).capitalize()} different methods "
        f"{'agree within' if status == 'green' else 'disagree by'} {size}: they put the {facts.reserve} {span}.",
        "detail": f"The lowest is {low['name']} and the highest {high['name']}, {money(gap)} apart. {once} "
        "Methods that share one triangle can agree and all be wrong.",
        "amount": facts.params.amount(gap),
        "open_to_noise": math.isfinite(noise) and rule.open_to_noise(spread, noise),
    }
    return finding.model_copy(update=verdict)


def _booked(facts: Facts) -> Finding | None:
    params, booked = facts.params, facts.params.booked
    if booked is None or not facts.fitted:
        return None
    rule, row, money = BOOKED.under(params), facts.fitted[0], params.money
    ranged = row if row["p995"] is not None else facts.ranged
    gap = row["reserve"] - booked
    shortfall = _share(gap, row["reserve"])
    status = rule.grade(shortfall)
    size = money(abs(gap)) + (f" ({wording.percent(abs(shortfall))})" if abs(shortfall) < LARGEST_SHARE else "")
    place = "matches" if abs(shortfall) < 5e-4 else f"is {size} {'below' if gap > 0 else 'above'}"
    headline = f"The booked {facts.reserve} of {money(booked)} {place} the estimate by {row['name']}"
    detail = [f"That estimate is {money(row['reserve'])}, undiscounted and with no margin."]
    if ranged:
        chance = facts.tables["booked"].filter(method=ranged["method"])["chance_exceeded"][0]
        odds = "over 99%" if chance > 0.99 else "under 1%" if chance < 0.01 else f"{chance:.0%}"
        ending = f"; the chance that it proves too little is {odds}"
        detail.append(f"The chance is by {ranged['name']}, over the whole run-off. {TRUSTS_THE_METHOD}")
        if status == "green" and booked > ranged["p995"] and -shortfall > rule["amber"]:
            status, ending = "amber", ", and above even a 1 in 200 outcome"
            detail.append("Check that it has the triangle's unit and scope.")
        headline += ending
    if len(rows := distinct(facts)) > 1:
        higher = sum(other["reserve"] > booked for other in rows)
        detail.append(f"It is below {higher or 'none'} of the {len(rows)} different estimates.")
    noise = _share(row["simulation_error"] or 0, row["reserve"])
    return Finding(
        id=rule.id,
        status=status,
        headline=f"{headline}.",
        detail=" ".join(detail),
        rule=rule,
        amount=params.amount(abs(gap)),
        open_to_noise=math.isfinite(noise) and rule.open_to_noise(shortfall, noise),
        chart="methods",
        table="booked",
    )
