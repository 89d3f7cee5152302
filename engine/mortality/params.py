"""The settings of every study that reads an extract."""

from datetime import date
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from engine.params import EXPERT, Control
from engine.reading.spec import FileParams

ALIVE_WITH_END_DATE = {
    "dead": "They died on that date",
    "leaver": "They left alive on that date",
    "ignore": "They are still in payment: ignore the date",
}
Day = Annotated[date, Field(ge=date(1000, 1, 1), lt=date(2099, 1, 1))]


class ExtractParams(FileParams):
    extract_date: Annotated[Day | None, Control(of_the_file=True)] = Field(
        None, title="Extract date", description="The day the file was taken from the system. A file of ages needs none."
    )
    study_start: Day | None = Field(
        None, title="Study from", description="The first day to count. Leave it empty to start at the first entry."
    )
    study_end: Annotated[Day | None, Control(of_the_file=True)] = Field(
        None, title="Study to", description="The last day to count. Leave it empty to go on to the extract date."
    )
    pension_increase: Annotated[float, EXPERT] = Field(
        0,
        ge=-0.2,
        le=0.5,
        title="Yearly pension increase",
        description="Brings ended pensions up to the extract date, as the living have had increases: 0.03 is 3%.",
    )
    pension_bands: Annotated[list[float], EXPERT] = Field(
        [5000, 15000],
        min_length=1,
        max_length=19,
        title="Pension bands",
        description="The pensions at which a new band starts, smallest first.",
    )
    alive_with_end_date: Annotated[
        Literal["dead", "leaver", "ignore"] | None, Control(expert=True, of_the_file=True, labels=ALIVE_WITH_END_DATE)
    ] = Field(None, title="Alive, yet with an end date", description="What such rows mean. We ask if there are any.")
    max_rejected_share: Annotated[float, Control(expert=True, of_the_file=True)] = Field(
        0.05,
        ge=0,
        le=1,
        title="Most rows that may be faulty",
        description="The study stops if faults take more than this share of the rows or of the deaths: 0.05 is 5%.",
    )

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if any(low >= high for low, high in pairwise(self.pension_bands)):
            raise ValueError("pension_bands must rise from each cut point to the next")
        for name, last in (("study_end", self.study_end), ("extract_date", self.extract_date)):
            if self.study_start and last and self.study_start > last:
                raise ValueError(f"study_start must not be after {name}")
        return self
