"""The scenarios worth running in the heavy model, and the SCR once their results are in."""

from typing import Any

import numpy as np
import polars as pl

from engine import wording
from engine.arrays import Bools, Floats
from engine.capital.model.model import CapitalModel
from engine.capital.scr.inputs import ScenarioFile
from engine.errors import InputError, Question
from engine.findings import Finding, Rule, Status
from engine.params import Params
from engine.study import Tables, TableSpec

LONG_LIST = 1000

RERUN_TABLES = {
    "rerun": TableSpec("The scenarios to re-run in the heavy model", simulated=("*",)),
    "rerun_check": TableSpec("The heavy results against the error bound", simulated=("*",)),
}
PROXY_ERROR = Rule(
    id="proxy_error",
    measure="Heavy results for every scenario that could set the SCR",
    template="Red if the proxy misses any of them by more than the stated bound. Otherwise amber if some have not "
    "been run, and green if all have.",
)


def check_exact(exact: ScenarioFile | None, bound: float | None, scenario_set: ScenarioFile | None) -> None:
    """The refusals that need no losses."""
    if exact is None:
        return
    if bound is None:
        question = Question(
            text="What is the most by which the proxy could miss any one scenario?",
            param=("error_bound",),
            kind="number",
        )
        raise InputError(f"{exact.table.name} can correct the SCR only with a bound on the proxy's error.", [question])
    if scenario_set is not None:
        for name in exact.names.filter(~exact.names.is_in(scenario_set.names.implode())).head(1):
            raise InputError(
                f'{exact.table.name} has a result for scenario "{name}", which is not in {scenario_set.table.name}. '
                "Use the names on the re-run list."
            )


def could_matter(losses: Floats, scr: float, bound: float) -> Bools:
    """The true SCR is within `bound` of the proxy's, so only a loss within twice that can turn out to be it."""
    return np.abs(losses - scr) <= 2 * bound


def rerun_tables(
    model: CapitalModel,
    names: pl.Series,
    losses: Floats,
    values: Floats,
    *,
    rank: int,
    bound: float,
    exact: ScenarioFile | None,
    base: float,
) -> Tables:
    """From scenarios in any order, a row of `values` each, among which are all that `could_matter`.

    The SCR is the `rank`-th smallest of these `losses`: its rank among all, less the lower ones that were left out.
    """

    def quantile(some: Floats) -> float:
        return float(np.partition(some, rank - 1)[rank - 1])

    scr = quantile(losses)
    listed = could_matter(losses, scr, bound)
    factors = pl.DataFrame(values[listed], schema=model.names, orient="row")
    rerun = pl.DataFrame({"scenario": names.filter(listed), "proxy_loss": losses[listed]}).hstack(factors)
    check: dict[str, object] = {"error_bound": float(bound), "scr": scr, "listed": rerun.height}
    if exact is not None:
        results = model.sign * (exact.heavy - base)
        heavy = names.cast(pl.String).replace_strict(exact.names, results, default=None).to_numpy()
        known = ~np.isnan(heavy)
        best, doubt = np.where(known, heavy, losses), bound * ~known
        errors = losses - best
        worst = int(np.abs(errors).argmax())
        check |= {
            "missing": int((listed & ~known).sum()),
            "unmatched": len(results) - int(known.sum()),
            # An error of just the bound must not break it by rounding.
            "breaches": int((np.abs(errors) > bound + 1e-12 * (np.abs(losses) + abs(base))).sum()),
            "worst_scenario": str(names[worst]) if known[worst] else None,
            "worst_error": float(errors[worst]),
            "corrected_scr": quantile(best),
            "low": quantile(best - doubt),
            "high": quantile(best + doubt),
        }
    return {"rerun": rerun, "rerun_check": pl.DataFrame([check], schema_overrides={"worst_scenario": pl.String})}


def rerun_measures(tables: Tables) -> dict[str, float]:
    """Rows for the `capital` table, from what `rerun_tables` gave."""
    check = tables["rerun_check"].row(0, named=True)
    corrected = {"corrected_scr": check["corrected_scr"]} if "corrected_scr" in check else {}
    return {"rerun_count": float(check["listed"])} | corrected


def proxy_error(params: Params, tables: Tables) -> Finding:
    if "rerun_check" not in tables:
        return Finding(
            id="proxy_error",
            status="info",
            tested=False,
            headline="The SCR takes the fast model's losses on trust.",
            detail="Give a bound on the proxy's error, and the study lists the scenarios to run in the heavy model.",
            use="capital",
        )
    check = tables["rerun_check"].row(0, named=True)
    judged = "corrected_scr" in check
    status, headline, detail = _verdict(params, check) if judged else _to_do(params, check)
    if check["listed"] > LONG_LIST:
        detail += (
            f" Warning: the list is long, at over {LONG_LIST:,} runs. It grows with the number of scenarios and with "
            "the bound, so use fewer scenarios or a closer proxy."
        )
    return Finding(
        id="proxy_error",
        status=status,
        headline=headline,
        detail=detail,
        rule=PROXY_ERROR.under(params) if judged else None,
        use="capital",
        amount=params.amount(check["corrected_scr"] - check["scr"]) if judged else None,
        table="rerun_check" if judged else "rerun",
    )


def _to_do(params: Params, check: dict[str, Any]) -> tuple[Status, str, str]:
    bound = params.money(check["error_bound"])
    return (
        "info",
        f"{wording.count(check['listed'], 'heavy run')} would remove the proxy's error from the SCR.",
        f"If the proxy is never out by more than {bound}, neither is the SCR, and only these scenarios can set it. "
        "Download the list, run it in the heavy model, and give the results with the same model and settings.",
    )


def _verdict(params: Params, check: dict[str, Any]) -> tuple[Status, str, str]:
    bound, worst = params.money(check["error_bound"]), params.money(abs(check["worst_error"]))
    scr, corrected, low, high = (params.money(check[name], 4) for name in ("scr", "corrected_scr", "low", "high"))
    runs = wording.count(check["listed"], "heavy run")
    unmatched = f" Results not used, as their scenarios are not on the list: {check['unmatched']:,}."
    unmatched *= bool(check["unmatched"])
    if check["breaches"]:
        return (
            "red",
            f"The fast model is out by as much as {worst}, not the {bound} claimed, so the corrected SCR of "
            f"{corrected} cannot be relied on.",
            f"The bound fails in {wording.count(check['breaches'], 'scenario')}, and by most in "
            f"{check['worst_scenario']}, so scenarios off the list could matter too. Check that the results are for "
            f"these scenarios, then raise the bound and run the longer list. The proxy alone gave {scr}.{unmatched}",
        )
    if check["missing"]:
        return (
            "amber",
            f"{check['missing']:,} of the {runs} needed {'is' if check['missing'] == 1 else 'are'} missing, so the "
            + (
                f"SCR could be anywhere from {low} to {high}." if low != high else f"SCR of {low} is not fully checked."
            ),
            f"The results so far give {corrected}, where the proxy alone gave {scr}. Run the rest.{unmatched}",
        )
    moved = f"is {corrected}, not {scr}" if corrected != scr else f"stays at {scr}"
    return (
        "green",
        f"{runs} {'removes' if check['listed'] == 1 else 'remove'} the proxy's error: the SCR {moved}.",
        f"The largest error seen was {worst}, within the bound of {bound}. The correction holds if that bound is also "
        f"true of the scenarios that were not run. Simulation error remains.{unmatched}",
    )
