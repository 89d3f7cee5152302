"""A copula's latent normal or t coordinates, and the way from them to the factors' own values."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import gcd, log2

import numpy as np
from scipy import special

from engine.arrays import Floats, Singles
from engine.capital.model.margins import Factor, score_of_t, t_of_score

# The table ends at a chance of 6e-16, and its last lines run on from there.
FURTHEST_SCORE = 8.0
# Changing this moves priced findings' amounts, which a pack's replay holds to 1e-6.
CELLS_A_SIDE = 2048
LARGEST_UNTHREADED_PRODUCT = 2**18
# Eigenvalues below this are rounding: the factors are tied together in that direction.
SINGULAR = 1e-10


@dataclass(frozen=True, eq=False)
class Copula:
    """`df` None is the Gaussian."""

    correlations: Floats
    df: float | None = None

    @cached_property
    def root(self) -> Floats:
        """A with AA' = R. The symmetric root exists for singular matrices too, and moves smoothly with R."""
        values, vectors = np.linalg.eigh(self.correlations)
        return np.asarray((vectors * np.sqrt(np.where(values > SINGULAR, values, 0))) @ vectors.T)

    def scores(self, latent: Floats) -> Floats:
        return latent if self.df is None else score_of_t(latent, self.df)

    def latent(self, scores: Floats) -> Floats:
        return scores if self.df is None else t_of_score(scores, self.df)

    def uncorrelated(self, latent: Floats) -> Floats:
        """The shortest w with Aw = z, so that w'w = z'R⁻¹z. Factors lie along the last axis."""
        return np.asarray(latent @ self._inverse_root)

    @cached_property
    def _inverse_root(self) -> Floats:
        return np.asarray(np.linalg.pinv(self.root, rcond=SINGULAR, hermitian=True))

    def depth(self, scores: Floats) -> float:
        """Half-space depth: the latent tail beyond m, where m² = z'R⁻¹z."""
        if not np.isfinite(scores).all():
            return 0.0
        distance = np.linalg.norm(self.uncorrelated(self.latent(scores)))
        return float(special.ndtr(-distance) if self.df is None else special.stdtr(self.df, -distance))


def standard_normals(rng: np.random.Generator, rows: int, columns: int) -> Singles:
    """By Box and Muller, which on whole arrays is several times faster than numpy's ziggurat.

    A pair's radius stops at 6.76, which a true pair passes once in 8 billion.
    """
    pairs = (rows * columns + 1) // 2
    normals = rng.bit_generator.random_raw(pairs).view(np.uint32).astype(np.float32).reshape(2, pairs)
    radius, angle = normals
    radius += 0.5
    radius *= 2.0**-32
    np.log(radius, out=radius)
    radius *= -2
    np.sqrt(radius, out=radius)
    angle *= 2 * np.pi * 2.0**-32
    cosine = np.cos(angle)
    np.sin(angle, out=angle)
    angle *= radius
    radius *= cosine
    return normals.ravel()[: rows * columns].reshape(rows, columns)


def product(matrix: Singles, columns: Singles) -> Singles:
    """`matrix @ columns`, in strips too small for OpenBLAS to start threads, which would fight the simulation's own."""
    size = columns.shape[1]
    strip = gcd(size, 2 ** max(int(log2(LARGEST_UNTHREADED_PRODUCT / matrix.size)), 4))
    result = np.empty((len(matrix), size), np.float32)
    given, found = (part.reshape(len(part), -1, strip).swapaxes(0, 1) for part in (columns, result))
    np.matmul(matrix, given, out=found)
    return result


class MarginTable:
    """(value − base)/spread of each factor, as a straight line in the latent value z within each cell.

    Cells are even in log(1 + |z|), so the heaviest tail is followed as closely as the middle.
    """

    def __init__(self, factors: Sequence[Factor], df: float | None, base: Floats, spread: Floats) -> None:
        copula = Copula(np.eye(1), df)
        self.step = float(np.log1p(copula.latent(np.array(FURTHEST_SCORE)))) / CELLS_A_SIDE
        upper = np.expm1(self.step * np.arange(CELLS_A_SIDE + 1))
        upper_scores = copula.scores(upper)
        knots, scores = (np.concatenate([-half[:0:-1], half]) for half in (upper, upper_scores))
        values = (np.array([factor.value(scores) for factor in factors]) - base[:, None]) / spread[:, None]
        slopes = np.diff(values) / np.diff(knots)
        self.slopes = slopes.astype(np.float32).ravel()
        self.intercepts = (values[:, :-1] - slopes * knots[:-1]).astype(np.float32).ravel()
        self.middles = (CELLS_A_SIDE * (2 * np.arange(len(factors), dtype=np.int32) + 1))[:, None]

    def __call__(self, latent: Singles) -> Singles:
        place = np.abs(latent)
        place += 1
        np.log(place, out=place)
        place *= 1 / self.step
        outward = place.astype(np.int32)
        outward.clip(0, CELLS_A_SIDE - 1, out=outward)
        # The sign bit, spread over the word, turns cell c into −c − 1 below zero.
        outward ^= latent.view(np.int32) >> 31
        outward += self.middles
        cells = outward.astype(np.intp)
        values = self.slopes.take(cells, mode="wrap")
        values *= latent
        values += self.intercepts.take(cells, mode="wrap", out=place)
        return values
