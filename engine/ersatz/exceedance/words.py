"""One method's row of results in words, shared by the findings, the charts and the what-if page."""

from dataclasses import dataclass
from typing import Any, Literal

from engine import wording
from engine.ersatz.exceedance.params import ExceedanceParams
from engine.ersatz.params import PromiseParams
from engine.ersatz.references import FAMILIES, Reference
from engine.ersatz.worlds import change_words, history_words
from engine.findings import NOISE_REACH

Row = dict[str, Any]
# Rarer chances than this are beyond what the histories can resolve.
RAREST = 1e-6
UNSETTLED = "Simulation noise could change this grade: generate more histories to settle it."


def title(params: PromiseParams, row: Row) -> str:
    return params.method(row["method"]).title


def promise(params: PromiseParams) -> str:
    """Such as "1-in-200"."""
    return wording.one_in(params.alpha).replace(" ", "-")


def is_negligible(params: PromiseParams, exceedance: float) -> bool:
    return exceedance < min(RAREST, params.alpha / 100)


def leeway(row: Row, promised: float) -> float:
    """A method that keeps its promise exactly should not be shown as 1 in 201 through noise alone."""
    return float(min(NOISE_REACH * row["exceedance_se"], 0.025 * promised))


def odds(params: PromiseParams, row: Row, unit: str = "", target: float | None = None) -> str:
    """A row's exceedance, to the precision that it has: "1 in 70", or with a unit "1 year in 70"."""
    exceedance, promised = row["exceedance"], target or params.alpha
    one = f"1 {unit} in" if unit else "1 in"
    if abs(exceedance - promised) <= leeway(row, promised):
        return f"{one} {wording.figure(1 / promised, 2)}"
    if is_negligible(params, exceedance):
        return f"under {one} {wording.figure(1 / min(RAREST, params.alpha / 100), 2)}"
    if exceedance > 0.5:
        return f"{round(100 * exceedance)} {unit and unit + 's '}in 100"
    period = 1 / exceedance
    return f"{one} {wording.figure(period if period < 300 else float(f'{period:.2g}'), 2)}"


def in_1000(params: PromiseParams, count: str) -> str:
    """Such as "14 years in 1,000"."""
    return f"{count} {params.period}{'s' * (count != '1')} in 1,000"


def failures(failed: int) -> str:
    return (
        f"The fit failed on {wording.count(failed, 'history', 'histories')}, where the empirical percentile stood in."
    )


def assumption(assumes: str) -> str:
    """What a method takes losses to be."""
    others = {"student_t": "Student t4", "laplace": "tilted Laplace", "symmetric": "normal, logistic or Student t4"}
    return others.get(assumes) or FAMILIES[assumes].adjective


def is_wrong_model(assumes: str | None, reference: Reference) -> bool:
    """Whether a method assumes a family, and the reference is no member of it."""
    family, shape = reference.family, reference.shape
    if family == "exponential" or (family, shape) in (("gpd", 0), ("gamma", 1), ("weibull", 1)):
        return assumes not in (None, "exponential", "gpd", "gamma", "weibull")
    if family == "student_t" and shape != 4:
        return assumes is not None
    return assumes not in (None, family, "gpd" if family == "pareto" else "symmetric" if reference.signed else None)


def change(params: ExceedanceParams) -> str:
    return change_words(params.reference, params.money(abs(params.reference.future_shift)))


def world(params: ExceedanceParams) -> str:
    """Such as "ten years of exponential losses that then rise by 50%"."""
    history = history_words(params.reference, params.history, params.period)
    return f"{history} that then {change(params)}" if params.reference.changes else history


def higher(multiplier: float) -> str:
    """Such as "32% higher" or "3.4 times as large"."""
    if multiplier >= 3:
        return f"{wording.figure(multiplier, 2)} times as large"
    return f"{wording.percent(abs(multiplier - 1))} {'higher' if multiplier >= 1 else 'lower'}"


@dataclass(frozen=True)
class Remedy:
    """A change that would deliver the promise exactly: a multiple of the whole estimate or its margin, or a sum."""

    base: Literal["whole", "margin", "sum"]
    multiplier: float | None = None
    amount: float | None = None


def remedies(row: Row) -> list[Remedy]:
    """Those that exist, plainest first."""
    found = [Remedy("whole", row["percentile_multiplier"]), Remedy("margin", row["multiplier"])]
    # Where estimates lie below the average loss the margin is negative, and a multiple of it would mislead.
    breaks = row["exceedance"] > row["promised_exceedance"]
    found = [
        remedy
        for remedy in found
        if remedy.multiplier and ((remedy.multiplier > 1) == breaks or abs(remedy.multiplier - 1) < 0.005)
    ]
    return found if row["residual_var"] is None else [*found, Remedy("sum", amount=row["residual_var"])]
