"""The settings of the exceedance study."""

from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field, ValidationInfo, field_validator

from engine import wording
from engine.ersatz.methods import METHODS, default_methods
from engine.ersatz.references import FAMILIES, Reference
from engine.params import Control, Params

if TYPE_CHECKING:
    MethodName = str
else:
    MethodName = Literal[tuple(METHODS)]

HIGHEST_CONFIDENCE = 1 - 1e-9


def alpha_of(level: float) -> float:
    """1 − level as it would be written, so that 99.5% promises 200 years and not 199.99999999999983."""
    return float(1 - Decimal(repr(level)))


class ExceedanceParams(Params):
    reference: Reference = Field(
        default_factory=Reference, title="The true world", description="The model that generates the histories."
    )
    history: int = Field(
        10, ge=3, le=10_000, title="Years of data", description="How many losses each method is given to fit."
    )
    confidence: float = Field(
        0.995, gt=0.5, lt=1, title="Confidence", description="The percentile to estimate: 0.995 promises 1 in 200."
    )
    methods: Annotated[list[MethodName], Control(labels={name: method.title for name, method in METHODS.items()})] = (
        Field(
            [],
            validate_default=True,
            title="Fitting methods",
            description="The first is the one in use, and the rest are for comparison. Leave blank for the usual ones.",
        )
    )
    trials: Annotated[int, Control(expert=True)] = Field(
        100_000, ge=1, le=10**9, title="Histories to generate", description="More take longer and leave less noise."
    )
    charts: Annotated[bool, Control(expert=True)] = Field(
        True, title="All charts", description="Turn off to skip the fitted curves, other promises and the histogram."
    )

    @field_validator("confidence")
    @classmethod
    def _within_reach(cls, confidence: float) -> float:
        if confidence > HIGHEST_CONFIDENCE:
            raise ValueError("the rarest promise that can be tested is 1 in a billion")
        return confidence

    @field_validator("methods", mode="before")
    @classmethod
    def _none_is_not_given(cls, names: object) -> object:
        return [] if names is None else names

    @field_validator("methods")
    @classmethod
    def _suit_the_reference(cls, names: list[str], info: ValidationInfo) -> list[str]:
        reference: Reference | None = info.data.get("reference")
        if reference is None:
            return names
        unsuited = [name for name in names if reference.signed and METHODS[name].positive]
        if unsuited:
            suited = [name for name, method in METHODS.items() if not method.positive]
            raise ValueError(
                f"{wording.listing(unsuited)} can fit only positive losses, and {FAMILIES[reference.family].adjective} "
                f"losses can be negative. Choose {wording.listing(suited, 'or')}, or another family"
            )
        return list(dict.fromkeys(names)) or default_methods(signed=reference.signed)

    @property
    def alpha(self) -> float:
        """The promised chance of a breach."""
        return alpha_of(self.confidence)
