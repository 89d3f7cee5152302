"""Verdicts on the fitting methods."""

import math
from typing import Any

import polars as pl

from engine import wording
from engine.capital.copula_test.params import METHODS, ORACLE, CopulaTestParams
from engine.findings import Finding, PassMark, Rule
from engine.study import Tables

METHOD_IN_USE = Rule(
    id="method_in_use",
    measure="How often the method's joint event really comes, as a multiple of how often it should",
    template="Green up to {amber:g} times as often as intended, amber up to {red:g} times, and red beyond.",
    marks=(PassMark(name="red", value=1.35, looser="higher"), PassMark(name="amber", value=1.15, looser="higher")),
)


def judge(params: CopulaTestParams, tables: Tables) -> list[Finding]:
    rows = standings(params, tables)
    return [_method_in_use(params, rows), _best_method(params, rows)]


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
    df = params.true_df
    if df is None:
        return "Gaussian"
    return f"t with {wording.figure(df)} degree{'s' * (df != 1)} of freedom"


def event(params: CopulaTestParams) -> str:
    return f"{odds(1 - params.tested_level).replace(' ', '-')} joint event"


def odds(chance: float) -> str:
    return wording.one_in(chance) if chance > 1e-9 else "1 in a billion or less"


def _method_in_use(params: CopulaTestParams, rows: pl.DataFrame) -> Finding:
    rule = METHOD_IN_USE.under(params)
    setting = (
        f"The test fits {params.trials:,} generated histories of {params.months:,} months, with a true correlation of "
        f"{wording.percent(params.rho, 3)}. The joint event is a month that is bad for both risks."
    )
    finding = Finding(
        id=rule.id, status="info", headline="", rule=rule, use="capital", chart="coverage", table="coverage"
    )
    if params.methods is None:
        rates = rows["expected_rate"].sort()
        spread = " to ".join(dict.fromkeys([odds(rates[0]), odds(rates[-1])]))
        headline = (
            f"If the world is {world(params)}, a fitted {event(params)} comes about {spread}, by the method used."
        )
        detail = f"No method was named as the one in use, so none is graded. {setting}"
        return finding.model_copy(update={"headline": headline, "detail": detail})
    row = rows.filter(method=params.methods[0]).row(0, named=True)
    multiple, error, status = (
        row["multiple"],
        row["expected_rate_se"] / row["nominal_rate"],
        rule.grade(row["multiple"]),
    )
    often = "as intended" if 0.95 <= multiple <= 1.05 else f"{wording.figure(multiple, 2)} times as often as intended"
    headline = (
        f"If the world is {world(params)}, our method's {event(params)} comes about {odds(row['expected_rate'])}: "
        f"{'rarer than intended, which is cautious' if multiple < 0.95 else often}."
    )
    months = params.trials * params.holdout
    detail = (
        f"The method in use is {METHODS[row['method']]}. Its event comes {multiple:.2f} times as often as intended "
        f"(simulation error {error:.3f}). It came in {round(row['observed_rate'] * months):,} of {months:,} "
        f"months held back, where {wording.figure(round(row['nominal_rate'] * months, 1))} were intended. {setting} "
        + ("Try other worlds before relying on it." if status == "green" else _remedy(rows, rule))
    )
    noisy = rule.open_to_noise(multiple, error)
    return finding.model_copy(update={"status": status, "headline": headline, "detail": detail, "open_to_noise": noisy})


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
    if rows.height == 1:
        verdict = f"only {best} was tried, so there is no ranking"
    elif tied:
        others = wording.listing(tied) if len(tied) < 3 else wording.count(len(tied), "other method", words=True)
        verdict = f"{best} forecasts the {event(params)} best, in a tie with {others}"
    else:
        verdict = f"{best} forecasts the {event(params)} best of {wording.spelt(rows.height)} methods"
    scores = "; ".join(f"{METHODS[method]} {score:.2f}" for method, score in rows["method", "score"].rows())
    return Finding(
        id="best_method",
        status="info",
        headline=f"If the world is {world(params)}, {verdict}.",
        detail="The score is the typical gap, in either direction, between the true and the intended chance, on a log "
        f"scale: 0.2 is about 20%, and lower is better. Scores within two standard errors tie. {scores}.",
        use="capital",
        chart="ranking",
        table="methods",
    )
