"""The world that a run supposes and the remedies that it finds, in words for its findings, charts and what-if page."""

from dataclasses import dataclass
from typing import Literal

from engine import wording
from engine.ersatz import worlds
from engine.ersatz.exceedance.params import ExceedanceParams
from engine.ersatz.params import alpha_of
from engine.ersatz.references import FAMILIES, Reference
from engine.study import Row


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


def changes(params: ExceedanceParams) -> list[str]:
    return worlds.changes(params.reference, params.money(abs(params.reference.future_shift)))


def world(params: ExceedanceParams, *, in_full: bool = True) -> str:
    """Such as "ten years of exponential losses that then rise by 50%". A headline has no room for it in full."""
    history, changed = (
        worlds.history_words(params.reference, params.history, params.period, in_full=in_full),
        changes(params),
    )
    if not changed:
        return history
    return f"{history} that then {wording.listing(changed) if in_full or len(changed) == 1 else 'change'}"


def worst_share(params: ExceedanceParams) -> str:
    """Such as "the worst 1% of years"."""
    return f"the worst {wording.percent(alpha_of(params.es_confidence or 0))} of {params.period}s"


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
