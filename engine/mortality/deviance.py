"""How far counts of deaths lie from those expected, by Poisson's likelihood."""

import numpy as np

from engine.arrays import Floats, Ints


def deviances(deaths: Ints | Floats, expected: Floats) -> Floats:
    """2 (d ln(d/e) - d + e), for whole numbers d."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(2 * (deaths * np.log(np.maximum(deaths, 1) / expected) - deaths + expected))


def deviance_residuals(deaths: Ints | Floats, expected: Floats) -> Floats:
    """The signed roots of the deviances, which chance would make about standard normal."""
    return np.asarray(np.sign(deaths - expected) * np.sqrt(np.maximum(deviances(deaths, expected), 0)))
