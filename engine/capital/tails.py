"""How often two risks are in their tails together: in a history, and in histories drawn from a copula."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from engine.arrays import Floats, Ints, Singles
from engine.capital.copulas import joint_exceedance
from engine.capital.ranks import quantile_rank
from engine.simulation import Chunk, Job, chunk_sizes, simulate

# Points drawn at a time: few enough to stay in the processor's cache.
BLOCK_POINTS = 2**16


def depths(ranks: Floats, levels: Floats) -> Ints:
    """For the upper tail then the lower, how many of the rising `levels` each rank lies beyond."""
    beyond = ranks.shape[-1] + 1
    return np.searchsorted(levels * beyond + 1e-9, np.stack([ranks, beyond - ranks])).astype(np.int16)


def counts_at(codes: Ints, size: int) -> Ints:
    """How often each code from 0 to `size` − 1 occurs along the last axis."""
    batch = codes.shape[:-1]
    cells = codes + size * np.arange(math.prod(batch)).reshape(*batch, 1)
    return np.bincount(cells.ravel(), minlength=size * math.prod(batch)).reshape(*batch, size)


def counts_by_level(depth: Ints, levels: int) -> Ints:
    """How many points along the last axis lie beyond each level."""
    return counts_at(depth, levels + 1)[..., :0:-1].cumsum(axis=-1)[..., ::-1]


def observed_counts(x_ranks: Floats, y_ranks: Floats, levels: Floats) -> tuple[Ints, Floats]:
    """The points in both tails, and the mean of the numbers in each, as [tail, ..., level]."""
    x, y = depths(x_ranks, levels), depths(y_ranks, levels)
    joint, x_alone, y_alone = (counts_by_level(depth, len(levels)) for depth in (np.minimum(x, y), x, y))
    return joint, (x_alone + y_alone) / 2


def chance_of_count(joint: Ints, x_alone: Ints, y_alone: Ints, size: Ints, rho: Floats, df: float | None) -> Floats:
    """For many pairs, the chance of a joint count at least as high, and its excess in standard deviations.

    Ranking fixes how many points lie in each tail, so the count is very nearly Fisher's noncentral hypergeometric,
    with the copula's odds ratio. That needs no simulation, and reaches the small chances that many tests call for.
    """
    share = np.clip((x_alone + y_alone) / (2 * size), 1e-6, 1 - 1e-6)
    both = joint_exceedance(1 - share, rho, df)
    in_both, in_neither, in_one = np.log(np.maximum([both, 1 - 2 * share + both, share - both], 1e-100))
    log_odds = in_both + in_neither - 2 * in_one
    counts = np.arange(np.minimum(x_alone, y_alone).max() + 1)
    # The pole of the gamma function gives an impossible count no weight.
    log_factorial = special.gammaln(np.arange(size.max() + len(counts) + 1))
    found, step = np.empty((2, len(joint))), max(1, BLOCK_POINTS // len(counts))
    for start in range(0, len(joint), step):
        seen, x, y, n, odds = (each[start : start + step, None] for each in (joint, x_alone, y_alone, size, log_odds))
        cells = (counts, x - counts, y - counts, n - x - y + counts)
        chances = special.softmax(counts * odds - sum(log_factorial[np.maximum(cell + 1, 0)] for cell in cells), axis=1)
        mean = chances @ counts
        spread = np.sqrt(np.maximum((chances * (counts - mean[:, None]) ** 2).sum(axis=1), 1e-12))
        found[:, start : start + step] = (
            (chances * (counts >= seen)).sum(axis=1).clip(0, 1),
            (seen[:, 0] - mean) / spread,
        )
    return found


@dataclass(frozen=True)
class Envelope:
    """`at_most[tail, level, c]` is the number of samples whose joint count is c or less."""

    at_most: Ints
    trials: int

    def quantile(self, level: float) -> Ints:
        return np.asarray((self.at_most < quantile_rank(level, self.trials)).sum(axis=-1))

    def p_value(self, counts: Ints) -> Floats:
        """(1 + samples with a count at least as high) / (trials + 1)."""
        fewer = np.take_along_axis(self.at_most, np.maximum(counts - 1, 0)[..., None], axis=-1)[..., 0]
        return np.asarray((1 + self.trials - np.where(counts > 0, fewer, 0)) / (self.trials + 1))

    def critical_count(self, significance: float) -> Ints:
        """The least count whose p-value is below `significance`."""
        return np.asarray(1 + ((1 + self.trials - self.at_most) / (self.trials + 1) >= significance).sum(axis=-1))


def envelope(
    x_ranks: Floats, y_ranks: Floats, levels: Floats, rho: float, df: float | None, *, trials: int, seed: int, job: Job
) -> Envelope:
    """The joint counts that the copula allows by chance. Each sample takes the history's ranks, ties and all."""
    x_depths, y_depths = depths(np.sort(x_ranks), levels), depths(np.sort(y_ranks), levels)
    block = max(1, BLOCK_POINTS // len(x_ranks))
    kernel = partial(_simulated_counts, x_depths, y_depths, len(levels), rho, df, block)
    width = np.count_nonzero(y_depths, axis=-1).max() + 1
    tally, rows = np.zeros((2, len(levels), width), dtype=np.int64), width * np.arange(2 * len(levels))
    # A long run has longer chunks, so that there are never very many.
    per_chunk = max(4 * block, min(trials // 1000, 4096))
    for counts in simulate(kernel, chunk_sizes(trials, per_chunk), seed=seed, job=job):
        np.add.at(tally.reshape(-1), (counts + rows).ravel(), 1)
    return Envelope(tally.cumsum(axis=-1, out=tally), trials)


def partners(rng: np.random.Generator, samples: int, size: int, rho: float, df: float | None) -> Ints:
    """Draw samples as ranks: from the smallest y upwards, the position of its x. That needs no margins."""
    x = _draw(rng, (samples, size), df)
    x.sort(axis=-1)
    y = _draw(rng, (samples, size), None if df is None else df + 1)
    y *= (1 - rho**2) ** 0.5 if df is None else np.sqrt((df + x * x) * ((1 - rho**2) / (df + 1)))
    y += rho * x
    # A single widened to a double has spare low bits. With the position in them, a sort does an argsort's work.
    keyed = y.astype(np.float64)
    bits = keyed.view(np.int64)
    bits |= np.arange(size)
    keyed.sort(axis=-1)
    bits &= 2**29 - 1
    return bits


def _draw(rng: np.random.Generator, shape: tuple[int, int], df: float | None) -> Singles:
    """Normal or t values, as one coordinate of a point with a random radius and angle (Box-Muller; Bailey)."""
    radius, angle = rng.random((2, *shape), dtype=np.float32)
    squared = -2 * np.log(1 - radius)
    if df is not None:
        squared = df * np.expm1(squared / df)
    return np.asarray(np.sqrt(squared) * np.cos(np.pi * angle))


def _simulated_counts(
    x_depths: Ints, y_depths: Ints, levels: int, rho: float, df: float | None, block: int, chunk: Chunk
) -> Ints:
    """A row for each sample: its joint counts in the upper tail, then in the lower."""
    rng, size = chunk.rng(), x_depths.shape[-1]
    upper, lower = np.count_nonzero(y_depths, axis=-1)
    tails = list(zip(x_depths, y_depths, (slice(size - upper, size), slice(lower)), strict=True))
    rows = []
    for samples in chunk_sizes(chunk.trials, block):
        x_of = partners(rng, samples, size, rho, df)
        rows.append(np.hstack([counts_by_level(np.minimum(x[x_of[:, at]], y[at]), levels) for x, y, at in tails]))
    return np.concatenate(rows)
