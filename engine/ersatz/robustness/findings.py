"""Does each method hold the standard in its worst case?"""

import polars as pl

from engine import wording
from engine.ersatz import words
from engine.ersatz.robustness.params import RobustnessParams
from engine.ersatz.rules import PROMISE
from engine.ersatz.worlds import data_words
from engine.findings import UNSETTLED, Finding
from engine.study import Row, Tables


def judge(params: RobustnessParams, tables: Tables) -> list[Finding]:
    return [_robust(params, name, tables) for name in params.methods]


def worst_row(tables: Tables, name: str) -> Row:
    cells = tables["worst_case"].filter(pl.col("method") == str(name))
    return max(cells.rows(named=True), key=lambda row: row["exceedance"])


def standard_words(params: RobustnessParams) -> str:
    return f"the {words.promise(params.allowed)} standard"


def chart_id(params: RobustnessParams, name: str) -> str:
    if params.is_one_case:
        return "worst_case"
    return "heat_map" if name == params.methods[0] else f"heat_map_{name}"


def _robust(params: RobustnessParams, name: str, tables: Tables) -> Finding:
    rule, worst = PROMISE.under(params), worst_row(tables, name)
    ratio = worst["exceedance"] / params.allowed
    status = rule.grade(ratio)
    open_to_noise = rule.open_to_noise(ratio, worst["exceedance_se"] / params.allowed)
    grid = tables["grid"].filter(pl.col("method") == str(name))
    details = [_worst_case(params, worst), _other_cases(params, grid)]
    needed = max(grid["residual_var"].drop_nulls(), default=None)
    if status != "green" and needed is not None:
        details.append(
            f"Adding a fixed {params.money(needed, 2)} to every estimate would hold the standard in every case."
        )
    details.append(words.failures(int(grid["failed_fits"].sum())))
    details.append("The models have no weights, so the worst counts, never an average. Any left out could be worse.")
    return Finding(
        id=f"robust_{name}",
        status=status,
        headline=_headline(params, worst, holds=status == "green"),
        detail=wording.sentences(*details, UNSETTLED * open_to_noise),
        rule=rule,
        use="capital",
        for_comparison=name != params.methods[0],
        amount=None if status == "green" else params.amount(needed),
        open_to_noise=open_to_noise,
        chart=chart_id(params, name),
        table="worst_case",
    )


def _headline(params: RobustnessParams, worst: Row, *, holds: bool) -> str:
    name, several = worst["method"], len(params.references) > 1
    whose = "our" if name == params.methods[0] else f"{params.the_method(name)}'s"
    estimate = f"{whose} {params.promise} estimate"
    odds, standard = words.delivered(worst, params.allowed, params.period), standard_words(params)
    models = wording.spelt(len(params.references))
    if not holds:
        world = f"Under the worst of {models} possible models" if several else "Under the one model tried"
        miss = f", which misses {standard}" * (params.allowed != params.alpha)
        return f"{world}, with {data_words(worst['history'], params.period)}, {estimate} is beaten {odds}{miss}."
    shortest, longest = params.histories[0], params.histories[-1]
    data = data_words(longest, params.period)
    data = data if shortest == longest else f"{shortest:,} to {longest:,} {data.partition(' ')[2]}"
    world = f"Whichever of {models} models is true" if several else "Under the one model tried"
    within = "within" if words.is_within(worst, params.allowed) else "close to"
    bound = "" if odds.startswith("under") else "at most "
    return f"{world}, with {data} {estimate} is beaten {bound}{odds}, {within} {standard}."


def _worst_case(params: RobustnessParams, worst: Row) -> str:
    capital = f"capital set by {params.the_method(worst['method'])}"
    if words.is_negligible(worst["exceedance"], params.allowed):
        return f"In every case tried, {capital} would almost never run out."
    return (
        f"The worst case is “{worst['reference']}” with {data_words(worst['history'], params.period)}: {capital} "
        f"would run out {words.frequency(worst, params.allowed, params.period, 'allowed')}."
    )


def _other_cases(params: RobustnessParams, grid: pl.DataFrame) -> str:
    rule = PROMISE.under(params)
    missed = [row for row in grid.rows(named=True) if rule.grade(row["exceedance"] / params.allowed) != "green"]
    if not missed or grid.height == 1:
        return ""
    longest_missed = max(row["history"] for row in missed)
    enough = next((length for length in params.histories if length > longest_missed), None)
    cure = f"; with {data_words(enough, params.period)} it passes in every model" if enough else ""
    some = f"{wording.spelt(len(missed))} of the" if len(missed) < grid.height else "every one of the"
    return f"It misses the standard in {some} {wording.spelt(grid.height)} cases{cure}."
