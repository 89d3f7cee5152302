"""The scenarios worth running in the heavy model, and the SCR once their results are in."""

import numpy as np
import polars as pl

from engine.arrays import Bools, Floats
from engine.capital.model.model import CapitalModel
from engine.capital.scr.inputs import ScenarioFile
from engine.errors import InputError, Question
from engine.study import Tables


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
