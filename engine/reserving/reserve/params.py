"""What an actuary chooses for a reserve."""

import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationError, ValidatorFunctionWrapHandler, field_validator
from typing_extensions import TypeAliasType

from engine.errors import Value
from engine.params import EXPERT, Control
from engine.reserving.catalogue import TITLES, MethodName
from engine.reserving.method_params import MethodParams
from engine.reserving.reading.params import TriangleParams

# A type of its own, so that the form offers a box for text and not one for numbers alone.
Tail = TypeAliasType("Tail", Annotated[float, Field(ge=0.1, le=100)] | Literal["exponential"])


def _as_labelled(origin: Any) -> str:
    """2019, "2019-q3" or "2019-07", as the triangle spells them."""
    return re.sub(r"\s|-(?=\s*Q)", "", str(origin).upper())


def _as_list(methods: Any) -> Any:
    return [methods] if isinstance(methods, str) else methods


class LinkRatio(Value):
    """An origin's step from lag `development` to the next."""

    origin: Annotated[str, BeforeValidator(_as_labelled)]
    development: int = Field(ge=1)


class MainChoices(MethodParams):
    methods: Annotated[list[MethodName] | None, BeforeValidator(_as_list), Control(labels=TITLES)] = Field(
        None,
        min_length=1,
        title="Methods",
        description="The first is the one in use. If blank: the chain ladder family, and those that premium allows.",
    )
    booked: Annotated[float | None, Control(of_the_file=True)] = Field(
        None,
        ge=-1e18,
        le=1e18,
        title="Booked reserve",
        description="The undiscounted reserve held, in the file's unit. On incurred amounts give the IBNR alone.",
    )
    tail: Tail | None = Field(
        None,
        title="Tail factor",
        description="Growth after the last lag: 1 for none, a number such as 1.05, or the word exponential to fit it.",
    )

    @field_validator("tail", mode="wrap")
    @classmethod
    def _in_one_sentence(cls, tail: Any, check: ValidatorFunctionWrapHandler) -> Any:
        try:
            return check(tail)
        except ValidationError:
            raise ValueError('it must be a number from 0.1 to 100, or "exponential"') from None


class ReserveParams(TriangleParams, MainChoices):
    tail_from: Annotated[int, EXPERT] = Field(
        1, ge=1, le=1000, title="Fit the tail from lag", description="Steep early lags pull a fitted tail down."
    )
    last_n: Annotated[int | None, EXPERT] = Field(
        None,
        ge=2,
        le=1000,
        title="Latest diagonals to use",
        description="Keeps only the link ratios that end on this many latest diagonals.",
    )
    exclude: Annotated[list[LinkRatio], Control(hidden=True, of_the_file=True)] = Field(
        [], title="Link ratios left out", description="Each is an origin and the lag at which its step starts."
    )
    allow_empty_origins: Annotated[bool, Control(expert=True, of_the_file=True)] = Field(
        False,
        title="Allow young origins with nothing to date",
        description="The chain ladder holds no reserve for them, so the result is marked red.",
    )
    trials: Annotated[int, EXPERT] = Field(
        10_000, ge=10, le=1_000_000, title="Draws", description="For the methods that simulate."
    )
