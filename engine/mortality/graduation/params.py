from typing import Annotated, Literal

from pydantic import Field, field_validator

from engine.mortality.params import ExtractParams
from engine.params import EXPERT, Control

LawName = Literal["gompertz", "makeham", "perks", "beard", "makeham_beard", "hermite"]
LAW_NAMES = {
    "gompertz": "Gompertz",
    "makeham": "Makeham",
    "perks": "Perks",
    "beard": "Beard",
    "makeham_beard": "Makeham-Beard",
    "hermite": "Hermite",
}


class GraduationParams(ExtractParams):
    factors: Annotated[list[str], Control(widget="columns")] = Field(
        [], title="Risk factors", description="Columns that may affect mortality. They go in one at a time, in order."
    )
    laws: Annotated[list[LawName], Control(labels=LAW_NAMES)] = Field(
        ["gompertz"],
        min_length=1,
        title="Laws of mortality",
        description="All are fitted and ranked. The first gives the rates and annuities.",
    )
    interest: float = Field(
        0.03, ge=-0.05, le=0.5, title="Interest rate", description="For valuing annuities: 0.03 is 3% a year."
    )
    ages: list[Annotated[float, Field(ge=0, le=130)]] = Field(
        [65, 75, 85], min_length=1, max_length=131, title="Ages to quote", description="For rates and annuities."
    )
    profile: Annotated[dict[str, str | float], Control(widget="per_column", expert=True)] = Field(
        {},
        title="Quote rates for",
        description="The value of each risk factor. Otherwise its first level is used, or the average of a number.",
    )
    start_age: Annotated[int | None, EXPERT] = Field(
        None,
        ge=0,
        le=114,
        title="Start age",
        description="Life before this age is left out. If empty, the first age from 60 with enough lives.",
    )
    trials: Annotated[int, EXPERT] = Field(
        10_000,
        ge=100,
        le=1_000_000,
        title="Trials",
        description="How many sets of parameters to draw, to find how far an annuity could be out.",
    )

    @field_validator("laws", "ages")
    @classmethod
    def _each_once(cls, given: list[object]) -> list[object]:
        return list(dict.fromkeys(given))
