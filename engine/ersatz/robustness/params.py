"""The settings of the robustness study."""

from collections import Counter
from typing import Annotated, Any

from pydantic import Field, ValidationInfo, field_validator

from engine import wording
from engine.ersatz.methods import default_methods
from engine.ersatz.own_methods import MethodList, methods_field
from engine.ersatz.params import Length, Level, PromiseParams, alpha_of, check_suited
from engine.ersatz.references import FAMILIES, Reference
from engine.ersatz.worlds import Period
from engine.params import EXPERT

USUAL_METHODS = ("lognormal_mle", "lognormal_adjusted", "gpd_mle")
USUAL_SHAPES = {"lognormal": (0.5, 1, 1.5), "gpd": (0, 0.25, 0.5)}


class NamedReference(Reference):
    label: str | None = Field(
        None, max_length=80, title="Name", description="What to call this model. Left blank, it is made up for you."
    )

    @field_validator("label")
    @classmethod
    def _tidy(cls, label: str | None) -> str | None:
        return " ".join(wording.printable(label or "").split()) or None

    @property
    def description(self) -> str:
        """Such as "Pareto 4, clustered 0.5"."""
        family = "GPD" if self.family == "gpd" else FAMILIES[self.family].title
        parts = [family if self.shape is None else f"{family} {wording.figure(self.shape)}"]
        if self.rho:
            parts.append(f"{'clustered' if self.rho > 0 else 'alternating'} {wording.figure(abs(self.rho))}")
        if self.future_scale != 1:
            parts.append(f"then ×{wording.figure(self.future_scale)}")
        if self.future_shift:
            parts.append(f"then {'+' * (self.future_shift > 0)}{wording.figure(self.future_shift)}")
        return ", ".join(parts)


def _usual_references() -> list[Any]:
    return [{"family": family, "shape": shape} for family, shapes in USUAL_SHAPES.items() for shape in shapes]


class RobustnessParams(PromiseParams):
    references: list[NamedReference] = Field(
        default_factory=_usual_references,
        validate_default=True,
        min_length=1,
        max_length=24,
        title="Models that might be true",
        description="Each method is tried on histories from every one of these, and judged on the worst.",
    )
    methods: MethodList = methods_field()
    histories: list[Length] = Field(
        [10, 20, 50],
        min_length=1,
        max_length=12,
        title="Lengths of history",
        description="How many losses each method is given to fit; every length is tried.",
    )
    period: Period = "year"
    confidence: Level = Field(
        0.995, title="Confidence", description="The percentile read off each fit: 0.995 is the 1-in-200 estimate."
    )
    standard: Level | None = Field(
        None,
        title="Standard to hold",
        description="The confidence to be delivered whichever model is true. Left blank, it is the confidence above.",
    )
    trials: Annotated[int, EXPERT] = Field(
        20_000, ge=1, le=10**9, title="Histories for each case", description="More take longer and leave less noise."
    )

    @field_validator("references")
    @classmethod
    def _each_named_once(cls, references: list[NamedReference]) -> list[NamedReference]:
        taken = Counter(reference.label for reference in references if reference.label)
        for label in (label for label, uses in taken.items() if uses > 1):
            raise ValueError(f"each needs a label of its own, and {label!r} is used more than once")
        named = []
        for reference in references:
            label, copies = reference.label or reference.description, 1
            while not reference.label and label in taken:
                label = f"{reference.description} ({(copies := copies + 1)})"
            taken[label] += 1
            named.append(reference.model_copy(update={"label": label}))
        return named

    @field_validator("methods")
    @classmethod
    def _suit_the_references(cls, names: list[str], info: ValidationInfo) -> list[str]:
        references = info.data.get("references", ())
        for reference in references:
            check_suited(names, reference)
        signed = any(reference.signed for reference in references)
        return names or (default_methods(signed=True) if signed else list(USUAL_METHODS))

    @field_validator("histories")
    @classmethod
    def _in_order(cls, lengths: list[int]) -> list[int]:
        return sorted(set(lengths))

    @property
    def allowed(self) -> float:
        """The chance of a breach that the standard allows."""
        return alpha_of(self.standard or self.confidence)

    @property
    def is_one_case(self) -> bool:
        return len(self.references) == len(self.histories) == 1
