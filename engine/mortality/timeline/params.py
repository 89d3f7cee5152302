from typing import Annotated

from pydantic import Field, field_validator

from engine.mortality.params import Day, ExtractParams
from engine.params import Control


class TimelineParams(ExtractParams):
    earlier_extract_date: Annotated[Day | None, Control(of_the_file=True)] = Field(
        None, title="Date of the earlier extract", description="The day that file was taken, if you give one."
    )
    later_extract_date: Annotated[Day | None, Control(of_the_file=True)] = Field(
        None, title="Date of the later extract", description="The day that file was taken, if you give one."
    )
    factors: Annotated[list[str], Control(widget="columns")] = Field(
        ["sex"],
        title="Allow for",
        description="A changing mix of these is not taken for a change in mortality. Age is always allowed for.",
    )
    bandwidth_days: int = Field(
        61,
        ge=1,
        le=3653,
        title="Days to average over",
        description="The death rate on a day is the mean over this many days around it: an odd number.",
    )
    knots_per_year: float = Field(
        4,
        gt=0,
        le=52,
        title="Bends a year in the level",
        description="The knots of the fitted curve: one a year shows the trend, four the seasons, six or more a shock.",
    )

    @field_validator("bandwidth_days")
    @classmethod
    def _centred(cls, days: int) -> int:
        if days % 2 == 0:
            raise ValueError("it must be odd, so that a day lies at the centre")
        return days
