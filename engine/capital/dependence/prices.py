"""The findings, with their effect on a capital model's SCR."""

from typing import Any

from engine import wording
from engine.capital.dependence.evidence import Evidence, points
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
        detail = (
            f"Moving this correlation in the capital model from {points(base['rho'])} to {points(row['rho'])}, "
            f"at which its {run.family} copula matches the count, {_effect(run, row, base)}."
        )
        if base["repaired_rho"] is not None:
            detail += f" The starting matrix needs repair, so the pair really starts at {points(base['repaired_rho'])}."
        if row["repaired_rho"] is not None:
            detail += f" The matrix then needs repair, which leaves the pair at {points(row['repaired_rho'])}."
        if finding.id == "tail_fit" and finding.status == "green":
            detail += " The gap that this prices may be chance alone."
        elif run.params.amount(row["change"]) is not None and (finding.id == "add_on" or row["change"] > 0):
            finding = finding.model_copy(
                update={"headline": f"{finding.headline} Matching history {_moves(run, row['change'])}."}
            )
        return _with(run, finding, row["change"], detail)
    if finding.id == "copula_choice" and (row := effects.get("fitted_t")):
        detail = (
            f"Giving the whole capital model a t copula with {wording.figure(row['df'], 2)} degrees of freedom, at the "
            f"same correlations, {_effect(run, row, base)}."
        )
        return _with(run, finding, row["change"], detail)
    return finding


def _with(run: Evidence, finding: Finding, change: float, detail: str) -> Finding:
    return finding.model_copy(update={"amount": run.params.amount(change), "detail": f"{finding.detail} {detail}"})


def _moves(run: Evidence, change: float) -> str:
    size = run.params.money(abs(change), 2)
    return (
        f"adds {size} to the SCR"
        if change > 0
        else f"takes {size} off the SCR"
        if change
        else "leaves the SCR as it is"
    )


def _effect(run: Evidence, row: dict[str, Any], base: dict[str, Any]) -> str:
    share = (
        f"{wording.percent(abs(row['change']) / base['scr'])} of {run.params.money(base['scr'])}; "
        if base["scr"] > 0
        else ""
    )
    return f"{_moves(run, row['change'])} ({share}simulation error {run.params.money(row['change_se'], 1)})"


def capital_model(run: Evidence) -> Finding:
    """What was taken from the model."""
    own, tested = run.row("capital_model"), run.row("model", under_test=True)
    whose = (
        "the capital model's own"
        if own["rho_taken"]
        else f"as set, in place of the capital model's {points(own['rho'])}"
    )
    copula = "Gaussian" if tested["df"] is None else f"a t with {wording.figure(tested['df'], 2)} degrees of freedom"
    pricing = (
        "Amounts are changes in the 1-in-200 loss, measured from the base scenario."
        if "scr_effect" in run.tables
        else "Nothing is priced, because the model has no proxy."
    )
    return Finding(
        id="capital_model",
        status="info",
        headline=f"The correlation tested for {wording.listing(run.names)} is {points(tested['rho'])}, {whose}.",
        detail=f"The model has {points(own['as_written'])} between {own['factor_1']} and {own['factor_2']}; here it is "
        f"signed so that positive means hurting together. The copula tested is {copula}. {pricing}",
        table="capital_model",
    )
