"""The curves that can be fitted by maximum likelihood, and so tested against the history they were fitted to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from engine.arrays import Floats
from engine.ersatz import fits, gpd, skewed, symmetric
from engine.ersatz.newton import quietly


class CurveFit(fits.Fit, Protocol):
    """A parameter that the curve does not fit is None. `losses` has a column for each fitted history."""

    @property
    def shape(self) -> Floats | None: ...

    @property
    def location(self) -> Floats | None: ...

    @property
    def scale(self) -> Floats: ...

    def cdf(self, losses: Floats) -> Floats: ...

    def log_likelihood(self, losses: Floats) -> Floats:
        """Summed over each history."""


class ExponentialCurve(fits.Exponential):
    shape = location = None

    @property
    def scale(self) -> Floats:
        return self.mean

    @quietly
    def cdf(self, losses: Floats) -> Floats:
        return -np.expm1(losses / -self.mean)

    @quietly
    def log_likelihood(self, losses: Floats) -> Floats:
        return np.asarray(-(losses / self.mean).sum(axis=0) - len(losses) * np.log(self.mean))


class LognormalCurve(fits.Lognormal):
    """Its shape is the sd of the logs, and its scale the exponential of their mean."""

    location = None

    @property
    def shape(self) -> Floats:
        return self.logs.sd

    @property
    def scale(self) -> Floats:
        return np.exp(self.logs.mean)

    @quietly
    def cdf(self, losses: Floats) -> Floats:
        return self._of_logs.cdf(np.log(losses))

    @quietly
    def log_likelihood(self, losses: Floats) -> Floats:
        logs = np.log(losses)
        return np.asarray(self._of_logs.log_likelihood(logs) - logs.sum(axis=0))

    @property
    def _of_logs(self) -> symmetric.Symmetric:
        return symmetric.Symmetric(symmetric.NORMAL, self.logs.mean, self.logs.sd)


def _exponential(losses: Floats) -> ExponentialCurve:
    return ExponentialCurve(fits.exponential(losses).mean)


def _lognormal(losses: Floats) -> LognormalCurve:
    return LognormalCurve(fits.lognormal(losses, adjusted=False).logs)


def _logistic_draws(rng: np.random.Generator, size: tuple[int, int], _shape: float) -> Floats:
    """ln(1/u − 1), in place: `rng.logistic` takes twice as long."""
    odds = rng.random(size)
    np.reciprocal(odds, out=odds)
    odds -= 1
    return np.log(odds, out=odds)


@dataclass(frozen=True)
class Curve:
    title: str
    # Its name in `METHODS`.
    method: str
    fit: Callable[[Floats], CurveFit]
    # Draws from it at any location and scale, given a generator, a size and a shape.
    draw: Callable[[np.random.Generator, tuple[int, int], float], Floats]
    # Whether every loss must be above zero.
    positive: bool = True
    # Whether the law of its distance from a sample depends on the shape.
    shape_matters: bool = False
    # Longer histories are judged against samples of this length, rescaled.
    longest_sample: int = 100


CURVES: dict[str, Curve] = {
    "exponential": Curve("Exponential", "exp_plugin", _exponential, lambda rng, size, _: rng.exponential(size=size)),
    "lognormal": Curve("Lognormal", "lognormal_mle", _lognormal, lambda rng, size, _: np.exp(rng.normal(size=size))),
    "gamma": Curve(
        "Gamma",
        "gamma_mle",
        skewed.gamma,
        # With a very small shape a draw can round to zero.
        lambda rng, size, shape: np.maximum(rng.standard_gamma(shape, size), np.finfo(float).tiny),
        shape_matters=True,
    ),
    "weibull": Curve("Weibull", "weibull_mle", skewed.weibull, lambda rng, size, _: rng.exponential(size=size)),
    "gpd": Curve(
        "Generalised Pareto",
        "gpd_mle",
        gpd.maximum_likelihood,
        lambda rng, size, shape: np.expm1(shape * rng.exponential(size=size)) / shape,
        shape_matters=True,
        # How often its shape is held at a bound depends on the length.
        longest_sample=5000,
    ),
    "normal": Curve(
        "Normal", "normal_mle", symmetric.normal, lambda rng, size, _: rng.standard_normal(size), positive=False
    ),
    "logistic": Curve("Logistic", "logistic_mle", symmetric.logistic, _logistic_draws, positive=False),
    "t4": Curve(
        "Student t4",
        "t4_mle",
        symmetric.t4,
        lambda rng, size, _: rng.standard_t(4, size),
        positive=False,
        longest_sample=256,
    ),
}
