"""Generated histories, placed so that a few thousand do the work of millions.

A fitted percentile depends mostly on two or three features of a history, such as its worst year. Those are spread
evenly by a randomly shifted lattice, and drawn from wider laws than their own so that the rare histories behind most
breaches are well covered. A weight undoes the widening, and the rest of the history is plainly random. Each shift
of the lattice is an independent, unbiased *replicate*, and standard errors come from the spread between replicates.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from engine.arrays import Floats
from engine.ersatz.references import Reference
from engine.ersatz.tabulated import normal_hazards
from engine.simulation import chunk_sizes

# Found by a search for low worst-case error (the P2 criterion) at every size from 2^6 to 2^12, in 2 and 3 dimensions.
LATTICE = np.array([1, 1585, 1429])
FEWEST_POINTS, MOST_POINTS = 2**6, 2**12
FEWEST_REPLICATES = 16
CHUNK_HISTORIES, CHUNK_LOSSES = 2**13, 2**19
# Chances are kept this far from 0 and 1.
EDGE = 1e-15


class Widening(NamedTuple):
    """The logistic law that a feature is drawn from, in sds of its own. It changes the noise, never the answer."""

    centre: float
    width: float


# Breaches follow calm histories: a mild worst year, a low level and a narrow spread.
RARITY, TOTAL, SPREAD = Widening(0.75, 1.0), Widening(-0.25, 0.7), Widening(-0.4, 0.6)
# For the latest score of a plain history. Its centre is for each unit of rho.
LATEST = Widening(2.0, 0.7)


@dataclass(frozen=True)
class Plan:
    """`replicates` shifts of a lattice of `points` histories, each of `years` losses."""

    years: int
    points: int
    replicates: int

    @classmethod
    def of(cls, trials: int, years: int) -> "Plan":
        """The plan for at least `trials` histories."""
        room = min(trials // FEWEST_REPLICATES, CHUNK_LOSSES // years, MOST_POINTS)
        points = 1 << (max(room, FEWEST_POINTS).bit_length() - 1)
        return cls(years, points, max(FEWEST_REPLICATES, math.ceil(trials / points)))

    @property
    def histories(self) -> int:
        return self.points * self.replicates

    @property
    def is_plain(self) -> bool:
        """Whether the histories are too few to fill a lattice."""
        return self.points < FEWEST_POINTS

    @property
    def chunk_histories(self) -> int:
        return self.points * max(1, min(CHUNK_HISTORIES, CHUNK_LOSSES // self.years) // self.points)

    @property
    def chunk_sizes(self) -> Collection[int]:
        return chunk_sizes(self.histories, self.chunk_histories)


@dataclass(frozen=True)
class Histories:
    """A history in each column of `losses`, oldest year first. The mean of weights × f estimates that of f."""

    losses: Floats
    weights: Floats
    # The normal score of each history's last year, where it bears on the next.
    latest_scores: Floats | None


def generate(reference: Reference, plan: Plan, count: int, rng: np.random.Generator) -> Histories:
    """`count` histories, replicate after replicate."""
    if plan.is_plain:
        return _plain(reference, plan, count, rng)
    shifts = rng.random((len(LATTICE), count // plan.points, 1))
    points = (LATTICE[:, None, None] * np.arange(plan.points) % plan.points / plan.points + shifts).reshape(-1, count)
    points -= np.floor(points)
    points.clip(EDGE, 1 - EDGE, out=points)
    # Fits to signed losses turn on their level and spread, which are features of the normal scores.
    if reference.rho == 0 and not reference.signed:
        hazards, weights = _independent_hazards(points, plan.years, rng)
        return Histories(reference.losses(hazards), weights, None)
    scores, weights = _normal_scores(points, plan.years, reference.rho, rng)
    latest_scores = scores[0].copy() if reference.rho else None
    return Histories(reference.losses(normal_hazards(scores))[::-1], weights, latest_scores)


def _plain(reference: Reference, plan: Plan, count: int, rng: np.random.Generator) -> Histories:
    """With no lattice to even them out, weights would add noise. So only a latest loss that matters is placed."""
    rho = reference.rho
    if not rho:
        return Histories(reference.losses(rng.standard_exponential((plan.years, count))), np.ones(count), None)
    spaced = (np.arange(plan.points) + rng.random((count // plan.points, 1))).ravel() / plan.points
    latest, weights = _widened_normal(spaced.clip(EDGE, 1 - EDGE), Widening(rho * LATEST.centre, LATEST.width))
    scores = _chain(latest, rng.standard_normal((plan.years, count)) * math.sqrt(1 - rho**2), rho)
    return Histories(reference.losses(normal_hazards(scores))[::-1], weights, latest)


def _chain(latest: Floats, shocks: Floats, rho: float) -> Floats:
    """Turn `shocks` into a Gaussian AR(1) chain, latest year first: it has the same law run backwards."""
    shocks[0] = latest
    for year in range(1, len(shocks)):
        shocks[year] += rho * shocks[year - 1]
    return shocks


def _independent_hazards(points: Floats, years: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Unit exponentials, with the lattice setting the worst year and the total of the others.

    F(worst) = exp(−X/n) for a unit exponential X. The others are unit exponentials E, squeezed below the worst:
    F = F(worst)(1 − e^−E). They are a Gamma(n − 1) total times proportions that are independent of it.
    """
    rarity, worst_weights = _widened_gamma(points[0], 1, RARITY)
    total, total_weights = _widened_gamma(points[1], years - 1, TOTAL)
    count = len(total)
    worst = (rng.random(count) * years).astype(np.intp), np.arange(count)
    # Drawn last and year by year, so that a longer history keeps the draws of a shorter one.
    draws = rng.standard_exponential((years, count))
    draws[worst] = 0
    draws *= -total / draws.sum(axis=0)
    np.expm1(draws, out=draws)
    draws[worst] = -1
    draws *= np.minimum(np.exp(rarity / -years), 1 - EDGE)
    return np.negative(np.log1p(draws, out=draws), out=draws), worst_weights * total_weights


def _normal_scores(points: Floats, years: int, rho: float, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """A chain of scores, latest year first.

    The lattice sets the latest year, the shocks' effect on the average score, and the length of what remains of them.
    """
    # A bad latest year makes the next one worse, but in a short history it also raises the estimate.
    latest, latest_weights = _widened_normal(points[0], Widening(rho * (2 - 14 / years), 0.57))
    level, level_weights = _widened_normal(points[1], Widening(-0.65 - 3.5 / years, 0.62))
    half_square, spread_weights = _widened_gamma(points[2], (years - 2) / 2, SPREAD)
    effect = 1 - rho ** np.arange(years - 1.0, 0, -1)[:, None]
    effect /= np.linalg.norm(effect)
    scores = np.empty((years, len(latest)))
    shocks = rng.standard_normal(out=scores[1:])
    # Each history's shocks keep the direction of their part across `effect`, and take the lattice's size and level.
    along = np.einsum("i,ij->j", effect[:, 0], shocks)
    stretch = np.sqrt(2 * half_square / np.maximum(np.einsum("ij,ij->j", shocks, shocks) - along**2, EDGE))
    shock_sd = math.sqrt(1 - rho**2)
    shocks *= shock_sd * stretch
    shocks += effect * (shock_sd * (level - along * stretch))
    return _chain(latest, scores, rho), latest_weights * level_weights * spread_weights


def _logistic(uniforms: Floats, centre: float, width: float) -> tuple[Floats, Floats]:
    """Logistic draws, and one over their density."""
    return centre + width * np.log(uniforms / (1 - uniforms)), width / (uniforms * (1 - uniforms))


def _widened_normal(uniforms: Floats, widening: Widening) -> tuple[Floats, Floats]:
    """Draws, and the weights that make them standard normal."""
    draws, stretch = _logistic(uniforms, *widening)
    return draws, stretch * np.exp(-(draws**2) / 2) / math.sqrt(2 * math.pi)


def _widened_gamma(uniforms: Floats, shape: float, widening: Widening) -> tuple[Floats, Floats]:
    """Draws, and the weights that make them Gamma(shape). It is their log that is widened."""
    sd = math.sqrt(special.zeta(2, shape))
    logs, stretch = _logistic(uniforms, special.digamma(shape) + widening.centre * sd, widening.width * sd)
    draws = np.exp(logs)
    weights = stretch * np.exp(shape * logs - draws - math.lgamma(shape))
    # Draws beyond these have no weight to speak of, and would only overflow in a fit.
    return draws.clip(special.gammaincinv(shape, EDGE), special.gammainccinv(shape, EDGE)), weights
