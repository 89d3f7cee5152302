"""Calibrate on generated histories, and find each one's exact chance that the future breaks its bound.

No future is drawn, since it is normal given the history. Two more things are averaged exactly. A history's level is
normal and independent of its shape, and only moves the forecast, so it joins the future's own noise. And each history
is as likely as its mirror image, whose forecast errs the other way. All is in units of σ, about a mean of 0.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from engine.arrays import Floats, Ints
from engine.ersatz.estimates import Tally
from engine.ersatz.projection import reversion
from engine.ersatz.projection.wilkie import MEASURES, autoregress, calibrate, forecast
from engine.ersatz.remedies import Root
from engine.simulation import Chunk, chunk_sizes

FEWEST_HISTORIES, CHUNK_HISTORIES, CHUNK_CELLS = 2**10, 2**12, 2**19
# The factors on the sd come from one history in this many, within these limits: each costs several passes.
KEPT_SHARE, FEWEST_KEPT, MOST_KEPT, KEPT_CELLS = 16, 2**12, 2**17, 2**22
FACTORS = (1e-3, 1e6)
MOST_STEPS = 60


@dataclass(frozen=True)
class Trial:
    """`shift` is the unnoticed move in the mean, in σ, towards the bound. `z` is the bound's normal score."""

    persistence: float
    histories: tuple[int, ...]
    horizons: tuple[int, ...]
    z: float
    shift: float
    # The lengths of random walk to test.
    walks: tuple[int, ...]
    trials: int

    @property
    def rows(self) -> int:
        return len(self.histories) * len(self.horizons) * len(MEASURES)

    @property
    def chunk_sizes(self) -> Collection[int]:
        """Whole chunks, so that none is too small to have a spread."""
        trials = max(self.trials, FEWEST_HISTORIES)
        chunks = math.ceil(trials / min(CHUNK_HISTORIES, CHUNK_CELLS // max(*self.walks, self.rows)))
        size = math.ceil(trials / chunks)
        return chunk_sizes(size * chunks, size)

    @property
    def kept(self) -> int:
        return min(max(self.trials // KEPT_SHARE, FEWEST_KEPT), MOST_KEPT, KEPT_CELLS // self.rows)

    @cached_property
    def truth(self) -> tuple[Floats, Floats, Floats]:
        """How far the true forecast follows the latest rate, how far it follows the mean, and its sd."""
        a = self.persistence
        from_latest, sds = forecast(0, a, 1, self.horizons)
        return from_latest, forecast(1 - a, a, 0, self.horizons)[0], sds


@dataclass(frozen=True)
class Bounds:
    """In true sds, with histories along the last axis. A bound lies `margins` beyond the forecast.

    The forecast is out by ± `errors`, and the shift takes the future `drift` towards the bound.
    """

    errors: Floats
    margins: Floats
    drift: Floats

    def scores(self, factor: float = 1, *, shifted: bool = True) -> Floats:
        """The normal score of a breach, for each history and then for its mirror image."""
        centre = shifted * self.drift - factor * self.margins
        return np.stack([centre + self.errors, centre - self.errors])

    def chances(self, *, shifted: bool = True) -> Floats:
        return np.asarray(special.ndtr(self.scores(shifted=shifted)).mean(axis=0))


@dataclass(frozen=True)
class Outcome:
    """Each field has the lengths of history, or of walk, along its first axis. Outcomes add."""

    exceedance: Tally
    unshifted: Tally
    persistence: Tally
    explosive: Tally
    walk_persistence: Tally
    walk_significant: Tally
    walk_counts: Ints

    def __add__(self, other: "Outcome") -> "Outcome":
        return Outcome(*(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))


def run_chunk(trial: Trial, chunk: Chunk) -> tuple[Outcome, list[Bounds]]:
    """Every length of history starts with the same years. The first chunks also hand back their bounds."""
    shocks = chunk.rng().standard_normal((max(trial.walks), chunk.trials))
    rates, walks = autoregress(shocks, trial.persistence), autoregress(shocks, 1)
    bounds, fitted = zip(*(_bounds(trial, shocks[:n], rates[:n]) for n in trial.histories), strict=True)
    exceedance = Tally.of(np.array([each.chances() for each in bounds]))
    walk_fits = [calibrate(walks[:n]) for n in trial.walks]
    ratios = np.array([fit.reversion_t for fit in walk_fits])
    outcome = Outcome(
        exceedance,
        Tally.of(np.array([each.chances(shifted=False) for each in bounds])) if trial.shift else exceedance,
        Tally.of(np.array(fitted)),
        Tally.of((np.abs(fitted) >= 1).astype(float)),
        Tally.of(np.array([fit.persistence for fit in walk_fits])),
        Tally.of((ratios < reversion.naive_critical(np.array(trial.walks))[:, None]).astype(float)),
        np.array([reversion.count(row) for row in ratios]),
    )
    return outcome, list(bounds) if chunk.index * chunk.trials < trial.kept else []


def _bounds(trial: Trial, shocks: Floats, rates: Floats) -> tuple[Bounds, Floats]:
    """The bounds from these histories, and their fitted persistence."""
    a, (from_latest, from_mean, true_sds) = trial.persistence, trial.truth
    # The level is the generalised least squares mean: these are the shocks that would raise every rate by 1.
    first, later = math.sqrt(1 - a * a), 1 - a
    level_variance = 1 / (first**2 + (len(rates) - 1) * later**2)
    level = level_variance * (first * shocks[0] + later * shocks[1:].sum(axis=0))
    fit, latest = calibrate(rates), rates[-1] - level
    means, sds = forecast(fit.intercept - (1 - fit.persistence) * level, fit.persistence, latest, trial.horizons)
    spread = np.sqrt(true_sds**2 + level_variance * from_mean**2)
    errors, margins = (means - from_latest * latest) / spread, sds * fit.sd * (trial.z / spread)
    return Bounds(errors, margins, trial.shift * from_mean / spread), fit.persistence


def sd_factor(bounds: Bounds, alpha: float, exceedance: float) -> Root:
    """The multiple of the fitted sd that brings one row's exceedance to `alpha`, by Newton's method on the logs."""
    low, high = map(math.log, FACTORS)
    # The start would be the answer if the fitted sd were wrong by a fixed multiple.
    log = math.log(special.ndtri(alpha) / special.ndtri(min(max(exceedance, 1e-300), (alpha + 0.5) / 2)))
    for _ in range(MOST_STEPS):
        factor = math.exp(log)
        scores = bounds.scores(factor).clip(-37, 37)
        found = Tally.of(special.ndtr(scores).mean(axis=0))
        fall = factor * (np.exp(-0.5 * scores**2) * (abs(scores) < 37) * bounds.margins).mean() / math.sqrt(2 * math.pi)
        step = math.log(found.mean / alpha) * float(found.mean) / max(float(fall), 1e-300)
        if abs(step) < 0.01 and found.mean > alpha / 2:
            return Root(factor * math.exp(step), factor * float(found.standard_error / fall))
        low, high = (log, high) if found.mean > alpha else (low, log)
        log = log + step if low < log + step < high else (low + high) / 2
    return Root()
