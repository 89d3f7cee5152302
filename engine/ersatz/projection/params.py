"""The settings of the projection study."""

from typing import Annotated, Any, Literal

from pydantic import Field, ValidatorFunctionWrapHandler, field_validator

from engine.ersatz.params import Level, alpha_of
from engine.ersatz.series import SeriesParams
from engine.params import EXPERT, Control

FEWEST_RATES, MOST_RATES, LONGEST_HORIZON = 5, 1000, 100
USUAL_HISTORIES = (10, 20, 50)
LARGEST_RATE = 0.5
TAILS = {"lower": "Low inflation", "upper": "High inflation"}


class ProjectionParams(SeriesParams):
    histories: list[Annotated[int, Field(ge=FEWEST_RATES, le=MOST_RATES)]] | None = Field(
        None,
        max_length=20,
        title="Years of data",
        description="The lengths of history to calibrate on. Leave blank for the file's own, or else 10, 20 and 50.",
    )
    horizons: list[Annotated[int, Field(ge=1, le=LONGEST_HORIZON)]] = Field(
        [1, 5, 10, 20],
        min_length=1,
        max_length=LONGEST_HORIZON,
        title="Years ahead",
        description="How far out to test the projection.",
    )
    confidence: Level = Field(0.99, title="Confidence", description="Of the bound: 0.99 promises 1 in 100.")
    tail: Annotated[Literal["lower", "upper"], Control(labels=TAILS)] = Field(
        "lower", title="The danger is", description="Which side of the projection has the bound to be tested."
    )
    mean_shift: float = Field(
        0,
        gt=-LARGEST_RATE,
        lt=LARGEST_RATE,
        title="Unnoticed shift in inflation",
        description="A change in the long-run mean just after the history ends: −0.01 is a fall of one point.",
    )
    mean: float = Field(
        0.047,
        gt=-LARGEST_RATE,
        lt=LARGEST_RATE,
        title="Long-run inflation, if no file",
        description="The mean yearly log growth of prices, as a fraction.",
    )
    persistence: float = Field(
        0.58,
        gt=-1,
        lt=1,
        title="Persistence, if no file",
        description="The share of a year's gap from the mean that lasts into the next.",
    )
    sd: float = Field(
        0.0425,
        gt=0,
        lt=LARGEST_RATE,
        title="Yearly shock, if no file",
        description="The standard deviation of a year's surprise, as a fraction.",
    )
    trials: Annotated[int, EXPERT] = Field(
        100_000, ge=1, le=10**9, title="Histories to generate", description="More take longer and leave less noise."
    )

    @field_validator("mean", "sd", "mean_shift", mode="wrap")
    @classmethod
    def _a_fraction(cls, given: Any, check: ValidatorFunctionWrapHandler) -> Any:
        if isinstance(given, int | float) and abs(given) >= LARGEST_RATE:
            raise ValueError(f"give it as a fraction, under {LARGEST_RATE} in size: 4.7% is 0.047")
        return check(given)

    @property
    def alpha(self) -> float:
        """The promised chance of a breach."""
        return alpha_of(self.confidence)
