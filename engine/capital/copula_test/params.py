"""The settings of the copula test."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from engine.capital.words import FAMILIES
from engine.params import EXPERT, Control, Params

Method = Literal[
    "gaussian_spearman",
    "gaussian_kendall",
    "gaussian_mpl",
    "gaussian_tail_match",
    "t_spearman",
    "t_kendall",
    "t_mpl",
    "t_arachnitude",
]
METHODS: dict[str, str] = {
    "gaussian_spearman": "Gaussian by Spearman",
    "gaussian_kendall": "Gaussian by Kendall",
    "gaussian_mpl": "Gaussian by likelihood",
    "gaussian_tail_match": "Gaussian by tail matching",
    "t_spearman": "Student t by Spearman",
    "t_kendall": "Student t by Kendall",
    "t_mpl": "Student t by likelihood",
    "t_arachnitude": "Student t by arachnitude",
}
ORACLE = "oracle"
USUAL_DF = 4.0


class CopulaTestParams(Params):
    methods: Annotated[list[Method] | None, Control(labels=METHODS)] = Field(
        None,
        title="Fitting methods",
        description="The first is the one you use. Left empty, all are compared and none is graded.",
    )
    family: Annotated[Literal["gaussian", "t"] | None, Control(labels=FAMILIES)] = Field(
        None,
        title="The true copula",
        description="Left empty, it is a t if you give degrees of freedom, else Gaussian.",
    )
    rho: float = Field(
        0.5, gt=-1, lt=1, title="True correlation", description="Positive if the two risks tend to hurt together."
    )
    df: float | None = Field(
        None,
        ge=0.5,
        le=1e6,
        title="Degrees of freedom of a true t copula",
        description="The fewer, the more extremes cluster.",
    )
    months: int = Field(
        192, ge=20, le=100_000, title="Months of history", description="Each method is fitted to these."
    )
    level: float = Field(
        0.995, ge=0.5, le=0.999999, title="Level forecast", description="0.995 is the 1-in-200 joint shock."
    )
    holdout: Annotated[int, EXPERT] = Field(
        12, ge=1, le=10_000, title="Months held back", description="They follow the history, and test its forecast."
    )
    tail_level: Annotated[float, EXPERT] = Field(
        0.9, ge=0.5, le=0.999999, title="Level for tail matching", description="0.9 matches the worst tenth of months."
    )
    trials: Annotated[int, EXPERT] = Field(
        1000, ge=2, le=10**9, title="Generated histories", description="More give a smaller simulation error."
    )

    @field_validator("methods", mode="before")
    @classmethod
    def _as_a_list(cls, given: Any) -> Any:
        """One name alone is the method in use, to be compared with all the others."""
        if isinstance(given, str):
            return list(dict.fromkeys([given, *METHODS]))
        return None if given == [] else given

    @property
    def true_df(self) -> float | None:
        """None for a Gaussian."""
        return None if self.family == "gaussian" else self.df or (USUAL_DF if self.family == "t" else None)

    @property
    def compared(self) -> list[str]:
        return list(dict.fromkeys(self.methods or METHODS))

    @property
    def tested_level(self) -> float:
        return round(self.level, 6)

    @property
    def levels(self) -> list[float]:
        return sorted({0.9, 0.95, 0.99, self.tested_level})
