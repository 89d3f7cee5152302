"""The families of reference models, each in its standard form: mean 1, or if it is signed, mean 0 and sd 1.

A loss is found from its hazard H = −ln S(loss), which keeps full precision in both tails.
"""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import special

from engine.arrays import Floats


class Law(Hashable, Protocol):
    @property
    def tail_index(self) -> float:
        """Moments of this order and above are infinite."""

    def survival(self, loss: Floats) -> Floats: ...

    def loss(self, hazard: Floats) -> Floats: ...


@dataclass(frozen=True)
class GeneralisedPareto:
    """S = (1 + ξx/σ)^(−1/ξ) with σ = 1 − ξ. It is the exponential at ξ = 0, and the Lomax of shape 1/ξ above."""

    xi: float

    @property
    def tail_index(self) -> float:
        return 1 / self.xi if self.xi > 0 else math.inf

    def survival(self, loss: Floats) -> Floats:
        if abs(self.xi) < 1e-12:
            return np.exp(-loss)
        return np.exp(np.log1p(np.maximum(loss * (self.xi / (1 - self.xi)), -1)) / -self.xi)

    def loss(self, hazard: Floats) -> Floats:
        return hazard if abs(self.xi) < 1e-12 else np.expm1(self.xi * hazard) * ((1 - self.xi) / self.xi)


@dataclass(frozen=True)
class Gamma:
    shape: float
    tail_index = math.inf

    def survival(self, loss: Floats) -> Floats:
        return np.asarray(special.gammaincc(self.shape, self.shape * loss))

    def loss(self, hazard: Floats) -> Floats:
        lower = special.gammaincinv(self.shape, -np.expm1(-hazard))
        upper = special.gammainccinv(self.shape, np.exp(-hazard))
        return np.asarray(np.where(hazard < 1, lower, upper) / self.shape)


@dataclass(frozen=True)
class Weibull:
    shape: float
    tail_index = math.inf

    def survival(self, loss: Floats) -> Floats:
        return np.exp(-np.power(loss * math.gamma(1 + 1 / self.shape), self.shape))

    def loss(self, hazard: Floats) -> Floats:
        return np.power(hazard, 1 / self.shape) / math.gamma(1 + 1 / self.shape)


@dataclass(frozen=True)
class Lognormal:
    shape: float
    tail_index = math.inf

    def survival(self, loss: Floats) -> Floats:
        return Normal().survival(np.log(loss) / self.shape + self.shape / 2)

    def loss(self, hazard: Floats) -> Floats:
        return np.exp(self.shape * (Normal().loss(hazard) - self.shape / 2))


@dataclass(frozen=True)
class Normal:
    tail_index = math.inf

    def survival(self, loss: Floats) -> Floats:
        return np.asarray(special.ndtr(-loss))

    def loss(self, hazard: Floats) -> Floats:
        return np.asarray(-special.ndtri_exp(-hazard))


@dataclass(frozen=True)
class Logistic:
    tail_index = math.inf

    def survival(self, loss: Floats) -> Floats:
        return np.asarray(special.expit(-loss * (math.pi / math.sqrt(3))))

    def loss(self, hazard: Floats) -> Floats:
        return np.log(np.expm1(hazard)) * (math.sqrt(3) / math.pi)


@dataclass(frozen=True)
class StudentT:
    degrees: float

    @property
    def tail_index(self) -> float:
        return self.degrees

    def survival(self, loss: Floats) -> Floats:
        return np.asarray(special.stdtr(self.degrees, -loss / math.sqrt(1 - 2 / self.degrees)))

    def loss(self, hazard: Floats) -> Floats:
        above, below = np.exp(-hazard), -np.expm1(-hazard)
        size = special.stdtrit(self.degrees, np.minimum(above, below)) * math.sqrt(1 - 2 / self.degrees)
        return np.asarray(np.copysign(size, below - above))


@dataclass(frozen=True)
class Family:
    """`adjective` fits "ten years of ... losses". A `signed` family can give gains as well as losses."""

    title: str
    adjective: str
    law: Callable[..., Law]
    signed: bool = False
    default_shape: float | None = None
    # Sensible ends for a slider: the thinnest tail, then the fattest.
    shape_range: tuple[float, float] | None = None
    # A shape must lie strictly between these, for the mean (and any sd) to exist and the losses to fit in a float.
    shape_limits: tuple[float, float] = (-math.inf, math.inf)
    # Whether finding a loss is slow enough for generated losses to be read from a table.
    slow: bool = False


FAMILIES: dict[str, Family] = {
    "exponential": Family("Exponential", "exponential", lambda: GeneralisedPareto(0)),
    "pareto": Family("Pareto", "Pareto", lambda shape: GeneralisedPareto(1 / shape), False, 4, (10, 1.5), (1, 1e9)),
    "gamma": Family("Gamma", "gamma", Gamma, False, 2, (5, 0.3), (0.001, 1e7), slow=True),
    "weibull": Family("Weibull", "Weibull", Weibull, False, 0.8, (2, 0.4), (0.02, 1e4)),
    "lognormal": Family("Lognormal", "lognormal", Lognormal, False, 1, (0.2, 2), (1e-6, 20), slow=True),
    "gpd": Family("Generalised Pareto", "generalised Pareto", GeneralisedPareto, False, 0.25, (-0.2, 0.7), (-10, 1)),
    "normal": Family("Normal", "normal", Normal, True, slow=True),
    "logistic": Family("Logistic", "logistic", Logistic, True),
    "student_t": Family("Student t", "Student t", StudentT, True, 4, (30, 2.5), (2, 1e9), slow=True),
}
