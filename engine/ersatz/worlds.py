"""The named worlds of the what-if page, and any reference model in words."""

from dataclasses import dataclass
from typing import Any

from engine import wording
from engine.ersatz.references import FAMILIES, Reference


@dataclass(frozen=True)
class World:
    title: str
    reference: dict[str, Any]


WORLDS: dict[str, World] = {
    "assumed": World("As we assume", {"family": "exponential"}),
    "fatter": World("Fatter-tailed", {"family": "pareto", "shape": 4}),
    "clustered": World("Bad years cluster", {"family": "exponential", "rho": 0.5}),
    "changed": World("Changed overnight", {"family": "exponential", "future_scale": 1.5}),
}


def history_words(reference: Reference, years: int) -> str:
    """Such as "ten years of clustered Pareto losses (shape 4)"."""
    pattern = "clustered " if reference.rho > 0 else "alternating " if reference.rho < 0 else ""
    shape = "" if reference.shape is None else f" (shape {wording.figure(reference.shape)})"
    return (
        f"{wording.count(years, 'year', words=True)} of {pattern}{FAMILIES[reference.family].adjective} losses{shape}"
    )


def change_words(reference: Reference, shift: str) -> str:
    """The black swan as what losses do, such as "rise by 50%". `shift` is the size of any fixed change, as money."""
    changes = []
    if (scale := reference.future_scale) != 1:
        changes.append(f"{'rise' if scale > 1 else 'fall'} by {wording.percent(abs(scale - 1), 3)}")
    if reference.future_shift:
        changes.append(f"{'rise' if reference.future_shift > 0 else 'fall'} by a fixed {shift}")
    return wording.listing(changes)
