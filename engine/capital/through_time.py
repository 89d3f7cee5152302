"""Spearman's correlation over parts of a history, ranked afresh in each part. NaN where either risk is constant."""

import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from engine.arrays import Floats, Ints
from engine.capital import ranks

BLOCK_POINTS = 2**16


def rolling_spearman(x: Floats, y: Floats, window: int) -> Floats:
    """One value for each full window, by its last row."""
    if window > len(x):
        return np.empty(0)
    windows, block = sliding_window_view(np.stack([x, y]), window, axis=-1), max(1, BLOCK_POINTS // window)
    ranked = (ranks.average_ranks(windows[:, first : first + block]) for first in range(0, windows.shape[1], block))
    return np.concatenate([ranks.correlation(*both) for both in ranked])


def spearman_from_start(x: Floats, y: Floats) -> Floats:
    """One value for each start, using every row from there on, in time n^1.5 rather than n² log n.

    Twice a row's centred rank is the sum of the signs of its differences from the other rows. So adding a row changes
    each rank by a sign, and a block of about √n rows can be added from running totals over the rows already in.
    """
    x_codes, y_codes = (np.unique(values[::-1], return_inverse=True)[1] for values in (x, y))
    size, block = len(x), max(32, math.isqrt(len(x) // 2))
    products = [_rank_products(x_codes[: old + block], y_codes[: old + block], old) for old in range(0, size, block)]
    return ranks.cosine(np.concatenate(products), _rank_squares(x_codes), _rank_squares(y_codes))[::-1]


def _rank_squares(codes: Ints) -> Floats:
    """Σ a² over each first m rows, where a is twice the centred rank: (m³ − Σ ties³)/3."""
    order = np.argsort(codes, kind="stable")
    earlier_equals = np.empty(len(codes))
    earlier_equals[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    earlier = np.arange(len(codes))
    return np.asarray(np.cumsum(earlier * (earlier + 1) - earlier_equals * (earlier_equals + 1)))


def _below_less_above(weights: NDArray[Any], at: Ints, axis: int = 0) -> NDArray[Any]:
    """For each position in `at`, the weight before it less the weight after it."""
    running = weights.cumsum(axis=axis, dtype=weights.dtype)
    balance = running.take(at, axis=axis)
    balance *= 2
    balance -= weights.take(at, axis=axis)
    balance -= running.take([-1], axis=axis)
    return balance


class _Margin:
    """One risk's rows, split into the old ones and a block of new ones."""

    def __init__(self, codes: Ints, old: int) -> None:
        span, new = codes.max() + 1, codes[old:]
        among_old = _below_less_above(np.bincount(codes[:old], minlength=span), codes).astype(float)
        self.old_ranks = among_old[:old]
        # [t, p]: the rank of new row p once the new rows up to t are in.
        signs = np.sign((new - new[:, None]).astype(np.int32))
        self.new_ranks = among_old[old:] + signs.cumsum(axis=0, dtype=np.int32)
        # Old rows between the same two new values, or equal to the same one, compare alike with every new row.
        is_new = np.bincount(new, minlength=span) > 0
        cells = 2 * is_new.cumsum() - is_new
        self.cells, self.old_cells, self.new_cells = 2 * is_new.sum() + 1, cells[codes[:old]], cells[new]

    def signed_sums(self, weights: Floats) -> Floats:
        """For each new row, Σ weight × sign(new − old) over the old rows."""
        by_cell = np.bincount(self.old_cells, weights, self.cells).astype(float)
        return np.asarray(_below_less_above(by_cell, self.new_cells))


def _rank_products(x_codes: Ints, y_codes: Ints, old: int) -> Floats:
    """Σ ab after each new row. An old row's a falls by sign(new − old) for each new row, and its b likewise."""
    x, y = _Margin(x_codes, old), _Margin(y_codes, old)
    grid = np.bincount(x.old_cells * y.cells + y.old_cells, minlength=x.cells * y.cells).reshape(x.cells, y.cells)
    both_signs = _below_less_above(_below_less_above(grid.astype(np.int32), x.new_cells), y.new_cells, axis=1)
    # A pair of new rows counts from when the later of the two is in.
    arrived = np.tri(len(both_signs), dtype=bool)
    by_later = (both_signs + both_signs.T).sum(axis=1, where=arrived) - both_signs.diagonal()
    falls = x.signed_sums(y.old_ranks) + y.signed_sums(x.old_ranks)
    old_rows = (x.old_ranks * y.old_ranks).sum() + (by_later - falls).cumsum()
    return np.asarray(old_rows + (x.new_ranks * y.new_ranks).sum(axis=1, where=arrived))
