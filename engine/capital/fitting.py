"""Fitting Gaussian and t copulas to ranks. Observations run along the last axis; leading axes are separate samples.

Whatever depends on the degrees of freedom is smooth in 1/df, so it is worked out at a few Chebyshev points and
read off the polynomial through them.
"""

import itertools
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike
from scipy import special

from engine.arrays import Floats
from engine.capital import copulas, ranks, tails

LEAST_DF, MOST_DF = 2.0, 50.0
# Ranks that agree exactly would have an infinite likelihood at a correlation of 1.
MOST_RHO = 0.999999
DF_GRID = np.geomspace(LEAST_DF, MOST_DF, 4097)
LIKELIHOOD_NODES = 13
FITS = (*itertools.product(("gaussian", "t"), ("spearman", "kendall", "mpl")), ("t", "arachnitude"))


@dataclass(frozen=True)
class Fit:
    """`df` is None for a Gaussian copula."""

    rho: Floats
    df: Floats | None
    loglik: Floats


def rho_from_spearman(spearman: Floats) -> Floats:
    """Exact for a Gaussian copula, and close for a t."""
    return np.asarray(2 * np.sin(np.pi * spearman / 6))


def rho_from_kendall(kendall: Floats) -> Floats:
    return np.asarray(np.sin(np.pi * kendall / 2))


def rho_from_tail(level: float, joint_count: ArrayLike, tail_count: float, df: float | None = None) -> Floats:
    """The correlation that gives the joint count. None matches no point or all, so it is kept ½ inside."""
    counts, position = np.unique(joint_count, return_inverse=True)
    share = np.clip(counts, 0.5, tail_count - 0.5) / tail_count
    return copulas.matching_rho(level, (1 - level) * share, df)[position]


class Sample:
    """The average ranks of two risks, with the scores that its fits share."""

    def __init__(self, x_ranks: Floats, y_ranks: Floats) -> None:
        self.size = x_ranks.shape[-1]
        self.spearman = ranks.correlation(x_ranks, y_ranks)
        self._ranks = x_ranks, y_ranks
        # Quantiles are slow, so each is found once for a distance from the middle rank, whichever side it is on.
        from_middle = (2 * np.stack([x_ranks, y_ranks])).astype(np.int64) - (self.size + 1)
        seen = np.bincount(np.abs(from_middle).ravel()) > 0
        self._upper_levels = 0.5 + np.flatnonzero(seen) / (2 * (self.size + 1))
        self._x, self._y = (np.cumsum(seen) - 1)[np.abs(from_middle)] + len(self._upper_levels) * (from_middle < 0)

    @cached_property
    def kendall(self) -> Floats:
        return ranks.kendall(*self._ranks)

    @cached_property
    def arachnitude(self) -> Floats:
        return ranks.arachnitude(*self._ranks)

    def fit(self, copula: str, method: str) -> Fit:
        """A `gaussian` or `t` copula by one of the methods in `FITS`."""
        if method == "arachnitude":
            return self.t_arachnitude()
        if method == "mpl":
            return self.t_mpl() if copula == "t" else self.gaussian_mpl()
        rho = rho_from_kendall(self.kendall) if method == "kendall" else rho_from_spearman(self.spearman)
        return self.t(rho) if copula == "t" else self.gaussian(rho)

    def gaussian(self, rho: Floats) -> Fit:
        """The likelihood of a Gaussian copula at a correlation found another way."""
        (a, b), r = self._normal_moments, np.clip(rho, -MOST_RHO, MOST_RHO)
        return Fit(r, None, -self.size / 2 * (np.log1p(-(r**2)) + (r**2 * a - 2 * r * b) / (1 - r**2)))

    def gaussian_mpl(self) -> Fit:
        """The best root of r³ − B r² + (A − 1) r − B, which is not the correlation of the normal scores."""
        a, b = self._normal_moments
        companion = np.zeros((*a.shape, 3, 3))
        companion[..., 0, :] = np.stack([b, 1 - a, b], axis=-1)
        companion[..., 1, 0] = companion[..., 2, 1] = 1
        # The real part of a complex root is no maximum, so it loses the comparison.
        roots = self.gaussian(np.moveaxis(np.linalg.eigvals(companion).real.astype(float), -1, 0))
        return self.gaussian(np.take_along_axis(roots.rho, roots.loglik.argmax(axis=0)[None], axis=0)[0])

    def t(self, rho: Floats) -> Fit:
        """The t copula with the likeliest df at a correlation found another way."""
        rho = np.clip(rho, -MOST_RHO, MOST_RHO)
        logliks = self._t_logliks(rho)
        df = DF_GRID[_across_df(logliks).argmax(axis=-1)]
        return Fit(rho, df, _at_df(logliks, df))

    def t_mpl(self) -> Fit:
        """The top of the profile likelihood in df."""
        rho = np.clip(rho_from_kendall(self.kendall), -0.99, 0.99)
        rhos, logliks = [], []
        for scores in self._t_scores:
            rho = scores.likeliest_rho(rho)
            rhos.append(rho)
            logliks.append(scores.loglik(rho))
        profile = np.stack(logliks, axis=-1)
        df = DF_GRID[_across_df(profile).argmax(axis=-1)]
        return Fit(np.clip(_at_df(np.stack(rhos, axis=-1), df), -MOST_RHO, MOST_RHO), df, _at_df(profile, df))

    def t_arachnitude(self) -> Fit:
        """The t copula with the sample's Spearman and, as nearly as df in [2, 50] allows, its arachnitude."""
        along_df = [
            [np.interp(self.spearman, spearman, values) for values in (rho, arachnitude)]
            for rho, spearman, arachnitude in _moment_table()
        ]
        rhos, arachnitudes = np.moveaxis(np.array(along_df), 0, -1)
        df = DF_GRID[np.abs(_across_df(arachnitudes) - self.arachnitude[..., None]).argmin(axis=-1)]
        rho = np.clip(_at_df(rhos, df), -MOST_RHO, MOST_RHO)
        return Fit(rho, df, _at_df(self._t_logliks(rho), df))

    def _squares_and_product(self, quantiles: Floats) -> tuple[Floats, Floats]:
        signed = np.concatenate([quantiles, -quantiles])
        x, y = signed.take(self._x), signed.take(self._y)
        product = x * y
        x *= x
        x += np.square(y, out=y)
        return x, product

    @cached_property
    def _normal_moments(self) -> tuple[Floats, Floats]:
        """A = mean(x² + y²) and B = mean(xy) of the normal scores."""
        squares, product = self._squares_and_product(special.ndtri(self._upper_levels))
        return squares.mean(axis=-1), product.mean(axis=-1)

    @cached_property
    def _t_scores(self) -> list["_TScores"]:
        nodes = _df_nodes(LIKELIHOOD_NODES)
        quantiles = special.stdtrit(nodes[:, None], self._upper_levels)
        # The margins' part of the likelihood needs only how often each distance from the middle occurs.
        levels = len(self._upper_levels)
        counts = tails.counts_at(np.concatenate([self._x, self._y], axis=-1), 2 * levels)
        margins = (counts[..., :levels] + counts[..., levels:]) @ np.log1p(quantiles**2 / nodes[:, None]).T
        return [
            _TScores(df, *self._squares_and_product(quantiles[at]), margins[..., at]) for at, df in enumerate(nodes)
        ]

    def _t_logliks(self, rho: Floats) -> Floats:
        return np.stack([scores.loglik(rho) for scores in self._t_scores], axis=-1)


@dataclass(frozen=True)
class _TScores:
    """x² + y², xy and Σ ln((1 + x²/df)(1 + y²/df)), where x and y are the t quantiles of the ranks."""

    df: float
    squares: Floats
    product: Floats
    margins: Floats

    def _spread(self, rho: Floats) -> Floats:
        """x² − 2ρxy + y² + df (1 − ρ²)."""
        spread = -2 * rho[..., None] * self.product
        spread += self.squares
        spread += (self.df * (1 - rho**2))[..., None]
        return spread

    def loglik(self, rho: Floats) -> Floats:
        df, spread = self.df, self._spread(rho)
        constant = special.gammaln(df / 2 + 1) + special.gammaln(df / 2) - 2 * special.gammaln((df + 1) / 2)
        each = constant + (df / 2 + 1) * np.log(df) + (df + 1) / 2 * np.log1p(-(rho**2))
        joint = np.log(spread, out=spread).sum(axis=-1)
        return np.asarray(spread.shape[-1] * each + (df + 1) / 2 * self.margins - (df / 2 + 1) * joint)

    def likeliest_rho(self, rho: Floats) -> Floats:
        """Newton's method in atanh ρ, from `rho`. Two steps usually do."""
        df, size = self.df, self.squares.shape[-1]
        mean = np.full(size, 1 / size)
        for _ in range(50):
            inverse, w = self._spread(rho), 1 - rho**2
            np.reciprocal(inverse, out=inverse)
            pull = df * rho[..., None] + self.product
            pull *= inverse
            curvature = df * (inverse @ mean) + 2 * np.vecdot(pull, pull) / size
            slope = (df + 2) * w * (pull @ mean) - (df + 1) * rho
            bend = (df + 2) * w**2 * curvature - (df + 1) * (1 + rho**2)
            # Far from the top the likelihood need not be concave: then step uphill by a bounded amount.
            step = np.clip(slope / np.maximum(2 * rho * slope - bend, 0.05), -0.5, 0.5)
            previous, rho = rho, np.asarray(np.clip(np.tanh(np.arctanh(rho) + step), -MOST_RHO, MOST_RHO))
            if (np.abs(rho - previous) < 1e-3 * w).all():
                break
        return rho


def _position(df: Floats) -> Floats:
    """1/df, stretched onto [−1, 1]."""
    return 2 * (1 / df - 1 / MOST_DF) / (1 / LEAST_DF - 1 / MOST_DF) - 1


def _df_nodes(count: int) -> Floats:
    return 1 / np.interp(chebyshev.chebpts2(count), [-1, 1], [1 / MOST_DF, 1 / LEAST_DF])


def _weights(df: Floats, count: int) -> Floats:
    """What each node's value counts for in the polynomial at `df`."""
    at_nodes = chebyshev.chebvander(chebyshev.chebpts2(count), count - 1)
    return np.asarray(chebyshev.chebvander(_position(df), count - 1) @ np.linalg.inv(at_nodes)).reshape(*df.shape, -1)


def _at_df(values: Floats, df: Floats) -> Floats:
    return np.asarray((values * _weights(df, values.shape[-1])).sum(axis=-1))


def _across_df(values: Floats) -> Floats:
    return values @ _grid_weights(values.shape[-1])


@cache
def _grid_weights(count: int) -> Floats:
    return np.ascontiguousarray(_weights(DF_GRID, count).T)


@cache
def _moment_table() -> list[tuple[Floats, Floats, Floats]]:
    """At each of seven df, fine grids of ρ with its Spearman and arachnitude, which are odd and even in it."""
    coarse, fine = chebyshev.chebpts1(14), np.linspace(-1, 1, 2001)
    table = []
    for df in _df_nodes(7):
        spearman, arachnitude = copulas.rank_moments(np.sin(np.pi / 2 * coarse[7:]), df)
        mirrored = np.stack([np.append(-spearman[::-1], spearman), np.append(arachnitude[::-1], arachnitude)], axis=1)
        spearman, arachnitude = chebyshev.chebval(fine, chebyshev.chebfit(coarse, mirrored, 13))
        table.append((np.sin(np.pi / 2 * fine), np.maximum.accumulate(spearman), arachnitude))
    return table
