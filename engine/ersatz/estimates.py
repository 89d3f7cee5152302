"""Figures from weighted histories, with standard errors from the spread between replicates."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats


@dataclass(frozen=True)
class Tally:
    """The mean of some replicates and their sum of squares about it. Tallies add, so memory never grows."""

    replicates: int
    mean: Floats
    squares: Floats

    @classmethod
    def of(cls, replicate_means: Floats) -> "Tally":
        """Replicates lie along the last axis."""
        mean = replicate_means.mean(axis=-1)
        return cls(replicate_means.shape[-1], mean, np.square(replicate_means - mean[..., None]).sum(axis=-1))

    def __add__(self, other: "Tally") -> "Tally":
        replicates, gap = self.replicates + other.replicates, other.mean - self.mean
        share = other.replicates / replicates
        squares = self.squares + other.squares + gap * gap * self.replicates * share
        return Tally(replicates, self.mean + gap * share, squares)

    @property
    def standard_error(self) -> Floats:
        return np.sqrt(self.squares / (self.replicates * (self.replicates - 1)))


def replicate_means(values: Floats, weights: Floats, points: int) -> Floats:
    """The weighted mean of each run of `points` histories."""
    return np.asarray(np.einsum("ij,ij->i", values.reshape(-1, points), weights.reshape(-1, points)) / points)


@dataclass(frozen=True)
class Spread:
    """The law of a figure over weighted histories."""

    ordered: Floats
    # The share of the weight below each ordered value, then 1.
    shares: Floats

    @classmethod
    def of(cls, values: Floats, weights: Floats) -> "Spread":
        order = np.argsort(values)
        shares = np.zeros(len(values) + 1)
        np.cumsum(weights[order], out=shares[1:])
        return cls(values[order], shares / shares[-1])

    def quantiles(self, *levels: float) -> list[float]:
        return list(self.ordered[np.searchsorted(self.shares, levels) - 1])

    def share_below(self, limits: Floats) -> Floats:
        return self.shares[np.searchsorted(self.ordered, limits)]
