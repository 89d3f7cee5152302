"""A year's losses, simulated: a Gaussian or t copula, each factor's own distribution, and a polynomial.

Scenarios are columns, in single precision, in blocks that fit the processor's cache. Every copula of one seed starts
from the same normals, so that the difference between two of them is less noisy than either.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil, hypot, sqrt

import numpy as np

from engine.arrays import Floats, Ints, Singles
from engine.capital.latent import Copula, MarginTable, product, standard_normals
from engine.capital.model.model import CapitalModel
from engine.capital.order_statistics import Quantile, quantile, window
from engine.capital.ranks import quantile_rank
from engine.capital.standard_loss import StandardLoss
from engine.errors import InputError
from engine.simulation import Chunk, Job, chunk_sizes, simulate

VALUES_IN_BLOCK = 2**18
BLOCKS_IN_CHUNK = 8


@dataclass(frozen=True)
class Scenarios:
    """Some of a simulation's scenarios: their numbers from 0, their losses, and a row of latent values for each."""

    numbers: Ints
    losses: Floats
    latent: Singles

    def __getitem__(self, rows: Ints | slice) -> "Scenarios":
        return Scenarios(self.numbers[rows], self.losses[rows], self.latent[rows])


@dataclass(frozen=True)
class Change:
    """An SCR, and how far it lies above the one that it is compared with."""

    scr: float
    se: float
    change: float
    change_se: float


@dataclass(frozen=True)
class Tail:
    """The SCR, and the numbers of the scenarios that lose more."""

    scr: Quantile
    beyond: Ints
    trials: int

    def change_from(self, first: "Tail") -> Change:
        """Two quantiles of the same draws are correlated as the events of exceeding them are (Bahadur)."""
        share = len(self.beyond) / self.trials
        both = len(np.intersect1d(first.beyond, self.beyond, assume_unique=True)) / self.trials
        correlation = (both - share**2) / (share - share**2) if share else 0
        a, b = first.scr.se, self.scr.se
        se = hypot(a - b, sqrt(2 * a * b * max(1 - correlation, 0)))
        return Change(self.scr.value, b, self.scr.value - first.scr.value, se)


@dataclass(frozen=True)
class Simulation:
    """Every loss in rising order, and the scenarios of the window around the SCR, also rising."""

    losses: Floats
    tail: Tail
    window: Scenarios


def seconds_to_simulate(model: CapitalModel, trials: int) -> float:
    """Roughly, for one copula."""
    assert model.proxy is not None
    factors, higher_terms = len(model.factors), int((model.proxy.powers.sum(axis=1) > 2).sum())
    return 0.01 + 1e-3 * factors + 1e-9 * trials * (25 + 5 * factors + 0.03 * factors**2 + higher_terms)


class Simulator:
    """A model under one copula, whose matrix must be valid. The loss is the model's sign × (its proxy − `base`).

    To compare copulas, run each with one seed and use `Tail.change_from`.
    """

    def __init__(self, model: CapitalModel, copula: Copula, base: float = 0) -> None:
        assert model.proxy is not None
        medians, low, high = np.array([factor.value([0, -2.5, 2.5]) for factor in model.factors]).T
        spread = np.where(high > low, high - low, 1)
        self._name, self._df, self._root = model.name, copula.df, copula.root.astype(np.float32)
        self._table = MarginTable(model.factors, copula.df, medians, spread)
        self._loss = StandardLoss(model.proxy, medians, spread)
        self._unit, self._at_base = model.sign * self._loss.unit, model.sign * (self._loss.at_base - base)
        self._block = max(VALUES_IN_BLOCK // len(self._loss.weights) // 256, 1) * 256

    def run(self, level: float, *, trials: int, seed: int, job: Job) -> Simulation:
        ranks = window(level, trials)
        wanted = trials - ranks.start + 1
        losses, kept, done = np.empty(trials), [], 0
        for some, worst in simulate(partial(self._all, wanted / trials), self._sizes(trials), seed=seed, job=job):
            losses[done : done + len(some)] = some
            kept.append(worst)
            done += len(some)
        losses.sort()
        if not np.isfinite(losses[[0, -1]]).all():
            raise InputError(f"{self._name}: some losses are too large to hold. Lower the powers, or thin the tails.")
        worst = _worst(kept, wanted)
        tail = Tail(quantile(losses, level), worst.numbers[: trials - quantile_rank(level, trials)], trials)
        return Simulation(losses, tail, worst[::-1][: len(ranks)])

    def between(self, low: float, high: float, *, trials: int, seed: int, job: Job) -> Scenarios:
        """The scenarios of `run` that lose from `low` to `high`, drawn again."""
        return _joined(list(simulate(partial(self._between, low, high), self._sizes(trials), seed=seed, job=job)))

    def _sizes(self, trials: int) -> Collection[int]:
        return chunk_sizes(trials, self._block * BLOCKS_IN_CHUNK)

    def _blocks(self, chunk: Chunk) -> Iterator[Scenarios]:
        normal_stream, mixing_stream = chunk.rng().spawn(2)
        first = chunk.index * self._block * BLOCKS_IN_CHUNK
        for size in chunk_sizes(chunk.trials, self._block):
            latent = product(self._root, standard_normals(normal_stream, len(self._root), size))
            if self._df is not None:
                latent *= np.sqrt(self._df / mixing_stream.chisquare(self._df, size)).astype(np.float32)
            with np.errstate(over="ignore", invalid="ignore"):
                losses = self._at_base + self._unit * self._loss(self._table(latent)).astype(float)
            yield Scenarios(np.arange(first, first + size), losses, latent.T)
            first += size

    def _all(self, share: float, chunk: Chunk) -> tuple[Floats, Scenarios]:
        """Every loss, and the scenarios that could be among the worst `share` of all."""
        losses, kept = [], []
        for block in self._blocks(chunk):
            passed_over = max(len(block.losses) - _enough(share, len(block.losses)), 0)
            losses.append(block.losses)
            kept.append(block[np.argpartition(block.losses, passed_over)[passed_over:]])
        return np.concatenate(losses), _worst(kept, _enough(share, chunk.trials))

    def _between(self, low: float, high: float, chunk: Chunk) -> Scenarios:
        return _joined(
            [part[np.flatnonzero((low <= part.losses) & (part.losses <= high))] for part in self._blocks(chunk)]
        )


def _enough(share: float, size: int) -> int:
    """How many of a part's worst to keep, to miss none of the whole's worst `share` in a billion parts."""
    return ceil(share * size + 7 * sqrt(share * size) + 8)


def _joined(parts: Sequence[Scenarios]) -> Scenarios:
    numbers, losses, latent = zip(*((part.numbers, part.losses, part.latent) for part in parts), strict=True)
    return Scenarios(np.concatenate(numbers), np.concatenate(losses), np.concatenate(latent))


def _worst(parts: Sequence[Scenarios], count: int) -> Scenarios:
    """From the greatest loss down."""
    joined = _joined(parts)
    return joined[np.argsort(-joined.losses, kind="stable")[:count]]
