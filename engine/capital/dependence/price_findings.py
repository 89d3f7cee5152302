"""The findings, with their effect on a capital model's SCR."""

from typing import Any

from engine import wording
from engine.capital import words
from engine.capital.dependence.evidence import Evidence
from engine.findings import Finding


def priced(run: Evidence, finding: Finding) -> Finding:
    """The finding with its amount, and a sentence on where that comes from."""
    if finding.id == "matrix_valid" and (change := run.row("matrix_check").get("scr_change")) is not None:
        detail = f"By the correlation formula, the repair {_moves(run, change)}."
        return _with(run, finding, change, detail)
    if "scr_effect" not in run.tables or not finding.tested:
        return finding
    effects = {row["alternative"]: row for row in run.tables["scr_effect"].to_dicts()}
    base = effects["under_test"]
    if finding.id in ("tail_fit", "add_on") and (row := effects.get("add_on")):
        start, end = words.correlation(base["rho"]), words.correlation(row["rho"])
        detail = (
            f"Moving this correlation in the capital model from {start} to {end}, at which its {run.family} copula "
            f"matches the count, {_effect(run, row, base)}."
        )
        if (repaired := base["repaired_rho"]) is not None:
            detail += f" The starting matrix needs repair, so the pair really starts at {words.correlation(repaired)}."
        if (repaired := row["repaired_rho"]) is not None:
            detail += f" The matrix then needs repair, which leaves the pair at {words.correlation(repaired)}."
        if finding.id == "tail_fit" and finding.status == "green":
            detail += " The gap that this prices may be chance alone."
        elif finding.id == "tail_fit" and (run.params.amount(row["change"]) or 0) > 0:
            finding = finding.model_copy(
                update={"headline": f"{finding.headline} Allowing for this {_moves(run, row['change'])}."}
            )
        return _with(run, finding, row["change"], detail)
    if finding.id == "copula_choice" and (row := effects.get("fitted_t")):
        detail = (
            f"Giving the whole capital model {words.copula(row['df'])}, at the same correlations, "
            f"{_effect(run, row, base)}."
        )
        return _with(run, finding, row["change"], detail)
    return finding


def _with(run: Evidence, finding: Finding, change: float, detail: str) -> Finding:
    return finding.model_copy(update={"amount": run.params.amount(change), "detail": f"{finding.detail} {detail}"})


def _moves(run: Evidence, change: float) -> str:
    if not change:
        return "leaves the SCR as it is"
    size = run.params.money(abs(change), 2)
    return f"adds {size} to the SCR" if change > 0 else f"takes {size} off the SCR"


def _effect(run: Evidence, row: dict[str, Any], base: dict[str, Any]) -> str:
    share = f"{words.size(row['change'] / base['scr'])} of {run.params.money(base['scr'])}; " if base["scr"] > 0 else ""
    return f"{_moves(run, row['change'])} ({share}simulation error {run.params.money(row['change_se'], 1)})"


def capital_model(run: Evidence) -> Finding:
    """What was taken from the model."""
    own, tested = run.row("capital_model"), run.row("model", under_test=True)
    whose = (
        "the capital model's own"
        if own["rho_taken"]
        else f"as set, in place of the capital model's {words.correlation(own['rho'])}"
    )
    pricing = (
        "Amounts are changes in the 1-in-200 loss, measured from the base scenario."
        if "scr_effect" in run.tables
        else "Nothing is priced, because the model has no proxy."
    )
    return Finding(
        id="capital_model",
        status="info",
        headline=f"The correlation tested for {wording.listing(run.names)} is {words.correlation(tested['rho'])}, "
        f"{whose}.",
        detail=f"The model has {words.correlation(own['as_written'])} between {words.in_words(own['factor_1'])} and "
        f"{words.in_words(own['factor_2'])}; here it is signed so that positive means hurting together. The test is of "
        f"{words.copula(tested['df'])}. {pricing}",
        table="capital_model",
    )
