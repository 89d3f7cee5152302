"""The grid of penalties, and the held-out deviance of each."""

import numpy as np

from engine.arrays import Bools, Floats
from engine.reserving.deviance import poisson_deviance
from engine.reserving.lasso.basis import Basis, Design
from engine.reserving.lasso.solver import ROUNDING, Fit, path

FOLDS = 8
# A fold only ranks the penalties, so it is solved less closely than the final fit.
FOLD_TOLERANCE = 1e-2
# Keeps a wild held-out forecast finite. It still loses.
LARGEST_LOG = 200.0
# On a large noisy triangle the smallest penalties fit only noise, and would take most of the time.
MANY_TERMS = 200
PATIENCE = 10


def penalty_grid(design: Design, y: Floats) -> Floats:
    """Five decades down from the least penalty that leaves every term out."""
    largest = float(np.abs(design.products(y - 1)).max()) / len(y)
    return max(largest, ROUNDING) * np.logspace(0, -5, 51)


def held_out_deviances(basis: Basis, known: Bools, y: Floats, penalties: Floats) -> Floats:
    """The total over the folds, until a fold cannot fit or the fits are large and long past their best."""
    folds = np.full(known.shape, -1)
    folds[known] = np.arange(len(y)) % FOLDS
    held_out = [(Design(basis, folds == fold), y[fold::FOLDS]) for fold in range(FOLDS)]
    paths = [
        path(Design(basis, known & (folds != fold)), y[folds[known] != fold], penalties, FOLD_TOLERANCE)
        for fold in range(FOLDS)
    ]
    totals = []
    for fits in zip(*paths, strict=False):
        totals.append(sum(_deviance(fit, *cells) for fit, cells in zip(fits, held_out, strict=True)))
        if len(fits[0].terms) > MANY_TERMS and len(totals) - np.argmin(totals) > PATIENCE:
            break
    return np.array(totals)


def _deviance(fit: Fit, design: Design, y: Floats) -> float:
    return poisson_deviance(y, np.exp(fit.log_means(design).clip(-LARGEST_LOG, LARGEST_LOG)))
