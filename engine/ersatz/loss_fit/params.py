"""The settings of the loss-fit study."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from engine.ersatz.likelihood import CURVES
from engine.ersatz.own_methods import MethodList, methods_field
from engine.ersatz.params import Level, PromiseParams
from engine.ersatz.series import SeriesParams
from engine.params import EXPERT, Control

LossKind = Literal["loss", "profit", "return", "price"]
FamilyName = Literal["exponential", "lognormal", "gamma", "weibull", "gpd", "normal", "logistic", "t4"]

KINDS: dict[LossKind, str] = {
    "loss": "Losses or claims: large is bad",
    "profit": "Profits: negative is bad",
    "return": "Returns on an investment",
    "price": "Prices or index levels",
}
FAMILY_TITLES = {family: curve.title for family, curve in CURVES.items()}


class LossFitParams(SeriesParams, PromiseParams):
    kind: Annotated[LossKind | None, Control(labels=KINDS, of_the_file=True)] = Field(
        None, title="The figures are", description="Left blank, you are asked, unless they are plainly losses."
    )
    block: int = Field(
        1, ge=1, le=1000, title="Rows in each period", description="12 turns months into years; 1 leaves rows alone."
    )
    confidence: Level = Field(
        0.995, title="Confidence", description="The percentile to estimate: 0.995 is exceeded once in 200 periods."
    )
    methods: MethodList = methods_field("Left blank, all that suit are compared, and none is taken to be in use.")
    window: int | None = Field(
        None,
        ge=3,
        title="Backtest window",
        description="Forecast each period from this many before it, and count the breaches. Leave blank to skip.",
    )
    families: Annotated[list[FamilyName] | None, Control(labels=FAMILY_TITLES, expert=True)] = Field(
        None, title="Curves to test", description="Left blank, every curve that suits the data is tested for fit."
    )
    threshold: Annotated[float | None, EXPERT] = Field(
        None,
        ge=-1e100,
        le=1e100,
        title="The tail starts at a loss of",
        description="Left blank, the tail is the worst tenth of the losses.",
    )
    starts: Annotated[list[Annotated[int, Field(ge=0)]] | None, EXPERT] = Field(
        None,
        max_length=1000,
        title="Later starts to try",
        description="How many of the oldest rows to leave out each time. Leave blank for the usual ones.",
    )
    trials: Annotated[int, EXPERT] = Field(
        999, ge=99, le=10**6, title="Samples for each test of fit", description="More take longer and leave less noise."
    )

    @field_validator("families", "starts")
    @classmethod
    def _each_once(cls, items: list[object] | None) -> list[object] | None:
        return items and list(dict.fromkeys(items))
