"""The settings of the exceedance study."""

from collections.abc import Iterable
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from engine import wording
from engine.ersatz.methods import METHODS, default_methods
from engine.ersatz.own_methods import MethodList, MethodParams, method_named, methods_field
from engine.ersatz.references import FAMILIES, Reference
from engine.ersatz.worlds import Period
from engine.params import Control

HIGHEST_CONFIDENCE = 1 - 1e-9


def alpha_of(level: float) -> float:
    """1 − level as it would be written, so that 99.5% promises 200 years and not 199.99999999999983."""
    return float(1 - Decimal(repr(level)))


def _within_reach(level: float) -> float:
    if level > HIGHEST_CONFIDENCE:
        raise ValueError("the rarest promise that can be tested is 1 in a billion")
    return level


Level = Annotated[float, Field(gt=0.5, lt=1), AfterValidator(_within_reach)]
Length = Annotated[int, Field(ge=3, le=10_000)]


def check_suited(names: Iterable[str], reference: Reference) -> None:
    unsuited = [name for name in names if reference.signed and method_named(name).positive]
    if unsuited:
        suited = [name for name, method in METHODS.items() if not method.positive]
        raise ValueError(
            f"{wording.listing(unsuited)} can fit only positive losses, and {FAMILIES[reference.family].adjective} "
            f"losses can be negative. Choose {wording.listing(suited, 'or')}, or another family"
        )


class PromiseParams(MethodParams):
    """What the words for a promise need."""

    if TYPE_CHECKING:
        confidence: float
        period: str
        methods: list[str]

    @property
    def alpha(self) -> float:
        """The promised chance of a breach."""
        return alpha_of(self.confidence)


class ExceedanceParams(PromiseParams):
    reference: Reference = Field(
        default_factory=Reference, title="The true world", description="The model that generates the histories."
    )
    history: Length = Field(10, title="Length of history", description="How many losses each method is given to fit.")
    period: Period = "year"
    confidence: Level = Field(
        0.995, title="Confidence", description="The percentile to estimate: 0.995 promises 1 in 200."
    )
    methods: MethodList = methods_field()
    es_confidence: Level | None = Field(
        None,
        title="Expected shortfall level",
        description="Give a level, such as 0.99, to test each method's average loss beyond that percentile too.",
    )
    trials: Annotated[int, Control(expert=True)] = Field(
        100_000, ge=1, le=10**9, title="Histories to generate", description="More take longer and leave less noise."
    )
    charts: Annotated[bool, Control(expert=True)] = Field(
        True, title="All charts", description="Turn off to skip the fitted curves, other promises and the histogram."
    )

    @field_validator("methods")
    @classmethod
    def _suit_the_reference(cls, names: list[str], info: ValidationInfo) -> list[str]:
        reference: Reference | None = info.data.get("reference")
        if reference is None:
            return names
        check_suited(names, reference)
        return names or default_methods(signed=reference.signed)
