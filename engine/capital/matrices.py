"""Correlation matrices."""

import numpy as np

from engine.arrays import Floats

# An eigenvalue this far below zero is rounding, not a contradiction.
LEAST_VALID_EIGENVALUE = -1e-10


def least_eigenvalue(matrix: Floats) -> float:
    return float(np.linalg.eigvalsh(matrix)[0])


def nearest_correlation(matrix: Floats) -> Floats:
    """The valid correlation matrix nearest in Frobenius distance.

    Higham's alternating projections with Dykstra's correction. Clipping the eigenvalues once is valid but not nearest.
    """
    if least_eigenvalue(matrix) >= LEAST_VALID_EIGENVALUE:
        return matrix
    # The projection onto a unit diagonal moves the diagonal alone, so the correction leaves the rest as it was given.
    corrected = matrix.copy()
    while True:
        values, vectors = np.linalg.eigh(corrected)
        clipped = (vectors * np.maximum(values, 0)) @ vectors.T
        shortfall = 1 - clipped.diagonal()
        if np.abs(shortfall).max() < 1e-9:
            break
        corrected += np.diag(shortfall)
    # Rescaling makes the diagonal exact and, unlike overwriting it, leaves no eigenvalue negative.
    scale = np.sqrt(clipped.diagonal())
    return np.asarray(np.clip((clipped + clipped.T) / (2 * np.outer(scale, scale)), -1, 1))
