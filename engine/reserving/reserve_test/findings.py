"""Verdicts on each method: is it right on average, is its 1 in 200 one, and do its ranges hold?"""

import math
from typing import Any

import polars as pl

from engine import wording
from engine.findings import NOISE_REACH, Finding, PassMark, Rule, Status
from engine.reserving import catalogue
from engine.reserving.reserve_test.params import ReserveTestParams
from engine.reserving.reserve_test.tables import ALL, LEVELS, chance_of_as_many
from engine.reserving.reserve_test.words import METHODS, setting, world_of
from engine.study import Tables

Row = dict[str, Any]
BIAS = Rule(
    id="bias",
    measure="Average error in the reserve",
    template="Red if the reserve is out by over {red:.1%} on average and amber if by over {amber:.1%}, where chance "
    "cannot explain it.",
    marks=(PassMark(name="amber", value=0.02, looser="higher"), PassMark(name="red", value=0.05, looser="higher")),
)
TAIL = Rule(
    id="tail",
    measure="How often the 1-in-200 level is passed",
    template="Amber if a true 1 in 200 would be passed this often with a chance under {amber:.1%}. Red if that chance "
    "is under {red:.1%} and at least {rate:.1%} of outcomes pass it.",
    marks=(
        PassMark(name="amber", value=0.05, looser="lower"),
        PassMark(name="red", value=0.01, looser="lower"),
        PassMark(name="rate", value=0.01, looser="higher"),
    ),
)
CALIBRATION = Rule(
    id="calibration",
    measure="Largest gap between stated and found chances",
    template="Amber if the gap is more than chance gives 1 time in 20. Red if it is over {red:.1%} and more than "
    "chance gives 1 time in 100.",
    marks=(PassMark(name="red", value=0.10, looser="higher"),),
)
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
    return f" This leaves out {wording.count(row['failed'], 'square')} that it could not fit. The first: {reason}"


def _opening(tables: Tables) -> str:
    return wording.sentence_case(setting(tables))


def _is_real(tables: Tables) -> bool:
    return bool(world_of(tables)["source"] == "real")


def _is_simulated(tables: Tables, row: Row) -> bool:
    """On real squares, only a method's own draws are noise."""
    return not _is_real(tables) or catalogue.find(row["method"]).simulates


def _bias(params: ReserveTestParams, tables: Tables, row: Row) -> Finding:
    rule, method, name = BIAS.under(params), METHODS[row["method"]], f"bias_{row['method']}"
    if row["bias_se"] is None or not row["mean_outcome"]:
        why = "too few squares could be fitted" if row["bias_se"] is None else "the outcomes average zero"
        headline = f"The bias of {method} was not tested: {why}."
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
        detail=f"Over {wording.count(row['squares'], 'square')} its estimate averaged "
        f"{params.money(row['mean_estimate'])} and the outcome {params.money(row['mean_outcome'])}. A bias under "
        f"{wording.percent(reach)} could not be told from chance. In one square it typically misses by "
        f"{params.money(row['rmsep'])}{stated}.",
        rule=rule,
        amount=params.amount(None if reserve is None else share * reserve),
        open_to_noise=_is_simulated(tables, row) and grade(max(share - drift, 0)) != grade(share + drift),
        chart="bias",
        table="summary",
    )


def _tail(params: ReserveTestParams, tables: Tables, row: Row) -> Finding:
    rule, squares, count, promised = TAIL.under(params), row["ranged"], row["count"], 1 - LEVELS[-1]

    def grade(passed: int) -> Status:
        chance = chance_of_as_many(passed, squares, promised)
        if chance < rule["red"] and passed / squares >= rule["rate"]:
            return "red"
        return "amber" if chance < rule["amber"] else "green" if squares >= FEWEST_SQUARES else "info"

    status, reach, real = grade(count), math.ceil(NOISE_REACH * math.sqrt(max(count, 1))), _is_real(tables)
    passed = f"{count:,} of {wording.count(squares, 'case')}"
    verdict = "too few to tell" if status == "info" else f"where {wording.figure(promised * squares, 2)} would be right"
    return Finding(
        id=f"tail_{row['method']}",
        status=status,
        headline=f"{_opening(tables)}, the '1 in 200' level of {METHODS[row['method']]} is passed in {passed}, "
        f"{verdict}.",
        detail="The level is for the whole run-off, not for one year. If it were right, the chance of this many or "
        f"more would be {'under 0.01%' if row['p_value'] < 1e-4 else wording.percent(row['p_value'])}. A method "
        f"that reserves too much passes this test, so read it with the bias.{SHARED_YEARS * real}",
        rule=rule,
        open_to_noise=_is_simulated(tables, row) and grade(max(count - reach, 0)) != grade(min(count + reach, squares)),
        chart="exceedance",
        table="exceedance",
    )


def _calibration(params: ReserveTestParams, tables: Tables, row: Row) -> Finding:
    rule, root, real = CALIBRATION.under(params), math.sqrt(row["ranged"]), _is_real(tables)

    def grade(gap: float) -> Status:
        if gap > max(KS_AT_1_PERCENT / root, rule["red"]):
            return "red"
        return "amber" if gap > row["ks_critical"] else "green"

    # A share of n outcomes, or of n draws on real squares, has a standard error of at most 0.5 / sqrt(n).
    status, reach = grade(row["ks"]), NOISE_REACH * 0.5 / (math.sqrt(params.draws) if real else root)
    return Finding(
        id=f"calibration_{row['method']}",
        status=status,
        headline=f"{_opening(tables)}, outcomes {placing(row, status)} the range that {METHODS[row['method']]} "
        f"states: its chances are out by up to {100 * row['ks']:.1f} points in 100.",
        detail=f"The largest gap between stated and found chances (Kolmogorov-Smirnov) is "
        f"{wording.percent(row['ks'], 3)}; chance alone gives up to {wording.percent(row['ks_critical'])}. Each end's "
        f"tenth of the range should hold 10% of outcomes: the lowest holds {wording.percent(row['low'])} and the "
        f"highest {wording.percent(row['high'])}.{SHARED_YEARS * real}",
        rule=rule,
        open_to_noise=_is_simulated(tables, row) and grade(row["ks"] - reach) != grade(row["ks"] + reach),
        chart="pp",
        table="pp",
    )


def placing(row: Row, status: Status) -> str:
    """Where outcomes fall in a method's range."""
    low, high = row["low"], row["high"]
    if status == "green":
        return "fall as they should across"
    if max(low, high) < 0.1:
        return "bunch in the middle of"
    if min(low, high) > max(0.1, max(low, high) / 2):
        return "fall too often at both ends of"
    return f"fall too often at the {'low' if low > high else 'high'} end of"


def _detail(tables: Tables) -> Finding:
    rows = tables["detail"].with_columns(ratio=pl.col("rmsep") / pl.col("chain_ladder_rmsep")).sort("ratio").to_dicts()
    if not rows:
        headline = "Whether claim detail pays was not tested: too few squares could be fitted."
        return Finding(id="detail_pays", status="info", headline=headline, tested=False, use="reserving")

    def against(row: Row) -> str:
        size = f"{wording.percent(abs(1 - row['ratio']))} {'less' if row['ratio'] < 1 else 'more'}"
        return f"{METHODS[row['method']]} misses by {size} than the chain ladder"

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
