"""The lasso's basis written out column by column, and a triangle with something for it to find."""

from itertools import combinations, product

import numpy as np

from engine.reserving.triangle import Triangle


def plain_basis(known):
    """Terms by origins by lags."""
    i, j = np.indices(known.shape) + 1
    axes = [(x, x[known].std(), x[known].max()) for x in (i, j, i + j - 1)]
    columns = [np.maximum(0, x - k) / sd for x, sd, top in axes for k in range(1, top)]
    for (x, x_sd, x_top), (z, z_sd, z_top) in combinations(axes, 2):
        starts = product(range(2, x_top + 1), range(2, z_top + 1))
        columns += [(x >= a) * (z >= b) / (x_sd * z_sd) for a, b in starts]
    first = {}
    for column in columns:
        if column[known].any():
            first.setdefault(column[known].round(11).tobytes(), column)
    return np.array(list(first.values()))


def triangle_of(increments):
    i, j = np.indices(increments.shape)
    origins = tuple(str(2001 + row) for row in range(len(increments)))
    return Triangle(origins, np.where(i + j < len(origins), increments.cumsum(axis=1), np.nan), len(origins))


def changed_law_means(size):
    """The later origins pay 30% less from lag 3."""
    i, j = np.indices((size, size)) + 1
    pattern = j * np.exp(-5 * j / size)
    return 10_000 * size * 1.03 ** (i - 1) * pattern / pattern[0].sum() * np.where((i > 0.6 * size) & (j >= 3), 0.7, 1)


def changed_law(size, seed, dispersion=100.0):
    return triangle_of(dispersion * np.random.default_rng(seed).poisson(changed_law_means(size) / dispersion))
