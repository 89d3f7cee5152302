"""The settings of the capital study."""

import re
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from engine.capital.factors import LARGEST_VALUE, Number
from engine.capital.model.margins import Text
from engine.capital.words import FAMILIES, period
from engine.params import EXPERT, Control
from engine.reading.spec import FileParams

USUAL_DF = 5.0
YOUR_SCENARIO = "Your scenario"
# What a form offers. The param takes any degrees of freedom, and any shift.
USUAL_ALTERNATIVES = {
    "gaussian": "Extremes do not cluster (Gaussian)",
    "t:10": "Extremes cluster a little (t, 10 df)",
    "t:5": "Extremes cluster (t, 5 df)",
    "t:3": "Extremes cluster strongly (t, 3 df)",
    "shift:0.1": "Correlations 10 points worse",
    "shift:0.25": "Correlations 25 points worse",
    "shift:-0.1": "Correlations 10 points milder",
    "independent": "Independent risks",
}


class CapitalParams(FileParams):
    scenarios: Annotated[dict[Text, dict[str, Number]], Control(widget="grid")] = Field(
        {},
        max_length=100,
        title="Named scenarios",
        description="Paste a table: a row for each scenario, its name first, and a column for each factor that moves.",
    )
    sensitivities: Annotated[list[str], Control(labels=USUAL_ALTERNATIVES)] = Field(
        ["gaussian", "t:10", "t:5"],
        max_length=20,
        title="Alternatives to try",
        description="Other ways of joining the risks. The SCR is worked out again under each.",
        examples=[["gaussian", "independent", "t:7", "shift:0.15"]],
    )
    copula: Annotated[Literal["gaussian", "t"] | None, Control(labels=FAMILIES)] = Field(
        None, title="How risks are joined", description="A copula to use in place of the model's own."
    )
    df: float | None = Field(
        None,
        ge=1,
        le=1e6,
        title="Degrees of freedom",
        description="For a t copula in place of the model's own: the fewer, the more extremes cluster.",
    )
    base: Annotated[Number | None, Control(of_the_file=True)] = Field(
        None,
        title="Unstressed value",
        description="What the proxy and any heavy runs give when nothing moves; 0 if they already give changes.",
    )
    error_bound: float | None = Field(
        None,
        ge=0,
        le=LARGEST_VALUE,
        title="The proxy's largest error",
        description="In money. Give it to list the scenarios worth running again in the full model.",
    )
    trials: Annotated[int, EXPERT] = Field(
        1_000_000,
        ge=100,
        le=100_000_000,
        title="Scenarios to simulate",
        description="Four times as many halve the noise.",
    )
    level: Annotated[float, EXPERT] = Field(
        0.995, ge=0.5, le=0.99999, title="Confidence level", description="0.995 sets capital at the 1-in-200 loss."
    )
    max_degree: Annotated[int, EXPERT] = Field(
        3, ge=1, le=10, title="Highest degree", description="Of the terms tried when a proxy is fitted to heavy runs."
    )
    repair: Annotated[bool, Control(expert=True, of_the_file=True)] = Field(
        False,
        title="Repair impossible correlations",
        description="Use the nearest valid matrix where the model's correlations contradict each other.",
    )

    @field_validator("scenarios", mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        return _pasted(given) if isinstance(given, str) else {} if given is None else given

    @field_validator("sensitivities")
    @classmethod
    def _known(cls, names: list[str]) -> list[str]:
        return list(dict.fromkeys(map(_alternative, names)))

    @property
    def rarity(self) -> str:
        """The level as in "a 1-in-200 year"."""
        return f"1-in-{period(1 - self.level)}"


def _alternative(written: str) -> str:
    name = re.sub(r"\s", "", written).lower()
    kind, _, size = name.partition(":")
    low, high = {"t": (1, 1e6), "shift": (-2, 2)}.get(kind, (1, 0))
    if name in ("gaussian", "independent") or (re.fullmatch(r"-?\d*\.?\d+", size) and low <= float(size) <= high):
        return name
    raise ValueError(
        f'"{written[:40]}" is not an alternative. Write gaussian, independent, t:5 (1 degree of freedom or more) or '
        "shift:0.1 (at most 2)"
    )


def _pasted(text: str) -> dict[str, dict[str, float]]:
    """Names in the first column. A blank cell leaves its factor unmoved."""
    from engine.reading.pasted import named_rows

    rows = named_rows(text) if text.strip() else {}
    return {name: {factor: value for factor, value in row.items() if value is not None} for name, row in rows.items()}
