from typing import Annotated, Self

from pydantic import Field, model_validator

from engine.mortality.params import ExtractParams
from engine.params import EXPERT, Control


class SurvivalParams(ExtractParams):
    group_by: Annotated[list[str], Control(widget="columns")] = Field(
        ["sex"],
        max_length=6,
        title="Compare by",
        description="One curve is drawn for each combination of these columns; with none, one for all lives.",
    )
    start_age: int | None = Field(
        None,
        ge=0,
        le=114,
        title="Start age",
        description="The curves follow those alive at this age. If empty, the first from 60 with enough lives.",
    )
    horizon_age: Annotated[float, EXPERT] = Field(
        100, gt=0, le=130, title="Count years of life up to age", description="Life expectancy stops at this age."
    )

    @model_validator(mode="after")
    def _horizon_follows_start(self) -> Self:
        if self.start_age is not None and self.horizon_age <= self.start_age:
            raise ValueError("horizon_age must be above start_age")
        return self
