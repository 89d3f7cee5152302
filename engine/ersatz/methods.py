"""The fitting methods by name: one registry for every study that tests them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.arrays import Floats
from engine.ersatz import averaging, bootstrap, fits, gpd, laplace, sequential, skewed, symmetric


def _one(*_: float) -> float:
    return 1.0


def _bayes_mean_multiple(years: int) -> float:
    return years / (years - 1)


def _empirical_growth(years: int, alpha: float) -> float:
    return 1 / (years + 1 - fits.empirical_rank(years, alpha))


def _lognormal_growth(years: int, alpha: float, *, adjusted: bool) -> float:
    return (1 + fits.sd_multiple(years, alpha, adjusted=adjusted) * math.sqrt(years - 1)) / years


def _weibull_growth(years: int, alpha: float) -> float:
    """The log of the estimate is proportional to the log of a lone outlier."""
    return math.log(skewed.weibull(np.exp(np.eye(years, 1))).percentile(alpha)[0])


def _resistant_growth(years: int, _alpha: float, *, one_in: int) -> float:
    """For a fit that runs away only when more than one loss in `one_in` does."""
    return 1 / (years // one_in + 1)


def _second_largest_growth(*_: float) -> float:
    return 0.5


@dataclass(frozen=True)
class Method:
    """A way to turn a history into a model. It travels to workers, so its functions must pickle."""

    title: str
    # Fits "the ... method".
    name_in_text: str
    fit: Callable[[Floats], fits.Fit]
    # The family that it takes losses to follow, if any. It need not be one that a reference can have.
    assumes: str | None
    # Whether every loss must be above zero.
    positive: bool = True
    # Where the fitted mean is a multiple of the history's average: that multiple, given the years.
    mean_multiple: Callable[[int], float] | None = _one
    # Whether asking it for a higher confidence is the usual cure for a broken promise.
    adjustable: bool = False
    # Given the years and alpha: on losses of tail index a, the estimate has tail index a / growth.
    growth: Callable[[int, float], float] = _one
    # Rough seconds of one core to fit a history of some twenty losses and read one percentile, divided among them.
    seconds_per_loss: float = 1.5e-9


METHODS: dict[str, Method] = {
    "exp_plugin": Method("Plug-in", "plug-in", fits.exponential, "exponential", adjustable=True),
    "exp_bootstrap": Method("Bootstrap", "bootstrap", bootstrap.fit, "exponential", seconds_per_loss=2e-8),
    "exp_bayes1": Method("Bayes 1", "Bayes 1", partial(fits.exponential_bayes, order=1), "exponential"),
    "exp_bayes0": Method(
        "Bayes 0",
        "Bayes 0",
        partial(fits.exponential_bayes, order=0),
        "exponential",
        mean_multiple=_bayes_mean_multiple,
    ),
    "exp_max_multiplier": Method(
        "Max multiplier", "maximum multiplier", fits.maximum_multiple, "exponential", mean_multiple=None
    ),
    "empirical": Method(
        "Empirical", "empirical", fits.empirical, None, positive=False, growth=_empirical_growth, seconds_per_loss=5e-9
    ),
    "normal_mle": Method(
        "Normal", "normal", partial(fits.normal, adjusted=False), "normal", positive=False, adjustable=True
    ),
    "normal_adjusted": Method(
        "Adjusted normal", "adjusted normal", partial(fits.normal, adjusted=True), "normal", positive=False
    ),
    "lognormal_mle": Method(
        "Lognormal",
        "lognormal",
        partial(fits.lognormal, adjusted=False),
        "lognormal",
        mean_multiple=None,
        adjustable=True,
        growth=partial(_lognormal_growth, adjusted=False),
    ),
    "lognormal_adjusted": Method(
        "Adjusted lognormal",
        "adjusted lognormal",
        partial(fits.lognormal, adjusted=True),
        "lognormal",
        mean_multiple=None,
        growth=partial(_lognormal_growth, adjusted=True),
    ),
    "gamma_mle": Method("Gamma", "gamma", skewed.gamma, "gamma", seconds_per_loss=1e-8),
    "weibull_mle": Method(
        "Weibull",
        "Weibull",
        skewed.weibull,
        "weibull",
        mean_multiple=None,
        growth=_weibull_growth,
        seconds_per_loss=2e-8,
    ),
    "gpd_mle": Method(
        "Generalised Pareto",
        "generalised Pareto",
        gpd.maximum_likelihood,
        "gpd",
        mean_multiple=None,
        growth=partial(_resistant_growth, one_in=2),
        seconds_per_loss=5e-8,
    ),
    "gpd_pwm": Method(
        "Pareto by moments",
        "Pareto-by-moments",
        gpd.weighted_moments,
        "gpd",
        growth=_second_largest_growth,
        seconds_per_loss=1e-8,
    ),
    "logistic_mle": Method(
        "Logistic",
        "logistic",
        symmetric.logistic,
        "logistic",
        positive=False,
        mean_multiple=None,
        seconds_per_loss=4e-8,
    ),
    "t4_mle": Method(
        "Student t4",
        "Student t4",
        symmetric.t4,
        "student_t",
        positive=False,
        mean_multiple=None,
        growth=partial(_resistant_growth, one_in=5),
        seconds_per_loss=5e-8,
    ),
    "laplace_tilted": Method(
        "Tilted Laplace", "tilted Laplace", laplace.fit, "laplace", positive=False, seconds_per_loss=3e-8
    ),
    "sequential": Method(
        "Test and choose",
        "test-and-choose",
        sequential.fit,
        "symmetric",
        positive=False,
        mean_multiple=None,
        seconds_per_loss=5e-8,
    ),
    "model_average": Method(
        "Model average",
        "model-averaging",
        averaging.fit,
        "symmetric",
        positive=False,
        mean_multiple=None,
        seconds_per_loss=3.5e-7,
    ),
}


def default_methods(*, signed: bool) -> list[str]:
    return [name for name, method in METHODS.items() if method.assumes == ("normal" if signed else "exponential")]


def read_off(fit: fits.Fit, losses: Floats, alpha: float) -> tuple[Floats, int]:
    """The fitted percentiles, and how many failed. Those take the empirical one: dropping them would flatter."""
    percentiles = fit.percentile(alpha)
    failed = ~np.isfinite(percentiles)
    if failed.any():
        percentiles[failed] = fits.empirical(losses[:, failed]).percentile(alpha)
    return percentiles, int(np.count_nonzero(failed))
