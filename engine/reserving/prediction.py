"""The prediction error of a regression with a log link (England and Verrall 2002)."""

import numpy as np

from engine.arrays import Bools, Floats

# Directions with less than this share of the largest information are taken as not estimable.
NEGLIGIBLE = 1e-12


def inverse_root(information: Floats) -> Floats:
    """R such that R R' is a generalised inverse. It has as many columns as the matrix has rank."""
    # On a unit diagonal, a small origin is not mistaken for a redundant one.
    scale = np.sqrt(np.diag(information))
    scale[scale == 0] = 1
    values, vectors = np.linalg.eigh(information / np.outer(scale, scale))
    kept = values > NEGLIGIBLE * values[-1]
    root: Floats = vectors[:, kept] / np.sqrt(values[kept]) / scale[:, None]
    return root


def prediction_se(
    design: Floats, means: Floats, future: Bools, information: Floats, dispersion: float, power: float = 1.0
) -> tuple[float, Floats]:
    """The root of phi (sum of future m^power + g' information^-1 g), in total and by origin; g sums future m x."""
    to_come = np.where(future, means, 0.0)
    process = (to_come**power).sum(axis=1)
    gradients = (to_come[:, None, :] @ design.reshape(*means.shape, -1))[:, 0]
    loadings = gradients @ inverse_root(information)
    total = process.sum() + (loadings.sum(axis=0) ** 2).sum()
    return float(np.sqrt(dispersion * total)), np.sqrt(dispersion * (process + (loadings**2).sum(axis=1)))
