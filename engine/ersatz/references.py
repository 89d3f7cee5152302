"""A reference model: the world that generates the histories, and next year's loss."""

import math
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from engine.arrays import Floats
from engine.ersatz import tabulated
from engine.ersatz.families import FAMILIES, Family, Law
from engine.params import Control

__all__ = ["FAMILIES", "Family", "Reference"]

if TYPE_CHECKING:
    FamilyName = str
else:
    FamilyName = Literal[tuple(FAMILIES)]

LARGEST_AMOUNT, SMALLEST_AMOUNT = 1e18, 1e-12


class Reference(BaseModel):
    """Families are set by their mean, so a change of family or shape moves the tail and nothing else."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, validate_default=True, defer_build=True)

    family: Annotated[FamilyName, Control(labels={name: family.title for name, family in FAMILIES.items()})] = Field(
        "exponential", title="Family", description="The kind of curve that losses really follow."
    )
    mean: float | None = Field(
        None,
        ge=-LARGEST_AMOUNT,
        le=LARGEST_AMOUNT,
        title="Average loss",
        description="Left blank, it is 100, or 0 for the normal, logistic and Student t.",
    )
    sd: float | None = Field(
        None,
        ge=SMALLEST_AMOUNT,
        le=LARGEST_AMOUNT,
        title="Standard deviation",
        description="For the normal, logistic and Student t only. Left blank, it is 1.",
    )
    shape: float | None = Field(
        None, title="Shape", description="Sets how fat the tail is. Left blank, it takes the family's usual value."
    )
    rho: float = Field(
        0.0,
        gt=-1,
        lt=1,
        title="Bad years follow bad years",
        description="The correlation from one year to the next; 0 makes the years independent.",
    )
    future_scale: float = Field(
        1.0,
        ge=1e-6,
        le=1e6,
        title="Next year's loss is multiplied by",
        description="A change that the history gives no hint of; 1 is no change.",
    )
    future_shift: float = Field(
        0.0,
        ge=-LARGEST_AMOUNT,
        le=LARGEST_AMOUNT,
        title="Next year's loss is raised by",
        description="A fixed sum added after that multiple; 0 is no change.",
    )

    @model_validator(mode="before")
    @classmethod
    def _none_is_not_given(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {key: value for key, value in given.items() if value is not None or key not in cls.model_fields}

    @field_validator("mean", "sd", "shape")
    @classmethod
    def _suit_the_family(cls, value: float | None, info: ValidationInfo) -> float | None:
        if "family" not in info.data:
            return value
        family, key = FAMILIES[info.data["family"]], str(info.field_name)
        default, (low, high) = {
            "mean": (0, (-math.inf, math.inf)) if family.signed else (100, (SMALLEST_AMOUNT, math.inf)),
            "sd": (1 if family.signed else None, (0, math.inf)),
            "shape": (family.default_shape, family.shape_limits),
        }[key]
        if value is None:
            return None if default is None else float(default)
        if default is None:
            raise ValueError(f"the {family.adjective} family takes no {key}, so leave it out")
        if not low < value < high:
            limit = f"above {low:g}" if value <= low else f"below {high:g}"
            raise ValueError(f"the {key} of {family.adjective} losses must be {limit}")
        return value

    @property
    def signed(self) -> bool:
        return FAMILIES[self.family].signed

    @property
    def law(self) -> Law:
        family = FAMILIES[self.family]
        return family.law() if self.shape is None else family.law(self.shape)

    @property
    def past_mean(self) -> float:
        return self.mean or 0.0

    @property
    def future_mean(self) -> float:
        return self.future_shift + self.future_scale * self.past_mean

    @property
    def origin(self) -> float:
        """A loss is `origin` + `unit` × the family's standard form."""
        return self.past_mean if self.signed else 0.0

    @property
    def unit(self) -> float:
        return self.sd or self.past_mean

    @property
    def changes(self) -> bool:
        """Whether there is a black swan."""
        return self.future_scale != 1 or self.future_shift != 0

    def losses(self, hazards: Floats) -> Floats:
        """The past losses that are exceeded with chances exp(−hazards)."""
        slow = FAMILIES[self.family].slow
        losses = self.unit * (
            tabulated.losses(self.law, hazards, signed=self.signed) if slow else self.law.loss(hazards)
        )
        losses += self.origin
        return losses

    def true_percentiles(self, alphas: Floats) -> Floats:
        """What next year's loss exceeds with each chance, not knowing this year's."""
        return self.future_shift + self.future_scale * (self.origin + self.unit * self.law.loss(-np.log(alphas)))

    def breach_chances(self, capital: Floats, latest_scores: Floats | None) -> Floats:
        """P(Y > capital | history). With `rho` it is Φ((Φ⁻¹(S) + ρZ) / √(1 − ρ²)), Z being the latest year's score."""
        standard = (capital - (self.future_shift + self.future_scale * self.origin)) / (self.future_scale * self.unit)
        chances = self.law.survival(standard if self.signed else np.maximum(standard, 0, out=standard))
        if latest_scores is None:
            return chances
        shocks = (tabulated.normal_scores(-np.log(chances)) - self.rho * latest_scores) / math.sqrt(1 - self.rho**2)
        # The table's last entry is not quite zero.
        return np.exp(-tabulated.normal_hazards(shocks)) * (chances > 0)
