"""The settings of the exceedance study."""

from typing import Annotated

from pydantic import Field, ValidationInfo, field_validator

from engine.ersatz.methods import default_methods
from engine.ersatz.own_methods import MethodList, methods_field
from engine.ersatz.params import Length, Level, PromiseParams, check_suited
from engine.ersatz.references import Reference
from engine.ersatz.worlds import Period
from engine.params import EXPERT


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
    trials: Annotated[int, EXPERT] = Field(
        100_000, ge=1, le=10**9, title="Histories to generate", description="More take longer and leave less noise."
    )
    charts: Annotated[bool, EXPERT] = Field(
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
