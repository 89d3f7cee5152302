"""The named worlds of the what-if page, and any reference model in words."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

from engine import wording
from engine.ersatz.references import FAMILIES, Reference
from engine.params import Control

PERIODS = ("year", "quarter", "month", "day", "observation")
Period = Annotated[
    Literal["year", "quarter", "month", "day", "observation"],
    Control(labels={period: f"One {period}" for period in PERIODS}),
    Field(title="Each loss covers", description="It sets the wording: 1 in 200 claims is not 1 in 200 years."),
]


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


def history_words(reference: Reference, length: int, period: str, *, in_full: bool = True) -> str:
    """Such as "ten years of clustered Pareto losses (shape 4)"."""
    pattern = "clustered " if reference.rho > 0 else "alternating " if reference.rho < 0 else ""
    shape = f" (shape {wording.figure(reference.shape)})" if in_full and reference.shape is not None else ""
    span = wording.spelt(length) if period == "observation" else f"{wording.count(length, period, words=True)} of"
    return f"{span} {pattern}{FAMILIES[reference.family].adjective} losses{shape}"


def changes(reference: Reference, shift: str) -> list[str]:
    """The black swan as what losses do, such as "rise by 50%". `shift` is the size of any fixed change, as money."""
    found = []
    if (scale := reference.future_scale) >= 3:
        found.append(f"become {wording.figure(scale)} times as large")
    elif scale != 1:
        found.append(f"{'rise' if scale > 1 else 'fall'} by {wording.percent(abs(scale - 1), 3)}")
    if reference.future_shift:
        found.append(f"{'rise' if reference.future_shift > 0 else 'fall'} by a fixed {shift}")
    return found


def data_words(length: int, period: str) -> str:
    """Such as "ten years of data" or "2,167 observations"."""
    return wording.count(length, period, words=True) + " of data" * (period != "observation")
