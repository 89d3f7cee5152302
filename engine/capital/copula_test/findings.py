"""Verdicts on the fitting methods."""

import math
from typing import Any

import polars as pl

from engine import wording
from engine.capital import words
from engine.capital.copula_test.params import METHODS, ORACLE, CopulaTestParams
from engine.capital.copula_test.rules import METHOD_IN_USE
from engine.findings import Finding, Rule
from engine.study import Tables


def judge(params: CopulaTestParams, tables: Tables) -> list[Finding]:
    rows = standings(params, tables)
    return [(_method_in_use if params.methods else _no_method_in_use)(params, rows), _best_method(params, rows)]


def standings(params: CopulaTestParams, tables: Tables) -> pl.DataFrame:
    """Each method at the level tested, best first. `multiple` is the expected rate over the intended one."""
    tested = tables["coverage"].filter(pl.col("method") != ORACLE, level=params.tested_level)
    return (
        tested.join(tables["methods"], on="method")
        .with_columns(multiple=pl.col("expected_rate") / pl.col("nominal_rate"))
        .sort("rank")
    )


def world(params: CopulaTestParams) -> str:
    """The assumed truth, which every verdict names."""
    return f"extremes {'do not cluster' if params.true_df is None else 'cluster'} ({words.copula_tag(params.true_df)})"


def event(params: CopulaTestParams) -> str:
    return f"1-in-{words.period(1 - params.tested_level)} joint shock"


def odds(chance: float, unit: str = "") -> str:
    return f"1{f' {unit}' * bool(unit)} in {words.period(chance) if chance > 1e-9 else 'a billion or more'}"


def _setting(params: CopulaTestParams) -> str:
    return (
        f"The test fits {params.trials:,} histories of {params.months:,} months, generated from "
        f"{words.copula(params.true_df)} and a correlation of {words.correlation(params.rho)}. A joint shock is a "
        "month that is bad for both risks."
    )


def _no_method_in_use(params: CopulaTestParams, rows: pl.DataFrame) -> Finding:
    rates = rows["expected_rate"].sort()
    spread = " to ".join(dict.fromkeys([odds(rates[0], "month"), odds(rates[-1], "month")]))
    return Finding(
        id=METHOD_IN_USE.id,
        status="info",
        headline=f"If {world(params)}, a supposed {event(params)} really comes {spread}, depending on the method.",
        detail=f"No method was named as the one in use, so none is graded. {_setting(params)}",
        rule=METHOD_IN_USE.under(params),
        use="capital",
        chart="coverage",
        table="coverage",
    )


def _method_in_use(params: CopulaTestParams, rows: pl.DataFrame) -> Finding:
    rule, row = METHOD_IN_USE.under(params), rows.filter(method=params.compared[0]).row(0, named=True)
    multiple, error = row["multiple"], row["expected_rate_se"] / row["nominal_rate"]
    status, months = rule.grade(multiple), params.trials * params.holdout
    if multiple < 0.95:
        often = "which is cautious"
    else:
        often = "as intended" if multiple <= 1.05 else f"{wording.figure(multiple, 2)} times as often as intended"
    return Finding(
        id=rule.id,
        status=status,
        headline=f"If {world(params)}, our method's {event(params)} really comes about "
        f"{odds(row['expected_rate'], 'month')}, {often}.",
        detail=f"The method in use is {METHODS[row['method']]}. Its shock comes {multiple:.2f} times as often as "
        f"intended (simulation error {wording.figure(error, 1)}). It came in {round(row['observed_rate'] * months):,} "
        f"of {months:,} months held back, against {wording.figure(row['nominal_rate'] * months, 2)} intended. "
        f"{_setting(params)} {'Try other worlds before relying on it.' if status == 'green' else _remedy(rows, rule)}",
        rule=rule,
        use="capital",
        open_to_noise=rule.open_to_noise(multiple, error),
        chart="coverage",
        table="coverage",
    )


def _remedy(rows: pl.DataFrame, rule: Rule) -> str:
    passing = [METHODS[method] for method, multiple in rows["method", "multiple"].rows() if multiple <= rule["amber"]]
    return f"{passing[0]} would pass in this world." if passing else "None of the methods compared would pass."


def _ties(row: dict[str, Any], best: dict[str, Any]) -> bool:
    return bool(row["score"] - best["score"] <= 2 * math.hypot(row["score_se"], best["score_se"]))


def tied_for_best(rows: pl.DataFrame) -> list[str]:
    """The best method, and those within two standard errors of it."""
    return [row["method"] for row in rows.to_dicts() if _ties(row, rows.row(0, named=True))]


def _best_method(params: CopulaTestParams, rows: pl.DataFrame) -> Finding:
    best, *tied = (METHODS[method] for method in tied_for_best(rows))
    tie = f", in a tie with {wording.count(len(tied), 'other', words=True)}" * bool(tied)
    headline = f"If {world(params)}, the best of {wording.spelt(rows.height)} methods is {best}{tie}."
    if rows.height == 1:
        headline = f"Only one method was tried in a world where {world(params)}, so there is no ranking."
    scores = "; ".join(f"{METHODS[method]} {score:.2f}" for method, score in rows["method", "score"].rows())
    return Finding(
        id="best_method",
        status="info",
        headline=headline,
        detail="The score is the typical gap, in either direction, between the true and the intended chance, on a log "
        f"scale: 0.2 is about 20%, and lower is better. Scores within two standard errors tie. {scores}.",
        use="capital",
        chart="ranking",
        table="methods",
    )
