"""Six laws of mortality, each as ln mu with its derivatives.

In every law a life's factor terms add to the intercept, so that is the first parameter, and may be an array.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from engine.arrays import Floats

Numbers = Floats | float
# Ages are measured from here while fitting, which keeps the intercept and the slope nearly independent.
CENTRE = 75.0
HERMITE_AGES = (50.0, 110.0)


class Shape(NamedTuple):
    """ln mu and its gradient in the law's parameters. Its Hessian is the sum of c v v' over the `bends` (c, v)."""

    log_mu: Floats
    gradient: Sequence[Numbers]
    bends: Sequence[tuple[Floats, Sequence[Numbers]]] = ()


class Law(Hashable, Protocol):
    @property
    def terms(self) -> tuple[str, ...]: ...

    def shape(self, parameters: Sequence[Numbers], age: Floats) -> Shape: ...

    def start(self, level: float, slope: float) -> list[float]:
        """Parameters close to the Gompertz law with this ln mu at CENTRE and this slope."""

    def without(self, term: str) -> "Law":
        """The law that is left when the exponential of `term` runs to zero."""


@dataclass(frozen=True)
class Logistic:
    """mu = (m + e^z) / (1 + k e^z), with z = intercept + age (x - CENTRE), m = e^makeham and k = e^beard.

    m is 0 without a `makeham` term. Without a `beard` term k is 0, or for Perks 1.
    """

    extras: tuple[str, ...] = ()
    perks: bool = False

    @property
    def terms(self) -> tuple[str, ...]:
        return ("intercept", "age", *self.extras)

    def shape(self, parameters: Sequence[Numbers], age: Floats) -> Shape:
        given, x = dict(zip(self.terms, parameters, strict=True)), age - CENTRE
        z = log_mu = given["intercept"] + given["age"] * x
        slope: Numbers = 1.0
        extras: list[Floats] = []
        bends: list[tuple[Floats, list[Numbers]]] = []
        if "makeham" in given:
            log_mu, senescent = _log_sum(given["makeham"], z)
            slope = senescent
            extras.append(1 - senescent)
            bends.append((senescent * (1 - senescent), [1.0, x, *(-float(t == "makeham") for t in self.extras)]))
        if self.perks or "beard" in given:
            log_divisor, levelled = _log_sum(0.0, z + given.get("beard", 0.0))
            log_mu, slope = log_mu - log_divisor, slope - levelled
            extras += [] if self.perks else [-levelled]
            bends.append((levelled * (levelled - 1), [1.0, x, *(float(t == "beard") for t in self.extras)]))
        return Shape(log_mu, [slope, slope * x, *extras], bends)

    def start(self, level: float, slope: float) -> list[float]:
        return [level, slope, *({"makeham": -6.0, "beard": 0.0}[term] for term in self.extras)]

    def without(self, term: str) -> "Logistic":
        return Logistic(tuple(extra for extra in self.extras if extra != term))


def _log_sum(first: Numbers, second: Floats) -> tuple[Floats, Floats]:
    """ln(e^first + e^second), and the second's share of the sum. Several times quicker than `logaddexp`."""
    part = np.exp(second)
    whole = np.exp(first) + part
    return np.log(whole), part / whole


@dataclass(frozen=True)
class Hermite:
    """ln mu = intercept h00 + gradient_youngest h10 + oldest h01 on ages 50 to 110, and level outside them."""

    terms: tuple[str, ...] = ("intercept", "gradient_youngest", "oldest")

    def shape(self, parameters: Sequence[Numbers], age: Floats) -> Shape:
        youngest, oldest = HERMITE_AGES
        s = np.clip((age - youngest) / (oldest - youngest), 0, 1)
        h01 = s**2 * (3 - 2 * s)
        h00, h10 = 1 - h01, s * (1 - s) ** 2
        return Shape(parameters[0] * h00 + parameters[1] * h10 + parameters[2] * h01, [h00, h10, h01])

    def start(self, level: float, slope: float) -> list[float]:
        youngest, oldest = HERMITE_AGES
        return [level + slope * (youngest - CENTRE), slope * (oldest - youngest), level + slope * (oldest - CENTRE - 5)]

    def without(self, term: str) -> "Hermite":
        return self


GOMPERTZ = Logistic()
LAWS: dict[str, Law] = {
    "gompertz": GOMPERTZ,
    "makeham": Logistic(("makeham",)),
    "perks": Logistic(perks=True),
    "beard": Logistic(("beard",)),
    "makeham_beard": Logistic(("makeham", "beard")),
    "hermite": Hermite(),
}
