"""Rank statistics. Observations run along the last axis, and any leading axes are separate samples."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Bools, Floats, Ints

Z_95 = 1.959964
# Runs this short are quicker to compare pair by pair than to sort.
SHORT_RUN = 16


def quantile_rank(level: float, size: int) -> int:
    """The `level` quantile of `size` values is the k-th smallest, never interpolated."""
    return max(1, math.ceil(level * size - 1e-9))


def average_ranks(values: Floats) -> Floats:
    """Ranks from 1, with ties sharing their average."""
    order = np.argsort(values, axis=-1)
    starts = _run_starts(np.take_along_axis(values, order, axis=-1))
    first = np.flatnonzero(starts)
    lengths = np.diff(first, append=starts.size)
    shared = np.repeat(first % values.shape[-1] + (lengths + 1) / 2, lengths)
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, shared.reshape(values.shape), axis=-1)
    return ranks


def correlation(x: Floats, y: Floats) -> Floats:
    """Pearson's, which on ranks is Spearman's. NaN where either is constant."""
    x, y = x - x.mean(axis=-1, keepdims=True), y - y.mean(axis=-1, keepdims=True)
    xy, xx, yy = (np.einsum("...i,...i", a, b) for a, b in ((x, y), (x, x), (y, y)))
    return cosine(xy, xx, yy)


def cosine(xy: Floats, xx: Floats, yy: Floats) -> Floats:
    """A correlation from its three sums of products."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(np.clip(xy / np.sqrt(xx * yy), -1, 1))


def spearman_interval(spearman: Floats, size: Ints) -> tuple[Floats, Floats]:
    """95%: tanh(atanh r ± z sqrt((1 + r²/2)/(n − 3))), the Bonett-Wright variance on Fisher's scale."""
    with np.errstate(divide="ignore", invalid="ignore"):
        centre, reach = np.arctanh(spearman), Z_95 * np.sqrt((1 + spearman**2 / 2) / (size - 3))
        return np.tanh(centre - reach), np.tanh(centre + reach)


def arachnitude(x_ranks: Floats, y_ranks: Floats) -> Floats:
    """The correlation of (2u − 1)² and (2v − 1)²: how far extremes of either sign coincide."""
    middle = (x_ranks.shape[-1] + 1) / 2
    return correlation((x_ranks - middle) ** 2, (y_ranks - middle) ** 2)


def kendall(x_ranks: Floats, y_ranks: Floats) -> Floats:
    """Tau-b from average ranks. Once sorted by x then y, the discordant pairs are the inversions of y."""
    size = x_ranks.shape[-1]
    x, y = (2 * x_ranks).astype(np.int64), (2 * y_ranks).astype(np.int64)
    both = np.sort(x << 32 | y, axis=-1)
    y_by_x = (both & 0xFFFFFFFF).astype(np.int32)
    pairs = size * (size - 1) / 2
    x_untied, y_untied = pairs - _tied_pairs(both >> 32), pairs - _tied_pairs(np.sort(y_by_x, axis=-1))
    untied = x_untied + y_untied - pairs + _tied_pairs(both)
    return cosine(untied - 2 * _inversions(y_by_x), x_untied, y_untied)


def _run_starts(ordered: NDArray[Any]) -> Bools:
    starts = np.ones(ordered.shape, dtype=bool)
    starts[..., 1:] = ordered[..., 1:] != ordered[..., :-1]
    return starts


def _tied_pairs(ordered: Ints) -> Floats:
    position = np.arange(ordered.shape[-1], dtype=np.int32)
    earlier_equals = position - np.maximum.accumulate(_run_starts(ordered) * position, axis=-1)
    return np.asarray(earlier_equals.sum(axis=-1, dtype=np.int64), dtype=float)


def _inversions(values: Ints) -> Ints:
    """Pairs out of order, by a merge sort: each merge moves a right-hand value past the larger left-hand ones."""
    batch, size = values.shape[:-1], values.shape[-1]

    def runs(length: int) -> Ints:
        # Padding is larger than every value, so it is never out of order.
        padded = np.full((*batch, size + -size % length), 2**30 - 1, dtype=np.int32)
        padded[..., :size] = values
        return padded.reshape(*batch, -1, length)

    short = np.ascontiguousarray(runs(SHORT_RUN).swapaxes(-1, -2))
    found = sum((short[..., :-gap, :] > short[..., gap:, :]).sum(axis=(-1, -2)) for gap in range(1, SHORT_RUN))
    half = SHORT_RUN
    while half < size:
        merged = runs(2 * half)
        merged <<= 1
        merged[..., half:] |= 1  # The last bit marks the right-hand run.
        merged.sort(axis=-1)
        merged &= 1
        after = merged.sum(axis=-2, dtype=np.int32) @ np.arange(2 * half)
        found = found + merged.shape[-2] * (half * (3 * half - 1) // 2) - after
        half *= 2
    return np.asarray(found)
