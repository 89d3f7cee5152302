"""A year's losses, simulated: a Gaussian or t copula, each factor's own distribution, and a polynomial.

Scenarios are columns, in single precision, in blocks that fit the processor's cache. Every copula of one seed starts
from the same normals, so that the difference between two of them is less noisy than either.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil, hypot, sqrt

import numpy as np

from engine.arrays import Floats, Ints
from engine.capital.latent import Copula, MarginTable, Singles, standard_normals
from engine.capital.model.model import CapitalModel
from engine.capital.order_statistics import Quantile, quantile, window
from engine.capital.ranks import quantile_rank
from engine.capital.standard_loss import StandardLoss
from engine.errors import InputError
from engine.simulation import Chunk, Job, chunk_sizes, simulate

VALUES_IN_BLOCK = 2**18
BLOCKS_IN_CHUNK = 8


@dataclass(frozen=True)
class Worst:
    """Scenarios from the greatest loss down: their numbers, their losses, and a row of latent values for each."""

    numbers: Ints
    losses: Singles
    latent: Singles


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
    """Every loss in rising order, and the scenarios of the window around the SCR: a row for each, also rising."""

    losses: Floats
    tail: Tail
    window_numbers: Ints
    window_latent: Floats


def scr_under(
    model: CapitalModel,
    copulas: Sequence[Copula],
    *,
    base: float = 0,
    level: float = 0.995,
    trials: int,
    seed: int,
    job: Job,
) -> list[Change]:
    """The model's SCR under each copula, on the same normals, and its change from the first's.

    Each matrix must be valid. `base` is taken from the proxy's results, and makes no difference to a change.
    """
    tails = [
        simulate_losses(model, copula, base=base, level=level, trials=trials, seed=seed, job=job).tail
        for copula in copulas
    ]
    return [tail.change_from(tails[0]) for tail in tails]


def seconds_to_simulate(model: CapitalModel, trials: int) -> float:
    """Roughly, for one copula."""
    assert model.proxy is not None
    factors, higher_terms = len(model.factors), int((model.proxy.powers.sum(axis=1) > 2).sum())
    return 0.01 + 1e-3 * factors + 1e-9 * trials * (25 + 5 * factors + 0.03 * factors**2 + higher_terms)


def simulate_losses(
    model: CapitalModel, copula: Copula, *, base: float, level: float, trials: int, seed: int, job: Job
) -> Simulation:
    assert model.proxy is not None
    medians, low, high = model.values(np.array([0.0, -2.5, 2.5])[:, None] * np.ones(len(model.factors)))
    spread = np.where(high > low, high - low, 1)
    loss = StandardLoss(model.proxy, medians, spread)
    loss.weights *= model.sign
    table = MarginTable(model.factors, copula.df, medians, spread)
    ranks, block = window(level, trials), max(VALUES_IN_BLOCK // len(loss.weights) // 64, 4) * 64
    share = 1 - (ranks.start - 1) / trials
    kernel = partial(_chunk, copula.root.astype(np.float32), copula.df, table, loss, block, share)
    losses, kept, done = np.empty(trials), [], 0
    for some, worst in simulate(kernel, chunk_sizes(trials, block * BLOCKS_IN_CHUNK), seed=seed, job=job):
        losses[done : done + len(some)] = some
        kept.append(Worst(worst.numbers + done, worst.losses, worst.latent))
        done += len(some)
    losses.sort()
    if not np.isfinite(losses[[0, -1]]).all():
        raise InputError(
            f"{model.name}: some losses are too large to hold. Lower the proxy's powers, or thin the tails."
        )
    losses *= loss.unit
    losses += model.sign * (loss.at_base - base)
    worst = _merged(kept, trials - ranks.start + 1)
    tail = Tail(quantile(losses, level), worst.numbers[: trials - quantile_rank(level, trials)], trials)
    return Simulation(losses, tail, worst.numbers[::-1][: len(ranks)], worst.latent[::-1][: len(ranks)].astype(float))


def _chunk(
    root: Singles, df: float | None, table: MarginTable, loss: StandardLoss, block: int, share: float, chunk: Chunk
) -> tuple[Singles, Worst]:
    normal_stream, mixing_stream = chunk.rng().spawn(2)
    losses, kept = np.empty(chunk.trials, np.float32), []
    for start in range(0, chunk.trials, block):
        size = min(block, chunk.trials - start)
        latent = root @ standard_normals(normal_stream, len(root), size)
        if df is not None:
            latent *= np.sqrt(df / mixing_stream.chisquare(df, size)).astype(np.float32)
        with np.errstate(over="ignore", invalid="ignore"):
            losses[start : start + size] = some = loss(table(latent))
        top = _greatest(some, _enough(share, size))
        kept.append(Worst(top + start, some[top], latent.T[top]))
    return losses, _merged(kept, _enough(share, chunk.trials))


def _enough(share: float, size: int) -> int:
    """How many of a part's worst to keep, to miss none of the whole's worst `share` in a billion parts."""
    return ceil(share * size + 7 * sqrt(share * size) + 8)


def _greatest(losses: Singles, count: int) -> Ints:
    return np.argpartition(losses, max(len(losses) - count, 0))[-count:]


def _merged(parts: Sequence[Worst], count: int) -> Worst:
    losses = np.concatenate([part.losses for part in parts])
    top = np.argsort(-losses, kind="stable")[:count]
    numbers, latent = np.concatenate([part.numbers for part in parts]), np.vstack([part.latent for part in parts])
    return Worst(numbers[top], losses[top], latent[top])
