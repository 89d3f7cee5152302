"""The settings of the dependence study."""

from datetime import date
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from engine.arrays import Floats
from engine.capital.dependence.matrix import Matrix, pasted
from engine.capital.words import FAMILIES
from engine.params import EXPERT, Control
from engine.reading.spec import FileParams

Transform = Literal["none", "diff", "log_return"]

TRANSFORMS = {
    "log_return": "Proportional changes (a price or an index)",
    "diff": "Plain differences (a rate or a spread)",
    "none": "As it is (already a change)",
}
ORIENTATIONS = {"same": "The same way round", "opposite": "The other way round: its rise is the history's fall"}
COLUMNS = Control(widget="columns")
Level = Annotated[float, Field(ge=0.5, le=0.999999)]


class DependenceParams(FileParams):
    pair: Annotated[list[str] | None, COLUMNS] = Field(
        None,
        min_length=2,
        max_length=2,
        title="The two risks to test",
        description="The first two factors, unless you choose others.",
    )
    flip: Annotated[list[str] | None, COLUMNS] = Field(
        None, title="Factors whose fall hurts", description="For all the others, it is a rise that hurts."
    )
    transform: Annotated[Transform | dict[str, Transform] | None, Control(widget="per_column", labels=TRANSFORMS)] = (
        Field(None, title="Turn levels into changes", description="Risks are compared by their changes, not levels.")
    )
    rho: float | None = Field(
        None,
        gt=-1,
        lt=1,
        title="Correlation in the model",
        description="Positive if the two risks tend to hurt together. Left empty, it is the capital "
        "model's, or else fitted to the history.",
    )
    reference: Annotated[Literal["gaussian", "t"] | None, Control(labels=FAMILIES)] = Field(
        None, title="Copula in the model", description="Left empty, it is the capital model's, or else Gaussian."
    )
    df: float | None = Field(
        None,
        ge=0.5,
        le=1e6,
        title="Degrees of freedom of the t copula",
        description="The fewer, the more extremes cluster. Left empty, it is the capital model's, or else fitted.",
    )
    start: date | None = Field(None, title="From", description="The first date to use.")
    end: Annotated[date | None, Control(of_the_file=True)] = Field(
        None, title="To", description="The last date to use."
    )
    matrix: Annotated[Matrix | None, Control(widget="grid")] = Field(
        None,
        title="Correlation matrix to check",
        description="Paste a square table, with names in its first row and column. Left empty, the capital "
        "model's is checked, or else history's.",
    )
    factors: Annotated[list[str] | None, Control(widget="columns", expert=True)] = Field(
        None, min_length=2, title="Factors to include", description="Every column of numbers, unless you choose some."
    )
    tail_level: Annotated[Level, EXPERT] = Field(
        0.9, title="Level tested", description="Choose it before looking: 0.9 tests the worst tenth of the history."
    )
    levels: Annotated[list[Level] | None, EXPERT] = Field(
        None,
        max_length=500,
        title="Levels on the curve",
        description="Left empty: 0.50, 0.51 and so on to 0.99, and 0.995.",
    )
    window: Annotated[int, EXPERT] = Field(
        24, ge=3, le=10**6, title="Rows in a rolling spell", description="For the correlation through time."
    )
    trials: Annotated[int, EXPERT] = Field(
        5000, ge=20, le=10**9, title="Generated histories", description="They show what chance alone would allow."
    )
    in_model: Annotated[dict[str, str], Control(widget="per_column", expert=True)] = Field(
        {}, title="Its name in the capital model", description="Needed only where the two files' names differ."
    )
    orientation: Annotated[
        dict[str, Literal["same", "opposite"]], Control(widget="per_column", labels=ORIENTATIONS, expert=True)
    ] = Field({}, title="How the capital model measures it", description="Asked only where the two seem to disagree.")
    scr_trials: Annotated[int, EXPERT] = Field(
        500_000, ge=10_000, le=20_000_000, title="Scenarios for each SCR", description="Used to price the findings."
    )

    @field_validator("pair", "factors", mode="before")
    @classmethod
    def _none_chosen(cls, given: Any) -> Any:
        return None if given == [] else given

    @field_validator("matrix", mode="before")
    @classmethod
    def _read_pasted_table(cls, given: Any) -> Any:
        return (pasted(given) if given.strip() else None) if isinstance(given, str) else given

    @field_validator("transform", mode="before")
    @classmethod
    def _is_a_known_word(cls, given: Any) -> Any:
        # pydantic would report a miss on each side of the union.
        for word in given.values() if isinstance(given, dict) else [] if given is None else [given]:
            if word not in list(TRANSFORMS):
                raise ValueError(f"{word!r} is not one of {', '.join(TRANSFORMS)}")
        return given

    @model_validator(mode="after")
    def _dates_are_in_order(self) -> Self:
        if self.start and self.end and self.start > self.end:
            raise ValueError("start must not be after end")
        return self

    @property
    def tested_level(self) -> float:
        return round(self.tail_level, 6)

    def assuming(self, rho: float | None = None, df: float | None = None) -> Self:
        """With a capital model's copula for whatever was left unset. `df` None is the Gaussian."""
        reference = self.reference or ("gaussian" if df is None else "t")
        return self.model_copy(
            update={"rho": rho if self.rho is None else self.rho, "df": self.df or df, "reference": reference}
        )

    def level_grid(self) -> Floats:
        levels = [*np.arange(50, 100) / 100, 0.995] if self.levels is None else self.levels
        return np.array(sorted({round(float(level), 6) for level in [*levels, self.tail_level]}))
