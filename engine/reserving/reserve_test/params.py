"""The settings of the reserving test."""

from typing import Annotated

from pydantic import Field, field_validator

from engine.params import EXPERT, Control
from engine.reserving.catalogue import TITLES, MethodName
from engine.reserving.method_params import MethodParams
from engine.reserving.reading.params import TriangleParams
from engine.reserving.worlds import USUAL_STRENGTH, Reference

WORLDS: dict[Reference, str] = {
    "odp": "Steady: every year develops alike",
    "mack": "Steady, as Mack assumes",
    "gamma": "Steady, with noise in proportion to payments",
    "inflation": "Claims inflation takes off",
    "settlement": "Claims settle faster each year",
    "legislative": "A new law cuts later payments",
    "claims": "Single claims, settling faster each year",
}


class _OwnParams(TriangleParams):
    methods: Annotated[list[MethodName], Control(labels=TITLES)] = Field(
        ["mack", "odp", "bootstrap"],
        min_length=1,
        title="Reserving methods",
        description="The first is the one you use. The others are shown for comparison.",
    )
    reference: Annotated[Reference, Control(labels=WORLDS)] = Field(
        "odp", title="Reference world", description="How claims really behave. Completed squares need none."
    )
    strength: float | None = Field(
        None,
        gt=-1,
        le=1,
        title="Strength of the change",
        description="If blank: 0.1 for inflation, 0.03 for faster settlement and 0.3 for a new law.",
    )
    severity: Annotated[float, EXPERT] = Field(
        1,
        ge=-3,
        le=3,
        title="Change, against the usual one",
        description="With no strength given: 2 doubles each world's usual change, and −1 reverses it.",
    )
    trials: Annotated[int | None, EXPERT] = Field(
        None,
        ge=1,
        le=1_000_000,
        title="Generated squares",
        description="More give a smaller simulation error. If blank: 1,000, or 250 in the world of single claims.",
    )
    draws: Annotated[int, EXPERT] = Field(
        1000, ge=10, le=100_000, title="Draws for each square", description="For the methods that simulate a range."
    )
    size: Annotated[int, EXPERT] = Field(
        10, ge=3, le=120, title="Years in a square", description="Your own triangle keeps its own shape."
    )
    dispersion: Annotated[float, EXPERT] = Field(
        10, ge=1e-6, le=1e6, title="Dispersion", description="A payment's variance over its mean, with no file."
    )
    cv: Annotated[float, EXPERT] = Field(
        0.1,
        ge=1e-6,
        le=10,
        title="Noise in proportion to payments",
        description="A payment's standard deviation over its mean, in that world only.",
    )

    @field_validator("methods")
    @classmethod
    def _each_once(cls, names: list[MethodName]) -> list[MethodName]:
        return list(dict.fromkeys(names))

    @property
    def squares(self) -> int:
        """Single claims take longer, and a what-if must still reach them."""
        return self.trials or (250 if self.reference == "claims" else 1000)

    @property
    def change(self) -> float:
        """The strength in force. A steady world has none."""
        if self.reference not in USUAL_STRENGTH:
            return 0.0
        return self.severity * USUAL_STRENGTH[self.reference] if self.strength is None else self.strength


class ReserveTestParams(MethodParams, _OwnParams):
    """In this order of bases, the form lists the test's settings before those of single methods."""
