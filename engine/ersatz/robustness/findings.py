"""Does each method hold the standard in its worst case?"""

import polars as pl

from engine import wording
from engine.ersatz.exceedance import words
from engine.ersatz.exceedance.words import Row
from engine.ersatz.robustness.params import RobustnessParams
from engine.ersatz.rules import PROMISE
from engine.ersatz.worlds import data_words
from engine.findings import NOISE_REACH, Finding
from engine.study import Tables


def judge(params: RobustnessParams, tables: Tables) -> list[Finding]:
    return [_robust(params, name, tables) for name in params.methods]


def worst_row(tables: Tables, name: str) -> Row:
    cells = tables["worst_case"].filter(pl.col("method") == str(name))
    return max(cells.rows(named=True), key=lambda row: row["exceedance"])


def standard_words(params: RobustnessParams) -> str:
    return f"the {wording.one_in(params.allowed).replace(' ', '-')} standard"


def is_within(params: RobustnessParams, worst: Row) -> bool:
    """A green may lie a little beyond the standard, and must not then be said to hold it."""
    return bool(worst["exceedance"] <= params.allowed + words.leeway(worst, params.allowed))


def chart_id(params: RobustnessParams, name: str) -> str:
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
            f"Adding a fixed {params.money(needed)} to every estimate would hold the standard in every case."
        )
    if failed := int(grid["failed_fits"].sum()):
        details.append(words.failures(failed))
    details.append("The models have no weights, so the worst counts, never an average. Any left out could be worse.")
    return Finding(
        id=f"robust_{name}",
        status=status,
        headline=_headline(params, worst, holds=status == "green"),
        detail=" ".join(filter(None, [*details, words.UNSETTLED * open_to_noise])),
        rule=rule,
        use="capital",
        for_comparison=name != params.methods[0],
        amount=None if status == "green" else params.amount(needed),
        open_to_noise=open_to_noise,
        chart=chart_id(params, name),
        table="worst_case",
    )


def _headline(params: RobustnessParams, worst: Row, *, holds: bool) -> str:
    estimate = f"the {params.method(worst['method']).name_in_text} {words.promise(params)} estimate"
    odds, standard = words.odds(params, worst, params.period, params.allowed), standard_words(params)
    models = wording.spelt(len(params.references))
    if not holds:
        among = f", the worst of {models} tried" * (len(params.references) > 1)
        return (
            f"With {data_words(worst['history'], params.period)}, {estimate} is beaten {odds} "
            f"under the model “{worst['reference']}”{among}: it misses {standard}."
        )
    shortest, longest = params.histories[0], params.histories[-1]
    data = data_words(longest, params.period)
    data = data if shortest == longest else f"{shortest:,} to {longest:,} {data.partition(' ')[2]}"
    world = f"Whichever of these {models} models is true" if len(params.references) > 1 else "If this one model is true"
    within = "within" if is_within(params, worst) else "close to"
    bound = "" if odds.startswith("under") else "at most "
    return f"{world}, with {data} {estimate} is beaten {bound}{odds}, {within} {standard}."


def _worst_case(params: RobustnessParams, worst: Row) -> str:
    found, allowed = (wording.figure(1000 * chance, 2) for chance in (worst["exceedance"], params.allowed))
    noise = wording.figure(1000 * max(NOISE_REACH * worst["exceedance_se"], worst["exceedance"] / 1000), 1)
    if words.is_negligible(params, worst["exceedance"]):
        return "Capital set this way would almost never run out in any case tried."
    return (
        f"The worst case is “{worst['reference']}” with {data_words(worst['history'], params.period)}: capital would "
        f"run out in {words.in_1000(params, found)}, against {allowed} allowed (simulation noise: within {noise})."
    )


def _other_cases(params: RobustnessParams, grid: pl.DataFrame) -> str:
    rule = PROMISE.under(params)
    missed = [row for row in grid.rows(named=True) if rule.grade(row["exceedance"] / params.allowed) != "green"]
    if not missed or grid.height == 1:
        return ""
    longest_missed = max(row["history"] for row in missed)
    enough = next((length for length in params.histories if length > longest_missed), None)
    cure = f"; with {data_words(enough, params.period)} it passes in every model" if enough else ""
    return f"It misses the standard in {len(missed)} of the {grid.height} cases{cure}."
