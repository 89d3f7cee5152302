"""The fitting methods by name: one registry for every study that tests them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.arrays import Floats
from engine.ersatz import bootstrap, fits


def _one(*_: float) -> float:
    return 1.0


def _bayes_mean_multiple(years: int) -> float:
    return years / (years - 1)


def _empirical_growth(years: int, alpha: float) -> float:
    return 1 / (years + 1 - fits.empirical_rank(years, alpha))


def _lognormal_growth(years: int, alpha: float, *, adjusted: bool) -> float:
    return (1 + fits.sd_multiple(years, alpha, adjusted=adjusted) * math.sqrt(years - 1)) / years


@dataclass(frozen=True)
class Method:
    """A way to turn a history into a model. It travels to workers, so its functions must pickle."""

    title: str
    # Fits "the ... method".
    name_in_text: str
    fit: Callable[[Floats], fits.Fit]
    # The family that it takes losses to follow, if any.
    assumes: str | None
    # Whether every loss must be above zero.
    positive: bool = True
    # Where the fitted mean is a multiple of the history's average: that multiple, given the years.
    mean_multiple: Callable[[int], float] | None = _one
    # Whether asking it for a higher confidence is the usual cure for a broken promise.
    adjustable: bool = False
    # Given the years and alpha: on losses of tail index a, the estimate has tail index a / growth.
    growth: Callable[[int, float], float] = _one


METHODS: dict[str, Method] = {
    "exp_plugin": Method("Plug-in", "plug-in", fits.exponential, "exponential", adjustable=True),
    "exp_bootstrap": Method("Bootstrap", "bootstrap", bootstrap.fit, "exponential"),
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
    "empirical": Method("Empirical", "empirical", fits.empirical, None, positive=False, growth=_empirical_growth),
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
