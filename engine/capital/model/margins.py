"""Risk factors, each with its one-year distribution as a map from a normal score to a value, and back."""

from abc import abstractmethod
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict, Field, model_validator
from scipy import special

from engine.arrays import Floats
from engine.capital.factors import LARGEST_VALUE, Number
from engine.capital.words import in_words

Spread = Annotated[float, Field(gt=0, le=LARGEST_VALUE)]
DegreesOfFreedom = Annotated[float, Field(ge=1, le=1e6)]
Text = Annotated[str, Field(max_length=100)]
# Below this a t quantile overflows on its way, even with one degree of freedom.
_LEAST_CHANCE = 1e-100


class Part(BaseModel):
    """A part of a model file."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        defer_build=True,
        str_strip_whitespace=True,
        coerce_numbers_to_str=True,
    )


def t_of_score(score: ArrayLike, df: float) -> Floats:
    """The t value as likely as a normal score. It works from the smaller tail, so that no chance rounds to 1."""
    return np.asarray(np.copysign(special.stdtrit(df, np.maximum(special.ndtr(-np.abs(score)), _LEAST_CHANCE)), score))


def score_of_t(t: ArrayLike, df: float) -> Floats:
    return np.asarray(np.copysign(special.ndtri(np.maximum(special.stdtr(df, -np.abs(t)), _LEAST_CHANCE)), t))


class Factor(Part):
    name: Annotated[Text, Field(min_length=1)]
    label: Text = ""
    unit: Text = ""

    @model_validator(mode="before")
    @classmethod
    def _labelled(cls, given: Any) -> Any:
        if isinstance(given, dict) and not given.get("label"):
            return given | {"label": in_words(str(given.get("name", "")))[:100]}
        return given

    @abstractmethod
    def value(self, score: ArrayLike) -> Floats:
        """The factor's value at a standard normal score. It never falls as the score rises."""

    @abstractmethod
    def score(self, value: ArrayLike) -> Floats:
        """The normal score of a value: infinite for one that the factor can never reach."""

    @property
    def base(self) -> float:
        """The median."""
        return float(self.value(0.0))

    def quantile(self, level: ArrayLike) -> Floats:
        return self.value(special.ndtri(level))


class Normal(Factor):
    distribution: Literal["normal"] = "normal"
    mean: Number
    sd: Spread

    def value(self, score: ArrayLike) -> Floats:
        return np.asarray(self.mean + self.sd * np.asarray(score, dtype=float))

    def score(self, value: ArrayLike) -> Floats:
        return np.asarray((np.asarray(value, dtype=float) - self.mean) / self.sd)


class StudentT(Factor):
    distribution: Literal["student_t"] = "student_t"
    location: Number
    scale: Spread
    df: DegreesOfFreedom

    def value(self, score: ArrayLike) -> Floats:
        return self.location + self.scale * t_of_score(np.asarray(score, dtype=float), self.df)

    def score(self, value: ArrayLike) -> Floats:
        return score_of_t((np.asarray(value, dtype=float) - self.location) / self.scale, self.df)


class Lognormal(Factor):
    distribution: Literal["lognormal"] = "lognormal"
    mu: float = Field(ge=-50, le=50)
    sigma: float = Field(gt=0, le=5)
    shift: Number = 0

    def value(self, score: ArrayLike) -> Floats:
        return np.asarray(self.shift + np.exp(self.mu + self.sigma * np.asarray(score, dtype=float)))

    def score(self, value: ArrayLike) -> Floats:
        with np.errstate(divide="ignore"):
            return np.asarray(
                (np.log(np.maximum(np.asarray(value, dtype=float) - self.shift, 0)) - self.mu) / self.sigma
            )


class Percentiles(Factor):
    """Straight in the normal score between the given points, with the end segments extended."""

    distribution: Literal["percentiles"] = "percentiles"
    probabilities: tuple[float, ...] = Field(min_length=2, max_length=10_000)
    values: tuple[Number, ...]

    @model_validator(mode="after")
    def _rising(self) -> Self:
        if len(self.probabilities) != len(self.values):
            raise ValueError(
                f"there are {len(self.probabilities)} probabilities and {len(self.values)} values. Give one of each "
                "for every point"
            )
        if not all(0 < chance < 1 for chance in self.probabilities):
            raise ValueError("probabilities must lie strictly between 0 and 1. Write 99.5% as 0.995")
        points = list(pairwise(zip(*self.knots, strict=True)))
        if any(low[0] == high[0] for low, high in points):
            raise ValueError("probabilities must all differ. Remove the repeat")
        if any(low[1] > high[1] for low, high in points) or min(self.values) == max(self.values):
            raise ValueError("values must rise with their probabilities. Give the least value the least probability")
        return self

    @property
    def knots(self) -> tuple[Floats, Floats]:
        """The scores of the given points, rising, and their values."""
        order = np.argsort(self.probabilities)
        return special.ndtri(np.array(self.probabilities)[order]), np.array(self.values)[order]

    def value(self, score: ArrayLike) -> Floats:
        scores, values = self.knots
        at = np.asarray(score, dtype=float)
        segment = np.searchsorted(scores[1:-1], at, "right")
        return np.asarray(values[segment] + (np.diff(values) / np.diff(scores))[segment] * (at - scores[segment]))

    def score(self, value: ArrayLike) -> Floats:
        """Where a flat stretch gives many scores one value, the score nearest 0."""
        scores, values = self.knots
        at = np.asarray(value, dtype=float)
        segment = np.where(at > self.base, *(np.searchsorted(values[1:-1], at, side) for side in ("left", "right")))
        with np.errstate(divide="ignore", invalid="ignore"):
            found = scores[segment] + (at - values[segment]) * np.diff(scores)[segment] / np.diff(values)[segment]
        return np.where(at == self.base, 0.0, found)


DISTRIBUTIONS: dict[str, type[Factor]] = {
    "normal": Normal,
    "student_t": StudentT,
    "lognormal": Lognormal,
    "percentiles": Percentiles,
}
