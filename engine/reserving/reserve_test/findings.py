"""Verdicts on each method: is it right on average, is its 1 in 200 one, and do its ranges hold?"""

import math

import polars as pl

from engine import wording
from engine.findings import NOISE_REACH, Finding, Status
from engine.reserving.catalogue import IN_A_SENTENCE, find
from engine.reserving.reserve_test.params import ReserveTestParams
from engine.reserving.reserve_test.rules import BIAS, CALIBRATION, TAIL
from engine.reserving.reserve_test.tables import ALL, LEVELS, chance_of_as_many
from engine.reserving.reserve_test.words import setting, world_of
from engine.study import Row, Tables

FEWEST_SQUARES = 200
KS_AT_1_PERCENT = 1.63
SHARED_YEARS = (
    " Real insurers share the same years' conditions, so their squares are not independent and this pass mark is "
    "too strict."
)


def pooled(tables: Tables) -> list[Row]:
    """Each method's figures over all groups, the method in use first."""
    tail = tables["exceedance"].filter(group=ALL, level=LEVELS[-1])
    tail = tail.select("method", "observed", "count", "p_value", ranged="squares")
    rows = tables["summary"].filter(group=ALL).join(tables["ranges"], on="method", maintain_order="left")
    return rows.join(tail, on="method", how="left", maintain_order="left").to_dicts()


def judge(params: ReserveTestParams, tables: Tables) -> list[Finding]:
    findings = []
    for row in pooled(tables):
        own = [_bias(params, tables, row)]
        if row["ranged"]:
            own += [_tail(params, tables, row), _calibration(params, tables, row)]
        in_use = row["method"] == params.methods[0]
        # A chart shows the status of the method in use, so it is evidence for that method's findings alone.
        shared = {"use": "reserving", "for_comparison": not in_use} | ({} if in_use else {"chart": None})
        findings += [f.model_copy(update=shared | {"detail": (f.detail + _failures(row)).strip()}) for f in own]
    return [*findings, _detail(tables)] if "detail" in tables else findings


def _failures(row: Row) -> str:
    if not row["failed"]:
        return ""
    reason = row["first_failure"] or "The estimate was not a number."
    return f" This leaves out {wording.count(row['failed'], 'case')} that it could not fit. The first: {reason}"


def _opening(tables: Tables) -> str:
    return wording.sentence_case(setting(tables))


def _is_real(tables: Tables) -> bool:
    return bool(world_of(tables)["source"] == "real")


def _is_simulated(tables: Tables, row: Row) -> bool:
    """On real squares, only a method's own draws are noise."""
    return not _is_real(tables) or find(row["method"]).simulates


def _bias(params: ReserveTestParams, tables: Tables, row: Row) -> Finding:
    rule, method, name = BIAS.under(params), IN_A_SENTENCE[row["method"]], f"bias_{row['method']}"
    if row["bias_se"] is None or not row["mean_outcome"]:
        why = "it gave an estimate in too few cases" if row["bias_se"] is None else "the outcomes average zero"
        headline = f"We cannot say whether {method} is right on average: {why}."
        return Finding(id=name, status="info", headline=headline, tested=False, table="summary")
    share, noise = (abs(row[column] / row["mean_outcome"]) for column in ("bias", "bias_se"))

    def grade(size: float) -> Status:
        if size > NOISE_REACH * noise:
            return rule.grade(size)
        return "info" if NOISE_REACH * noise > rule["red"] else "green"

    status, reach = grade(share), NOISE_REACH * noise
    drift = reach / math.sqrt(params.draws) if _is_real(tables) else reach
    way = f"{'overstates' if row['bias'] > 0 else 'understates'} the reserve by {wording.percent(share)}"
    verdict = {
        "green": f"is right on average, to within {wording.percent(max(share + reach, 0.001))}",
        "info": f"{way} on average, but chance alone could give {wording.percent(reach)}",
    }.get(status, way)
    stated = "" if row["stated_se"] is None else f", where it states an error of {params.money(row['stated_se'])}"
    reserve = world_of(tables)["own_reserve"]
    return Finding(
        id=name,
        status=status,
        headline=f"{_opening(tables)}, {method} {verdict}.",
        detail=f"Over {wording.count(row['squares'], 'case')} its estimate averaged "
        f"{params.money(row['mean_estimate'])} and the outcome {params.money(row['mean_outcome'])}. A bias under "
        f"{wording.percent(reach)} could not be told from chance. In one case it typically misses by "
        f"{params.money(row['rmsep'])}{stated}.",
        rule=rule,
        amount=params.amount(None if reserve is None else share * reserve),
        open_to_noise=_is_simulated(tables, row) and grade(max(share - drift, 0)) != grade(share + drift),
        chart="bias",
        table="summary",
    )


def _tail(params: ReserveTestParams, tables: Tables, row: Row) -> Finding:
    rule, squares, count, promised = TAIL.under(params), row["ranged"], row["count"], 1 - LEVELS[-1]

    def grade(times: int) -> Status:
        chance = chance_of_as_many(times, squares, promised)
        if chance < rule["red"] and times / squares >= rule["rate"]:
            return "red"
        return "amber" if chance < rule["amber"] else "green" if squares >= FEWEST_SQUARES else "info"

    status, reach, real = grade(count), math.ceil(NOISE_REACH * math.sqrt(max(count, 1))), _is_real(tables)
    level, should = f"the '1 in 200' level of {IN_A_SENTENCE[row['method']]}", promised * squares
    verdict = f"about {wording.spelt(round(should))} should" if should >= 1 else "one case in 200 should"
    return Finding(
        id=f"tail_{row['method']}",
        status=status,
        headline=f"{_opening(tables)}, outcomes pass {level} in {passed(row)}; "
        f"{'that is too few to judge it' if status == 'info' else verdict}.",
        detail="The level is for the whole run-off, not for one year. If it were right, the chance of this many or "
        f"more would be {'under 0.01%' if row['p_value'] < 1e-4 else wording.percent(row['p_value'])}. A method "
        f"that reserves too much passes this test, so read it with the bias.{SHARED_YEARS * real}",
        rule=rule,
        open_to_noise=_is_simulated(tables, row) and grade(max(count - reach, 0)) != grade(min(count + reach, squares)),
        chart="exceedance",
        table="exceedance",
    )


def passed(row: Row) -> str:
    return f"{row['count']:,} of {wording.count(row['ranged'], 'case')}"


def _calibration(params: ReserveTestParams, tables: Tables, row: Row) -> Finding:
    rule, root, real = CALIBRATION.under(params), math.sqrt(row["ranged"]), _is_real(tables)

    def grade(gap: float) -> Status:
        if gap > max(KS_AT_1_PERCENT / root, rule["red"]):
            return "red"
        return "amber" if gap > row["ks_critical"] else "green"

    # A share of n outcomes, or of n draws on real squares, has a standard error of at most 0.5 / sqrt(n).
    status, reach = grade(row["ks"]), NOISE_REACH * 0.5 / (math.sqrt(params.draws) if real else root)
    fault, evidence = range_fault(row, status)
    return Finding(
        id=f"calibration_{row['method']}",
        status=status,
        headline=f"{_opening(tables)}, the ranges from {IN_A_SENTENCE[row['method']]} {fault}{evidence}.",
        detail=f"The largest gap between stated and found chances (Kolmogorov-Smirnov) is "
        f"{wording.percent(row['ks'], 3)}; chance alone gives up to {wording.percent(row['ks_critical'])}. Each end's "
        f"tenth of the range should hold 10% of outcomes: the lowest holds {wording.percent(row['low'])} and the "
        f"highest {wording.percent(row['high'])}.{SHARED_YEARS * real}",
        rule=rule,
        open_to_noise=_is_simulated(tables, row) and grade(row["ks"] - reach) != grade(row["ks"] + reach),
        chart="pp",
        table="pp",
    )


def range_fault(row: Row, status: Status) -> tuple[str, str]:
    """What is wrong with a method's ranges, and the words that go on to show it."""
    low, high = row["low"], row["high"]
    if status == "green":
        return "show no clear fault", f" in {wording.count(row['ranged'], 'case')}"
    ends = f"{low + high:.0%} of outcomes fall near their ends, not 20%"
    if max(low, high) <= 0.1:
        return "are too wide", f": {ends}"
    if min(low, high) > max(0.1, max(low, high) / 2):
        return "are too narrow", f": {ends}"
    fault, end = ("run too high", "lowest") if low > high else ("run too low", "highest")
    return fault, f": {max(low, high):.0%} of outcomes fall in their {end} tenth"


def _detail(tables: Tables) -> Finding:
    rows = tables["detail"].with_columns(ratio=pl.col("rmsep") / pl.col("chain_ladder_rmsep")).sort("ratio").to_dicts()
    if not rows:
        headline = "We cannot say whether claim detail pays: the methods gave an estimate in too few cases."
        return Finding(id="detail_pays", status="info", headline=headline, tested=False, use="reserving")

    def against(row: Row) -> str:
        size = f"{wording.percent(abs(1 - row['ratio']))} {'less' if row['ratio'] < 1 else 'more'}"
        return f"{IN_A_SENTENCE[row['method']]} misses by {size} than the chain ladder"

    best = rows[0]
    clear = abs(best["msep_saved"]) > NOISE_REACH * best["msep_saved_se"]
    pays = "claim detail pays" if best["ratio"] < 1 else "claim detail does not pay"
    verdict = pays if clear else "the worth of claim detail is unclear"
    return Finding(
        id="detail_pays",
        status="info",
        headline=f"{_opening(tables)}, {verdict}: {against(best)}.",
        detail=f"On the same squares, by root mean square error, {wording.listing(map(against, rows))}. This is one "
        "generated world, with clean counts and no very large claims, which favours the detailed methods.",
        use="reserving",
        chart="error",
        table="detail",
    )
