"""The Poisson deviance, by which the lasso and the neural network are tuned and compared."""

import numpy as np
from scipy.special import xlogy

from engine.arrays import Floats


def poisson_deviance(actual: Floats, means: Floats) -> float:
    """2 sum (Y ln(|Y|/m) - Y + m). A negative Y has no deviance; taking its size keeps differences between fits."""
    return float(2 * np.sum(xlogy(actual, np.abs(actual)) - xlogy(actual, means) - actual + means))
