"""Verdicts on the proxy behind the SCR: the re-runs that correct it, and the range that it was fitted on."""

from engine import wording
from engine.capital.scr.evidence import Evidence, in_sentence
from engine.capital.scr.rules import EXTRAPOLATION, PROXY_ERROR
from engine.findings import Finding, Status
from engine.study import Row

LONG_LIST = 1000


def proxy_error(run: Evidence) -> Finding:
    if "rerun_check" not in run.tables:
        return Finding(
            id=PROXY_ERROR.id,
            status="info",
            tested=False,
            headline="The proxy was not tested against the full model here, so the SCR takes its losses on trust.",
            detail="Give a bound on the proxy's error, and the study lists the scenarios to run in the full model.",
        )
    (check,) = run.rows("rerun_check")
    judged = "corrected_scr" in check
    status, headline, detail = _verdict(run, check) if judged else _to_do(run, check)
    if check["listed"] > LONG_LIST:
        detail += (
            f" Warning: the list is long, at over {LONG_LIST:,} runs. It grows with the number of scenarios and with "
            "the bound, so use fewer scenarios or a closer proxy."
        )
    if run["own_copula_scr"] is not None:
        detail = "This list is for another copula than the model's own. Results are used only with the model's own."
    return Finding(
        id=PROXY_ERROR.id,
        status=status,
        headline=headline,
        detail=detail,
        rule=PROXY_ERROR.under(run.params) if judged else None,
        amount=run.params.amount(check["corrected_scr"] - check["scr"]) if judged else None,
        table="rerun_check" if judged else "rerun",
    )


def _to_do(run: Evidence, check: Row) -> tuple[Status, str, str]:
    return (
        "info",
        f"Running {wording.count(check['listed'], 'scenario')} in the full model would remove the proxy's error from "
        "the SCR.",
        f"If the proxy is never out by more than {run.money(check['error_bound'])}, neither is the SCR, and only this "
        "list can set it. Run it in the full model, and give the results with the same model and settings.",
    )


def _verdict(run: Evidence, check: Row) -> tuple[Status, str, str]:
    bound, worst = run.params.told_apart(check["error_bound"], abs(check["worst_error"]))
    scr, corrected = run.params.told_apart(check["scr"], check["corrected_scr"])
    unmatched = f" Results not used, as their scenarios are not on the list: {check['unmatched']:,}."
    unmatched *= bool(check["unmatched"])
    if check["breaches"]:
        return (
            "red",
            f"The proxy is out by as much as {worst}, not the {bound} claimed, so the corrected SCR of {corrected} "
            "cannot be relied on.",
            f"The bound fails in {wording.count(check['breaches'], 'scenario')}, and by most in "
            f"{check['worst_scenario']}, so scenarios off the list could matter too. Check that the results are for "
            f"these scenarios, then raise the bound and run the longer list. The proxy alone gave {scr}.{unmatched}",
        )
    if check["missing"]:
        low, high = run.params.told_apart(check["low"], check["high"])
        doubt = f"could be anywhere from {low} to {high}" if low != high else f"of {low} is not fully checked"
        return (
            "amber",
            f"The full model has yet to run {check['missing']:,} of {wording.count(check['listed'], 'key scenario')}, "
            f"so the SCR {doubt}.",
            f"The results so far give {corrected}, where the proxy alone gave {scr}. Run the rest.{unmatched}",
        )
    moved = f"is {corrected}, not {scr}" if corrected != scr else f"stays at {scr}"
    return (
        "green",
        f"Running {wording.count(check['listed'], 'scenario')} in the full model removes the proxy's error: the SCR "
        f"{moved}.",
        f"The largest error seen was {worst}, within the bound of {bound}. The correction holds if that bound is also "
        f"true of the scenarios that were not run. Simulation error remains.{unmatched}",
    )


def extrapolation(run: Evidence) -> list[Finding]:
    """Nothing without calibration runs."""
    if "run_range" not in run.tables:
        return []
    (*factors, whole), miss = run.rows("run_range"), run["proxy_loo_rmse"]
    detail = f"The fitted proxy has {wording.count(run.tables['proxy_terms'].height, 'term')}. " + (
        "One run alone settles a term, so its accuracy cannot be checked by leaving runs out."
        if miss is None
        else f"It misses a run left out of the fit by about {run.money(miss, 2)}, which flatters it a little, since "
        "the same runs chose the terms."
    )
    headline = "The scenarios that set the SCR all lie within the range that the proxy was fitted on."
    if whole["outside"]:
        worst = max(factors, key=lambda factor: factor["outside"])
        headline = (
            f"The proxy may be far out in {wording.percent(whole['outside'])} of the scenarios that set the SCR: they "
            "lie beyond the range that it was fitted on."
        )
        detail = (
            f"Most often it is {in_sentence(worst['label'])}, which the runs take only from "
            f"{wording.figure(worst['low'])} to {wording.figure(worst['high'])}. Add runs that go further. {detail}"
        )
    return [
        Finding(
            id=EXTRAPOLATION.id,
            status="amber" if whole["outside"] else "green",
            headline=headline,
            detail=detail,
            rule=EXTRAPOLATION.under(run.params),
            table="run_range",
        )
    ]
