"""The settings of the proxy study."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from engine.capital.factors import LARGEST_VALUE, Number
from engine.params import EXPERT, Control
from engine.reading.spec import FileParams

CONVENTIONS = {"loss": "Losses or liabilities: higher is worse", "own_funds": "Own funds or profit: lower is worse"}
REFINEMENTS = {"none": "None", "shift": "Shift", "rescale": "Rescale", "both": "Shift and rescale"}
REFINED_ON = {"all": "All scenarios", "capital": "Scenarios near the SCR"}
# The settings that the earlier test has of its own, each as earlier_NAME.
OF_ITS_DATE = ("scr", "base", "proxy_scale", "proxy_base")


class ProxyParams(FileParams):
    convention: Annotated[Literal["loss", "own_funds"] | None, Control(labels=CONVENTIONS)] = Field(
        None, title="The results are", description="Which way is bad: it decides which errors are unsafe."
    )
    scr: Annotated[float | None, Control(of_the_file=True)] = Field(
        None,
        gt=0,
        le=LARGEST_VALUE,
        title="SCR",
        description="The 1-in-200 loss that the proxy model gives, in the units of the full model's results.",
    )
    base: Annotated[Number | None, Control(of_the_file=True)] = Field(
        None,
        title="Unstressed value",
        description="The full model's result when nothing moves; 0 if the results are already changes.",
    )
    factors: Annotated[list[str], Control(widget="columns")] = Field(
        [], title="Risk factors", description="The columns to search for the cause of the error."
    )
    tolerance: float = Field(
        0.05, gt=0, le=1, title="Tolerance for one scenario", description="The error allowed, as a share of the SCR."
    )
    materiality: float = Field(
        0.02,
        gt=0,
        le=1,
        title="Limit for setting capital",
        description="The average error that would matter, as a share of the SCR.",
    )
    origin_materiality: float = Field(
        0.01,
        gt=0,
        le=1,
        title="Limit for monitoring",
        description="The average error that would matter in everyday movements, as a share of the SCR.",
    )
    refinement: Annotated[Literal["none", "shift", "rescale", "both"], Control(labels=REFINEMENTS)] = Field(
        "none",
        title="Refinement",
        description="Correct the proxy from some of the test errors, and judge the result on the others.",
    )
    earlier_scr: Annotated[float | None, Control(of_the_file=True)] = Field(
        None,
        gt=0,
        le=LARGEST_VALUE,
        title="SCR at the earlier date",
        description="With an earlier test: the SCR that the proxy model gave when it was calibrated.",
    )
    earlier_base: Annotated[Number | None, Control(of_the_file=True)] = Field(
        None,
        title="Unstressed value at the earlier date",
        description="With an earlier test: the full model's result then when nothing moves; 0 for changes.",
    )
    refinement_region: Annotated[Literal["all", "capital"], Control(expert=True, labels=REFINED_ON)] = Field(
        "all", title="Refine from", description="The scenarios whose errors the refinement may use."
    )
    refinement_share: Annotated[float, EXPERT] = Field(
        0.5,
        ge=0.1,
        le=0.9,
        title="Share spent on refining",
        description="The share of those scenarios used to refine; the rest judge the result.",
    )
    band: Annotated[float, EXPERT] = Field(
        0.25,
        gt=0,
        le=1,
        title="Reach of each region",
        description="How near to no loss, or to the SCR, a scenario must lie to count there, as a share of the SCR.",
    )
    coverage: Annotated[float, EXPERT] = Field(
        0.95, gt=0, le=0.999999, title="Share within tolerance", description="The share of scenarios that must pass."
    )
    proxy_scale: Annotated[Number | None, EXPERT] = Field(
        None,
        title="Multiply the proxy by",
        description="For a proxy in other units or of the other sign: 0.001 turns thousands into millions.",
    )
    proxy_base: Annotated[Number | None, Control(expert=True, of_the_file=True)] = Field(
        None,
        title="The proxy's unstressed value",
        description="After multiplying, where it differs from the full model's.",
    )
    earlier_proxy_scale: Annotated[Number | None, Control(expert=True, of_the_file=True)] = Field(
        None,
        title="Multiply the earlier proxy by",
        description="Where the earlier test needs another multiplier than today's.",
    )
    earlier_proxy_base: Annotated[Number | None, Control(expert=True, of_the_file=True)] = Field(
        None,
        title="The earlier proxy's unstressed value",
        description="After multiplying, where it differed from the full model's at the earlier date.",
    )

    @field_validator("proxy_scale", "earlier_proxy_scale")
    @classmethod
    def _not_zero(cls, scale: float | None) -> float | None:
        if scale == 0:
            raise ValueError("it cannot be 0")
        return scale

    @field_validator("scr", "earlier_scr", "tolerance", "materiality", "origin_materiality")
    @classmethod
    def _not_vanishing(cls, value: float | None) -> float | None:
        if value is not None and value < 1 / LARGEST_VALUE:
            raise ValueError("it is too near 0 to work with")
        return value

    def at_earlier_date(self) -> "ProxyParams":
        own = {name: getattr(self, f"earlier_{name}") for name in OF_ITS_DATE}
        return self.model_copy(update=own | {"proxy_scale": self.earlier_proxy_scale or self.proxy_scale})

    def of_scr(self, share: float) -> float:
        """A share of the SCR, in the run's unit."""
        assert self.scr is not None
        return share * self.scr

    def limit(self, region: str) -> float:
        """The average error that would matter in a region."""
        return self.of_scr(self.origin_materiality if region == "origin" else self.materiality)
