"""The settings of the cohort test."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from engine.params import EXPERT, Params

LAST_YEAR, LAST_PROJECTED_YEAR = 2020, 2050

Improvement = Annotated[float, Field(ge=-0.1, le=0.1)]


class CohortParams(Params):
    improvement_young: Improvement = Field(
        0.03,
        title="Yearly improvement, youngest age",
        description="How fast mortality truly falls at the youngest age: 0.03 is 3% a year.",
    )
    improvement_old: Improvement = Field(
        0.005,
        title="Yearly improvement, oldest age",
        description="The same at the oldest age. Ages between lie on a straight line.",
    )
    exposure: float = Field(
        100_000, ge=1, le=1e9, title="Lives at each age", description="Years lived at each age in each calendar year."
    )
    min_age: int = Field(60, ge=0, le=119, title="Youngest age", description="The first age in the data.")
    max_age: int = Field(89, ge=1, le=120, title="Oldest age", description="The last age in the data.")
    years: int = Field(30, ge=3, le=100, title="Years of data", description=f"Calendar years, ending in {LAST_YEAR}.")
    trials: Annotated[int, EXPERT] = Field(
        200, ge=1, le=10**9, title="Histories to generate", description="More take longer and leave less noise."
    )

    @model_validator(mode="after")
    def _ages_are_in_order(self) -> Self:
        if self.max_age <= self.min_age:
            raise ValueError("max_age must be above min_age")
        return self

    @property
    def first_year(self) -> int:
        return LAST_YEAR - self.years + 1

    @property
    def ages(self) -> int:
        return self.max_age - self.min_age + 1
